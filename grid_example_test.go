package tickwire_test

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// A miner digs into a generated world, and sees the hole before the server has heard of it.
func ExampleGrid() {
	type Controls struct {
		Dig bool `wire:"pulse"`
	}
	type Miner struct {
		X, Y float32 `wire:"range=0..8192,step=1/64,pos"`
	}
	type Tile struct{ Solid bool }

	game := tickwire.NewGame("mine")
	pad := tickwire.Input[Controls](game, "pad")
	miners := tickwire.Entity[Miner](game, "miner")
	tiles := tickwire.Grid[Tile](game, "tiles", 8192, 8192)
	tiles.Generate(func(_ uint64, _, y int) Tile { return Tile{Solid: y > 100} })
	tickwire.Control(miners, pad, func(s *tickwire.Step, m *Miner, in Controls) {
		if in.Dig {
			tiles.Set(s, int(m.X), int(m.Y)+1, Tile{})
		}
	})

	room, err := tickwire.NewRoom(game, tickwire.RoomConfig{ViewRadius: 60})
	if err != nil {
		panic(err)
	}
	room.OnJoin(func(p *tickwire.Peer) { miners.SpawnFor(p, Miner{X: 4000, Y: 100}) })

	client, err := tickwire.NewClient(game, tickwire.ClientConfig{})
	if err != nil {
		panic(err)
	}
	world := sim.New(sim.Config{Net: netsim.MustParse("rtt=300ms")})
	if err := world.AddRoom("", room); err != nil {
		panic(err)
	}
	world.Join(client, sim.ClientConfig{})
	world.Run(3 * time.Second)

	tiles.OnChange(client, func(r tickwire.Region) { fmt.Println("redraw", r.X, r.Y) })
	pad.Set(client, Controls{Dig: true})
	for range 2 {
		world.Run(150 * time.Millisecond)
		fmt.Println("solid on the screen:", tiles.Render(client, 4000, 101).Solid, "and on the server:", tiles.Get(room, 4000, 101).Solid)
		world.Run(time.Second)
	}
	// Output:
	// redraw 4000 101
	// solid on the screen: false and on the server: true
	// solid on the screen: false and on the server: false
}
