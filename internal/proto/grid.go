package proto

import (
	"fmt"

	"github.com/tickwire/tickwire/internal/terrain"
)

// Grid is one side's tiles of one grid.
type Grid interface {
	// Get's result is valid until the next call.
	Get(at terrain.Point, inStep bool) Value
	// Scratch returns a value to fill in, and Set makes a tile of it.
	Scratch() Value
	Set(at terrain.Point, inStep bool) bool
	Has(at terrain.Point) bool
}

// TerrainMark is how many messages of ChannelTerrain a client needs, to have every edit up to a
// snapshot's tick. It is zero if the client has acknowledged them.
type TerrainMark int64

// TerrainBehind says that some of those edits have yet to be sent.
const TerrainBehind TerrainMark = -1

// SetSize completes a grid's declaration.
func (d *Decl) SetSize(size []int) {
	if d.Layout == nil {
		return // its error is known
	}
	var err error
	d.Shape, err = terrain.NewShape(d.Name, size, d.Layout, d.Placement)
	d.Fail(err)
}

// SetGenerator gives a grid its generator. It panics once the game is in use.
func (d *Decl) SetGenerator(generate func(seed uint64, at terrain.Point, into Value)) {
	if d.Game.inUse.Load() {
		panic(fmt.Sprintf("tickwire: the generator of %v came after game %q had a room or client; set it in init or at the start of main", d, d.Game.Name))
	}
	if d.Shape != nil {
		d.Shape.Generate = generate
	}
}

// hashSize mixes a grid's size into a hash, and leaves that of any other declaration as it is.
func (d *Decl) hashSize(hash uint64) uint64 {
	if d.Shape != nil {
		for _, side := range d.Shape.Size[:d.Shape.Axes()] {
			hash = Mix(hash) ^ uint64(side)
		}
	}
	return hash
}
