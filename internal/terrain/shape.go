// Package terrain keeps a grid of tiles on a server, and the part of it near a player on each
// client. A Store is the server's grid, a Feed chooses what one client is sent, and a Replica
// is that client's copy, with its predicted edits. docs/protocol/terrain.md has the format.
package terrain

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/tickwire/tickwire/internal/schema"
)

// Limits on a grid.
const (
	MaxSide      = 1 << 20
	MaxTileBytes = 32
	maxChunks    = 1 << 30
)

// Point names a tile. In 2D its last coordinate is 0.
type Point = [3]int

// Region is a box of tiles: those from X up to but not including X+Width, and so on.
type Region struct {
	X, Y, Z              int
	Width, Height, Depth int
}

// Placement says where a grid lies among the entities, and so which part is near a player.
type Placement struct {
	// Origin is the position of tile 0's low corner.
	Origin   [3]float64
	TileSize float64
	// XZ lays a 2D grid along the first and third axes of a position.
	XZ bool
	// Reach replaces a player's view radius, unless it is zero.
	Reach float64
}

// Shape is what a grid's declaration says.
type Shape struct {
	Placement
	Name   string
	Size   Point
	Layout *schema.Layout
	// Generate stores the tile that a place starts with. It is nil if that is the zero value.
	Generate func(seed uint64, at Point, into schema.Value)

	geometry
	chunks    Point // along each axis
	chunkBits int   // of a chunk's number
	tileBytes int
	// hasSecrets says that a tile has server fields.
	hasSecrets bool
}

// geometry is what depends on the number of dimensions.
type geometry struct {
	axes int
	// A chunk is 1<<shift tiles along each axis, and has 1<<slotBits slots.
	shift, slotBits int
	// A player needs the tiles within near to start, and is sent none beyond far.
	near, far float64
}

var (
	flat  = geometry{axes: 2, shift: 5, slotBits: 10, near: 64, far: 1024}
	solid = geometry{axes: 3, shift: 4, slotBits: 12, near: 24, far: 128}
)

// NewShape checks a declaration, whose size has two or three numbers.
func NewShape(name string, size []int, layout *schema.Layout, place Placement) (*Shape, error) {
	s := &Shape{Placement: place, Name: name, Size: Point{1, 1, 1}, Layout: layout, geometry: flat, tileBytes: int(layout.Size())}
	if len(size) == 3 {
		s.geometry = solid
	}
	if s.TileSize == 0 {
		s.TileSize = 1
	}
	s.hasSecrets = slices.ContainsFunc(layout.Schema().Cells(), func(c schema.Cell) bool { return c.Server })
	copy(s.Size[:], size)
	total := uint64(1)
	for axis, side := range s.Size {
		if side < 1 || side > MaxSide {
			return nil, fmt.Errorf("a side of %d tiles is not from 1 to %d", side, MaxSide)
		}
		s.chunks[axis] = (side-1)>>s.shift + 1
		total *= uint64(s.chunks[axis])
	}
	s.chunkBits = bits.Len64(total - 1)
	switch {
	case total > maxChunks:
		return nil, fmt.Errorf("it has %d chunks of %d tiles, over %d; make it smaller", total, s.slots(), maxChunks)
	case !layout.Plain():
		return nil, errors.New(`a tile holds only numbers, booleans, and arrays and structs of them, with no field left out by "-"; keep the rest in an entity, and its ID in the tile`)
	case s.tileBytes < 1 || s.tileBytes > MaxTileBytes:
		return nil, fmt.Errorf("a tile takes %d bytes of memory, and must take from 1 to %d; use narrower types, or keep the rest in an entity", s.tileBytes, MaxTileBytes)
	case s.XZ && s.axes == 3:
		return nil, errors.New("option AlongXZ is for a 2D grid")
	case s.Reach > s.far*s.TileSize:
		return nil, fmt.Errorf("its Reach is %g tiles, over %g", s.Reach/s.TileSize, s.far)
	}
	return s, nil
}

// Axes is 2 or 3.
func (s *Shape) Axes() int { return s.axes }

// HasSecrets reports whether a tile has server fields. Its generator must then be given a seed
// that no client is told, since a client could run it too.
func (s *Shape) HasSecrets() bool { return s.hasSecrets }

func (s *Shape) sharesGenerator() bool { return s.Generate != nil && !s.hasSecrets }

func (s *Shape) chunkBytes() int { return s.tileBytes << s.slotBits }

func (s *Shape) slots() int { return 1 << s.slotBits }

// address is where a tile is kept: its chunk's number, and its slot there.
type address struct{ chunk, slot int32 }

// locate reports false for a point outside the grid.
func (s *Shape) locate(p Point) (a address, ok bool) {
	if uint(p[0]) >= uint(s.Size[0]) || uint(p[1]) >= uint(s.Size[1]) || uint(p[2]) >= uint(s.Size[2]) {
		return a, false
	}
	mask := 1<<s.shift - 1
	a.chunk = s.number(Point{p[0] >> s.shift, p[1] >> s.shift, p[2] >> s.shift})
	a.slot = int32(p[0]&mask | p[1]&mask<<s.shift | p[2]&mask<<(2*s.shift))
	return a, true
}

// Contains reports whether a point is in the grid.
func (s *Shape) Contains(p Point) bool {
	_, ok := s.locate(p)
	return ok
}

// number names the chunk at a place that is counted in chunks.
func (s *Shape) number(p Point) int32 { return int32(p[0] + s.chunks[0]*(p[1]+s.chunks[1]*p[2])) }

// point undoes locate. In a chunk at the edge, the result may lie outside the grid.
func (s *Shape) point(a address) Point {
	n, slot := int(a.chunk), int(a.slot)
	mask := 1<<s.shift - 1
	return Point{
		n%s.chunks[0]<<s.shift | slot&mask,
		n/s.chunks[0]%s.chunks[1]<<s.shift | slot>>s.shift&mask,
		n/s.chunks[0]/s.chunks[1]<<s.shift | slot>>(2*s.shift),
	}
}

func (s *Shape) region(chunk int32) Region {
	p, side := s.point(address{chunk: chunk}), 1<<s.shift
	return Region{p[0], p[1], p[2], min(side, s.Size[0]-p[0]), min(side, s.Size[1]-p[1]), min(side, s.Size[2]-p[2])}
}
