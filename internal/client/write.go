package client

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// This file is a client's part in entities that their owner writes.

// maxRepeatedWrite is the largest write that is repeated on each tick. A larger one would
// need all of several packets to arrive, so it is sent once, reliably.
const maxRepeatedWrite = link.MaxState - 64

// Write makes Scratch the state of an entity that this client owns.
func (t *Table) Write(id proto.ID) error {
	defer t.layout.Zero(t.incoming)
	if !t.decl.OwnerWritten {
		return fmt.Errorf("tickwire: %v is not declared OwnerWritten: %w", t.decl, proto.ErrForbidden)
	}
	r := t.byID[id]
	if r == nil || !r.shown || !t.follow(r) {
		return fmt.Errorf("tickwire: this client does not own %v %d: %w", t.decl, id, proto.ErrForbidden)
	}
	if err := t.makeRelative(r, t.incoming); err != nil {
		return fmt.Errorf("tickwire: writing %v %d: %w", t.decl, id, err)
	}
	if err := t.write(r, t.incoming); err != nil {
		return fmt.Errorf("tickwire: writing %v %d: %w", t.decl, id, err)
	}
	return nil
}

// ownedLatest returns the server's newest state of an entity that this client owns.
func (t *Table) ownedLatest(r *replica) (row schema.Row, meta snapshot.Meta, owned bool) {
	row, meta, _, ok := t.client.receiver.Latest(r.wireID)
	return row, meta, ok && proto.PeerID(meta.Owner) == t.client.ID && !t.client.watch.on
}

func (t *Table) owns(r *replica) bool {
	if r.source == fromCarried {
		return r.carriedTicks.latest != 0 && proto.PeerID(r.meta.Owner) == t.client.ID
	}
	_, _, owned := t.ownedLatest(r)
	return owned
}

// follow sets r.value to the server's newest state with the owner's edits over it. It
// reports false, and ends the edits, if this client is not the owner.
func (t *Table) follow(r *replica) (owned bool) {
	if r.source == fromCarried {
		return t.owns(r)
	}
	row, meta, owned := t.ownedLatest(r)
	if !owned {
		r.written = false
		return false
	}
	r.meta = meta
	if !r.written {
		t.layout.Unpack(r.value, row)
		return true
	}
	r.edits.settle(t.client.receiver.KnownTick(r.wireID))
	server, rounded := t.bothSides(r)
	for i := range r.edits.fields {
		// The unrounded value is kept, so that steps smaller than the tag's still add up.
		if !r.edits.edited(i) && !t.layout.FieldEqual(i, rounded, server) {
			t.layout.CopyField(i, r.value, server)
			r.edits.fields[i] = edit{}
		}
	}
	return true
}

// bothSides returns the server's newest state of an entity that this client owns, and the
// client's as it would be sent. They are valid until the table's next use.
func (t *Table) bothSides(r *replica) (server, rounded proto.Value) {
	server, rounded = t.blender.A, t.blender.B
	if r.source == fromCarried {
		t.layout.Copy(server, r.start)
	} else {
		row, _, _ := t.ownedLatest(r)
		t.layout.Unpack(server, row)
	}
	t.layout.Copy(rounded, r.value)
	t.layout.Quantize(rounded)
	return server, rounded
}

// startEdit returns an edit of a field that begins from the server's newest state.
func (t *Table) startEdit(r *replica, field int, server proto.Value) edit {
	c := t.client
	if r.source == fromCarried {
		return edit{base: r.carriedTicks.known, first: c.writes.number}
	}
	e := edit{base: c.receiver.KnownTick(r.wireID), first: c.writes.number}
	switch {
	case !c.receiver.Amended(e.base):
	case t.writePatch != nil:
		e.seen = t.writePatch.fieldSum(field, c.receiver.AsSent(r.wireID, t.wireType), &c.written)
	default:
		e.seen = proto.FieldSum(t.layout, field, server, &c.written)
	}
	return e
}

func (t *Table) drawOwnWritten(r *replica) bool {
	if !t.decl.OwnerWritten || !t.follow(r) {
		return false
	}
	t.layout.Copy(r.drawn, r.value)
	return true
}

// refreshOrigin is for a server of another build. A carried entity keeps the origin that it had.
func (t *Table) refreshOrigin(r *replica) {
	if t.writePatch == nil || r.source == fromCarried {
		return
	}
	server, rounded := t.bothSides(r)
	underWay := func(i int) bool { return r.written && r.edits.edited(i) && !t.layout.FieldEqual(i, rounded, server) }
	t.writePatch.startFrom(r, t.client.receiver.AsSent(r.wireID, t.wireType), underWay)
}

func (t *Table) write(r *replica, state proto.Value) error {
	c, fields := t.client, t.layout.Schema().Fields()
	t.refreshOrigin(r)
	if err := t.checkWrite(r, state); err != nil {
		return err
	}
	if t.writePatch != nil {
		t.writePatch.advance(r)
	}
	if !r.written {
		r.written = true
		r.edits.reset(fields)
	}
	if !slices.Contains(t.writing, r) {
		t.writing = append(t.writing, r)
	}
	c.writes.number++
	server, rounded := t.bothSides(r)
	for i := range fields {
		if t.layout.FieldEqual(i, r.value, state) {
			continue
		}
		// Once the server's state shows an edit, the next starts from there, verdict or not. The
		// entity may have been away and come back since the first, which would overrule that.
		if !r.edits.edited(i) || t.layout.FieldEqual(i, rounded, server) {
			r.edits.fields[i] = t.startEdit(r, i, server)
		}
		r.edits.add(i, c.writes.number)
	}
	t.layout.Copy(r.value, state)
	c.stats.Clamped += uint64(t.layout.Clamp(r.value))
	r.drawnFrame = 0
	c.placing++
	t.draw(r) // a handover starts from here
	return nil
}

// checkWrite holds the fields that a write changes to the limits on what clients send. The
// others are the server's, and may hold anything.
func (t *Table) checkWrite(r *replica, next proto.Value) (err error) {
	w := &t.client.written
	w.Reset()
	sent := func(i int) bool { return r.written && r.edits.edited(i) || !t.layout.FieldEqual(i, r.value, next) }
	for i := range t.layout.Schema().Fields() {
		if !sent(i) || t.limits.EncodeField(w, i, next) == 0 {
			continue
		}
		alone := t.layout.New()
		t.layout.CopyField(i, alone, next)
		t.limits.ClampEach(alone, func(m schema.Misfit) {
			if m.Problem != schema.IntegerOutOfRange {
				err = cmp.Or(err, proto.RefuseMisfit(m))
			}
		})
	}
	if err == nil && t.writePatch != nil {
		err = t.writePatch.check(w, r, next, sent)
	}
	if size := len(w.Bytes()); err == nil && size > maxWriteBytes {
		err = fmt.Errorf("%w: its changed fields take %d bytes, and the limit is %d", proto.ErrTooLarge, size, maxWriteBytes)
	}
	return err
}

// maxWriteBytes leaves room in a message for the fields' numbers and ticks.
const maxWriteBytes = proto.MaxMessage / 2

// receive takes the server's verdict on a write.
func (t *Table) receive(body *schema.Reader) error {
	v := &t.client.verdict
	if err := t.readVerdict(v, body); err != nil {
		return err
	}
	if r := t.byID[v.ID]; r != nil && r.written {
		r.edits.hear(v)
		r.drawnFrame = 0
		t.client.placing++ // or one that can have a parent would still be drawn with what was overruled
	}
	return nil
}

func (t *Table) readVerdict(v *proto.Verdict, body *schema.Reader) error {
	if t.writePatch != nil {
		return t.writePatch.readVerdict(v, body)
	}
	return v.Read(body, t.layout.Schema().Fields())
}

// sendWrites repeats the edits that are still open. An error waits for the next tick.
func (t *Table) sendWrites() {
	c := t.client
	t.writing = slices.DeleteFunc(t.writing, func(r *replica) bool {
		if !r.written || !t.follow(r) {
			t.untidy = true
			return true
		}
		log := &r.edits
		if !log.open() || c.mail.unposted > 0 {
			return false
		}
		header := proto.WriteHeader{ID: r.id, Number: log.newest, Fence: c.writes.fence}
		body := t.encodeWrite(r.draft(), header, log.queued)
		large := len(body) > maxRepeatedWrite
		if large && log.judged < log.queued {
			// One large write at a time is under way. This only asks for its verdict.
			header.Number = log.queued
			_ = c.postMessage(t.decl, proto.ChannelUnreliable, t.encodeWrite(r.draft(), header, log.newest))
		} else if log.newest > log.queued && (large || c.writes.afterCommand) {
			_ = t.queueWrite(r.draft())
		} else {
			_ = c.postMessage(t.decl, proto.ChannelUnreliable, body)
		}
		return false
	})
}

func (r *replica) unjudged() bool { return r.written && r.edits.judged < r.edits.newest }

func (t *Table) hasUnjudgedWrites() bool {
	return slices.ContainsFunc(t.writing, (*replica).unjudged)
}

// flushWrites sends reliably, on an ordered channel, the edits that the server may lack.
func (t *Table) flushWrites(channel int) error {
	for _, r := range t.writing {
		if !r.unjudged() || !t.owns(r) {
			continue
		}
		if err := t.flushWrite(r.draft(), channel); err != nil {
			return err
		}
	}
	return nil
}

// flushWrite has a write on another lane than 0 wait there for the commands of lane 0 that came before it.
func (t *Table) flushWrite(d draft, channel int) error {
	c := t.client
	if d.edits.newest > d.edits.queued && (channel == proto.ChannelOrdered || c.writes.afterCommand) {
		if err := t.queueWrite(d); err != nil {
			return err
		}
	}
	if channel == proto.ChannelOrdered {
		return nil
	}
	header := proto.WriteHeader{ID: d.id, Number: d.edits.newest, Fence: c.writes.fence}
	return c.postMessage(t.decl, channel, t.encodeWrite(d, header, 0))
}

// draft is what a write is made from.
type draft struct {
	id     proto.ID
	value  proto.Value
	edits  *editLog
	origin *editOrigin // for a server of another build
}

func (r *replica) draft() draft { return draft{r.id, r.value, &r.edits, r.origin()} }

// queueWrite sends an entity's edits on lane 0.
func (t *Table) queueWrite(d draft) error {
	c := t.client
	header := proto.WriteHeader{ID: d.id, Number: d.edits.newest, Ordered: true, Fence: c.writes.fence + 1}
	if err := c.postMessage(t.decl, proto.ChannelOrdered, t.encodeWrite(d, header, d.edits.queued)); err != nil {
		return err
	}
	d.edits.queued = header.Number
	c.writes.fence = header.Fence
	c.writes.afterCommand = false
	return nil
}

// encodeWrite returns a write of the fields that were edited after the write numbered since.
func (t *Table) encodeWrite(d draft, header proto.WriteHeader, since uint64) []byte {
	w := &t.client.written
	w.Reset()
	header.Write(w)
	if t.writePatch != nil {
		t.writePatch.encodeFields(w, d, since)
		return w.Bytes()
	}
	var list proto.FieldList
	for i, e := range d.edits.fields {
		if e.openAfter(since) {
			list.Write(w, proto.WrittenField{Index: i, Base: e.base, Seen: e.seen})
			t.limits.EncodeField(w, i, d.value)
		}
	}
	list.End(w)
	return w.Bytes()
}
