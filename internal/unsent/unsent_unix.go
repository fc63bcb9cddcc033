//go:build linux || darwin

// Package unsent keeps a TCP socket from buffering megabytes that it has yet to send.
package unsent

import (
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// Limit bounds the bytes that wait to be sent, and reports whether it could. It leaves those
// in flight alone, so a fast long path keeps its speed.
func Limit(conn net.Conn, bytes int) (limited bool) {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return false
	}
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			limited = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, bytes) == nil
		})
	}
	return limited
}
