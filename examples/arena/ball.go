package arena

import (
	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ray"
)

const (
	ballDrag     = 0.8 // the share of its speed that the ball loses in a second
	ballBounce   = 0.8
	maxBallSpeed = 900
	// leastKick is how fast the ball leaves a player who merely leans on it.
	leastKick = 90
)

// dribble pushes the ball away from a player. The ball never pushes back, so what
// others do to it cannot spoil the prediction of the player's own movement.
func dribble(s *tickwire.Step, p *Player) {
	for _, ball := range Balls.All(s) {
		away := ball.At().Sub(p.At())
		if away.Len() >= PlayerRadius+BallRadius {
			continue
		}
		normal := away.Unit()
		closing := vec(p.VX, p.VY).Sub(vec(ball.VX, ball.VY)).Dot(normal)
		var by *tickwire.Peer
		if seat := s.Seat(); seat != nil {
			by = seat.Peer()
		}
		if closing > -leastKick {
			ball.kick(normal.Scale(max(1.5*closing, closing+leastKick)), p.Team, by)
		}
	}
}

func (b *Ball) kick(impulse ray.Vec2, team Team, by *tickwire.Peer) {
	if b.Netted {
		return
	}
	velocity := vec(b.VX, b.VY).Add(impulse)
	if velocity.Len() > maxBallSpeed {
		velocity = velocity.Unit().Scale(maxBallSpeed)
	}
	if b.VX, b.VY = split(velocity); by != nil {
		b.Touched[team] = by.ID()
	}
}

// roll moves the ball. Every client predicts it, and only the server hears of a goal.
func roll(s *tickwire.Step, b *Ball) {
	level, velocity := Level.Get(s), vec(b.VX, b.VY)
	to, pushed := level.slide(b.At(), velocity.Scale(float64(s.Dt)), BallRadius)
	if normal := pushed.Unit(); velocity.Dot(normal) < 0 {
		velocity = velocity.Sub(normal.Scale((1 + ballBounce) * velocity.Dot(normal)))
	}
	if velocity = velocity.Scale(1 - ballDrag*float64(s.Dt)); velocity.Len() < 4 || b.Netted {
		velocity = ray.Vec2{}
	}
	b.X, b.Y = split(to)
	b.VX, b.VY = split(velocity)
	for defender, goal := range level.Goals {
		if b.Netted || !goal.Contains(to) {
			continue
		}
		if b.Netted = true; s.Room() != nil {
			team := Team(1 - defender)
			Scored.Emit(s, Goal{s.Entity(), team, s.Room().Peer(b.Touched[team])})
		}
	}
}
