package udp

import (
	"net"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tickwire/tickwire/transport"
)

// maxBatch bounds one system call, which the scheduler cannot interrupt.
const maxBatch = 64

// mmsghdr is the kernel's struct of that name.
type mmsghdr struct {
	header unix.Msghdr
	length uint32
}

// call holds the arguments and result of one recvmmsg or sendmmsg. Its function values
// are made once, as a closure for each call would allocate.
type call struct {
	headers  []mmsghdr
	vectors  []unix.Iovec
	names    []unix.RawSockaddrInet6
	controls []control
	count    int
	done     int
	errno    syscall.Errno
	receive  func(fd uintptr) bool
	send     func(fd uintptr)
}

func newCall() *call {
	c := new(call)
	c.receive = func(fd uintptr) bool {
		c.invoke(unix.SYS_RECVMMSG, fd)
		return c.errno != unix.EAGAIN
	}
	c.send = func(fd uintptr) { c.invoke(unix.SYS_SENDMMSG, fd) }
	return c
}

func (c *call) reserve(n int) {
	if n > len(c.headers) {
		n = min(max(n, 2*len(c.headers)), maxBatch)
		c.headers, c.vectors = make([]mmsghdr, n), make([]unix.Iovec, n)
		c.names, c.controls = make([]unix.RawSockaddrInet6, n), make([]control, n)
	}
}

func (c *call) point(i int, data []byte, nameLength uint32) {
	c.vectors[i].Base = unsafe.SliceData(data)
	c.vectors[i].SetLen(len(data))
	c.headers[i].header = unix.Msghdr{Name: (*byte)(unsafe.Pointer(&c.names[i])), Namelen: nameLength, Iov: &c.vectors[i], Iovlen: 1}
}

// invoke never waits, so it can skip the scheduler's bookkeeping for system calls.
func (c *call) invoke(trap, fd uintptr) {
	for {
		n, _, errno := unix.RawSyscall6(trap, fd, uintptr(unsafe.Pointer(&c.headers[0])), uintptr(c.count), unix.MSG_DONTWAIT, 0, 0)
		if errno != unix.EINTR {
			c.done, c.errno = int(n), errno
			return
		}
	}
}

// mmsgConn batches with recvmmsg and sendmmsg.
type mmsgConn struct {
	raw     syscall.RawConn
	ipv6    bool
	reader  *call
	busy    *busySocket // nil until coalesce
	sources *sources    // nil until keepSources

	mu      sync.Mutex
	writers []*call
}

func newBatcher(socket *net.UDPConn) batcher {
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil
	}
	domain := 0
	if raw.Control(func(fd uintptr) { domain, err = unix.GetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_DOMAIN) }) != nil || err != nil {
		return nil
	}
	return &mmsgConn{raw: raw, ipv6: domain == unix.AF_INET6, reader: newCall()}
}

func (m *mmsgConn) read(batch []transport.Datagram) (int, error) {
	c := m.reader
	c.count = min(len(batch), maxBatch)
	c.reserve(c.count)
	for i, d := range batch[:c.count] {
		c.point(i, d.Data[:cap(d.Data)], unix.SizeofSockaddrInet6)
	}
	if err := m.receive(); err != nil {
		return 0, err
	}
	if c.errno != 0 {
		return 0, c.errno
	}
	for i := range c.done {
		batch[i] = transport.Datagram{Addr: transport.IPAddr(decodeName(&c.names[i])), Data: batch[i].Data[:c.headers[i].length]}
	}
	if m.busy != nil {
		m.busy.date(batch[:c.done])
	}
	if m.sources != nil {
		m.sources.learn(c, batch[:c.done])
	}
	return c.done, nil
}

func (m *mmsgConn) receive() error {
	if m.busy != nil || m.sources != nil {
		m.reader.askForControls()
	}
	if m.busy != nil {
		return m.busy.receive()
	}
	return m.raw.Read(m.reader.receive)
}

func (m *mmsgConn) write(batch []transport.Datagram) (sent int, first error) {
	c := m.takeWriter()
	defer m.returnWriter(c)
	c.reserve(min(len(batch), maxBatch))
	for len(batch) > 0 {
		c.count = 0
		for _, d := range batch[:min(len(batch), maxBatch)] {
			length := encodeName(&c.names[c.count], d.Addr.AddrPort(), m.ipv6)
			if length == 0 {
				break
			}
			c.point(c.count, d.Data, length)
			c.count++
		}
		if m.sources != nil {
			m.sources.apply(c, batch[:c.count])
		}
		failure := transport.ErrUnreachable
		// Control, unlike Write, lets several rooms send at once.
		if m.raw.Control(c.send) != nil {
			return sent, transport.ErrClosed
		}
		if c.errno != 0 {
			failure = c.errno
		} else if c.done > 0 {
			sent, batch = sent+c.done, batch[c.done:]
			continue
		}
		// An error is always about the first datagram. The rest get their own try.
		if batch = batch[1:]; first == nil {
			first = failure
		}
	}
	return sent, first
}

func (m *mmsgConn) takeWriter() *call {
	m.mu.Lock()
	defer m.mu.Unlock()
	last := len(m.writers) - 1
	if last < 0 {
		return newCall()
	}
	c := m.writers[last]
	m.writers = m.writers[:last]
	return c
}

func (m *mmsgConn) returnWriter(c *call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.writers = append(m.writers, c)
}
