package snapshot

import "github.com/tickwire/tickwire/wire"

// record is one sample as it was sent. Clients that were sent the same share
// it, and so share the work of coding the next one against it. All that a packed
// part needs of it is in the first cache line.
type record struct {
	timing
	// next is what this entity is at the tick nextAt - 1 for a client with this
	// baseline that is not delayed. Its body is packed, and on the World's tape.
	nextAt     uint64
	next       *record
	packed     packedBody
	start, end uint32

	meta Meta
	// row is as its form sends it, and unset if gone. Past the length of its cells
	// lie those of its baseline, if it has a span.
	row wire.Row

	priorTick uint64  // when the entity became as in prior
	rowTick   uint64  // and as in row
	sibling   *record // another of the same entity and tick
	page      *page
}

// wholeRecord is the first record of an entity that went whole at one Commit. Its
// body stays on the World's tape, since a new entity goes to many clients.
type wholeRecord struct {
	at         uint64
	record     *record
	start, end uint32
}

func (r *record) baseline(ratio int64) baseline {
	if r.span == 0 {
		return baseline{r.row.Cells, r.row.Cells, 0}
	}
	return baseline{r.row.Cells, r.prior(), ratio}
}

func (r *record) prior() []uint64 { return r.row.Cells[len(r.row.Cells):cap(r.row.Cells)] }

// recordOf returns l's record for this tick, and the tape of its body. base is
// nil if it goes whole. The tape is valid until the next call.
func (v *Viewer) recordOf(l *link, base *record) (*record, []token) {
	w := v.world
	if base != nil && l.waited == 0 && l.lastLag == 0 {
		if base.nextAt != w.tick+1 {
			w.succeed(l.entity, base)
		}
		return base.next, w.bodies.tape[base.start:base.end]
	}
	e, t := l.entity, v.schedule(l, base)
	whole := &e.whole
	if base == nil && whole.at == w.commits && whole.record.timing == t {
		return whole.record, w.bodies.tape[whole.start:whole.end]
	}
	r, tape := w.compose(e, t, base)
	end := len(w.bodies.tape)
	if shared := e.holders > 2; shared && base == nil && whole.at != w.commits { // the World is one holder
		*whole = wholeRecord{w.commits, r, uint32(end - len(tape)), uint32(end)}
	} else {
		w.bodies.tape = w.bodies.tape[:end-len(tape)]
	}
	return r, tape
}

// succeed works out base.next, for a link that is not delayed. The answer is the
// same for every client with that baseline.
func (w *World) succeed(e *entity, base *record) {
	base.nextAt, base.start = w.tick+1, uint32(len(w.bodies.tape))
	base.next, _ = w.compose(e, e.timing(w.tick, base.form, base), base)
	base.end, base.packed = uint32(len(w.bodies.tape)), packBody(w.bodies.tape[base.start:])
}

func (w *World) compose(e *entity, t timing, base *record) (*record, []token) {
	start := len(w.bodies.tape)
	w.bodies.body(&w.layouts[e.typ].shapes[t.form], &t, e.latest, base)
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
	was, from := &base.row, base.baseline(c.speedRatio(t, &base.timing))
	if !base.still {
		var g glide
		if !t.special() && meta == base.meta && s.sameBlobs(row, was) {
			g, t.usual = glideOf(s, row.Cells, &from)
		}
		if c.flag(ctxUsual+count(base.usual), t.usual) {
			c.writeGlide(g)
			return
		}
	}
	c.circumstances(t, &base.timing, &meta, &base.meta)
	c.changedCells(s, row.Cells, &from)
	c.blobs(s, row.Blobs, was.Blobs)
}

// maxSiblings bounds the search for an equal record. Missing one costs only time.
const maxSiblings = 8

// intern returns this tick's record of e with this timing and baseline.
func (w *World) intern(e *entity, t timing, base *record) *record {
	var priorTick uint64
	if t.span != 0 {
		priorTick = base.rowTick
	}
	if e.recordsAt != w.tick+1 {
		e.recordsAt, e.records = w.tick+1, nil
	}
	for r, tried := e.records, 0; r != nil && tried < maxSiblings; r, tried = r.sibling, tried+1 {
		if r.priorTick == priorTick && r.timing == t {
			return r
		}
	}
	r := w.newRecord(e.typ)
	r.timing, r.nextAt, r.priorTick, r.sibling, e.records = t, 0, priorTick, e.records, r
	if t.gone {
		return r
	}
	row := e.latest.as(t.form)
	r.meta, r.rowTick = e.meta, e.latest.tick
	copy(r.row.Cells, row.Cells)
	if len(row.Blobs) > 0 {
		copy(r.row.Blobs, row.Blobs)
	}
	if t.span != 0 {
		copy(r.prior(), base.row.Cells)
	}
	return r
}
