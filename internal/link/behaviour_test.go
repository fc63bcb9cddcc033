package link

import (
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire/netsim"
)

func TestReliableLatencyOnTheReferenceLink(t *testing.T) {
	const size, count = 50, 6000
	for seed := range uint64(3) {
		p := newPair(t, setup{net: netsim.Reference, seed: seed})
		p.client.interval = ms
		var delays []time.Duration
		p.server.tick = func() { p.server.mustSend(ordered, stamp(p.now, size)) }
		p.client.onMessage = func(_ int, msg []byte) { delays = append(delays, p.age(msg)) }
		p.runUntil(count * hz60)
		p99, each := percentile(delays, 99), (p.server.wire+p.client.wire)/count
		t.Logf("p50 %v, p99 %v, %d bytes a message both ways", percentile(delays, 50), p99, each)
		if p99 > 170*ms || each > 147 {
			t.Error("missed a target")
		}
	}
}

func TestCleanLinkWastesNothing(t *testing.T) {
	for _, hz := range []time.Duration{10, 60, 240} {
		p := newPair(t, setup{net: "rtt=80ms"})
		p.client.interval = sec / hz
		p.server.tick = func() { p.server.mustSend(ordered, stamp(0, 10)) }
		p.runUntil(10 * sec)
		s := p.server.Stats()
		if s.Resends+s.Repeats+s.PacketsLost+s.Backoffs > 0 || s.Sent.HeaderBytes > 7*s.Sent.Packets || s.LossOut+s.LossIn > 0 {
			t.Errorf("%d Hz: %+v", hz, s)
		}
		if (s.RTT - 80*ms).Abs() > ms/2 {
			t.Errorf("%d Hz: RTT %v includes the client's ack delay", hz, s.RTT)
		}
		p.server.tick = nil
		p.runUntil(11 * sec)
		before := p.server.wire + p.client.wire
		if p.runUntil(20 * sec); p.server.wire+p.client.wire != before {
			t.Errorf("%d Hz: an idle link sent packets", hz)
		}
	}
}

func TestEstimates(t *testing.T) {
	p := newPair(t, setup{net: "rtt=200ms,jitter=10ms,loss=10%"})
	p.server.out.SetSpec(0, netsim.MustParse("rtt=200ms,jitter=10ms,loss=2%"))
	p.server.sendInputs()
	p.client.sendInputs()
	p.runUntil(30 * sec)
	s := p.server.Stats()
	near := func(got, want, by float64) bool { return got > want-by && got < want+by }
	if (s.RTT-200*ms).Abs() > 8*ms || s.Jitter < 4*ms || s.Jitter > 14*ms || s.MinRTT < 179*ms || s.MinRTT > 185*ms ||
		!near(s.LossIn, 0.10, 0.035) || !near(s.LossOut, 0.02, 0.015) {
		t.Errorf("%+v", s)
	}
}

func TestBudgetHoldsInEverySecond(t *testing.T) {
	for _, budget := range []int{MinBudget, 900, 8000, 64_000} {
		for _, hz := range []time.Duration{10, 60, 240} {
			p := newPair(t, setup{net: netsim.Reference, cfg: Config{Budget: budget, QueueBytes: 64 << 10}})
			p.server.interval = sec / hz
			p.client.sendInputs()
			type sent struct {
				at   time.Duration
				size int
			}
			var window []sent
			sum, most := 0, 0
			p.server.onSend = func(size int) {
				window = append(window, sent{p.now, size})
				for sum += size; window[0].at < p.now-sec; window = window[1:] {
					sum -= window[0].size
				}
				most = max(most, sum)
			}
			p.server.tick = func() {
				p.server.flood(ordered)
				p.server.snapshot(20_000)
			}
			p.runUntil(20 * sec)
			s := p.server.Stats()
			t.Logf("budget %d at %d Hz: peak %d, mean %d; state %d, messages %d", budget, hz, most, p.server.wire/20, s.Sent.StateBytes/20, s.Sent.MessageBytes/20)
			if most > budget || s.Sent.MessageBytes == 0 {
				t.Error("over budget, or messages starved")
			}
			if least := uint64(budget * 20 / 5); budget == 900 && (p.server.wire < budget*14 || s.Sent.MessageBytes < least || s.Sent.StateBytes < least) {
				t.Error("even a small budget must be used, and shared")
			}
			if fair := uint64(budget * 20 / 6); budget >= 8000 && (p.server.wire < budget*14 || s.Sent.MessageBytes < fair || s.Sent.StateBytes < fair) {
				t.Error("the budget was unused or unfairly shared")
			}
		}
	}
}

func TestAcksCoverBurstsExactly(t *testing.T) {
	for _, hz := range []time.Duration{10, 60} {
		p := newPair(t, setup{net: netsim.Reference + ",reorder=3%,dup=1%"})
		p.client.interval = sec / hz
		p.client.sendInputs()
		used, fate := map[uint64]bool{}, map[uint64]bool{}
		p.client.onState = func(in Incoming) {
			if used[in.Sequence] = in.Sequence%7 != 0; !used[in.Sequence] {
				p.client.Disown(in.Sequence)
			}
		}
		falseAlarms := 0
		p.server.onFate = func(n uint64, acked bool) {
			if was, reported := fate[n]; was || reported && !acked {
				t.Fatalf("packet %d reported again", n)
			} else if reported {
				falseAlarms++
			}
			fate[n] = acked
		}
		p.server.tick = func() {
			for range 12 {
				p.server.packet(stamp(0, 100))
			}
		}
		p.runUntil(10 * sec)
		last := p.server.NextSequence()
		p.runUntil(12 * sec)
		for n := uint64(1); n < last; n++ {
			if acked, reported := fate[n]; !reported || acked != used[n] {
				t.Fatalf("%d Hz: packet %d: used %v, reported %v, acked %v", hz, n, used[n], reported, acked)
			}
		}
		if falseAlarms > int(last)/50 {
			t.Errorf("%d Hz: %d of %d were called lost too soon", hz, falseAlarms, last)
		}
	}
}

func TestSurvivesLongSilence(t *testing.T) {
	for _, stream := range []bool{false, true} {
		p := newPair(t, setup{net: "rtt=80ms,blackout=1s+120s", stream: stream})
		p.server.interval = sec / 240
		sent, got, allowed := 0, 0, 0
		p.client.sendInputs()
		p.client.onMessage = inOrder(t, &got)
		p.server.tick = func() {
			if p.server.NextSequence()%64 == 0 {
				p.server.mustSend(ordered, stamp(sent, 50))
				sent++
			}
			if allowed = p.server.snapshot(1000); allowed < 8 {
				p.server.packet(stamp(0, 8))
			}
		}
		p.runUntil(2 * sec)
		before := p.server.Stats().Sent.MessageBytes
		p.runUntil(121 * sec)
		if s := p.server.Stats(); !s.Stalled || s.Sent.MessageBytes-before > 100_000 {
			t.Errorf("did not back off: %+v", s)
		}
		if stream { // TCP's own timer has backed off by minutes
			p.runUntil(250 * sec)
		}
		p.runUntil(p.now + 400*ms)
		if sent-got > 1 || allowed != 1000 {
			t.Errorf("stream=%v: %d of %d arrived, and %d bytes are allowed", stream, got, sent, allowed)
		}
	}
}

func TestNoChannelHoldsUpAnother(t *testing.T) {
	p := newPair(t, setup{net: "rtt=60ms", cfg: Config{Budget: 32_000, Channels: []Mode{ReliableOrdered, ReliableOrdered}}})
	var delays []time.Duration
	p.server.tick = func() {
		p.server.flood(0)
		p.server.mustSend(1, stamp(p.now, 20))
	}
	p.client.onMessage = func(channel int, msg []byte) {
		if channel == 1 {
			delays = append(delays, p.age(msg))
		}
	}
	p.runUntil(5 * sec)
	if len(delays) < 290 || percentile(delays, 100) > 30*ms+2*hz60 {
		t.Errorf("%d arrived, the slowest in %v", len(delays), percentile(delays, 100))
	}
}

func TestUnorderedDoesNotWaitForALostMessage(t *testing.T) {
	for mode, want := range map[Mode]string{Unreliable: "ba", UnreliableSequenced: "b", ReliableUnordered: "ba", ReliableOrdered: "ab"} {
		for _, size := range []int{1, 600} {
			a, b := New(Config{Channels: []Mode{mode}}), New(Config{Channels: []Mode{mode}})
			var packets [][]byte
			for _, letter := range []byte("ab") {
				_ = a.Send(0, append([]byte{letter}, make([]byte, size)...))
				packets = append(packets, a.Packet(0, nil, nil))
			}
			got := ""
			for _, i := range []int{1, 0, 1} {
				_, _ = b.Receive(0, packets[i])
				for _, msg, ok := b.Next(); ok; _, msg, ok = b.Next() {
					got += string(msg[:1])
				}
			}
			if got != want || b.Stats().Duplicates != 1 {
				t.Errorf("mode %d, size %d: got %q, want %q", mode, size, got, want)
			}
		}
	}
}

func TestStaleUnreliableMessagesAreDropped(t *testing.T) {
	p := newPair(t, setup{net: "rtt=20ms", cfg: Config{Budget: 2000}})
	var oldest time.Duration
	p.server.tick = func() { p.server.mustSend(int(UnreliableSequenced), stamp(p.now, 200)) }
	p.client.onMessage = func(_ int, msg []byte) { oldest = max(oldest, p.age(msg)) }
	p.runUntil(10 * sec)
	if expired := p.server.Stats().Expired; expired < 400 || oldest == 0 || oldest > 550*ms {
		t.Errorf("%d expired, and one arrived %v old", expired, oldest)
	}
}

func TestMessagesGetPastStateThatIgnoresTheAllowance(t *testing.T) {
	for _, s := range []setup{{net: "rtt=60ms", cfg: Config{Budget: 900}}, {net: "rtt=60ms,rate=400kbit"}} {
		p := newPair(t, s)
		got := 0
		p.client.onMessage = inOrder(t, &got)
		p.server.tick = func() { p.server.packet(filler[:1000]) }
		p.runUntil(5 * sec)
		for i := range 10 {
			p.server.mustSend(ordered, stamp(i, 50))
		}
		if p.runUntil(12 * sec); got != 10 {
			t.Errorf("%+v: %d of 10 arrived", s, got)
		}
	}
}

func TestReceiverDiscardsAnOversizedMessageAndGoesOn(t *testing.T) {
	for channel := range allModes {
		p := newPair(t, setup{net: "rtt=20ms"})
		p.client.Link = New(Config{Channels: allModes, MaxMessage: 1000})
		var sizes []int
		p.client.onMessage = func(_ int, msg []byte) { sizes = append(sizes, len(msg)) }
		for _, size := range []int{1001, 5000, 1000, 0} {
			p.server.mustSend(channel, noise[:size])
		}
		if p.runUntil(sec); !slices.Equal(sizes, []int{1000, 0}) || p.client.Stats().Oversized != 2 {
			t.Errorf("channel %d: got sizes %v, and counted %d", channel, sizes, p.client.Stats().Oversized)
		}
	}
}
