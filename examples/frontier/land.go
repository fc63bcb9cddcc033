package frontier

import (
	"math"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ray"
)

// Size is the side of the world, in tiles. A tile is one unit across.
const Size = 1024

// Ground is what a tile is.
type Ground uint8

// The grounds. Nobody can walk on those up to Wall.
const (
	Void Ground = iota // outside the world
	Deep
	Water
	Fixture // under the hearth and the chest
	Tree
	Rock
	Fence
	Wall
	Grass
	Sand
	Dirt
	Pit
	Planks
)

// Solid reports whether the ground stops settlers and crates.
func (g Ground) Solid() bool { return g <= Wall }

// Tile is one square of the world.
type Tile struct {
	Ground Ground `wire:"range=0..12"`
	// Wear is how many bites glooms have taken from a fence or a wall.
	Wear uint8 `wire:"range=0..7"`
}

// The landmarks, which are in the same places in every world.
var (
	Hearth    = Cell{512, 512}
	ChestCell = Cell{512, 507}
	// The ferry goes round Lake at FerryRadius. It calls at a dock on each side.
	Lake = ray.Vec2{X: 549, Y: 512}
	Isle = ray.Vec2{X: 573, Y: 512}
)

// The landmarks' sizes.
const (
	CampRadius  = 14
	FerryRadius = 16
	lakeRadius  = 20
	isleRadius  = 4.5
)

// GroundAt returns the ground of a cell.
func GroundAt(w tickwire.World, c Cell) Ground { return Tiles.Get(w, c.X, c.Y).Ground }

func generate(seed uint64, x, y int) Tile {
	cell := Cell{x, y}
	if ground := landmark(cell); ground != Void {
		return Tile{Ground: ground}
	}
	// The land rises toward the camp, and sinks into the sea at the world's edge.
	fromCamp := cell.Middle().Sub(Hearth.Middle()).Len()
	height := noise(seed, x, y, 32) + noise(seed, x, y, 8)/4 + max(0, 70-int(fromCamp))*3 - max(0, int(fromCamp)-460)*8
	luck := noise(seed+1, x, y, 1)
	switch {
	case height < 70:
		return Tile{Ground: Deep}
	case height < 92:
		return Tile{Ground: Water}
	case height < 102:
		return Tile{Ground: Sand}
	case noise(seed+2, x, y, 7) > 200 || luck > 253:
		return Tile{Ground: Rock}
	case luck < noise(seed+3, x, y, 11)-110 || luck < 6:
		return Tile{Ground: Tree}
	}
	return Tile{Ground: Grass}
}

// landmark returns the ground of the camp, the lake and the isle, and Void elsewhere.
func landmark(cell Cell) Ground {
	at := cell.Middle()
	fromLake, fromIsle := at.Sub(Lake).Len(), at.Sub(Isle).Len()
	shore := min(fromLake-lakeRadius, fromIsle-isleRadius-5)
	onRoad := math.Abs(at.Y-Lake.Y) < 1
	switch {
	case cell == Hearth || cell == ChestCell:
		return Fixture
	case fromIsle < isleRadius-1.5:
		return Grass
	case fromIsle < isleRadius:
		return Sand
	case onRoad && at.X < Isle.X && fromLake > FerryRadius && shore < 1:
		return Planks
	case shore < -1.5:
		return Deep
	case shore < 0:
		return Water
	case shore < 1.5:
		return Sand
	case Near(at, Hearth.Middle(), 3) || onRoad && at.X > Hearth.Middle().X && at.X < Lake.X:
		return Dirt
	case Near(at, Hearth.Middle(), CampRadius):
		return Grass
	}
	return Void
}

// noise is from 0 to 255, and changes smoothly over a period of tiles. It uses integers, so
// that every processor makes the same land.
func noise(seed uint64, x, y, period int) int {
	corner := func(i, j int) int {
		h := (seed + uint64(x/period+i)<<32 + uint64(y/period+j)<<8 + uint64(period)) * 0x9e3779b97f4a7c15
		return int((h ^ h>>29) * 0xbf58476d1ce4e5b9 >> 56)
	}
	u, v := x%period, y%period
	top := corner(0, 0)*(period-u) + corner(1, 0)*u
	bottom := corner(0, 1)*(period-u) + corner(1, 1)*u
	return (top*(period-v) + bottom*v) / (period * period)
}
