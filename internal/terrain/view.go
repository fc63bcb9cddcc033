package terrain

import (
	"cmp"
	"math"
	"slices"
)

// maxInView is the most chunks in one player's view, however many centres it has.
const maxInView = 8192

// view is the chunks around a player. It is worked out from cells of half a chunk's side, so
// only when a centre moves to another cell.
type view struct {
	cells  []Point
	radius float64 // in tiles
	// chunks is nearest first. The player needs the first near of them to start, and is sent the
	// first wanted. The rest are kept if it has them, so that pacing to and fro costs nothing.
	chunks       []rankedChunk
	near, wanted int
	distances    map[int32]float64 // of each of chunks
	nextCells    []Point
}

type rankedChunk struct {
	number   int32
	distance float64
}

// move reports whether the view has changed. A radius of zero is no limit.
func (v *view) move(s *Shape, centres [][3]float64, radius float64) bool {
	radius = cmp.Or(s.Reach, radius) / s.TileSize
	v.nextCells = v.nextCells[:0]
	for _, centre := range centres {
		v.nextCells = append(v.nextCells, s.cellOf(centre))
	}
	if len(centres) == 0 && radius == 0 {
		v.nextCells = append(v.nextCells, Point{s.Size[0] >> s.shift, s.Size[1] >> s.shift, s.Size[2] >> s.shift})
	}
	if !(radius > 0 && radius < s.far) {
		radius = s.far
	}
	slices.SortFunc(v.nextCells, func(a, b Point) int { return slices.Compare(a[:], b[:]) })
	v.nextCells = slices.Compact(v.nextCells)
	if radius == v.radius && slices.Equal(v.cells, v.nextCells) {
		return false
	}
	v.cells, v.nextCells = v.nextCells, v.cells
	v.radius = radius
	v.rank(s)
	return true
}

func (s *Shape) cellOf(position [3]float64) (cell Point) {
	for axis := range s.axes {
		from := axis
		if s.XZ {
			from = 2 * axis
		}
		if at := (position[from] - s.Origin[from]) / s.TileSize; !math.IsNaN(at) {
			cell[axis] = int(math.Floor(min(max(at, -MaxSide), 2*MaxSide))) >> (s.shift - 1)
		}
	}
	return cell
}

func (v *view) rank(s *Shape) {
	if v.distances == nil {
		v.distances = map[int32]float64{}
	}
	clear(v.distances)
	kept := v.radius + float64(int(1)<<s.shift)
	for _, cell := range v.cells {
		v.measure(s, cell, kept)
	}
	v.chunks = v.chunks[:0]
	for number, distance := range v.distances {
		v.chunks = append(v.chunks, rankedChunk{number, distance})
	}
	slices.SortFunc(v.chunks, func(a, b rankedChunk) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.number, b.number))
	})
	for len(v.chunks) > maxInView {
		delete(v.distances, v.chunks[len(v.chunks)-1].number)
		v.chunks = v.chunks[:len(v.chunks)-1]
	}
	v.near, v.wanted = v.within(min(v.radius, s.near)), v.within(v.radius)
}

func (v *view) within(distance float64) int {
	n, _ := slices.BinarySearchFunc(v.chunks, math.Nextafter(distance, math.Inf(1)), func(c rankedChunk, d float64) int { return cmp.Compare(c.distance, d) })
	return n
}

// measure takes in the chunks that come within a radius of any point of a cell.
func (v *view) measure(s *Shape, cell Point, radius float64) {
	var low, high Point
	for axis, span := 0, int(radius)>>s.shift+1; axis < s.axes; axis++ {
		low[axis] = max(cell[axis]>>1-span, 0)
		high[axis] = min(cell[axis]>>1+span, s.chunks[axis]-1)
	}
	gap := func(axis, chunk int) int { return max(2*chunk-cell[axis]-1, cell[axis]-2*chunk-2, 0) << (s.shift - 1) }
	for z := low[2]; z <= high[2]; z++ {
		for y := low[1]; y <= high[1]; y++ {
			for x := low[0]; x <= high[0]; x++ {
				dx, dy, dz := gap(0, x), gap(1, y), gap(2, z)
				distance, number := math.Sqrt(float64(dx*dx+dy*dy+dz*dz)), s.number(Point{x, y, z})
				if other, ok := v.distances[number]; distance <= radius && (!ok || distance < other) {
					v.distances[number] = distance
				}
			}
		}
	}
}
