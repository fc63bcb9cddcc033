package snapshot

import (
	"math"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/wire"
)

// cullInfo is what viewers read of an entity to decide whether they see it. These lie in
// one array, by slot, so that they stay in the processor's cache.
type cullInfo struct {
	position [3]float64
	// revised is the Commit, counted from 1, that last changed anything but its
	// position on which a viewer's interest depends.
	revised uint64
	id      ID
}

// entity is shared by the World and by each link to it.
type entity struct {
	// What coding a record reads comes first.
	latest *version
	past   past       // of the quantised cells
	older  []*version // those of the history whose Meta or blobs the next one changed, oldest first
	typ    int
	meta   Meta // the latest version's
	motion [formCount]motion
	// recalledFrom is the tick from which nothing of it has been forgotten.
	recalledFrom uint64

	id       ID
	position [3]float64
	slot     int32 // of its cullInfo; recycled with it, and never 0
	group    uint32
	placed   bool // a viewer's radius applies to it
	removed  bool
	jumps    uint8
	// due is, by form, the tick that a client must acknowledge to need nothing more.
	due     [formCount]uint64
	next    staged
	listing listing

	holders              int
	spawnedAt, removedAt uint64

	bulk  *[formCount]bulkState // nil until it has had much
	names *names                // nil until it has named another
	// barredAt is the tick of its spawn, or of the latest barrier on which it jumped or went.
	barredAt uint64
}

// staged is what the next Commit will make of an entity.
type staged struct {
	touched, always, removed, renamed bool
	group                             uint32
	version                           *version
	anchor                            *[3]float64
}

// motion is when an entity last moved, as one form shows it.
type motion struct {
	stillAt uint64 // the first tick after its latest move
	restEnd uint64 // the last tick of its latest rest
	// alteredAt is the latest tick that changed something which no linear record can carry.
	alteredAt uint64
}

// restTicks is the shortest pause that counts as a rest.
const restTicks = 2

// version is an entity's state from one tick until the next change. It is
// immutable once committed.
type version struct {
	stamp changeStamp
	meta  Meta
	// quantised has the `server` cells exact, since only a rewind reads them.
	quantised, row wire.Row
	until          uint64
}

// commitVersion reports whether the entity's records now have another shape.
func (w *World) commitVersion(e *entity) (reshaped bool) {
	l, was, is := w.layouts[e.typ], e.latest, e.next.version
	e.latest, e.next.version = is, nil
	if was == nil {
		w.clamped += uint64(l.Schema.Quantize(is.quantised.Cells, is.row.Cells))
	} else {
		copy(is.quantised.Cells, was.quantised.Cells)
		w.clamped += uint64(schema.QuantizeChanges(l.Schema, is.quantised.Cells, is.row.Cells, was.row.Cells))
	}
	for _, i := range l.serverCells {
		is.quantised.Cells[i] = is.row.Cells[i]
	}
	for i, blob := range is.row.Blobs {
		if was != nil && blob == was.row.Blobs[i] {
			is.quantised.Blobs[i] = was.quantised.Blobs[i]
		} else {
			is.quantised.Blobs[i] = l.Schema.QuantizeBlob(i, blob)
		}
	}
	e.position, _ = l.Schema.Position(is.row)
	reshaped = l.bulky && w.commitBulk(e, was, is)
	if was == nil {
		for f := range e.due {
			e.due[f] = w.tick
		}
		e.spawnedAt, e.barredAt = w.tick, w.tick
		w.holdBack(e)
		is.stamp = e.motion[formQuantised].stamp(w.tick)
		return reshaped
	}
	if len(l.snaps) > 0 && is.meta.Epoch == was.meta.Epoch && l.jumped(was.row.Cells, is.row.Cells) {
		e.jumps++
		is.meta.Epoch++
	}
	if is.meta.Epoch != was.meta.Epoch {
		w.holdBack(e)
	}
	effects := l.compare(was, is)
	if is.meta != was.meta {
		effects |= everyForm * effectAlters
	}
	for f := range formCount {
		m := &e.motion[f]
		if effects>>f&effectAlters != 0 {
			m.alteredAt, e.due[f] = w.tick, max(e.due[f], w.tick)
		}
		if effects>>f&(effectMoves|effectSteps) == 0 {
			continue
		}
		if w.tick >= m.stillAt+restTicks {
			m.restEnd = w.tick - 1
		}
		// One more sample is owed after a move, to say that it has ended.
		moves := effects>>f&effectMoves != 0 || w.tick <= m.stillAt+restTicks
		m.stillAt = w.tick + uint64(count(moves))
		e.due[f] = m.stillAt
	}
	is.stamp = e.motion[formQuantised].stamp(w.tick)
	w.retire(e, was)
	return reshaped
}

func (l *layout) jumped(was, is []uint64) bool {
	if i, ok := l.Schema.ParentCell(); ok && was[i] != is[i] {
		return false // the numbers are relative to different things
	}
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

// compare returns the effects of the changes that each form would show.
func (l *layout) compare(was, is *version) (effects uint16) {
	const quantised = (effectMoves | effectSteps | effectAlters) << formQuantised
	n := len(l.effects)
	before, after, coarseBefore, coarseAfter := was.row.Cells[:n], is.row.Cells[:n], was.quantised.Cells[:n], is.quantised.Cells[:n]
	for i, effect := range l.effects {
		if before[i] != after[i] {
			effects |= effect &^ quantised
		}
		if coarseBefore[i] != coarseAfter[i] {
			effects |= effect & quantised
		}
	}
	if len(l.blobs) == 0 {
		return effects
	}
	// A blob may have a blend of its own.
	for f := range formCount {
		for _, b := range l.shapes[f].blobs {
			if was.as(f).Blobs[b.index] != is.as(f).Blobs[b.index] {
				effects |= (effectSteps | effectAlters) << f
			}
		}
	}
	return effects
}

// as returns the row that a form is sent from.
func (v *version) as(f form) *wire.Row {
	if f == formQuantised {
		return &v.quantised
	}
	return &v.row
}

// prepareEntities gives each room for an older version, as a teleport or a new owner leaves.
func prepareEntities(slab []entity) {
	older := make([]*version, len(slab))
	for i := range slab {
		slab[i].older = carve(&older, 1)[:0]
	}
}

func (l *layout) prepareVersions(slab []version) {
	n, m := len(l.cells), len(l.blobs)
	cells, blobs := make([]uint64, 2*n*len(slab)), make([]string, 2*m*len(slab))
	for i := range slab {
		slab[i].row = wire.Row{Cells: carve(&cells, n), Blobs: carve(&blobs, m)}
		slab[i].quantised = wire.Row{Cells: carve(&cells, n), Blobs: carve(&blobs, m)}
	}
}

func (w *World) release(typ int, v *version) {
	if v != nil {
		w.spareVersions[typ].put(v)
	}
}

func (w *World) releaseEntity(e *entity) {
	if e.holders--; e.holders == 0 {
		w.release(e.typ, e.latest)
		e.latest, e.bulk, e.names = nil, nil, nil
		w.spareEntities.put(e)
	}
}
