package link

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/tickwire/tickwire/netsim"
)

var noise = randomBytes(3, 1<<16)

// ledger checks one direction of a link against what each mode promises.
type ledger struct {
	sent [][][]byte // by channel
	seen []map[int]bool
	last []int
}

func (g *ledger) attach(t *testing.T, from, to *end, random *rand.Rand, load int) {
	modes := from.cfg.Channels
	g.sent, g.last = make([][][]byte, len(modes)), make([]int, len(modes))
	for range modes {
		g.seen = append(g.seen, map[int]bool{})
	}
	from.tick = func() {
		if random.IntN(3) > 0 {
			from.snapshot(random.IntN(3000))
		}
		for random.IntN(100) < load {
			channel := random.IntN(len(modes))
			sizes := []int{8 + random.IntN(40), chunkSize - 1 + random.IntN(3), chunkSize * (1 + random.IntN(5)), 8 + random.IntN(from.MaxMessage()-7)}
			size := sizes[max(random.IntN(12)-8, 0)]
			msg := append(bytes.Clone(stamp(len(g.sent[channel])+1, 8)), noise[random.IntN(1000):][:size-8]...)
			if err := from.Send(channel, msg); err == nil {
				g.sent[channel] = append(g.sent[channel], msg)
			} else if !errors.Is(err, ErrQueueFull) {
				t.Fatal(err)
			}
		}
	}
	to.onMessage = func(channel int, msg []byte) {
		n, last := stampOf(msg), g.last[channel]
		if n < 1 || n > len(g.sent[channel]) || !bytes.Equal(msg, g.sent[channel][n-1]) || g.seen[channel][n] ||
			modes[channel] == ReliableOrdered && n != last+1 || modes[channel] == UnreliableSequenced && n < last {
			t.Fatalf("mode %d: message %d after %d is corrupt, repeated or out of order", modes[channel], n, last)
		}
		g.seen[channel][n], g.last[channel] = true, n
	}
	to.onState = func(in Incoming) {
		if random.IntN(20) == 0 {
			to.Disown(in.Sequence)
		}
	}
}

func TestEveryPromiseOnRandomNetworks(t *testing.T) {
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 0))
		pick := func(vs ...int) int { return vs[r.IntN(len(vs))] }
		s := setup{seed: seed, stream: r.IntN(5) == 0}
		s.net = fmt.Sprintf("rtt=%dms,jitter=%dms,loss=%d%%,burst=%d,dup=%d%%,reorder=%d%%,rate=%dkbit,blackout=%ds+%dms",
			r.IntN(400), pick(0, 10, 80), pick(0, 5, 30), pick(0, 4), pick(0, 10), pick(0, 20), pick(0, 256, 4000), r.IntN(5), pick(0, 300, 4000))
		if s.stream { // TCP itself stops for minutes under more
			s.net += ",loss=5%"
		}
		s.cfg = Config{QueueBytes: pick(20_000, 100_000), Budget: pick(0, 0, 5000, 50_000), FirstSequence: 1<<pick(12, 16, 32) - 100}
		for range 1 + r.IntN(6) {
			s.cfg.Channels = append(s.cfg.Channels, Mode(r.IntN(4)))
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p := newPair(t, s)
			p.server.interval, p.client.interval = sec/time.Duration(pick(10, 60, 128)), sec/time.Duration(pick(10, 60, 240))
			var down, up ledger
			down.attach(t, p.server, p.client, r, pick(10, 70))
			up.attach(t, p.client, p.server, r, pick(10, 70))
			p.runUntil(6 * sec)
			p.server.tick, p.client.tick = nil, nil
			for p.server.Stats().QueuedBytes+p.client.Stats().QueuedBytes > 0 {
				if p.runUntil(p.now + sec); p.now > 120*sec {
					t.Fatalf("%+v never drained:\n%+v\n%+v", s, p.server.Stats(), p.client.Stats())
				}
			}
			for e, g := range map[*end]*ledger{p.server: &down, p.client: &up} {
				var framed uint64
				for channel, mode := range s.cfg.Channels {
					framed += e.ChannelStats(channel).BytesSent
					if mode.reliable() && len(g.seen[channel]) != len(g.sent[channel]) {
						t.Errorf("channel %d: %d of %d arrived", channel, len(g.seen[channel]), len(g.sent[channel]))
					}
				}
				if sent := e.Stats().Sent; framed != sent.MessageBytes || int(sent.Bytes+sent.Packets*defaultOverhead) != e.wire {
					t.Errorf("counted %+v and %d by channel, but sent %d", sent, framed, e.wire)
				}
				if e.Unacked() != 0 || e.out.Stats().Overflowed != 0 || e.Link.out.waiting != 0 || e.Link.in.held[1] != 0 {
					t.Errorf("something is left over: %+v", e.Stats())
				}
			}
		})
	}
}

func busyPair(t testing.TB) *pair {
	p := newPair(t, setup{net: netsim.Reference})
	p.client.sendInputs()
	p.server.tick = func() {
		for channel := range allModes {
			p.server.mustSend(channel, filler[:30])
			p.server.mustSend(channel, filler[:400])
		}
		p.server.snapshot(3000)
	}
	p.runUntil(60 * sec)
	return p
}

func TestSteadyTickAllocatesNothing(t *testing.T) {
	p := busyPair(t)
	if n := testing.AllocsPerRun(20, func() { p.runUntil(p.now + sec) }); n != 0 {
		t.Errorf("%v allocations a second", n)
	}
}

func BenchmarkTick(b *testing.B) {
	p := newPair(b, setup{net: netsim.Reference})
	p.client.sendInputs()
	p.server.tick = func() { p.server.snapshot(100) }
	b.ReportAllocs()
	for b.Loop() {
		p.runUntil(p.now + hz60)
	}
}

func heapBytes() int {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc)
}

func TestIdleLinkGivesMemoryBack(t *testing.T) {
	links := make([]*Link, 0, 40)
	large := make([]byte, 200_000)
	before := heapBytes()
	for len(links) < cap(links) {
		p := newPair(t, setup{net: netsim.Reference, seed: uint64(len(links))})
		p.server.mustSend(ordered, large)
		p.client.mustSend(ordered, large)
		p.server.sendInputs()
		p.client.sendInputs()
		p.runUntil(16 * sec)
		links = append(links, p.server.Link, p.client.Link)
	}
	each := (heapBytes() - before) / len(links)
	runtime.KeepAlive(links)
	runtime.KeepAlive(large)
	t.Logf("%d bytes a link", each)
	if each > 20_000 {
		t.Error("too much is kept")
	}
}

// forge writes a packet of frames, as a peer that ignores the rules might.
func forge(sequence uint64, size int, frames ...frame) []byte {
	b := append((&header{sequence: sequence}).append(nil), 0)
	markFrames(b)
	for _, f := range frames {
		b = append(f.append(b, frame{}, size), filler[:size]...)
	}
	return b
}

func TestHostilePeerCannotGrowMemory(t *testing.T) {
	const limit = 64 << 10
	modes := make([]Mode, MaxChannels)
	for i := range modes {
		modes[i] = Mode(i % 4)
	}
	for name, next := range map[string]func(i uint64) frame{
		"far ahead":    func(i uint64) frame { return frame{channel: uint8(i), number: firstChunk + 2000 + i/256%40} },
		"never ending": func(i uint64) frame { return frame{channel: uint8(i), number: firstChunk + i/256, part: tagNotLast} },
		"one endless":  func(i uint64) frame { return frame{channel: 3, number: firstChunk + i, part: tagNotLast} },
		"leaping":      func(i uint64) frame { return frame{channel: uint8(i), number: i * 7, part: tagNotLast} },
		"never read":   func(i uint64) frame { return frame{channel: uint8(i), number: firstChunk + i/256} },
	} {
		before := heapBytes()
		l := New(Config{Channels: modes, QueueBytes: limit})
		for i := range uint64(50_000) {
			f := next(i)
			f.numbered = f.part != 0 || modes[f.channel].reliable()
			if _, err := l.Receive(0, forge(i+1, chunkSize, f)); err != nil {
				t.Fatal(name, err)
			}
		}
		if held, heap := l.Stats().HeldBytes, heapBytes()-before; held > 7*limit || heap > 32*limit {
			t.Errorf("%s: %d bytes held, %d on the heap", name, held, heap)
		}
		runtime.KeepAlive(l)
	}
}

func TestBadPacketsChangeNothing(t *testing.T) {
	l := New(Config{Channels: allModes})
	good := forge(1, 20, frame{channel: 3, numbered: true, number: firstChunk})
	bad := [][]byte{
		nil,
		good[:len(good)-1],
		forge(1, 20, frame{channel: 3, numbered: true, number: firstChunk}, frame{channel: 4}),
		forge(1, 20, frame{channel: 3, numbered: true, part: tagNotLast}),
		(&header{sequence: 1, hasAck: true, ack: 1}).append(nil),
		{0xE0, 1},
	}
	for _, packet := range bad {
		if _, err := l.Receive(0, packet); !errors.Is(err, ErrMalformed) {
			t.Errorf("%x: %v", packet, err)
		}
	}
	if _, _, ok := l.Next(); ok || l.Stats().Malformed != uint64(len(bad)) {
		t.Errorf("%+v", l.Stats())
	}
	if _, err := l.Receive(0, good); err != nil {
		t.Error(err)
	}
}

// FuzzReceive feeds a busy link a series of packets, each after its length.
func FuzzReceive(f *testing.F) {
	cfg := Config{Channels: allModes, QueueBytes: 4000}
	start := func() *Link {
		l := New(cfg)
		for channel := range allModes {
			_ = l.Send(channel, filler[:600])
			l.Packet(0, nil, nil)
		}
		return l
	}
	a, b := start(), New(cfg)
	var script []byte
	for i := range 8 {
		now := time.Duration(i) * hz60
		_, _ = b.Receive(now, a.Packet(now, nil, filler[:3]))
		_ = b.Send(i%4, filler[:i*50])
		packet := b.Packet(now, nil, filler[:i])
		_, _ = a.Receive(now, packet)
		script = append(append(script, byte(len(packet)), byte(len(packet)>>8)), packet...)
		f.Add(bytes.Clone(script))
	}
	f.Fuzz(func(t *testing.T, script []byte) {
		l := start()
		for now := hz60; len(script) > 2; now += hz60 {
			n := min(int(script[0])|int(script[1]&7)<<8, len(script)-2)
			if in, err := l.Receive(now, script[2:2+n]); err == nil && script[1]&8 != 0 {
				l.Disown(in.Sequence)
			}
			now += time.Duration(script[1]>>4) * 500 * ms
			script = script[2+n:]
			for _, msg, ok := l.Next(); ok; _, msg, ok = l.Next() {
				if len(msg) > l.MaxMessage() {
					t.Fatalf("message of %d bytes", len(msg))
				}
			}
			for count := 0; count == 0 || l.Pending(now); count++ {
				if l.Packet(now, nil, filler[:count%2]); count > 100 {
					t.Fatal("Pending never turns false")
				}
			}
			if s := l.Stats(); s.HeldBytes < 0 || s.HeldBytes > 6*l.in.limit || s.QueuedBytes < 0 || s.Rate < minRate {
				t.Fatalf("%+v", s)
			}
		}
	})
}
