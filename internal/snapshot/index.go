package snapshot

import "math"

// index finds the entities that a viewer might see without visiting the rest.
type index struct {
	groups map[groupKey]*roster
	owners map[uint32]*roster
	spare  pool[roster]
	grid   grid
}

// groupKey parts a group's entities by whether a viewer's radius applies to them.
type groupKey struct {
	group  uint32
	placed bool
}

// A roster is an unordered set of entities. Each entity knows its place in it.
type roster struct{ entities []*entity }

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
	x := index{groups: map[groupKey]*roster{}, owners: map[uint32]*roster{}}
	if cellSize > 0 && !math.IsInf(cellSize, 0) {
		x.grid.reset(cellSize)
		x.grid.fixed = true
	}
	return x
}

// update files a committed entity under its group, owner and position.
func (x *index) update(e *entity, placed bool) {
	owner := e.meta.Owner
	if !e.listing.listed || e.group != e.next.group || e.placed != placed || e.listing.owner != owner {
		x.remove(e)
		e.group, e.placed, e.listing.owner, e.listing.listed = e.next.group, placed, owner, true
		enrol(x, x.groups, groupKey{e.group, placed}, e, byGroup)
		if owner != 0 {
			enrol(x, x.owners, owner, e, byOwner)
		}
	}
	if placed && x.grid.size > 0 {
		x.grid.move(e)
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

func enrol[K comparable](x *index, rosters map[K]*roster, key K, e *entity, by int) {
	r := rosters[key]
	if r == nil {
		r = x.spare.get()
		rosters[key] = r
	}
	e.listing.places[by] = len(r.entities)
	r.entities = append(r.entities, e)
}

func withdraw[K comparable](x *index, rosters map[K]*roster, key K, e *entity, by int) {
	r := rosters[key]
	place, last := e.listing.places[by], len(r.entities)-1
	r.entities[place] = r.entities[last]
	r.entities[place].listing.places[by] = place
	if r.entities = r.entities[:last]; last == 0 {
		delete(rosters, key)
		x.spare.put(r)
	}
}

func (r *roster) all() []*entity {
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

// grid is a sparse spatial hash. Only occupied cells exist.
type grid struct {
	size     float64
	fixed    bool
	cells    map[cellKey]*cell
	occupied []*cell
	// low and high bound every cell that has been occupied, which keeps a
	// search of a flat world flat.
	low, high [3]int32
	spare     pool[cell]
	near      []*cell
}

type cellKey uint64

type cell struct {
	at        [3]int32
	place     int // in grid.occupied
	occupants []occupant
}

// occupant repeats an entity's position, so that a search reads memory in order.
type occupant struct {
	position [3]float64
	entity   *entity
}

// gridReach bounds a cell's coordinates. Anything further shares the outermost cells.
const gridReach = 1<<20 - 1

func (g *grid) reset(size float64) {
	*g = grid{size: size, cells: map[cellKey]*cell{}}
	for axis := range g.low {
		g.low[axis], g.high[axis] = gridReach, -gridReach
	}
}

func (g *grid) coordinate(v float64) int32 {
	if v /= g.size; v > -gridReach {
		return int32(math.Floor(min(v, gridReach)))
	}
	return -gridReach // NaN too
}

func keyOf(at [3]int32) cellKey {
	return cellKey(at[0]+gridReach) | cellKey(at[1]+gridReach)<<21 | cellKey(at[2]+gridReach)<<42
}

func (g *grid) move(e *entity) {
	p := e.position
	at := [3]int32{g.coordinate(p[0]), g.coordinate(p[1]), g.coordinate(p[2])}
	if c := e.listing.cell; c != nil && c.at == at {
		c.occupants[e.listing.inCell].position = p
		return
	}
	g.remove(e)
	c := g.cells[keyOf(at)]
	if c == nil {
		c = g.spare.get()
		c.at, c.place = at, len(g.occupied)
		g.cells[keyOf(at)] = c
		g.occupied = append(g.occupied, c)
		for axis, v := range at {
			g.low[axis], g.high[axis] = min(g.low[axis], v), max(g.high[axis], v)
		}
	}
	e.listing.cell, e.listing.inCell = c, len(c.occupants)
	c.occupants = append(c.occupants, occupant{p, e})
}

func (g *grid) remove(e *entity) {
	c := e.listing.cell
	if c == nil {
		return
	}
	e.listing.cell = nil
	place, last := e.listing.inCell, len(c.occupants)-1
	c.occupants[place] = c.occupants[last]
	c.occupants[place].entity.listing.inCell = place
	if c.occupants = c.occupants[:last]; last > 0 {
		return
	}
	moved := g.occupied[len(g.occupied)-1]
	g.occupied[c.place], moved.place = moved, c.place
	g.occupied = g.occupied[:len(g.occupied)-1]
	delete(g.cells, keyOf(c.at))
	g.spare.put(c)
}

// around returns, in no order, cells that between them hold everything within
// radius of centre. The slice is valid until the next call.
func (g *grid) around(centre [3]float64, radius float64) []*cell {
	var low, high [3]int32
	volume := 1.0
	for axis, v := range centre {
		low[axis] = max(g.coordinate(v-radius), g.low[axis])
		high[axis] = min(g.coordinate(v+radius), g.high[axis])
		volume *= float64(max(high[axis]-low[axis]+1, 0))
	}
	if volume == 0 {
		return nil
	}
	if volume >= float64(len(g.occupied)) {
		return g.occupied
	}
	g.near = g.near[:0]
	for z := low[2]; z <= high[2]; z++ {
		for y := low[1]; y <= high[1]; y++ {
			for x := low[0]; x <= high[0]; x++ {
				if c := g.cells[keyOf([3]int32{x, y, z})]; c != nil {
					g.near = append(g.near, c)
				}
			}
		}
	}
	return g.near
}

func squaredDistance(a, b *[3]float64) float64 {
	x, y, z := a[0]-b[0], a[1]-b[1], a[2]-b[2]
	// The conversions stop a processor from fusing, so every machine agrees.
	return float64(x*x) + float64(y*y) + float64(z*z)
}
