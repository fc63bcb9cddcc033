package schema

import "slices"

// Merge applies an edit that was made by a build with the source's fields. All of the rows are
// of the target. base is the true value, seen is that after a trip to the source and back, and
// edited is seen with the edit. Whatever the edit left alone keeps its value in base: a field
// that the source lacks, a number that did not fit it, and elements beyond its max.
func (m *Mapping) Merge(dst *Row, base, seen, edited Row) {
	m.To().fit(dst)
	m.root.merge(record{*dst}, record{base}, record{seen}, record{edited})
}

func (m *pairing) merge(dst, base, seen, edited record) {
	dst.set(base)
	for _, p := range m.cells {
		if !m.to.roundAlike(p.to, seen, edited) {
			*dst.cell(p.to) = *edited.cell(p.to)
		}
	}
	for i := range m.blobs {
		switch p := &m.blobs[i]; {
		case p.to.equalIn(seen, edited):
		case p.element == nil || p.same:
			for _, piece := range p.to {
				*dst.blob(piece) = *edited.blob(piece)
			}
		default:
			merge := p.element.mergeSlice
			if p.key != nil {
				merge = p.mergeMap
			}
			m.to.setEntries(p.to, dst, merge(m.to.entries(p.to, base), m.to.entries(p.to, seen), m.to.entries(p.to, edited)))
		}
	}
}

// roundAlike reports whether a cell, with the rest of its group, is sent the same from two records.
func (ps parts) roundAlike(at ref, a, b record) bool {
	s, c := ps[at.part], ps.cell(at)
	start := at.index - c.Part
	r := run{start, start + c.Group.Size()}
	return s.quantizeInRow(a[at.part], r) == s.quantizeInRow(b[at.part], r)
}

func (m *pairing) merged(base, seen, edited entry) entry {
	e := entry{edited.key, m.to.newRecord()}
	m.merge(e.element, base.element, seen.element, edited.element)
	return e
}

// mergeMap takes lists that are in the order of their keys.
func (p *blobPair) mergeMap(base, seen, edited []entry) []entry {
	find := func(list []entry, e entry) (int, bool) {
		return slices.BinarySearchFunc(list, e, func(a, b entry) int { return p.key.to[0].compareKeyRows(a.key, b.key) })
	}
	var unseen []entry
	for _, e := range base {
		before, wasSeen := find(seen, e)
		switch after, stays := find(edited, e); {
		case wasSeen && stays:
			edited[after] = p.element.merged(e, seen[before], edited[after])
		case !wasSeen && !stays:
			unseen = append(unseen, e)
		}
	}
	return append(edited, unseen...)
}

func (m *pairing) mergeSlice(base, seen, edited []entry) []entry {
	seen = seen[:min(len(seen), len(base))]
	for i, origin := range m.origins(seen, edited) {
		if origin >= 0 {
			edited[i] = m.merged(base[origin], seen[origin], edited[i])
		}
	}
	return append(edited, base[len(seen):]...)
}

// maxLikenessTests bounds the search for elements that were both moved and changed.
const maxLikenessTests = 1 << 10

// origins says which element of seen each of edited was, or -1 for a new one. Elements have no
// identity, so one is an equal element, or else the most alike, or else what was in its place.
func (m *pairing) origins(seen, edited []entry) []int {
	origins := slices.Repeat([]int{-1}, len(edited))
	taken := make([]bool, len(seen))
	found := 0
	// assign offers each element that has no origin to choose, which returns one or -1.
	assign := func(choose func(i int) int) {
		for i := range origins {
			if origins[i] >= 0 {
				continue
			}
			if j := choose(i); j >= 0 && j < len(seen) && !taken[j] {
				origins[i], taken[j] = j, true
				found++
			}
		}
	}
	seenKeys, editedKeys := m.to.encodeEach(seen), m.to.encodeEach(edited)
	assign(func(i int) int {
		if item(seenKeys, i) != editedKeys[i] {
			return -1
		}
		return i
	})
	equal := map[string][]int{}
	for j, key := range seenKeys {
		if !taken[j] {
			equal[key] = append(equal[key], j)
		}
	}
	assign(func(i int) int {
		candidates := equal[editedKeys[i]]
		if len(candidates) == 0 {
			return -1
		}
		equal[editedKeys[i]] = candidates[1:]
		return candidates[0]
	})
	if (len(seen)-found)*(len(edited)-found) <= maxLikenessTests {
		assign(func(i int) int { return m.mostAlike(seen, taken, edited[i].element, i) })
	}
	assign(func(i int) int { return i })
	return origins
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

// mostAlike returns the free element that agrees with another in the most shared fields, and in at
// least half of them, or -1. The one at place wins a tie.
func (m *pairing) mostAlike(seen []entry, taken []bool, element record, place int) int {
	best, most := -1, (len(m.cells)+len(m.blobs)-1)/2
	for j := range seen {
		if taken[j] {
			continue
		}
		if n := m.agreement(seen[j].element, element); n > most || n == most && best >= 0 && j == place {
			best, most = j, n
		}
	}
	return best
}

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
