package link

import (
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/netsim"
)

const (
	ms   = time.Millisecond
	sec  = time.Second
	hz60 = sec / 60
)

// allModes puts each mode on the channel with its own number.
var allModes = []Mode{Unreliable, UnreliableSequenced, ReliableUnordered, ReliableOrdered}

const ordered = int(ReliableOrdered)

// end is a link with an owner that calls it once a tick.
type end struct {
	*Link
	pair     *pair
	out, in  *netsim.Link
	interval time.Duration
	wake     time.Duration
	buf      []byte
	wire     int // bytes sent, with overhead

	deaf      bool // never calls Next
	tick      func()
	onMessage func(channel int, msg []byte)
	onState   func(in Incoming)
	onFate    func(sequence uint64, acked bool)
	onSend    func(size int)
}

// pair is a server and a client in virtual time.
type pair struct {
	t              testing.TB
	now            time.Duration
	server, client *end
}

type setup struct {
	net    string
	seed   uint64
	stream bool
	cfg    Config
}

func newPair(t testing.TB, s setup) *pair {
	t.Helper()
	spec, err := netsim.Parse(s.net)
	if err != nil {
		t.Fatal(err)
	}
	if s.cfg.Channels == nil {
		s.cfg.Channels = allModes
	}
	up, down := netsim.NewPair(spec, netsim.Config{Seed: s.seed, Stream: s.stream})
	p := &pair{t: t}
	p.server = &end{Link: New(s.cfg), pair: p, out: down, in: up, interval: hz60}
	s.cfg.Budget = 0
	p.client = &end{Link: New(s.cfg), pair: p, out: up, in: down, interval: hz60, wake: 7 * ms}
	return p
}

func (p *pair) runUntil(until time.Duration) {
	for {
		e := p.server
		if p.client.wake < e.wake {
			e = p.client
		}
		if e.wake >= until {
			p.now = until
			return
		}
		p.now = e.wake
		e.wake += e.interval
		e.step()
	}
}

func (e *end) step() {
	t, now := e.pair.t, e.pair.now
	for packet, at, ok := e.in.Pop(now); ok; packet, at, ok = e.in.Pop(now) {
		in, err := e.Receive(at, packet)
		if err == ErrMalformed { //nolint:errorlint // Receive returns it bare
			t.Fatalf("at %v: a good packet was called malformed: %x", now, packet)
		}
		if err == nil && len(in.State) > 0 && e.onState != nil {
			e.onState(in)
		}
	}
	for !e.deaf {
		channel, msg, ok := e.Next()
		if !ok {
			break
		}
		if e.onMessage != nil {
			e.onMessage(channel, msg)
		}
	}
	for sequence, acked, ok := e.Fate(); ok; sequence, acked, ok = e.Fate() {
		if e.onFate != nil {
			e.onFate(sequence, acked)
		}
	}
	if e.tick != nil {
		e.tick()
	}
	for n := 0; e.Pending(now); n++ {
		if n > 2000 {
			t.Fatalf("at %v: Pending never turns false", now)
		}
		e.packet(nil)
	}
}

func (e *end) packet(state []byte) {
	e.buf = e.Packet(e.pair.now, e.buf[:0], state)
	if len(e.buf) > drive.MaxPayload || e.buf[0] >= 0xE0 {
		e.pair.t.Fatalf("packet of %d bytes starts with %#x", len(e.buf), e.buf[0])
	}
	e.wire += len(e.buf) + defaultOverhead
	if e.onSend != nil {
		e.onSend(len(e.buf) + defaultOverhead)
	}
	e.out.Push(e.pair.now, e.buf)
}

func (e *end) mustSend(channel int, msg []byte) {
	if err := e.Send(channel, msg); err != nil {
		e.pair.t.Fatalf("at %v: %v", e.pair.now, err)
	}
}

var filler [MaxState]byte

// stamp returns size bytes, valid until the next call, that start with a number.
func stamp[N ~int | ~int64](n N, size int) []byte {
	binary.LittleEndian.PutUint64(filler[:], uint64(n))
	return filler[:size]
}

func stampOf(b []byte) int { return int(binary.LittleEndian.Uint64(b)) }

func (p *pair) age(b []byte) time.Duration {
	return p.now - time.Duration(binary.LittleEndian.Uint64(b))
}

// snapshot sends as much of want bytes of state as is allowed, and returns how much.
func (e *end) snapshot(want int) int {
	allowed := min(want, e.Allowance(e.pair.now))
	left := allowed
	for left >= 8 {
		size := min(left, MaxState)
		e.packet(stamp(e.pair.now, size))
		left -= size
	}
	return allowed
}

// sendInputs makes an end send a little state every tick, as a player does.
func (e *end) sendInputs() { e.tick = func() { e.packet(stamp(e.pair.now, 12)) } }

// flood keeps a channel's queue full.
func (e *end) flood(channel int) {
	for e.Send(channel, filler[:1000]) == nil {
	}
}

func percentile(ds []time.Duration, p int) time.Duration {
	slices.Sort(ds)
	return ds[(len(ds)-1)*p/100]
}
