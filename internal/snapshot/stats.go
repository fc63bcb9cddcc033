package snapshot

// Stats counts what a Viewer has sent since it was made.
type Stats struct {
	Parts, Bytes uint64
	// Packed counts the parts that a busy world sent as plain bits, to save time.
	Packed uint64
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
	for _, b := range v.links {
		stats.Visible += count(b.link.visible)
	}
	return stats
}

// playMeasured is encoder.play, noting in w.costs what each token takes.
func (w *World) playMeasured(tape []token, offset int) {
	for i := range tape {
		before := w.encoder.position()
		w.encoder.play(tape[i:i+1], offset)
		w.costs = append(w.costs, cost{tape[i].field, w.encoder.position() - before})
	}
}

type cost struct {
	field uint16
	bytes float64
}

func (s *Stats) of(w *World, typ int) *TypeStats {
	if s.Types == nil {
		for _, l := range w.layouts {
			s.Types = append(s.Types, TypeStats{Cells: make([]float64, len(l.cells)), Blobs: make([]float64, len(l.blobs))})
		}
	}
	return &s.Types[typ]
}

// add counts the record that has just been played.
func (s *Stats) add(w *World, typ int, base *record) {
	t := s.of(w, typ)
	t.Records++
	for _, c := range w.costs {
		if c.field == sharedField {
			t.shareLinearStep(w.layouts[typ].shapeOf(&base.timing), base.baseline(1), c.bytes)
		} else {
			t.charge(int(c.field), c.bytes)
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

func (t *TypeStats) shareLinearStep(s *shape, base baseline, bytes float64) {
	moving := base.moving(s)
	for i := range s.fields {
		if f := &s.fields[i]; base.movesLinearly(f) {
			t.Cells[f.cell] += bytes / float64(moving)
		}
	}
}
