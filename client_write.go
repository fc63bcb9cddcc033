package tickwire

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/wire"
)

// This file is a client's part in entities that their owner writes.

// maxRepeatedWrite is the largest write that is repeated on each tick. A larger one would
// need all of several packets to arrive, so it is sent once, reliably.
const maxRepeatedWrite = link.MaxState - 64

// Write sets the state of an OwnerWritten entity that this client owns. It is drawn at
// once, and the fields that it changes are sent until the server has them. Start each change
// from [EntityType.Mine] or [EntityType.Drawn], which follow the server when it overrules.
//
// It takes effect in order with the client's commands and requests. It fails, changing
// nothing, with [ErrForbidden], [ErrTooLarge], or [ErrOutOfRange] for an infinity or NaN
// in a float with no range. A number outside its range is clamped.
func (e *EntityType[T]) Write(c *Client, id ID, state T) error {
	table := e.client(c)
	if !e.decl.ownerWritten {
		return fmt.Errorf("tickwire: %v is not declared OwnerWritten: %w", e.decl, ErrForbidden)
	}
	r := table.byID[id]
	if r == nil || !r.shown || !table.follow(r) {
		return fmt.Errorf("tickwire: this client does not own %v %d: %w", e.decl, id, ErrForbidden)
	}
	table.scratch = state
	err := table.write(r, &table.scratch)
	table.scratch = *new(T)
	if err != nil {
		return fmt.Errorf("tickwire: writing %v %d: %w", e.decl, id, err)
	}
	return nil
}

// ownedLatest returns the server's newest state of an entity that this client owns.
func (t *clientTable[T]) ownedLatest(r *replica[T]) (row wire.Row, meta snapshot.Meta, owned bool) {
	row, meta, _, ok := t.client.receiver.Latest(r.wireID)
	return row, meta, ok && PeerID(meta.Owner) == t.client.id
}

// follow sets r.value to the server's newest state with the owner's edits over it. It
// reports false, and ends the edits, if this client is not the owner.
func (t *clientTable[T]) follow(r *replica[T]) (owned bool) {
	row, meta, owned := t.ownedLatest(r)
	if !owned {
		r.written = false
		return false
	}
	r.meta = meta
	if !r.written {
		t.codec.Unpack(&r.value, row)
		return true
	}
	r.edits.settle(t.client.receiver.KnownTick(r.wireID))
	server, rounded := &t.blender.a, &t.blender.b
	t.codec.Unpack(server, row)
	t.codec.Copy(rounded, &r.value)
	t.codec.Quantize(rounded)
	for i := range r.edits.fields {
		// The unrounded value is kept, so that steps smaller than the tag's still add up.
		if !r.edits.edited(i) && !t.codec.FieldEqual(i, rounded, server) {
			t.codec.CopyField(i, &r.value, server)
		}
	}
	return true
}

func (t *clientTable[T]) drawOwnWritten(r *replica[T]) bool {
	if !t.decl.ownerWritten || !t.follow(r) {
		return false
	}
	t.codec.Copy(&r.drawn, &r.value)
	return true
}

func (t *clientTable[T]) write(r *replica[T], state *T) error {
	c, fields := t.client, t.codec.Schema().Fields()
	if err := t.checkWrite(r, state); err != nil {
		return err
	}
	if !r.written {
		r.written = true
		r.edits.reset(fields)
	}
	if !slices.Contains(t.writing, r) {
		t.writing = append(t.writing, r)
	}
	c.writes.number++
	base := c.receiver.KnownTick(r.wireID)
	for i := range fields {
		if !t.codec.FieldEqual(i, &r.value, state) {
			r.edits.add(i, c.writes.number, base)
		}
	}
	t.codec.Copy(&r.value, state)
	c.stats.Clamped += uint64(t.codec.Clamp(&r.value))
	r.drawnFrame = 0
	t.draw(r) // a handover starts from here
	return nil
}

// checkWrite holds the fields that a write changes to the limits on what clients send. The
// others are the server's, and may hold anything.
func (t *clientTable[T]) checkWrite(r *replica[T], next *T) (err error) {
	w := &t.client.written
	w.Reset()
	for i := range t.codec.Schema().Fields() {
		sent := r.written && r.edits.edited(i) || !t.codec.FieldEqual(i, &r.value, next)
		if !sent || t.fromOwner.EncodeField(w, i, next) == 0 {
			continue
		}
		alone := new(T)
		t.codec.CopyField(i, alone, next)
		t.fromOwner.ClampEach(alone, func(m wire.Misfit) {
			if m.Problem != wire.IntegerOutOfRange {
				err = cmp.Or(err, refuseMisfit(m))
			}
		})
	}
	if size := len(w.Bytes()); err == nil && size > maxWriteBytes {
		err = fmt.Errorf("%w: its changed fields take %d bytes, and the limit is %d", ErrTooLarge, size, maxWriteBytes)
	}
	return err
}

// maxWriteBytes leaves room in a message for the fields' numbers and ticks.
const maxWriteBytes = MaxMessage / 2

// receive takes the server's verdict on a write.
func (t *clientTable[T]) receive(body *wire.Reader) error {
	v := &t.client.verdict
	if err := v.read(body, t.codec.Schema().Fields()); err != nil {
		return err
	}
	if r := t.byID[v.id]; r != nil && r.written {
		r.edits.hear(v)
		r.drawnFrame = 0
	}
	return nil
}

// sendWrites repeats the edits that are still open. An error waits for the next tick.
func (t *clientTable[T]) sendWrites() {
	c := t.client
	t.writing = slices.DeleteFunc(t.writing, func(r *replica[T]) bool {
		if !r.written || !t.follow(r) {
			t.untidy = true
			return true
		}
		log := &r.edits
		if !log.open() {
			return false
		}
		header := writeHeader{id: r.id, number: log.newest, fence: c.writes.fence}
		body := t.encodeWrite(r, header, log.queued)
		large := len(body) > maxRepeatedWrite
		if large && log.judged < log.queued {
			// One large write at a time is under way. This only asks for its verdict.
			header.number = log.queued
			_ = c.postMessage(t.decl, channelUnreliable, t.encodeWrite(r, header, log.newest))
		} else if log.newest > log.queued && (large || c.writes.afterCommand) {
			_ = t.queueWrite(r)
		} else {
			_ = c.postMessage(t.decl, channelUnreliable, body)
		}
		return false
	})
}

func (r *replica[T]) unjudged() bool { return r.written && r.edits.judged < r.edits.newest }

func (t *clientTable[T]) hasUnjudgedWrites() bool {
	return slices.ContainsFunc(t.writing, (*replica[T]).unjudged)
}

// flushWrites sends reliably, on an ordered channel, the edits that the server may lack.
// On another lane than 0 they wait there for the commands of lane 0 that came before them.
func (t *clientTable[T]) flushWrites(channel int) error {
	c := t.client
	for _, r := range t.writing {
		if !r.unjudged() {
			continue
		}
		if r.edits.newest > r.edits.queued && (channel == channelOrdered || c.writes.afterCommand) {
			if err := t.queueWrite(r); err != nil {
				return err
			}
		}
		if channel == channelOrdered {
			continue
		}
		header := writeHeader{id: r.id, number: r.edits.newest, fence: c.writes.fence}
		if err := c.postMessage(t.decl, channel, t.encodeWrite(r, header, 0)); err != nil {
			return err
		}
	}
	return nil
}

// queueWrite sends an entity's edits on lane 0.
func (t *clientTable[T]) queueWrite(r *replica[T]) error {
	c := t.client
	header := writeHeader{id: r.id, number: r.edits.newest, ordered: true, fence: c.writes.fence + 1}
	if err := c.postMessage(t.decl, channelOrdered, t.encodeWrite(r, header, r.edits.queued)); err != nil {
		return err
	}
	r.edits.queued = header.number
	c.writes.fence = header.fence
	c.writes.afterCommand = false
	return nil
}

// encodeWrite returns a write of the fields that were edited after the write numbered since.
func (t *clientTable[T]) encodeWrite(r *replica[T], header writeHeader, since uint64) []byte {
	w := &t.client.written
	w.Reset()
	header.write(w)
	var list fieldList
	for i, e := range r.edits.fields {
		if e.last > since {
			list.write(w, writtenField{i, e.base})
			t.fromOwner.EncodeField(w, i, &r.value)
		}
	}
	list.end(w)
	return w.Bytes()
}
