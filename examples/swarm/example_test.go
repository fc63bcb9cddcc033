package swarm_test

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/swarm"
	"github.com/tickwire/tickwire/sim"
)

func Example() {
	room, _ := tickwire.NewRoom(swarm.Game, tickwire.RoomConfig{TickRate: 30})
	swarm.Populate(room, 1000)
	client, _ := tickwire.NewClient(swarm.Game, tickwire.ClientConfig{})

	world := sim.New(sim.Config{})
	_ = world.AddRoom("", room)
	world.Join(client, sim.ClientConfig{})
	world.Run(2 * time.Second)

	drawn := 0
	for range swarm.Walkers.Render(client) {
		drawn++
	}
	fmt.Println(drawn, "walkers on screen")
	// Output: 1000 walkers on screen
}
