package route_test

import (
	"errors"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/sim"
)

func TestSpectatorsCannotLockAPlayerOutOfTheRelaysRoom(t *testing.T) {
	const places = 32
	type count struct{ N uint8 }
	m := newMatch(t, 1, "rtt=20ms", sim.MatchConfig{})
	join := func(config rollback.Config) *rollback.Session[count, count] {
		game := rollback.Game[count, count]{Name: "count", TickRate: 10, Step: func(c *count, _ *rollback.Frame[count]) { c.N++ }}
		s, err := rollback.New(game, config)
		if err != nil {
			t.Fatal(err)
		}
		m.Match.Join(s, sim.PeerConfig{FrameRate: 10, Frame: func() { _ = s.Update(count{}) }})
		m.Run(60 * ms)
		return s
	}
	founder := join(rollback.Config{})
	var crowd []*rollback.Session[count, count]
	for range places {
		crowd = append(crowd, join(rollback.Config{Spectator: true}))
	}
	player := join(rollback.Config{})
	m.Run(3 * time.Second)
	if founder.Status() != rollback.Playing || player.Status() != rollback.Playing {
		t.Errorf("the founder is %v, and the player %v with %v", founder.Status(), player.Status(), player.Err())
	}
	// The last found the room full, and the one before it gave way.
	for i, s := range crowd {
		if out := i >= places-2; out != errors.Is(s.Err(), drive.Full) || !out && s.Status() != rollback.Watching {
			t.Errorf("spectator %d is %v, with %v", i, s.Status(), s.Err())
		}
	}
}
