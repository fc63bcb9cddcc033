//go:build linux || darwin

package listen

import (
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// limitUnsent makes a write end when the client has taken about a piece. Otherwise it
// waits for a third of a buffer of megabytes, and a slow reader looks like a stalled one.
// Bytes in flight are not limited, so a fast client loses nothing.
func limitUnsent(conn net.Conn) {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return
	}
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, piece)
		})
	}
}
