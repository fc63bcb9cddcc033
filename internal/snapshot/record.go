package snapshot

import "github.com/tickwire/tickwire/wire"

// record is one sample as it was sent. Clients that were sent the same share
// it, and so share the work of coding the next one against it.
type record struct {
	after successor // its start is all that most of them read
	timing
	entity *entity
	// row is as its form sends it, and unset if gone. Past the length of its cells
	// lie those of its baseline, if it has a span.
	row  wire.Row
	meta Meta

	priorTick uint64  // when the entity became as in prior
	rowTick   uint64  // and as in row
	bulkAt    uint64  // the version that it names, if it is split
	sibling   *record // another of the same entity and tick
	page      *page
}

// wholeRecord is the first record of an entity that went whole at one Commit. Its
// body is kept, since a new entity goes to many clients.
type wholeRecord struct {
	at     uint64
	record *record
	body   extent
	packed bool
}

// body is all of a record that follows its name, in the one form or the other.
type body struct {
	tape   []token
	pieces []piece
}

func (r *record) baseline(ratio int64) baseline {
	if r.span == 0 {
		return baseline{r.row.Cells, r.row.Cells, 0}
	}
	return baseline{r.row.Cells, r.prior(), ratio}
}

func (r *record) prior() []uint64 { return r.row.Cells[len(r.row.Cells):cap(r.row.Cells)] }

// recordOf returns l's record for this tick, and its body, which is valid until the
// next call. base is nil if it goes whole.
func (v *Viewer) recordOf(l *link, base *record, packed bool) (r *record, b body) {
	w := v.world
	if base != nil && l.waited == 0 && l.lastLag == 0 {
		if packed {
			b.pieces = w.piecesAfter(base)
		} else {
			b.tape = w.tapeAfter(base)
		}
		return w.recordAfter(base), b
	}
	c, e, t := &w.tapeCoder, l.entity, v.schedule(l, base)
	if packed {
		c = &w.packer
	}
	whole := &e.whole
	if base == nil && whole.at == w.commits && whole.packed == packed && whole.record.timing == t {
		return whole.record, c.stored(whole.body)
	}
	at := w.store(c, &t, e, base)
	r, b = w.intern(e, t, base), c.stored(at)
	if shared := e.holders > 2; shared && base == nil && whole.at != w.commits { // the World is one holder
		*whole = wholeRecord{w.commits, r, at, packed}
	} else {
		c.truncate(at.start)
	}
	return r, b
}

// store codes all of a record that follows its name, at the end of c's stock, and
// completes t.
func (w *World) store(c *coder, t *timing, e *entity, base *record) extent {
	start, s, row := c.stock(), w.layouts[e.typ].shapeOf(t), e.latest.as(t.form)
	c.field = 0
	switch {
	case t.gone:
		c.goneTiming(t)
	case base == nil:
		meta := e.meta
		c.preamble(t, nil, &meta, &Meta{})
		c.wholeCells(s, row.Cells)
		if c.blobs(s, row.Blobs, nil); t.split {
			c.bulkVersion(e.bulk[t.form].at, 0, t.tick)
		}
	default:
		t.measureSpan(&base.timing)
		from := base.baseline(c.speedRatio(t, &base.timing))
		if !base.still {
			var g linearStep
			if !t.special() && e.motion[t.form].alteredAt <= base.tick {
				g, t.linear = linearStepOf(s, row.Cells, &from)
			}
			if c.flag(ctxLinear+count(base.linear), t.linear) {
				c.writeLinearStep(g)
				break
			}
		}
		meta := e.meta
		c.preamble(t, &base.timing, &meta, &base.meta)
		c.changedCells(s, row.Cells, &from)
		if c.blobs(s, row.Blobs, base.row.Blobs); t.split {
			c.bulkVersion(e.bulk[t.form].at, base.bulkAt, t.tick)
		}
	}
	c.flush()
	return extent{start, c.stock()}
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
	r.after = successor{}
	r.timing, r.entity, r.priorTick, r.sibling, e.records = t, e, priorTick, e.records, r
	if t.gone {
		return r
	}
	row := e.latest.as(t.form)
	r.meta, r.rowTick = e.meta, e.latest.tick
	if t.split {
		r.bulkAt = e.bulk[t.form].at
	}
	copy(r.row.Cells, row.Cells)
	if len(row.Blobs) > 0 {
		copy(r.row.Blobs, row.Blobs)
	}
	if t.span != 0 {
		copy(r.prior(), base.row.Cells)
	}
	return r
}
