package client

import (
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// This file keeps a numbered message behind the writes that were made before it. It holds a copy of
// those that a restored room may lack, and sends them first, whatever has since become of their entities
// here. The room ignores any that it has, by their numbers.

// pastWrite is an entity's edits as a message found them.
type pastWrite struct {
	table  *Table
	id     proto.ID
	wireID snapshot.ID
	value  proto.Value
	edits  editLog
	origin editOrigin
}

// pastWrites returns those that are open, or that a crash could still undo.
func (c *Client) pastWrites() (all []pastWrite) {
	newest := c.SnapshotTick()
	atRisk := func(e edit) bool { return e.openAfter(0) || e.last != 0 && e.takenAt+uint64(c.TickRate) >= newest }
	for _, t := range c.allTables {
		for _, r := range t.writing {
			if r.written && slices.ContainsFunc(r.edits.fields, atRisk) {
				all = append(all, t.copyWrite(r))
			}
		}
	}
	return all
}

func (t *Table) copyWrite(r *replica) pastWrite {
	past := pastWrite{table: t, id: r.id, wireID: r.wireID, value: t.layout.New()}
	past.edits = editLog{fields: slices.Clone(r.edits.fields), newest: r.edits.newest}
	t.layout.Copy(past.value, r.value)
	if from := r.editedFrom; from != nil {
		past.origin = editOrigin{whole: schema.Row{Cells: slices.Clone(from.whole.Cells), Blobs: slices.Clone(from.whole.Blobs)}, schema: from.schema}
	}
	return past
}

// writesUndone reports that a crash has undone the ownership on which a write before the message rested.
func (m *keptMessage) writesUndone(went *proto.Continuation) bool {
	fromUndoneState := func(e edit) bool { return e.last != 0 && e.base >= went.Tick }
	return went.WentBack && slices.ContainsFunc(m.writes, func(past pastWrite) bool {
		return !went.Owned.Has(past.wireID) && slices.ContainsFunc(past.edits.fields, fromUndoneState)
	})
}

// continueWrites readies the writes of a message that is to be sent again.
func (m *keptMessage) continueWrites(went *proto.Continuation) {
	m.writes = slices.DeleteFunc(m.writes, func(past pastWrite) bool { return !went.Owned.Has(past.wireID) })
	for i := 0; went.WentBack && i < len(m.writes); i++ {
		m.writes[i].edits.goBack(went.Tick)
	}
}

// channelAfterPastWrites is channelAfterWrites for a message that has waited.
func (c *Client) channelAfterPastWrites(m *keptMessage) (channel int, err error) {
	channel = m.decl.Channel
	for _, past := range m.writes {
		d, ok := past.draft()
		if !ok {
			continue
		}
		if m.decl.Mode == proto.ReliableUnordered {
			channel = proto.ChannelOrdered
		}
		if err := past.table.resendWrite(d, channel); err != nil {
			return channel, err
		}
	}
	c.writes.afterCommand = c.writes.afterCommand || channel == proto.ChannelOrdered
	return channel, nil
}

// draft reports false if there is nothing to send.
func (past pastWrite) draft() (d draft, ok bool) {
	t := past.table
	if t.wireType < 0 {
		return d, false
	}
	if len(past.edits.fields) != t.layout.Schema().Fields() { // the server's build has gained or lost a parent field
		r := t.byID[past.id]
		if r == nil || !r.written {
			return d, false
		}
		past = t.copyWrite(r)
	}
	if t.writePatch != nil {
		past.origin = t.writePatch.rebase(past.origin, past.value)
	}
	return draft{past.id, past.value, &past.edits, &past.origin}, past.edits.open()
}

func (t *Table) resendWrite(d draft, channel int) error {
	order := &t.client.writes
	if order.resent == nil {
		order.resent = map[proto.ID]uint64{}
	}
	d.edits.queued = order.resent[d.id]
	err := t.flushWrite(d, channel)
	order.resent[d.id] = d.edits.queued
	return err
}
