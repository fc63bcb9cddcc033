// Package goals puts the ball on the centre spot, for each round and after each goal.
package goals

import (
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
)

const celebration = 2 * time.Second

// Attach adds the subsystem to a room.
func Attach(room *tickwire.Room) {
	centred := arena.Ball{X: arena.Width / 2, Y: arena.Height / 2}
	id := arena.Balls.Spawn(room, centred)
	kickOff := func() {
		*arena.Balls.Get(room, id) = centred
		room.Teleport(id)
	}
	arena.RoundBegan.Handle(room, func(struct{}) { kickOff() })
	arena.Scored.Handle(room, func(arena.Goal) { arena.KickOffDue.After(room, celebration, struct{}{}) })
	arena.KickOffDue.Handle(room, func(struct{}) {
		if arena.Balls.Get(room, id).Netted {
			kickOff()
		}
	})
}
