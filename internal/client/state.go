package client

import (
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// This file is a Table as the game's shared code sees it: predicted entities at the client's
// tick, and the others as the server last described them.

// eachLatest visits the newest known state of each entity.
func (t *Table) eachLatest(visit func(proto.ID, snapshot.ID, schema.Row) bool) {
	if t.wireType < 0 {
		return
	}
	receiver := t.client.receiver
	for wireID, row := range receiver.All(t.wireType) {
		if _, meta, _, _ := receiver.Latest(wireID); !visit(proto.PublicID(wireID, meta), wireID, row) {
			return
		}
	}
}

// Latest yields each entity as the server last described it, in a value that is used again.
func (t *Table) Latest(yield func(proto.ID, proto.Value) bool) {
	t.eachKnown(func(id proto.ID, _ snapshot.ID, row schema.Row, carried *replica) bool {
		if carried != nil {
			t.layout.Copy(t.scratch, carried.start)
		} else {
			t.unpackLatest(t.scratch, row)
		}
		return yield(id, t.scratch)
	})
}

// LatestTick returns the tick of that state.
func (t *Table) LatestTick(id proto.ID) (tick uint64, ok bool) {
	wireID := snapshot.ID(id)
	if r := t.byID[id]; r != nil {
		wireID = r.wireID
		if r.source == fromCarried {
			tick = r.carriedTicks.latest
		}
	}
	if _, ok := t.latestRow(wireID); ok {
		return t.client.receiver.LatestTick(wireID)
	}
	return tick, tick != 0
}

func (t *Table) latestRow(wireID snapshot.ID) (row schema.Row, ok bool) {
	if t.wireType < 0 {
		return row, false
	}
	row, _, typ, ok := t.client.receiver.Latest(wireID)
	return row, ok && typ == t.wireType
}

func (t *Table) refreshRemote() {
	if t.remoteVersion == t.client.snapshotVersion {
		return
	}
	t.remoteVersion, t.remote, t.remoteIDs = t.client.snapshotVersion, t.remote[:0], t.remoteIDs[:0]
	t.unpacked = t.unpacked[:0]
	t.eachKnown(func(id proto.ID, wireID snapshot.ID, _ schema.Row, carried *replica) bool {
		if r := t.byID[id]; r != nil && r.predicted {
			return true
		}
		if value := t.remote.Add(t.layout, id); carried != nil {
			t.layout.Detach(value)
			t.layout.Copy(value, carried.previous)
		}
		t.remoteIDs, t.unpacked = append(t.remoteIDs, wireID), append(t.unpacked, carried != nil)
		return true
	})
}

// remoteAt unpacks an entity only when it is asked for, since its collections may be large.
func (t *Table) remoteAt(i int) proto.State {
	s := t.remote[i]
	if !t.unpacked[i] {
		t.unpacked[i] = true
		row, _, _, _ := t.client.receiver.Latest(t.remoteIDs[i])
		if !t.layout.Shallow() {
			t.layout.Zero(s.Value) // a rule may have shared its slices and maps
		}
		t.unpackLatest(s.Value, row)
	}
	return s
}

// Get implements proto.Table.
func (t *Table) Get(id proto.ID, _ bool) proto.Value {
	if r := t.byID[id]; r != nil && r.predicted {
		if !r.alive {
			return nil
		}
		return r.value
	}
	t.refreshRemote()
	i, found := slices.BinarySearch(t.remoteIDs, snapshot.ID(id))
	if id&proto.OriginMark != 0 {
		i = slices.IndexFunc(t.remote, func(s proto.State) bool { return s.ID == id })
		found = i >= 0
	}
	if !found {
		return nil
	}
	return t.remoteAt(i).Value
}

// Start implements proto.Table.
func (t *Table) Start() proto.Cursor {
	t.refreshRemote()
	return proto.Cursor{End: len(t.predicted)}
}

// Next merges the predicted entities and the others into the server's order.
func (t *Table) Next(at proto.Cursor, _ bool) (proto.Cursor, proto.State) {
	for {
		more := at.Next < min(at.End, len(t.predicted))
		if at.Remote < len(t.remote) && (!more || t.remoteIDs[at.Remote] < t.predicted[at.Next].rank()) {
			at.Remote++
			return at, t.remoteAt(at.Remote - 1)
		}
		if !more {
			return at, proto.State{}
		}
		r := t.predicted[at.Next]
		if at.Next++; r.alive {
			return at, proto.State{ID: r.id, Value: r.value}
		}
	}
}

// Find implements proto.Side.
func (c *Client) Find(id proto.ID) (*proto.Decl, proto.Value) {
	if t := c.tableOf(id); t != nil {
		return t.decl, t.Get(id, false)
	}
	return nil, nil
}

// tableOf returns the table that has an entity, or soon will, or nil.
func (c *Client) tableOf(id proto.ID) *Table {
	if t, r := c.replicaOf(id); r != nil || c.receiver == nil {
		return t
	}
	if id&proto.OriginMark == 0 {
		if _, _, typ, ok := c.receiver.Latest(snapshot.ID(id)); ok {
			return c.tables[typ]
		}
		return nil
	}
	for _, t := range c.tables {
		if t.findSpawn(id) != 0 {
			return t
		}
	}
	return nil
}

// Vanished implements proto.Side. Only the server frees the children of an entity that has gone.
func (c *Client) Vanished(proto.ID) (schema.Pose, bool) { return schema.Pose{}, false }
