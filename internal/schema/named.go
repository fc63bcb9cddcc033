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
	return l.appendHeld(dst, addressOf(v), t, false, owner)
}

func (l *Layout) holds(t reflect.Type) bool {
	for _, n := range l.named {
		if n.typ == t {
			return true
		}
	}
	for i := range l.fields {
		if f := &l.fields[i]; f.holds(t) {
			return true
		}
	}
	return false
}

func (b *field) holds(t reflect.Type) bool {
	return b.IsCollection() && !b.extension && !b.Server && (b.element.holds(t) || b.key != nil && b.key.holds(t))
}

// appendHeld is told whether v lies within a field that is tagged owner.
func (l *Layout) appendHeld(dst []uint64, v address, t reflect.Type, within, owner bool) []uint64 {
	for _, n := range l.named {
		if value := v.load(l.slots[n.cell]); value != 0 && n.typ == t && (within || l.cells[n.cell].Owner) == owner {
			dst = append(dst, value)
		}
	}
	for i := range l.fields {
		switch f := &l.fields[i]; {
		case !f.holds(t):
		case f.Kind == MapBlob:
			e := f.open(v.plus(f.offset)).sorted()
			for _, entry := range e.order {
				dst = f.key.appendHeld(dst, e.key(entry.at), t, within || f.Owner, owner)
				dst = f.element.appendHeld(dst, e.value(entry.at), t, within || f.Owner, owner)
			}
			e.close()
		default:
			first, n := v.plus(f.offset).elements()
			for j := range n {
				dst = f.element.appendHeld(dst, f.element.at(first, j), t, within || f.Owner, owner)
			}
		}
	}
	return dst
}
