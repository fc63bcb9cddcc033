package bot

import (
	"math"
	"math/rand/v2"

	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/ray"
)

// Brain decides one player's inputs.
type Brain struct {
	random *rand.Rand
	hand   hand
	// x and y are the keys held, for another walking seconds.
	x, y    int8
	walking float64
}

// NewBrain returns a brain whose seed decides its skill and its choices.
func NewBrain(seed uint64, style Style) *Brain {
	b := &Brain{random: rand.New(rand.NewPCG(seed, 0xa7e4a))}
	b.hand = newHand(b.random, style)
	return b
}

// Think returns the input for a view, dt seconds after the last.
func (b *Brain) Think(dt float64, v *View) (in arena.Controls) {
	if v.Self.Health == 0 {
		b.hand.target = 0
		return arena.Controls{Aim: float32(b.hand.angle)}
	}
	dt = min(dt, 0.25)
	if b.walking -= dt; b.walking <= 0 {
		b.walking = between(b.random, 0.7, 1.3)
		b.turn(v)
		in.Dash = b.random.IntN(5) == 0
	}
	in.X, in.Y = b.x, b.y
	ready := b.hand.aim(dt, v, angle(ray.Vec2{X: float64(b.x), Y: float64(b.y)}))
	in.Aim = float32(b.hand.angle)
	// Nobody clicks on the very frame that the rifle is ready.
	in.Fire = ready && v.Self.FireWait == 0 && v.Self.Ammo > 0 && (b.hand.style != Honest || b.random.Float64() < 8*dt)
	in.Launch = ready && v.Self.RocketWait == 0 && b.random.Float64() < dt
	return in
}

// turn picks the direction of the eight that gets nearest to where the bot wants to be.
func (b *Brain) turn(v *View) {
	at, ball := v.Self.At(), v.Ball.At()
	want := ray.Vec2{X: b.random.Float64() * arena.Width, Y: b.random.Float64() * arena.Height}
	if b.random.IntN(4) > 0 {
		goal := v.Level.Goals[1-v.Self.Team]
		forward := goal.Low.Add(goal.High).Scale(0.5).Sub(ball).Unit()
		// From the wrong side it goes round the ball, and from the right side through it.
		if want = ball.Sub(forward.Scale(90)); ball.Sub(at).Unit().Dot(forward) > 0.5 {
			want = ball
		}
	}
	best := math.Inf(-1)
	for _, keys := range [...][2]int8{{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}} {
		way := ray.Ray2{Origin: at, Direction: ray.Vec2{X: float64(keys[0]), Y: float64(keys[1])}.Unit()}
		room := v.Level.Reach(way, arena.RunSpeed) / arena.RunSpeed
		if merit := way.Direction.Dot(want.Sub(at).Unit()) + 1.5*room + 0.2*b.random.Float64(); merit > best {
			best, b.x, b.y = merit, keys[0], keys[1]
		}
	}
}

func between(random *rand.Rand, low, high float64) float64 { return low + (high-low)*random.Float64() }

func angle(v ray.Vec2) float64 { return math.Atan2(v.Y, v.X) }
