package world

import (
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// This file hands the entities to the History, which clients are sent.

func (w *World) spawnSingles() {
	w.byID, w.endedSpawns, w.groups = map[proto.ID]*Entity{}, map[proto.ID]snapshot.ID{}, map[string]uint32{}
	w.recent = make([]*Entity, 1)
	for _, t := range w.Tables {
		if t.Decl.Kind == proto.KindSingle {
			t.Layout.Clamp(w.byID[t.Spawn(false)].Value)
		}
	}
}

// startHistory makes an empty one, for the ticks after the given one.
func (w *World) startHistory(tick uint64) {
	var types []snapshot.Type
	w.Singles, w.bySlot = nil, nil
	for _, t := range w.Tables {
		if t.HistoryType = len(types); t.Decl.Shared() {
			types = append(types, w.historyType(t.Decl))
		}
		if t.Decl.Kind == proto.KindSingle {
			w.Singles = append(w.Singles, t.Entities[0].WireID)
		}
	}
	w.History = snapshot.NewWorld(snapshot.WorldConfig{Types: types, TickRate: w.TickRate, HistoryTicks: int(w.HistoryTicks), FirstTick: tick})
}

// commit ends a tick.
func (w *World) commit() {
	if w.playsVersion1() {
		w.sweepVersion1()
	}
	w.scan()
	w.History.BeginCommit(w.Tick)
	for i, e := range w.touched {
		if i%lookAhead == 0 {
			w.expect(w.touched[i:])
		}
		e.touched = false
		if t := e.Table; e.Alive {
			if t.clamp(e.Value); t.writes != nil {
				t.writes.commit(e)
			}
			e.remember()
		}
		if w.publish(e, e.Value); e.published {
			w.History.CommitEarly(e.handle)
		}
	}
	w.log.credit += creditPerChange * len(w.touched)
	w.likely, w.touched = w.touched[:min(len(w.touched), maxLikely)], w.touched[:0]
	clear(w.endedSpawns)
	for _, t := range w.Tables {
		t.compact()
	}
	w.History.EndCommit()
}

// lookAhead is how many entities have their memory asked for at once.
const lookAhead = 32

func (w *World) expect(next []*Entity) {
	var space [lookAhead]snapshot.Handle
	handles := space[:0]
	for _, e := range next[:min(len(next), lookAhead)] {
		handles = append(handles, e.handle)
	}
	w.History.Expect(handles)
}

// Stage gives the History what has changed since the last tick, for it to Amend, and reports
// whether anything has. It leaves the simulation as it is, so a recording need not know of it.
func (w *World) Stage() (changed bool) {
	for _, e := range w.touched {
		w.publish(e, e.Clamped())
	}
	return w.History.Changed()
}

// Clamped returns the entity as the end of a tick would leave it. It is valid until the next call.
func (e *Entity) Clamped() proto.Value {
	t := e.Table
	t.Layout.Copy(t.staged, e.Value)
	t.Layout.Clamp(t.staged)
	return t.staged
}

func (w *World) publish(e *Entity, value proto.Value) {
	t := e.Table
	if !e.Alive && e.published {
		w.History.Remove(e.WireID)
	}
	if !e.Alive || !t.Decl.Shared() {
		return
	}
	if t.Layout.Pack(&t.row, value); !w.fits(e, &t.row) {
		return
	}
	if e.published {
		w.History.Update(e.handle, &e.Meta, &t.row)
	} else {
		e.handle, e.published = w.History.Put(e.WireID, t.HistoryType, e.Meta, t.row), true
		slot := int(e.handle.Slot())
		for len(w.bySlot) <= slot {
			w.bySlot = append(w.bySlot, nil)
		}
		w.bySlot[slot] = e
	}
	if t.Decl.HasRefs {
		w.publishNames(e, value)
	}
	if e.visibilityDirty {
		e.visibilityDirty = false
		w.History.SetGroup(e.WireID, e.ViewGroup())
		w.History.SetAlways(e.WireID, e.Always || e.exempt)
		w.History.SetAnchor(e.WireID, e.publishedAnchor())
	}
}

// fits reports whether a row can be sent. One that is too large keeps its last blobs, if it has any.
func (w *World) fits(e *Entity, row *schema.Row) bool {
	field, size, over := w.History.Oversize(e.Table.HistoryType, row)
	if !over {
		return true
	}
	w.Oversized++
	if name := e.Table.Decl.Name; w.FirstWarning("oversize " + name + "." + field) {
		w.Log.Error("an entity is too large to send, so clients keep its last strings and slices that fitted; split it into several",
			"type", name, "field", field, "bytes", size, "limit", snapshot.MaxBulk)
	}
	if e.published {
		copy(row.Blobs, e.handle.Row().Blobs)
	}
	return e.published
}

func (w *World) publishNames(e *Entity, value proto.Value) {
	t := e.Table
	t.names = t.Layout.AppendHeld(t.names[:0], value, proto.IDType, false)
	w.wireIDs = w.AppendWireIDs(w.wireIDs[:0], t.names)
	public := len(w.wireIDs)
	t.names = t.Layout.AppendHeld(t.names[:0], value, proto.IDType, true)
	w.wireIDs = w.AppendWireIDs(w.wireIDs, t.names)
	w.History.SetNames(e.handle, w.wireIDs, public)
}

// AppendWireIDs appends what snapshots call some entities. Those that went before this tick
// may be left out.
func (w *World) AppendWireIDs(dst []snapshot.ID, ids []uint64) []snapshot.ID {
	for _, id := range ids {
		if id&proto.OriginMark == 0 {
			dst = append(dst, id)
		} else if e := w.byID[proto.ID(id)]; e != nil {
			dst = append(dst, e.WireID)
		} else if wireID, ok := w.endedSpawns[proto.ID(id)]; ok {
			dst = append(dst, wireID)
		}
	}
	return dst
}

// Published returns the live entity that the History has in a slot under an id, or nil.
func (w *World) Published(id snapshot.ID, slot snapshot.Slot) *Entity {
	if e := w.bySlot[slot]; e.WireID == id && e.Alive { // its place may have been reused
		return e
	}
	return nil
}
