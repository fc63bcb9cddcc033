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
	values   proto.Array
	entities []Entity
	used     int
}

const (
	// Pages grow with the table, so that a small room stays small.
	minPage, maxPage = 4, 256
	maxPageBytes     = 64 << 10
	// maxFree is how many unused places a table keeps once a crowd has gone.
	maxFree = 1024
)

// take returns an unused entity with a zero value.
func (s *storage) take(t *Table) *Entity {
	if len(s.free) == 0 {
		s.grow(t)
	}
	last := len(s.free) - 1
	e := s.free[last]
	s.free = s.free[:last]
	*e = Entity{Table: t, Value: e.Value, page: e.page, place: e.place}
	t.Layout.Zero(e.Value) // in case the game wrote through a pointer that it kept
	e.page.used++
	return e
}

func (s *storage) grow(t *Table) {
	fits := maxPageBytes / max(int(t.Layout.Size()), 1)
	n := max(min(max(len(t.Entities), minPage), maxPage, fits), 1)
	p := &page{values: proto.NewArray(t.Layout, n), entities: make([]Entity, n)}
	for i := range slices.Backward(p.entities) {
		p.entities[i] = Entity{Value: p.values.At(i), page: p, place: int32(i)}
		s.free = append(s.free, &p.entities[i])
	}
	s.pages = append(s.pages, p)
}

// give takes back a dead entity.
func (s *storage) give(e *Entity) {
	e.Table.Layout.Zero(e.Value)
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
