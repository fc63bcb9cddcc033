package tickwire

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/tickwire/tickwire/wire"
)

// This file holds all that a room does differently when it plays a recording of
// version 1. Stored files depend on each line of it.

const (
	// version1Max is the length to which version 1 cut any field that had no max tag.
	version1Max = 1024
	// version1MaxEvents is how many events it delivered in a batch, however they began.
	version1MaxEvents = 1 << 16
)

func (r *Room) playsVersion1() bool { return r.playback != nil && r.playback.setup.Version == 1 }

// asRecorded returns the codec that a room uses in place of one made with the tags.
// Version 1 had one default length for everything, and let infinities through.
func asRecorded[T any](r *Room, codec *wire.Codec[T], tags []wire.Option) *wire.Codec[T] {
	if r.playsVersion1() {
		codec, _ = wire.Compile[T](append(slices.Clip(tags), wire.Limit(version1Max))...) // the tags compiled before
	}
	return codec
}

// matchesVersion1 reports whether a type is as it was recorded, but for the default length.
func matchesVersion1(recorded, current *wire.Schema) bool {
	sameBlob := func(was, is wire.Blob) bool {
		if is.Max == wire.NoMax {
			is.Max = version1Max
		}
		same := was.Path == is.Path && was.Kind == is.Kind && was.Max == is.Max && was.Owner == is.Owner && was.Server == is.Server
		return same && (is.Kind != wire.SliceBlob || matchesVersion1(was.Element, is.Element))
	}
	return slices.Equal(recorded.Cells(), current.Cells()) && slices.EqualFunc(recorded.Blobs(), current.Blobs(), sameBlob)
}

// hashVersion1 leaves out loans, and changes of control that are waiting.
func (r *Room) hashVersion1() uint64 {
	r.hashed, _ = r.source.AppendBinary(r.hashed[:0]) // it never fails
	hash := hashBytes(r.tick, r.hashed)
	for _, static := range r.statics {
		hash = mix(hash) ^ static.hash
	}
	for _, table := range r.entities.tables {
		r.hashing.Reset()
		table.writeState(&r.hashing, writeHeaderVersion1)
		hash = hashBytes(hash, r.hashing.Bytes())
	}
	return hash
}

func writeHeaderVersion1(e *entity, w *wire.Writer) {
	w.WriteBits(uint64(e.id), 64)
	w.WriteBits(uint64(e.meta.Owner)<<32|uint64(e.meta.Seat), 64)
	w.WriteBool(e.meta.Frozen)
}

// replayOutcomeVersion1 reads a result as JSON, and an error as its text.
func replayOutcomeVersion1[T any](encoded []byte, done func(T, error)) error {
	var record struct {
		Result T
		Failed bool
		Error  string
	}
	if err := json.Unmarshal(encoded, &record); err != nil {
		return err
	}
	var failure error
	if record.Failed {
		failure = errors.New(record.Error)
	}
	done(record.Result, failure)
	return nil
}

func decodeEventVersion1(encoded []byte, pointer any) error { return json.Unmarshal(encoded, pointer) }

// writesVersion1 takes writes of the whole state. They wait for the tick, behind its commands.
// Any change by the server starts a new epoch, and drops the writes of the one before.
type writesVersion1[T any] struct {
	*serverTable[T]
	claims map[ID]*claimVersion1[T]
}

type claimVersion1[T any] struct {
	record *record[T]
	// value is the state that was last judged, and next the newest write.
	value, next T
	pending     bool
	stamp       uint64
	epoch       uint8
	from        *Peer
}

func (t *writesVersion1[T]) receive(from *Peer, body *wire.Reader) error {
	r := t.room
	id := ID(body.ReadUvarint())
	stamp := expandTick(body.ReadBits(16), r.tick)
	epoch := uint8(body.ReadBits(8))
	var written T
	if err := t.codec.Decode(body, &written); err != nil {
		return err
	}
	e := t.byID[id]
	if e == nil || e.owner != from {
		return nil
	}
	c := t.claims[id]
	if c == nil {
		c = &claimVersion1[T]{record: e}
		t.claims[id] = c
		t.codec.Copy(&c.value, &e.value)
	}
	if c.from == from && stamp <= c.stamp {
		return nil
	}
	if !c.pending {
		r.written = append(r.written, c)
	}
	*c = claimVersion1[T]{record: e, value: c.value, next: written, pending: true, stamp: stamp, epoch: epoch, from: from}
	return nil
}

func (c *claimVersion1[T]) judgeWrite() {
	e, t := c.record, c.record.table
	c.pending = false
	if e.owner != c.from || c.from.dismissed || c.epoch != publishedEpoch(t.room, &e.entity) || c.overruled() {
		return
	}
	t.codec.CopyServerFields(&c.next, &e.value)
	t.codec.Copy(&c.value, &c.next)
	if t.check == nil || t.check(c.from, e.id, e.value, &c.next) {
		e.value = c.next
	}
	t.room.entities.touch(&e.entity)
}

func (c *claimVersion1[T]) overruled() bool {
	codec := c.record.table.codec
	codec.CopyServerFields(&c.value, &c.record.value)
	return !codec.Equal(&c.value, &c.record.value)
}

func (t *writesVersion1[T]) commit(e *entity) {
	if c := t.claims[e.id]; c != nil && c.overruled() {
		t.codec.Copy(&c.value, &c.record.value)
		e.meta.Epoch++
	}
}

// publishedEpoch is the epoch as clients knew it, with the world's own teleports.
func publishedEpoch(r *Room, e *entity) uint8 {
	for tick := r.tick; tick+2 > r.tick; tick-- {
		if _, meta, ok := r.world.At(e.wireID, tick); ok {
			return meta.Epoch
		}
	}
	return e.meta.Epoch
}
