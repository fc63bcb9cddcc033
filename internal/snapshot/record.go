package snapshot

import (
	"slices"

	"github.com/tickwire/tickwire/wire"
)

// record is a copy of a sample that a viewer has sent, unless that was implicit. It never
// changes, so that viewers can share it.
type record struct {
	timing
	holders int32
	// row is as its form sends it, and unset if gone. Past the length of its cells
	// lie a baseline's prior and earliest.
	row    wire.Row
	meta   Meta
	bulkAt uint64 // the version that it names, if it is split
}

func (l *layout) prepareRecords(slab []record) {
	n, m := len(l.cells), len(l.blobs)
	cells, blobs := make([]uint64, 3*n*len(slab)), make([]string, m*len(slab))
	for i := range slab {
		slab[i].row = wire.Row{Cells: carve(&cells, 3*n)[:n], Blobs: carve(&blobs, m)}
	}
}

func (r *record) asBaseline(b *baseline) {
	cells, n := r.row.Cells, len(r.row.Cells)
	*b = baseline{
		timing: r.timing, meta: &r.meta, bulkAt: r.bulkAt, blobs: r.row.Blobs,
		cells: cells, prior: cells[n : 2*n], earliest: cells[2*n : 3*n], record: r,
	}
}

// newRecord returns a record of an entity as it is now. base is nil if it went whole.
func (w *World) newRecord(e *entity, t *timing, base *baseline) *record {
	r := w.spareRecords[e.typ].get()
	r.timing, r.holders = *t, 1
	if t.gone {
		return r
	}
	row, n := e.latest.as(t.form), len(r.row.Cells)
	r.meta = e.meta
	if t.split {
		r.bulkAt = e.bulk[t.form].at
	}
	copy(r.row.Cells, row.Cells)
	copy(r.row.Blobs, row.Blobs)
	if t.span != 0 {
		copy(r.row.Cells[n:2*n], base.cells)
		copy(r.row.Cells[2*n:3*n], base.prior)
	}
	return r
}

// copyRecord returns a new record like r.
func (w *World) copyRecord(typ int, r *record) *record {
	to := w.spareRecords[typ].get()
	to.timing, to.holders, to.meta, to.bulkAt = r.timing, 1, r.meta, r.bulkAt
	copy(to.row.Cells[:cap(to.row.Cells)], r.row.Cells[:cap(r.row.Cells)])
	copy(to.row.Blobs, r.row.Blobs)
	return to
}

// saysSame reports whether two baselines with one timing would code alike. Either may be nil.
func (r *record) saysSame(other *record) bool {
	if r == other || r == nil || other == nil {
		return r == other
	}
	n := len(r.row.Cells) * (1 + count(r.span != 0) + count(r.priorSpan != 0))
	return r.meta == other.meta && slices.Equal(r.row.Cells[:n], other.row.Cells[:n]) && slices.Equal(r.row.Blobs, other.row.Blobs)
}

func (r *record) hold() {
	if r != nil {
		r.holders++
	}
}

func (w *World) releaseRecord(typ int, r *record) {
	if r == nil {
		return
	}
	if r.holders--; r.holders == 0 {
		w.spareRecords[typ].put(r)
	}
}

// writeBody codes all of an entity's record that follows its name, and sets t's trend.
// base is nil if it goes whole.
func (w *World) writeBody(c *coder, e *entity, t *timing, base *baseline) {
	if t.gone {
		c.goneTiming(t)
		return
	}
	s, row, meta := w.layouts[e.typ].shapeOf(t), e.latest.as(t.form), e.meta
	var bulkWas uint64
	if base == nil {
		c.preamble(t, nil, &meta, &Meta{})
		c.wholeCells(s, row.Cells)
		c.blobs(s, row.Blobs, nil)
	} else {
		t.measureSpans(&base.timing)
		c.aim(base, t.tick)
		if base.curves != 0 {
			base.recallEarliest(e)
		}
		if !base.still && !base.curving(s) {
			var step linearStep
			if !t.special() && e.motion[t.form].alteredAt <= base.tick {
				step, t.linear = linearStepOf(s, row.Cells, base)
			}
			if c.flag(ctxLinear+count(base.linear), t.linear) {
				c.writeLinearStep(step)
				return
			}
		}
		base.recallEarliest(e)
		c.preamble(t, &base.timing, &meta, base.meta)
		t.curves = c.changedCells(s, row.Cells, base)
		c.blobs(s, row.Blobs, base.blobs)
		bulkWas = base.bulkAt
	}
	if t.split {
		c.bulkVersion(e.bulk[t.form].at, bulkWas)
	}
}
