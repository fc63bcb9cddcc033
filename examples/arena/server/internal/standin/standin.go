// Package standin has a bot play for whoever is away.
package standin

import (
	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/bot"
)

// Attach adds the subsystem to a room.
func Attach(room *tickwire.Room) {
	brains := map[tickwire.PeerID]*bot.Brain{}
	room.Keep("stand_ins", &brains)
	var view bot.View
	arena.Pad.Autopilot(room, func(s *tickwire.Step, seat *tickwire.Seat) arena.Controls {
		view.OfPeer(seat.Peer())
		return brains[seat.Peer().ID()].Think(float64(s.Dt), &view)
	})
	room.OnAway(func(p *tickwire.Peer) {
		brains[p.ID()] = bot.NewBrain(room.Rand().Uint64(), bot.Honest)
		setAway(p, true)
	})
	room.OnBack(func(p *tickwire.Peer, _ tickwire.Return) {
		delete(brains, p.ID())
		setAway(p, false)
	})
	room.OnLeave(func(p *tickwire.Peer, _ error) { delete(brains, p.ID()) })
}

func setAway(p *tickwire.Peer, away bool) {
	if _, card := arena.Cards.Of(p); card != nil {
		card.Away = away
		arena.Pad.SetAutopilot(p.Seat(0), away)
	}
}
