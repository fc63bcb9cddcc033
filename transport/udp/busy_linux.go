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
	backlog            *backlog

	// The rest is the reader's. The function values are made once, as in call.
	pace             pace
	epoch            time.Time
	reader           *call
	resting, watched bool
	// emptied says that the last call left nothing, as was last so at emptyAt. What that
	// call got came after oldest.
	emptied         bool
	emptyAt, oldest time.Time
	bellFD          int
	failure         error
	try             func(socketFD uintptr)
	await           func(bellFD uintptr) bool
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
	// Without timestamps datagrams have no age, and without a size rests are short.
	_ = unix.SetsockoptInt(socketFD, unix.SOL_SOCKET, unix.SO_TIMESTAMP, 1)
	bufferBytes, _ := unix.GetsockoptInt(socketFD, unix.SOL_SOCKET, unix.SO_RCVBUF)
	now := time.Now()
	b := &busySocket{
		socket: os.NewFile(uintptr(socketFD), "udp"), bell: os.NewFile(uintptr(bellFD), "udp bell"),
		backlog: newBacklog(), pace: newPace(bufferBytes), epoch: now, emptyAt: now, reader: m.reader, bellFD: bellFD,
	}
	b.socketRaw, _ = b.socket.SyscallConn()
	b.bellRaw, _ = b.bell.SyscallConn()
	b.try, b.await = b.tryReading, b.awaitBell
	m.raw, m.busy = b.socketRaw, b
	return true
}

// receive waits until the reader's call has datagrams or an error.
func (b *busySocket) receive() error {
	for {
		now := time.Now()
		rest := b.pace.rest(now.Sub(b.epoch), b.backlog.isPrompted(now))
		b.resting = rest > 0
		if !b.resting {
			b.backlog.release()
		} else if b.emptied {
			b.backlog.rest(b.emptyAt, rest)
		}
		if err := b.bellRaw.Read(b.await); err != nil {
			b.backlog.release()
			return transport.ErrClosed
		}
		b.pace.count += max(b.reader.done, 0)
		if b.failure != nil || b.reader.errno != unix.EAGAIN {
			return b.failure
		}
	}
}

func (b *busySocket) awaitBell(uintptr) (done bool) {
	if b.socketRaw.Control(b.try) != nil {
		b.failure = transport.ErrClosed
	}
	return b.resting || b.failure != nil || b.reader.errno != unix.EAGAIN
}

// tryReading runs while both descriptors are held open.
func (b *busySocket) tryReading(socketFD uintptr) {
	b.failure = nil
	c, began := b.reader, time.Now()
	c.receive(socketFD)
	b.oldest = b.emptyAt
	b.emptied = c.errno == unix.EAGAIN || c.errno == 0 && c.done < c.count
	if b.emptied {
		b.emptyAt = began
	}
	watch := !b.resting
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

// date gives each datagram that was just read its age. The kernel stamps them by the wall
// clock, which can jump, so the steady clock bounds the result.
func (b *busySocket) date(batch []transport.Datagram) {
	now := time.Now()
	wall, most := now.UnixNano(), now.Sub(b.oldest)
	for i := range batch {
		if stamp := controlOf[unix.Timeval](b.reader, i, unix.SOL_SOCKET, unix.SCM_TIMESTAMP); stamp != nil {
			batch[i].Age = min(max(time.Duration(wall-stamp.Nano()), 0), most)
		}
	}
}

func (m *mmsgConn) catchUp(before time.Time, gather bool) {
	if m.busy != nil {
		m.busy.backlog.await(before, gather)
	}
}

func (m *mmsgConn) close() error {
	if m.busy == nil {
		return nil
	}
	defer m.busy.backlog.wakeReader()
	if err := errors.Join(m.busy.bell.Close(), m.busy.socket.Close()); !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil
}
