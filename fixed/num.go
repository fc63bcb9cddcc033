// Package fixed is arithmetic that gives the same bits on every processor:
// fixed-point numbers and vectors, square root, trigonometry, and a random
// generator small enough to live in a game's state. It uses integers only.
package fixed

import (
	"math"
	"math/bits"
	"strconv"
)

// Num is a signed number with 32 bits on each side of the point. It reaches
// about ±2.1 billion in steps of about 2.3e-10.
//
// Compare Nums with < and ==, add and subtract them with + and -, and scale one
// by a whole constant with * and /, as in 3*One/4. Those operators wrap on
// overflow, as Go's integers do. Never use * or / between two Nums: use Mul and
// Div. Every function and method here saturates at Min or Max instead of wrapping.
//
// Package wire reads a Num's tags in its own units, as in `wire:"range=0..256,step=1/16"`.
// A type defined from Num is a plain integer to it.
type Num int64

const fractionBits = 32

// Common values.
const (
	One     Num = 1 << fractionBits
	Half    Num = One / 2
	Epsilon Num = 1 // the smallest step
	Max     Num = math.MaxInt64
	Min     Num = math.MinInt64
)

// Int returns n as a Num.
func Int(n int) Num { return Num(n).scaled() }

func (a Num) scaled() Num {
	return withSign(magnitude(a)>>fractionBits, magnitude(a)<<fractionBits, a < 0)
}

// Ratio returns n/d, rounded as Div rounds.
func Ratio(n, d int) Num { return Num(n).Div(Num(d)) }

// Float returns the Num nearest to f, and 0 for NaN. The conversion is the same
// everywhere, but floating-point arithmetic that produced f may not have been.
func Float(f float64) Num {
	switch scaled := math.Round(f * float64(One)); {
	case math.IsNaN(f):
		return 0
	case scaled >= float64(Max):
		return Max
	case scaled <= float64(Min):
		return Min
	default:
		return Num(scaled)
	}
}

// Float returns a as a float64, for drawing.
func (a Num) Float() float64 { return float64(a) / float64(One) }

// Int returns the greatest integer that is not above a.
func (a Num) Int() int { return int(a >> fractionBits) }

// Floor rounds a toward minus infinity.
func (a Num) Floor() Num { return a &^ (One - 1) }

// Ceil rounds a toward plus infinity.
func (a Num) Ceil() Num { return a.Add(One - 1).Floor() }

// Round rounds a to the nearest integer, and halves upward.
func (a Num) Round() Num { return a.Add(Half).Floor() }

// Add returns a+b.
func (a Num) Add(b Num) Num {
	if sum := a + b; (sum > a) == (b > 0) {
		return sum
	}
	return limit(b < 0)
}

// Sub returns a-b.
func (a Num) Sub(b Num) Num {
	if difference := a - b; (difference < a) == (b > 0) {
		return difference
	}
	return limit(b > 0)
}

// Mul returns a×b, rounded to the nearest step and halves away from zero, so a
// mirrored game stays mirrored.
func (a Num) Mul(b Num) Num {
	hi, lo := bits.Mul64(magnitude(a), magnitude(b))
	lo, carry := bits.Add64(lo, uint64(Half), 0)
	hi += carry
	return withSign(hi>>fractionBits, hi<<fractionBits|lo>>fractionBits, (a < 0) != (b < 0))
}

// MulAdd returns a×b+c.
func (a Num) MulAdd(b, c Num) Num { return a.Mul(b).Add(c) }

// Div returns a÷b, rounded toward zero. Dividing by zero gives Max or Min by the
// sign of a, and 0÷0 is 0.
func (a Num) Div(b Num) Num {
	n, d, negative := magnitude(a), magnitude(b), (a < 0) != (b < 0)
	if n == 0 {
		return 0
	}
	if n>>fractionBits >= d {
		return limit(negative)
	}
	quotient, _ := bits.Div64(n>>fractionBits, n<<fractionBits, d)
	return withSign(0, quotient, negative)
}

// Abs returns the magnitude of a.
func (a Num) Abs() Num { return withSign(0, magnitude(a), false) }

// Sign returns -1, 0 or 1.
func (a Num) Sign() int {
	if a > 0 {
		return 1
	}
	return int(a >> 63)
}

// Clamp returns the value nearest to a in low..high.
func (a Num) Clamp(low, high Num) Num { return min(max(a, low), high) }

// Lerp returns a at t = 0, b at t = One, and the line through them elsewhere.
func (a Num) Lerp(b, t Num) Num { return b.Sub(a).MulAdd(t, a) }

// Toward moves a toward target by at most step, which must not be negative.
func (a Num) Toward(target, step Num) Num { return target.Clamp(a.Sub(step), a.Add(step)) }

// Sqrt returns the square root of a, rounded down, and 0 if a is negative.
func (a Num) Sqrt() Num {
	if a <= 0 {
		return 0
	}
	return Num(sqrt128(uint64(a)>>fractionBits, uint64(a)<<fractionBits))
}

// String prints a in decimal, with enough digits to tell it from its neighbours.
func (a Num) String() string {
	const scale = 10_000_000_000
	m := magnitude(a)
	var text []byte
	if a < 0 {
		text = append(text, '-')
	}
	text = strconv.AppendUint(text, m>>fractionBits, 10)
	hi, lo := bits.Mul64(m<<fractionBits, scale)
	if decimals := hi + lo>>63; decimals > 0 {
		point := len(text)
		text = strconv.AppendUint(text, scale+decimals, 10)
		text[point] = '.'
		for text[len(text)-1] == '0' {
			text = text[:len(text)-1]
		}
	}
	return string(text)
}

func magnitude(a Num) uint64 {
	if a < 0 {
		return -uint64(a)
	}
	return uint64(a)
}

func limit(negative bool) Num {
	if negative {
		return Min
	}
	return Max
}

// withSign narrows a 128-bit magnitude to a Num.
func withSign(hi, lo uint64, negative bool) Num {
	switch {
	case hi != 0 || lo > math.MaxInt64:
		return limit(negative)
	case negative:
		return -Num(lo)
	}
	return Num(lo)
}

// sqrt128 returns the floor of the root of a number below 2^126.
func sqrt128(hi, lo uint64) uint64 {
	length := bits.Len64(lo)
	if hi != 0 {
		length = 64 + bits.Len64(hi)
	} else if lo == 0 {
		return 0
	}
	// Newton's method falls to the root from any start above it.
	for root := uint64(1) << ((length + 1) / 2); ; {
		quotient, _ := bits.Div64(hi, lo, root)
		if quotient >= root {
			return root
		}
		root = quotient + (root-quotient)/2
	}
}
