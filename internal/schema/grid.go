package schema

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
)

// Every product in this package that feeds a sum is wrapped in float64(). That
// forbids a fused multiply-add, which rounds differently and which only some
// processors have.

const (
	maxSteps   = 1 << 48 // leaves float64 a few bits to round with
	maxInteger = 1 << 53 // the largest bound that a float64 holds exactly
)

type method uint8

const (
	wholeInteger method = iota
	rangedInteger
	wholeFloat
	steppedFloat
	angleFloat
	groupMember
)

// grid converts one cell between its exact and quantised forms.
type grid struct {
	method method
	single bool   // float32
	finite bool   // an infinity becomes zero, and not the nearest end
	bits   int    // of the quantised form
	top    uint64 // the largest quantised form

	// Integers are compared with the sign bit flipped, which orders them as unsigned.
	flip, low, high, stride uint64

	// A quantised q stands for origin + (first+q)*step.
	min, max              float64
	origin, step, perUnit float64
	first                 int64
	atBottom, atTop       float64
}

// newGrid checks a cell's description, which may come from the network.
func newGrid(c *Cell) (grid, error) {
	g := grid{single: c.Kind == Float32, bits: c.ExactBits, top: lowBits(c.ExactBits)}
	if c.Ranged && (!(c.Min < c.Max) || math.IsInf(c.Max-c.Min, 0)) {
		return g, fmt.Errorf("range %v..%v must be finite, with its low end first", c.Min, c.Max)
	}
	var err error
	switch {
	case c.Group != Alone:
		err = g.initGroup(c)
	case c.Kind.IsFloat():
		err = g.initFloat(c)
	default:
		err = g.initInteger(c)
	}
	return g, err
}

func (g *grid) initInteger(c *Cell) error {
	if c.Kind == Int {
		g.flip = 1 << (c.ExactBits - 1)
	}
	if !c.Ranged {
		return nil
	}
	if c.Angle {
		return errors.New("an integer angle makes one turn over its whole type, so it takes no range or bits; use a float")
	}
	for _, v := range [...]float64{c.Min, c.Max, c.Step} {
		if v != math.Trunc(v) || math.Abs(v) > maxInteger {
			return fmt.Errorf("an integer's range and step must be whole numbers within ±2^53, and %v is not", v)
		}
	}
	if c.Float(c.Exact(c.Min)) != c.Min || c.Float(c.Exact(c.Max)) != c.Max {
		return fmt.Errorf("range %v..%v does not fit in %v%d", c.Min, c.Max, c.Kind, c.ExactBits)
	}
	if c.Step < 1 || math.Mod(c.Min, c.Step) != 0 || math.Mod(c.Max, c.Step) != 0 {
		return fmt.Errorf("both ends of range %v..%v must be multiples of step %v", c.Min, c.Max, c.Step)
	}
	g.method = rangedInteger
	g.low, g.high, g.stride = c.Exact(c.Min)^g.flip, c.Exact(c.Max)^g.flip, uint64(c.Step)
	g.top = (g.high - g.low) / g.stride
	g.bits = bits.Len64(g.top)
	return nil
}

func (g *grid) initFloat(c *Cell) error {
	g.method, g.min, g.max = wholeFloat, math.Inf(-1), math.Inf(1)
	if !c.Ranged {
		if c.Step != 0 || c.Angle {
			return errors.New("a float needs a range to go with its step or bits, such as range=0..100")
		}
		return nil
	}
	g.min, g.max = g.float(g.exact(c.Min)), g.float(g.exact(c.Max))
	if math.IsInf(g.max-g.min, 0) || g.min == g.max {
		return fmt.Errorf("range %v..%v does not fit in a float32", c.Min, c.Max)
	}
	if c.Step == 0 && !c.Angle {
		return nil
	}
	if steps := (c.Max - c.Min) / c.Step; !(steps >= 1 && steps <= maxSteps) || c.Step < 1e-30 {
		return fmt.Errorf("step %v must divide range %v..%v into between 1 and 2^48 parts", c.Step, c.Min, c.Max)
	}
	g.step, g.perUnit = c.Step, 1/c.Step
	if whole := math.Round(g.perUnit); math.Abs(whole-g.perUnit) < float64(whole*1e-15) {
		g.perUnit = whole // so that 7 steps of 0.01 are the number that 0.07 parses to
	}
	if c.Min > 0 || c.Max < 0 {
		g.origin = c.Min
	}
	g.first = g.nearest(c.Min)
	if c.Angle {
		turn := uint64(math.Round((c.Max - c.Min) / c.Step))
		if turn < 2 || turn > 1<<32 || turn&(turn-1) != 0 {
			return errors.New("an angle takes from 1 to 32 bits")
		}
		g.method, g.top = angleFloat, turn-1
	} else {
		g.method, g.top = steppedFloat, uint64(g.nearest(c.Max)-g.first)
		g.atBottom, g.atTop = g.end(0, c.Min), g.end(g.top, c.Max)
	}
	if g.bits = bits.Len64(g.top); g.bits == 0 || g.bits > c.ExactBits {
		return fmt.Errorf("step %v needs %d bits, and a %v has %d; change the step or leave it out", c.Step, g.bits, c.Kind, c.ExactBits)
	}
	return nil
}

// refuseInfinity narrows a float with no range to the finite numbers.
func (g *grid) refuseInfinity() {
	if g.method == wholeFloat && math.IsInf(g.max, 1) {
		g.finite = true
		g.min, g.max = -math.MaxFloat64, math.MaxFloat64
	}
}

// end returns the value of an outermost step: the range's own end, unless the
// step falls clearly short of it.
func (g *grid) end(q uint64, bound float64) float64 {
	if v := g.point(q); v == 0 || v >= g.min && v <= g.max && math.Abs(v-bound) > g.step/1024 {
		return v
	}
	return bound
}

func (g *grid) nearest(v float64) int64 {
	return int64(math.Floor(float64((v-g.origin)*g.perUnit) + 0.5))
}

func (g *grid) point(q uint64) float64 {
	steps := float64(g.first + int64(q))
	if g.step >= 1 {
		return g.origin + float64(steps*g.step)
	}
	return g.origin + steps/g.perUnit
}

func (g *grid) float(exact uint64) float64 {
	if g.single {
		return float64(math.Float32frombits(uint32(exact)))
	}
	return math.Float64frombits(exact)
}

func (g *grid) exact(v float64) uint64 {
	if g.single {
		return uint64(math.Float32bits(float32(v)))
	}
	return math.Float64bits(v)
}

// inside returns the value in range that stands in for v, which is outside it or NaN.
func (g *grid) inside(v float64) float64 {
	if math.IsNaN(v) || g.finite {
		v = 0
	}
	return min(max(v, g.min), g.max)
}

// holds is a quick test that clamp has nothing to do, small enough to inline.
func (g *grid) holds(exact uint64) bool {
	if g.method == rangedInteger {
		return (exact^g.flip)-g.low <= g.high-g.low
	}
	v := g.float(exact)
	return v >= g.min && v <= g.max
}

// lossless is a quick test that quantising an integer would not change it.
func (g *grid) lossless(exact uint64) bool {
	return g.method == wholeInteger || g.method == rangedInteger && g.stride == 1 && (exact^g.flip)-g.low <= g.high-g.low
}

// clamp brings an exact form into range, and returns 1 if that changed it.
func (g *grid) clamp(exact uint64) (uint64, int) {
	switch g.method {
	case rangedInteger:
		if v := exact ^ g.flip; v < g.low || v > g.high {
			return min(max(v, g.low), g.high) ^ g.flip, 1
		}
	case wholeFloat, steppedFloat:
		if v := g.float(exact); !(v >= g.min && v <= g.max) {
			return g.exact(g.inside(v)), 1
		}
	case angleFloat, groupMember:
		if v := g.float(exact); !(math.Abs(v) <= math.MaxFloat64) {
			return 0, 1
		}
	}
	return exact, 0
}

// quantize returns the quantised form of a cell that is in no group, and 1 if
// the value had to be clamped.
func (g *grid) quantize(exact uint64) (q uint64, clamped int) {
	switch g.method {
	case wholeInteger:
		return (exact ^ g.flip) & g.top, 0
	case rangedInteger:
		v := exact ^ g.flip
		if v < g.low || v > g.high {
			v, clamped = min(max(v, g.low), g.high), 1
		}
		if g.stride == 1 {
			return v - g.low, clamped
		}
		return (v - g.low + g.stride/2) / g.stride, clamped
	case steppedFloat:
		v := g.float(exact)
		if !(v >= g.min && v <= g.max) {
			v, clamped = g.inside(v), 1
		}
		return min(uint64(max(g.nearest(v)-g.first, 0)), g.top), clamped
	case angleFloat:
		v := g.float(exact)
		if !(math.Abs((v-g.origin)*g.perUnit) < maxInteger) {
			v, clamped = 0, 1
		}
		return uint64(g.nearest(v)-g.first) & g.top, clamped
	}
	return g.clamp(exact)
}

// quantizePlain does what quantize would for the cells from i on, up to one that is in
// a group, out of range or otherwise unusual, whose place it returns. It calls nothing,
// so as to stay in registers.
func quantizePlain(grids []grid, dst, src []uint64, i int) int {
	dst, src = dst[:len(grids)], src[:len(grids)]
	for ; i < len(grids); i++ {
		switch g, exact := &grids[i], src[i]; {
		case g.method == wholeInteger:
			dst[i] = (exact ^ g.flip) & g.top
		case g.method == wholeFloat || g.method == groupMember || !g.holds(exact):
			return i
		case g.method == steppedFloat:
			dst[i] = min(uint64(max(g.nearest(g.float(exact))-g.first, 0)), g.top)
		case g.method == angleFloat:
			dst[i] = uint64(g.nearest(g.float(exact))-g.first) & g.top
		case g.stride == 1:
			dst[i] = (exact ^ g.flip) - g.low
		default:
			return i
		}
	}
	return i
}

// restore returns the exact form of a cell that is in no group. The result is
// in range whatever q is.
func (g *grid) restore(q uint64) uint64 {
	switch g.method {
	case wholeInteger:
		return (q ^ g.flip) & g.top
	case rangedInteger:
		return (g.low + min(q, g.top)*g.stride) ^ g.flip
	case steppedFloat:
		if q == 0 {
			return g.exact(g.atBottom)
		} else if q >= g.top {
			return g.exact(g.atTop)
		}
		return g.exact(g.point(q))
	case angleFloat:
		return g.exact(g.point(q & g.top))
	}
	q, _ = g.clamp(q & g.top)
	return q
}

// restorePlain is to restore as quantizePlain is to quantize.
func restorePlain(grids []grid, dst, src []uint64, i int) int {
	dst, src = dst[:len(grids)], src[:len(grids)]
	for ; i < len(grids); i++ {
		switch g, q := &grids[i], src[i]; {
		case g.method == wholeInteger:
			dst[i] = (q ^ g.flip) & g.top
		case g.method == rangedInteger:
			dst[i] = (g.low + min(q, g.top)*g.stride) ^ g.flip
		case g.method == steppedFloat && q != 0 && q < g.top, g.method == angleFloat && q <= g.top:
			dst[i] = g.exact(g.point(q))
		default:
			return i
		}
	}
	return i
}
