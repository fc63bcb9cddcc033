package rollback_test

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/sim"
)

type Rope struct{ Knot int32 }

type Hands struct {
	Pull bool `wire:"button"`
}

var tugOfWar = rollback.Game[Rope, Hands]{Name: "tug", Step: func(rope *Rope, frame *rollback.Frame[Hands]) {
	for player, hands := range frame.Inputs {
		if hands.Pull {
			rope.Knot += int32(2*player - 1)
		}
	}
}}

// Two peers play over a simulated bad link. Package host/peer does the same on real sockets.
func Example() {
	world := sim.New(sim.Config{Net: netsim.MustParse("rtt=100ms,jitter=10ms,loss=5%")})
	match := world.NewMatch(sim.MatchConfig{})
	var sessions []*rollback.Session[Rope, Hands]
	for _, stamina := range []uint64{300, 400} {
		session, err := rollback.New(tugOfWar, rollback.Config{Players: 2})
		if err != nil {
			panic(err)
		}
		match.Join(session, sim.PeerConfig{Frame: func() {
			_ = session.Update(Hands{Pull: session.Frame() < stamina})
		}})
		sessions = append(sessions, session)
	}
	world.Run(12 * time.Second)
	a, b := sessions[0].State(), sessions[1].State()
	fmt.Println("player 1 wins:", a.Knot > 0, "and both agree:", *a == *b)
	// Output: player 1 wins: true and both agree: true
}

func ExampleSyncTest() {
	pulls := int32(0) // the mistake: state outside the state
	game := tugOfWar
	game.Step = func(rope *Rope, _ *rollback.Frame[Hands]) {
		pulls++
		rope.Knot = pulls
	}
	fmt.Println(rollback.SyncTest(game, rollback.SyncConfig[Rope, Hands]{}))
	// Output: desync at frame 0: Knot is 2 here and 1 on the first run
}
