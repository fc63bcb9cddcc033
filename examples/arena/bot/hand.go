package bot

import (
	"math"
	"math/rand/v2"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
)

// Style is how a bot aims. The cheats exist to test the server's aim statistics.
type Style uint8

const (
	// Honest is a model of a person: it reacts after 180 to 350 ms, swings to the
	// target, follows it imperfectly, and wavers.
	Honest Style = iota
	// Snapping is on its target the moment that there is one.
	Snapping
	// Locking reacts and swings like a person, and then never loses its target.
	Locking
	// Assisted is Honest with half the reaction time and half the error.
	Assisted
)

// handStep is the longest that a hand moves in one go, in seconds. A longer frame takes
// several, or else a slow frame rate would make the hand quicker than a person's.
const handStep = 0.02

// hand moves a bot's crosshair.
type hand struct {
	style Style
	// reaction is in seconds, agility is how many times a second the gap to the target
	// would be closed, and tremor is in radians.
	reaction, agility, tremor float64

	angle, waver float64
	target       tickwire.ID
	// watched is for how long the target has been in sight, and bearing where it was.
	watched, bearing float64
	// drift is how fast the hand believes that the target is moving.
	drift  float64
	locked bool
}

func newHand(random *rand.Rand, style Style) hand {
	h := hand{
		style:    style,
		reaction: between(random, 0.18, 0.35), agility: between(random, 7, 16), tremor: between(random, 0.025, 0.07),
	}
	if style == Assisted {
		h.reaction, h.tremor = h.reaction/2, h.tremor/2
	}
	return h
}

// aim moves the crosshair, towards the idle angle if there is no enemy in sight, and
// reports whether it is time to shoot.
func (h *hand) aim(random *rand.Rand, dt float64, v *View, idle float64) bool {
	enemy := h.choose(v)
	if enemy == nil {
		h.target = 0
		h.swing(idle, 4, dt)
		return false
	}
	to := enemy.At().Sub(v.Self.At())
	bearing, size := angle(to), math.Atan2(arena.PlayerRadius, to.Len())
	if enemy.ID != h.target {
		h.target, h.watched, h.bearing, h.drift, h.locked = enemy.ID, min(handStep-dt, 0), bearing, 0, false
	}
	if h.watched += dt; h.style == Snapping || h.locked {
		h.angle = bearing
		return true
	}
	// It takes a reaction time to notice that the target has changed its pace.
	h.drift += (turnTo(h.bearing, bearing) - h.drift*dt) / max(h.reaction, dt)
	if h.bearing = bearing; h.watched < h.reaction {
		return false
	}
	dt = min(dt, h.watched-h.reaction+handStep)
	const steadying = 4 // a second
	h.waver += h.tremor*math.Sqrt(2*steadying*dt)*random.NormFloat64() - h.waver*min(steadying*dt, 1)
	h.angle += h.drift * dt
	h.swing(bearing+h.waver, h.agility, dt)
	off := math.Abs(turnTo(h.angle, bearing))
	h.locked = h.style == Locking && off < size
	return off < size+0.08
}

// choose keeps to the present target while it is in sight, or else takes the nearest.
func (h *hand) choose(v *View) (enemy *Other) {
	nearest := float64(arena.Range)
	for i := range v.Others {
		other := &v.Others[i]
		distance := other.At().Sub(v.Self.At()).Len()
		if other.ID == h.target && distance < arena.Range {
			distance = 0
		}
		if other.Team != v.Self.Team && other.Health > 0 && distance < nearest && v.Level.Clear(v.Self.At(), other.At()) {
			enemy, nearest = other, distance
		}
	}
	return enemy
}

func (h *hand) swing(to, rate, dt float64) {
	for ; dt > 0; dt -= handStep {
		h.angle = math.Remainder(h.angle+turnTo(h.angle, to)*(rate*min(dt, handStep)), 2*math.Pi)
	}
}

func turnTo(from, to float64) float64 { return math.Remainder(to-from, 2*math.Pi) }
