package schema

import "slices"

// This file is for a value that is set from rows again and again, as one that is drawn on every frame.

// Decoded is what a value's slices and maps were last decoded from. The zero value is nothing.
type Decoded struct {
	blobs  []string
	digest uint64
}

// Refresh is Unpack for a value that last describes. It decodes no collection if the row's are
// the same as then, and nothing has changed the value's.
func (l *Layout) Refresh(v Value, src Row, last *Decoded) {
	if !slices.Equal(last.blobs, src.Blobs) || last.digest != l.Digest(v) {
		l.unpack(addressOf(v), src)
		last.blobs = append(last.blobs[:0], src.Blobs...)
		last.digest = l.Digest(v)
		return
	}
	l.unpackCells(addressOf(v), src)
	for i := range l.fields {
		if f := &l.fields[i]; !f.IsCollection() {
			f.unpack(addressOf(v), item(src.Blobs, i))
		}
	}
}

// BlendsOnlyCells reports that a Blend of two rows' values takes all of its blobs from one of them.
func (l *Layout) BlendsOnlyCells(a, b Row) bool {
	for i := range l.fields {
		if f := &l.fields[i]; f.IsCollection() && f.element.blends && item(a.Blobs, i) != item(b.Blobs, i) {
			return false
		}
	}
	return len(l.supplied) == 0 // a type's own method may read anything
}

// BlendCells is Blend for such rows, and a dst that holds the one that Blend would start from. x and
// y are scratch.
func (l *Layout) BlendCells(dst, x, y Value, a, b Row, t float64) {
	if t == 0 || t == 1 || !finite(t) {
		return
	}
	l.unpackCells(addressOf(x), a)
	l.unpackCells(addressOf(y), b)
	l.blendCells(addressOf(dst), addressOf(x), addressOf(y), t)
}
