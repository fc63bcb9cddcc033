//go:build linux || darwin || freebsd || netbsd || openbsd

package lan

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

// sharePort lets every server on this machine hear each broadcast.
func sharePort(_, _ string, raw syscall.RawConn) error {
	var failure error
	err := raw.Control(func(fd uintptr) {
		failure = errors.Join(
			unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEADDR, 1),
			unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT, 1))
	})
	return errors.Join(err, failure)
}
