package udp

import (
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tickwire/tickwire/transport"
)

// busySocket is a socket that Go's poller does not watch, since that wakes a thread for
// each datagram that arrives or leaves, even when no goroutine is waiting. The poller
// watches a bell: an epoll instance that holds the socket only while traffic is light.
type busySocket struct {
	socket, bell       *os.File
	socketRaw, bellRaw syscall.RawConn

	// The rest is the reader's. The function values are made once, as in call.
	pace    pace
	epoch   time.Time
	reader  *call
	watched bool
	bellFD  int
	failure error
	try     func(socketFD uintptr)
	await   func(bellFD uintptr) bool
}

// coalesce moves m to a copy of its socket. It changes nothing if it fails.
func (m *mmsgConn) coalesce() bool {
	socketFD := -1
	var err error
	if m.busy != nil || m.raw.Control(func(fd uintptr) { socketFD, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) }) != nil || err != nil {
		return false
	}
	bellFD, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		_ = unix.Close(socketFD)
		return false
	}
	// NewFile gives the poller only what does not block. Each call on the socket says
	// for itself not to wait. Nothing here fails on a descriptor that is open.
	_, _ = unix.SetNonblock(socketFD, false), unix.SetNonblock(bellFD, true)
	b := &busySocket{
		socket: os.NewFile(uintptr(socketFD), "udp"), bell: os.NewFile(uintptr(bellFD), "udp bell"),
		epoch: time.Now(), reader: m.reader, bellFD: bellFD,
	}
	b.socketRaw, _ = b.socket.SyscallConn()
	b.bellRaw, _ = b.bell.SyscallConn()
	b.try, b.await = b.tryReading, b.awaitBell
	m.raw, m.busy = b.socketRaw, b
	return true
}

// receive waits until the reader's call has datagrams or an error.
func (b *busySocket) receive() error {
	if b.pace.shouldRest(time.Since(b.epoch)) {
		time.Sleep(restTime)
	}
	if err := b.bellRaw.Read(b.await); err != nil {
		return transport.ErrClosed
	}
	b.pace.note(max(b.reader.done, 0), b.reader.done < b.reader.count)
	return b.failure
}

func (b *busySocket) awaitBell(uintptr) (done bool) {
	if b.socketRaw.Control(b.try) != nil {
		b.failure = transport.ErrClosed
	}
	return b.failure != nil || b.reader.errno != unix.EAGAIN
}

// tryReading runs while both descriptors are held open.
func (b *busySocket) tryReading(socketFD uintptr) {
	b.failure = nil
	watch := !b.reader.receive(socketFD) || !b.pace.busy
	if watch == b.watched {
		return
	}
	operation := unix.EPOLL_CTL_DEL
	if watch {
		operation = unix.EPOLL_CTL_ADD // which rings at once for a datagram that has just come
	}
	if err := unix.EpollCtl(b.bellFD, operation, int(socketFD), &unix.EpollEvent{Events: unix.EPOLLIN}); err == nil {
		b.watched = watch
	} else if b.reader.done <= 0 {
		b.failure = err
	}
}

func (m *mmsgConn) close() error {
	if m.busy == nil {
		return nil
	}
	if err := errors.Join(m.busy.bell.Close(), m.busy.socket.Close()); !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil
}
