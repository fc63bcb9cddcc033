package bot

import (
	"math"
	"math/rand/v2"

	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/ray"
)

// Brain decides one player's inputs. It is plain data, so that a room can save it.
type Brain struct {
	source rand.PCG
	hand   hand
	// x and y are the keys held, for another walking seconds.
	x, y    int8
	walking float64
}

// NewBrain returns a brain whose seed decides its skill and its choices.
func NewBrain(seed uint64, style Style) *Brain {
	b := &Brain{source: *rand.NewPCG(seed, 0xa7e4a)}
	b.hand = newHand(rand.New(&b.source), style)
	return b
}

// Think returns the input for a view, dt seconds after the last.
func (b *Brain) Think(dt float64, v *View) (in arena.Controls) {
	if v.Self.Health == 0 {
		b.hand.target = 0
		return arena.Controls{Aim: float32(b.hand.angle)}
	}
	dt = min(dt, 0.25)
	random := rand.New(&b.source)
	if b.walking -= dt; b.walking <= 0 {
		b.walking = between(random, 0.7, 1.3)
		b.turn(random, v)
		in.Dash = random.IntN(5) == 0
	}
	in.X, in.Y = b.x, b.y
	ready := b.hand.aim(random, dt, v, angle(ray.Vec2{X: float64(b.x), Y: float64(b.y)}))
	in.Aim = float32(b.hand.angle)
	// Nobody clicks on the very frame that the rifle is ready.
	in.Fire = ready && v.Self.FireWait == 0 && v.Self.Ammo > 0 && (b.hand.style != Honest || random.Float64() < 8*dt)
	in.Launch = ready && v.Self.RocketWait == 0 && random.Float64() < dt
	return in
}

// turn picks the direction of the eight that gets nearest to where the bot wants to be.
func (b *Brain) turn(random *rand.Rand, v *View) {
	at, ball := v.Self.At(), v.Ball.At()
	want := ray.Vec2{X: random.Float64() * arena.Width, Y: random.Float64() * arena.Height}
	if random.IntN(4) > 0 {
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
		if merit := way.Direction.Dot(want.Sub(at).Unit()) + 1.5*room + 0.2*random.Float64(); merit > best {
			best, b.x, b.y = merit, keys[0], keys[1]
		}
	}
}

func between(random *rand.Rand, low, high float64) float64 { return low + (high-low)*random.Float64() }

func angle(v ray.Vec2) float64 { return math.Atan2(v.Y, v.X) }
