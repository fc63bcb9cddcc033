package schema

import "math"

// Schema returns the description of T.
func (l *Layout) Schema() *Schema { return l.description }

// Encode writes v quantised, without its server fields, and counts the values
// that it had to clamp or cut short.
func (l *Layout) Encode(w *Writer, v Value) (clamped int) {
	return l.encode(w, addressOf(v), quantised)
}

// Decode reads what Encode wrote. It leaves the server fields of v alone, but zeroes those in elements.
// Whatever the data, every field ends within its range and length; after an
// error the values mean nothing.
func (l *Layout) Decode(r *Reader, v Value) error {
	l.decode(r, addressOf(v), quantised)
	return r.Err()
}

// EncodeExact writes every field of v bit for bit, the same on every
// processor. For that reason all NaNs are written as one.
func (l *Layout) EncodeExact(w *Writer, v Value) { l.encode(w, addressOf(v), exact) }

// DecodeExact reads what EncodeExact wrote. It applies no range, and limits
// lengths only by the size of the data: follow it with Clamp if the writer is
// not trusted.
func (l *Layout) DecodeExact(r *Reader, v Value) error {
	l.decode(r, addressOf(v), exact)
	return r.Err()
}

// EncodeDelta writes the fields of v that differ from base once quantised. It
// takes one bit if none does.
func (l *Layout) EncodeDelta(w *Writer, base, v Value) {
	l.encodeDelta(w, addressOf(base), addressOf(v))
}

// DecodeDelta reads what EncodeDelta wrote, with the same result as Decode. v
// may be base.
func (l *Layout) DecodeDelta(r *Reader, base, v Value) error {
	changed := l.decodeCellDelta(r, addressOf(base), addressOf(v))
	l.decodeBlobDelta(r, addressOf(base), addressOf(v), changed)
	return r.Err()
}

// DecodeChanges is a quicker DecodeDelta, for a v that is its own base and is quantised already.
func (l *Layout) DecodeChanges(r *Reader, v Value) error {
	changed := l.decodeCellChanges(r, addressOf(v))
	l.decodeBlobDelta(r, addressOf(v), addressOf(v), changed)
	return r.Err()
}

// Quantize makes v what a receiver would decode, and counts the values that it
// had to clamp. Doing it twice changes nothing more.
func (l *Layout) Quantize(v Value) (clamped int) { return l.quantize(addressOf(v)) }

// Clamp corrects and counts each value of v that is out of range, NaN or too
// long. All else keeps its exact bits.
func (l *Layout) Clamp(v Value) (clamped int) { return l.clamp(addressOf(v), nil) }

// ClampEach is Clamp, and calls report for each value that it corrects.
func (l *Layout) ClampEach(v Value, report func(Misfit)) (clamped int) {
	return l.clamp(addressOf(v), report)
}

// Copy makes dst a deep copy of src, reusing the storage of dst. Fields tagged
// "-" are assigned.
func (l *Layout) Copy(dst, src Value) {
	if l.shallow {
		l.Assign(dst, src)
	} else {
		l.copy(addressOf(dst), addressOf(src))
	}
}

// Equal reports whether EncodeExact would write the same for a and b.
func (l *Layout) Equal(a, b Value) bool {
	return !(&comparison{exact: true}).differ(l, addressOf(a), addressOf(b), "")
}

// Differs reports whether any field but a server field differs by more than
// its tolerance.
func (l *Layout) Differs(a, b Value) bool {
	return new(comparison).differ(l, addressOf(a), addressOf(b), "")
}

// Diff lists the fields that make Equal false, if exact, or else those that
// make Differs true. It allocates.
func (l *Layout) Diff(a, b Value, exact bool) []Difference {
	list := comparison{exact: exact, listing: true}
	list.differ(l, addressOf(a), addressOf(b), "")
	return list.found
}

// Blend sets dst to the state a fraction t of the way from a to b. A t over 1
// extrapolates, within each field's range. Fields that do not blend are those
// of a until t reaches 1. dst may be a or b.
func (l *Layout) Blend(dst, a, b Value, t float64) {
	held := a
	if t >= 1 {
		held = b
	}
	if t == 0 || t == 1 || !l.blends || !finite(t) {
		l.Copy(dst, held)
		return
	}
	if dst == a || dst == b {
		spare := l.spares.Get().(Value)
		l.Blend(spare, a, b, t)
		l.Copy(dst, spare)
		l.spares.Put(spare)
		return
	}
	l.Copy(dst, held)
	l.blend(addressOf(dst), addressOf(a), addressOf(b), t)
}

// Shift adds (to - from) * weight to the fields of dst that blend. Angles and
// rotations go the short way round. Ranges are not applied.
func (l *Layout) Shift(dst, from, to Value, weight float64) {
	if weight != 0 {
		l.shift(addressOf(dst), addressOf(from), addressOf(to), weight)
	}
}

// Distance returns how far apart the positions of a and b are. If T has none,
// it measures over all the fields that blend.
func (l *Layout) Distance(a, b Value) float64 {
	return math.Sqrt(l.squaredDistance(addressOf(a), addressOf(b)))
}

// Position returns the fields of v that are tagged pos, if there are any.
func (l *Layout) Position(v Value) (p [3]float64, ok bool) {
	for axis, i := range l.position {
		p[axis] = l.cells[i].Float(addressOf(v).load(l.slots[i]))
	}
	return p, len(l.position) > 0
}

// CopyServerFields copies the fields that are tagged server, and no others.
func (l *Layout) CopyServerFields(dst, src Value) {
	for i, s := range l.slots {
		if l.cells[i].Server {
			addressOf(dst).store(s, addressOf(src).load(s))
		}
	}
	for i := range l.fields {
		if l.fields[i].Server {
			l.fields[i].copy(addressOf(dst), addressOf(src))
		}
	}
}

// Pack puts v in dst exactly, but for lengths over their limit, which it cuts.
// It reuses the storage of dst, and allocates only for a blob that changed.
func (l *Layout) Pack(dst *Row, v Value) { l.pack(dst, addressOf(v)) }

// Unpack sets v from src. A field that src lacks, or whose blob is malformed,
// becomes zero.
func (l *Layout) Unpack(v Value, src Row) { l.unpack(addressOf(v), src) }
