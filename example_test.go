package tickwire_test

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// A whole game, run in virtual time. On a real network, host.ListenAndServe and
// host.Dial take the place of sim.
func Example() {
	type Controls struct {
		X float32 `wire:"range=-1..1,step=1/32"`
	}
	type Player struct {
		X float32 `wire:"range=0..1024,step=1/64,lerp"`
	}
	game := tickwire.NewGame("race")
	pad := tickwire.Input[Controls](game, "pad")
	players := tickwire.Entity[Player](game, "player")
	tickwire.Control(players, pad, func(s *tickwire.Step, p *Player, in Controls) {
		p.X += in.X * 200 * s.Dt
	})

	room, err := tickwire.NewRoom(game, tickwire.RoomConfig{})
	if err != nil {
		panic(err)
	}
	room.OnJoin(func(p *tickwire.Peer) { players.SpawnFor(p, Player{}) })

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

	pad.Set(client, Controls{X: 1})
	world.Run(100 * time.Millisecond)
	id, drawn, _ := players.Mine(client)
	fmt.Println("moving on the screen:", drawn.X > 0)
	fmt.Println("moving on the server:", players.Get(room, id).X > 0)
	// Output:
	// moving on the screen: true
	// moving on the server: false
}
