package arena

import (
	"iter"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/ray"
)

// Range is how far the rifle's beam goes.
const Range = 900

// Beam returns the shot's ray.
func (s Shot) Beam() ray.Ray2 { return ray.Ray2{Origin: vec(s.X, s.Y), Direction: Heading(s.Angle)} }

// Trace follows a team's beam through some players. It returns the first living enemy
// that it hits, or 0, and its length.
func (m *Map) Trace(beam ray.Ray2, team Team, players iter.Seq2[tickwire.ID, Player]) (victim tickwire.ID, length float64) {
	length = m.Reach(beam, Range)
	for id, p := range players {
		if t, hit := beam.Circle(p.At(), PlayerRadius); hit && t < length && p.Team != team && p.Health > 0 {
			victim, length = id, t
		}
	}
	return victim, length
}

// judge runs on the server. It settles a shot, and samples the player's aim.
func judge(s *tickwire.Step, p *Player, in Controls, firing bool) {
	peer := s.Seat().Peer()
	every := uint64(max(s.Room().TickRate()/20, 1))
	if due := (s.Tick+uint64(peer.ID()))%every == 0; !firing && (!due || s.Guessed() || peer.Away()) {
		return
	}
	look := sighting{level: Level.Get(s), team: p.Team, beam: ray.Ray2{Origin: p.At(), Direction: Heading(in.Aim)}}
	if firing {
		look.shoot(s, !in.NoRewind)
		Fired.Emit(s, Verdict{peer, look.victim, look.target, look.targetAt})
	} else {
		look.glance(s)
	}
	to := look.targetAt.Sub(p.At())
	Aimed.Emit(s, Aiming{peer, guard.AimSample{
		Aim: guard.Heading(float64(in.Aim)), Fired: firing,
		Target: uint64(look.target), ToTarget: guard.Vec{to.X, to.Y}, Radius: PlayerRadius,
	}})
}

// sighting finds, in one pass over the players, whom a beam hits or comes nearest.
type sighting struct {
	level  *Map
	team   Team
	beam   ray.Ray2
	length float64 // of the beam; 0 if there is no shot

	victim, target tickwire.ID
	targetAt       ray.Vec2
	facing         float64 // the cosine of the angle to the target
}

func (l *sighting) shoot(s *tickwire.Step, rewind bool) {
	if l.length = l.level.Reach(l.beam, Range); !rewind {
		l.atPresent(s)
		return
	}
	for id, p := range Players.Seen(s) {
		l.at(id, &p)
	}
}

// glance picks the likely target from the present, so as to rewind only that one.
func (l *sighting) glance(s *tickwire.Step) {
	likely := *l
	if likely.atPresent(s); likely.target != 0 {
		if p, ok := Players.SeenOne(s, likely.target); ok {
			l.at(likely.target, &p)
		}
	}
}

func (l *sighting) atPresent(s *tickwire.Step) {
	for id, p := range Players.All(s) {
		l.at(id, p)
	}
}

func (l *sighting) at(id tickwire.ID, p *Player) {
	if p.Team == l.team || p.Health == 0 {
		return
	}
	if t, hit := l.beam.Circle(p.At(), PlayerRadius); hit && t < l.length {
		l.victim, l.target, l.targetAt, l.length = id, id, p.At(), t
	}
	facing := p.At().Sub(l.beam.Origin).Unit().Dot(l.beam.Direction)
	if l.victim == 0 && (l.target == 0 || facing > l.facing) && l.level.Clear(l.beam.Origin, p.At()) {
		l.target, l.targetAt, l.facing = id, p.At(), facing
	}
}
