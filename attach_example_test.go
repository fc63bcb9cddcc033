package tickwire_test

import (
	"fmt"
	"math"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ray"
	"github.com/tickwire/tickwire/sim"
)

func ExampleEntityType_Attach() {
	type Thing struct {
		On    tickwire.ID `wire:"parent"`
		X, Y  float32     `wire:"range=-512..512,step=1/64,pos"`
		Angle float32     `wire:"angle"`
	}
	game := tickwire.NewGame("harbour")
	things := tickwire.Entity[Thing](game, "thing")
	room, err := tickwire.NewRoom(game, tickwire.RoomConfig{})
	if err != nil {
		panic(err)
	}
	boat := things.Spawn(room, Thing{X: 100})
	barrel := things.Spawn(room, Thing{X: 102})
	if err := things.Attach(room, barrel, boat); err != nil {
		panic(err)
	}
	things.Get(room, boat).Angle = math.Pi / 2

	onBoat, _ := things.Peek(room, barrel)
	inWorld, _ := things.InWorld(room, barrel)
	fmt.Printf("on the boat: %.0f, %.0f\n", onBoat.X, onBoat.Y)
	fmt.Printf("in the world: %.0f, %.0f\n", inWorld.X, inWorld.Y)
	// Output:
	// on the boat: 2, 0
	// in the world: 100, 2
}

// Two magnets pull on each other, so neither can be moved alone. Package physics has a space
// for rigid bodies.
func ExampleSimulate() {
	type Magnet struct{ X float32 }
	type Space struct{ magnets []*Magnet }
	game := tickwire.NewGame("magnets")
	magnets := tickwire.Entity[Magnet](game, "magnet", tickwire.Predicted())
	tickwire.Simulate(game, func() *Space { return new(Space) }, func(s *tickwire.Step, space *Space) {
		space.magnets = space.magnets[:0]
		var sum float32
		for _, m := range magnets.All(s) {
			space.magnets, sum = append(space.magnets, m), sum+m.X
		}
		for _, m := range space.magnets {
			m.X += (sum/float32(len(space.magnets)) - m.X) * 5 * s.Dt
		}
	})

	room, err := tickwire.NewRoom(game, tickwire.RoomConfig{})
	if err != nil {
		panic(err)
	}
	left := magnets.Spawn(room, Magnet{X: 0})
	magnets.Spawn(room, Magnet{X: 10})
	world := sim.New(sim.Config{})
	if err := world.AddRoom("", room); err != nil {
		panic(err)
	}
	world.Run(2 * time.Second)
	fmt.Printf("%.1f\n", magnets.Get(room, left).X)
	// Output: 5.0
}

func ExampleEntityType_Pose() {
	type Boat struct {
		X, Y    float32 `wire:"pos"`
		Heading float32 `wire:"angle,range=0..360"`
	}
	boats := tickwire.Entity[Boat](tickwire.NewGame("harbour"), "boat")
	deck := boats.Pose(Boat{X: 100, Y: 20, Heading: 90})
	fmt.Printf("the bow is at %.0f\n", deck.ToWorld2(ray.Vec2{X: 3, Y: 1}))
	fmt.Printf("the buoy is at %.0f\n", deck.ToLocal2(ray.Vec2{X: 95, Y: 22}))
	fmt.Printf("the wind blows to %.0f\n", deck.Rotation().ToLocal2(ray.Vec2{X: 1, Y: 2}))
	// Output:
	// the bow is at {99 23}
	// the buoy is at {2 5}
	// the wind blows to {2 -1}
}
