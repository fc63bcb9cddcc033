package snapshot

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
	record                 *record // nil if it is from the history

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
