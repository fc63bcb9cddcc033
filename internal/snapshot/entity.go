package snapshot

import (
	"math"

	"github.com/tickwire/tickwire/wire"
)

// glance is the little of an entity that every viewer reads at every snapshot.
// Glances lie in one array, by slot, so that they stay in the processor's cache.
type glance struct {
	position [3]float64
	due      uint64 // for the quantised form
	// revised is the Commit, counted from 1, that last changed anything but its
	// position on which a viewer's interest depends.
	revised  uint64
	surveyed uint64 // the latest survey that has considered it
	id       ID
}

// entity is shared by the World and by each link to it.
type entity struct {
	// What coding a record reads comes first.
	latest    *version
	records   *record // the newest made at the tick recordsAt - 1
	recordsAt uint64
	typ       int
	meta      Meta // the latest version's
	motion    [formCount]motion

	id       ID
	position [3]float64
	slot     int32 // of its glance; recycled with it, and never 0
	group    uint32
	placed   bool // a viewer's radius applies to it
	removed  bool
	jumps    uint8
	// due is, by form, the tick that a client must acknowledge to need nothing more.
	due     [formCount]uint64
	next    staged
	listing listing

	whole wholeRecord
	// recalled is the version that near last found, and recalledAt its tick.
	recalled   *version
	recalledAt uint64
	holders    int
	removedAt  uint64
}

// staged is what the next Commit will make of an entity.
type staged struct {
	touched, always, removed bool
	group                    uint32
	version                  *version
}

// motion is when an entity last moved, as one form shows it.
type motion struct {
	stillAt uint64 // the first tick after its latest move
	restEnd uint64 // the last tick of its latest rest
}

// restTicks is the shortest pause that counts as a rest.
const restTicks = 2

// version is an entity's state from one tick until the next change. It is
// immutable once committed.
type version struct {
	tick         uint64
	meta         Meta
	row          wire.Row
	quantised    wire.Row
	older, newer *version
}

func (w *World) commitVersion(e *entity) {
	l, was, is := w.layouts[e.typ], e.latest, e.next.version
	e.latest, e.next.version = is, nil
	is.tick, is.older = w.tick, was
	w.clamped += uint64(l.Schema.Quantize(is.quantised.Cells, is.row.Cells))
	for i, blob := range is.row.Blobs {
		if was != nil && blob == was.row.Blobs[i] {
			is.quantised.Blobs[i] = was.quantised.Blobs[i]
		} else {
			is.quantised.Blobs[i] = l.Schema.QuantizeBlob(i, blob)
		}
	}
	e.position, _ = l.Schema.Position(is.row)
	if was == nil {
		for f := range e.due {
			e.due[f] = w.tick
		}
		return
	}
	was.newer = is
	*w.aging.push() = aging{tick: w.tick, version: is, older: was, typ: e.typ}
	if is.meta.Epoch == was.meta.Epoch && l.jumped(was.row.Cells, is.row.Cells) {
		e.jumps++
		is.meta.Epoch++
	}
	for f := range formCount {
		changed, moved := l.shapes[f].compare(was, is, f)
		a := &e.motion[f]
		if moved {
			if w.tick >= a.stillAt+restTicks {
				a.restEnd = w.tick - 1
			}
			// One more sample is owed after a move, to say that it has ended.
			a.stillAt, e.due[f] = w.tick+1, w.tick+1
		} else if changed || is.meta != was.meta {
			e.due[f] = max(e.due[f], w.tick)
		}
	}
}

func (l *layout) jumped(was, is []uint64) bool {
	for _, i := range l.snaps {
		cell := &l.cells[i]
		jump := cell.Float(is[i]) - cell.Float(was[i])
		if cell.Angle {
			jump = math.Remainder(jump, 2*math.Pi)
		}
		if math.Abs(jump) > cell.Snap {
			return true
		}
	}
	return false
}

// compare reports what a client would notice. A blob may have a blend of its
// own, so a change to one counts as motion.
func (s *shape) compare(was, is *version, f form) (changed, moved bool) {
	before, after := was.as(f).Cells, is.as(f).Cells
	for i := range s.fields {
		if field := &s.fields[i]; before[field.cell] != after[field.cell] {
			if field.moves {
				return true, true
			}
			changed = true
		}
	}
	moved = !s.sameBlobs(was.as(f), is.as(f))
	return changed || moved, moved
}

func (s *shape) sameBlobs(a, b *wire.Row) bool {
	for _, f := range s.blobs {
		if a.Blobs[f.index] != b.Blobs[f.index] {
			return false
		}
	}
	return true
}

// near returns the version in force at tick, or else the oldest one. Viewers
// rewind to much the same ticks, so it starts from its last answer.
func (w *World) near(e *entity, tick uint64) *version {
	v := e.latest
	if v.tick <= tick {
		return v
	}
	if e.recalledAt > w.horizon() {
		v = e.recalled
	}
	for v != e.latest && v.newer.tick <= tick {
		v = v.newer
	}
	for v.tick > tick && v.older != nil {
		v = v.older
	}
	e.recalled, e.recalledAt = v, v.tick
	return v
}

// as returns the row that a form is sent from.
func (v *version) as(f form) *wire.Row {
	if f == formQuantised {
		return &v.quantised
	}
	return &v.row
}

func (l *layout) prepareVersions(slab []version) {
	n, m := len(l.cells), len(l.blobs)
	cells, blobs := make([]uint64, 2*n*len(slab)), make([]string, 2*m*len(slab))
	for i := range slab {
		slab[i].row = wire.Row{Cells: carve(&cells, n), Blobs: carve(&blobs, m)}
		slab[i].quantised = wire.Row{Cells: carve(&cells, n), Blobs: carve(&blobs, m)}
	}
}

func (w *World) newVersion(typ int) *version {
	v := w.spareVersions[typ].get()
	v.older = nil
	return v
}

func (w *World) release(typ int, v *version) {
	if v != nil {
		w.spareVersions[typ].put(v)
	}
}

func (w *World) releaseEntity(e *entity) {
	if e.holders--; e.holders == 0 {
		w.release(e.typ, e.latest)
		w.spareEntities.put(e)
	}
}
