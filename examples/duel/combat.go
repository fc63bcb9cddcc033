package duel

import "github.com/tickwire/tickwire/fixed"

const (
	maxDamage = 999
	degree    = fixed.Pi / 180
	// steering is how far a victim's stick can turn the knockback.
	steering = 15 * degree
)

type blow struct {
	move   Move
	facing int8
	lands  bool
}

// fight finds every blow before it applies any, so that two fighters can trade hits
// and player order gives no edge.
func (s *State) fight(frame *Frame) {
	var blows [MaxPlayers]blow
	fighters := s.fighters()
	for i := range fighters {
		attacker := &fighters[i]
		centre, radius, active := attacker.Hitbox()
		spent := false
		for j := range fighters {
			victim, hit := &fighters[j], blow{}
			switch {
			case i == j:
			case active && attacker.Struck>>j&1 == 0 && victim.touches(centre, radius):
				hit = blow{attacker.Move, attacker.Facing, true}
				if away := (victim.Position.X - attacker.Position.X).Sign(); away != 0 && hit.move.spec().x <= 0 {
					hit.facing = int8(away)
				}
				attacker.Struck |= 1 << j
				attacker.Hitstop = hit.move.hitstop()
			case attacker.Shot.Life > 0 && victim.touches(attacker.Shot.Position, ShotRadius):
				hit, spent = blow{Bolt, attacker.Shot.Facing, true}, true
			}
			if hit.lands && (!blows[j].lands || hit.move.spec().damage > blows[j].move.spec().damage) {
				blows[j] = hit
			}
		}
		if spent {
			attacker.Shot.Life = 0
		}
	}
	for player := range fighters {
		if blows[player].lands {
			fighters[player].suffer(blows[player], frame, player)
		}
	}
}

func (m Move) hitstop() uint8 { return uint8(2 + m.spec().damage/3) }

func (f *Fighter) touches(centre fixed.Vec2, radius fixed.Num) bool {
	nearest := fixed.Vec2{
		X: centre.X.Clamp(f.Position.X-HalfWidth, f.Position.X+HalfWidth),
		Y: centre.Y.Clamp(f.Position.Y, f.Position.Y+Height),
	}
	return f.Action != Out && f.Intangible == 0 && centre.Sub(nearest).Len() <= radius
}

func (f *Fighter) suffer(b blow, frame *Frame, player int) {
	spec := b.move.spec()
	f.Hitstop = b.move.hitstop()
	if f.Action == Shielding && b.move != Push {
		f.Shield -= int16(5 * spec.damage)
		f.Velocity.X = fixed.Ratio(int(b.facing)*int(spec.damage), 10)
		frame.Emit(EffectBlock, player, int(spec.damage))
		return
	}
	f.Damage = min(f.Damage+spec.damage, maxDamage)
	speed := fixed.Ratio(spec.base+spec.growth*int(f.Damage)/100, 100)
	way := fixed.Polar(fixed.Num(spec.angle)*degree, one)
	way.X *= fixed.Num(b.facing)
	stick := fixed.Vec2{X: axis(f.Last.StickX), Y: axis(f.Last.StickY)}.Unit()
	f.Launch, f.Velocity = way.Rotate(way.Cross(stick).Mul(steering)).Scale(speed), fixed.Vec2{}
	f.Grounded, f.LedgeWait = false, 0
	f.begin(Reeling, uint16(4+(speed*9).Int()))
	frame.Emit(EffectHit, player, int(spec.damage))
}
