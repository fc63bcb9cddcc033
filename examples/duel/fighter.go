package duel

import "github.com/tickwire/tickwire/fixed"

// Action is what a fighter is doing.
type Action uint8

// The actions.
const (
	Free      Action = iota // standing, running or falling, and able to act
	Crouching               // about to jump
	Attacking
	Shielding
	Rolling
	Dodging // in the air
	Helpless
	Landing
	Reeling // from a hit, or a broken shield
	Hanging
	Arriving // afloat above the stage after a knockout
	Out      // not in the arena
)

// MaxShield is a whole shield.
const MaxShield = 240

// Speeds are in units a frame.
const (
	gravity     = 15 * one / 100
	fallSpeed   = 22 * one / 10
	diveSpeed   = 34 * one / 10
	runSpeed    = 18 * one / 10
	driftSpeed  = 12 * one / 10
	jumpSpeed   = 33 * one / 10
	hopSpeed    = 21 * one / 10
	dodgeSpeed  = 3 * one
	traction    = 12 * one / 100
	launchDecay = 6 * one / 100

	// bufferFrames is how long a press waits for the fighter to be able to act on it.
	bufferFrames = 4
)

// Fighter is one player's part of the state.
type Fighter struct {
	// Velocity is the fighter's own motion, and Launch what is left of knockback.
	Position, Velocity, Launch fixed.Vec2
	Facing                     int8 // -1 or 1
	Grounded, AirJump          bool

	Action Action
	Move   Move // while Attacking
	// Age counts the frames of this action, and Length is how many it lasts.
	Age, Length uint16
	// Struck has a bit for each player that this attack has hit.
	Struck uint8
	// These count down: frames of safety, of the pause on a hit, and until a ledge
	// can be caught again.
	Intangible, Hitstop, LedgeWait uint8
	LedgeGrabs                     uint8 // since last on the ground

	Damage           uint16
	Shield           int16
	Stocks           uint8
	Wins, Recoveries uint16
	Away             bool // the player has left the match
	Shot             Shot

	Last           Input
	Buffered       uint16
	BufferedFrames uint8
}

// Centre returns the middle of the fighter's body.
func (f *Fighter) Centre() fixed.Vec2 { return f.Position.Add(fixed.Vec2{Y: Height / 2}) }

func (f *Fighter) begin(action Action, length uint16) {
	f.Action, f.Age, f.Length, f.Buffered = action, 0, length, 0
}

// turn is one fighter's share of one frame.
type turn struct {
	*Fighter
	state  *State
	frame  *Frame
	player int
	controls
}

func (t turn) emit(kind, value int) { t.frame.Emit(kind, t.player, value) }

func countDown(counter *uint8) { *counter -= min(*counter, 1) }

func (t turn) play() {
	t.Shot.fly()
	if countDown(&t.BufferedFrames); t.pressed != 0 {
		t.Buffered, t.BufferedFrames = t.pressed, bufferFrames
	} else if t.BufferedFrames > 0 {
		t.pressed = t.Buffered
	}
	if t.Hitstop > 0 {
		t.Hitstop--
		return
	}
	countDown(&t.Intangible)
	countDown(&t.LedgeWait)
	if t.Age = min(t.Age+1, 60000); t.Action != Shielding {
		t.Shield = min(t.Shield+1, MaxShield)
	}
	switch t.Action {
	case Out:
		t.respawn()
	case Arriving:
		if t.Intangible = 90; t.Age >= t.Length || t.Age > 20 && (t.held != 0 || t.way != direction{}) {
			t.begin(Free, 0)
		}
	case Hanging:
		t.hang()
	default:
		t.act()
		t.accelerate()
		t.travel()
		t.catchLedge()
		t.checkBounds()
	}
}

func (t turn) act() {
	if t.Length > 0 && t.Age >= t.Length {
		t.finish()
	}
	switch t.Action {
	case Free:
		t.choose()
	case Attacking:
		t.swing()
	case Shielding:
		t.guard()
	}
}

func (t turn) finish() {
	buffered := t.Buffered
	switch {
	case t.Action == Crouching:
		t.Velocity.Y, t.Grounded = hopSpeed, false
		if t.held&Jump != 0 {
			t.Velocity.Y = jumpSpeed
		}
		t.emit(EffectJump, 0)
		t.begin(Free, 0)
	case !t.Grounded && (t.Action == Dodging || t.Action == Attacking && t.Move.spec().exhausts):
		t.begin(Helpless, 0)
	default:
		t.begin(Free, 0)
	}
	t.Buffered = buffered
}

// choose starts what a free fighter's player asks for.
func (t turn) choose() {
	if t.Grounded && t.way.x != 0 {
		t.Facing = t.way.x
	}
	switch {
	case t.pressed&Jump != 0 && t.Grounded:
		t.begin(Crouching, 4)
	case t.pressed&Jump != 0 && t.AirJump:
		t.AirJump, t.Launch.Y = false, 0
		t.Velocity = fixed.Vec2{X: t.stick.X.Mul(driftSpeed), Y: jumpSpeed - one/5}
		t.begin(Free, 0)
		t.emit(EffectJump, 1)
	case t.pressed&Special != 0:
		t.attack(t.special())
	case t.pressed&Shove != 0 && t.Grounded:
		t.attack(Push)
	case t.smash != direction{}:
		t.attack(t.normal(t.smash))
	case t.pressed&(Attack|Shove) != 0:
		t.attack(t.normal(t.way))
	case t.held&Dodge != 0 && t.Grounded:
		t.begin(Shielding, 0)
	case t.pressed&Dodge != 0:
		t.Velocity, t.Launch = t.stick.Unit().Scale(dodgeSpeed), fixed.Vec2{}
		t.dodge(Dodging)
	}
}

func (t turn) dodge(action Action) {
	t.Intangible = max(t.Intangible, 15)
	t.begin(action, 26)
	t.emit(EffectDodge, 0)
}

func (t turn) guard() {
	switch t.Shield--; {
	case t.Shield <= 0:
		t.Shield, t.Launch.Y, t.Grounded = MaxShield/2, 3*one, false
		t.begin(Reeling, 150)
	case t.held&Dodge == 0:
		t.begin(Landing, 5)
	case t.pressed&Jump != 0:
		t.begin(Crouching, 4)
	case t.pressed&(Attack|Shove) != 0:
		t.attack(Push)
	case t.flicked && (t.way.x != 0 || t.way.y < 0):
		t.Velocity.X = fixed.Num(t.way.x) * dodgeSpeed
		t.dodge(Rolling)
	}
}

func (t turn) accelerate() {
	v := &t.Velocity
	switch {
	case t.Action == Dodging:
		*v = v.Scale(9 * one / 10).Sub(fixed.Vec2{Y: gravity / 2})
		return
	case t.Grounded && t.Action == Free:
		v.X = v.X.Toward(t.stick.X.Mul(runSpeed), 2*traction)
	case t.Grounded:
		// A fighter who is busy does not slide off the stage.
		if v.X = v.X.Toward(0, traction); (t.Position.X+v.X).Abs() > LedgeX && v.X.Sign() == t.Position.X.Sign() {
			v.X = 0
		}
	case t.Action != Reeling:
		v.X = v.X.Toward(t.stick.X.Mul(driftSpeed), one/12)
		if t.way.y < 0 && t.flicked && v.Y < 0 {
			v.Y = -diveSpeed
		}
	}
	if v.Y > -fallSpeed {
		v.Y = max(v.Y-gravity, -fallSpeed)
	}
}

func (t turn) checkBounds() {
	if p := t.Position; p.X.Abs() > BlastX || p.Y < BlastBottom || p.Y > BlastTop && t.Action == Reeling {
		if t.state.Victory == 0 {
			countDown(&t.Stocks)
		}
		t.begin(Out, 60)
		t.emit(EffectKnockout, 0)
	}
}

func (t turn) respawn() {
	if t.Stocks == 0 || t.Age < t.Length {
		return
	}
	t.Position = fixed.Vec2{X: t.state.Rand.Between(-40*one, 40*one), Y: 85 * one}
	t.Velocity, t.Launch, t.Damage, t.Shield = fixed.Vec2{}, fixed.Vec2{}, 0, MaxShield
	t.Grounded, t.AirJump, t.Intangible, t.LedgeGrabs = false, true, 90, 0
	t.begin(Arriving, 150)
}
