package world

import (
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// writeRules is how a table takes its owners' writes.
type writeRules interface {
	receiver
	// judge applies an entity's pending write, if it has one.
	judge(*Entity)
	// commit runs before an entity's state is published.
	commit(*Entity)
}

func (t *Table) receive(from *Peer, body *schema.Reader) error {
	if t.writes == nil {
		return proto.ErrMalformed
	}
	return t.writes.receive(from, body)
}

// judgeWrites runs on each tick. Until then a newer write takes a pending one's place.
func (w *World) judgeWrites() {
	w.judge(&w.written)
	for _, p := range w.peers {
		p.writes.pending = p.writes.pending[:0]
	}
}

func (w *World) judge(list *[]*Entity) {
	for _, e := range *list {
		e.Table.writes.judge(e)
		w.deliverEvents()
	}
	*list = (*list)[:0]
}

// peerWrites is how far a peer's writes have got.
type peerWrites struct {
	links   int
	fence   uint64
	pending []*Entity
	// lostBefore is the tick after the last on which it lost an OwnerWritten entity, or 0.
	lostBefore uint64
}

// inTurn reports whether the commands that a peer sent before a write have been handled.
// One that comes early is dropped, and the client repeats it.
func (p *Peer) inTurn(h proto.WriteHeader) bool {
	w := &p.writes
	if w.links != p.links {
		w.links, w.fence = p.links, 0
	}
	if h.Ordered {
		w.fence = h.Fence
	}
	return h.Fence <= w.fence
}

// WritableSince returns the wire ids of the OwnerWritten entities that the peer has owned since a tick or before.
func (p *Peer) WritableSince(tick uint64) (ids proto.Serials) {
	for _, e := range p.Entities {
		if e.Table.Decl.OwnerWritten && e.Owner == p && e.ownedSince <= tick {
			ids.Add(e.WireID)
		}
	}
	return ids
}

// ownerWrites lets an owner change each field, unless the server has changed it meanwhile.
type ownerWrites struct {
	*Table
	fields             []proto.WrittenField
	decoded, was, next proto.Value
}

func newOwnerWrites(t *Table) *ownerWrites {
	o := &ownerWrites{Table: t}
	proto.Allocate(t.Layout, &o.decoded, &o.was, &o.next)
	return o
}

func (t *ownerWrites) receive(from *Peer, body *schema.Reader) error {
	header := proto.ReadWriteHeader(body)
	if err := t.readFields(body); err != nil {
		return err
	}
	inTurn, e := from.inTurn(header), t.Find(header.ID)
	switch {
	case e == nil:
	case e.Owner != from:
		// An outage can hold up for long a write that began before the peer could know of its loss.
		var base uint64
		for _, f := range t.fields {
			base = max(base, f.Base)
		}
		if base >= from.writes.lostBefore {
			t.world.outbox.ForeignWrite(from, t.Decl)
		}
	case inTurn:
		t.followOwner(e) // in a pause, no tick has
		t.world.touch(e)
		if e.writeLog.admit(header.Number) {
			t.hold(e)
		}
	}
	return nil
}

func (t *ownerWrites) readFields(body *schema.Reader) error {
	t.fields = t.fields[:0]
	var list proto.FieldList
	for {
		f, ok := list.Read(body, t.Layout.Schema().Fields())
		if !ok {
			return body.Err()
		}
		if err := t.Decl.FromClient.DecodeField(body, f.Index, t.decoded); err != nil {
			return err
		}
		t.fields = append(t.fields, f)
	}
}

// hold keeps the write that was just read until it is judged.
func (t *ownerWrites) hold(e *Entity) {
	c, w := e.writeLog, t.world
	for _, f := range t.fields {
		c.fields[f.Index].Written = true
		c.fields[f.Index].Base = min(f.Base, w.Tick)
		c.fields[f.Index].Seen = f.Seen
		t.Layout.CopyField(f.Index, c.sent, t.decoded)
	}
	if !c.pending {
		c.pending = true
		w.written = append(w.written, e)
		c.owner.writes.pending = append(c.owner.writes.pending, e)
	}
}

func (t *ownerWrites) judge(e *Entity) {
	c, layout := e.writeLog, t.Layout
	if c == nil || !c.pending {
		return
	}
	c.pending = false
	if e.Owner != c.owner || c.owner.Dismissed {
		return
	}
	t.world.touch(e)
	t.findChanges(e)
	t.backdateSeenChanges(e)
	was, changed := t.startOfTick(e), false
	layout.Copy(t.next, e.Value)
	for i := range c.fields {
		if f := &c.fields[i]; f.Written && !f.overruled() {
			layout.CopyField(i, t.next, c.sent)
			layout.CopyField(i, c.expected, c.sent)
			f.Taken = true
			changed = changed || !layout.FieldEqual(i, t.next, e.Value)
		}
	}
	if !t.mayTakePlace(e) {
		layout.CopyPose(t.next, e.Value)
		layout.SetParent(t.next, layout.Parent(e.Value))
	}
	if changed && (t.Check == nil || t.Check(c.owner, e.ID, was, t.next)) {
		layout.Assign(e.Value, t.next)
	}
	// The hook may have kept their slices, or put others in their place.
	layout.Zero(t.next)
	layout.Zero(t.was)
}

// mayTakePlace reports false for a write of another parent that cannot be taken with all of its
// pose. It does too if the owner is not sent that parent, since their view would follow it.
func (t *ownerWrites) mayTakePlace(e *Entity) bool {
	c := e.writeLog
	field, ok := t.Layout.ParentField()
	id := proto.ID(t.Layout.Parent(c.sent))
	if !ok || !c.fields[field].Written || id == e.parentID() {
		return true
	}
	for i := range c.fields {
		if c.fields[i].overruled() && (i == field || t.Layout.IsPose(i)) {
			return false
		}
	}
	parent := t.world.byID[id]
	return id == 0 || parent != nil && t.world.source.Sees(c.owner, parent)
}

// startOfTick returns an entity without what its owner has written on this tick. The hook
// measures each write from there, so that a client that writes faster moves no further.
func (t *ownerWrites) startOfTick(e *Entity) proto.Value {
	c := e.writeLog
	if c.judgedOn != t.world.Tick {
		c.judgedOn = t.world.Tick
		t.Layout.Copy(c.before, e.Value)
		for i := range c.fields {
			c.fields[i].Taken = false
		}
		return e.Value
	}
	t.Layout.Copy(t.was, e.Value)
	for i, f := range c.fields {
		if f.Taken {
			t.Layout.CopyField(i, t.was, c.before)
		} else {
			t.Layout.CopyField(i, c.before, e.Value)
		}
	}
	return t.was
}

// findChanges notes the fields that the server has changed, by its rules or by the hook.
func (t *ownerWrites) findChanges(e *Entity) {
	c := e.writeLog
	teleported := c.epoch != e.Meta.Epoch
	c.epoch = e.Meta.Epoch
	reparented := t.Layout.Parent(c.expected) != t.Layout.Parent(e.Value)
	_, placed := e.Position()
	for i := range c.fields {
		displaced := teleported && (!placed || t.Layout.Schema().IsPosition(i)) || reparented && t.Layout.IsPose(i)
		if displaced || !t.Layout.FieldEqual(i, c.expected, e.Value) {
			t.Layout.CopyField(i, c.expected, e.Value)
			c.fields[i].change()
		}
	}
}

// backdateSeenChanges dates to a pause's own tick the changes in it that the owner wrote from.
func (t *ownerWrites) backdateSeenChanges(e *Entity) {
	w := t.world
	for i := range e.writeLog.fields {
		f := &e.writeLog.fields[i]
		inPause := f.Seen != 0 && min(f.ChangedAt, w.Tick) <= f.Base+1
		if inPause && f.overruled() && f.Seen == proto.FieldSum(t.Layout, i, e.Value, &w.outgoing) {
			f.ChangedAt = f.Base
		}
	}
}

func (t *ownerWrites) commit(e *Entity) {
	if e.Owner == nil {
		e.writeLog = nil
		return
	}
	t.followOwner(e)
	t.findChanges(e)
	e.writeLog.commit(e)
}

// followOwner gives an entity's writeLog to its present owner.
func (t *ownerWrites) followOwner(e *Entity) {
	if e.writeLog == nil || e.writeLog.owner != e.Owner {
		e.writeLog = newWriteLog(e)
	}
}
