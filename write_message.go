package tickwire

import "github.com/tickwire/tickwire/wire"

// This file has the two messages about an OwnerWritten entity. An owner's write holds the
// fields that it has changed, and the server answers with a verdict. The layouts are in
// docs/protocol/rooms.md.

// writeHeader starts a write.
type writeHeader struct {
	id ID
	// number orders one client's writes.
	number uint64
	// ordered marks a write that travels among the commands of lane 0. fence counts
	// those, so that a write that travels apart cannot overtake one.
	ordered bool
	fence   uint64
}

func (h writeHeader) write(w *wire.Writer) {
	w.WriteUvarint(uint64(h.id))
	w.WriteUvarint(h.number)
	w.WriteBool(h.ordered)
	w.WriteUvarint(h.fence)
}

func readWriteHeader(r *wire.Reader) writeHeader {
	return writeHeader{id: ID(r.ReadUvarint()), number: r.ReadUvarint(), ordered: r.ReadBool(), fence: r.ReadUvarint()}
}

// maxWriteOverhead is the most bytes that a write of so many fields adds to their values.
func maxWriteOverhead(fields int) int { return 32 + 16*fields }

// writtenField comes before each value in a write.
type writtenField struct {
	index int
	// base is the tick of the server's state from which the owner began to change it.
	base uint64
}

// fieldList codes a write's fields, in rising order, each against the one before.
type fieldList struct {
	next int
	base uint64
}

func (l *fieldList) write(w *wire.Writer, f writtenField) {
	w.WriteUvarint(uint64(f.index - l.next + 1))
	w.WriteBool(f.base != l.base)
	if f.base != l.base {
		w.WriteUvarint(f.base)
	}
	*l = fieldList{f.index + 1, f.base}
}

func (l *fieldList) end(w *wire.Writer) { w.WriteUvarint(0) }

// read returns the next field of a type that has so many, or false after the last.
func (l *fieldList) read(r *wire.Reader, fields int) (writtenField, bool) {
	step := r.ReadUvarint()
	if step > uint64(fields-l.next) {
		r.Fail(errMalformed)
	}
	if step == 0 || r.Err() != nil {
		return writtenField{}, false
	}
	l.next += int(step)
	if r.ReadBool() {
		l.base = r.ReadUvarint()
	}
	return writtenField{l.next - 1, l.base}, true
}

// verdict says that an entity's state at a tick has taken in the writes up to a number.
type verdict struct {
	id           ID
	number, tick uint64
	// overruled lists the fields of the newest of them in which the server had its way.
	overruled []int
}

func (v *verdict) write(w *wire.Writer) {
	w.WriteUvarint(uint64(v.id))
	w.WriteUvarint(v.number)
	w.WriteUvarint(v.tick)
	var list fieldList
	for _, index := range v.overruled {
		list.write(w, writtenField{index: index})
	}
	list.end(w)
}

func (v *verdict) read(r *wire.Reader, fields int) error {
	v.id = ID(r.ReadUvarint())
	v.number = r.ReadUvarint()
	v.tick = r.ReadUvarint()
	v.overruled = v.overruled[:0]
	var list fieldList
	for f, ok := list.read(r, fields); ok; f, ok = list.read(r, fields) {
		v.overruled = append(v.overruled, f.index)
	}
	return r.Err()
}
