// Package sight keeps enemies who are behind walls out of a player's packets, together
// with their rockets and blasts.
package sight

import (
	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/ray"
)

// Attach adds the subsystem to a room.
func Attach(room *tickwire.Room) {
	s := &sight{room: room, charts: charts()}
	arena.Players.Visible(room, func(viewer *tickwire.Peer, _ tickwire.ID, p *arena.Player) bool {
		return s.from(viewer).seesPlayer(p)
	})
	// Even a team-mate's rocket is hidden, since where it ends may be an enemy.
	arena.Rockets.Visible(room, func(viewer *tickwire.Peer, _ tickwire.ID, r *arena.Rocket) bool {
		return s.from(viewer).sees(r.At(), 0)
	})
	// A blast on someone's body would give them away.
	arena.Blasts.Visible(room, func(viewer *tickwire.Peer, b arena.Blast) bool {
		struck := arena.Players.Get(room, b.Struck)
		return struck == nil || s.look(viewer).seesPlayer(struck)
	})
}

type sight struct {
	room   *tickwire.Room
	charts []*chart

	// The room asks about one viewer many times in a row.
	viewer *tickwire.Peer
	tick   uint64
	eye    eye
}

func (s *sight) from(viewer *tickwire.Peer) *eye {
	if s.viewer != viewer || s.tick != s.room.Tick() {
		s.viewer, s.tick, s.eye = viewer, s.room.Tick(), s.look(viewer)
	}
	return &s.eye
}

func (s *sight) look(viewer *tickwire.Peer) eye {
	_, p := arena.Players.Of(viewer)
	if p == nil {
		return eye{}
	}
	return eye{p.Team, s.charts[arena.MapIndex(arena.Level.Get(s.room).Name)].from(p.At())}
}

// eye is what one viewer may see. A spectator's has no corners, and sees everything.
type eye struct {
	team    arena.Team
	corners *corners
}

func (e eye) sees(at ray.Vec2, radius float64) bool {
	return e.corners == nil || e.corners.near(at, radius)
}

func (e eye) seesPlayer(p *arena.Player) bool {
	return p.Team == e.team || e.sees(p.At(), arena.PlayerRadius-1)
}
