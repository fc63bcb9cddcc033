package snapshot

// Stats counts what a Viewer has sent since it was made.
type Stats struct {
	Parts, Bytes uint64
	// Plain counts the parts that a busy world sent with the blank model, to save time.
	Plain uint64
	// Records counts entity updates and removals. Whole ones had no baseline,
	// and Delayed ones had been held back by the budget.
	Records, Whole, Delayed uint64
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
	// Streamed is how much of the cells and blobs went in the stream. Its cells count
	// towards the last of them.
	Streamed float64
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

// costs is where the bytes of the record being written have gone.
type costs struct {
	list []cost
	// field is being written, since the encoder's position was since.
	field int
	since float64
}

type cost struct {
	field int
	bytes float64
}

// sharedField stands for bits that several fields share.
const sharedField = -1

func (c *costs) restart(position float64) { *c = costs{list: c.list[:0], since: position} }

// meter says whose bytes follow: 0 is the framing's, and then come the cells and the blobs.
func (c *coder) meter(field int) {
	if c.costs != nil {
		c.costs.turnTo(field, &c.encoder)
	}
}

func (c *costs) turnTo(field int, e *encoder) {
	now := e.position()
	c.list = append(c.list, cost{c.field, now - c.since})
	c.field, c.since = field, now
}

func (s *Stats) of(w *World, typ int) *TypeStats {
	if s.Types == nil {
		for _, l := range w.layouts {
			s.Types = append(s.Types, TypeStats{Cells: make([]float64, len(l.cells)), Blobs: make([]float64, len(l.blobs))})
		}
	}
	return &s.Types[typ]
}

// add counts the record that has just been written.
func (s *Stats) add(w *World, typ int, base *baseline) {
	t := s.of(w, typ)
	t.Records++
	for _, c := range w.costs.list {
		if c.field == sharedField {
			t.shareLinearStep(w.layouts[typ].shapeOf(&base.timing), base, c.bytes)
		} else {
			t.charge(c.field, c.bytes)
		}
	}
}

func (s *Stats) addBulk(w *World, of *transfer, bytes int) {
	t := s.of(w, of.entity.typ)
	t.Streamed += float64(bytes)
	for _, share := range of.patch.shares {
		t.charge(share.meter, float64(bytes)*float64(share.bits)/float64(of.patch.bits))
	}
}

func (t *TypeStats) charge(field int, bytes float64) {
	switch i := field - 1; {
	case i < 0:
		t.Framing += bytes
	case i < len(t.Cells):
		t.Cells[i] += bytes
	default:
		t.Blobs[i-len(t.Cells)] += bytes
	}
}

func (t *TypeStats) shareLinearStep(s *shape, base *baseline, bytes float64) {
	moving := base.moving(s)
	for i := range s.fields {
		if f := &s.fields[i]; base.movesLinearly(f) {
			t.Cells[f.cell] += bytes / float64(moving)
		}
	}
}
