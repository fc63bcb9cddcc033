package report_test

import (
	"fmt"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/report"
)

func Example() {
	game := tickwire.NewGame("farm")
	cows := tickwire.Entity[struct{ X float32 }](game, "cow")
	room, err := tickwire.NewRoom(game, tickwire.RoomConfig{})
	if err != nil {
		panic(err)
	}
	cows.Spawn(room, struct{ X float32 }{X: 3})

	describe := func(stats report.RoomStats) { fmt.Println(stats.Entities, "entity,", stats.Peers, "peers") }
	describe(room.Stats())
	// Output: 1 entity, 0 peers
}
