package duel

import "github.com/tickwire/tickwire/fixed"

// Move is one attack.
type Move uint8

// The moves. Attack gives the first four on the ground and the next five in the air,
// by the stick's direction, and Special the three after those.
const (
	Jab Move = iota
	Smash
	Uppercut
	Sweep
	Spin
	Kick
	BackKick
	Flip
	Stomp // sends its victim straight down
	Bolt  // fires a Shot
	Lunge
	Rise // the way back from below the stage
	Push // goes through a shield
)

// moveSpec is a move's timing in frames, its hitbox from the fighter's centre, and
// what it does. Knockback is base, plus growth for each 100 damage, in hundredths of a
// unit a frame, at an angle in degrees up from forward.
type moveSpec struct {
	startup, active, length uint16
	x, y, radius            int
	damage                  uint16
	angle, base, growth     int
	exhausts                bool // it leaves a fighter in the air helpless
}

var moves = [...]moveSpec{
	Jab:      {3, 3, 15, 8, 1, 5, 4, 45, 110, 60, false},
	Smash:    {12, 4, 38, 12, 0, 7, 16, 38, 150, 300, false},
	Uppercut: {8, 6, 32, 2, 11, 8, 13, 86, 300, 290, false},
	Sweep:    {6, 4, 26, 0, -5, 13, 9, 65, 220, 130, false},
	Spin:     {4, 12, 26, 0, 0, 10, 8, 50, 140, 140, false},
	Kick:     {9, 5, 28, 11, 0, 7, 12, 40, 140, 240, false},
	BackKick: {6, 4, 24, -11, 0, 7, 12, 36, 130, 260, false},
	Flip:     {5, 6, 22, 0, 11, 8, 9, 84, 260, 220, false},
	Stomp:    {13, 5, 36, 0, -10, 7, 14, -85, 150, 190, false},
	Bolt:     {12, 0, 30, 8, 1, 3, 5, 30, 90, 30, false},
	Lunge:    {11, 10, 36, 6, 0, 7, 10, 50, 190, 150, true},
	Rise:     {5, 10, 28, 2, 6, 8, 9, 78, 260, 170, true},
	Push:     {7, 3, 30, 8, 0, 6, 8, 55, 260, 110, false},
}

func (m Move) spec() *moveSpec { return &moves[int(m)%len(moves)] }

// Shot is a fighter's projectile. Each has at most one in flight.
type Shot struct {
	Position fixed.Vec2
	Facing   int8
	Life     uint8 // frames left, or 0 if there is none
}

// ShotRadius is the size of a Shot.
const ShotRadius = 3 * one

func (s *Shot) fly() {
	if countDown(&s.Life); s.Life > 0 {
		s.Position.X += fixed.Num(s.Facing) * 3 * one
	}
}

func (t turn) normal(way direction) Move {
	ground, air := Jab, Spin
	switch {
	case way.y > 0:
		ground, air = Uppercut, Flip
	case way.y < 0:
		ground, air = Sweep, Stomp
	case way.x == t.Facing:
		ground, air = Smash, Kick
	case way.x != 0:
		ground, air = Smash, BackKick
	}
	if !t.Grounded {
		return air
	}
	if way.x != 0 {
		t.Facing = way.x
	}
	return ground
}

func (t turn) special() Move {
	if t.stick.X != 0 {
		t.Facing = int8(t.stick.X.Sign())
	}
	switch {
	case t.stick.Y > one/2:
		return Rise
	case t.way.x != 0:
		return Lunge
	}
	return Bolt
}

func (t turn) attack(move Move) {
	t.Move, t.Struck = move, 0
	t.begin(Attacking, move.spec().length)
}

// swing does what a move does besides its hitbox.
func (t turn) swing() {
	spec := t.Move.spec()
	if t.Age == spec.startup {
		t.emit(EffectSwing, int(t.Move))
	}
	switch {
	case t.Move == Bolt && t.Age == spec.startup:
		t.Shot = Shot{Position: t.reach(spec), Facing: t.Facing, Life: 45}
	case t.Move == Rise && t.Age == spec.startup:
		t.Velocity, t.Launch, t.Grounded = fixed.Vec2{X: t.stick.X.Mul(runSpeed), Y: 39 * one / 10}, fixed.Vec2{}, false
	case t.Move == Lunge && t.Age <= spec.startup+spec.active:
		t.Velocity = fixed.Vec2{}
		if t.Age >= spec.startup && t.Age < spec.startup+spec.active {
			t.Velocity.X = fixed.Num(t.Facing) * 45 * one / 10
		}
	}
}

func (f *Fighter) reach(spec *moveSpec) fixed.Vec2 {
	return f.Centre().Add(fixed.Vec2{X: fixed.Int(spec.x * int(f.Facing)), Y: fixed.Int(spec.y)})
}

// Hitbox returns the circle that the fighter's attack covers, and whether it hurts on
// this frame. The radius is 0 when there is no attack.
func (f *Fighter) Hitbox() (centre fixed.Vec2, radius fixed.Num, active bool) {
	if f.Action != Attacking {
		return centre, 0, false
	}
	spec := f.Move.spec()
	return f.reach(spec), fixed.Int(spec.radius), f.Age >= spec.startup && f.Age < spec.startup+spec.active
}
