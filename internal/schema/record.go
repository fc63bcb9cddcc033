package schema

import (
	"cmp"
	"slices"
	"strings"
)

// A collection's extensions split each of its elements among up to three schemas. A Mapping
// needs to see an element whole, as a field may move from one audience to another.

// parts is the schemas that hold one value between them, and record has a row of each.
type (
	parts  []*Schema
	record []Row
)

// ref is a cell or a blob among parts.
type ref struct{ part, index int }

func (ps parts) cell(at ref) *Cell { return &ps[at.part].cells[at.index] }
func (ps parts) blob(at ref) *Blob { return &ps[at.part].blobs[at.index] }

func (r record) cell(at ref) *uint64 { return &r[at.part].Cells[at.index] }
func (r record) blob(at ref) *string { return &r[at.part].Blobs[at.index] }

func (ps parts) newRecord() record {
	r := make(record, len(ps))
	for i, s := range ps {
		r[i] = s.NewRow()
	}
	return r
}

func (r record) set(from record) {
	for i := range r {
		copy(r[i].Cells, from[i].Cells)
		copy(r[i].Blobs, from[i].Blobs)
	}
}

// size is about the memory of a record, without its blobs' contents.
func (ps parts) size() (bytes int) {
	for _, s := range ps {
		bytes += 48 + 8*len(s.cells) + 16*len(s.blobs)
	}
	return bytes
}

// pieces is a blob, and then its extensions.
type pieces []ref

func (ps parts) elementParts(at pieces) (elements parts) {
	for _, piece := range at {
		elements = append(elements, ps.blob(piece).Element)
	}
	return elements
}

// equalIn reports whether two records hold the same in some blobs.
func (at pieces) equalIn(a, b record) bool {
	return !slices.ContainsFunc(at, func(piece ref) bool { return *a.blob(piece) != *b.blob(piece) })
}

// entry is one element of a collection. A slice's have no key.
type entry struct {
	key     Row
	element record
}

// entries reads a collection. What an extension lacks is zero.
func (ps parts) entries(at pieces, r record) (list []entry) {
	elements := ps.elementParts(at)
	for i, piece := range at {
		n := 0
		for key, row := range ps.blob(piece).Items(*r.blob(piece)) {
			if i == 0 {
				list = append(list, entry{Row{slices.Clone(key.Cells), slices.Clone(key.Blobs)}, elements.newRecord()})
			} else if n == len(list) {
				break
			}
			list[n].element[i : i+1].set(record{row})
			n++
		}
	}
	return list
}

// setEntries writes a collection. It sorts the list of a map.
func (ps parts) setEntries(at pieces, r record, list []entry) {
	if key := ps.blob(at[0]).Key; key != nil {
		slices.SortFunc(list, func(a, b entry) int { return key.compareKeyRows(a.key, b.key) })
	}
	s := borrow()
	defer s.release()
	for i, piece := range at {
		b := ps.blob(piece)
		s.w.Reset()
		if len(list) > 0 {
			s.w.WriteBool(false)
			b.writeCount(&s.w, len(list), bounded)
		}
		for _, e := range list {
			b.writeItem(&s.w, e.key, e.element[i], bounded)
		}
		*r.blob(piece) = reuse(*r.blob(piece), s.w.Bytes())
	}
}

// compareKeyRows is a Layout's compareKeys for rows.
func (s *Schema) compareKeyRows(a, b Row) int {
	for i := range s.cells {
		order := cmp.Compare(a.Cells[i], b.Cells[i])
		if c := &s.cells[i]; c.Kind == Int {
			order = cmp.Compare(c.signed(a.Cells[i]), c.signed(b.Cells[i]))
		}
		if order != 0 {
			return order
		}
	}
	return slices.CompareFunc(a.Blobs, b.Blobs, strings.Compare)
}
