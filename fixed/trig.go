package fixed

import (
	"math"
	"math/bits"
)

// Angles, in radians.
const (
	Pi     Num = 13493037705
	HalfPi Num = 6746518852
	TwoPi  Num = 26986075409
)

// The series run on unsigned numbers with 62 fraction bits, so that their
// rounding errors stay far below a Num's step.
const (
	wideBits       = 62
	wideOne        = uint64(1) << wideBits
	wideHalfPi     = 0x6487ED5110B4611A
	wideTanEighth  = 0x1A827999FCEF3242 // tan(π/8)
	turnsPerRadian = 0x28BE60DB9391054A // 2^64 / 2π
)

func wideMul(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi<<(64-wideBits) | lo>>wideBits
}

// wideDiv needs a <= b.
func wideDiv(a, b uint64) uint64 {
	quotient, _ := bits.Div64(a>>(64-wideBits), a<<wideBits, b)
	return quotient
}

func narrow(wide uint64, negative bool) Num {
	const shift = wideBits - fractionBits
	return withSign(0, (wide+1<<(shift-1))>>shift, negative)
}

// turns maps the magnitude of an angle onto a circle of 2^64 parts.
func turns(angle Num) uint64 {
	hi, lo := bits.Mul64(magnitude(angle), turnsPerRadian)
	return hi<<fractionBits | lo>>fractionBits
}

func sinOfTurns(t uint64, negative bool) Num {
	quadrant, part := t>>wideBits, t&(wideOne-1)
	if quadrant&1 == 1 {
		part = wideOne - part
	}
	x := wideMul(part, wideHalfPi)
	square, sum := wideMul(x, x), wideOne
	for n := uint64(16); n > 0; n -= 2 {
		sum = wideOne - wideMul(square, sum)/(n*(n+1))
	}
	return narrow(wideMul(x, sum), negative != (quadrant >= 2))
}

// Sin returns the sine of an angle in radians.
func Sin(angle Num) Num { return sinOfTurns(turns(angle), angle < 0) }

// Cos returns the cosine of an angle in radians.
func Cos(angle Num) Num { return sinOfTurns(turns(angle)+wideOne, false) }

// Tan returns the tangent of an angle in radians.
func Tan(angle Num) Num { return Sin(angle).Div(Cos(angle)) }

// Atan2 returns the angle of the point (x, y), in -Pi..Pi, and 0 for the origin.
func Atan2(y, x Num) Num {
	rise, run := magnitude(y), magnitude(x)
	if rise == 0 && run == 0 {
		return 0
	}
	angle := wideAtan(wideDiv(min(rise, run), max(rise, run)))
	if rise > run {
		angle = wideHalfPi - angle
	}
	if x < 0 {
		angle = 2*wideHalfPi - angle
	}
	return narrow(angle, y < 0)
}

// wideAtan needs t <= 1.
func wideAtan(t uint64) uint64 {
	if t > wideTanEighth {
		// The series is slow near 1, so measure back from the diagonal.
		return wideHalfPi/2 - atanSeries(wideDiv(wideOne-t, wideOne+t))
	}
	return atanSeries(t)
}

func atanSeries(t uint64) uint64 {
	square, sum := wideMul(t, t), uint64(0)
	for n := 27; n > 0; n -= 2 {
		sum = wideOne/uint64(n) - wideMul(square, sum)
	}
	return wideMul(t, sum)
}

// Asin returns the angle whose sine is a, which it clamps to -One..One.
func Asin(a Num) Num {
	a = a.Clamp(-One, One)
	return Atan2(a, otherLeg(a))
}

// Acos returns the angle whose cosine is a, which it clamps to -One..One.
func Acos(a Num) Num {
	a = a.Clamp(-One, One)
	return Atan2(otherLeg(a), a)
}

// otherLeg returns the root of 1-a², with no rounding before the root.
func otherLeg(a Num) Num { return Num(sqrt128(bits.Mul64(uint64(One-a), uint64(One+a)))) }

// hypot returns the root of the sum of three squares, which cannot overflow on the way.
func hypot(x, y, z Num) Num {
	var hi, lo uint64
	for _, part := range [...]Num{x, y, z} {
		h, l := bits.Mul64(magnitude(part), magnitude(part))
		var carry uint64
		lo, carry = bits.Add64(lo, l, 0)
		hi += h + carry
	}
	if hi > math.MaxInt64>>1 {
		return Max
	}
	return Num(sqrt128(hi, lo))
}
