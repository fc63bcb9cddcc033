package physics

import "math"

// The solver sees only bodies that overlap at the start of a step. This file stops a fast one
// just inside what lies on its path, so that the next step has a contact to solve.

// maxSamples bounds the places that are tried along one path.
const maxSamples = 1024

// thickness is the body's least width.
func (b *state) thickness() float64 { return min(b.shape.Width, b.shape.Height) + 2*b.shape.Radius }

// partWay returns the body as it is a fraction of the way through the step.
func (b *body) partWay(fraction float64) state {
	at := b.state
	at.x = b.from.x + float64((b.x-b.from.x)*fraction)
	at.y = b.from.y + float64((b.y-b.from.y)*fraction)
	at.angle = b.from.angle + float64((b.angle-b.from.angle)*fraction)
	return at
}

func (b *body) moved() (x, y float64) { return b.x - b.from.x, b.y - b.from.y }

// sweep runs once the bodies have moved.
func (s *Space[F]) sweep() {
	added := len(s.bodies)
	for i := range added {
		if b := &s.bodies[i]; b.shape.Mass > 0 && length(b.moved()) > b.thickness()/2 {
			s.addTilesAlong(*b)
			for j := range s.bodies {
				s.stopAtImpact(&s.bodies[i], &s.bodies[j])
			}
			s.bodies = s.bodies[:added]
		}
	}
	for i := range s.bodies {
		if b := &s.bodies[i]; b.reach < 1 && b.shape.Mass > 0 {
			b.state = b.partWay(b.reach)
		}
	}
}

func (s *Space[F]) addTilesAlong(b body) {
	samples := min(math.Ceil(length(b.moved())/b.thickness()), maxSamples)
	for _, grid := range s.grids {
		for n := 1.0; n <= samples; n++ {
			from, to := b.partWay((n-1)/samples), b.partWay(n/samples)
			if samples == maxSamples {
				from = to // the box between them may hold any number of tiles
			}
			s.addTilesIn(from.measure().join(to.measure()), grid)
		}
	}
}

// stopAtImpact lowers the reach of two bodies that would pass each other's middle.
func (s *Space[F]) stopAtImpact(a, b *body) {
	ax, ay := a.moved()
	bx, by := b.moved()
	x, y := ax-bx, ay-by
	distance, thickness := length(x, y), a.thickness()+b.thickness()
	if distance <= thickness/2 {
		return
	}
	enterX, leaveX := crossing(b.bounds.left-a.bounds.right, b.bounds.right-a.bounds.left, x)
	enterY, leaveY := crossing(b.bounds.bottom-a.bounds.top, b.bounds.top-a.bounds.bottom, y)
	enter, leave := max(enterX, enterY, 0), min(leaveX, leaveY, 1)
	// A shallower overlap is a body that slides along another, or one that the solver has seen.
	deep := thickness / 16
	if !(enter < leave) || enter == 0 && s.solver.overlap(a.partWay(0), b.partWay(0)) > deep {
		return
	}
	stride := max(thickness/8/distance, (leave-enter)/maxSamples)
	for n := 1.0; n <= maxSamples; n++ {
		fraction := enter + float64(n*stride)
		if fraction > leave {
			return
		}
		if s.solver.overlap(a.partWay(fraction), b.partWay(fraction)) > deep {
			a.reach, b.reach = min(a.reach, fraction), min(b.reach, fraction)
			return
		}
	}
}

// crossing returns the fractions of a move between which it is from low to high.
func crossing(low, high, move float64) (enter, leave float64) {
	switch {
	case move != 0:
		return min(low/move, high/move), max(low/move, high/move)
	case low <= 0 && high >= 0:
		return 0, 1
	}
	return 1, 0
}

func (b bounds) join(other bounds) bounds {
	return bounds{min(b.left, other.left), min(b.bottom, other.bottom), max(b.right, other.right), max(b.top, other.top)}
}
