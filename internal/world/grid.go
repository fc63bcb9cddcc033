package world

import (
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/terrain"
)

// Grid is a world's tiles of one grid. It implements proto.Grid.
type Grid struct {
	*terrain.Store
	Decl    *proto.Decl
	world   *World
	clamped func(schema.Misfit)
}

func (w *World) newGrid(d *proto.Decl) *Grid {
	log := w.clampLog(d)
	g := &Grid{Decl: d, world: w}
	g.regenerate()
	g.clamped = func(m schema.Misfit) {
		w.Stats.Clamped++
		log(m)
	}
	w.Grids = append(w.Grids, g)
	return g
}

// regenerate forgets every edit.
func (g *Grid) regenerate() {
	seed := g.world.WorldSeed
	if g.Decl.Shape.HasSecrets() {
		seed = g.world.hiddenSeed
	}
	g.Store = terrain.NewStore(g.Decl.Shape, seed)
}

// Get implements proto.Grid.
func (g *Grid) Get(at terrain.Point, _ bool) proto.Value { return g.Store.Get(at) }

// Has implements proto.Grid.
func (g *Grid) Has(at terrain.Point) bool { return g.Contains(at) }

// Set implements proto.Grid.
func (g *Grid) Set(at terrain.Point, _ bool) bool { return g.Store.Set(at, g.world.Tick, g.clamped) }
