package proto

import (
	"github.com/cespare/xxhash/v2"

	"github.com/tickwire/tickwire/internal/schema"
)

// This file has the two messages about an OwnerWritten entity. An owner's write holds the
// fields that it has changed, and the server answers with a verdict. The layouts are in
// docs/protocol/rooms.md.

// WriteHeader starts a write.
type WriteHeader struct {
	ID ID
	// Number orders one client's writes.
	Number uint64
	// Ordered marks a write that travels among the commands of lane 0. Fence counts
	// those, so that a write that travels apart cannot overtake one.
	Ordered bool
	Fence   uint64
}

func (h WriteHeader) Write(w *schema.Writer) {
	w.WriteUvarint(uint64(h.ID))
	w.WriteUvarint(h.Number)
	w.WriteBool(h.Ordered)
	w.WriteUvarint(h.Fence)
}

// ReadWriteHeader reads one.
func ReadWriteHeader(r *schema.Reader) WriteHeader {
	return WriteHeader{ID: ID(r.ReadUvarint()), Number: r.ReadUvarint(), Ordered: r.ReadBool(), Fence: r.ReadUvarint()}
}

// maxWriteOverhead is the most bytes that a write of so many fields adds to their values.
func maxWriteOverhead(fields int) int { return 32 + 20*fields }

// WrittenField comes before each value in a write.
type WrittenField struct {
	Index int
	// Base is the tick of the server's state from which the owner began to change it.
	Base uint64
	// Seen is zero, or the FieldSum of the value in that state. A paused room has several states
	// of one tick, and this tells which.
	Seen uint32
}

// FieldSum is a hash of one field as it is sent. It is never zero.
func FieldSum(layout *schema.Layout, field int, v Value, scratch *schema.Writer) uint32 {
	scratch.Reset()
	layout.EncodeField(scratch, field, v)
	return sumOf(scratch)
}

// RowFieldSum is FieldSum for a row.
func RowFieldSum(s *schema.Schema, field int, row schema.Row, scratch *schema.Writer) uint32 {
	scratch.Reset()
	s.EncodeField(scratch, field, row)
	return sumOf(scratch)
}

func sumOf(w *schema.Writer) uint32 { return max(uint32(xxhash.Sum64(w.Bytes())), 1) }

// FieldList codes a write's fields, in rising order, each against the one before.
type FieldList struct {
	next int
	base uint64
}

func (l *FieldList) Write(w *schema.Writer, f WrittenField) {
	w.WriteUvarint(uint64(f.Index - l.next + 1))
	w.WriteBool(f.Base != l.base)
	if f.Base != l.base {
		w.WriteUvarint(f.Base)
	}
	w.WriteBool(f.Seen != 0)
	if f.Seen != 0 {
		w.WriteBits(uint64(f.Seen), 32)
	}
	*l = FieldList{f.Index + 1, f.Base}
}

// End follows the last field.
func (l *FieldList) End(w *schema.Writer) { w.WriteUvarint(0) }

// Read returns the next field of a type that has so many, or false after the last.
func (l *FieldList) Read(r *schema.Reader, fields int) (WrittenField, bool) {
	step := r.ReadUvarint()
	if step > uint64(fields-l.next) {
		r.Fail(ErrMalformed)
	}
	if step == 0 || r.Err() != nil {
		return WrittenField{}, false
	}
	l.next += int(step)
	if r.ReadBool() {
		l.base = r.ReadUvarint()
	}
	f := WrittenField{Index: l.next - 1, Base: l.base}
	if r.ReadBool() {
		f.Seen = uint32(r.ReadBits(32))
	}
	return f, true
}

// Verdict says that an entity's state at a tick has taken in the writes up to a number.
type Verdict struct {
	ID           ID
	Number, Tick uint64
	// Overruled lists the fields of the newest of them in which the server had its way.
	Overruled []int
}

func (v *Verdict) Write(w *schema.Writer) {
	w.WriteUvarint(uint64(v.ID))
	w.WriteUvarint(v.Number)
	w.WriteUvarint(v.Tick)
	var list FieldList
	for _, index := range v.Overruled {
		list.Write(w, WrittenField{Index: index})
	}
	list.End(w)
}

func (v *Verdict) Read(r *schema.Reader, fields int) error {
	v.ID = ID(r.ReadUvarint())
	v.Number = r.ReadUvarint()
	v.Tick = r.ReadUvarint()
	v.Overruled = v.Overruled[:0]
	var list FieldList
	for f, ok := list.Read(r, fields); ok; f, ok = list.Read(r, fields) {
		v.Overruled = append(v.Overruled, f.Index)
	}
	return r.Err()
}
