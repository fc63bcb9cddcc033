package debug_test

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
)

func TestTheInspectorNamesAParent(t *testing.T) {
	type hat struct {
		On   tickwire.ID `wire:"parent"`
		X, Y float32     `wire:"pos"`
	}
	g := roomtest.NewWalkers()
	hats := tickwire.Entity[hat](g.Game, "hat")
	m := g.Start(t, "lan", tickwire.RoomConfig{})
	hats.Spawn(m.Room, hat{On: g.Players.Spawn(m.Room, roomtest.Walker{X: 10}), Y: 2})
	d := m.Attach(tickwire.DebugQuery{EntityType: "hat"})
	m.Run(2 * time.Second)
	found := lastReport(d).Entities[0]
	roomtest.Equal(t, "its parent", found.Parent, "player 1")
	roomtest.Equal(t, "its place", found.World, "10.00, 2.00, 0.00")
}
