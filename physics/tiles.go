package physics

import "math"

// AddTiles adds walls for the solid tiles that the bodies added so far touch. Tile (x, y) is the
// square from (x, y) * size to (x+1, y+1) * size. solid is asked only about tiles near a body
// that has mass or on its path, until the step ends, so the terrain's size costs nothing.
func (s *Space[F]) AddTiles(size float64, solid func(x, y int) bool) {
	if !(size > 0) {
		panic("physics: a tile's size must be above zero")
	}
	s.grids = append(s.grids, grid{size, solid})
	for i := range len(s.bodies) {
		if s.bodies[i].shape.Mass > 0 {
			s.addTilesIn(s.bodies[i].bounds, grid{size, solid})
		}
	}
}

// grid is what AddTiles was given.
type grid struct {
	size  float64
	solid func(x, y int) bool
}

func (s *Space[F]) addTilesIn(near bounds, g grid) {
	// Past this, tiles' numbers would not fit an int on every processor.
	const far = 1 << 30
	tile := func(at float64) int { return int(min(max(math.Floor(at/g.size), -far), far)) }
	for y := tile(near.bottom); y <= tile(near.top); y++ {
		for x := tile(near.left); x <= tile(near.right); x++ {
			if g.solid(x, y) {
				s.addTile(x, y, g.size, g.solid)
			}
		}
	}
}

// addTile stretches a tile over its neighbours along each open face, so that nothing that slides
// along a wall catches on a seam.
func (s *Space[F]) addTile(x, y int, size float64, solid func(x, y int) bool) {
	reach := func(dx, dy int) int {
		if solid(x+dx, y+dy) {
			return 1
		}
		return 0
	}
	left, right, down, up := reach(-1, 0), reach(1, 0), reach(0, -1), reach(0, 1)
	wall := func(x0, y0, x1, y1 int) {
		s.AddWall(float64(x0)*size, float64(y0)*size, float64(x1+1)*size, float64(y1+1)*size)
	}
	across, along := left+right > 0 && down+up < 2, down+up > 0 && left+right < 2
	if across {
		wall(x-left, y, x+right, y)
	}
	if along {
		wall(x, y-down, x, y+up)
	}
	if !across && !along {
		wall(x, y, x, y)
	}
}
