package engine

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/boundary"
	core "github.com/tickwire/tickwire/internal/client"
	"github.com/tickwire/tickwire/internal/terrain"
)

// maxRead is the most tiles in one read: 2,048 by 2,048, which is all that a client can have in 2D.
const maxRead = 1 << 22

// gridPoint is a tile's place. In a 2D grid Z is 0.
type gridPoint struct{ X, Y, Z int32 }

func (p gridPoint) point() terrain.Point { return terrain.Point{int(p.X), int(p.Y), int(p.Z)} }

// gridRegion is a box of tiles, from X up to but not including X+Width, and so on. A Depth of 0
// counts as 1.
type gridRegion struct {
	gridPoint
	Width, Height, Depth int32
}

func (m member) grid(o *boundary.Object) *core.Grid { return m.partOf(o).(*core.Grid) }

func (m member) addGrid() {
	types := m.class.types
	point, region, truth := types.Of(reflect.TypeFor[gridPoint]()), types.Of(reflect.TypeFor[gridRegion]()), types.Of(reflect.TypeFor[bool]())
	m.Size = m.decl.Shape.Size
	m.method(boundary.Method{Name: "Get", In: point, Out: m.Value}, true, func(c *boundary.Call) error {
		c.Return(m.grid(c.Object).Drawn((*gridPoint)(c.In).point()))
		return nil
	})
	m.method(boundary.Method{Name: "Has", In: point, Out: truth}, true, func(c *boundary.Call) error {
		return give(c, truth, m.grid(c.Object).Has((*gridPoint)(c.In).point()))
	})
	m.method(boundary.Method{Name: "Read", In: region, Out: types.ListOf(m.Value)}, true, m.readRegion)
	m.event("Change", region, func(o *boundary.Object, e *boundary.Event) {
		grid, changed := m.grid(o), new(gridRegion)
		grid.OnChange = append(grid.OnChange, func(r terrain.Region) {
			*changed = gridRegion{gridPoint{int32(r.X), int32(r.Y), int32(r.Z)}, int32(r.Width), int32(r.Height), int32(r.Depth)}
			o.Queue(e, 0, unsafe.Pointer(changed), nil)
		})
	})
}

func (m member) readRegion(c *boundary.Call) error {
	r, grid := (*gridRegion)(c.In), m.grid(c.Object)
	width, height, depth := int(r.Width), int(r.Height), max(int(r.Depth), 1)
	if min(r.Width, r.Height, r.Depth) < 0 || width*height > maxRead/depth {
		return fmt.Errorf("tickwire: a read of %v is %d by %d by %d, and takes from 0 to %d tiles: %w", m.decl, width, height, r.Depth, maxRead, tickwire.ErrOutOfRange)
	}
	c.ReturnList(width*height*depth, func(i int) unsafe.Pointer {
		return grid.Drawn(terrain.Point{int(r.X) + i%width, int(r.Y) + i/width%height, int(r.Z) + i/(width*height)})
	})
	return nil
}
