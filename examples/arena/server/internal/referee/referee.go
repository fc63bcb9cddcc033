// Package referee watches how players aim. It reports a suspect as a violation of kind
// guard.SuspectAim, which tells the room's OnViolation handlers and never kicks.
package referee

import (
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/guard"
)

const reviewTime = 30 * time.Second

// Attach adds the subsystem to a room.
func Attach(room *tickwire.Room) {
	aims := map[tickwire.PeerID]*guard.Aim{}
	room.Keep("aims", &aims)
	arena.Entered.Handle(room, func(p *tickwire.Peer) { aims[p.ID()] = new(guard.Aim) })
	room.OnLeave(func(p *tickwire.Peer, _ error) { delete(aims, p.ID()) })
	arena.Aimed.Handle(room, func(a arena.Aiming) {
		if aim := aims[a.Peer.ID()]; aim != nil && !a.Peer.Away() {
			aim.Observe(room.Time(), a.Sample)
		}
	})
	room.Every(reviewTime, func() {
		for p := range room.Peers() {
			if aim := aims[p.ID()]; aim != nil {
				if violation, suspect := aim.Suspicion().Violation(); suspect {
					p.Report(violation)
				}
			}
		}
	})
}
