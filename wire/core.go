package wire

import (
	"reflect"

	"github.com/tickwire/tickwire/internal/schema"
)

// This file has what only the root package uses. None of it is promised.

// Cell describes one scalar of a type.
//
// A cell has two forms. The exact form is the value's own bits, zero-extended:
// an int8 of -1 is 0xFF, and a float is its IEEE 754 pattern. The quantised
// form is what goes on the wire. It counts steps up from the low end of the
// range, or of the type for an integer with no range. For a float whose Step
// is 0 the two forms are the same.
type Cell = schema.Cell

// Blob describes a field whose size varies. In a [Row] a string is itself, the
// other kinds are encoded, and "" is the zero value of all three.
type Blob = schema.Blob

// Misfit is a value that does not fit its field.
type Misfit = schema.Misfit

// The kinds of cell, group, blob and problem.
const (
	Bool              = schema.Bool
	Alone             = schema.Alone
	StringBlob        = schema.StringBlob
	SliceBlob         = schema.SliceBlob
	OverMax           = schema.OverMax
	OverLimit         = schema.OverLimit
	IntegerOutOfRange = schema.IntegerOutOfRange
	NotFinite         = schema.NotFinite
	NoMax             = schema.NoMax
)

// EncodeExact writes every field of v bit for bit, the same on every
// processor. For that reason all NaNs are written as one.
func (c *Codec[T]) EncodeExact(w *Writer, v *T) {
	c.layout.EncodeExact(w, schema.Value(v))
}

// DecodeExact reads what EncodeExact wrote. It applies no range, and limits
// lengths only by the size of the data: follow it with Clamp if the writer is
// not trusted.
func (c *Codec[T]) DecodeExact(r *Reader, v *T) error {
	return c.layout.DecodeExact(r, schema.Value(v))
}

// ClampEach is Clamp, and calls report for each value that it corrects.
func (c *Codec[T]) ClampEach(v *T, report func(Misfit)) (clamped int) {
	return c.layout.ClampEach(schema.Value(v), report)
}

// Position returns the fields of v that are tagged pos, if there are any.
func (c *Codec[T]) Position(v *T) (p [3]float64, ok bool) {
	return c.layout.Position(schema.Value(v))
}

// CopyServerFields copies the fields that are tagged server, and no others.
func (c *Codec[T]) CopyServerFields(dst, src *T) {
	c.layout.CopyServerFields(schema.Value(dst), schema.Value(src))
}

// FieldEqual is Equal for field i alone, as [Schema.Fields] counts them.
func (c *Codec[T]) FieldEqual(i int, a, b *T) bool {
	return c.layout.FieldEqual(i, schema.Value(a), schema.Value(b))
}

// CopyField is Copy for field i alone.
func (c *Codec[T]) CopyField(i int, dst, src *T) {
	c.layout.CopyField(i, schema.Value(dst), schema.Value(src))
}

// EncodeField is Encode for field i alone.
func (c *Codec[T]) EncodeField(w *Writer, i int, v *T) (clamped int) {
	return c.layout.EncodeField(w, i, schema.Value(v))
}

// DecodeField reads what EncodeField wrote, and leaves the rest of v alone.
func (c *Codec[T]) DecodeField(r *Reader, i int, v *T) error {
	return c.layout.DecodeField(r, i, schema.Value(v))
}

// Latch copies src to dst, except that a pulse that is set in dst stays. A
// press between two ticks thus lasts until one of them takes it.
func (c *Codec[T]) Latch(dst, src *T) {
	c.layout.Latch(schema.Value(dst), schema.Value(src))
}

// ClearPulses zeroes the fields of v that are tagged pulse.
func (c *Codec[T]) ClearPulses(v *T) {
	c.layout.ClearPulses(schema.Value(v))
}

// CopyButtons copies the fields that are tagged button, and not the pulses.
func (c *Codec[T]) CopyButtons(dst, src *T) {
	c.layout.CopyButtons(schema.Value(dst), schema.Value(src))
}

// AppendButtons appends the exact form of each field of v that is tagged button or pulse.
func (c *Codec[T]) AppendButtons(dst []uint64, v *T) []uint64 {
	return c.layout.AppendButtons(dst, schema.Value(v))
}

// Holds reports whether T sends a field of the named, unsigned integer type t.
func (c *Codec[T]) Holds(t reflect.Type) bool {
	return c.layout.Holds(t)
}

// AppendHeld appends the nonzero values of those fields in v: the ones tagged owner, or
// else the others.
func (c *Codec[T]) AppendHeld(dst []uint64, v *T, t reflect.Type, owner bool) []uint64 {
	return c.layout.AppendHeld(dst, schema.Value(v), t, owner)
}
