package schema

import (
	"errors"
	"math"
)

// A quaternion or unit vector is sent without its largest component, which
// follows from the others. None of those can exceed the square root of a half.
const componentLimit = math.Sqrt2 / 2

// unit holds the cells of a scalar or of a group, in either form.
type unit = [4]uint64

func (g *grid) initGroup(c *Cell) error {
	if !c.Kind.IsFloat() || c.Ranged || c.Angle {
		return errors.New("quat and unit apply to floats that are not angles and have no range")
	}
	g.method, g.bits, g.min, g.max = groupMember, c.Bits, -1, 1
	if c.Part == c.Group.Size()-1 {
		g.bits = 2
		if c.Group == Unit3 {
			g.bits = 3
		}
	} else if c.Bits < 4 || c.Bits > 20 {
		return errors.New("quat and unit take from 4 to 20 bits for each component")
	}
	g.top = lowBits(g.bits)
	// One code is spare, so that zero is exact. It marks the zero vector.
	g.first = -int64(g.top / 2)
	g.step, g.perUnit = componentLimit/float64(g.top/2), float64(g.top/2)/componentLimit
	return nil
}

// quantizeGroup normalises and quantises the group whose cells have grids gs.
func quantizeGroup(gs []grid, exact unit) (q unit, clamped int) {
	var v vector
	largest := 0
	for i := range gs {
		if v[i] = gs[i].float(exact[i]); math.Abs(v[i]) > math.Abs(v[largest]) {
			largest = i
		}
	}
	length := math.Sqrt(v.dot(v))
	if !(length > 1e-12 && length < 1e12) {
		if length != 0 {
			clamped = 1
		}
		return unit{gs[0].top}, clamped
	}
	if math.Abs(length-1) > 0.01 {
		clamped = 1
	}
	for i := range v {
		v[i] /= length
	}
	// Rounding can make another component the largest. A value that was
	// restored from that choice must keep it, or it would drift on each pass.
	for i := range gs {
		if i != largest && math.Abs(v[largest])-math.Abs(v[i]) < 4*gs[0].step {
			if q = leaveOut(gs, v, i); restoreGroup(gs, q) == exact {
				return q, clamped
			}
		}
	}
	return leaveOut(gs, v, largest), clamped
}

func leaveOut(gs []grid, v vector, omitted int) (q unit) {
	last := len(gs) - 1
	q[last] = uint64(omitted)
	if v[omitted] < 0 {
		if len(gs) == 4 {
			v = v.scale(-1) // the same rotation
		} else {
			q[last] += uint64(len(gs))
		}
	}
	next := 0
	for i := range gs {
		if i != omitted {
			g := &gs[next]
			q[next] = min(uint64(max(g.nearest(v[i])-g.first, 0)), g.top-1)
			next++
		}
	}
	return q
}

// restoreGroup gives the zero vector or one of length 1, whatever q is.
func restoreGroup(gs []grid, q unit) (exact unit) {
	if q[0] >= gs[0].top {
		return exact
	}
	size := uint64(len(gs))
	choice := min(q[size-1], gs[size-1].top, 2*size-1)
	omitted := int(choice % size)
	var v vector
	next := 0
	for i := range gs {
		if i != omitted {
			v[i] = gs[next].point(min(q[next], gs[next].top-1))
			next++
		}
	}
	if sum := v.dot(v); sum > 1 {
		v = v.normalized()
	} else if v[omitted] = math.Sqrt(1 - sum); choice >= size {
		v[omitted] = -v[omitted]
	}
	for i := range gs {
		exact[i] = gs[i].exact(v[i])
	}
	return exact
}
