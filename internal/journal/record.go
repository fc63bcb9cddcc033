package journal

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/tickwire/tickwire/internal/cursor"
)

// Version is that of the records, and of all that is in them.
const Version = 1

// Frame is one update: all that reached the simulation in it.
type Frame struct {
	Data []byte
	// Hash, if Hashed, is that of the state after it.
	Hash   uint64
	Hashed bool
	// Kept, unless it is zero, is the hash of the game's registered state, which is too costly for every frame.
	Kept uint64
}

// Record is one write to a journal: perhaps a checkpoint, and then the updates that followed.
type Record struct {
	// Checkpoint is never nil in a journal's first record.
	Checkpoint *Checkpoint
	// Sessions lets the clients of that moment come back. It holds their keys.
	Sessions []byte
	Frames   []Frame
	// Tape continues that of the record before. It is what a broadcast's delay holds back.
	Tape []byte
	// Final says that the room stopped here, so nothing that followed was undone.
	Final bool
}

const (
	flagCheckpoint = 1 << iota
	flagFinal
	flagTape
)

// Position is how far a writer or a reader has got. The zero value is at a journal's start.
type Position struct {
	number uint64
	base   *Checkpoint
}

// After returns a position past a journal's start, whose last checkpoint was base, or that has had none.
func After(base *Checkpoint) Position { return Position{1, base} }

// AtStart reports whether the next record is a journal's first.
func (p *Position) AtStart() bool { return p.number == 0 }

// Write returns the next record's bytes.
func (p *Position) Write(r Record) []byte {
	var flags uint64
	if r.Checkpoint != nil {
		flags |= flagCheckpoint
	}
	if r.Final {
		flags |= flagFinal
	}
	if len(r.Tape) > 0 {
		flags |= flagTape
	}
	b := cursor.AppendUvarints(nil, Version, p.number, flags, uint64(len(r.Sessions)))
	b = binary.AppendUvarint(append(b, r.Sessions...), uint64(len(r.Frames)))
	for _, f := range r.Frames {
		b = f.append(b)
	}
	if len(r.Tape) > 0 {
		b = append(binary.AppendUvarint(b, uint64(len(r.Tape))), r.Tape...)
	}
	if r.Checkpoint != nil {
		b = r.Checkpoint.Append(b, p.base)
		p.base = r.Checkpoint
	}
	p.number++
	return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
}

func (f Frame) append(b []byte) []byte {
	size, hashes := uint64(len(f.Data))<<2, make([]byte, 0, 16)
	if f.Hashed {
		size, hashes = size|1, binary.LittleEndian.AppendUint64(hashes, f.Hash)
	}
	if f.Kept != 0 {
		size, hashes = size|2, binary.LittleEndian.AppendUint64(hashes, f.Kept)
	}
	return append(append(binary.AppendUvarint(b, size), f.Data...), hashes...)
}

// Read takes the next record, or the first of a new journal. The result shares data's bytes.
func (p *Position) Read(data []byte) (r Record, err error) {
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return r, fmt.Errorf("%w: the checksum of record %d does not match", ErrDamaged, p.number)
	}
	in := cursor.Cursor{Rest: data[:end]}
	if version := in.Uvarint(); version > Version {
		return r, fmt.Errorf("%w: it has version %d, and this build reads %d", ErrVersion, version, Version)
	}
	number, flags := in.Uvarint(), in.Uvarint()
	if number != 0 && number != p.number || number == 0 && flags&flagCheckpoint == 0 {
		return r, fmt.Errorf("%w: record %d is missing", ErrDamaged, p.number)
	}
	r.Final, r.Sessions = flags&flagFinal != 0, in.Bytes(in.Uvarint())
	for n := in.UvarintUpTo(MaxFrames); n > 0 && !in.Failed; n-- {
		size := in.Uvarint()
		f := Frame{Data: in.Bytes(size >> 2), Hashed: size&1 == 1}
		f.Hash = in.Uint(8 * (size & 1))
		f.Kept = in.Uint(4 * (size & 2))
		r.Frames = append(r.Frames, f)
	}
	if flags&flagTape != 0 {
		r.Tape = in.Bytes(in.Uvarint())
	}
	base := p.base
	if number == 0 {
		base = nil
	}
	if flags&flagCheckpoint != 0 {
		r.Checkpoint, err = ReadCheckpoint(in.Rest, base)
		base = r.Checkpoint
	}
	if err != nil || in.Failed {
		return r, fmt.Errorf("%w: record %d is malformed", ErrDamaged, number)
	}
	*p = Position{number + 1, base}
	return r, nil
}

// HasCheckpoint reports whether a record that Write made has one.
func HasCheckpoint(record []byte) bool {
	in := cursor.Cursor{Rest: record}
	_, _ = in.Uvarint(), in.Uvarint()
	return in.Uvarint()&flagCheckpoint != 0
}

// Merge returns a whole journal as one record: its last checkpoint, the updates since, and all its tape.
func Merge(records [][]byte) (all Record, err error) {
	if len(records) == 0 {
		return all, fmt.Errorf("%w: it is empty", ErrDamaged)
	}
	var p Position
	var tape []byte
	for _, data := range records {
		r, err := p.Read(data)
		if err != nil {
			return all, err
		}
		if r.Checkpoint != nil {
			all = r
		} else {
			all.Frames, all.Final = append(all.Frames, r.Frames...), r.Final
		}
		tape = append(tape, r.Tape...)
	}
	all.Tape = tape
	return all, nil
}
