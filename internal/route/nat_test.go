package route_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

func TestScenarioEveryKindOfNAT(t *testing.T) {
	kinds := []netsim.NATKind{netsim.FullCone, netsim.Restricted, netsim.PortRestricted, netsim.Symmetric}
	var slowest time.Duration
	for _, first := range kinds {
		for _, second := range kinds {
			// A symmetric NAT's new port gets through only a filter that ignores ports.
			want := direct
			if max(first, second) == netsim.Symmetric && min(first, second) >= netsim.PortRestricted {
				want = relayed
			}
			t.Run(fmt.Sprint(first, "+", second), func(t *testing.T) {
				for seed := range seeds(10) {
					m := newMatch(t, seed, netsim.Reference, sim.MatchConfig{})
					a, b := m.join(m.behind(first)), m.join(m.behind(second))
					m.await(3*time.Second, want, a, b)
					slowest = max(slowest, m.Now())
					m.Run(3 * time.Second)
					m.await(0, want, a, b)
					if a.of(b).got < 150 || b.of(a).got < 150 {
						t.Fatalf("only %d and %d payloads arrived", a.of(b).got, b.of(a).got)
					}
				}
			})
		}
	}
	t.Logf("the slowest pair was on its path after %v", slowest)

	t.Run("no relay", func(t *testing.T) {
		m := newMatch(t, 1, netsim.Reference, sim.MatchConfig{NoRelay: true})
		m.join(m.behind(netsim.Symmetric))
		b := m.join(m.behind(netsim.Symmetric))
		m.Run(5 * time.Second)
		if !errors.Is(b.failed, drive.NoPath) || !errors.Is(b.Err(), drive.NoPath) {
			t.Fatalf("got %v and %v", b.failed, b.Err())
		}
	})
}

func TestScenarioSameRouter(t *testing.T) {
	for seed := range seeds(20) {
		for _, isolate := range []bool{false, true} {
			m := newMatch(t, seed, netsim.Reference, sim.MatchConfig{})
			home := sim.PeerConfig{Router: m.NewRouter(sim.RouterConfig{Kind: netsim.PortRestricted, Isolate: isolate})}
			a, b := m.join(home), m.join(home)
			m.SetLink(a.Peer, b.Peer, netsim.MustParse("rtt=20ms,jitter=8ms")) // Wi-Fi
			if isolate {
				m.await(3*time.Second, relayed, a, b)
			} else {
				m.await(2*time.Second, direct, a, b)
			}
			m.Run(3 * time.Second)
			if got := a.of(b).got; got < 150 {
				t.Fatalf("seed %d: only %d payloads arrived", seed, got)
			}
			if through := a.Stats().RelayedBytes + b.Stats().RelayedBytes; (through > 0) != isolate {
				t.Fatalf("seed %d, isolation %v: %d game bytes went through the relay", seed, isolate, through)
			}
		}
	}
}

func TestMovingToADirectPathLosesNothing(t *testing.T) {
	m := newMatch(t, 1, "rtt=80ms,jitter=10ms", sim.MatchConfig{})
	a, b := m.join(m.behind(netsim.PortRestricted)), m.join(m.behind(netsim.PortRestricted))
	m.SetLink(a.Peer, b.Peer, netsim.MustParse("blackout=0s+2s,rtt=80ms"))
	m.await(time.Second, relayed, a, b)
	m.await(2*time.Second, direct, a, b)
	m.Run(time.Second)
	if lost, s := m.drain(a, b), a.Stats(); lost != 0 || s.RelayedBytes == 0 || s.DirectBytes == 0 {
		t.Fatalf("lost %d, %+v", lost, s)
	}
}

func TestFallsBackWhenTheDirectPathDiesAndReturnsWhenItHeals(t *testing.T) {
	for _, oneWay := range []bool{false, true} {
		var a, b *chatter
		broken := false
		m := newMatch(t, 1, "rtt=40ms", sim.MatchConfig{Filter: func(from, to *sim.Peer, _ []byte) bool {
			return !broken || from == nil || to == nil || oneWay && from == b.Peer
		}})
		a, b = m.join(m.behind(netsim.PortRestricted)), m.join(m.behind(netsim.PortRestricted))
		m.Run(3 * time.Second)
		m.await(0, direct, a, b)
		a.of(b).silent, b.of(a).silent, broken = 0, 0, true
		m.await(2*time.Second, relayed, a, b)
		limit := 150 * ms
		if oneWay {
			limit = 700 * ms
		}
		if gap := max(a.of(b).silent, b.of(a).silent); gap > limit {
			t.Errorf("one way %v: silent for %v", oneWay, gap)
		} else {
			t.Logf("one way %v: silent for %v", oneWay, gap)
		}
		m.Run(2 * time.Minute) // long enough for an unused mapping to expire
		broken = false
		m.await(11*time.Second, direct, a, b)
	}
}

func TestStaysOnTheRelayWhileThatIsQuicker(t *testing.T) {
	m := newMatch(t, 1, "rtt=200ms,jitter=10ms", sim.MatchConfig{RelayNet: netsim.MustParse("rtt=30ms,jitter=5ms")})
	a, b := m.join(sim.PeerConfig{}), m.join(sim.PeerConfig{})
	m.Run(10 * time.Second)
	m.await(0, relayed, a, b)
	m.SetLink(a.Peer, b.Peer, netsim.MustParse("rtt=60ms,jitter=10ms"))
	m.await(6*time.Second, direct, a, b)
	m.Run(time.Minute)
	if changes := a.Stats().PathChanges; changes != 1 {
		t.Fatalf("%d changes of path", changes)
	}
}

func TestADelayOnEveryPathMovesNobody(t *testing.T) {
	m := newMatch(t, 1, "rtt=20ms;@10s rtt=300ms;@20s rtt=20ms", sim.MatchConfig{})
	a, b := m.join(sim.PeerConfig{}), m.join(sim.PeerConfig{})
	m.Run(30 * time.Second)
	if changes := a.Stats().PathChanges + b.Stats().PathChanges; changes != 2 {
		t.Fatalf("%d changes of path", changes)
	}
	m.SetLink(a.Peer, b.Peer, netsim.MustParse("rtt=300ms"))
	m.await(7*time.Second, relayed, a, b)
}

func TestSilentPeersKeepTheirMappings(t *testing.T) {
	m := newMatch(t, 1, "rtt=50ms", sim.MatchConfig{})
	forgetful := func() sim.PeerConfig {
		return sim.PeerConfig{Router: m.NewRouter(sim.RouterConfig{Kind: netsim.PortRestricted, Expiry: 3 * time.Second})}
	}
	a := m.join(forgetful())
	m.Run(5 * time.Minute) // alone, waiting for a friend
	b := m.join(forgetful())
	a.quiet, b.quiet = true, true
	m.Run(2 * time.Minute)
	m.await(0, direct, a, b)
	if changes := a.Stats().PathChanges; changes != 1 {
		t.Fatalf("%d changes of path", changes)
	}
}

func TestSessionOutlivesItsAddress(t *testing.T) {
	for name, c := range map[string]struct {
		kind   netsim.NATKind
		path   string
		reboot bool
	}{
		"new address, direct":  {netsim.PortRestricted, direct, false},
		"new address, relayed": {netsim.Symmetric, relayed, false},
		"router rebooted":      {netsim.PortRestricted, direct, true},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMatch(t, 1, "rtt=80ms", sim.MatchConfig{})
			home := m.behind(c.kind)
			a, b := m.join(home), m.join(m.behind(c.kind))
			m.Run(5 * time.Second)
			if c.reboot {
				home.Router.Reboot()
			} else {
				a.ChangeAddress()
			}
			m.Run(5 * time.Second)
			m.await(0, c.path, a, b)
			before := b.of(a).got
			m.Run(time.Second)
			if gap := max(a.of(b).silent, b.of(a).silent); gap > 600*ms || b.of(a).got < before+59 || len(b.others) != 1 {
				t.Fatalf("silent for %v, then %d payloads a second", gap, b.of(a).got-before)
			}
		})
	}
}

func TestRelayOnlyRevealsNoAddress(t *testing.T) {
	for _, shyFounder := range []bool{false, true} {
		m := newMatch(t, 1, "rtt=50ms", sim.MatchConfig{Filter: func(from, to *sim.Peer, datagram []byte) bool {
			if from != nil && to != nil {
				t.Fatal("a datagram went straight between the peers")
			}
			if bytes.Contains(datagram, []byte("fifteen bytes")[4:]) {
				t.Fatal("the relay can read a payload")
			}
			return true
		}})
		a, b := m.join(sim.PeerConfig{RelayOnly: shyFounder}), m.join(sim.PeerConfig{RelayOnly: !shyFounder})
		copy(a.buffer, "fifteen bytes")
		m.Run(20 * time.Second)
		m.await(0, relayed, a, b)
	}
}
