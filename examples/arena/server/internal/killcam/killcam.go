// Package killcam shows the dead how they died, while they wait to come back.
package killcam

import (
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
)

// delay is how far back it starts. It runs for half a second more, and so ends before the respawn.
const delay = 1800 * time.Millisecond

// Attach adds the subsystem to a room. newRoom makes another like it.
func Attach(room *tickwire.Room, newRoom func(tickwire.RoomConfig) (*tickwire.Room, error)) error {
	arena.Killed.Handle(room, func(k arena.Kill) {
		if k.By != nil {
			killer, _ := arena.Players.Of(k.By)
			k.Victim.ShowKillcam(tickwire.Killcam{Killer: killer})
		}
	})
	arena.RoundBegan.Handle(room, func(struct{}) {
		for p := range room.Peers() {
			p.EndKillcam()
		}
	})
	return room.EnableKillcams(delay, newRoom)
}
