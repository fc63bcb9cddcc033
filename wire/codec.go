package wire

import (
	"reflect"

	"github.com/tickwire/tickwire/internal/schema"
)

// Codec works on values of type T as its tags direct. It is immutable and safe
// for concurrent use.
//
// No method allocates once the strings, slices and maps of its destination have room for
// the result, except to copy a map whose values hold others. Go moves a variable to the heap when its address is passed to
// one, so keep a value that is used every tick in a field, not a fresh local.
type Codec[T any] struct{ layout *schema.Layout }

// Compile reads the tags of T, which may be a struct or any other supported
// type. An error names the field at fault.
func Compile[T any](opts ...Option) (*Codec[T], error) {
	layout, err := schema.Compile(reflect.TypeFor[T](), opts...)
	if err != nil {
		return nil, err
	}
	return &Codec[T]{layout}, nil
}

// Schema returns the description of T.
func (c *Codec[T]) Schema() *Schema {
	return c.layout.Schema()
}

// Encode writes v quantised, without its server fields, and counts the values
// that it had to clamp or cut short.
func (c *Codec[T]) Encode(w *Writer, v *T) (clamped int) {
	return c.layout.Encode(w, schema.Value(v))
}

// Decode reads what Encode wrote. It leaves the server fields of v alone, but zeroes those in elements.
// Whatever the data, every field ends within its range and length; after an
// error the values mean nothing.
func (c *Codec[T]) Decode(r *Reader, v *T) error {
	return c.layout.Decode(r, schema.Value(v))
}

// EncodeDelta writes the fields of v that differ from base once quantised. It
// takes one bit if none does.
func (c *Codec[T]) EncodeDelta(w *Writer, base, v *T) {
	c.layout.EncodeDelta(w, schema.Value(base), schema.Value(v))
}

// DecodeDelta reads what EncodeDelta wrote, with the same result as Decode. v
// may be base.
func (c *Codec[T]) DecodeDelta(r *Reader, base, v *T) error {
	return c.layout.DecodeDelta(r, schema.Value(base), schema.Value(v))
}

// Quantize makes v what a receiver would decode, and counts the values that it
// had to clamp. Doing it twice changes nothing more.
func (c *Codec[T]) Quantize(v *T) (clamped int) {
	return c.layout.Quantize(schema.Value(v))
}

// Clamp corrects and counts each value of v that is out of range, NaN or too
// long. All else keeps its exact bits.
// From a map it removes an entry whose key does not fit, and then those with the highest keys past
// the max.
func (c *Codec[T]) Clamp(v *T) (clamped int) {
	return c.layout.Clamp(schema.Value(v))
}

// Copy makes dst a deep copy of src, reusing the storage of dst. Fields tagged
// "-" are assigned.
func (c *Codec[T]) Copy(dst, src *T) {
	if c.layout.Shallow() {
		*dst = *src
	} else {
		c.layout.Copy(schema.Value(dst), schema.Value(src))
	}
}

// Equal reports whether a and b agree bit for bit in every field. All NaNs count as one.
func (c *Codec[T]) Equal(a, b *T) bool {
	return c.layout.Equal(schema.Value(a), schema.Value(b))
}

// Differs reports whether any field but a server field differs by more than
// its tolerance.
func (c *Codec[T]) Differs(a, b *T) bool {
	return c.layout.Differs(schema.Value(a), schema.Value(b))
}

// Diff lists the fields that make Equal false, if exact, or else those that
// make Differs true. It allocates.
func (c *Codec[T]) Diff(a, b *T, exact bool) []Difference {
	return c.layout.Diff(schema.Value(a), schema.Value(b), exact)
}

// Blend sets dst to the state a fraction t of the way from a to b. A t over 1
// extrapolates, within each field's range. Fields that do not blend are those
// of a until t reaches 1. dst may be a or b.
func (c *Codec[T]) Blend(dst, a, b *T, t float64) {
	c.layout.Blend(schema.Value(dst), schema.Value(a), schema.Value(b), t)
}

// Shift adds (to - from) * weight to the fields of dst that blend. Angles and
// rotations go the short way round. Ranges are not applied.
func (c *Codec[T]) Shift(dst, from, to *T, weight float64) {
	c.layout.Shift(schema.Value(dst), schema.Value(from), schema.Value(to), weight)
}

// Distance returns how far apart the positions of a and b are. If T has none,
// it measures over all the fields that blend.
func (c *Codec[T]) Distance(a, b *T) float64 {
	return c.layout.Distance(schema.Value(a), schema.Value(b))
}

// Pack puts v in dst exactly, but for lengths over their limit, which it cuts.
// It reuses the storage of dst, and allocates only for a blob that changed.
func (c *Codec[T]) Pack(dst *Row, v *T) {
	c.layout.Pack(dst, schema.Value(v))
}

// Unpack sets v from src. A field that src lacks, or whose blob is malformed,
// becomes zero.
func (c *Codec[T]) Unpack(v *T, src Row) {
	c.layout.Unpack(schema.Value(v), src)
}

// HasPulse reports whether a field of v that is tagged pulse is set.
func (c *Codec[T]) HasPulse(v *T) bool {
	return c.layout.HasPulse(schema.Value(v))
}

// ButtonsEqual reports whether a and b agree in the fields that are tagged
// button or pulse.
func (c *Codec[T]) ButtonsEqual(a, b *T) bool {
	return c.layout.ButtonsEqual(schema.Value(a), schema.Value(b))
}
