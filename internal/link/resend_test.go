package link

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

// An ack waits for its sender's next tick or frame, and for longer when that stalls.
func TestALosslessPathHasNoResendsAtAnyRate(t *testing.T) {
	rates := []time.Duration{1, 5, 10, 30, 128}
	for _, tickRate := range rates {
		for _, frameRate := range rates {
			t.Run(fmt.Sprintf("%d ticks and %d frames", tickRate, frameRate), func(t *testing.T) {
				p := newPair(t, setup{net: "rtt=40ms"})
				p.server.interval, p.client.interval = sec/tickRate, sec/frameRate
				random, ends := rand.New(rand.NewPCG(1, 2)), []*end{p.server, p.client}
				received := 0
				for _, e := range ends {
					e.onMessage = func(int, []byte) { received++ }
					e.tick = func() {
						e.mustSend(ordered, filler[:30])
						e.packet(filler[:12])
						if e.wake += time.Duration(random.Int64N(int64(e.interval / 4))); random.IntN(50) == 0 {
							e.wake += time.Duration(random.Int64N(int64(2 * sec)))
						}
					}
				}
				again := func() uint64 {
					s, c := p.server.Stats(), p.client.Stats()
					return s.Resends + s.Repeats + c.Resends + c.Repeats
				}
				p.runUntil(15 * sec) // a path has to show that it is clean
				before := again()
				p.runUntil(60 * sec)
				if n := again() - before; n > 0 || received < 60 {
					t.Errorf("%d chunks were sent again, and %d arrived", n, received)
				}
			})
		}
	}
}

func TestTheLastPacketOnACleanPathIsRecovered(t *testing.T) {
	p := newPair(t, setup{net: "rtt=100ms"})
	p.server.sendInputs()
	p.runUntil(2 * sec)
	p.server.tick = nil
	p.runUntil(3 * sec)

	var delay time.Duration
	p.client.onMessage = func(_ int, msg []byte) { delay = p.age(msg) }
	p.server.mustSend(ordered, stamp(p.now, 30))
	p.server.Packet(p.now, nil, nil) // lost, and nothing follows it
	p.runUntil(5 * sec)
	// That is a timeout, a probe's round trip, and the way there.
	if resends := p.server.Stats().Resends; delay == 0 || delay > 400*ms || resends != 1 {
		t.Errorf("it took %v and %d resends", delay, resends)
	}
}

// No later packet is acknowledged either, and each of them puts off a probe.
func TestALossIsRecoveredWhileAllStateIsDisowned(t *testing.T) {
	p := newPair(t, setup{net: "rtt=100ms"})
	p.server.sendInputs()
	p.runUntil(3 * sec)

	var delay time.Duration
	p.client.onState = func(in Incoming) { p.client.Disown(in.Sequence) }
	p.client.onMessage = func(_ int, msg []byte) { delay = p.age(msg) }
	p.server.mustSend(ordered, stamp(p.now, 30))
	p.server.Packet(p.now, nil, nil) // lost
	p.runUntil(8 * sec)
	if delay == 0 || delay > 600*ms {
		t.Errorf("it took %v", delay)
	}
}
