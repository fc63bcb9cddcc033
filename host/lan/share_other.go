//go:build !(linux || darwin || freebsd || netbsd || openbsd || windows)

package lan

import "syscall"

func sharePort(_, _ string, _ syscall.RawConn) error { return nil }
