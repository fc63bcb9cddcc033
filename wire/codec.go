package wire

import (
	"fmt"
	"math"
	"reflect"
	"sync"
)

// Codec works on values of type T as its tags direct. It is immutable and safe
// for concurrent use.
//
// No method allocates once the strings and slices of its destination have room
// for the result. Go moves a variable to the heap when its address is passed to
// one, so keep a value that is used every tick in a field, not a fresh local.
type Codec[T any] struct {
	layout *layout
	spares sync.Pool // of *T
}

// Compile reads the tags of T, which may be a struct or any other supported
// type. An error names the field at fault.
func Compile[T any](opts ...Option) (*Codec[T], error) {
	t := reflect.TypeFor[T]()
	l, err := compileType(t, opts)
	if err != nil {
		return nil, fmt.Errorf("wire: %v: %w", t, err)
	}
	return &Codec[T]{layout: l, spares: sync.Pool{New: func() any { return new(T) }}}, nil
}

// Schema returns the description of T.
func (c *Codec[T]) Schema() *Schema { return c.layout.Schema }

// Encode writes v quantised, without its server fields, and counts the values
// that it had to clamp or cut short.
func (c *Codec[T]) Encode(w *Writer, v *T) (clamped int) {
	return c.layout.encode(w, addressOf(v), quantised)
}

// Decode reads what Encode wrote, leaving the server fields of v alone.
// Whatever the data, every field ends within its range and length; after an
// error the values mean nothing.
func (c *Codec[T]) Decode(r *Reader, v *T) error {
	c.layout.decode(r, addressOf(v), quantised)
	return r.Err()
}

// EncodeExact writes every field of v bit for bit, the same on every
// processor. For that reason all NaNs are written as one.
func (c *Codec[T]) EncodeExact(w *Writer, v *T) { c.layout.encode(w, addressOf(v), exact) }

// DecodeExact reads what EncodeExact wrote. It applies no range, and limits
// lengths only by the size of the data: follow it with Clamp if the writer is
// not trusted.
func (c *Codec[T]) DecodeExact(r *Reader, v *T) error {
	c.layout.decode(r, addressOf(v), exact)
	return r.Err()
}

// EncodeDelta writes the fields of v that differ from base once quantised. It
// takes one bit if none does.
func (c *Codec[T]) EncodeDelta(w *Writer, base, v *T) {
	c.layout.encodeDelta(w, addressOf(base), addressOf(v))
}

// DecodeDelta reads what EncodeDelta wrote, with the same result as Decode. v
// may be base.
func (c *Codec[T]) DecodeDelta(r *Reader, base, v *T) error {
	c.layout.decodeDelta(r, addressOf(base), addressOf(v))
	return r.Err()
}

// Quantize makes v what a receiver would decode, and counts the values that it
// had to clamp. Doing it twice changes nothing more.
func (c *Codec[T]) Quantize(v *T) (clamped int) { return c.layout.quantize(addressOf(v)) }

// Clamp corrects and counts each value of v that is out of range, NaN or too
// long. All else keeps its exact bits.
func (c *Codec[T]) Clamp(v *T) (clamped int) { return c.layout.clamp(addressOf(v), nil) }

// ClampEach is Clamp, and calls report for each value that it corrects.
func (c *Codec[T]) ClampEach(v *T, report func(Misfit)) (clamped int) {
	return c.layout.clamp(addressOf(v), report)
}

// Copy makes dst a deep copy of src, reusing the storage of dst. Fields tagged
// "-" are assigned.
func (c *Codec[T]) Copy(dst, src *T) {
	if c.layout.shallow {
		*dst = *src
	} else {
		c.layout.copy(addressOf(dst), addressOf(src))
	}
}

// Equal reports whether EncodeExact would write the same for a and b.
func (c *Codec[T]) Equal(a, b *T) bool {
	return !(&comparison{exact: true}).differ(c.layout, addressOf(a), addressOf(b), "")
}

// Differs reports whether any field but a server field differs by more than
// its tolerance.
func (c *Codec[T]) Differs(a, b *T) bool {
	return new(comparison).differ(c.layout, addressOf(a), addressOf(b), "")
}

// Diff lists the fields that make Equal false, if exact, or else those that
// make Differs true. It allocates.
func (c *Codec[T]) Diff(a, b *T, exact bool) []Difference {
	list := comparison{exact: exact, listing: true}
	list.differ(c.layout, addressOf(a), addressOf(b), "")
	return list.found
}

// Blend sets dst to the state a fraction t of the way from a to b. A t over 1
// extrapolates, within each field's range. Fields that do not blend are those
// of a until t reaches 1. dst may be a or b.
func (c *Codec[T]) Blend(dst, a, b *T, t float64) {
	held := a
	if t >= 1 {
		held = b
	}
	if t == 0 || t == 1 || !c.layout.blends || !finite(t) {
		c.Copy(dst, held)
		return
	}
	if dst == a || dst == b {
		spare := c.spares.Get().(*T)
		c.Blend(spare, a, b, t)
		c.Copy(dst, spare)
		c.spares.Put(spare)
		return
	}
	c.Copy(dst, held)
	c.layout.blend(addressOf(dst), addressOf(a), addressOf(b), t)
}

// Shift adds (to - from) * weight to the fields of dst that blend. Angles and
// rotations go the short way round. Ranges are not applied.
func (c *Codec[T]) Shift(dst, from, to *T, weight float64) {
	if weight != 0 {
		c.layout.shift(addressOf(dst), addressOf(from), addressOf(to), weight)
	}
}

// Distance returns how far apart the positions of a and b are. If T has none,
// it measures over all the fields that blend.
func (c *Codec[T]) Distance(a, b *T) float64 {
	return math.Sqrt(c.layout.squaredDistance(addressOf(a), addressOf(b)))
}

// Position returns the fields of v that are tagged pos, if there are any.
func (c *Codec[T]) Position(v *T) (p [3]float64, ok bool) {
	l := c.layout
	for axis, i := range l.position {
		p[axis] = l.cells[i].Float(addressOf(v).load(l.slots[i]))
	}
	return p, len(l.position) > 0
}

// CopyServerFields copies the fields that are tagged server, and no others.
func (c *Codec[T]) CopyServerFields(dst, src *T) {
	l := c.layout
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
func (c *Codec[T]) Pack(dst *Row, v *T) { c.layout.pack(dst, addressOf(v)) }

// Unpack sets v from src. A field that src lacks, or whose blob is malformed,
// becomes zero.
func (c *Codec[T]) Unpack(v *T, src Row) { c.layout.unpack(addressOf(v), src) }
