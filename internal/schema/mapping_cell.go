package schema

import "math"

// cellPair is a number that both schemas of a Mapping have.
type cellPair struct {
	from, to ref
	name     string // as a Misfit gives it
	// scale is what an angle is multiplied by, and 1 for any other number.
	scale float64
	// fixed says that it is a fixed.Num, and owner that only an owner is sent the source's.
	fixed, owner bool
}

func (m *pairing) convertCell(p *cellPair, exact uint64, report func(Misfit)) uint64 {
	if p.owner && exact == 0 {
		return 0 // as it is when hidden, whatever its range
	}
	from, to := m.from.cell(p.from), m.to.cell(p.to)
	converted, held := convertNumber(from, to, exact, p.scale)
	inside, clamped := m.to[p.to.part].grids[p.to.index].clamp(converted)
	if held && clamped == 0 || report == nil {
		return inside
	}
	misfit := Misfit{Path: p.name, Problem: FloatOutOfRange, Value: from.Float(exact), Nearest: to.Float(inside)}
	switch {
	case p.fixed:
		misfit.Value /= fixedOne
		misfit.Nearest /= fixedOne
	case !to.Kind.IsFloat():
		misfit.Problem = IntegerOutOfRange
	case held && math.Abs(misfit.Value-misfit.Nearest) <= math.Abs(misfit.Nearest)*0x1p-23:
		return inside // one end of a range, as a float32 and as a float64
	}
	report(misfit)
	return inside
}

// convertNumber returns the nearest that another Go type holds, and whether that is the same number.
func convertNumber(from, to *Cell, exact uint64, scale float64) (_ uint64, held bool) {
	switch {
	case scale != 1 && to.Kind.IsFloat():
		return to.Exact(from.Float(exact) * scale), true
	case scale != 1: // an integer angle's bits are a share of a turn
		return exact << (64 - from.ExactBits) >> (64 - to.ExactBits), true
	case from.Kind == to.Kind && from.ExactBits == to.ExactBits:
		return exact, true
	case to.Kind.IsFloat():
		v := from.Float(exact)
		if to.Kind == Float32 && finite(v) && math.Abs(v) > math.MaxFloat32 {
			return to.Exact(math.Copysign(math.MaxFloat32, v)), false
		}
		return to.Exact(v), true
	}
	mask := lowBits(to.ExactBits)
	least, most := int64(0), mask
	if to.Kind == Int {
		most = mask >> 1
		least = -int64(most) - 1
	}
	if v := from.signed(exact); from.Kind == Int && v < 0 {
		return uint64(max(v, least)) & mask, v >= least
	}
	return min(exact, most), exact <= most
}

// ends returns the exact forms of the least and the most that a cell may hold.
func (c *Cell) ends() [2]uint64 {
	switch {
	case c.Ranged:
		return [...]uint64{c.Exact(c.Min), c.Exact(c.Max)}
	case c.Kind == Float32:
		return [...]uint64{c.Exact(-math.MaxFloat32), c.Exact(math.MaxFloat32)}
	}
	return [...]uint64{c.Exact(-math.MaxFloat64), c.Exact(math.MaxFloat64)}
}

// angleScale converts between angles whose turns differ, as degrees and radians do.
func angleScale(from, to *Cell) float64 {
	if !from.Angle || !to.Angle {
		return 1
	}
	_, was := from.turn()
	_, is := to.turn()
	if scale := is / was; scale < 0.999 || scale > 1.001 { // games spell pi to different lengths
		return scale
	}
	return 1
}
