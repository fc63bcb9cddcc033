package schema

// Collection works on a slice or a map that stands alone. Each [Value] given to it must
// point at one of its type.
type Collection struct{ field field }

// Edit is a step from one state of a collection to another. Old is nil for an element that
// was added, and New for one that was removed. Key points at an int for a slice.
type Edit struct{ Key, Old, New Value }

// Copy makes dst a deep copy of src.
func (c *Collection) Copy(dst, src Value) { c.field.copy(addressOf(dst), addressOf(src)) }

// Digest changes when v does. It is for this process only.
func (c *Collection) Digest(v Value) uint64 { return c.field.digest(addressOf(v)) }

// Edits visits the steps that lead from was to is, in the order of their keys. An index
// counts the steps before it as done.
func (c *Collection) Edits(was, is Value, visit func(Edit)) {
	f := &c.field
	if f.Kind == SliceBlob {
		f.sliceEdits(addressOf(was), addressOf(is), visit)
		return
	}
	f.joinMaps(addressOf(was), addressOf(is), func(key, x, y address) bool {
		if x.p == nil || y.p == nil || !f.element.Equal(x.p, y.p) {
			visit(Edit{key.p, x.p, y.p})
		}
		return true
	})
}

// maxLookahead is the longest run of added or removed elements that is told from a run of
// changed ones, unless it is the only edit.
const maxLookahead = 64

func (b *field) sliceEdits(was, is address, visit func(Edit)) {
	l := b.element
	olds, oldEnd := was.elements()
	news, newEnd := is.elements()
	same := func(i, j int) bool { return l.Equal(l.at(olds, i).p, l.at(news, j).p) }
	i, j := 0, 0
	for i < oldEnd && j < newEnd && same(i, j) {
		i, j = i+1, j+1
	}
	for i < oldEnd && j < newEnd && same(oldEnd-1, newEnd-1) {
		oldEnd, newEnd = oldEnd-1, newEnd-1
	}
	// resumes reports whether the two agree again, after some elements of the one that has more left.
	resumes := func(growth int) bool {
		for k := 1; k <= min(max(growth, -growth), maxLookahead); k++ {
			if growth > 0 && same(i, j+k) || growth < 0 && same(i+k, j) {
				return true
			}
		}
		return false
	}
	index := new(int)
	for i < oldEnd || j < newEnd {
		growth := (newEnd - j) - (oldEnd - i)
		both := i < oldEnd && j < newEnd
		*index = j
		switch {
		case both && same(i, j):
			i, j = i+1, j+1
		case both && !resumes(growth):
			visit(Edit{Value(index), l.at(olds, i).p, l.at(news, j).p})
			i, j = i+1, j+1
		case growth > 0:
			visit(Edit{Key: Value(index), New: l.at(news, j).p})
			j++
		default:
			visit(Edit{Key: Value(index), Old: l.at(olds, i).p})
			i++
		}
	}
}
