package tickwire

import (
	"errors"
	"math"
	"reflect"

	"github.com/tickwire/tickwire/internal/client"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/terrain"
)

// GridType is the handle on a 2D grid of tiles.
type GridType[T any] struct{ grid Grid3Type[T] }

// Grid declares terrain: width by height tiles, counted from 0. Each client is sent those in its
// view, nearest first, and is not Playing until it has the ground around it. A room spends memory
// only where tiles have been set.
//
// T holds numbers and booleans, up to 32 bytes of them. Its fields tagged server never travel.
//
// A client lets go of a chunk 2 s after leaving it well behind. An edit whose packet was lost shows
// when it arrives, and a client that cannot keep up with the edits is sent the changed chunks
// again.
//
// The ground around a player is 64 tiles each way, or 24 in 3D. If that takes over 5 s, the client
// starts with 16 or 8.
func Grid[T any](g *Game, name string, width, height int, opts ...Option) *GridType[T] {
	return &GridType[T]{declareGrid[T](g, name, opts, width, height)}
}

// Generate sets what each tile is until it is set, in place of T's zero value. Clients run it too,
// so those tiles need not travel. It gets the [Room.WorldSeed], must depend only on its arguments,
// and may be called by several rooms at once. A client whose build generates other tiles, or none,
// downloads them instead.
//
// If T has a server field, only the server runs it, with a seed that no client is told, and clients
// download the tiles.
//
// Call it before the game's first room or client: it panics after that.
func (g *GridType[T]) Generate(tile func(seed uint64, x, y int) T) {
	g.grid.generate(tile == nil, func(seed uint64, at terrain.Point, into proto.Value) { store(into, tile(seed, at[0], at[1])) })
}

// Get returns a tile, or T's zero value outside the grid. On a client it is the tile that
// prediction sees; to draw, use Render.
func (g *GridType[T]) Get(w World, x, y int) T { return g.grid.Get(w, x, y, 0) }

// Set replaces a tile with one quantised as clients will see it. In a rule on a client the edit is
// predicted: it shows on this frame, and is undone if the server does not make it too. Set
// reports false, and does nothing, outside the grid, and on a client outside a rule.
func (g *GridType[T]) Set(w World, x, y int, tile T) bool { return g.grid.Set(w, x, y, 0, tile) }

// Has reports whether a tile is in the grid and, on a client, has arrived. Until it has, Get and
// Render give it as generated.
func (g *GridType[T]) Has(w World, x, y int) bool { return g.grid.Has(w, x, y, 0) }

// Render returns a tile as it looks on this frame. The client's own edits show at once, and those
// of others when their tick is drawn.
func (g *GridType[T]) Render(c *Client, x, y int) T { return g.grid.Render(c, x, y, 0) }

// OnChange adds a handler for each region to redraw, because Render or Has now gives something
// else there. It is one tile, or a chunk of 32 by 32 that has come into view or left it.
func (g *GridType[T]) OnChange(c *Client, handle func(Region)) { g.grid.OnChange(c, handle) }

// Size returns the size that was declared.
func (g *GridType[T]) Size() (width, height int) { return g.grid.size[0], g.grid.size[1] }

// Region is a box of tiles, from X up to but not including X+Width, and so on. In a 2D grid Z is
// 0 and Depth is 1.
type Region struct {
	X, Y, Z              int
	Width, Height, Depth int
}

// Grid3Type is the handle on a 3D grid. Its methods are those of [GridType], with a third coordinate.
type Grid3Type[T any] struct {
	decl *proto.Decl
	size terrain.Point
}

// Grid3 is [Grid] in three dimensions, as for voxels.
func Grid3[T any](g *Game, name string, width, height, depth int, opts ...Option) *Grid3Type[T] {
	return new(declareGrid[T](g, name, opts, width, height, depth))
}

func declareGrid[T any](g *Game, name string, opts []Option, size ...int) Grid3Type[T] {
	grid := Grid3Type[T]{decl: g.declare(proto.KindGrid, name, opts, reflect.TypeFor[T]())}
	grid.decl.SetSize(size)
	copy(grid.size[:], size)
	return grid
}

// Generate sets what each tile is until it is set; see [GridType.Generate].
func (g *Grid3Type[T]) Generate(tile func(seed uint64, x, y, z int) T) {
	g.generate(tile == nil, func(seed uint64, at terrain.Point, into proto.Value) { store(into, tile(seed, at[0], at[1], at[2])) })
}

func (g *Grid3Type[T]) generate(missing bool, generate func(uint64, terrain.Point, proto.Value)) {
	g.decl.SetGenerator(generate)
	if missing {
		g.decl.Fail(errors.New("its generator is nil"))
	}
}

// Get returns a tile; see [GridType.Get].
func (g *Grid3Type[T]) Get(w World, x, y, z int) T {
	in := w.scope()
	return *(*T)(in.side.Grid(g.decl).Get(terrain.Point{x, y, z}, in.inStep))
}

// Set replaces a tile; see [GridType.Set].
func (g *Grid3Type[T]) Set(w World, x, y, z int, tile T) bool {
	in := w.scope()
	grid := in.side.Grid(g.decl)
	store(grid.Scratch(), tile)
	return grid.Set(terrain.Point{x, y, z}, in.inStep)
}

// Has reports whether a tile is in the grid and, on a client, has arrived.
func (g *Grid3Type[T]) Has(w World, x, y, z int) bool {
	return w.scope().side.Grid(g.decl).Has(terrain.Point{x, y, z})
}

// Render returns a tile as it looks on this frame; see [GridType.Render].
func (g *Grid3Type[T]) Render(c *Client, x, y, z int) T {
	return *(*T)(c.core.Part(g.decl).(*client.Grid).Drawn(terrain.Point{x, y, z}))
}

// OnChange adds a handler for each region to redraw: one tile, or a chunk of 16 by 16 by 16.
func (g *Grid3Type[T]) OnChange(c *Client, handle func(Region)) {
	addHook(&c.core.Part(g.decl).(*client.Grid).OnChange, func(r terrain.Region) { handle(Region(r)) })
}

// Size returns the size that was declared.
func (g *Grid3Type[T]) Size() (width, height, depth int) { return g.size[0], g.size[1], g.size[2] }

// TileSize is the side of a grid's tile, in the units of the entities' positions. The default is 1.
// With Origin and AlongXZ, it decides which tiles are near a player.
func TileSize(size float64) Option {
	return gridDistance("TileSize", size, func(p *terrain.Placement) { p.TileSize = size })
}

// Reach is how far from a player a grid is sent, in the units of positions. The default is the
// player's view radius. The most is 1,024 tiles in 2D and 128 in 3D.
func Reach(distance float64) Option {
	return gridDistance("Reach", distance, func(p *terrain.Placement) { p.Reach = distance })
}

func gridDistance(name string, distance float64, set func(*terrain.Placement)) Option {
	return option{name, []proto.Kind{proto.KindGrid}, func(o *proto.Options) error {
		if !(distance > 0) || math.IsInf(distance, 0) {
			return errors.New("it must be finite and above 0")
		}
		set(&o.Placement)
		return nil
	}}
}

// Origin is the position of the low corner of a grid's first tile. The default is zero.
func Origin(x, y, z float64) Option {
	return option{"Origin", []proto.Kind{proto.KindGrid}, func(o *proto.Options) error {
		if sum := x + y + z; math.IsNaN(sum) || math.IsInf(sum, 0) {
			return errors.New("it must be finite")
		}
		o.Placement.Origin = [3]float64{x, y, z}
		return nil
	}}
}

// AlongXZ lays a 2D grid along the first and third numbers of a position, as the ground of a game
// in which Y is up. By default it lies along the first two.
func AlongXZ() Option {
	return simpleOption("AlongXZ", func(o *proto.Options) { o.Placement.XZ = true }, proto.KindGrid)
}
