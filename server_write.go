package tickwire

import (
	"time"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/wire"
)

// This file is a serverTable's part in entities that their owner writes.

// lateWriteTime is how long a client may go on writing an entity that it has lost,
// which is as long as it can go without a snapshot and not be away.
const lateWriteTime = 5 * time.Second

// claim is what an entity's owner has written.
type claim[T any] struct {
	// value is the state that was last judged.
	value T
	// next is the newest write, which is waiting for a tick if pending.
	next    T
	pending bool
	stamp   uint64
	epoch   uint8
	from    *Peer
}

// receive takes a state that a client wrote. Only the newest on each tick is judged, so
// a client that writes faster moves no further.
func (t *serverTable[T]) receive(from *Peer, body *wire.Reader) error {
	r, id := t.room, ID(body.ReadUvarint())
	stamp, epoch := expandTick(body.ReadBits(tickBits), r.tick), uint8(body.ReadBits(8))
	written := &t.blender.a
	if err := t.codec.Decode(body, written); err != nil {
		return err
	}
	e := t.byID[id]
	if e == nil {
		return nil
	}
	if e.owner != from {
		// The connection's verdict is recorded. A playback may not know the time scale that it rests on.
		if from.conn != nil && r.beats > from.lateWritesUntil {
			from.conn.violate(guard.ForeignEntity, "wrote "+t.decl.String()+" that it does not own")
		}
		return nil
	}
	if e.claim == nil {
		e.claim = new(claim[T])
		t.codec.Copy(&e.claim.value, &e.value)
	}
	c := e.claim
	if c.from == from && stamp <= c.stamp {
		return nil
	}
	if !c.pending {
		r.written = append(r.written, e)
	}
	c.pending, c.stamp, c.epoch, c.from = true, stamp, epoch, from
	t.codec.Copy(&c.next, written)
	return nil
}

// writtenRecord is a record with a pending write, seen without its type.
type writtenRecord interface{ judgeWrite() }

func (r *Room) judgeWrites() {
	for _, e := range r.written {
		e.judgeWrite()
		r.deliverEvents()
	}
	r.written = r.written[:0]
}

func (e *record[T]) judgeWrite() {
	t, c := e.table, e.claim
	c.pending = false
	// A write made before the server last overruled the owner would undo that.
	if e.owner != c.from || c.from.dismissed || c.epoch != t.publishedEpoch(e) || !t.agrees(e) {
		return
	}
	t.codec.CopyServerFields(&c.next, &e.value)
	t.codec.Copy(&c.value, &c.next)
	if t.check == nil || t.check(c.from, e.id, e.value, &c.next) {
		e.value = c.next
	}
	// The hook may have kept its slices, or put others in their place.
	c.next = *new(T)
	t.room.entities.touch(&e.entity)
}

// overruled reports, once, that an entity is not as its owner last wrote it.
func (t *serverTable[T]) overruled(e *record[T]) bool {
	t.codec.CopyServerFields(&e.claim.value, &e.value)
	if t.codec.Equal(&e.claim.value, &e.value) {
		return false
	}
	t.codec.Copy(&e.claim.value, &e.value)
	return true
}

// agrees reports whether an entity is still as its owner wrote it, on this tick.
func (t *serverTable[T]) agrees(e *record[T]) bool {
	t.codec.CopyServerFields(&e.claim.value, &e.value)
	return t.codec.Equal(&e.claim.value, &e.value)
}

// publishedEpoch is the epoch as clients know it, with the world's own teleports.
func (t *serverTable[T]) publishedEpoch(e *record[T]) uint8 {
	for tick := t.room.tick; tick+2 > t.room.tick; tick-- {
		if _, meta, ok := t.room.world.At(e.wireID, tick); ok {
			return meta.Epoch
		}
	}
	return e.meta.Epoch
}
