package snapshot

import "math/bits"

// This file predicts acceleration and turning.

// gain is how much faster a field was moving than before, in 2^-16 steps.
func (b *baseline) gain(f *field) int64 {
	prior := b.prior[f.cell]
	return f.distance(b.cells[f.cell], prior)<<16 - f.distance(prior, b.earliest[f.cell])*b.pace
}

// accelerates reports that rounding alone cannot explain a gain.
func accelerates(gain int64) bool { return magnitude(gain) > 3<<15 }

// predictCurve carries a field on with the acceleration that it had.
func (b *baseline) predictCurve(f *field, gain int64) uint64 {
	was := b.cells[f.cell]
	gain *= int64(count(accelerates(gain)))
	return (was + uint64((f.distance(was, b.prior[f.cell])*b.ratio+gain*b.bend>>16+1<<15)>>16)) & f.mask
}

// curving reports that a baseline was curved, and that some field was still accelerating.
func (b *baseline) curving(s *shape) bool {
	for i := 0; b.curves != 0 && b.bend != 0 && i < len(s.fields); i++ {
		if accelerates(b.gain(&s.fields[i])) {
			return true
		}
	}
	return false
}

const shortSpan = 3 // ticks

// curves codes, for each kind of field that was accelerating or curved, whether it is curved now.
func (c *coder) curves(s *shape, cells []uint64, base *baseline) (curves uint8) {
	if base.bend == 0 {
		return 0
	}
	eligible := base.curves
	var saved, longest [fieldKinds]int // bits
	for i := range s.fields {
		f := &s.fields[i]
		if gain, value := base.gain(f), cells[f.cell]; accelerates(gain) {
			curved := f.missBits(value, base.predictCurve(f, gain))
			saved[f.kind] += min(f.missBits(value, base.predict(f)), f.missBits(value, base.cells[f.cell])) - curved
			longest[f.kind] = max(longest[f.kind], curved)
			eligible |= 1 << f.kind
		}
	}
	for kind := range fieldKinds {
		// A change of mind costs bits too. Over a short span an acceleration usually lasts, and
		// curvedField wins wherever the misses are small.
		was := int(base.curves >> kind & 1)
		worthwhile := saved[kind] > 5-4*was
		if base.span <= shortSpan {
			worthwhile = saved[kind] > 2-7*was || longest[kind] <= 3
		}
		if eligible>>kind&1 == 1 && c.flag(ctxCurved+2*kind+was, worthwhile) {
			curves |= 1 << kind
		}
	}
	return curves
}

func (f *field) missBits(value, guess uint64) int {
	return bits.Len64(magnitude(f.distance(value, guess)))
}

// A curved field's miss has a block of contexts for each kind of field, size of gain and outcome
// so far. All types share them, so that they are soon learned.
const (
	gainSizes = 8
	// Up to shortMiss, a miss's length is counted out one flag at a time.
	shortMiss = 6

	missAny    = 0
	missBelow  = 1
	missUpper  = 2 // 2: by whether the length is over 2
	missLonger = 4 // shortMiss for each side
	missBlock  = missLonger + 2*shortMiss

	curveContexts = fieldKinds * gainSizes * outcomes * missBlock
)

// follows reports whether curvedField codes a field of a kind that is curved.
func (b *baseline) follows(f *field) bool {
	was := b.cells[f.cell]
	return f.bits > 2 && (was != b.prior[f.cell] || was != b.earliest[f.cell])
}

// curvedField codes how far a value is from its curve. That counts in the direction of the gain,
// so the model learns how much of such an acceleration usually lasts.
func (c *coder) curvedField(f *field, value uint64, base *baseline, outcome int) (uint64, int) {
	gain := base.gain(f)
	guess, direction := base.predictCurve(f, gain), gain>>63|1
	size := min(bits.Len64(magnitude(gain*base.bend>>16)>>15+1)-1, gainSizes-1)
	block := ctxCurves + ((int(f.kind)*gainSizes+size)*outcomes+outcome)*missBlock - c.offset
	miss := f.distance(value, guess) * direction
	if !c.flag(block+missAny, miss != 0) {
		return guess, outcome
	}
	below, steps := count(c.flag(block+missBelow, miss < 0)), magnitude(miss)
	length := 1
	for length <= shortMiss && c.flag(block+missLonger+below*shortMiss+length-1, bits.Len64(steps) > length) {
		length++
	}
	if length > shortMiss {
		length += int(c.small(uint64(bits.Len64(steps)-length)) & 127)
	}
	if length > 1 && length <= shortMiss {
		rest := length - 2
		upper := uint64(count(c.flag(block+missUpper+count(rest > 0), steps>>rest&1 == 1)))
		steps = (2+upper)<<rest | c.raw(steps, rest)
	} else {
		steps = c.mantissa(steps, length)
	}
	return (guess + steps*uint64(direction*int64(1-2*below))) & f.mask, max(outcome, count(length > 2)+count(length > 3))
}
