package workload

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/swarm"
	"github.com/tickwire/tickwire/internal/testenv/allocs"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

func standard(spec string) Config {
	return Config{Players: 1, Entities: 1000, TickRate: 30, Duration: 12 * time.Second, Net: netsim.MustParse(spec), Seed: 1}
}

func play(t *testing.T, config Config) *Result {
	t.Helper()
	r, err := Run(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%+v", *r)
	if r.Wrong != 0 || r.Checked < 10_000 || !r.Converged || r.Connected != config.Players || r.Disconnects != 0 || r.Largest > 1200 {
		t.Error("the clients did not all follow the server")
	}
	return r
}

func TestOneClientSeesEverything(t *testing.T) {
	if r := play(t, standard("rtt=60ms")); r.SnapshotBytes > 480 || r.Stale != 0 || r.Visible != 1000 {
		t.Error("too many bytes, or a snapshot left something out")
	}
}

func TestAHundredClientsSeeWhatIsNear(t *testing.T) {
	config := standard("rtt=60ms")
	config.Players, config.Radius, config.Duration = 100, 180, 5*time.Second
	if testing.Short() {
		config.Players = 10
	}
	if r := play(t, config); r.SnapshotBytes > 100 || r.Stale != 0 || r.Visible < 70 {
		t.Error("too many bytes, or a snapshot left something out")
	}
}

func TestReferenceLink(t *testing.T) {
	config := standard(netsim.Reference)
	if r := play(t, config); r.SnapshotBytes > 600 {
		t.Error("too many bytes")
	}
	config.Budget = 8000
	r := play(t, config)
	if r.BusiestSecond > 8000 || r.Down < 7000 {
		t.Error("the budget was exceeded, or left unused")
	}
	if again := play(t, config); *again != *r {
		t.Error("the same seed gave another result")
	}
}

func TestTheScoreNoticesAClientThatFallsBehind(t *testing.T) {
	config := standard("rtt=60ms;@3s loss=100%")
	config.Duration = 4 * time.Second
	if r, err := Run(t.Context(), config); err != nil || r.Converged {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestTheScoreNoticesWrongValues(t *testing.T) {
	r, err := start(standard("rtt=60ms"))
	if err != nil {
		t.Fatal(err)
	}
	// This hook runs after the truth is noted, and before the snapshot is made.
	r.room.OnTick(func(s *tickwire.Step) { swarm.Walkers.Get(s, r.swarm.IDs[0]).Health ^= 1 })
	if r.world.Run(time.Second); r.watchers[0].wrong == 0 {
		t.Error("no wrong value was counted")
	}
}

// steady returns a world past its warm-up, with clients that draw and check nothing.
func steady(tb testing.TB, players int, radius float64) *sim.World {
	room, err := tickwire.NewRoom(swarm.Game, tickwire.RoomConfig{TickRate: 30, Seed: 1})
	if err != nil {
		tb.Fatal(err)
	}
	s := swarm.Populate(room, 1000)
	room.OnTick(func(step *tickwire.Step) {
		for p := range room.Peers() {
			w := swarm.Walkers.Get(step, s.IDs[p.ID()])
			p.SetView(radius, [3]float64{float64(w.X), float64(w.Y)})
		}
	})
	world := sim.Test(tb, sim.Config{Seed: 1, Net: netsim.MustParse("rtt=60ms")})
	if err := world.AddRoom("", room); err != nil {
		tb.Fatal(err)
	}
	for range players {
		client, err := tickwire.NewClient(swarm.Game, tickwire.ClientConfig{})
		if err != nil {
			tb.Fatal(err)
		}
		world.Join(client, sim.ClientConfig{Draw: func() {
			for range swarm.Walkers.Render(client) {
			}
		}})
	}
	world.Run(10 * time.Second)
	return world
}

func TestASteadyTickAllocatesNothing(t *testing.T) {
	// With a radius, lists still grow when more walkers are in a view than ever before.
	for radius, most := range map[float64]int{0: 0, 180: 6} {
		world := steady(t, 2, radius)
		if allocations := allocs.Count(t, func() { world.Run(2 * time.Second) }); allocations > most {
			t.Errorf("radius %v: %v allocations in 60 ticks", radius, allocations)
		}
	}
}

// BenchmarkHundredClients runs the server, the clients and their networks for a tick.
func BenchmarkHundredClients(b *testing.B) {
	world := steady(b, 100, 180)
	b.ReportAllocs()
	for b.Loop() {
		world.Run(time.Second / 30)
	}
}

func Example() {
	result, err := Run(context.Background(), Config{Players: 1, Entities: 200, TickRate: 30, Duration: 3 * time.Second, Seed: 1})
	fmt.Println(result.Wrong, result.Converged, err)
	// Output: 0 true <nil>
}
