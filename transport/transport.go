// Package transport is the one interface through which Tickwire sends and receives
// datagrams. Its subpackages carry them over UDP, WebSocket and WebTransport; a
// studio can add another carrier, such as a platform's own networking, by
// implementing [Transport].
//
// A transport may lose, repeat and reorder datagrams, and need not hide or
// authenticate them: the layers above do all of that.
//
// # A carrier of your own
//
// It must carry packets of 1,200 bytes. Name each far end with [NumberedAddr]. If an SDK delivers by callback, push
// into a [Queue], and let that be the Read. Package transporttest checks the result.
//
// On a server, put it in host.Config.Transports, and make it a host.Advertiser, so that the server lists it and takes
// tokens for it. On a client, put a function that dials it in host.Dialer.Transports, under its endpoints' transport name.
package transport

import (
	"errors"
	"net/netip"
	"strconv"
	"time"
)

// MaxDatagram is the size of a receive buffer. Tickwire itself never sends more
// than 1,200 bytes in a datagram.
const MaxDatagram = 1500

// Errors that a Transport returns.
var (
	// ErrClosed is the only error that ends a transport. Outside a browser it is net.ErrClosed.
	ErrClosed = errClosed
	// ErrDropped reports a datagram that was too large or met a full queue.
	ErrDropped = errors.New("transport: datagram dropped")
	// ErrUnreachable reports an address that the transport has no way to.
	ErrUnreachable = errors.New("transport: address unreachable")
)

// Transport sends and receives datagrams in batches.
type Transport interface {
	// Name is a short lower-case word for the carrier, such as "udp".
	Name() string
	// Read waits for a datagram, and returns as many as are ready and fit. It copies
	// each into batch[i].Data, which has a capacity of at least MaxDatagram, and sets
	// that slice's length. One goroutine reads at a time. After any error but
	// ErrClosed the caller reads again.
	Read(batch []Datagram) (n int, err error)
	// Write tries every datagram, and returns how many went and the first error. It
	// drops rather than waits, keeps none of the memory, and is safe for concurrent
	// use. Any error but ErrClosed only means loss.
	Write(batch []Datagram) (sent int, err error)
	// Close makes Read and Write return ErrClosed. It may be called more than once.
	Close() error
}

// Hanger is a Transport with a connection for each far end, which it can end early.
type Hanger interface {
	// Hangup sends what is queued for addr, and closes its connection. It does not wait.
	Hangup(addr Addr)
}

// Datagram is one packet, with where it came from or goes to.
type Datagram struct {
	Addr Addr
	Data []byte
	// Age is how long it had waited when Read returned it, if the transport knows.
	Age time.Duration
}

// NewBatch returns n datagrams with buffers to read into.
func NewBatch(n int) []Datagram {
	batch := make([]Datagram, n)
	memory := make([]byte, n*MaxDatagram)
	for i := range batch {
		batch[i].Data = memory[i*MaxDatagram : i*MaxDatagram : (i+1)*MaxDatagram]
	}
	return batch
}

// Addr names a far end on one Transport. It is comparable, and can be a map key.
// A transport with only one far end, such as a dialled WebSocket, reports the zero
// Addr and ignores the one that it is given.
type Addr struct {
	ip netip.AddrPort
	id uint64
}

// IPAddr returns the address of a UDP socket. An IPv4 address and its IPv4-mapped
// IPv6 form give equal results.
func IPAddr(ip netip.AddrPort) Addr { return NumberedAddr(0, ip) }

// NumberedAddr returns the address of a far end that its transport knows by a number,
// such as a connection's or an account's. The ip may be zero; when it is not, logs
// show it and limits by address apply to it.
func NumberedAddr(id uint64, ip netip.AddrPort) Addr {
	return Addr{ip: netip.AddrPortFrom(ip.Addr().Unmap(), ip.Port()), id: id}
}

// AddrPort returns the IP address and port, which are zero when there are none.
func (a Addr) AddrPort() netip.AddrPort { return a.ip }

// ID returns the number given to NumberedAddr, or zero.
func (a Addr) ID() uint64 { return a.id }

// String formats the address for logs.
func (a Addr) String() string {
	number := "#" + strconv.FormatUint(a.id, 10)
	switch {
	case !a.ip.IsValid():
		return number
	case a.id == 0:
		return a.ip.String()
	}
	return a.ip.String() + number
}
