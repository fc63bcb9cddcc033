package bot

import (
	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
)

// View is the arena as one player has it. A Brain ignores whoever is behind a wall.
type View struct {
	Level *arena.Map
	ID    tickwire.ID
	Self  arena.Player
	Ball  arena.Ball
	// Others has the rest of the players.
	Others []Other
}

// Other is another player.
type Other struct {
	ID tickwire.ID
	arena.Player
}

// OfClient sets the view to what a client draws.
func (v *View) OfClient(c *tickwire.Client) {
	v.Level, v.Others = arena.Level.Get(c), v.Others[:0]
	v.ID, v.Self, _ = arena.Players.Mine(c)
	for id, p := range arena.Players.Render(c) {
		v.add(id, p)
	}
	for _, ball := range arena.Balls.Render(c) {
		v.Ball = ball
	}
}

// OfPeer sets the view to the present, on the server, for a peer that has a body.
func (v *View) OfPeer(peer *tickwire.Peer) {
	room := peer.Room()
	id, self := arena.Players.Of(peer)
	v.Level, v.ID, v.Self, v.Others = arena.Level.Get(room), id, *self, v.Others[:0]
	for id, p := range arena.Players.All(room) {
		v.add(id, *p)
	}
	for _, ball := range arena.Balls.All(room) {
		v.Ball = *ball
	}
}

func (v *View) add(id tickwire.ID, p arena.Player) {
	if id != v.ID {
		v.Others = append(v.Others, Other{id, p})
	}
}

// Players yields the other players.
func (v *View) Players(yield func(tickwire.ID, arena.Player) bool) {
	for _, other := range v.Others {
		if !yield(other.ID, other.Player) {
			return
		}
	}
}
