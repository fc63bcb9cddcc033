// Package standin has a bot play for whoever is away.
package standin

import (
	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/bot"
)

// Attach adds the subsystem to a room.
func Attach(room *tickwire.Room) {
	room.OnAway(func(p *tickwire.Peer) {
		brain := bot.NewBrain(room.Rand().Uint64(), bot.Honest)
		var view bot.View
		supply(p, func(s *tickwire.Step) arena.Controls {
			view.OfPeer(p)
			return brain.Think(float64(s.Dt), &view)
		})
	})
	room.OnBack(func(p *tickwire.Peer, _ tickwire.Return) { supply(p, nil) })
}

func supply(p *tickwire.Peer, input func(*tickwire.Step) arena.Controls) {
	if _, card := arena.Cards.Of(p); card != nil {
		card.Away = input != nil
		arena.Pad.Supply(p.Seat(0), input)
	}
}
