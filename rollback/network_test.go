package rollback_test

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/sim"
)

// The other tests use a bare mesh. This one has the handshakes, the relay and addresses.
func TestScenarioRejoinFromANewAddress(t *testing.T) {
	world := sim.Test(t, sim.Config{Seed: 1, Net: netsim.MustParse("rtt=100ms,jitter=10ms,loss=5%")})
	match := world.NewMatch(sim.MatchConfig{})
	join := func(config rollback.Config) (*rollback.Session[Rope, Hands], *sim.Peer) {
		config.Players = 3
		session, err := rollback.New(tugOfWar, config)
		if err != nil {
			t.Fatal(err)
		}
		return session, match.Join(session, sim.PeerConfig{Identity: identity(config.Name), Frame: func() {
			_ = session.Update(Hands{Pull: session.Frame()/7%3 == uint64(session.Player(0))})
		}})
	}
	// The one who leaves is the founder, and the first player.
	_, founder := join(rollback.Config{Name: "C"})
	a, _ := join(rollback.Config{Name: "A"})
	b, _ := join(rollback.Config{Name: "B"})
	watcher, _ := join(rollback.Config{Spectator: true})
	world.RunUntil(time.Minute, func() bool { return a.Confirmed() >= 1000 })
	founder.Kill()
	world.Run(10 * time.Second)

	stalled, start, returned := a.Stats().Stalled, world.Now(), false
	a.OnRejoin(func(player int, _ uint64) { returned = player == 0 })
	back, _ := join(rollback.Config{Name: "C"})
	if !world.RunUntil(3*time.Second, func() bool { return returned }) {
		t.Fatalf("after 3 s the returning player is %v: %v", back.Status(), back.Err())
	}
	t.Logf("back in %v", world.Now()-start)
	world.Run(10 * time.Second)
	for i, session := range []*rollback.Session[Rope, Hands]{a, b, back, watcher} {
		if session.Err() != nil || session.Confirmed()+60 < a.Frame() {
			t.Errorf("session %d is at frame %d: %v", i, session.Confirmed(), session.Err())
		}
	}
	if stalled = a.Stats().Stalled - stalled; stalled > 30 {
		t.Errorf("the return stalled %d frames", stalled)
	}
}
