package client

import (
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// This file keeps a command in its place among an owner's writes, when it goes to a restored room.

// pastWrite is an entity's edits as a command found them.
type pastWrite struct {
	id     proto.ID
	value  proto.Value
	edits  editLog
	origin editOrigin
}

// pastWrites returns those that the server may lack.
func (c *Client) pastWrites() (all []pastWrite) {
	for _, t := range c.allTables {
		for _, r := range t.writing {
			if !r.written || !r.edits.open() {
				continue
			}
			past := pastWrite{id: r.id, value: t.layout.New(), edits: editLog{fields: slices.Clone(r.edits.fields), newest: r.edits.newest}}
			t.layout.Copy(past.value, r.value)
			whole := r.origin().whole
			past.origin = editOrigin{whole: schema.Row{Cells: slices.Clone(whole.Cells), Blobs: slices.Clone(whole.Blobs)}, schema: r.origin().schema}
			all = append(all, past)
		}
	}
	return all
}

// reviveWrites opens again the edits that ended with a loss of ownership which a crash has undone. It
// reports false while such an entity has yet to come.
func (c *Client) reviveWrites(waiting []keptMessage) bool {
	for _, kept := range slices.Backward(waiting) {
		for _, past := range kept.writes {
			t, r := c.replicaOf(past.id)
			switch {
			case r == nil || r.written:
			case r.source == fromCarried:
				return false
			case t.follow(r) && len(past.edits.fields) == t.layout.Schema().Fields():
				t.revive(r, past)
			}
		}
	}
	return true
}

func (t *Table) revive(r *replica, past pastWrite) {
	r.written, r.drawnFrame = true, 0
	r.edits = editLog{fields: slices.Clone(past.edits.fields), newest: past.edits.newest}
	t.layout.Copy(r.value, past.value)
	if t.writePatch != nil {
		*r.origin() = t.writePatch.rebase(past.origin, r.value)
	}
	if !slices.Contains(t.writing, r) {
		t.writing = append(t.writing, r)
	}
}

// asOf runs f with each entity's edits as they were.
func (c *Client) asOf(past []pastWrite, f func()) {
	for _, t := range c.tables {
		for _, r := range t.writing {
			then := t.writeAsOf(r, past)
			r.swapWrite(&then)
			defer r.swapWrite(&then)
		}
	}
	f()
}

// writeAsOf leaves out the fields whose edits have ended since, as nothing would follow their old values.
func (t *Table) writeAsOf(r *replica, past []pastWrite) pastWrite {
	i := slices.IndexFunc(past, func(w pastWrite) bool { return w.id == r.id })
	switch {
	case i < 0:
		return pastWrite{value: r.value}
	case len(past[i].edits.fields) != len(r.edits.fields): // the server's build has gained or lost a parent field
		return pastWrite{value: r.value, edits: r.edits, origin: *r.origin()}
	}
	then := past[i]
	for field := range then.edits.fields {
		if !r.edits.edited(field) {
			then.edits.fields[field] = edit{}
		}
	}
	if t.writePatch != nil {
		then.origin = t.writePatch.rebase(then.origin, then.value)
	}
	return then
}

func (r *replica) swapWrite(w *pastWrite) {
	r.value, w.value = w.value, r.value
	*r.origin(), w.origin = w.origin, *r.origin()
	r.edits.fields, w.edits.fields = w.edits.fields, r.edits.fields
	r.edits.newest, w.edits.newest = w.edits.newest, r.edits.newest
}
