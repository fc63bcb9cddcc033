package schema

import (
	"cmp"
	"slices"
)

// Merge applies an edit that was made by a build with the source's fields. All of the rows are
// of the target. base is the true value, seen is that as the source has it, and edited is seen
// with the edit. Whatever the edit left alone keeps its value in base: a field that the source
// lacks, a number that did not fit it, and elements beyond its max.
//
// If it cannot tell which of a slice's elements is which, that slice stays as in base, and Merge
// returns its path.
func (m *Mapping) Merge(dst *Row, base, seen, edited Row) (unclear string) {
	m.To().fit(dst)
	return m.root.merge(record{*dst}, record{base}, record{seen}, record{edited})
}

func (m *pairing) merge(dst, base, seen, edited record) (unclear string) {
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
			merge := p.mergeSlice
			if p.key != nil {
				merge = p.mergeMap
			}
			list, path := merge(m.to.entries(p.to, base), m.to.entries(p.to, seen), m.to.entries(p.to, edited))
			if path == "" {
				m.to.setEntries(p.to, dst, list)
			}
			unclear = cmp.Or(unclear, path)
		}
	}
	return unclear
}

// roundAlike reports whether a cell, with the rest of its group, is sent the same from two records.
func (ps parts) roundAlike(at ref, a, b record) bool {
	s, c := ps[at.part], ps.cell(at)
	start := at.index - c.Part
	r := run{start, start + c.Group.Size()}
	return s.quantizeInRow(a[at.part], r) == s.quantizeInRow(b[at.part], r)
}

// mergeEntry gives an edited entry what its editor could not see of it.
func (m *pairing) mergeEntry(base, seen entry, edited *entry) (unclear string) {
	merged := m.to.newRecord()
	unclear = m.merge(merged, base.element, seen.element, edited.element)
	edited.element = merged
	return unclear
}

// mergeMap takes lists that are in the order of their keys.
func (p *blobPair) mergeMap(base, seen, edited []entry) (_ []entry, unclear string) {
	find := func(list []entry, e entry) (int, bool) {
		return slices.BinarySearchFunc(list, e, func(a, b entry) int { return p.key.to[0].compareKeyRows(a.key, b.key) })
	}
	var unseen []entry
	for _, e := range base {
		before, wasSeen := find(seen, e)
		switch after, stays := find(edited, e); {
		case wasSeen && stays:
			unclear = cmp.Or(unclear, p.element.mergeEntry(e, seen[before], &edited[after]))
		case !wasSeen && !stays:
			unseen = append(unseen, e)
		}
	}
	return append(edited, unseen...), unclear
}

func (p *blobPair) mergeSlice(base, seen, edited []entry) (_ []entry, unclear string) {
	seen = seen[:min(len(seen), len(base))]
	origins, ok := p.element.origins(base[:len(seen)], seen, edited)
	if !ok {
		return nil, p.name
	}
	for i, origin := range origins {
		if origin != added {
			unclear = cmp.Or(unclear, p.element.mergeEntry(base[origin], seen[origin], &edited[i]))
		}
	}
	return append(edited, base[len(seen):]...), unclear
}
