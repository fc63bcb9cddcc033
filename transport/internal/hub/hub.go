// Package hub joins many connections, such as WebSockets, into one transport.
package hub

import (
	"cmp"
	"errors"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/transport"
)

const (
	inboxLimit = 4096
	// A short outbox keeps what a slow connection does deliver fresh.
	outboxLimit = 32
)

// ErrMalformed is wrapped by Receive's error for a message that is no datagram.
var ErrMalformed = errors.New("a message is not a datagram")

// Conn is one connection. One goroutine receives and another sends.
type Conn interface {
	// Receive waits for a datagram, which it may put in buffer.
	Receive(buffer []byte) ([]byte, error)
	// Send returns transport.ErrDropped for a datagram that it cannot carry. Any other
	// error ends the connection.
	Send(data []byte) error
	// Close interrupts both, and may be called more than once.
	Close()
}

// Hub is the part of a transport.Transport that listeners share.
type Hub struct {
	limits transport.Limits
	inbox  *transport.Queue

	mu                  sync.RWMutex
	slots               map[transport.Addr]*Slot
	strangers, everyone census
	last                uint64
	closed              bool

	refused, expired, malformed, dropped atomic.Uint64
}

// New returns a hub with no connections.
func New(limits transport.Limits) *Hub {
	limits.Connections = cmp.Or(limits.Connections, 16384)
	limits.Strangers = cmp.Or(limits.Strangers, 128)
	limits.PerAddress = cmp.Or(limits.PerAddress, limits.Connections)
	limits.PacketsPerSecond = cmp.Or(limits.PacketsPerSecond, 2000)
	limits.Idle = cmp.Or(limits.Idle, 30*time.Second)
	return &Hub{
		limits: limits, inbox: transport.NewQueue(inboxLimit),
		slots: make(map[transport.Addr]*Slot), strangers: census{}, everyone: census{},
	}
}

// Slot is the place of one connection.
type Slot struct {
	hub      *Hub
	addr     transport.Addr
	outbox   *transport.Queue
	conn     Conn // guarded by hub.mu
	stranger atomic.Bool
	written  atomic.Bool
}

// Admit reserves a slot, which the caller must Release, unless a limit is reached.
func (h *Hub) Admit(from netip.AddrPort) (*Slot, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	who := subscriber(from)
	if h.closed || len(h.slots) >= h.limits.Connections || h.strangers[who] >= h.limits.Strangers || h.everyone[who] >= h.limits.PerAddress {
		h.Refuse()
		return nil, false
	}
	h.last++
	s := &Slot{hub: h, addr: transport.NumberedAddr(h.last, from), outbox: transport.NewQueue(outboxLimit)}
	s.stranger.Store(true)
	h.slots[s.addr] = s
	h.strangers[who]++
	h.everyone[who]++
	return s, true
}

// Refuse counts a connection that was turned away.
func (h *Hub) Refuse() { h.refused.Add(1) }

// Expire counts a connection that was closed for doing nothing.
func (h *Hub) Expire() { h.expired.Add(1) }

// subscriber is what one customer of a provider holds: an IPv4 address or an IPv6 /64.
func subscriber(from netip.AddrPort) netip.Prefix {
	ip := from.Addr().Unmap()
	prefix, _ := ip.Prefix(min(ip.BitLen(), 64))
	return prefix
}

// census counts connections by subscriber.
type census map[netip.Prefix]int

func (c census) remove(addr transport.Addr) {
	who := subscriber(addr.AddrPort())
	if c[who]--; c[who] == 0 {
		delete(c, who)
	}
}

func (s *Slot) endStrangeness() {
	if !s.stranger.Load() || !s.stranger.Swap(false) {
		return
	}
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	s.hub.strangers.remove(s.addr)
}

// Release frees the slot.
func (s *Slot) Release() {
	s.endStrangeness()
	s.outbox.Close(nil)
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	delete(s.hub.slots, s.addr)
	s.hub.everyone.remove(s.addr)
	s.hub.dropped.Add(s.outbox.Dropped())
}

// Serve carries conn's datagrams until it ends, and closes it.
func (s *Slot) Serve(conn Conn) {
	defer conn.Close()
	h := s.hub
	h.mu.Lock()
	s.conn = conn
	h.mu.Unlock()
	go send(conn, s.outbox, &h.dropped)

	ended := make(chan struct{})
	defer close(ended)
	s.watchIdle(conn, ended)

	buffer := make([]byte, transport.MaxDatagram)
	second, count := time.Now(), 0
	for {
		data, err := conn.Receive(buffer)
		if err != nil {
			if errors.Is(err, ErrMalformed) {
				h.malformed.Add(1)
			}
			return
		}
		// The inbox is shared, so one connection must not be able to fill it.
		if count++; count > h.limits.PacketsPerSecond {
			if time.Since(second) < time.Second {
				h.dropped.Add(1)
				continue
			}
			second, count = time.Now(), 1
		}
		_ = h.inbox.Push(s.addr, data) // the queue counts what it drops
	}
}

// watchIdle closes a connection that the server has no use for. Reads do not count,
// since anyone can cause them.
func (s *Slot) watchIdle(conn Conn, ended <-chan struct{}) {
	time.AfterFunc(s.hub.limits.Idle, func() {
		select {
		case <-ended:
		default:
			if s.written.Swap(false) {
				s.watchIdle(conn, ended)
				return
			}
			s.hub.Expire()
			conn.Close()
		}
	})
}

// send empties outbox into conn, and closes conn once outbox is closed and empty.
func send(conn Conn, outbox *transport.Queue, dropped *atomic.Uint64) {
	defer conn.Close()
	next := transport.NewBatch(1)
	for {
		if _, err := outbox.Read(next); err != nil {
			return
		}
		if err := conn.Send(next[0].Data); errors.Is(err, transport.ErrDropped) {
			dropped.Add(1)
		} else if err != nil {
			return
		}
	}
}

// Read implements transport.Transport.
func (h *Hub) Read(batch []transport.Datagram) (int, error) { return h.inbox.Read(batch) }

// Write implements transport.Transport.
func (h *Hub) Write(batch []transport.Datagram) (sent int, first error) {
	for _, d := range batch {
		h.mu.RLock()
		s, closed := h.slots[d.Addr], h.closed
		h.mu.RUnlock()
		switch {
		case closed:
			return sent, transport.ErrClosed
		case s == nil:
			first = cmp.Or(first, transport.ErrUnreachable)
		case len(d.Data) > transport.MaxDatagram:
			first = cmp.Or(first, transport.ErrDropped)
		case s.outbox.Push(d.Addr, d.Data) != nil:
			first = cmp.Or(first, transport.ErrUnreachable)
		default:
			sent++
			s.written.Store(true)
			s.endStrangeness()
		}
	}
	return sent, first
}

// Hangup implements transport.Hanger.
func (h *Hub) Hangup(addr transport.Addr) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if s := h.slots[addr]; s != nil {
		s.outbox.Close(nil)
	}
}

// Close lets each connection send what is queued for it, briefly, and then ends it.
func (h *Hub) Close() error {
	h.mu.Lock()
	h.closed = true
	for _, s := range h.slots {
		s.outbox.Close(nil)
	}
	h.mu.Unlock()
	h.inbox.Close(nil)

	for deadline := time.Now().Add(linger); h.Counters().Connections > 0 && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	h.mu.RLock()
	defer h.mu.RUnlock()
	for _, s := range h.slots {
		if s.conn != nil {
			go s.conn.Close()
		}
	}
	return nil
}

// Counters reports on the connections.
func (h *Hub) Counters() transport.Counters {
	h.mu.RLock()
	defer h.mu.RUnlock()
	c := transport.Counters{
		Connections: len(h.slots), Refused: h.refused.Load(), Expired: h.expired.Load(),
		Malformed: h.malformed.Load(), Dropped: h.dropped.Load() + h.inbox.Dropped(),
	}
	for _, s := range h.slots {
		c.Dropped += s.outbox.Dropped()
	}
	return c
}
