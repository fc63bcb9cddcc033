package world

import (
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// Table holds a world's entities of one type.
type Table struct {
	Decl   *proto.Decl
	Layout *schema.Layout
	// HistoryType is its number among the types of the world's History.
	HistoryType int
	// Entities is oldest first. The dead stay until the tick ends.
	Entities []*Entity
	// Visible and Check are the game's rules for who sees an entity, and for an owner's write.
	Visible func(viewer *Peer, id proto.ID, entity proto.Value) bool
	Check   func(from *Peer, id proto.ID, was, next proto.Value) bool

	world   *World
	storage storage
	live    int
	swept   int // by sweepVersion1
	writes  writeRules
	onClamp func(schema.Misfit)

	// Scratch space.
	scratch, staged proto.Value
	seenOne         proto.Results
	seen            proto.States
	row             schema.Row
	names           []uint64
}

func (w *World) newTable(d *proto.Decl) *Table {
	t := &Table{Decl: d, Layout: w.asRecorded(d.Layout, d.Tags), world: w, onClamp: w.clampLog(d)}
	proto.Allocate(t.Layout, &t.scratch, &t.staged)
	if d.OwnerWritten {
		t.writes = w.newWriteRules(t)
	}
	if t.Layout.HasParent() {
		w.childTables = append(w.childTables, t)
	}
	w.Tables = append(w.Tables, t)
	return t
}

// Len counts the live entities.
func (t *Table) Len() int { return t.live }

// Scratch returns the value that Spawn copies.
func (t *Table) Scratch() proto.Value { return t.scratch }

// Spawn makes an entity. In a rule with an input it is the seat's predicted spawn.
func (t *Table) Spawn(inStep bool) proto.ID {
	w, e := t.world, t.storage.alloc(t)
	w.lastWireID++
	e.WireID, e.Born, e.Alive = w.lastWireID, w.Tick, true
	t.Layout.Copy(e.Value, t.scratch)
	t.Layout.Zero(t.scratch)
	if seat := w.stepSeat(); inStep && seat != nil && seat.Peer.Phase != PeerGone {
		e.hold(seat.Peer, nil, nil, 0)
		if seat.spawned++; seat.spawned <= proto.MaxPredictedSpawns && !seat.Peer.Bot {
			e.Meta.Origin = seat.nextOrigin()
		}
	}
	e.ID = proto.PublicID(e.WireID, e.Meta)
	t.Entities, w.byID[e.ID] = append(t.Entities, e), e
	*w.recentOf(e.ID) = e
	t.live++
	w.touch(e)
	return e.ID
}

// Find returns a live entity of this type, or nil.
func (t *Table) Find(id proto.ID) *Entity {
	if e := t.world.Entity(id); e != nil && e.Table == t {
		return e
	}
	return nil
}

// Despawn removes an entity, if it is of this type.
func (t *Table) Despawn(id proto.ID, _ bool) {
	if e := t.Find(id); e != nil {
		t.world.despawn(e)
	}
}

// Get returns an entity's value, or nil.
func (t *Table) Get(id proto.ID, change bool) proto.Value {
	e := t.Find(id)
	if e == nil {
		return nil
	}
	if change {
		t.world.touch(e)
	}
	return e.Value
}

// Start begins a loop, which leaves out what is spawned during it.
func (t *Table) Start() proto.Cursor { return proto.Cursor{End: len(t.Entities)} }

// Next continues one.
func (t *Table) Next(at proto.Cursor, change bool) (proto.Cursor, proto.State) {
	for at.Next < min(at.End, len(t.Entities)) {
		e := t.Entities[at.Next]
		if at.Next++; !e.Alive {
			continue
		}
		if change {
			t.world.touch(e)
		}
		return at, proto.State{ID: e.ID, Value: e.Value}
	}
	return at, proto.State{}
}

// Of returns the entity that a peer controls, or else one that it owns, or zero.
func (t *Table) Of(p *Peer) (found proto.ID) {
	for _, e := range p.Entities {
		switch {
		case e.Table != t:
		case e.Seat.Holder() == p:
			return e.ID
		case found == 0 && e.Owner == p:
			found = e.ID
		}
	}
	return found
}

// rewindsFor returns the peer whose view the running rule is judged by, or nil.
func (t *Table) rewindsFor() *Peer {
	if seat := t.world.stepSeat(); seat.hasView() && t.Decl.Shared() {
		return seat.Peer
	}
	return nil
}

// Seen lists the other entities as the running rule's player drew them.
func (t *Table) Seen() []proto.State {
	t.seen = t.seen[:0]
	if p := t.rewindsFor(); p != nil {
		t.world.source.Seen(p, t, &t.seen)
		return t.seen
	}
	for _, e := range t.Entities {
		if e.Alive && e.ID != t.world.Step.Entity {
			e.CopyInWorld(t.seen.Add(t.Layout, e.ID))
		}
	}
	return t.seen
}

// SeenOne returns one of those, or nil.
func (t *Table) SeenOne(id proto.ID) proto.Value {
	if id == t.world.Step.Entity {
		return nil
	}
	seen := t.seenOne.Next(t.Layout, t.world.Tick)
	if p := t.rewindsFor(); p != nil {
		if !t.world.source.SeenOne(p, t, id, seen) {
			return nil
		}
	} else if e := t.Find(id); e != nil {
		e.CopyInWorld(seen)
	} else {
		return nil
	}
	return seen
}

func (t *Table) clamp(value proto.Value) {
	t.world.Stats.Clamped += uint64(t.Layout.ClampEach(value, t.onClamp))
}

// compact gives the dead entities' places to later ones.
func (t *Table) compact() {
	if t.live == len(t.Entities) {
		return
	}
	t.Entities = slices.DeleteFunc(t.Entities, func(e *Entity) bool {
		if !e.Alive {
			t.storage.release(e)
		}
		return !e.Alive
	})
	t.storage.trim()
}
