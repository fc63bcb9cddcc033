//go:build !linux && !darwin

// Package unsent keeps a TCP socket from buffering megabytes that it has yet to send.
package unsent

import "net"

// Limit reports false, as this system could only limit the bytes in flight too.
func Limit(net.Conn, int) (limited bool) { return false }
