// Package hub is the pure core of a relay. It admits peers to rooms and forwards
// their packets, which it cannot read. Each room also has an arbiter, which breaks a tie
// between the halves of a split match.
//
// Two rules keep it from being turned on a third party. Until an address has echoed
// a cookie, the hub keeps no state for it and never answers with more bytes than it
// got. And it forwards only to addresses that have joined.
package hub

import (
	"cmp"
	"math/rand/v2"
	"time"

	"github.com/tickwire/tickwire/internal/bucket"
	"github.com/tickwire/tickwire/internal/membership"
	"github.com/tickwire/tickwire/internal/route/frame"
)

// MaxRoomPeers is the most that Config.MaxPeers can be.
const MaxRoomPeers = frame.Everyone

// DefaultPeersPerIP is the default of Config.MaxPeersPerIP.
const DefaultPeersPerIP = 128

// Config sets up a Hub. The limits are those of relay.Limits.
type Config struct {
	// Keys check tickets. With none the hub is open, and mints its own.
	Keys [][32]byte
	// Seed is secret entropy.
	Seed [32]byte
	// Unix returns the wall clock in seconds, against which tickets expire.
	Unix func(now time.Duration) int64
	// Only and Host are set for a hub on a peer's own socket: the one room that it
	// serves, and that peer.
	Only frame.Room
	Host uint64

	MaxRooms, MaxPeers, MaxPeersPerIP  int
	PeerBytesPerSecond, BytesPerSecond int
	IdleTimeout                        time.Duration
}

// Stats holds two gauges, and then counters.
type Stats struct {
	Rooms, Peers                                    int
	Joins, Moves, Expired                           uint64
	Packets, Bytes                                  uint64
	BadTickets, ExpiredTickets, NoRoom, OverLimit   uint64
	Malformed, Unproven, NoRecipient, OverByteLimit uint64
}

// Hub is not safe for concurrent use.
type Hub struct {
	cfg      Config
	send     func(to frame.Addr, datagram []byte)
	random   *rand.ChaCha8
	own      *frame.Signer
	issuers  []*frame.Signer
	rooms    map[frame.Room]*room
	members  map[frame.Tag]*member
	crowds   map[frame.Addr]int // members by source network
	resident *member
	total    bucket.Bucket
	sweepAt  time.Duration
	out      []byte
	stats    Stats
}

type room struct {
	name    frame.Room
	slots   []*member // nil where free
	count   int
	arbiter membership.Arbiter
}

type member struct {
	room   *room
	slot   uint8
	tag    frame.Tag
	addr   frame.Addr
	claim  frame.Claim
	serial uint32
	heard  time.Duration
	budget bucket.Bucket
	// spectator numbers those who give way to a player, in order of joining. It is zero for a player.
	spectator uint64
}

// New returns a hub that writes through send, which must not keep the datagram or
// call the hub.
func New(cfg Config, send func(to frame.Addr, datagram []byte)) *Hub {
	cfg.MaxRooms = cmp.Or(cfg.MaxRooms, 10_000)
	cfg.MaxPeers = min(cmp.Or(cfg.MaxPeers, 32), MaxRoomPeers)
	cfg.MaxPeersPerIP = cmp.Or(cfg.MaxPeersPerIP, DefaultPeersPerIP)
	cfg.PeerBytesPerSecond = cmp.Or(cfg.PeerBytesPerSecond, 1<<20)
	cfg.IdleTimeout = cmp.Or(cfg.IdleTimeout, 30*time.Second)
	if cfg.Unix == nil {
		cfg.Unix = func(now time.Duration) int64 { return int64(now / time.Second) }
	}
	h := &Hub{
		cfg: cfg, send: send, random: rand.NewChaCha8(cfg.Seed),
		rooms: map[frame.Room]*room{}, members: map[frame.Tag]*member{}, crowds: map[frame.Addr]int{},
		out: make([]byte, 0, frame.MaxDatagram),
	}
	var key [32]byte
	_, _ = h.random.Read(key[:])
	h.own = frame.NewSigner(key)
	h.SetKeys(cfg.Keys)
	return h
}

// SetKeys replaces Config.Keys. Members stay.
func (h *Hub) SetKeys(keys [][32]byte) {
	h.cfg.Keys, h.issuers = keys, nil
	for _, key := range keys {
		h.issuers = append(h.issuers, frame.NewSigner(key))
	}
	if len(keys) == 0 {
		h.issuers = append(h.issuers, h.own)
	}
}

// Receive takes one datagram, which it does not keep.
func (h *Hub) Receive(now time.Duration, from frame.Addr, b []byte) {
	tag, ok := frame.ReadTag(b)
	if !ok || len(b) > frame.MaxDatagram {
		h.stats.Malformed++
		return
	}
	switch b[0] {
	case frame.KindKnock:
		h.knock(now, from, b)
	case frame.KindJoin:
		h.join(now, from, b)
	case frame.KindForward, frame.KindKeep, frame.KindLeave, frame.KindAsk:
		if m := h.members[tag]; m != nil && m.addr == from {
			h.serve(now, m, b)
			return
		}
		h.stats.Unproven++
		if b[0] != frame.KindLeave {
			h.send(from, frame.AppendTagged(h.out, frame.KindUnknown, tag))
		}
	default:
		h.stats.Malformed++
	}
}

func (h *Hub) serve(now time.Duration, m *member, b []byte) {
	m.heard = now
	switch {
	case b[0] == frame.KindKeep:
		h.send(m.addr, frame.AppendTagged(h.out, frame.KindKept, m.tag))
	case b[0] == frame.KindLeave:
		h.remove(m)
	case b[0] == frame.KindAsk:
		h.arbitrate(now, m, b[frame.TaggedSize:])
	case len(b) <= frame.ForwardHeader:
		h.stats.Malformed++
	default:
		h.forward(now, m, int(b[frame.ForwardHeader-1]), b[frame.ForwardHeader:])
	}
}

// leastCharge makes the byte limits bound packets too.
const leastCharge = 64

func (h *Hub) forward(now time.Duration, from *member, slot int, packet []byte) {
	targets, copies := from.room.slots, from.room.count-1
	if slot != frame.Everyone {
		if slot >= len(targets) || targets[slot] == nil || targets[slot] == from {
			h.stats.NoRecipient++
			return
		}
		targets, copies = targets[slot:slot+1], 1
	}
	out := append(append(h.out, frame.KindForwarded, from.slot), packet...)
	if !h.charge(now, from, copies*max(len(out), leastCharge)) {
		return
	}
	for _, to := range targets {
		if to != nil && to != from {
			h.send(to.addr, out)
		}
	}
	h.stats.Packets += uint64(copies)
	h.stats.Bytes += uint64(copies * len(out))
}

func (h *Hub) charge(now time.Duration, m *member, bytes int) (allowed bool) {
	allowed = m.budget.Take(now, byteRate(h.cfg.PeerBytesPerSecond), float64(bytes)) &&
		h.total.Take(now, byteRate(h.cfg.BytesPerSecond), float64(bytes))
	if !allowed {
		h.stats.OverByteLimit++
	}
	return allowed
}

func (h *Hub) arbitrate(now time.Duration, from *member, b []byte) {
	request, ok := membership.ReadRequest(b)
	if !ok {
		h.stats.Malformed++
		return
	}
	// A roll call that was not passed on must not count as unanswered.
	if !request.Objection && !h.charge(now, from, from.room.count*leastCharge) {
		return
	}
	notice, ok := from.room.arbiter.Receive(now, request)
	if !ok {
		return
	}
	for _, to := range from.room.slots {
		if to != nil {
			h.send(to.addr, notice.Append(frame.AppendTagged(h.out, frame.KindNotice, to.tag)))
		}
	}
}

// Advance drops the members that have gone silent, and with them their rooms. It
// returns when it next wants to run.
func (h *Hub) Advance(now time.Duration) (wake time.Duration) {
	if now >= h.sweepAt {
		h.sweepAt = now + time.Second
		for _, m := range h.members {
			if now-m.heard >= h.cfg.IdleTimeout {
				h.stats.Expired++
				h.remove(m)
			}
		}
	}
	return h.sweepAt
}

// Stats returns the gauges and counters.
func (h *Hub) Stats() Stats {
	stats := h.stats
	stats.Rooms, stats.Peers = len(h.rooms), len(h.members)
	return stats
}

// byteRate allows bursts of up to one second's worth.
func byteRate(perSecond int) bucket.Rate {
	return bucket.Rate{PerSecond: float64(perSecond), Burst: float64(perSecond)}
}
