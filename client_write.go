package tickwire

import (
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/wire"
)

// This file is a client's part in entities that their owner writes.

// Write sets the state of an OwnerWritten entity that this client owns. It is drawn
// at once and sent until the server has it. Start each change from [EntityType.Mine]
// or [EntityType.Drawn], which follow the server when it overrules.
func (e *EntityType[T]) Write(c *Client, id ID, state T) error {
	table := e.client(c)
	if !e.decl.ownerWritten {
		return fmt.Errorf("tickwire: %v is not declared OwnerWritten: %w", e.decl, ErrForbidden)
	}
	if !table.write(id, &state) {
		return fmt.Errorf("tickwire: this client does not own %v %d: %w", e.decl, id, ErrForbidden)
	}
	return nil
}

// ownedLatest returns the server's newest state of an entity that this client owns.
func (t *clientTable[T]) ownedLatest(r *replica[T]) (row wire.Row, meta snapshot.Meta, owned bool) {
	row, meta, _, ok := t.client.receiver.Latest(r.wireID)
	return row, meta, ok && PeerID(meta.Owner) == t.client.id
}

// heed ends a write that the server has overruled, or whose entity is no longer owned.
func (r *replica[T]) heed(meta snapshot.Meta, owned bool) {
	r.written = r.written && owned && meta.Epoch == r.wasMeta.Epoch
	if owned {
		r.meta, r.wasMeta = meta, meta
	}
}

func (t *clientTable[T]) drawOwnWritten(r *replica[T]) bool {
	if !t.decl.ownerWritten {
		return false
	}
	row, meta, owned := t.ownedLatest(r)
	if r.heed(meta, owned); !owned {
		return false
	}
	t.codec.Unpack(&r.drawn, row)
	if r.written {
		t.codec.Copy(&r.drawn, &r.value)
	}
	return true
}

func (t *clientTable[T]) write(id ID, state *T) bool {
	r := t.byID[id]
	if r == nil || !r.shown {
		return false
	}
	_, meta, owned := t.ownedLatest(r)
	if r.heed(meta, owned); !owned {
		return false
	}
	t.scratch = *state
	t.codec.Copy(&r.value, &t.scratch)
	t.scratch = *new(T)
	// The unrounded value is kept, so that steps smaller than the tag's still add up.
	t.client.stats.Clamped += uint64(t.codec.Clamp(&r.value))
	r.written, r.drawnFrame = true, 0
	t.draw(r) // a handover starts from here
	if !slices.Contains(t.writing, r) {
		t.writing = append(t.writing, r)
	}
	return true
}

// sendWrites sends each written state that the server does not have yet.
func (t *clientTable[T]) sendWrites() {
	c := t.client
	t.writing = slices.DeleteFunc(t.writing, func(r *replica[T]) bool {
		row, meta, owned := t.ownedLatest(r)
		if r.heed(meta, owned); !r.written {
			t.untidy = true
			return true
		}
		server, sent := &t.blender.a, &t.blender.b
		t.codec.Unpack(server, row)
		t.codec.Copy(sent, &r.value)
		t.codec.Quantize(sent)
		if t.codec.CopyServerFields(sent, server); !t.codec.Equal(sent, server) {
			w := &c.outgoing
			w.Reset()
			w.WriteUvarint(uint64(r.id))
			w.WriteBits(c.tick, tickBits)
			w.WriteBits(uint64(r.meta.Epoch), 8)
			t.codec.Encode(w, sent)
			_ = c.sendMessage(t.decl, w.Bytes()) // the next tick sends it again
		}
		return false
	})
}
