// Package relay forwards packets between the peers of a match, for those who cannot
// reach each other directly. It runs no game, and cannot read what it forwards.
//
// A relay with no key is open: any two players who share a join code can use it.
// With a key, it admits only holders of a ticket from invite.NewTicket.
package relay

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/tickwire/tickwire/internal/listen"
	"github.com/tickwire/tickwire/internal/route/frame"
	"github.com/tickwire/tickwire/internal/route/hub"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
)

// Limits bounds what a relay gives out. A zero field means its default.
type Limits struct {
	// Rooms is the most at once: 10,000.
	Rooms int
	// PeersPerRoom is 32, and can be up to 255.
	PeersPerRoom int
	// PeersPerAddress is the most from one IPv4 address or IPv6 /64: 128.
	PeersPerAddress int
	// PeerBytesPerSecond is the most forwarded for one sender, with every copy of a
	// packet counted: 1 MiB.
	PeerBytesPerSecond int
	// BytesPerSecond is the most forwarded in all. By default there is no limit.
	BytesPerSecond int
	// Idle drops a peer that has been silent this long, and a room with its last
	// peer: 30 s.
	Idle time.Duration
}

// Check reports a limit that makes no sense, as New does.
func (l Limits) Check() error {
	switch {
	case min(l.Rooms, l.PeersPerRoom, l.PeersPerAddress, l.PeerBytesPerSecond, l.BytesPerSecond) < 0:
		return errors.New("relay: a limit is negative; use 0 for its default")
	case l.PeersPerRoom == 1 || l.PeersPerRoom > hub.MaxRoomPeers:
		return fmt.Errorf("relay: peers per room must be from 2 to %d, not %d", hub.MaxRoomPeers, l.PeersPerRoom)
	case l.Idle != 0 && l.Idle < leastIdle:
		return fmt.Errorf("relay: an idle time of %v would drop live peers; use at least %v", l.Idle, leastIdle)
	}
	for _, rate := range []int{l.PeerBytesPerSecond, l.BytesPerSecond} {
		if rate != 0 && rate < frame.MaxDatagram {
			return fmt.Errorf("relay: %d bytes a second is less than one packet; use at least %d", rate, frame.MaxDatagram)
		}
	}
	return nil
}

// Connections returns the limits for a listener that serves the relay. It answers
// anyone, so only a limit by address keeps one stranger from taking every connection.
func (l Limits) Connections() transport.Limits {
	// A peer has two while it moves from one to another.
	return transport.Limits{PerAddress: 2 * cmp.Or(l.PeersPerAddress, hub.DefaultPeersPerIP)}
}

const leastIdle = 3 * time.Second

// Config sets up a Relay. The zero value is an open relay with the default limits.
type Config struct {
	// Keys check tickets. With none the relay is open.
	Keys   token.Keys
	Limits Limits
	// Log is slog.Default when nil.
	Log *slog.Logger
}

// Stats holds two gauges, and then counters.
type Stats struct {
	Rooms, Peers int
	// Joins, Moves and Expired count peers that were admitted, that changed address,
	// and that were dropped for silence.
	Joins, Moves, Expired uint64
	// Packets and Bytes count what was forwarded.
	Packets, Bytes uint64
	// These count requests to join that were refused. OverLimit is for the limits on
	// rooms and peers, and also counts spectators that gave way.
	BadTickets, ExpiredTickets, NoRoom, OverLimit uint64
	// These count datagrams that were dropped. Unproven ones came from an address that
	// had not joined.
	Malformed, Unproven, NoRecipient, OverByteLimit uint64
	// Evicted counts a Server's HTTP connections that were closed to make room for newer
	// ones, and Stalled its HTTP answers that a client did not read in time.
	Evicted, Stalled uint64
	// Transports sums the transports that hold a connection for each peer.
	Transports transport.Counters
}

// Relay forwards among the peers on any number of transports. It is safe for
// concurrent use.
type Relay struct {
	log    *slog.Logger
	epoch  time.Time
	limits Limits
	cut    listen.HTTPCounters

	mu       sync.Mutex
	hub      *hub.Hub
	carriers []transport.Transport
	outbox   *outbox // of the goroutine that holds mu
	closed   bool
}

// New returns a relay with no transports yet.
func New(cfg Config) (*Relay, error) {
	if err := cfg.Limits.Check(); err != nil {
		return nil, err
	}
	r := &Relay{log: cfg.Log, epoch: time.Now(), limits: cfg.Limits}
	if r.log == nil {
		r.log = slog.Default()
	}
	core := hub.Config{
		Keys: plainKeys(cfg.Keys), Unix: func(time.Duration) int64 { return time.Now().Unix() },
		MaxRooms: cfg.Limits.Rooms, MaxPeers: cfg.Limits.PeersPerRoom, MaxPeersPerIP: cfg.Limits.PeersPerAddress,
		PeerBytesPerSecond: cfg.Limits.PeerBytesPerSecond, BytesPerSecond: cfg.Limits.BytesPerSecond,
		IdleTimeout: cfg.Limits.Idle,
	}
	_, _ = rand.Read(core.Seed[:])
	r.hub = hub.New(core, func(to frame.Addr, datagram []byte) { r.outbox.add(to, datagram) })
	return r, nil
}

func plainKeys(keys token.Keys) (plain [][32]byte) {
	for _, key := range keys {
		plain = append(plain, key)
	}
	return plain
}

// SetKeys replaces Config.Keys. Peers that have joined stay.
func (r *Relay) SetKeys(keys token.Keys) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hub.SetKeys(plainKeys(keys))
}

const batchSize = 64

// Forward serves the peers on t, and takes over closing it. It returns nil after
// Close, and otherwise the error that ended t.
func (r *Relay) Forward(t transport.Transport) error {
	defer t.Close()
	r.mu.Lock()
	socket := len(r.carriers)
	closed, full := r.closed, socket > math.MaxUint16
	if !closed && !full {
		r.carriers = append(r.carriers, t)
	}
	r.mu.Unlock()
	if closed {
		return nil
	} else if full {
		return errors.New("relay: too many transports")
	}

	var out outbox
	var logged time.Time
	err := transport.Pump(t, batchSize, func(batch []transport.Datagram) {
		out.flush(r.receive(uint16(socket), batch, &out))
	}, func(err error) {
		if time.Since(logged) > time.Minute {
			logged = time.Now()
			r.log.Warn("relay read failed", "transport", t.Name(), "err", err)
		}
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil
	}
	return err
}

// receive leaves the writes in out, so that no system call is made under the lock.
func (r *Relay) receive(socket uint16, batch []transport.Datagram, out *outbox) []transport.Transport {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Since(r.epoch)
	r.outbox = out
	r.hub.Advance(now)
	for _, d := range batch {
		r.hub.Receive(now, frame.Addr{Socket: socket, Conn: d.Addr.ID(), IP: d.Addr.AddrPort()}, d.Data)
	}
	return r.carriers
}

// Stats returns the gauges and counters.
func (r *Relay) Stats() Stats {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hub.Advance(time.Since(r.epoch))
	h := r.hub.Stats()
	stats := Stats{
		Rooms: h.Rooms, Peers: h.Peers, Joins: h.Joins, Moves: h.Moves, Expired: h.Expired, Packets: h.Packets, Bytes: h.Bytes,
		BadTickets: h.BadTickets, ExpiredTickets: h.ExpiredTickets, NoRoom: h.NoRoom, OverLimit: h.OverLimit,
		Malformed: h.Malformed, Unproven: h.Unproven, NoRecipient: h.NoRecipient, OverByteLimit: h.OverByteLimit,
		Evicted: r.cut.Evicted.Load(), Stalled: r.cut.Stalled.Load(),
	}
	for _, t := range r.carriers {
		if counted, ok := t.(interface{ Counters() transport.Counters }); ok {
			c, sum := counted.Counters(), &stats.Transports
			sum.Connections += c.Connections
			sum.Refused += c.Refused
			sum.Expired += c.Expired
			sum.Malformed += c.Malformed
			sum.Dropped += c.Dropped
		}
	}
	return stats
}

// Close closes every transport, which ends each Forward. Peers on direct paths play on.
func (r *Relay) Close() error {
	r.mu.Lock()
	r.closed = true
	carriers := r.carriers
	r.mu.Unlock()
	var errs []error
	for _, t := range carriers {
		errs = append(errs, t.Close())
	}
	return errors.Join(errs...)
}

// outbox gathers the datagrams that one batch gives rise to, by transport.
type outbox struct {
	batches [][]transport.Datagram
	memory  []byte
}

func (o *outbox) add(to frame.Addr, datagram []byte) {
	for int(to.Socket) >= len(o.batches) {
		o.batches = append(o.batches, nil)
	}
	start := len(o.memory)
	o.memory = append(o.memory, datagram...)
	o.batches[to.Socket] = append(o.batches[to.Socket],
		transport.Datagram{Addr: transport.NumberedAddr(to.Conn, to.IP), Data: o.memory[start:]})
}

func (o *outbox) flush(carriers []transport.Transport) {
	for socket, batch := range o.batches {
		if len(batch) > 0 {
			_, _ = carriers[socket].Write(batch) // a failed write is a lost packet
			o.batches[socket] = batch[:0]
		}
	}
	o.memory = o.memory[:0]
}
