// Package roster gives each player a name, a team, a card and a body.
package roster

import (
	"cmp"
	"fmt"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
)

// Attach adds the subsystem to a room. Either function may be nil.
func Attach(room *tickwire.Room, name func(*tickwire.Peer) string, team func(*tickwire.Peer) arena.Team) {
	nameOf := func(p *tickwire.Peer, asked arena.Hello) string {
		if name != nil {
			asked.Name = name(p)
		}
		return cmp.Or(arena.Clean(asked.Name, arena.MaxName), fmt.Sprint("Guest ", p.ID()))
	}
	if team == nil {
		team = smallerTeam
	}
	arena.Entry.Handle(room, func(*tickwire.Peer, arena.Hello) (struct{}, error) { return struct{}{}, nil })
	room.OnJoin(func(p *tickwire.Peer) {
		if p.Seat(0) == nil {
			return // a spectator
		}
		card := arena.Card{Name: nameOf(p, arena.Entry.Asked(p)), Team: team(p) % 2}
		card.Body = arena.Players.SpawnFor(p, arena.Player{Team: card.Team})
		room.SetOwner(arena.Cards.Spawn(room, card), p)
		arena.Entered.Emit(room, p)
	})
	arena.Rename.Handle(room, func(p *tickwire.Peer, asked arena.Hello) {
		if _, card := arena.Cards.Of(p); card != nil {
			card.Name = nameOf(p, asked)
		}
	})
}

func smallerTeam(p *tickwire.Peer) arena.Team {
	var sizes [2]int
	for _, card := range arena.Cards.All(p.Room()) {
		sizes[card.Team]++
	}
	if sizes[1] < sizes[0] {
		return 1
	}
	return 0
}
