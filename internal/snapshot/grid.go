package snapshot

import "math"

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
	at       [3]int32
	place    int // in grid.occupied
	entities []*entity
	slots    []int32 // of the same entities, for searching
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
	e.listing.cell, e.listing.inCell = c, len(c.slots)
	c.entities, c.slots = append(c.entities, e), append(c.slots, e.slot)
}

func (g *grid) remove(e *entity) {
	c := e.listing.cell
	if c == nil {
		return
	}
	e.listing.cell = nil
	place, last := e.listing.inCell, len(c.slots)-1
	c.entities[place], c.slots[place] = c.entities[last], c.slots[last]
	c.entities[place].listing.inCell = place
	if c.entities, c.slots = c.entities[:last], c.slots[:last]; last > 0 {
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

func squaredDistance(p *[3]float64, x, y, z float64) float64 {
	x, y, z = p[0]-x, p[1]-y, p[2]-z
	// The conversions stop a processor from fusing, so every machine agrees.
	return float64(x*x) + float64(y*y) + float64(z*z)
}
