package wire

import "github.com/tickwire/tickwire/internal/schema"

// Writer is a stream of bits that fills each byte from its lowest bit. The
// zero value is ready to use.
type Writer = schema.Writer

// Reader reads what a [Writer] wrote. After the first error every read returns
// zero, so a parser may check Err once, at its end.
type Reader = schema.Reader

// Row is a value without its Go type: the exact form of each [Cell], and each
// [Blob], in the schema's order.
type Row = schema.Row

// Schema describes a type. It is immutable and safe for concurrent use.
type Schema = schema.Schema

// Cell describes one scalar of a type.
//
// A cell has two forms. The exact form is the value's own bits, zero-extended:
// an int8 of -1 is 0xFF, and a float is its IEEE 754 pattern. The quantised
// form is what goes on the wire. It counts steps up from the low end of the
// range, or of the type for an integer with no range. For a float whose Step
// is 0 the two forms are the same.
type Cell = schema.Cell

// Kind is the sort of number that a [Cell] holds.
type Kind = schema.Kind

// Group says whether neighbouring cells are quantised together.
type Group = schema.Group

// Blob describes a field whose size varies. In a [Row] a string is itself, the
// other kinds are encoded, and "" is the zero value of all three.
type Blob = schema.Blob

// BlobKind is the sort of value that a [Blob] holds.
type BlobKind = schema.BlobKind

// Option adjusts how [Compile] reads a type.
type Option = schema.Option

// Custom is implemented, on its pointer, by a type that writes its own bits.
// Equal values must give equal bits, and DecodeWire must set the whole value
// and cope with hostile data. An encoding of no bits stands for the zero value.
//
// Any type V, with or without its own encoding, may also have these methods:
//
//	func (v *V) BlendWire(a, b *V, t float64)          // v = a blended with b
//	func (v *V) ShiftWire(from, to *V, weight float64) // v += (to - from) * weight
//	func (v *V) DistanceWire(other *V) float64
//
// Each replaces the [Codec] method of that name for the type.
type Custom = schema.Custom

// Difference is a field in which two values differ.
type Difference = schema.Difference

// Misfit is a value that does not fit its field.
type Misfit = schema.Misfit

// Problem is the way in which a value does not fit its field.
type Problem = schema.Problem

// The kinds of cell, group, blob and problem, and the limits on a type.
const (
	Bool              = schema.Bool
	Int               = schema.Int
	Uint              = schema.Uint
	Float32           = schema.Float32
	Float64           = schema.Float64
	Alone             = schema.Alone
	Quaternion        = schema.Quaternion
	Unit3             = schema.Unit3
	Unit2             = schema.Unit2
	StringBlob        = schema.StringBlob
	SliceBlob         = schema.SliceBlob
	CustomBlob        = schema.CustomBlob
	OverMax           = schema.OverMax
	OverLimit         = schema.OverLimit
	IntegerOutOfRange = schema.IntegerOutOfRange
	FloatOutOfRange   = schema.FloatOutOfRange
	NotFinite         = schema.NotFinite
	DefaultMax        = schema.DefaultMax
	MaxLength         = schema.MaxLength
	NoMax             = schema.NoMax
	MaxFields         = schema.MaxFields
	MaxDepth          = schema.MaxDepth
)

// The ways in which reading fails.
var (
	ErrShort   = schema.ErrShort
	ErrTooLong = schema.ErrTooLong
	ErrInvalid = schema.ErrInvalid
)

// Tag adds a tag to the field at path, over any that it has in its struct. It
// serves for ranges that are computed and for types of other packages. A path
// uses Go's field names: "Pos.X", "Slots[2]", "Items[].Count" for every
// element, or "" for the whole value.
func Tag(path, tag string) Option { return schema.Tag(path, tag) }

// Limit gives a max of n to each string, slice and custom value that has no max tag.
// Without it, such a field may have any length.
func Limit(n int) Option { return schema.Limit(n) }

// Finite makes an infinity in a float with no range count as NaN does: every method
// that clamps or decodes turns it into zero. It is not part of the [Schema]'s description.
func Finite() Option { return schema.Finite() }

// ParseSchema reads what MarshalBinary wrote. The data may be hostile: the
// memory that it takes is in proportion to its length.
func ParseSchema(data []byte) (*Schema, error) { return schema.ParseSchema(data) }

// UvarintBits returns the number of bits that WriteUvarint takes for v.
func UvarintBits(v uint64) int { return schema.UvarintBits(v) }
