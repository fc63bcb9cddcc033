package world

import (
	"encoding/binary"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// Hash covers the tick, the generator, the statics, the grids and every entity.
func (w *World) Hash() uint64 {
	header := (*Entity).writeHeader
	if w.playsVersion1() {
		header = writeHeaderVersion1
	}
	w.hashed, _ = w.generator.AppendBinary(w.hashed[:0]) // it never fails
	hash := hashBytes(w.Tick, w.hashed)
	for _, static := range w.Statics {
		hash = proto.Mix(hash) ^ static.hash
	}
	for _, grid := range w.Grids {
		hash ^= grid.Hash()
	}
	for _, t := range w.Tables {
		w.hashing.Reset()
		for _, e := range t.Entities {
			if e.Alive {
				header(e, &w.hashing)
				t.Layout.EncodeExact(&w.hashing, e.Value)
			}
		}
		hash = hashBytes(hash, w.hashing.Bytes())
	}
	return hash
}

// writeHeader writes what an entity has besides its value that can affect a later tick.
func (e *Entity) writeHeader(w *schema.Writer) {
	w.WriteBits(uint64(e.ID), 64)
	w.WriteUvarint(uint64(e.Meta.Owner))
	w.WriteUvarint(uint64(e.Meta.Seat))
	w.WriteUvarint(uint64(e.Meta.NextSeat))
	w.WriteUvarint(e.Meta.SwitchTick)
	w.WriteBool(e.Meta.Frozen)
	w.WriteBool(e.lent)
}

// hashBytes is quick and the same everywhere. It finds accidents, not attacks. Stored
// recordings hold its results, so it cannot give way to a library's.
func hashBytes(hash uint64, b []byte) uint64 {
	hash = proto.Mix(hash + uint64(len(b)) + 1)
	for ; len(b) >= 8; b = b[8:] {
		hash = proto.Mix(hash ^ binary.LittleEndian.Uint64(b))
	}
	var last [8]byte
	copy(last[:], b)
	return proto.Mix(hash ^ binary.LittleEndian.Uint64(last[:]))
}
