package snapshot

import (
	"math"
	"slices"
)

// index finds the entities that a viewer might see without visiting the rest.
type index struct {
	groups map[groupKey]*entitySet
	owners map[uint32]*entitySet
	spare  pool[entitySet]
	grid   grid
}

// groupKey parts a group's entities by whether a viewer's radius applies to them.
type groupKey struct {
	group  uint32
	placed bool
}

// An entitySet is an unordered set of entities. Each entity knows its place in it.
type entitySet struct{ entities []*entity }

// fewEntities is room for what a player usually owns at once.
const fewEntities = 4

const (
	byGroup = iota
	byOwner
)

// listing is where an entity stands in the index.
type listing struct {
	listed bool
	owner  uint32
	places [2]int // byGroup, byOwner
	cell   *cell
	inCell int
}

func newIndex(cellSize float64) index {
	x := index{groups: map[groupKey]*entitySet{}, owners: map[uint32]*entitySet{}}
	if cellSize > 0 && !math.IsInf(cellSize, 0) {
		x.grid.reset(cellSize)
		x.grid.fixed = true
	}
	return x
}

// file lists a committed entity under its group and owner, and takes it off the grid.
func (x *index) file(e *entity, placed bool) {
	x.remove(e)
	e.group, e.placed, e.listing.owner, e.listing.listed = e.next.group, placed, e.meta.Owner, true
	enrol(x, x.groups, groupKey{e.group, placed}, e, byGroup)
	if e.meta.Owner != 0 {
		enrol(x, x.owners, e.meta.Owner, e, byOwner)
	}
}

func (x *index) remove(e *entity) {
	if !e.listing.listed {
		return
	}
	e.listing.listed = false
	withdraw(x, x.groups, groupKey{e.group, e.placed}, e, byGroup)
	if e.listing.owner != 0 {
		withdraw(x, x.owners, e.listing.owner, e, byOwner)
	}
	x.grid.remove(e)
}

func enrol[K comparable](x *index, sets map[K]*entitySet, key K, e *entity, by int) {
	r := sets[key]
	if r == nil {
		r = x.spare.get()
		r.entities = slices.Grow(r.entities, fewEntities)
		sets[key] = r
	}
	e.listing.places[by] = len(r.entities)
	r.entities = append(r.entities, e)
}

func withdraw[K comparable](x *index, sets map[K]*entitySet, key K, e *entity, by int) {
	r := sets[key]
	place, last := e.listing.places[by], len(r.entities)-1
	r.entities[place] = r.entities[last]
	r.entities[place].listing.places[by] = place
	if r.entities = r.entities[:last]; last == 0 {
		delete(sets, key)
		x.spare.put(r)
	}
}

func (r *entitySet) all() []*entity {
	if r == nil {
		return nil
	}
	return r.entities
}

// prepare builds the grid the first time that a viewer has a radius, and again
// if a much smaller one comes along.
func (x *index) prepare(radius float64) {
	if g := &x.grid; g.fixed || g.size > 0 && radius*4 >= g.size {
		return
	}
	x.grid.reset(radius)
	for key, r := range x.groups {
		if key.placed {
			for _, e := range r.entities {
				e.listing.cell = nil
				x.grid.move(e)
			}
		}
	}
}
