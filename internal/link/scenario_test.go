package link

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/netsim"
)

// inOrder counts numbered messages, and fails on a gap or a repeat.
func inOrder(t *testing.T, count *int) func(int, []byte) {
	return func(_ int, msg []byte) {
		if stampOf(msg) != *count {
			t.Fatalf("got message %d, want %d", stampOf(msg), *count)
		}
		*count++
	}
}

func randomBytes(seed byte, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b)
	return b
}

func TestScenarioBlackout(t *testing.T) {
	for _, lastSend := range []time.Duration{10 * sec, 4 * sec} {
		p := newPair(t, setup{net: "rtt=80ms,blackout=2s+3s"})
		sent, got := 0, 0
		p.server.tick = func() {
			for ; time.Duration(sent)*10*ms <= min(p.now, lastSend); sent++ {
				p.server.mustSend(ordered, stamp(sent, 50))
			}
		}
		p.client.onMessage = inOrder(t, &got)
		p.runUntil(5 * sec)
		before := got
		p.runUntil(5500 * ms)
		if got == before {
			t.Error("delivery had not restarted by 5.5 s")
		}
		t.Logf("backlog at 5.5 s: %d", sent-got)
		p.runUntil(6500 * ms)
		if sent-got > 7 { // those still under way
			t.Errorf("backlog of %d at 6.5 s", sent-got)
		}
		p.runUntil(11 * sec)
		if got != sent || p.server.Unacked() != 0 {
			t.Errorf("%d of %d arrived, %d unacknowledged", got, sent, p.server.Unacked())
		}
	}
}

func TestScenarioLargeMessage(t *testing.T) {
	large := randomBytes(1, 300_000)
	for seed := range uint64(10) {
		p := newPair(t, setup{net: "rtt=100ms,loss=5%,rate=10mbit", seed: seed})
		p.client.interval = ms
		var arrived time.Duration
		var delays []time.Duration
		p.server.mustSend(ordered, large)
		p.server.tick = func() { p.server.mustSend(int(Unreliable), stamp(p.now, 12)) }
		p.client.onMessage = func(channel int, msg []byte) {
			if channel != ordered {
				delays = append(delays, p.age(msg))
			} else if bytes.Equal(msg, large) {
				arrived = p.now
			}
		}
		for p.now < 4*sec && p.server.Unacked() > 0 {
			p.runUntil(p.now + 10*ms)
		}
		wire, worst := p.server.wire+p.client.wire, percentile(delays, 100)
		t.Logf("arrived at %v, %d bytes both ways, worst input delay %v", arrived, wire, worst)
		if arrived == 0 || wire >= 400_000 || worst >= 100*ms {
			t.Errorf("seed %d missed a target", seed)
		}
	}
}

func TestScenarioMessageTooLarge(t *testing.T) {
	for _, limit := range []int{chunkSize, 5000, DefaultMaxMessage} {
		for channel := range allModes {
			p := newPair(t, setup{net: "rtt=40ms", cfg: Config{MaxMessage: limit, QueueBytes: 2 << 20}})
			data := randomBytes(2, limit+1)
			var got []int
			p.client.onMessage = func(_ int, msg []byte) {
				if bytes.HasPrefix(data, msg) {
					got = append(got, len(msg))
				}
			}
			p.server.mustSend(channel, data[:limit-1])
			p.server.mustSend(channel, data[:limit])
			if err := p.server.Send(channel, data); !errors.Is(err, ErrTooLarge) {
				t.Errorf("one over the limit: %v", err)
			}
			p.server.mustSend(channel, data[:10])
			p.runUntil(3 * sec)
			if want := []int{limit - 1, limit, 10}; fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("channel %d: got sizes %v, want %v", channel, got, want)
			}
		}
	}
}

// Links share nothing, so the scenario's other 31 clients are tested with rooms.
func TestScenarioSlowReader(t *testing.T) {
	p := newPair(t, setup{net: "rtt=60ms"})
	sent, got, refused := 0, 0, 0
	p.client.deaf = true
	p.client.sendInputs()
	p.client.onMessage = inOrder(t, &got)
	p.server.tick = func() {
		for range 17 {
			if err := p.server.Send(ordered, stamp(sent, 1000)); err == nil {
				sent++
			} else if errors.Is(err, ErrQueueFull) {
				refused++
			}
		}
		if queued, held := p.server.Stats().QueuedBytes, p.client.Stats().HeldBytes; queued > 1<<20 || held > 2<<20 {
			t.Fatalf("%d bytes queued and %d held", queued, held)
		}
	}
	p.runUntil(60 * sec)
	t.Logf("%d accepted, %d refused, %d bytes sent", sent, refused, p.server.wire)
	if refused < 50_000 || p.server.wire > 3<<20 {
		t.Error("the sender did not back off")
	}
	if err := p.server.Send(int(ReliableUnordered), stamp(sent, 100)); err != nil {
		t.Errorf("the full channel shut out another: %v", err)
	}
	count := inOrder(t, &got)
	p.client.onMessage = func(channel int, msg []byte) {
		if channel == ordered {
			count(channel, msg)
		}
	}
	p.client.deaf, p.server.tick = false, nil
	p.runUntil(68 * sec)
	if got != sent || p.server.Stats().QueuedBytes != 0 {
		t.Errorf("%d of %d arrived once the reader woke", got, sent)
	}
}

func TestScenarioWrap(t *testing.T) {
	// Chunk numbers always start 100 short of their wrap.
	for _, first := range []uint64{1<<shortBits - 100, 1<<32 - 100} {
		p := newPair(t, setup{net: netsim.Reference + ",reorder=5%,dup=2%", cfg: Config{FirstSequence: first}})
		sent, got, states := 0, 0, 0
		p.client.sendInputs()
		p.server.tick = func() {
			if sent < 1000 {
				p.server.mustSend(ordered, stamp(sent, 40))
				sent++
			}
			p.server.packet(stamp(int64(p.server.NextSequence()), 20))
			if sent-got > 40 {
				t.Fatalf("stalled at message %d", got)
			}
		}
		p.client.onMessage = inOrder(t, &got)
		p.client.onState = func(in Incoming) {
			if states++; !bytes.Equal(in.State, stamp(int64(in.Sequence), 20)) {
				t.Fatalf("packet %d was numbered %d", stampOf(in.State), in.Sequence)
			}
		}
		p.runUntil(18 * sec)
		if got != 1000 || states < 1000 || states > 1081 {
			t.Errorf("%d messages and %d states arrived", got, states)
		}
	}
}

func TestScenarioThinLink(t *testing.T) {
	for _, stream := range []bool{false, true} {
		for _, whole := range []bool{false, true} {
			t.Run(fmt.Sprintf("stream=%v,whole=%v", stream, whole), func(t *testing.T) {
				p := newPair(t, setup{net: "rtt=60ms,rate=128kbit,queue=200ms;@30s rate=off", stream: stream})
				var newest, thin, lifted time.Duration
				delivered := 0
				p.server.tick = func() {
					if !whole || p.server.Allowance(p.now) >= 1000 {
						p.server.snapshot(1000)
					}
				}
				p.client.onState = func(in Incoming) {
					newest = max(newest, p.now-p.age(in.State))
					delivered += len(in.State)
				}
				p.client.tick = func() {
					p.client.packet(stamp(0, 12))
					if p.now >= 31*sec {
						lifted = max(lifted, p.now-newest)
					} else if p.now >= 3*sec {
						thin = max(thin, p.now-newest)
					}
				}
				p.runUntil(30 * sec)
				used, dropped := delivered/30, p.server.out.Stats().Congested
				p.runUntil(32 * sec)
				delivered = 0
				p.runUntil(33 * sec)
				t.Logf("oldest %v, after lifting %v; %d B/s, then %d; router dropped %d", thin, lifted, used, delivered, dropped)
				if thin > 500*ms || lifted >= 100*ms || used < 12_000 || delivered < 59_000 || dropped > 40 {
					t.Error("missed a target")
				}
			})
		}
	}
}

func TestRecordedCellularLinks(t *testing.T) {
	for _, name := range []string{"Verizon-LTE-short", "ATT-LTE-driving-2016"} {
		path := filepath.Join(testenv.Shared(t, "data", "links"), name)
		for _, want := range []int{300, 7000} {
			p := newPair(t, setup{net: "rtt=40ms,up=" + path + ".up,down=" + path + ".down"})
			sent, got, offered, allowed := 0, 0, 0, 0
			var ages []time.Duration
			p.client.sendInputs()
			p.server.tick = func() {
				p.server.mustSend(ordered, stamp(sent, 30))
				sent++
				offered += want
				allowed += p.server.snapshot(want)
			}
			p.client.onMessage = inOrder(t, &got)
			p.client.onState = func(in Incoming) { ages = append(ages, p.age(in.State)) }
			p.runUntil(140 * sec)
			p.server.tick = nil
			p.runUntil(146 * sec)
			share := 100 * allowed / offered
			t.Logf("%s, %d B a tick: %d%% allowed, age p50 %v p95 %v", name, want, share, percentile(ages, 50), percentile(ages, 95))
			if got != sent || percentile(ages, 95) > 300*ms || want == 300 && share < 80 || share < 55 {
				t.Errorf("missed a target; %d of %d messages arrived", got, sent)
			}
		}
	}
}
