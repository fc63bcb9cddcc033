package link

import (
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire/netsim"
)

func TestLossAndJitterAreNotCongestion(t *testing.T) {
	for _, c := range []struct {
		net      string
		clientHz time.Duration
		least    int // tenths of a percent of what was offered
	}{
		{"lan", 60, 1000},
		{netsim.Reference, 60, 1000},
		{netsim.Reference, 240, 1000},
		{netsim.Reference, 10, 990},
		{"wifi", 60, 1000},
		{"mobile", 60, 995},
		{"awful", 60, 950},
		{"rtt=100ms,loss=40%", 60, 950},
		{"rtt=30ms;@10s rtt=200ms;@20s rtt=30ms", 60, 970},
		{"rtt=30ms;@10s rtt=200ms,jitter=30ms,loss=10%", 60, 950},
	} {
		for seed := range uint64(3) {
			p := newPair(t, setup{net: c.net, seed: seed})
			p.client.interval = sec / c.clientHz
			p.client.sendInputs()
			offered, allowed := 0, 0
			p.server.tick = func() {
				offered += 7000
				allowed += p.server.snapshot(7000)
			}
			p.runUntil(30 * sec)
			if share := 1000 * allowed / offered; share < c.least {
				t.Errorf("%s at %d Hz, seed %d: %d‰ allowed after %d backoffs", c.net, c.clientHz, seed, share, p.server.Stats().Backoffs)
			}
		}
	}
}

func TestSmallSnapshotsAreRarelyHeldBack(t *testing.T) {
	for _, c := range []struct {
		net    string
		stream bool
		most   int // tenths of a percent
	}{
		{netsim.Reference, false, 0},
		{"mobile", false, 5},
		{"awful", false, 10},
		{"wifi", true, 5},
		{netsim.Reference, true, 30},
	} {
		for _, hz := range []time.Duration{20, 60} {
			p := newPair(t, setup{net: c.net, stream: c.stream})
			p.server.interval = sec / hz
			p.client.sendInputs()
			ticks, short := 0, 0
			// A stream that waits for a resend really has stalled, so that does not count.
			p.server.tick = func() {
				if ticks++; p.server.snapshot(200) < 200 && (!c.stream || !p.server.Stats().Stalled) {
					short++
				}
			}
			p.runUntil(200 * sec)
			if short*1000 > c.most*ticks {
				t.Errorf("%+v at %d Hz: %d of %d held back after %d backoffs", c, hz, short, ticks, p.server.Stats().Backoffs)
			}
		}
	}
}

func TestBulkFillsABottleneckWithoutFloodingIt(t *testing.T) {
	for _, c := range []struct {
		net      string
		capacity int
		delay    time.Duration // p90, one way
	}{
		{"rtt=60ms,rate=128kbit,queue=2s", 16_000, 200 * ms},
		{"rtt=60ms,rate=2mbit,queue=2s", 250_000, 150 * ms},
		{netsim.Reference + ",rate=2mbit,queue=2s", 237_000, 220 * ms},
		{"rtt=200ms,rate=10mbit,queue=2s", 1_250_000, 250 * ms},
		{"rtt=60ms,rate=2mbit,queue=5ms", 100_000, 60 * ms},
		{"rtt=60ms,rate=1mbit,queue=15ms", 125_000, 80 * ms},
	} {
		p := newPair(t, setup{net: c.net})
		got := 0
		var delays []time.Duration
		p.server.tick = func() {
			p.server.flood(ordered)
			p.server.mustSend(int(Unreliable), stamp(p.now, 8))
		}
		p.runUntil(5 * sec)
		before := p.server.wire
		p.client.onMessage = func(channel int, msg []byte) {
			if got += len(msg); channel != ordered {
				delays = append(delays, p.age(msg))
			}
		}
		p.runUntil(25 * sec)
		sent, delay := p.server.wire-before, percentile(delays, 90)
		t.Logf("%s: %d B/s arrived of %d sent, p90 delay %v", c.net, got/20, sent/20, delay)
		if got/20 < c.capacity*6/10 || sent > 3*got/2 || delay > c.delay {
			t.Error("missed a target")
		}
	}
}

func TestALongerAndNoisierPathIsNotCongestionForEver(t *testing.T) {
	for _, hz := range []time.Duration{8, 30} {
		for seed := range uint64(12) {
			p := newPair(t, setup{net: "rtt=70ms;@10s awful", seed: seed})
			p.server.interval, p.client.interval = sec/hz, sec/hz
			p.client.sendInputs()
			var rates []int
			p.server.tick = func() {
				if p.server.snapshot(100); p.now > 25*sec {
					rates = append(rates, p.server.Rate())
				}
			}
			p.runUntil(60 * sec)
			slices.Sort(rates)
			if low := rates[len(rates)/10]; low < 10_000 {
				t.Errorf("at %d Hz, seed %d: the rate is %d or less a tenth of the time, after %d backoffs", hz, seed, low, p.server.Stats().Backoffs)
			}
		}
	}
}

func TestJitterDoesNotThrottleANewLink(t *testing.T) {
	const seeds = 100
	for _, net := range []string{"mobile", "awful", "rtt=100ms,jitter=50ms", "rtt=400ms,jitter=150ms"} {
		var longest, total time.Duration
		for seed := range uint64(seeds) {
			p := newPair(t, setup{net: net, seed: seed})
			p.server.interval, p.client.interval = sec/8, sec/8
			p.client.sendInputs()
			var throttled time.Duration
			p.server.tick = func() {
				if p.server.snapshot(200); p.server.Rate() < 20_000 {
					throttled += p.server.interval
				}
			}
			p.runUntil(16 * sec)
			longest, total = max(longest, throttled), total+throttled
		}
		if longest > 2*sec || total/seeds > 60*ms {
			t.Errorf("%s: throttled for %v at worst, and %v on average", net, longest, total/seeds)
		}
	}
}

func TestANewLinkFindsABottleneckBehindJitter(t *testing.T) {
	for net, most := range map[string]time.Duration{"rtt=60ms": 200 * ms, "mobile": 400 * ms, "awful": 750 * ms} {
		var ages []time.Duration
		for seed := range uint64(8) {
			p := newPair(t, setup{net: net + ",rate=128kbit,queue=2s", seed: seed})
			p.client.sendInputs()
			p.client.onState = func(in Incoming) { ages = append(ages, p.age(in.State)) }
			p.server.tick = func() { p.server.snapshot(1000) }
			p.runUntil(12 * sec)
		}
		if age := percentile(ages, 90); age > most {
			t.Errorf("%s: a tenth of the state was over %v old", net, age)
		}
	}
}
