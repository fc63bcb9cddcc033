package world

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// Hash covers the tick, the generator, the statics, the grids, the peers, the timers that carry
// events, and every entity. It encodes only the entities that have changed since the last.
func (w *World) Hash() uint64 {
	w.hashed, _ = w.generator.AppendBinary(w.hashed[:0]) // it never fails
	hash := hashBytes(w.Tick, w.hashed)
	for _, static := range w.Statics {
		hash = proto.Mix(hash) ^ static.hash
	}
	if w.playsVersion1() {
		return w.hashEntitiesVersion1(hash)
	}
	for _, grid := range w.Grids {
		hash ^= grid.Hash()
	}
	for p := range w.Peers {
		hash = proto.Mix(hash) ^ uint64(p.ID)
	}
	for _, t := range w.timers.heap {
		if t.event != nil {
			hash += proto.Mix(t.packed().sum + t.Due())
		}
	}
	for _, t := range w.Tables {
		hash = proto.Mix(hash) ^ t.sum()
	}
	return hash
}

// sum brings the hash of each live entity up to date, and adds them.
func (t *Table) sum() (sum uint64) {
	for _, p := range t.storage.pages {
		if same := p.sameBytes(); !p.summed || !same || p.digests != nil {
			t.sumPage(p, same)
		}
		sum += p.sum
	}
	return sum
}

func (t *Table) sumPage(p *page, same bool) {
	p.sum, p.summed = 0, true
	for i := range p.entities {
		e := &p.entities[i]
		if !e.Alive {
			continue
		}
		unchanged := p.remembered[i] && !t.differs(p, i, same)
		if !unchanged || !e.summed {
			e.sum = e.hash()
		}
		e.summed = unchanged
		p.sum += e.sum
		p.summed = p.summed && unchanged
	}
}

func (e *Entity) hash() uint64 {
	w := e.Table.world
	w.hashing.Reset()
	// Checkpoints reuse what has the same hash, so no player may be able to aim for one.
	w.hashing.WriteBits(w.tieSalt, 64)
	e.writeHeader(&w.hashing)
	e.Table.Layout.EncodeExact(&w.hashing, e.Value)
	return xxhash.Sum64(w.hashing.Bytes())
}

// writeHeader writes what an entity has besides its value.
func (e *Entity) writeHeader(w *schema.Writer) {
	m := &e.Meta
	for _, n := range [...]uint64{e.WireID, m.Origin, uint64(m.Owner), uint64(m.Seat), uint64(m.NextSeat), m.SwitchTick, uint64(m.Epoch), uint64(e.Group), e.Born, e.ownedSince} {
		w.WriteUvarint(n)
	}
	w.WriteBool(m.Frozen)
	w.WriteBool(e.lent)
	w.WriteBool(e.Always)
	w.WriteBits(0, 5) // so that the value starts on a byte
}

func (e *Entity) readHeader(r *schema.Reader) {
	m := &e.Meta
	e.WireID, m.Origin = r.ReadUvarint(), r.ReadUvarint()
	m.Owner, m.Seat, m.NextSeat = uint32(r.ReadUvarint()), uint32(r.ReadUvarint()), uint32(r.ReadUvarint())
	m.SwitchTick = r.ReadUvarint()
	m.Epoch = uint8(r.ReadUvarint())
	e.Group = uint32(r.ReadUvarint())
	e.Born, e.ownedSince = r.ReadUvarint(), r.ReadUvarint()
	m.Frozen, e.lent, e.Always = r.ReadBool(), r.ReadBool(), r.ReadBool()
	r.ReadBits(5)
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
