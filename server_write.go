package tickwire

import "github.com/tickwire/tickwire/wire"

// This file is a serverTable's part in entities that their owner writes.

// writeRules is how a table takes its owners' writes.
type writeRules interface {
	serverInbox
	// commit runs before an entity's state is published.
	commit(*entity)
}

func (t *serverTable[T]) receive(from *Peer, body *wire.Reader) error {
	return t.writes.receive(from, body)
}

// ownerWrites lets an owner change each field, unless the server has changed it meanwhile.
type ownerWrites[T any] struct {
	*serverTable[T]
	fields        []writtenField
	decoded, next T
}

// typedClaim is a claim with its values.
type typedClaim[T any] struct {
	claim
	// expected is the entity as the owner last knew or wrote it. Any difference is the server's doing.
	expected T
	// sent holds the fields of the pending write.
	sent T
	// before is the entity before the first write of the tick judgedOn.
	before T
}

func (t *ownerWrites[T]) receive(from *Peer, body *wire.Reader) error {
	header := readWriteHeader(body)
	if err := t.readFields(body); err != nil {
		return err
	}
	inTurn, e := from.inTurn(header), t.byID[header.id]
	switch {
	case e == nil:
	case e.owner != from:
		from.blameForeignWrite(t.decl, t.fields)
	case inTurn:
		t.followOwner(e) // in a pause, no tick has
		t.room.entities.touch(&e.entity)
		if e.claim.admit(header.number) {
			t.hold(e)
		}
	}
	return nil
}

func (t *ownerWrites[T]) readFields(body *wire.Reader) error {
	t.fields = t.fields[:0]
	var list fieldList
	for {
		f, ok := list.read(body, t.codec.Schema().Fields())
		if !ok {
			return body.Err()
		}
		if err := t.fromOwner.DecodeField(body, f.index, &t.decoded); err != nil {
			return err
		}
		t.fields = append(t.fields, f)
	}
}

// hold keeps the write that was just read until it is judged.
func (t *ownerWrites[T]) hold(e *record[T]) {
	c, r := e.claim, t.room
	for _, f := range t.fields {
		c.fields[f.index].written = true
		c.fields[f.index].base = min(f.base, r.tick)
		t.codec.CopyField(f.index, &c.sent, &t.decoded)
	}
	if !c.pending {
		c.pending = true
		r.written = append(r.written, e)
		c.owner.writes.pending = append(c.owner.writes.pending, e)
	}
}

func (e *record[T]) judgeWrite() { e.table.writes.(*ownerWrites[T]).judge(e) }

func (t *ownerWrites[T]) judge(e *record[T]) {
	c := e.claim
	if c == nil || !c.pending {
		return
	}
	c.pending = false
	if e.owner != c.owner || c.owner.dismissed {
		return
	}
	t.room.entities.touch(&e.entity)
	t.findChanges(e)
	was, changed := t.startOfTick(e), false
	t.codec.Copy(&t.next, &e.value)
	for i := range c.fields {
		if f := &c.fields[i]; f.written && !f.overruled() {
			t.codec.CopyField(i, &t.next, &c.sent)
			t.codec.CopyField(i, &c.expected, &c.sent)
			f.taken = true
			changed = changed || !t.codec.FieldEqual(i, &t.next, &e.value)
		}
	}
	if changed && (t.check == nil || t.check(c.owner, e.id, was, &t.next)) {
		e.value = t.next
	}
	// The hook may have kept its slices, or put others in their place.
	t.next = *new(T)
}

// startOfTick returns an entity without what its owner has written on this tick. The hook
// measures each write from there, so that a client that writes faster moves no further.
func (t *ownerWrites[T]) startOfTick(e *record[T]) T {
	c := e.claim
	if c.judgedOn != t.room.tick {
		c.judgedOn = t.room.tick
		t.codec.Copy(&c.before, &e.value)
		for i := range c.fields {
			c.fields[i].taken = false
		}
		return e.value
	}
	t.codec.Copy(&t.next, &e.value)
	for i, f := range c.fields {
		if f.taken {
			t.codec.CopyField(i, &t.next, &c.before)
		} else {
			t.codec.CopyField(i, &c.before, &e.value)
		}
	}
	was := t.next
	t.next = *new(T)
	return was
}

// findChanges notes the fields that the server has changed, by its rules or by the hook.
func (t *ownerWrites[T]) findChanges(e *record[T]) {
	c, schema := e.claim, t.codec.Schema()
	teleported := c.epoch != e.meta.Epoch
	c.epoch = e.meta.Epoch
	_, placed := t.codec.Position(&e.value)
	for i := range c.fields {
		if !t.codec.FieldEqual(i, &c.expected, &e.value) || teleported && (!placed || schema.IsPosition(i)) {
			t.codec.CopyField(i, &c.expected, &e.value)
			c.fields[i].change()
		}
	}
}

func (t *ownerWrites[T]) commit(changed *entity) {
	e := changed.record.(*record[T])
	if e.owner == nil {
		e.claim = nil
		return
	}
	t.followOwner(e)
	t.findChanges(e)
	e.claim.commit(&e.entity, t.room)
}

// followOwner gives an entity's claim to its present owner.
func (t *ownerWrites[T]) followOwner(e *record[T]) {
	if e.claim == nil {
		e.claim = new(typedClaim[T])
	}
	if e.claim.owner != e.owner {
		e.claim.restart(&e.entity, t.codec.Schema().Fields())
		t.codec.Copy(&e.claim.expected, &e.value)
	}
}
