package arena

import (
	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ray"
)

const (
	// BlastRadius is how far a rocket's blast hurts, and moves the ball.
	BlastRadius = 80
	rocketSpeed = 560
	blastKick   = 620
)

// fly moves a rocket. Its owner predicts the flight, the walls and the ball. Whether
// it meets a player is for the server alone, which tests where they are now.
func fly(s *tickwire.Step, r *Rocket) {
	path := ray.Ray2{Origin: r.At(), Direction: Heading(r.Angle)}
	step := rocketSpeed * float64(s.Dt)
	reach := Level.Get(s).Reach(path, step)
	for _, ball := range Balls.All(s) {
		if t, hit := path.Circle(ball.At(), BallRadius); hit {
			reach = min(reach, t)
		}
	}
	var blast Blast
	room := s.Room()
	if room != nil {
		for id, p := range Players.All(s) {
			if t, hit := path.Circle(p.At(), PlayerRadius+4); hit && t < reach && p.Team != r.Team && p.Health > 0 {
				reach, blast.Struck = t, id
			}
		}
	}
	if to := path.At(step); reach == step && (Box{High: vec(Width, Height)}).Contains(to) {
		r.X, r.Y = split(to)
		return
	}
	// It stops just short, so that the blast is on this side of a wall.
	blast.X, blast.Y = split(path.At(reach - 1))
	blast.X, blast.Y = min(max(blast.X, 0), Width), min(max(blast.Y, 0), Height)
	Blasts.Emit(s, blast)
	var by *tickwire.Peer
	if room != nil {
		by = room.Owner(s.Entity())
		Exploded.Emit(s, Explosion{blast, by, r.Team})
	}
	for _, ball := range Balls.All(s) {
		if away := ball.At().Sub(blast.At()); away.Len() < BlastRadius && Level.Get(s).Clear(blast.At(), ball.At()) {
			ball.kick(away.Unit().Scale(blastKick*(1-away.Len()/(2*BlastRadius))), r.Team, by)
		}
	}
	Rockets.Despawn(s, s.Entity())
}
