package snapshot

import (
	"slices"
	"strings"

	"github.com/tickwire/tickwire/wire"
)

// An entity's bulk is its blobs and its large arrays; the other cells are its core. A
// record is repeated until it is acknowledged, which suits only a little state. So an entity
// with much bulk is split: its records hold the core and name a version of the bulk, which
// travels once, in the stream. The client uses a sample only when it has both.
const (
	// MaxBulk is the most bytes that an entity's strings, slices and arrays may take.
	MaxBulk = 1 << 20
	// smallBulk is the most that stays in the records whether or not it changes.
	smallBulk = 64
	// recordRoom is what any part has room for, after the framing and the Meta.
	recordRoom = 850
	// The range coder spends up to flagBytes on a flag, and blobBytes on a blob's length.
	flagBytes = 1
	blobBytes = 7
	// Bulk that is mostly rewritten on fastRewrites ticks running is motion, which should not
	// wait for a resend. It stays in the records if it fits.
	fastRewrites = 3
)

// splitShape returns the core of a form's shape.
func (l *layout) splitShape(s *shape) (core shape) {
	// Cells claim the core's room in this order.
	const position, scalar, blendingElement, element = 0, 1, 2, 3
	rank := func(f field) int {
		switch cell := &l.cells[f.cell]; {
		case cell.Pos > 0:
			return position
		case !strings.Contains(cell.Path, "["):
			return scalar
		case cell.Lerp:
			return blendingElement
		}
		return element
	}
	ranked, elementBits := slices.Clone(s.fields), 0
	slices.SortStableFunc(ranked, func(a, b field) int { return rank(a) - rank(b) })
	for _, f := range ranked {
		elementBits += f.bits * count(rank(f) == element)
	}
	for _, f := range ranked {
		s.mostBits += f.bits + 8*flagBytes*count(f.bits > wideField)
		if s.mostBits > 8*(recordRoom-smallBulk) || rank(f) == element && elementBits > 8*smallBulk {
			core.bulk, core.bulkBits = append(core.bulk, f), core.bulkBits+f.bits
		} else {
			core.fields = append(core.fields, f)
		}
	}
	byCell := func(a, b field) int { return a.cell - b.cell }
	slices.SortFunc(core.fields, byCell)
	slices.SortFunc(core.bulk, byCell)
	core.findLinearFields()
	return core
}

// measure returns the bytes of a row's bulk, and whether all of the row fits a record.
func (l *layout) measure(f form, row *wire.Row) (size int, fits bool) {
	most := l.shapes[f].mostBits / 8
	for _, b := range l.shapes[f].blobs {
		n := len(row.Blobs[b.index])
		size += n
		most += flagBytes + n + blobBytes*count(n > 0)
	}
	return size + l.cores[f].bulkBits/8, most <= recordRoom
}

// Oversize returns the size of a row's bulk and its largest field, if that size is over
// MaxBulk. Such a row must not be given to the World.
func (w *World) Oversize(typ int, row *wire.Row) (field string, size int, over bool) {
	l := w.layouts[typ]
	if !l.bulky {
		return "", 0, false
	}
	if size, _ = l.measure(formOwned, row); size <= MaxBulk {
		return "", 0, false
	}
	core := &l.cores[formOwned]
	largest := core.bulkBits / 8
	if largest > 0 {
		field, _, _ = strings.Cut(l.cells[core.bulk[len(core.bulk)/2].cell].Path, "[")
	}
	for _, b := range l.shapes[formOwned].blobs {
		if n := len(row.Blobs[b.index]); n > largest {
			field, largest = l.blobs[b.index].Path, n
		}
	}
	return field, size, true
}

// bulkState is an entity's bulk, as one form shows it.
type bulkState struct {
	split     bool
	at        uint64 // the number of its latest version, counted from 1
	changedAt uint64 // the tick of that
	rewrites  int
	encoded   *bulk // nil until a viewer needs it
}

// bulk is one version, as one form shows it.
type bulk struct {
	bulkKey
	layout *layout
	cells  string // as bits
	blobs  []string
	// patches lead here from the versions that clients have had. They share them, so the
	// work of a change does not grow with their number.
	patches []*patch
}

// bulkKey names a version among one entity's.
type bulkKey struct {
	at   uint64
	form form
}

func (e *entity) splits(f form) bool { return e.bulk != nil && e.bulk[f].split }

// commitBulk notes a new version's bulk, and reports whether any form's records now have
// another shape. was is nil at a spawn.
func (w *World) commitBulk(e *entity, was, is *version) (reshaped bool) {
	l := w.layouts[e.typ]
	for f := range formCount {
		size, fits := l.measure(f, is.as(f))
		small := fits && size <= smallBulk
		if small && !e.splits(f) || was != nil && l.sameBulk(f, was.as(f), is.as(f)) {
			continue
		}
		if e.bulk == nil {
			e.bulk = new([formCount]bulkState)
		}
		b := &e.bulk[f]
		if w.tick-b.changedAt > w.tickRate/4 {
			b.rewrites = 0
		}
		if fits && was != nil && b.rewrites < fastRewrites {
			running := w.tick-b.changedAt <= restTicks && 2*w.changedBytes(l, f, was.as(f), is.as(f)) > size
			b.rewrites = (b.rewrites + 1) * count(running)
		}
		split := !small && (!fits || b.rewrites < fastRewrites)
		reshaped = reshaped || split != b.split
		b.at++
		b.split, b.changedAt, b.encoded = split, w.tick, nil
		e.motion[f].alteredAt = w.tick
	}
	return reshaped
}

func (l *layout) sameBulk(f form, was, is *wire.Row) bool {
	return !slices.ContainsFunc(l.cores[f].bulk, func(c field) bool { return was.Cells[c.cell] != is.Cells[c.cell] }) &&
		!slices.ContainsFunc(l.shapes[f].blobs, func(b blobField) bool { return was.Blobs[b.index] != is.Blobs[b.index] })
}

// changedBytes is about what the stream would spend on a change.
func (w *World) changedBytes(l *layout, f form, was, is *wire.Row) int {
	bits := 0
	for _, c := range l.cores[f].bulk {
		bits += c.bits * count(was.Cells[c.cell] != is.Cells[c.cell])
	}
	w.patchScratch.Reset()
	for _, b := range l.shapes[f].blobs {
		if was.Blobs[b.index] != is.Blobs[b.index] {
			b.WritePatch(&w.patchScratch, was.Blobs[b.index], is.Blobs[b.index])
		}
	}
	return (bits + w.patchScratch.Len()) / 8
}

// bulkOf returns the newest version of a split entity's bulk.
func (w *World) bulkOf(e *entity, f form) *bulk {
	state := &e.bulk[f]
	if state.encoded != nil {
		return state.encoded
	}
	l, row := w.layouts[e.typ], e.latest.as(f)
	b := &bulk{bulkKey: bulkKey{state.at, f}, layout: l, blobs: make([]string, len(l.blobs))}
	var cells wire.Writer
	for _, c := range l.cores[f].bulk {
		cells.WriteBits(row.Cells[c.cell], c.bits)
	}
	b.cells = string(cells.Bytes())
	for _, field := range l.shapes[f].blobs {
		b.blobs[field.index] = row.Blobs[field.index]
	}
	state.encoded = b
	return b
}
