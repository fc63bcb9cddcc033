package physics

import (
	"cmp"
	"math"

	"github.com/tickwire/tickwire/wire"
)

// body is one for the length of a step.
type body struct {
	state
	// from and bounds are as of the step's start, and reach is how much of its move it may make.
	from   motion
	bounds bounds
	reach  float64
	fields int // its place among the Space's, or -1 for a wall
}

// state is all of a body that a solve depends on.
type state struct {
	id    wire.ID
	shape Shape
	motion
	turns bool
}

type motion struct{ x, y, angle, vx, vy, spin float64 }

type bounds struct{ left, bottom, right, top float64 }

func (b *state) measure() bounds {
	shape := b.shape
	sin, cos := math.Sincos(b.angle)
	x := (math.Abs(float64(shape.Width*cos))+math.Abs(float64(shape.Height*sin)))/2 + shape.Radius
	y := (math.Abs(float64(shape.Width*sin))+math.Abs(float64(shape.Height*cos)))/2 + shape.Radius
	return bounds{b.x - x, b.y - y, b.x + x, b.y + y}
}

// compareBodies orders bodies by id, and walls, which have none, by place.
func compareBodies(a, b body) int {
	if a.id != b.id {
		return cmp.Compare(a.id, b.id)
	}
	p, q := a.bounds, b.bounds
	return cmp.Or(cmp.Compare(p.left, q.left), cmp.Compare(p.bottom, q.bottom), cmp.Compare(p.right, q.right), cmp.Compare(p.top, q.top))
}

func (b *body) accelerate(gravityX, gravityY, dt float64) {
	if b.shape.Mass == 0 {
		return
	}
	b.vx += float64(gravityX * dt)
	b.vy += float64(gravityY * dt)
	if loss := b.shape.Drag * dt; loss > 0 {
		kept := slowed(length(b.vx, b.vy), loss)
		b.vx, b.vy = float64(b.vx*kept), float64(b.vy*kept)
		b.spin *= slowed(math.Abs(b.spin)*b.arm(), loss)
	}
}

// arm turns a spin into the speed of a typical point, half way to the body's edge.
func (b *state) arm() float64 { return length(b.shape.Width, b.shape.Height)/4 + b.shape.Radius/2 }

// speedTo returns how fast the body moves to reach a place in dt.
func (b *state) speedTo(next motion, dt float64) float64 {
	return (length(next.x-b.x, next.y-b.y) + float64(math.Abs(next.angle-b.angle)*b.arm())) / dt
}

func length(x, y float64) float64 { return math.Sqrt(float64(x*x) + float64(y*y)) }

// slowed returns the share of a speed that is left after a loss. It reaches zero, so that a body
// comes to rest and costs no bytes.
func slowed(speed, loss float64) float64 {
	if speed <= loss {
		return 0
	}
	return 1 - loss/speed
}

func (m *motion) stopped() motion { return motion{x: m.x, y: m.y, angle: m.angle} }

func (m *motion) coast(dt float64) {
	m.x += float64(m.vx * dt)
	m.y += float64(m.vy * dt)
	m.angle += float64(m.spin * dt)
}
