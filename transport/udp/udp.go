// Package udp carries datagrams over UDP, on IPv4 and IPv6. On Linux it moves a whole
// batch in one system call. It allocates nothing for a packet.
package udp

import (
	"errors"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/transport"
)

// batcher moves whole batches, where the system can.
type batcher interface {
	read(batch []transport.Datagram) (int, error)
	write(batch []transport.Datagram) (int, error)
	// coalesce reports whether the batcher now has a copy of the socket, which close frees.
	coalesce() bool
	catchUp(before time.Time, gather bool)
	keepSources()
	close() error
}

// addrPortConn is the part of *net.UDPConn that does not allocate.
type addrPortConn interface {
	ReadFromUDPAddrPort(b []byte) (int, netip.AddrPort, error)
	WriteToUDPAddrPort(b []byte, addr netip.AddrPort) (int, error)
}

// Conn is a transport.Transport on one socket.
type Conn struct {
	conn   net.PacketConn
	single addrPortConn
	batch  batcher
	// whole holds any datagram, since Windows fails a read that would cut one short.
	whole  []byte
	closed atomic.Bool
}

// Wrap makes a transport of any unconnected packet socket whose addresses are IP
// addresses and ports, and takes over closing it. Only a *net.UDPConn is batched.
func Wrap(conn net.PacketConn) *Conn {
	c := &Conn{conn: conn, single: anyConn{conn}}
	if socket, ok := conn.(*net.UDPConn); ok {
		c.single, c.batch = socket, newBatcher(socket)
	}
	if c.batch == nil {
		c.whole = make([]byte, 1<<16)
	}
	return c
}

// Coalesce suits a server's socket, and on Linux cuts the time spent waking threads.
// While over 4,000 datagrams arrive a second, Read lets them gather for about 1 ms, and
// each has its Age. Call it before any Read or Write, and do not use the wrapped socket
// afterwards.
func (c *Conn) Coalesce() {
	if c.batch != nil && c.batch.coalesce() {
		_ = c.conn.Close() // which takes it off Go's poller
	}
}

// CatchUp waits until the reader has taken the datagrams that Coalesce let gather before a
// time, which must be past, and has come back to Read for more. It waits at most 5 ms, and
// is safe for concurrent use.
//
// A server that calls it before each tick may need no datagram in between, and says so with
// gather. While such calls go on, and over 400 arrive a second, Read lets them gather for up to 20 ms.
func (c *Conn) CatchUp(before time.Time, gather bool) {
	if c.batch != nil {
		c.batch.catchUp(before, gather)
	}
}

// Name returns "udp".
func (c *Conn) Name() string { return "udp" }

// LocalAddr is the address that the socket is bound to.
func (c *Conn) LocalAddr() netip.AddrPort {
	return transport.IPAddr(addrPortOf(c.conn.LocalAddr())).AddrPort()
}

// PacketConn returns the socket, for a caller that will use it in place of c.
func (c *Conn) PacketConn() net.PacketConn { return c.conn }

// Read implements transport.Transport.
func (c *Conn) Read(batch []transport.Datagram) (int, error) {
	if len(batch) == 0 {
		return 0, nil
	}
	if c.batch != nil {
		return c.batch.read(batch)
	}
	buffer := batch[0].Data[:cap(batch[0].Data)]
	n, from, err := c.single.ReadFromUDPAddrPort(c.whole)
	if err != nil {
		return 0, err
	}
	batch[0] = transport.Datagram{Addr: transport.IPAddr(from), Data: buffer[:copy(buffer, c.whole[:n])]}
	return 1, nil
}

// Write implements transport.Transport.
func (c *Conn) Write(batch []transport.Datagram) (sent int, first error) {
	if c.batch != nil {
		return c.batch.write(batch)
	}
	if c.closed.Load() { // Windows would complain of a bad address first
		return 0, transport.ErrClosed
	}
	for _, d := range batch {
		switch _, err := c.single.WriteToUDPAddrPort(d.Data, d.Addr.AddrPort()); {
		case err == nil:
			sent++
		case errors.Is(err, net.ErrClosed):
			return sent, err
		case first == nil:
			first = err
		}
	}
	return sent, first
}

// Close implements transport.Transport.
func (c *Conn) Close() error {
	c.closed.Store(true)
	if err := c.conn.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	if c.batch != nil {
		return c.batch.close()
	}
	return nil
}

// anyConn gives any packet socket the methods of a UDP one.
type anyConn struct{ net.PacketConn }

func (c anyConn) ReadFromUDPAddrPort(b []byte) (int, netip.AddrPort, error) {
	n, from, err := c.ReadFrom(b)
	return n, addrPortOf(from), err
}

func (c anyConn) WriteToUDPAddrPort(b []byte, to netip.AddrPort) (int, error) {
	return c.WriteTo(b, net.UDPAddrFromAddrPort(to))
}

func addrPortOf(addr net.Addr) netip.AddrPort {
	switch addr := addr.(type) {
	case nil:
		return netip.AddrPort{}
	case *net.UDPAddr:
		return addr.AddrPort()
	}
	parsed, _ := netip.ParseAddrPort(addr.String())
	return parsed
}
