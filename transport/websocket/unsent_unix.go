//go:build linux || darwin

package websocket

import (
	"net"

	"golang.org/x/sys/unix"
)

// limitUnsent bounds the bytes that wait to be sent, and leaves those in flight alone,
// so a fast long path keeps its speed. Failure only costs freshness.
func limitUnsent(tcp *net.TCPConn) {
	if raw, err := tcp.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, unsentLimit)
		})
	}
}
