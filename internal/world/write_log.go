package world

import (
	"math"
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
)

// uncommitted is the tick of a change that no snapshot has shown yet.
const uncommitted = math.MaxUint64

// writeLog is the record of one owner's writes to one entity.
type writeLog struct {
	owner *Peer
	// number is that of the newest write of the client that the owner had after so many reloads.
	number  uint64
	reloads int
	fields  []loggedField
	epoch   uint8

	// pending says that a write is waiting to be judged, and asked that a verdict is owed.
	pending, asked bool
	// judgedOn is the last tick on which a write was judged.
	judgedOn uint64

	// expected is the entity as the owner last knew or wrote it. Any difference is the server's
	// doing. sent holds the pending write, and before the entity before the first write of judgedOn.
	expected, sent, before proto.Value
}

// loggedField is stored in checkpoints as it is.
type loggedField struct {
	// ChangedAt is the tick on which anyone but the owner last changed the field.
	ChangedAt uint64
	// Written says that the newest write holds the field, and Base and Seen are as in proto.WrittenField.
	Written bool
	Base    uint64
	Seen    uint32
	// Taken says that the value is one that the owner wrote on the tick judgedOn.
	Taken bool
}

// overruled reports whether the owner wrote the field without knowing of its last change.
func (f *loggedField) overruled() bool { return f.Written && f.Base < f.ChangedAt }

func (f *loggedField) change() { f.ChangedAt, f.Taken = uncommitted, false }

// newWriteLog is for an entity's new owner, who must start from a state that shows that.
func newWriteLog(e *Entity) *writeLog {
	layout := e.Table.Layout
	c := &writeLog{owner: e.Owner, epoch: e.Meta.Epoch, fields: slices.Repeat([]loggedField{{ChangedAt: e.ownedSince}}, layout.Schema().Fields())}
	proto.Allocate(layout, &c.expected, &c.sent, &c.before)
	layout.Copy(c.expected, e.Value)
	return c
}

// admit reports whether a write is newer than the last. If so its fields join those of a
// write that is still pending, or replace those of one that is not.
func (c *writeLog) admit(number uint64) bool {
	c.asked = true
	if c.reloads != c.owner.reloads {
		c.reloads, c.number = c.owner.reloads, 0
	}
	if number <= c.number {
		return false
	}
	c.number = number
	for i := 0; !c.pending && i < len(c.fields); i++ {
		c.fields[i].Written = false
	}
	return true
}

// commit dates the changes that a tick's snapshot is the first to show, and answers the owner.
func (c *writeLog) commit(e *Entity) {
	w := c.owner.World
	v := &w.verdict
	*v = proto.Verdict{ID: e.ID, Number: c.number, Tick: w.Tick, Overruled: v.Overruled[:0]}
	for i := range c.fields {
		f := &c.fields[i]
		f.ChangedAt = min(f.ChangedAt, w.Tick)
		if f.overruled() {
			v.Overruled = append(v.Overruled, i)
		}
	}
	if c.asked && !c.pending {
		c.asked = false
		w.outgoing.Reset()
		v.Write(&w.outgoing)
		_ = w.send(c.owner, e.Table.Decl, w.outgoing.Bytes(), nil) // the owner asks until it hears
	}
}
