// Package chat passes what a player says to everyone.
package chat

import (
	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
)

// Attach adds the subsystem to a room.
func Attach(room *tickwire.Room) {
	arena.Say.Handle(room, func(from *tickwire.Peer, said arena.Words) {
		_, card := arena.Cards.Of(from)
		if text := arena.Clean(said.Text, arena.MaxLine); card != nil && text != "" {
			// The only error is a peer whose queue is full, who can do without a line.
			_ = arena.Chat.Broadcast(room, arena.Line{Name: card.Name, Team: card.Team, Text: text})
		}
	})
}
