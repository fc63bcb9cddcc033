package schema

import "slices"

// This file tells which element of an edited slice is which. Elements have no identity, so that
// is known only of an edit that changes elements where they are, or that adds, removes and moves
// them and changes none.

// added is the origin of a new element.
const added = -1

// maxLikenessTests bounds the search for elements that were both moved and changed.
const maxLikenessTests = 1 << 16

// sliceEdit has each element's bits: as the server has it, and as its editor saw it and left it.
type sliceEdit struct{ base, seen, edited []string }

// origins says which element of seen each of edited was. It reports false if that is unknown,
// and matters.
func (m *pairing) origins(base, seen, edited []entry) (origins []int, ok bool) {
	e := sliceEdit{m.to.encodeEach(base), m.to.encodeEach(seen), m.to.encodeEach(edited)}
	if len(seen) == len(edited) && m.movesNothing(&e, seen, edited) {
		return e.withoutRun(len(seen)), true
	}
	if start, ok := e.removedRun(); ok {
		return e.withoutRun(start), true
	}
	return e.byEquals()
}

func (ps parts) encodeEach(list []entry) (encoded []string) {
	var w Writer
	for _, e := range list {
		w.Reset()
		for i, s := range ps {
			s.Encode(&w, e.element[i])
		}
		encoded = append(encoded, string(w.Bytes()))
	}
	return encoded
}

// movesNothing reports that no changed element is more like another than like the one that was in its place.
func (m *pairing) movesNothing(e *sliceEdit, seen, edited []entry) bool {
	var changed []int
	displaced := map[string]bool{}
	for i := range e.seen {
		if e.seen[i] != e.edited[i] {
			changed = append(changed, i)
			displaced[e.seen[i]] = true
		}
	}
	rivals := changed
	if len(changed) > maxLikenessTests/max(len(changed), 1) {
		rivals = nil
	}
	return !slices.ContainsFunc(changed, func(i int) bool {
		own := m.agreement(seen[i].element, edited[i].element)
		likelier := func(j int) bool { return m.agreement(seen[j].element, edited[i].element) > own }
		return displaced[e.edited[i]] || slices.ContainsFunc(rivals, likelier)
	})
}

// agreement counts the shared fields that are equal in two elements.
func (m *pairing) agreement(a, b record) (n int) {
	for _, p := range m.cells {
		if m.to.roundAlike(p.to, a, b) {
			n++
		}
	}
	for _, p := range m.blobs {
		if p.to.equalIn(a, b) {
			n++
		}
	}
	return n
}

// removedRun finds where the edit took out a run of elements, if that is all it did and only one run fits.
func (e *sliceEdit) removedRun() (start int, ok bool) {
	kept, gone := len(e.edited), len(e.seen)-len(e.edited)
	if gone <= 0 {
		return 0, false
	}
	for start < kept && e.seen[start] == e.edited[start] {
		start++
	}
	end := kept
	for end > 0 && e.seen[end-1+gone] == e.edited[end-1] {
		end--
	}
	return start, start == end
}

// withoutRun returns the origins of elements that kept their order, with any that went all at start.
func (e *sliceEdit) withoutRun(start int) []int {
	origins := make([]int, len(e.edited))
	for i := range origins {
		origins[i] = i
		if i >= start {
			origins[i] += len(e.seen) - len(e.edited)
		}
	}
	return origins
}

// byEquals pairs equal elements, in their order.
func (e *sliceEdit) byEquals() (origins []int, ok bool) {
	unpaired, mixed := map[string][]int{}, map[string]bool{}
	for j, bits := range e.seen {
		unpaired[bits] = append(unpaired[bits], j)
		mixed[bits] = mixed[bits] || e.base[j] != e.base[unpaired[bits][0]]
	}
	origins = slices.Repeat([]int{added}, len(e.edited))
	for i, bits := range e.edited {
		if equal := unpaired[bits]; len(equal) > 0 {
			origins[i], unpaired[bits] = equal[0], equal[1:]
		}
	}
	grew := slices.Contains(origins, added)
	for _, gone := range unpaired {
		// One that has parts unseen may not have gone, but have been changed.
		if grew && slices.ContainsFunc(gone, func(j int) bool { return e.base[j] != e.seen[j] }) {
			return nil, false
		}
	}
	// Of two that look alike and are not, either may be the one that went.
	for i, j := range origins {
		if j != added && len(unpaired[e.edited[i]]) > 0 && mixed[e.edited[i]] {
			return nil, false
		}
	}
	return origins, true
}
