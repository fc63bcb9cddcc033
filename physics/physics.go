// Package physics is a 2D rigid-body solver for tickwire.Simulate, built on Chipmunk2D.
//
// A step depends only on the bodies that it is given. No impulse is carried over from the step
// before, bodies are taken in the order of their ids, and each group of touching bodies is solved
// alone. So a client gets the server's result after any rollback, though it sees only part of the world.
//
// # Another solver
//
// To use another solver in [tickwire.Simulate], do as solver.go does:
//
//   - Load every body from its entity on each step, on the server too. Velocities must be fields.
//   - Clear what the solver keeps: cached contacts and impulses, sleep timers, and the broad phase,
//     whose shape decides the order of contacts.
//   - Add the bodies in the order of their ids.
//   - Solve each group of touching bodies alone, or bodies that a client cannot see will change that order too.
//   - Look for package variables. Rooms run at once, so even a counter of ids is a data race.
//
// A space may keep what follows from the entities, such as an index, and rebuild it in [tickwire.Simulation.OnLoad].
package physics

import (
	"fmt"
	"math"
	"slices"

	"github.com/tickwire/tickwire/wire"
)

// Float is the type of a game's coordinates.
type Float interface{ ~float32 | ~float64 }

// Shape is a body's form and material.
type Shape struct {
	// Width and Height make a box about the body's position, and Radius rounds it outward.
	// With no Width and Height, Radius makes a circle.
	Width, Height, Radius float64
	// Mass is zero for what nothing can push: a wall, or a platform that keeps its own velocity.
	Mass float64
	// Friction and Bounce run from 0 to 1. A contact takes the product of its two shapes' values.
	Friction, Bounce float64
	// Drag is the speed that the body loses in a second, as to the floor of a game seen from above.
	Drag float64
}

// Body points at the fields of an entity, which a step reads and then writes.
type Body[F Float] struct {
	ID           wire.ID
	Shape        Shape
	X, Y, VX, VY *F
	// Angle is in radians, and Spin in radians a second. With no Spin the body does not turn.
	Angle, Spin *F
}

// Contact is a touch between two bodies in the last step. A wall's ID is zero.
type Contact struct {
	A, B wire.ID
	// NormalX and NormalY point from A to B.
	NormalX, NormalY float64
	// Impulse is the momentum that passed between them.
	Impulse float64
}

// Space solves one room's or one client's bodies. Its zero value is ready, with no gravity.
type Space[F Float] struct {
	// GravityX and GravityY accelerate every body that has mass.
	GravityX, GravityY float64
	// Iterations is how often the solver goes over the contacts. The default is 10, or 50
	// under gravity. A tall stack needs more.
	Iterations int

	bodies   []body
	fields   []Body[F]
	grids    []grid
	islands  islands
	solver   solver
	contacts []Contact
}

// Add puts a body into the next step. It panics on a shape with no size or a negative mass, or
// if X, Y, VX or VY is nil.
func (s *Space[F]) Add(b Body[F]) {
	if b.X == nil || b.Y == nil || b.VX == nil || b.VY == nil || b.Spin != nil && b.Angle == nil {
		panic(fmt.Sprintf("physics: body %d needs X, Y, VX and VY, and Angle if it has Spin", b.ID))
	}
	m := motion{read(b.X), read(b.Y), read(b.Angle), read(b.VX), read(b.VY), read(b.Spin)}
	s.add(body{state: state{b.ID, b.Shape, m, b.Spin != nil}, fields: len(s.fields)})
	s.fields = append(s.fields, b)
}

// AddWall puts a box that never moves into the next step. It has a Friction and a Bounce of 1,
// so those of what touches it decide.
func (s *Space[F]) AddWall(left, bottom, right, top float64) {
	shape := Shape{Width: right - left, Height: top - bottom, Friction: 1, Bounce: 1}
	s.add(body{state: state{shape: shape, motion: motion{x: (left + right) / 2, y: (bottom + top) / 2}}, fields: -1})
}

func (s *Space[F]) add(b body) {
	shape := b.shape
	box, circle := shape.Width > 0 && shape.Height > 0, shape.Width == 0 && shape.Height == 0 && shape.Radius > 0
	if !box && !circle || !(shape.Radius >= 0 && shape.Mass >= 0) {
		panic(fmt.Sprintf("physics: body %d needs a Width and a Height or a Radius, and no negative Mass; it has %+v", b.id, shape))
	}
	b.from, b.bounds = b.motion, b.measure()
	b.reach = 1
	s.bodies = append(s.bodies, b)
}

// read takes what is missing or not finite as zero.
func read[F Float](field *F) float64 {
	if field == nil || !(math.Abs(float64(*field)) <= math.MaxFloat64) {
		return 0
	}
	return float64(*field)
}

// Step moves the bodies that have been added by dt seconds, writes their fields, and empties the space.
func (s *Space[F]) Step(dt float32) {
	slices.SortFunc(s.bodies, compareBodies)
	s.bodies = slices.Compact(s.bodies) // several bodies may have asked for one tile
	seconds := float64(dt)
	for i := range s.bodies {
		s.bodies[i].accelerate(s.GravityX, s.GravityY, seconds)
	}
	s.contacts = s.contacts[:0]
	for island := range s.islands.find(s.bodies) {
		solved := s.solver.solve(s.bodies, island, s.settings(seconds))
		for i, m := range island {
			if b := &s.bodies[m.body]; b.shape.Mass > 0 {
				b.motion = solved.after[i]
			}
		}
		s.contacts = append(s.contacts, solved.contacts...)
	}
	for i := range s.bodies {
		if b := &s.bodies[i]; b.fields >= 0 && !s.islands.solved(i) {
			b.coast(seconds)
		}
	}
	s.sweep()
	for i := range s.bodies {
		if b := &s.bodies[i]; b.fields >= 0 {
			s.fields[b.fields].write(b.motion)
		}
	}
	clear(s.grids)
	s.grids = s.grids[:0]
	clear(s.fields)
	s.bodies, s.fields = s.bodies[:0], s.fields[:0]
}

func (s *Space[F]) settings(dt float64) settings {
	with := settings{dt: dt, iterations: 10, restSpeed: length(s.GravityX, s.GravityY) * dt / 10}
	if s.Iterations > 0 {
		with.iterations = s.Iterations
	} else if with.restSpeed > 0 {
		with.iterations = 50
	}
	return with
}

// Contacts returns those of the last step. They are valid until the next.
func (s *Space[F]) Contacts() []Contact { return s.contacts }

func (b *Body[F]) write(m motion) {
	*b.X, *b.Y = F(m.x), F(m.y)
	*b.VX, *b.VY = F(m.vx), F(m.vy)
	if b.Spin != nil {
		*b.Angle, *b.Spin = F(math.Remainder(m.angle, 2*math.Pi)), F(m.spin)
	}
}
