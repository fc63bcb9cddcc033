package world

import (
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
)

// storage keeps a table's values side by side in pages, so that a live entity never moves.
type storage struct {
	pages []*page
	free  []*Entity
}

type page struct {
	values proto.Array
	// lastCopy has each value as it was last looked at, and digests what lay outside it, if anything can.
	lastCopy  proto.Array
	digests   []uint64
	entities  []Entity
	used      int
	scanPhase uint64
	// remembered says of each entity that it is alive and untouched since that copy.
	remembered []bool
	// sum is that of its entities' hashes. summed says that it holds for as long as they match that copy.
	sum    uint64
	summed bool
}

const (
	// Pages grow with the table, so that a small room stays small.
	minPage, maxPage = 1, 256
	// maxFree is how many unused places a table keeps once a crowd has gone.
	maxFree = 1024
)

// alloc returns an unused entity with a zero value.
func (s *storage) alloc(t *Table) *Entity {
	if len(s.free) == 0 {
		s.grow(t)
	}
	last := len(s.free) - 1
	e := s.free[last]
	s.free = s.free[:last]
	e.reset(t)
	t.Layout.Zero(e.Value) // in case the game wrote through a pointer that it kept
	e.page.used++
	return e
}

// reset leaves an entity only its place and its value.
func (e *Entity) reset(t *Table) {
	*e = Entity{Table: t, Value: e.Value, page: e.page, index: e.index, attachment: e.attachment}
	e.page.remembered[e.index], e.page.summed = false, false
	e.resetAttachment()
}

func (s *storage) grow(t *Table) {
	n := min(max(len(t.Entities), minPage), maxPage)
	p := &page{values: proto.NewArray(t.Layout, n), lastCopy: proto.NewArray(t.Layout, n), remembered: make([]bool, n), entities: make([]Entity, n)}
	if !t.Layout.Shallow() {
		p.digests = make([]uint64, n)
	}
	p.scanPhase = t.world.pagesMade
	t.world.pagesMade++
	for i := range slices.Backward(p.entities) {
		p.entities[i] = Entity{Value: p.values.At(i), page: p, index: int32(i)}
		s.free = append(s.free, &p.entities[i])
	}
	s.pages = append(s.pages, p)
}

// release takes back a dead entity.
func (s *storage) release(e *Entity) {
	e.Table.Layout.Zero(e.Value)
	e.Table.Layout.Zero(e.page.lastCopy.At(int(e.index)))
	e.page.used--
	s.free = append(s.free, e)
}

// trim lets go of the empty pages, if many places are free.
func (s *storage) trim() {
	empty := func(p *page) bool { return p.used == 0 }
	if len(s.free) > maxFree && slices.ContainsFunc(s.pages, empty) {
		s.free = slices.DeleteFunc(s.free, func(e *Entity) bool { return empty(e.page) })
		s.pages = slices.DeleteFunc(s.pages, empty)
	}
}
