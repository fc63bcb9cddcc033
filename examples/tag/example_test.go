package tag_test

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/tag"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// The first to join is it, and runs through the second.
func Example() {
	world := sim.New(sim.Config{Seed: 1, Net: netsim.MustParse(netsim.Reference)})
	room, _ := tag.NewRoom()
	_ = world.AddRoom("", room)
	var in [2]tag.Controls
	var clients [2]*tickwire.Client
	for i := range clients {
		clients[i], _ = tickwire.NewClient(tag.Game, tickwire.ClientConfig{})
		world.Join(clients[i], sim.ClientConfig{Frame: func() { _ = tag.Advance(clients[i], in[i]) }})
		world.Run(3 * time.Second)
	}
	in[0].X = 1
	world.Run(4 * time.Second)
	for r, mine := range tag.Runners(clients[0]) {
		fmt.Printf("mine: %v, at %.0f, it: %v\n", mine, r.X, r.It)
	}
	// Unordered output:
	// mine: true, at 640, it: false
	// mine: false, at 380, it: true
}
