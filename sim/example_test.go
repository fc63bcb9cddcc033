package sim_test

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

type Controls struct {
	X float32 `wire:"range=-1..1,step=1/32"`
}

type Walker struct {
	X float32 `wire:"range=0..100,step=1/64,lerp"`
}

var (
	Game    = tickwire.NewGame("walk")
	Pad     = tickwire.Input[Controls](Game, "pad")
	Walkers = tickwire.Entity[Walker](Game, "walker")
	Numbers = tickwire.Command[Numbered](Game, "number")
)

type Numbered struct {
	N       uint16
	Padding [48]byte
}

func init() {
	tickwire.Control(Walkers, Pad, func(s *tickwire.Step, w *Walker, in Controls) { w.X += in.X * 20 * s.Dt })
}

func newRoom(cfg tickwire.RoomConfig) *tickwire.Room {
	room, err := tickwire.NewRoom(Game, cfg)
	if err != nil {
		panic(err)
	}
	room.OnJoin(func(p *tickwire.Peer) { Walkers.SpawnFor(p, Walker{}) })
	return room
}

// Eight players walk to the wall on a bad link. In a test, start with sim.Test.
func Example() {
	world := sim.New(sim.Config{Seed: 1, Net: netsim.MustParse("awful")})
	defer world.Close()
	_ = world.AddRoom("", newRoom(tickwire.RoomConfig{}))
	var client *tickwire.Client
	for range 8 {
		c, _ := tickwire.NewClient(Game, tickwire.ClientConfig{})
		world.Join(c, sim.ClientConfig{Frame: func() { Pad.Set(c, Controls{X: 1}) }})
		client = c
	}
	world.Run(20 * time.Second)

	for _, walker := range Walkers.Render(client) {
		fmt.Print(walker)
	}
	// Output: {100}{100}{100}{100}{100}{100}{100}{100}
}
