package snapshot

import "math/bits"

// baseline is what a record is coded against: a sample that the client has acknowledged.
type baseline struct {
	timing
	meta   *Meta
	bulkAt uint64
	blobs  []string
	// prior is the cells of its own baseline, which give its speed, and earliest those of
	// that one's, which give its acceleration. Each counts only if its span is not 0. A
	// baseline from the history has no earliest until that is needed.
	cells, prior, earliest []uint64

	// These are in units of 2^-16. The change from prior goes on ratio times more. What that
	// differs by from pace times the change before it counts bend times.
	ratio, pace, bend int64
}

// aim prepares a baseline to predict the sample of a tick.
func (c *coder) aim(b *baseline, tick uint64) {
	if b.span == 0 || c.unpredicted {
		return
	}
	elapsed, span, priorSpan := int64(min(tick-b.tick, 1<<16)), int64(b.span), int64(b.priorSpan)
	if elapsed == span && span == priorSpan {
		b.ratio, b.pace, b.bend = 1<<16, 1<<16, 1<<16
		return
	}
	b.ratio = elapsed << 16 / span
	if priorSpan != 0 && elapsed <= maxCurveTicks {
		b.pace = span << 16 / priorSpan
		b.bend = b.ratio * (elapsed + span) / (span + priorSpan)
	}
}

// predict carries a field on at the speed that it had.
func (b *baseline) predict(f *field) uint64 {
	was := b.cells[f.cell]
	return (was + uint64((f.distance(was, b.prior[f.cell])*b.ratio+1<<15)>>16)) & f.mask
}

// gain is how much faster a field was moving than before, unless rounding alone can explain that.
func (b *baseline) gain(f *field) int64 {
	const rounding = 3 << 15
	prior := b.prior[f.cell]
	gain := f.distance(b.cells[f.cell], prior)<<16 - f.distance(prior, b.earliest[f.cell])*b.pace
	return gain * int64(count(magnitude(gain) > rounding))
}

// predictCurve carries a field on with the acceleration that it had.
func (b *baseline) predictCurve(f *field, gain int64) uint64 {
	was := b.cells[f.cell]
	return (was + uint64((f.distance(was, b.prior[f.cell])*b.ratio+gain*b.bend>>16+1<<15)>>16)) & f.mask
}

// curves codes, for each kind of field that was accelerating, whether to predict that it goes on.
func (c *coder) curves(s *shape, cells []uint64, base *baseline) (curves uint8) {
	if base.bend == 0 {
		return 0
	}
	var accelerating [fieldKinds]bool
	var saved [fieldKinds]int // bits
	for i := range s.fields {
		f := &s.fields[i]
		if gain, value := base.gain(f), cells[f.cell]; gain != 0 {
			accelerating[f.kind] = true
			saved[f.kind] += bits.Len64(magnitude(f.distance(value, base.predict(f))))
			saved[f.kind] -= bits.Len64(magnitude(f.distance(value, base.predictCurve(f, gain))))
		}
	}
	for kind := range fieldKinds {
		// A change of mind costs bits too.
		was := int(base.curves >> kind & 1)
		if accelerating[kind] && c.flag(ctxCurved+2*kind+was, saved[kind] > 2-5*was) {
			curves |= 1 << kind
		}
	}
	return curves
}
