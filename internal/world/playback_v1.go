package world

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// This file holds all that a world does differently when it plays a recording of
// version 1. Stored files depend on each line of it.

const (
	// version1Max is the length to which version 1 cut any field that had no max tag.
	version1Max = 1024
	// version1MaxEvents is how many events it delivered in a batch, however they began.
	version1MaxEvents = 1 << 16
)

func (w *World) playsVersion1() bool { return w.Playback != nil && w.Playback.setup.Version == 1 }

func (w *World) eventLimit() int {
	if w.playsVersion1() {
		return version1MaxEvents
	}
	return maxChainedEvents + (1+chainedPerEvent)*len(w.events)
}

// sweepVersion1 touches a few entities on each tick, so that a value out of range that came
// through a kept pointer is clamped on the tick that the sweep reaches it.
func (w *World) sweepVersion1() {
	const perTick = 64
	if n := len(w.Tables); n > 0 {
		t := w.Tables[w.Tick%uint64(n)]
		for range min(perTick*n, len(t.Entities)) {
			t.swept = (t.swept + 1) % len(t.Entities)
			if e := t.Entities[t.swept]; e.Alive {
				w.touch(e)
			}
		}
	}
}

// asRecorded returns the layout that a world uses in place of one made with the tags.
// Version 1 had one default length for everything, and let infinities through.
func (w *World) asRecorded(layout *schema.Layout, tags []schema.Option) *schema.Layout {
	if w.playsVersion1() {
		layout, _ = schema.Compile(layout.Type(), append(slices.Clip(tags), schema.Limit(version1Max))...) // the tags compiled before
	}
	return layout
}

// historyType returns a type as the History keeps it. The writes of version 1 name epochs
// that counted the jumps of `owner` fields.
func (w *World) historyType(d *proto.Decl) snapshot.Type {
	t := d.SnapshotType()
	t.OwnerFieldsTeleport = w.playsVersion1()
	return t
}

// matches reports whether a type is as it was recorded, in version 1 but for the default length.
func (w *World) matches(recorded, current *schema.Schema) bool {
	if !w.playsVersion1() {
		return recorded.Hash() == current.Hash()
	}
	sameBlob := func(was, is schema.Blob) bool {
		if is.Max == schema.NoMax {
			is.Max = version1Max
		}
		same := was.Path == is.Path && was.Kind == is.Kind && was.Max == is.Max && was.Owner == is.Owner && was.Server == is.Server
		return same && (is.Kind != schema.SliceBlob || w.matches(was.Element, is.Element))
	}
	return slices.Equal(recorded.Cells(), current.Cells()) && slices.EqualFunc(recorded.Blobs(), current.Blobs(), sameBlob)
}

// hashEntitiesVersion1 leaves out loans, and changes of control that are waiting.
func (w *World) hashEntitiesVersion1(hash uint64) uint64 {
	out := &w.hashing
	for _, t := range w.Tables {
		out.Reset()
		for _, e := range t.Entities {
			if e.Alive {
				out.WriteBits(uint64(e.ID), 64)
				out.WriteBits(uint64(e.Meta.Owner)<<32|uint64(e.Meta.Seat), 64)
				out.WriteBool(e.Meta.Frozen)
				t.Layout.EncodeExact(out, e.Value)
			}
		}
		hash = hashBytes(hash, out.Bytes())
	}
	return hash
}

// decodeOutcome reads a job's. Version 1 has a result as JSON, and an error as its text.
func (w *World) decodeOutcome(encoded []byte, job Job) error {
	if !w.playsVersion1() {
		return w.decodeEvent(encoded, job.Outcome)
	}
	record := struct {
		Result any
		Failed bool
		Error  string
	}{Result: job.Result}
	err := json.Unmarshal(encoded, &record)
	if record.Failed {
		*job.Err = errors.New(record.Error)
	}
	return err
}

func (w *World) decodeEvent(encoded []byte, pointer any) error {
	if w.playsVersion1() {
		return json.Unmarshal(encoded, pointer)
	}
	_, err := w.handles(w.Playback.peers).Decode(encoded, pointer)
	return err
}

func (w *World) newWriteRules(t *Table) writeRules {
	if w.playsVersion1() {
		return &writesVersion1{Table: t, writeLogs: map[proto.ID]*writeLogVersion1{}}
	}
	return newOwnerWrites(t)
}

// writesVersion1 takes writes of the whole state. They wait for the tick, behind its commands.
// Any change by the server starts a new epoch, and drops the writes of the one before.
type writesVersion1 struct {
	*Table
	writeLogs map[proto.ID]*writeLogVersion1
}

type writeLogVersion1 struct {
	// value is the state that was last judged, and next the newest write.
	value, next proto.Value
	pending     bool
	stamp       uint64
	epoch       uint8
	from        *Peer
}

func (t *writesVersion1) receive(from *Peer, body *schema.Reader) error {
	w := t.world
	id := proto.ID(body.ReadUvarint())
	stamp := proto.ExpandTick(body.ReadBits(16), w.Tick)
	epoch := uint8(body.ReadBits(8))
	written := t.Layout.New()
	if err := t.Layout.Decode(body, written); err != nil {
		return err
	}
	e := t.Find(id)
	if e == nil || e.Owner != from {
		return nil
	}
	c := t.writeLogs[id]
	if c == nil {
		c = &writeLogVersion1{value: t.Layout.New()}
		t.writeLogs[id] = c
		t.Layout.Copy(c.value, e.Value)
	}
	if c.from == from && stamp <= c.stamp {
		return nil
	}
	if !c.pending {
		w.written = append(w.written, e)
	}
	*c = writeLogVersion1{value: c.value, next: written, pending: true, stamp: stamp, epoch: epoch, from: from}
	return nil
}

func (t *writesVersion1) judge(e *Entity) {
	c := t.writeLogs[e.ID]
	c.pending = false
	if e.Owner != c.from || c.from.Dismissed || c.epoch != t.publishedEpoch(e) || t.overruled(c, e) {
		return
	}
	t.Layout.CopyServerFields(c.next, e.Value)
	t.Layout.Copy(c.value, c.next)
	if t.Check == nil || t.Check(c.from, e.ID, e.Value, c.next) {
		t.Layout.Assign(e.Value, c.next)
	}
	t.world.touch(e)
}

func (t *writesVersion1) overruled(c *writeLogVersion1, e *Entity) bool {
	t.Layout.CopyServerFields(c.value, e.Value)
	return !t.Layout.Equal(c.value, e.Value)
}

func (t *writesVersion1) commit(e *Entity) {
	if c := t.writeLogs[e.ID]; c != nil && t.overruled(c, e) {
		t.Layout.Copy(c.value, e.Value)
		e.Meta.Epoch++
	}
}

// publishedEpoch is the epoch as clients knew it, with the History's own teleports.
func (t *writesVersion1) publishedEpoch(e *Entity) uint8 {
	w := t.world
	for tick := w.Tick; tick+2 > w.Tick; tick-- {
		if meta, ok := w.History.MetaAt(e.WireID, tick); ok {
			return meta.Epoch
		}
	}
	return e.Meta.Epoch
}
