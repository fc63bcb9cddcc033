package wire

import "github.com/tickwire/tickwire/internal/schema"

// Writer is a stream of bits that fills each byte from its lowest bit. The zero value is
// ready to use. Write to it with WriteBits, WriteBool, WriteUvarint, WriteVarint,
// WriteBytes and WriteString. Bytes returns the stream, Len counts its bits, and Reset
// empties it.
type Writer = schema.Writer

// Reader reads what a [Writer] wrote. Reset starts it on some bytes, and each Write
// method has a Read to match. ReadUpTo is ReadUvarint with a limit. After the first error
// every read returns zero, so a parser may check Err once, at its end.
type Reader = schema.Reader

// The ways in which reading fails.
var (
	ErrShort   = schema.ErrShort
	ErrTooLong = schema.ErrTooLong
	ErrInvalid = schema.ErrInvalid
)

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
// BlendWire's t may pass 1. Without ShiftWire, a custom type's corrections snap.
type Custom interface {
	EncodeWire(w *Writer)
	DecodeWire(r *Reader) error
}

// Schema describes a type to code that does not have it. Hash identifies it, MaxBits is
// the size of its largest value, and MarshalBinary gives what [ParseSchema] reads. Decode
// and DecodeDelta read a value into a [Row], and Format yields each path of a Row with its
// text. It is immutable and safe for concurrent use.
//
// The hash covers the fields' names, order and kinds, and every tag but tolerance, default, parent
// and axis. Go's type names and the spelling of a tag do not count.
type Schema = schema.Schema

// Row is a value without its Go type.
type Row = schema.Row

// Cell describes one number of a type, for printing. [Schema.Cells] lists them.
type Cell = schema.Cell

// Blob describes a string, a slice, a map or a custom value, for printing. [Schema.Blobs] lists them.
type Blob = schema.Blob

// Difference is a field in which two values differ. It has the field's Path, and the
// values A and B as text.
type Difference = schema.Difference

// DefaultMax is the [Limit] that rooms and rollback put on what a player sends.
const DefaultMax = schema.DefaultMax

// Option adjusts how [Compile] reads a type.
type Option = schema.Option

// Tag adds a tag to the field at path, over any that it has in its struct. It
// serves for ranges that are computed and for types of other packages. A path
// uses Go's field names: "Pos.X", "Slots[2]", "Items[].Count" for every
// element, "Items[key]" for a map's keys, or "" for the whole value.
func Tag(path, tag string) Option { return schema.Tag(path, tag) }

// Limit gives a max of n to each string, slice, map and custom value that has no max tag.
// Without it, such a field may have any length.
func Limit(n int) Option { return schema.Limit(n) }

// Finite makes an infinity in a float with no range count as NaN does: every method
// that clamps or decodes turns it into zero. It is not part of the [Schema]'s description.
func Finite() Option { return schema.Finite() }

// ParseSchema reads what MarshalBinary wrote. The data may be hostile: the
// memory that it takes is in proportion to its length.
func ParseSchema(data []byte) (*Schema, error) { return schema.ParseSchema(data) }
