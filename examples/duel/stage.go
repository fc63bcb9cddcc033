package duel

import "github.com/tickwire/tickwire/fixed"

const one = fixed.One

// The arena. Y points up, and the top of the stage is at 0.
const (
	// The stage is solid from -LedgeX to LedgeX, down to StageBottom.
	LedgeX      = 80 * one
	StageBottom = -40 * one
	// A fighter beyond any of these is knocked out.
	BlastX      = 190 * one
	BlastTop    = 170 * one
	BlastBottom = -110 * one
	// A fighter's size. Its position is the point between its feet.
	HalfWidth = 4 * one
	Height    = 14 * one

	// stepUp is how far below the top a fighter who meets the stage's side still gets on.
	stepUp = 2 * one
)

// Platform can be jumped through from below, and dropped through from above.
type Platform struct{ Left, Right, Y fixed.Num }

// Platforms returns the three platforms.
func Platforms() [3]Platform {
	return [...]Platform{{-62 * one, -24 * one, 27 * one}, {24 * one, 62 * one, 27 * one}, {-19 * one, 19 * one, 54 * one}}
}

// travel moves the fighter by its velocity and knockback, as far as the stage allows.
func (t turn) travel() {
	from := t.Position
	to := from.Add(t.Velocity).Add(t.Launch)
	t.Launch = t.Launch.Unit().Scale(t.Launch.Len().Toward(0, launchDecay))
	floor, landed := fixed.Num(0), false
	if !t.dropsThrough() {
		for _, p := range Platforms() {
			if from.Y >= p.Y && to.Y <= p.Y && p.Left <= to.X && to.X <= p.Right {
				floor, landed = max(floor, p.Y), true
			}
		}
	}
	if !landed && to.X.Abs() < LedgeX+HalfWidth && to.Y <= 0 && to.Y+Height > StageBottom {
		switch {
		case from.Y >= -stepUp:
			landed = true
		case from.Y+Height <= StageBottom:
			to.Y, t.Velocity.Y, t.Launch.Y = StageBottom-Height, 0, 0
		default:
			to.X, t.Launch.X = fixed.Num(from.X.Sign())*(LedgeX+HalfWidth), -t.Launch.X/2
		}
	}
	if t.Position = to; landed {
		t.Position.Y = floor
		t.land()
	} else if t.Grounded {
		t.leaveGround()
	}
}

func (t turn) dropsThrough() bool {
	return t.way.y < 0 && t.Action == Free && (!t.Grounded || t.flicked)
}

func (t turn) land() {
	if t.Action == Reeling && t.Launch.Y < -2*one {
		t.Launch.Y, t.Velocity.Y = -t.Launch.Y*3/4, 0
		return
	}
	t.Velocity.Y, t.Launch.Y = 0, 0
	if t.Grounded {
		return
	}
	t.Grounded, t.AirJump, t.LedgeGrabs = true, true, 0
	dodged := 0
	switch t.Action {
	case Dodging:
		// The dodge's speed carries on as a slide.
		if dodged = 1; t.LedgeWait > 0 {
			t.Recoveries++
			t.emit(EffectRecovery, 0)
		}
		t.begin(Landing, 8)
	case Attacking:
		t.begin(Landing, 7)
	case Helpless:
		t.begin(Landing, 16)
	}
	t.emit(EffectLand, dodged)
}

func (t turn) leaveGround() {
	t.Grounded = false
	if t.Action == Shielding || t.Action == Landing {
		t.begin(Free, 0)
	}
}

// catchLedge takes hold of a free ledge, on the way down past it.
func (t turn) catchLedge() {
	side, out := int8(t.Position.X.Sign()), t.Position.X.Abs()-LedgeX
	if t.Grounded || t.LedgeWait > 0 || t.Action != Free && t.Action != Helpless || t.Velocity.Y > 0 || t.way.y < 0 ||
		out < 0 || out > 14*one || t.Position.Y > -5*one || t.Position.Y < -26*one {
		return
	}
	for _, other := range t.state.fighters() {
		if other.Action == Hanging && other.Facing == -side {
			return
		}
	}
	t.Position = fixed.Vec2{X: fixed.Num(side) * (LedgeX + HalfWidth), Y: -Height}
	t.Velocity, t.Launch, t.Facing, t.AirJump = fixed.Vec2{}, fixed.Vec2{}, -side, true
	// Only the first grab protects, so that nobody can stall there.
	if t.LedgeGrabs = min(t.LedgeGrabs+1, 2); t.LedgeGrabs == 1 {
		t.Intangible = 50
	}
	t.begin(Hanging, 240)
	t.emit(EffectLedge, 0)
}

// hang offers two ways up. Climbing is safe from falls, but slow. Letting go, jumping
// and dodging onto the stage is quick and keeps the ledge's protection, but a dodge a
// few frames early meets the wall, with no second chance at the ledge.
func (t turn) hang() {
	switch away := t.way.y < 0 || t.way.x == -t.Facing; {
	case t.Age < 6:
	case away && t.flicked || t.Age >= t.Length:
		t.LedgeWait = 60
		t.begin(Free, 0)
	case t.pressed&(Jump|Attack|Dodge) != 0 || t.flicked && t.way != direction{}:
		t.Position = fixed.Vec2{X: fixed.Num(-t.Facing) * (LedgeX - HalfWidth)}
		t.Grounded, t.LedgeGrabs, t.Intangible = true, 0, 8
		t.begin(Landing, 26)
	}
}
