package world

import (
	"math/bits"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// Entity is one of a world's entities.
type Entity struct {
	// What a tick reads of most entities comes first.
	Table *Table
	Value proto.Value
	page  *page
	index int32 // in its page
	Group uint32

	Always, Alive bool
	// touched says that it may have changed since the last tick.
	touched bool
	// visibilityDirty marks a change of Group or Always, which the History has yet to hear.
	visibilityDirty bool
	// switching says that it is in the list of that name, and lent that its owner is
	// whoever controls it.
	switching, lent bool
	published       bool
	exempt          bool // from the view radius, since it carries something that is
	summed          bool // sum holds for as long as it matches its last copy

	handle     snapshot.Handle // once published
	Meta       snapshot.Meta
	ID         proto.ID
	WireID     snapshot.ID
	attachment *attachment // nil unless its type has a parent field

	Owner          *Peer
	Seat, NextSeat *Seat
	Born           uint64
	sum            uint64 // its hash
	ownedSince     uint64 // a tick
	writeLog       *writeLog
}

// entityIndex finds a world's entities, and knows which may have changed.
type entityIndex struct {
	Tables []*Table
	// Singles has the wire id of each.
	Singles []snapshot.ID
	// History has what clients may be sent, as of recent ticks.
	History *snapshot.World
	// Oversized counts the times that an entity was too large for it.
	Oversized uint64

	byID       map[proto.ID]*Entity
	recent     []*Entity // some of byID's, by the low bits of their ids; a power of two long
	bySlot     []*Entity // by its slot in the History
	lastWireID snapshot.ID
	pagesMade  uint64
	touched    []*Entity
	likely     []*Entity // the last tick's touched, in the same array; only a hint
	// endedSpawns has those despawned since the last tick whose ID is not their wire id.
	endedSpawns map[proto.ID]snapshot.ID
	switching   []proto.ID
	groups      map[string]uint32
	wireIDs     []snapshot.ID // scratch
}

// Entity returns a live entity of any type, or nil.
func (w *World) Entity(id proto.ID) *Entity {
	if e := *w.recentOf(id); e != nil && e.ID == id {
		return e
	}
	e := w.byID[id]
	if e != nil {
		if len(w.recent) < len(w.byID) {
			w.recent = make([]*Entity, 1<<bits.Len(uint(len(w.byID))))
		}
		*w.recentOf(id) = e
	}
	return e
}

func (x *entityIndex) recentOf(id proto.ID) **Entity {
	return &x.recent[uint(id)&uint(len(x.recent)-1)]
}

// Change is Entity for one that is about to change.
func (w *World) Change(id proto.ID) *Entity {
	e := w.byID[id]
	if e != nil {
		w.touch(e)
	}
	return e
}

func (w *World) touch(e *Entity) {
	if !e.touched {
		e.touched, e.page.remembered[e.index] = true, false
		e.page.summed = false
		w.touched = append(w.touched, e)
	}
}

// Despawn removes an entity of any type, if it exists.
func (w *World) Despawn(id proto.ID) {
	if e := w.byID[id]; e != nil {
		w.despawn(e)
	}
}

func (w *World) despawn(e *Entity) {
	if e.Table.Decl.Kind == proto.KindSingle {
		return
	}
	w.outbox.Despawned(e)
	w.noteVanished(e)
	// The rest of its rule may emit an effect, which goes by who predicted the entity.
	meta := e.Meta
	e.hold(nil, nil, nil, 0)
	e.Meta, e.Alive = meta, false
	if e.Meta.Origin != 0 {
		w.endedSpawns[e.ID] = e.WireID
	}
	delete(w.byID, e.ID)
	*w.recentOf(e.ID) = nil
	e.Table.live--
	w.touch(e)
}

// Group numbers a group's name. The empty name is no group, and 0.
func (w *World) Group(name string) uint32 {
	if name != "" && w.groups[name] == 0 {
		w.groups[name] = uint32(len(w.groups) + 1)
	}
	return w.groups[name]
}

// Groups counts those that have a number.
func (w *World) Groups() int { return len(w.groups) }

// SetGroup shows an entity only to a group's subscribers.
func (w *World) SetGroup(id proto.ID, group string) {
	if e := w.Change(id); e != nil {
		e.Group, e.visibilityDirty = w.Group(group), true
	}
}

// SetAlwaysVisible exempts an entity from the view radius, or ends that.
func (w *World) SetAlwaysVisible(id proto.ID, always bool) {
	if e := w.Change(id); e != nil {
		e.Always, e.visibilityDirty = always, true
	}
}
