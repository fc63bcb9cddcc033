package tickwire

import (
	"reflect"

	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/wire"
)

// This file hands a room's entities to the snapshot World, which clients are sent.

// sweepPerTick is how many entities that nobody asked for are checked for changes on
// each tick. So a change through a kept pointer arrives late rather than never.
const sweepPerTick = 64

var idType = reflect.TypeFor[ID]()

// commit hands the tick's changes to the world. It costs only what was touched.
func (r *Room) commit() {
	index := &r.entities
	if n := len(index.tables); n > 0 {
		index.tables[r.tick%uint64(n)].sweep(sweepPerTick * n)
	}
	for _, e := range index.touched {
		if e.touched = false; e.alive {
			e.record.commit()
		} else if e.published {
			r.world.Remove(e.wireID)
		}
	}
	index.touched = index.touched[:0]
	clear(index.endedSpawns)
	for _, table := range index.tables {
		table.compact()
	}
	if r.world.Commit(r.tick); r.staticsChanged {
		r.noteStatics()
	}
}

// stage gives the world what has changed since the last tick, and reports whether anything
// has. It leaves the simulation as it is, so that a recording need not know of it.
func (r *Room) stage() (changed bool) {
	for _, e := range r.entities.touched {
		if e.alive {
			e.record.stage()
		} else if e.published {
			r.world.Remove(e.wireID)
		}
	}
	return r.world.Changed()
}

// amend commits what is staged, without a tick.
func (r *Room) amend() {
	if r.world.Amend(); r.staticsChanged {
		r.noteStatics()
	}
}

// publish puts an entity's packed state in the world. names has the ids in its fields, of
// which the first public are in no owner field.
func (r *Room) publish(e *entity, worldType int, row *wire.Row, names []uint64, public int) {
	if field, size, over := r.world.Oversize(worldType, row); over {
		if r.warnOfOversize(e.decl, field, size); !e.published {
			return
		}
		copy(row.Blobs, e.handle.Row().Blobs)
	}
	if e.published {
		r.world.Update(e.handle, &e.meta, row)
	} else {
		e.handle, e.published = r.world.Put(e.wireID, worldType, e.meta, *row), true
		slot := int(e.handle.Slot())
		for len(r.entities.bySlot) <= slot {
			r.entities.bySlot = append(r.entities.bySlot, nil)
		}
		r.entities.bySlot[slot] = e
	}
	if e.decl.namesEntities {
		r.names = r.entities.appendWireIDs(r.names[:0], names[:public])
		shared := len(r.names)
		r.names = r.entities.appendWireIDs(r.names, names[public:])
		r.world.SetNames(e.handle, r.names, shared)
	}
	if e.reclassed {
		e.reclassed = false
		r.world.SetGroup(e.wireID, e.group)
		r.world.SetAlways(e.wireID, e.always || e.decl.alwaysVisible)
	}
}

// appendWireIDs appends what snapshots call some entities. Those that went before this tick
// may be left out.
func (x *entityIndex) appendWireIDs(dst []snapshot.ID, ids []uint64) []snapshot.ID {
	for _, id := range ids {
		if id&originMark == 0 {
			dst = append(dst, id)
		} else if e := x.byID[ID(id)]; e != nil {
			dst = append(dst, e.wireID)
		} else if wireID, ok := x.endedSpawns[ID(id)]; ok {
			dst = append(dst, wireID)
		}
	}
	return dst
}
