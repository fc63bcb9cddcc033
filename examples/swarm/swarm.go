// Package swarm is a big world with nothing to play: many walkers, which
// clients only watch. It shows that replication needs no work from the game,
// and it is the workload of `tickwire sim swarm`.
package swarm

import (
	"math"
	"math/rand/v2"

	"github.com/tickwire/tickwire"
)

// Size is the side of the square world.
const Size = 1024

const (
	speed      = 5  // units a second
	turnOdds   = 30 // a walker turns on one tick in this many
	healthOdds = 100
	edge       = Size - 1.0/64
)

// Walker is one entity. It takes 52 bits in full, and its velocity is no part of it.
type Walker struct {
	X, Y    float32 `wire:"range=0..<1024,step=1/64,pos"`
	Heading float32 `wire:"angle"`
	Health  uint8   `wire:"range=0..127"`
	Weapon  uint8   `wire:"range=0..15"`
	Crouch  bool
}

// The game's declarations.
var (
	Game    = tickwire.NewGame("swarm")
	Walkers = tickwire.Entity[Walker](Game, "walker")
)

// Swarm moves the walkers of one room.
type Swarm struct {
	// IDs lists the walkers, which are never removed.
	IDs []tickwire.ID
	// Stopped holds everything still.
	Stopped bool

	rand   *rand.Rand
	movers []mover
	spare  float64 // the part of a health change carried to the next tick
}

type mover struct {
	id     tickwire.ID
	dx, dy float32
}

// Populate fills a room with walkers, of which a random half move.
func Populate(room *tickwire.Room, walkers int) *Swarm {
	s := &Swarm{rand: room.Rand()}
	for _, rank := range s.rand.Perm(walkers) {
		w := Walker{
			X: s.rand.Float32() * edge, Y: s.rand.Float32() * edge,
			Health: uint8(s.rand.IntN(128)), Weapon: uint8(s.rand.IntN(16)), Crouch: s.rand.IntN(2) == 0,
		}
		var m mover
		m.face(&w, s.randomHeading())
		m.id = Walkers.Spawn(room, w)
		if s.IDs = append(s.IDs, m.id); rank < walkers/2 {
			s.movers = append(s.movers, m)
		}
	}
	room.OnTick(s.tick)
	return s
}

func (s *Swarm) randomHeading() float64 { return (2*s.rand.Float64() - 1) * math.Pi }

func (m *mover) face(w *Walker, heading float64) {
	sin, cos := math.Sincos(heading)
	w.Heading, m.dx, m.dy = float32(heading), float32(speed*cos), float32(speed*sin)
}

func (s *Swarm) tick(step *tickwire.Step) {
	if s.Stopped {
		return
	}
	for i := range s.movers {
		m := &s.movers[i]
		w := Walkers.Get(step, m.id)
		if s.rand.IntN(turnOdds) == 0 {
			m.face(w, s.randomHeading())
		}
		x, y := w.X+float32(m.dx*step.Dt), w.Y+float32(m.dy*step.Dt)
		if w.X, w.Y = max(0, min(x, edge)), max(0, min(y, edge)); w.X != x || w.Y != y {
			m.face(w, math.Atan2(float64(Size/2-y), float64(Size/2-x)))
		}
	}
	for s.spare += float64(len(s.IDs)) / healthOdds; s.spare >= 1; s.spare-- {
		w := Walkers.Get(step, s.IDs[s.rand.IntN(len(s.IDs))])
		w.Health = (w.Health + 1 + uint8(s.rand.IntN(127))) % 128
	}
}
