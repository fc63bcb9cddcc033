package schema

import "slices"

// maxConverted bounds the memory that the elements of one row take as they are converted. They
// may be far larger than they came.
const maxConverted = 256 << 20

// Mapping turns rows of one build's schema into rows of another's. Fields match by name, and
// one that the source lacks gets its default. It is not safe for concurrent use.
type Mapping struct {
	root     *pairing
	changes  []Change
	src, dst [1]Row // scratch
}

// pairing matches one level of a type: all of it, or a collection's key or element.
type pairing struct {
	from, to parts
	cells    []cellPair
	blobs    []blobPair
	defaults record
	// unmatched has the target's blobs that are in no pair.
	unmatched []ref
}

type blobPair struct {
	from, to     pieces
	name         string // as a Misfit gives it
	key, element *pairing
	// same says that it needs no conversion.
	same bool
}

// Scope says which fields a Mapping covers.
type Scope uint8

const (
	// SentFields leaves out the fields tagged server, as if neither schema had them. They stay zero.
	SentFields Scope = iota
	// AllFields is for stored state.
	AllFields
)

// NewMapping matches two versions of a type. It fails with a [*Conflict] if a field has changed
// kind, or has probably been renamed.
func NewMapping(from, to *Schema, scope Scope) (*Mapping, error) {
	m := matcher{scope: scope, listed: map[Change]bool{}}
	root, conflict := m.match(level{parts: parts{from}}, level{parts: parts{to}}, "")
	if conflict != nil {
		return nil, conflict
	}
	return &Mapping{root: root, changes: m.changes}, nil
}

// From returns the schema of the rows that m takes.
func (m *Mapping) From() *Schema { return m.root.from[0] }

// To returns the schema of the rows that m makes.
func (m *Mapping) To() *Schema { return m.root.to[0] }

// Convert sets dst from src, and reuses its storage. A value that does not fit becomes the
// nearest that does, and an entry whose key does not is left out. Each is passed to report,
// unless that is nil. Nothing is rounded to a step.
func (m *Mapping) Convert(dst *Row, src Row, report func(Misfit)) { m.Update(dst, src, nil, report) }

// Update is Convert for a dst whose blobs were converted from was. It skips those that are unchanged.
func (m *Mapping) Update(dst *Row, src Row, was []string, report func(Misfit)) {
	m.To().fit(dst)
	m.src[0], m.dst[0] = src, *dst
	c := conversion{report: report, room: maxConverted}
	c.cells(m.root, m.dst[:], m.src[:])
	for i := range m.root.blobs {
		p := &m.root.blobs[i]
		if was == nil || !p.from.equalIn(record{{Blobs: was}}, m.src[:]) {
			c.blob(m.root, p, m.dst[:], m.src[:])
		}
	}
}

// conversion is one call of Update.
type conversion struct {
	report func(Misfit)
	room   int // what is left of maxConverted
}

// cells sets all of dst but the blobs that are paired.
func (c *conversion) cells(m *pairing, dst, src record) {
	for i := range dst {
		copy(dst[i].Cells, m.defaults[i].Cells)
	}
	for _, at := range m.unmatched {
		*dst.blob(at) = *m.defaults.blob(at)
	}
	for i := range m.cells {
		p := &m.cells[i]
		*dst.cell(p.to) = m.convertCell(p, *src.cell(p.from), c.report)
	}
}

func (c *conversion) record(m *pairing, src record) record {
	dst := m.to.newRecord()
	c.cells(m, dst, src)
	for i := range m.blobs {
		c.blob(m, &m.blobs[i], dst, src)
	}
	return dst
}

func (c *conversion) blob(m *pairing, p *blobPair, dst, src record) {
	to, blob := m.to.blob(p.to[0]), *src.blob(p.from[0])
	switch {
	case p.same:
		for i := range p.to {
			*dst.blob(p.to[i]) = *src.blob(p.from[i])
		}
	case p.element != nil:
		m.to.setEntries(p.to, dst, c.entries(m, p, src))
	case p.checkLength(len(blob), to.Max, c.report):
		*dst.blob(p.to[0]) = blob
	case to.Kind == StringBlob:
		*dst.blob(p.to[0]), _ = cut(blob, to.Max)
	default:
		*dst.blob(p.to[0]) = ""
	}
}

func (c *conversion) entries(m *pairing, p *blobPair, src record) []entry {
	n := m.from.blob(p.from[0]).Len(*src.blob(p.from[0]))
	size := p.element.from.size() + p.element.to.size()
	if !p.checkLength(n, c.room/size, c.report) {
		return nil
	}
	c.room -= n * size
	list := m.from.entries(p.from, src)
	kept, limit := list[:0], m.to.blob(p.to[0]).Max
	p.checkLength(n, limit, c.report)
	for _, e := range list {
		if len(kept) == limit {
			break
		}
		if p.key != nil && !p.key.check(record{e.key}, c.report) {
			continue // the nearest key would be another entry's
		}
		if p.key != nil {
			e.key = c.record(p.key, record{e.key})[0]
		}
		kept = append(kept, entry{e.key, c.record(p.element, e.element)})
	}
	return kept
}

func (p *blobPair) checkLength(n, limit int, report func(Misfit)) (fits bool) {
	if n > limit && report != nil {
		report(Misfit{Path: p.name, Problem: OverMax, Value: float64(n), Nearest: float64(limit)})
	}
	return n <= limit
}

// Check reports what Convert would, and converts nothing. Its cost does not depend on the target.
func (m *Mapping) Check(src Row, report func(Misfit)) {
	m.src[0] = src
	m.root.check(m.src[:], report)
}

func (m *pairing) check(src record, report func(Misfit)) (fits bool) {
	fits = true
	m.eachMisfit(src, func(misfit Misfit) {
		fits = false
		if report != nil {
			report(misfit)
		}
	})
	return fits
}

func (m *pairing) eachMisfit(src record, report func(Misfit)) {
	for i := range m.cells {
		m.convertCell(&m.cells[i], *src.cell(m.cells[i].from), report)
	}
	for i := range m.blobs {
		p := &m.blobs[i]
		switch limit := m.to.blob(p.to[0]).Max; {
		case p.same:
		case p.element == nil:
			p.checkLength(len(*src.blob(p.from[0])), limit, report)
		default:
			list := m.from.entries(p.from, src)
			p.checkLength(len(list), limit, report)
			for _, e := range list {
				if p.key != nil {
					p.key.eachMisfit(record{e.key}, report)
				}
				p.element.eachMisfit(e.element, report)
			}
		}
	}
}

// Narrows reports whether the target may lack room for a value that the source's tags allow.
func (m *Mapping) Narrows() bool { return m.root.narrows() }

func (m *pairing) narrows() (narrows bool) {
	if m == nil {
		return false
	}
	for i := range m.cells {
		for _, end := range m.from.cell(m.cells[i].from).ends() {
			m.convertCell(&m.cells[i], end, func(Misfit) { narrows = true })
		}
	}
	return narrows || slices.ContainsFunc(m.blobs, func(p blobPair) bool {
		return m.to.blob(p.to[0]).Max < m.from.blob(p.from[0]).Max || p.key.narrows() || p.element.narrows()
	})
}

// Sources lists for each field of the target those of the source that it is made from. Fields are
// numbered as [Schema.Fields] counts them, and the scope must be SentFields.
func (m *Mapping) Sources() [][]int {
	from, to := m.From(), m.To()
	sources := make([][]int, to.Fields())
	add := func(source, target int) {
		if !slices.Contains(sources[target], source) {
			sources[target] = append(sources[target], source)
		}
	}
	for _, p := range m.root.cells {
		add(from.fieldOfCell(p.from.index), to.fieldOfCell(p.to.index))
	}
	for _, p := range m.root.blobs {
		for _, target := range p.to {
			for _, source := range p.from {
				add(from.fieldOfBlob(source.index), to.fieldOfBlob(target.index))
			}
		}
	}
	return sources
}

func (s *Schema) fieldOfCell(cell int) int {
	i, _ := slices.BinarySearchFunc(s.sent, cell, func(r run, cell int) int { return r.end - 1 - cell })
	return i
}

func (s *Schema) fieldOfBlob(blob int) int {
	i, _ := slices.BinarySearch(s.sentBlobs, blob)
	return len(s.sent) + i
}
