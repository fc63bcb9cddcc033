package arena

import (
	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ray"
)

// Sizes are in the map's units, and times in seconds.
const (
	PlayerRadius = 14
	BallRadius   = 20
	MaxHealth    = 100
	MaxAmmo      = 6

	RunSpeed  = 220
	dashSpeed = 1000
	grip      = 14 // how fast a player's velocity follows the keys, a second

	FireTime   = 0.28
	AmmoTime   = 0.6
	RocketTime = 2.5
	DashTime   = 1.6
)

func init() {
	tickwire.Control(Players, Pad, play)
	tickwire.Move(Rockets, fly)
	tickwire.Move(Balls, roll)
}

// play is one tick of one player. The server runs it, and the player's client runs it
// ahead of the server. Ammunition and cooldowns change only here, so a client that
// lies to itself about them changes nothing but its own screen.
func play(s *tickwire.Step, p *Player, in Controls) {
	if p.Health == 0 {
		return
	}
	p.Aim = in.Aim
	recharge(s, p)
	firing := in.Fire && p.FireWait == 0 && p.Ammo > 0
	if firing {
		p.Ammo--
		p.FireWait = ticks(s, FireTime)
		Shots.Emit(s, Shot{X: p.X, Y: p.Y, Angle: in.Aim, Team: p.Team, By: s.Entity(), Tick: uint16(s.Tick)})
	}
	if s.Room() != nil {
		judge(s, p, in, firing)
	}
	if in.Launch && p.RocketWait == 0 {
		p.RocketWait = ticks(s, RocketTime)
		Rockets.Spawn(s, Rocket{X: p.X, Y: p.Y, Angle: in.Aim, Team: p.Team})
	}
	run(s, p, in)
	dribble(s, p)
}

func ticks(s *tickwire.Step, seconds float32) uint16 { return uint16(max(seconds/s.Dt+0.5, 1)) }

func recharge(s *tickwire.Step, p *Player) {
	for _, wait := range [...]*uint16{&p.FireWait, &p.RocketWait, &p.DashWait} {
		*wait -= min(*wait, 1)
	}
	switch {
	case p.Ammo == MaxAmmo:
	case p.AmmoWait == 0:
		p.AmmoWait = ticks(s, AmmoTime)
	default:
		if p.AmmoWait--; p.AmmoWait == 0 {
			p.Ammo++
		}
	}
}

func run(s *tickwire.Step, p *Player, in Controls) {
	wish := vec(float32(in.X), float32(in.Y)).Unit()
	velocity := vec(p.VX, p.VY)
	if in.Dash && p.DashWait == 0 && wish != (ray.Vec2{}) {
		p.DashWait, velocity = ticks(s, DashTime), wish.Scale(dashSpeed)
	}
	if short := wish.Scale(RunSpeed).Sub(velocity); short.Len() > 1 {
		velocity = velocity.Add(short.Scale(min(grip*float64(s.Dt), 1)))
	} else {
		velocity = wish.Scale(RunSpeed)
	}
	move := velocity.Scale(float64(s.Dt))
	to, _ := Level.Get(s).slide(p.At(), move.Add(jostle(s, p.At().Add(move))), PlayerRadius)
	p.X, p.Y = split(to)
	p.VX, p.VY = split(velocity)
}

// jostle returns the push that keeps a player out of the others. It uses them as this
// player drew them, so the client predicts a collision exactly.
func jostle(s *tickwire.Step, at ray.Vec2) (push ray.Vec2) {
	touch := func(other *Player) {
		if away := at.Sub(other.At()); other.Health > 0 && away.Dot(away) < 4*PlayerRadius*PlayerRadius {
			push = push.Add(away.Unit().Scale(2*PlayerRadius - away.Len()))
		}
	}
	if s.Room() == nil {
		for _, other := range Players.Seen(s) {
			touch(&other)
		}
	} else {
		// A rewind takes time, and room in a recording. So the server asks only about
		// those who are near enough to have been drawn here in the last half second.
		const reach = 2*PlayerRadius + RunSpeed/2
		for id, now := range Players.All(s) {
			if away := at.Sub(now.At()); away.Dot(away) > reach*reach {
				continue
			}
			if other, ok := Players.SeenOne(s, id); ok {
				touch(&other)
			}
		}
	}
	if push.Len() > PlayerRadius {
		return push.Unit().Scale(PlayerRadius)
	}
	return push
}
