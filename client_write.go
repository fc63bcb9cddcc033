package tickwire

import "slices"

// This file is a clientTable's part in entities that their owner writes.

// ownedLatest unpacks the server's newest state of an entity that this client owns.
// It ends any write that the server has overruled.
func (t *clientTable[T]) ownedLatest(dst *T, r *replica[T]) bool {
	c := t.client
	row, meta, _, ok := c.receiver.Latest(r.wireID)
	if ok = ok && PeerID(meta.Owner) == c.id; !ok || meta.Epoch != r.wasMeta.Epoch {
		r.written = false
	}
	if ok {
		r.meta, r.wasMeta = meta, meta
		t.codec.Unpack(dst, row)
	}
	return ok
}

func (t *clientTable[T]) drawOwnWritten(r *replica[T]) bool {
	if !t.decl.ownerWritten || !t.ownedLatest(&r.drawn, r) {
		return false
	}
	if r.written {
		t.codec.Copy(&r.drawn, &r.value)
	}
	return true
}

func (t *clientTable[T]) write(id ID, state *T) bool {
	r := t.byID[id]
	if r == nil || !r.shown || !t.ownedLatest(&t.blender.a, r) {
		return false
	}
	t.scratch = *state
	t.codec.Copy(&r.value, &t.scratch)
	t.scratch = *new(T)
	// The unrounded value is kept, so that steps smaller than the tag's still add up.
	t.client.stats.Clamped += uint64(t.codec.Clamp(&r.value))
	r.written, r.drawnFrame = true, 0
	if !slices.Contains(t.writing, r) {
		t.writing = append(t.writing, r)
	}
	return true
}

// sendWrites sends each written state that the server does not have yet.
func (t *clientTable[T]) sendWrites() {
	c := t.client
	t.writing = slices.DeleteFunc(t.writing, func(r *replica[T]) bool {
		server, sent := &t.blender.a, &t.blender.b
		if !r.written || !t.ownedLatest(server, r) || !r.written {
			t.untidy = true
			return true
		}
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
