package snapshot

import "math"

// Stats counts what a Viewer has sent since it was made.
type Stats struct {
	Parts, Bytes uint64
	// Records counts entity updates and removals. Whole ones had no baseline,
	// and Delayed ones had been held back by the budget.
	Records, Whole, Delayed uint64
	// Oversize counts the times that an entity was too large for any part.
	Oversize uint64
	// Backlogged counts snapshots at which nothing could come into view, because
	// the client had left too many removals unacknowledged.
	Backlogged uint64
	// ViewsClamped counts views that claimed a moment outside the history.
	ViewsClamped uint64
	// Visible is the number of entities in view now.
	Visible int
	// Types, by the world's type, covers the time for which Measure was on. The
	// rest of the bytes sent in that time are the parts' headers and trailers.
	Types []TypeStats
}

// TypeStats says where one type's bytes went. The coder spends fractions of a bit.
type TypeStats struct {
	Records uint64
	// Framing is ids, baselines, timing, Meta and removals.
	Framing float64
	// Cells and Blobs follow the order of the type's schema.
	Cells, Blobs []float64
}

// Bytes is the type's total.
func (t TypeStats) Bytes() float64 {
	total := t.Framing
	for _, bytes := range t.Cells {
		total += bytes
	}
	for _, bytes := range t.Blobs {
		total += bytes
	}
	return total
}

// Measure switches the count of bytes by type and field on or off. It is off at
// first, because it slows the coder.
func (v *Viewer) Measure(on bool) { v.measure = on }

// Stats returns the counters. Types is borrowed, and goes on being updated.
func (v *Viewer) Stats() Stats {
	stats := v.stats
	for _, l := range v.links {
		stats.Visible += count(l.visible)
	}
	return stats
}

// meter divides the record being written among its fields.
type meter struct {
	on       bool
	position float64
	framing  float64
	fields   []float64 // cells, then blobs
}

// spent returns the bytes written since it was last called.
func (c *coder) spent() float64 {
	was := c.meter.position
	c.meter.position = float64(c.size()) - math.Log2(float64(c.span))/8
	return c.meter.position - was
}

func (c *coder) startMeter(l *layout) {
	if c.meter.on {
		c.resetMeter(len(l.cells) + len(l.blobs))
	}
}

func (c *coder) resetMeter(fields int) {
	c.spent()
	c.meter.fields = append(c.meter.fields[:0], make([]float64, fields)...)
}

func (c *coder) charge(field int) {
	if c.meter.on {
		c.meter.fields[field] = c.spent()
	}
}

func (c *coder) chargeFraming() {
	if c.meter.on {
		c.meter.framing = c.spent()
	}
}

func (c *coder) chargeGlide(s *shape, base baseline, g glide) {
	for i := range s.fields {
		if f := &s.fields[i]; base.gliding(f) {
			g.moving--
			c.meter.fields[f.cell] = float64(1+g.missed>>g.moving&1) / 8
		}
	}
}

func (s *Stats) add(w *World, typ int, m *meter) {
	if s.Types == nil {
		for _, l := range w.layouts {
			s.Types = append(s.Types, TypeStats{Cells: make([]float64, len(l.cells)), Blobs: make([]float64, len(l.blobs))})
		}
	}
	t := &s.Types[typ]
	t.Records++
	t.Framing += m.framing
	for i := range t.Cells {
		t.Cells[i] += m.fields[i]
	}
	for i := range t.Blobs {
		t.Blobs[i] += m.fields[len(t.Cells)+i]
	}
}
