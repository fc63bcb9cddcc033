package schema

import "reflect"

// namedCell is an unsigned cell whose Go type has a name of its own, as an id's does.
type namedCell struct {
	cell int
	typ  reflect.Type
}

// Holds reports whether T sends a field of the named, unsigned integer type t.
func (l *Layout) Holds(t reflect.Type) bool { return l.holds(t) }

// AppendHeld appends the nonzero values of those fields in v: the ones tagged owner, or
// else the others.
func (l *Layout) AppendHeld(dst []uint64, v Value, t reflect.Type, owner bool) []uint64 {
	return l.appendHeld(dst, addressOf(v), t, owner)
}

func (l *Layout) holds(t reflect.Type) bool {
	for _, n := range l.named {
		if n.typ == t {
			return true
		}
	}
	for i := range l.fields {
		if f := &l.fields[i]; f.Kind == SliceBlob && !f.Server && f.element.holds(t) {
			return true
		}
	}
	return false
}

func (l *Layout) appendHeld(dst []uint64, v address, t reflect.Type, owner bool) []uint64 {
	for _, n := range l.named {
		if value := v.load(l.slots[n.cell]); value != 0 && n.typ == t && l.cells[n.cell].Owner == owner {
			dst = append(dst, value)
		}
	}
	for i := range l.fields {
		f := &l.fields[i]
		if f.Kind != SliceBlob || f.Server || f.Owner != owner || !f.element.holds(t) {
			continue
		}
		first, n := v.plus(f.offset).elements()
		for j := range n {
			dst = f.element.appendHeld(dst, f.element.at(first, j), t, false)
		}
	}
	return dst
}
