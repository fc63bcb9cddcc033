package route_test

import (
	"errors"
	"hash/fnv"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/route/frame"
	"github.com/tickwire/tickwire/internal/testenv/allocs"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

func TestEveryoneMeetsEveryone(t *testing.T) {
	for _, noRelay := range []bool{false, true} {
		m := newMatch(t, 1, "rtt=100ms,jitter=20ms,loss=15%,dup=5%,reorder=5%", sim.MatchConfig{NoRelay: noRelay})
		peers := []*chatter{m.join(sim.PeerConfig{})}
		for range 7 {
			peers = append(peers, m.join(m.behind(netsim.PortRestricted)))
		}
		m.await(6*time.Second, direct, peers...)

		// The founder is not needed once they have met.
		peers[0].Kill()
		m.StopRelays()
		m.Run(6 * time.Second)
		for _, p := range peers[1:] {
			for _, o := range p.others {
				if gone := o == p.of(peers[0]); gone != errors.Is(o.closed, drive.TimedOut) || p.failed != nil {
					t.Fatalf("no relay %v: closed with %v, mesh %v", noRelay, o.closed, p.failed)
				}
			}
		}
	}
}

func TestListenerForwardsForPeersThatCannotMeet(t *testing.T) {
	m := newMatch(t, 1, "rtt=50ms", sim.MatchConfig{NoRelay: true})
	listener := m.join(sim.PeerConfig{})
	a, b := m.join(m.behind(netsim.Symmetric)), m.join(m.behind(netsim.Symmetric))
	m.Run(3 * time.Second)
	m.await(0, direct, listener, a)
	m.await(0, relayed, a, b)
	if lost := m.drain(a, b); lost != 0 || a.of(b).got == 0 {
		t.Fatalf("lost %d", lost)
	}
}

func TestGoodbyeSurvivesLoss(t *testing.T) {
	for seed := range seeds(20) {
		m := newMatch(t, seed, "rtt=100ms", sim.MatchConfig{})
		a, b := m.join(sim.PeerConfig{RelayOnly: true}), m.join(sim.PeerConfig{})
		m.await(2*time.Second, relayed, a, b)
		m.SetRelayLink(a.Peer, 0, netsim.MustParse("rtt=100ms,loss=20%,blackout=0s+200ms"))
		a.mesh.Close()
		m.Run(time.Second)
		if !errors.Is(b.of(a).closed, drive.Left) || a.failed != nil {
			t.Fatalf("seed %d: %v, %v", seed, b.of(a).closed, a.failed)
		}
		m.Run(time.Second)
		a.ResetTraffic()
		if m.Run(5 * time.Second); a.Traffic().Up.Packets != 0 {
			t.Fatal("a closed peer goes on sending")
		}
	}
}

func TestBlackoutIsSurvivedAndATimeoutEndsTheSession(t *testing.T) {
	m := newMatch(t, 1, "rtt=80ms,blackout=2s+3s;@10s blackout=10s+8s", sim.MatchConfig{})
	a, b := m.join(sim.PeerConfig{}), m.join(sim.PeerConfig{})
	m.Run(9 * time.Second)
	m.await(0, direct, a, b)
	if gap := a.of(b).silent; gap > 3300*ms {
		t.Fatalf("silent for %v", gap)
	}
	if !m.RunUntil(20*time.Second, func() bool { return errors.Is(a.of(b).closed, drive.TimedOut) }) || a.Path(b.Peer) != "" {
		t.Fatal(a.of(b).closed, a.Path(b.Peer))
	}
	// The two then make a new one.
	m.await(20*time.Second, direct, a, b)
	m.await(2*time.Second, direct, a, m.join(sim.PeerConfig{}))
}

func TestRejoinAsANewProcess(t *testing.T) {
	m := newMatch(t, 1, netsim.Reference, sim.MatchConfig{})
	founder, b := m.join(sim.PeerConfig{}), m.join(sim.PeerConfig{})
	m.Run(3 * time.Second)
	founder.Kill()
	again := m.join(sim.PeerConfig{})
	m.await(2*time.Second, direct, b, again)
	if again.mesh.Self() == founder.mesh.Self() || again.mesh.Founder() {
		t.Fatal("the new process passed for the old")
	}
}

func TestRelayRestartIsSurvived(t *testing.T) {
	for seed := range seeds(10) {
		m := newMatch(t, seed, "rtt=50ms,jitter=20ms", sim.MatchConfig{})
		var peers []*chatter
		for range 3 {
			peers = append(peers, m.join(sim.PeerConfig{RelayOnly: true}))
		}
		m.Run(3 * time.Second)
		m.StopRelays()
		m.Run(time.Second)
		m.RestartRelays()
		m.Run(10 * time.Second)
		m.await(0, relayed, peers...)
		if gap := peers[0].of(peers[2]).silent; gap > 1700*ms {
			t.Fatalf("seed %d: silent for %v", seed, gap)
		}
	}
}

func TestAFounderAloneOutlastsASleepButNotItsRelay(t *testing.T) {
	m := newMatch(t, 1, "rtt=50ms", sim.MatchConfig{})
	a := m.join(sim.PeerConfig{})
	m.Run(time.Second)
	a.Suspend(10 * time.Minute)
	m.Run(10*time.Minute + time.Second)
	b := m.join(sim.PeerConfig{})
	m.await(2*time.Second, direct, a, b)
	b.Close()
	m.StopRelays()
	if m.Run(35 * time.Second); !errors.Is(a.failed, drive.TimedOut) {
		t.Fatal(a.failed)
	}
}

func TestFallsBackToAStreamAndReturnsToUDP(t *testing.T) {
	m := newMatch(t, 1, "rtt=50ms", sim.MatchConfig{})
	a, b := m.join(sim.PeerConfig{Browser: true}), m.join(sim.PeerConfig{})
	on := func(want string) {
		t.Helper()
		m.await(0, relayed, a, b)
		if _, got := b.Relay(); got != want {
			t.Fatalf("at %v on %q, want %q", m.Now(), got, want)
		}
	}
	b.BlockUDP(true)
	m.Run(1500 * ms)
	on("websocket")
	b.BlockUDP(false)
	m.Run(11 * time.Second)
	on("udp")
	b.BlockUDP(true)
	m.Run(3 * time.Second)
	on("websocket")
}

// stallStream holds up all on a browser's stream to the relay, and leaves the network fit for a new one.
func stallStream(t *testing.T, phase, stall time.Duration) (m match, browser, peer *chatter) {
	m = newMatch(t, 1, "rtt=200ms", sim.MatchConfig{})
	browser, peer = m.join(sim.PeerConfig{Browser: true}), m.join(sim.PeerConfig{})
	m.Run(5*time.Second + phase)
	m.SetRelayLink(browser.Peer, 0, netsim.MustParse("rtt="+(2*stall).String()))
	m.Run(50 * ms)
	m.SetRelayLink(browser.Peer, 0, netsim.MustParse("rtt=200ms"))
	m.Run(6 * time.Second)
	return m, browser, peer
}

func TestAStreamThatRecoversInTimeIsKept(t *testing.T) {
	raced := 0
	for phase := time.Duration(0); phase < 1200*ms; phase += 100 * ms {
		m, browser, peer := stallStream(t, phase, 1500*ms)
		if lost := m.drain(browser, peer); lost != 0 {
			t.Errorf("at phase %v, %d payloads were lost", phase, lost)
		}
		if browser.Dials() > 1 {
			raced++
		}
	}
	if raced == 0 {
		t.Error("no second stream was ever dialled")
	}
}

func TestAStreamThatWasLeftStillDelivers(t *testing.T) {
	m, browser, peer := stallStream(t, 0, 3500*ms)
	if m.drain(browser, peer) == 0 {
		t.Fatal("the browser never left its stream")
	}
	if lost := int(peer.of(browser).sent) - browser.of(peer).got; lost > 0 {
		t.Errorf("%d payloads never reached it", lost)
	}
}

func TestHiddenTabStaysInTheMatch(t *testing.T) {
	m := newMatch(t, 1, netsim.Reference, sim.MatchConfig{})
	a, b := m.join(sim.PeerConfig{Browser: true}), m.join(sim.PeerConfig{Browser: true})
	m.Run(3 * time.Second)
	a.Hide(120 * time.Second)
	m.Run(121 * time.Second)
	m.await(0, relayed, a, b)
	if o := a.of(b); o.got > 2500 || a.Now()-o.last > 500*ms {
		t.Fatalf("%d payloads were held for it, the newest %v old", o.got, a.Now()-o.last)
	}
}

func TestFounderTakesTheNearestRelayAndOthersFollow(t *testing.T) {
	m := newMatch(t, 1, "rtt=50ms", sim.MatchConfig{Relays: 4})
	a, b := m.join(sim.PeerConfig{RelayOnly: true}), m.join(sim.PeerConfig{})
	for relay, spec := range []string{"loss=100%", "rtt=90ms", "rtt=60ms,blackout=0s+100ms", "rtt=200ms"} {
		m.SetRelayLink(a.Peer, relay, netsim.MustParse(spec))
	}
	m.SetRelayLink(b.Peer, 1, netsim.MustParse("rtt=5ms"))
	m.await(2*time.Second, relayed, a, b)
	for _, p := range []*chatter{a, b} {
		if relay, _ := p.Relay(); relay != 2 {
			t.Fatalf("on relay %d", relay)
		}
	}
}

func TestAnOldRefusalDoesNotExplainALostNetwork(t *testing.T) {
	m := newMatch(t, 1, "rtt=20ms", sim.MatchConfig{})
	m.join(sim.PeerConfig{}).Kill()
	early := m.join(sim.PeerConfig{})
	m.Run(time.Second)
	m.SetRelayLink(early.Peer, 0, netsim.MustParse("loss=100%"))
	if m.RunUntil(11*time.Second, func() bool { return early.failed != nil }); !errors.Is(early.failed, drive.NoAnswer) {
		t.Errorf("got %v", early.failed)
	}
}

func TestEachFailureToJoinHasItsOwnError(t *testing.T) {
	for want, prepare := range map[error]func(m match){
		drive.NoAnswer:   func(m match) { m.StopRelays() },
		drive.NoSuchRoom: func(m match) { m.join(sim.PeerConfig{}).Kill() },
		drive.Full: func(m match) {
			for range 32 {
				m.join(sim.PeerConfig{RelayOnly: true}).quiet = true
			}
			m.Run(100 * ms)
		},
	} {
		m := newMatch(t, 1, "rtt=20ms", sim.MatchConfig{})
		prepare(m)
		late := m.join(sim.PeerConfig{})
		if m.RunUntil(11*time.Second, func() bool { return late.failed != nil }); !errors.Is(late.failed, want) {
			t.Errorf("got %v, want %v", late.failed, want)
		}
	}
}

func TestReplayedAndAlteredDatagramsChangeNothing(t *testing.T) {
	flip := 0
	m := newMatch(t, 1, "rtt=40ms,dup=50%,reorder=30%", sim.MatchConfig{Filter: func(_, _ *sim.Peer, datagram []byte) bool {
		if flip++; flip%7 == 0 {
			datagram[flip%len(datagram)] ^= 1 << (flip % 8)
		}
		return true
	}})
	a, b := m.join(sim.PeerConfig{}), m.join(sim.PeerConfig{RelayOnly: true})
	m.Run(10 * time.Second)
	// The chatter itself fails on a payload that comes twice.
	if s := a.Stats(); a.of(b).got < 300 || s.Duplicates == 0 || s.Rejected == 0 {
		t.Fatalf("got %d, %+v", a.of(b).got, s)
	}
}

func TestBytesOnTheWire(t *testing.T) {
	for path, limit := range map[string]uint64{direct: 2750, relayed: 2850} {
		m := newMatch(t, 1, netsim.Reference, sim.MatchConfig{})
		a, b := m.join(sim.PeerConfig{RelayOnly: path == relayed}), m.join(sim.PeerConfig{})
		m.Run(3 * time.Second)
		a.ResetTraffic()
		m.Run(60 * time.Second)
		rate := a.Traffic().Up.Bytes / 60
		if t.Logf("%s: %d bytes a second for 60 payloads of 15", path, rate); rate > limit {
			t.Errorf("the limit is %d", limit)
		}

		a.buffer = make([]byte, drive.MaxPayload)
		before := b.of(a).got
		m.Run(time.Second)
		if largest := a.Traffic().Up.Largest; largest > frame.MaxDatagram || b.of(a).got < before+45 {
			t.Errorf("%s: a full payload took %d bytes", path, largest)
		}
		a.buffer = make([]byte, drive.MaxPayload+1)
		if m.Run(frameTime); a.Stats().Unsent == 0 {
			t.Error("an oversized payload was not counted")
		}
	}
}

func TestSteadyPlayAllocatesNothing(t *testing.T) {
	for _, cfg := range []sim.MatchConfig{{}, {NoRelay: true}} {
		m := newMatch(t, 1, "rtt=50ms", cfg)
		m.join(sim.PeerConfig{})
		m.join(sim.PeerConfig{})
		m.join(sim.PeerConfig{RelayOnly: true})
		m.Run(20 * time.Second)
		if n := allocs.Count(t, func() { m.Run(10 * time.Second) }); n != 0 {
			t.Errorf("%v allocations in ten seconds", n)
		}
	}
}

func TestASeedGivesOneRun(t *testing.T) {
	var sums []uint64
	for _, seed := range []uint64{1, 1, 2} {
		sum := fnv.New64()
		m := newMatch(t, seed, netsim.Reference, sim.MatchConfig{Filter: func(_, _ *sim.Peer, datagram []byte) bool {
			sum.Write(datagram)
			return true
		}})
		for i := range 4 {
			m.join(sim.PeerConfig{Drift: float64(i-2) / 100})
		}
		m.Run(3 * time.Second)
		sums = append(sums, sum.Sum64())
	}
	if len(slices.Compact(sums)) != 2 {
		t.Fatal(sums)
	}
}

func TestPeersMeetWhereverAnOutageFallsInTheirHandshake(t *testing.T) {
	for at := time.Duration(0); at < 600*ms; at += 20 * ms {
		m := newMatch(t, 1, "rtt=50ms", sim.MatchConfig{Timeout: time.Minute})
		a, b := m.join(sim.PeerConfig{}), m.join(sim.PeerConfig{})
		m.Run(at)
		a.Suspend(6 * time.Second)
		b.Suspend(6 * time.Second)
		m.Run(6 * time.Second)
		m.await(5*time.Second, direct, a, b)
	}
}
