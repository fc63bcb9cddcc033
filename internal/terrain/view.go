package terrain

import (
	"cmp"
	"math"
	"slices"
)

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

	// Scratch space.
	nextCells, candidates []Point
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
	v.candidates = append(v.candidates[:0], v.cells...)
	v.measure(s, box{high: s.chunks}, v.candidates)
	v.chunks = v.chunks[:0]
	for number, distance := range v.distances {
		v.chunks = append(v.chunks, rankedChunk{number, distance})
	}
	slices.SortFunc(v.chunks, func(a, b rankedChunk) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.number, b.number))
	})
	for len(v.chunks) > s.mostInView() {
		delete(v.distances, v.chunks[len(v.chunks)-1].number)
		v.chunks = v.chunks[:len(v.chunks)-1]
	}
	v.near, v.wanted = v.within(min(v.radius, s.near)), v.within(v.radius)
}

func (v *view) within(distance float64) int {
	n, _ := slices.BinarySearchFunc(v.chunks, math.Nextafter(distance, math.Inf(1)), func(c rankedChunk, d float64) int { return cmp.Compare(c.distance, d) })
	return n
}

// measure takes in the chunks of a box that are to be kept, each by its nearest cell. It halves the
// box, and passes on only the cells that may be nearest to a part, so many centres cost little.
func (v *view) measure(s *Shape, b box, cells []Point) {
	kept := v.radius + float64(int(1)<<s.shift)
	bound := kept * kept
	for _, cell := range cells {
		_, farthest := b.distances(s, cell)
		bound = min(bound, farthest)
	}
	n := 0
	for i, cell := range cells {
		if nearest, _ := b.distances(s, cell); nearest <= bound {
			cells[n], cells[i] = cell, cells[n]
			n++
		}
	}
	switch axis := b.longest(); {
	case n == 0:
	case b.high[axis]-b.low[axis] == 1:
		v.distances[s.number(b.low)] = math.Sqrt(bound)
	default:
		first, second := b, b
		middle := (b.low[axis] + b.high[axis]) / 2
		first.high[axis], second.low[axis] = middle, middle
		v.measure(s, first, cells[:n])
		v.measure(s, second, cells[:n])
	}
}

// box is the chunks from low up to but not including high.
type box struct{ low, high Point }

// distances returns the squares of those of the box's nearest and farthest chunks from a cell, in tiles.
func (b *box) distances(s *Shape, cell Point) (nearest, farthest float64) {
	for axis := range s.axes {
		at, first, last := cell[axis], 2*b.low[axis], 2*b.high[axis]-2
		near := float64(max(first-at-1, at-last-2, 0) << (s.shift - 1))
		far := float64(max(last-at-1, at-first-2, 0) << (s.shift - 1))
		nearest += near * near
		farthest += far * far
	}
	return nearest, farthest
}

// longest returns the axis of its longest side.
func (b *box) longest() (axis int) {
	for other := range b.low {
		if b.high[other]-b.low[other] > b.high[axis]-b.low[axis] {
			axis = other
		}
	}
	return axis
}
