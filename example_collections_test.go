package tickwire_test

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim"
)

func ExampleOnMapChange() {
	type Item struct {
		Name   string
		Cursed bool `wire:"server"`
	}
	type Chest struct {
		Items map[uint16]Item `wire:"max=500"`
	}
	game := tickwire.NewGame("loot")
	chests := tickwire.Entity[Chest](game, "chest")

	room, err := tickwire.NewRoom(game, tickwire.RoomConfig{})
	if err != nil {
		panic(err)
	}
	chest := chests.Spawn(room, Chest{Items: map[uint16]Item{1: {Name: "rope"}, 2: {Name: "ring", Cursed: true}}})

	client, err := tickwire.NewClient(game, tickwire.ClientConfig{})
	if err != nil {
		panic(err)
	}
	items := func(c *Chest) map[uint16]Item { return c.Items }
	tickwire.OnMapChange(client, chests, items, func(_ tickwire.ID, change tickwire.Change[uint16, Item]) {
		fmt.Println(change.Kind, change.Key, change.Old, change.New)
	})

	world := sim.New(sim.Config{})
	if err := world.AddRoom("", room); err != nil {
		panic(err)
	}
	world.Join(client, sim.ClientConfig{})
	world.Run(time.Second)

	delete(chests.Get(room, chest).Items, 1)
	chests.Get(room, chest).Items[2] = Item{Name: "bent ring"}
	world.Run(time.Second)
	// Output:
	// added 1 { false} {rope false}
	// added 2 { false} {ring false}
	// removed 1 {rope false} { false}
	// changed 2 {ring false} {bent ring false}
}

func ExampleSorted() {
	for name, count := range tickwire.Sorted(map[string]int{"wood": 3, "coal": 1, "iron": 2}) {
		fmt.Println(name, count)
	}
	// Output:
	// coal 1
	// iron 2
	// wood 3
}
