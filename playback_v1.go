package tickwire

import (
	"slices"

	"github.com/tickwire/tickwire/wire"
)

// This file holds all that a room does differently when it plays a recording of
// version 1. Stored files depend on each line of it.

// version1Max is the length to which version 1 cut any field that had no max tag.
const version1Max = 1024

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
