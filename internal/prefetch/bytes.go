//go:build amd64 || arm64

package prefetch

import "unsafe"

// Bytes asks for n bytes at p. It reads none of them, so they need not be the caller's.
//
//go:noescape
func Bytes(p unsafe.Pointer, n uintptr)
