package client

import (
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// This file gives a rule the other entities as they were drawn for its input.

// capture is the unpredicted entities as they were drawn for some ticks' input.
type capture struct {
	number uint64
	seen   proto.States
	// rows takes seen's place for a type with slices or maps, which are decoded only if a rule looks.
	rows []capturedRows
}

type capturedRows struct {
	id   proto.ID
	pair snapshot.Pair
}

func (c *capture) keep(id proto.ID, pair *snapshot.Pair) {
	kept := proto.Extend(&c.rows)
	kept.id, kept.pair.T = id, pair.T
	copyRow(&kept.pair.A, pair.A)
	copyRow(&kept.pair.B, pair.B)
}

func copyRow(dst *schema.Row, src schema.Row) {
	dst.Cells = append(dst.Cells[:0], src.Cells...)
	dst.Blobs = append(dst.Blobs[:0], src.Blobs...)
}

// reset lets go of the blobs, and keeps the rest of the storage.
func (c *capture) reset(number uint64) {
	for i := range c.rows {
		clear(c.rows[i].pair.A.Blobs)
		clear(c.rows[i].pair.B.Blobs)
	}
	c.number = number
	c.seen, c.rows = c.seen[:0], c.rows[:0]
}

// capturedBlobs yields those that the captures keep in memory.
func (c *Client) capturedBlobs(visit func([]string)) {
	for _, t := range c.tables {
		for i := range t.captures {
			for _, kept := range t.captures[i].rows {
				visit(kept.pair.A.Blobs)
				visit(kept.pair.B.Blobs)
			}
		}
	}
}

// captureSeen makes one for the next tick.
func (t *Table) captureSeen() {
	if t.captures == nil {
		return
	}
	c := t.client
	into := &t.captures[c.capture%historyTicks]
	into.reset(c.capture)
	for wireID, pair := range c.receiver.Drawn(t.wireType) {
		switch id := proto.PublicID(wireID, pair.Meta); {
		case t.predictsAs(pair.Meta):
		case t.layout.Shallow():
			t.blender.Blend(into.seen.Add(t.layout, id), &pair)
		default:
			into.keep(id, &pair)
		}
	}
}

// captured returns the capture for a tick's input, or nil. The note may be nil.
func (t *Table) captured(note *tickNote) *capture {
	if note == nil || t.wireType < 0 {
		return nil
	}
	t.rulesSee = true
	if t.captures == nil {
		t.captures = make([]capture, historyTicks)
		t.captureSeen()
	}
	if then := &t.captures[note.capture%historyTicks]; then.number == note.capture {
		return then
	}
	return nil
}

// Seen gives a replay what it gave the tick's first run, which is what the server
// will rewind to.
func (t *Table) Seen() []proto.State {
	c := t.client
	t.seen = t.seen[:0]
	add := func(id proto.ID, value proto.Value) {
		if id != c.step.Entity {
			t.layout.Copy(t.seen.Add(t.layout, id), value)
		}
	}
	if then := t.captured(c.inputNote()); then != nil {
		for _, s := range then.seen {
			add(s.ID, s.Value)
		}
		for i := range then.rows {
			if kept := &then.rows[i]; kept.id != c.step.Entity {
				t.blender.Blend(t.seen.Add(t.layout, kept.id), &kept.pair)
			}
		}
		for _, r := range t.predicted {
			if r.alive {
				add(r.id, r.value)
			}
		}
	} else {
		for at, s := t.Next(t.Start(), false); s.Value != nil; at, s = t.Next(at, false) {
			add(s.ID, s.Value)
		}
	}
	proto.ComposeAll(t.layout, &t.seen, c.stepLink)
	return t.seen
}

// SeenOne implements proto.Table.
func (t *Table) SeenOne(id proto.ID) proto.Value {
	c := t.client
	value := t.seenLocal(id, c.inputNote())
	if value == nil || id == c.step.Entity {
		return nil
	}
	seen := t.seenOne.Next(t.layout, c.ruleRun)
	t.layout.Copy(seen, value)
	if !proto.Compose(t.layout, seen, c.stepLink) {
		return nil
	}
	return seen
}

// seenLocal returns an entity as it was drawn for a tick's input, relative to any parent, or nil.
// It is valid until the next call.
func (t *Table) seenLocal(id proto.ID, note *tickNote) proto.Value {
	then := t.captured(note)
	if then == nil {
		return t.Get(id, false)
	}
	for _, s := range then.seen {
		if s.ID == id {
			return s.Value
		}
	}
	for i := range then.rows {
		if kept := &then.rows[i]; kept.id == id {
			t.blender.Blend(t.blender.Result, &kept.pair)
			return t.blender.Result
		}
	}
	if r := t.byID[id]; r != nil && r.predicted && r.alive {
		return r.value
	}
	return nil
}

// seenLink is a proto.Lookup of what was drawn for a tick's input.
func (c *Client) seenLink(id proto.ID, note *tickNote) (proto.Link, bool) {
	tables := c.tables // one that has gone may have been of any type
	if t := c.tableOf(id); t != nil {
		tables = []*Table{t}
	}
	for _, t := range tables {
		if len(tables) > 1 && t.captures == nil {
			continue
		}
		if value := t.seenLocal(id, note); value != nil {
			return proto.LinkOf(t.layout, value), true
		}
	}
	return proto.Link{}, false
}

func (c *Client) stepLink(id proto.ID) (proto.Link, bool) { return c.seenLink(id, c.inputNote()) }
