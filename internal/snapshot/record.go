package snapshot

// record is one sample as it was sent. Clients that were sent the same share
// it, and so share the work of coding the next one against it.
type record struct {
	timing
	// next is what this entity is at the tick nextAt - 1 for a client with this
	// baseline that is not delayed. Its body is on the World's tape.
	nextAt     uint64
	next       *record
	packed     packedBody
	start, end uint32

	holders        int
	version, prior *version // nil if gone; nil if it has no span
	sibling        *record  // another of the same entity and tick
}

// batch holds the records made at one tick, for as long as a viewer's log has a
// part from that tick. That saves counting each use of each record.
type batch struct {
	holders int
	records []*record
}

func (r *record) baseline(ratio int64) baseline {
	cells := r.version.as(r.form).Cells
	if r.prior == nil {
		return baseline{cells, cells, 0}
	}
	return baseline{cells, r.prior.as(r.form).Cells, ratio}
}

// recordOf returns l's record for this tick, and the tape of its body. base is
// nil if it goes whole. The tape is valid until the next call.
func (v *Viewer) recordOf(l *link, base *record) (*record, []token) {
	w := v.world
	if base != nil && l.waited == 0 && l.lastLag == 0 {
		if base.nextAt != w.tick+1 {
			w.succeed(l, base)
		}
		return base.next, w.bodies.tape[base.start:base.end]
	}
	r, tape := w.compose(l, v.schedule(l, base), base)
	w.bodies.tape = w.bodies.tape[:len(w.bodies.tape)-len(tape)]
	return r, tape
}

// succeed works out base.next, for a link that is not delayed. The answer is the
// same for every client with that baseline.
func (w *World) succeed(l *link, base *record) {
	base.nextAt, base.start = w.tick+1, uint32(len(w.bodies.tape))
	base.next, _ = w.compose(l, l.entity.timing(w.tick, l.form, base), base)
	base.end, base.packed = uint32(len(w.bodies.tape)), packBody(w.bodies.tape[base.start:])
}

func (w *World) compose(l *link, t timing, base *record) (*record, []token) {
	start, e := len(w.bodies.tape), l.entity
	w.bodies.body(&w.layouts[e.typ].shapes[l.form], &t, e.latest, base)
	return w.intern(e, t, base), w.bodies.tape[start:]
}

// body tapes all of a record that follows its name, and completes t.
func (c *coder) body(s *shape, t *timing, is *version, base *record) {
	c.field = 0
	row, meta := is.as(t.form), is.meta
	if t.gone {
		c.goneTiming(t)
		return
	}
	if base == nil {
		c.circumstances(t, nil, &meta, &Meta{})
		c.wholeCells(s, row.Cells)
		c.blobs(s, row.Blobs, nil)
		return
	}
	t.measureSpan(&base.timing)
	was, from := base.version.as(t.form), base.baseline(c.speedRatio(t, &base.timing))
	if !base.still {
		var g glide
		if !t.special() && meta == base.version.meta && s.sameBlobs(row, was) {
			g, t.usual = glideOf(s, row.Cells, &from)
		}
		if c.flag(ctxUsual+count(base.usual), t.usual) {
			c.writeGlide(g)
			return
		}
	}
	c.circumstances(t, &base.timing, &meta, &base.version.meta)
	c.changedCells(s, row.Cells, &from)
	c.blobs(s, row.Blobs, was.Blobs)
}

// maxSiblings bounds the search for an equal record. Missing one costs only time.
const maxSiblings = 8

// intern returns this tick's record of e with this timing and baseline.
func (w *World) intern(e *entity, t timing, base *record) *record {
	var prior *version
	if t.span != 0 {
		prior = base.version
	}
	if e.recordsAt != w.tick+1 {
		e.recordsAt, e.records = w.tick+1, nil
	}
	for r, tried := e.records, 0; r != nil && tried < maxSiblings; r, tried = r.sibling, tried+1 {
		if r.prior == prior && r.timing == t {
			return r
		}
	}
	r := w.spareRecords.get()
	*r = record{timing: t, holders: 1, prior: prior.hold(), sibling: e.records}
	if !t.gone {
		r.version = e.latest.hold()
	}
	if w.batch == nil {
		w.batch = w.spareBatches.get()
		w.batch.holders = 1
	}
	e.records, w.batch.records = r, append(w.batch.records, r)
	return r
}

func (w *World) releaseRecord(r *record) {
	if r == nil {
		return
	}
	if r.holders--; r.holders == 0 {
		w.freeRecord(r)
	}
}

func (w *World) freeRecord(r *record) {
	w.release(r.version)
	w.release(r.prior)
	w.spareRecords.put(r)
}

func (w *World) releaseBatch(b *batch) {
	if b == nil {
		return
	}
	if b.holders--; b.holders == 0 {
		for _, r := range b.records {
			w.releaseRecord(r)
		}
		b.records = b.records[:0]
		w.spareBatches.put(b)
	}
}
