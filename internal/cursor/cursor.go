// Package cursor takes apart the formats that are whole bytes.
package cursor

import (
	"encoding/binary"
	"math"
)

// Cursor reads from the front of Rest. Once it has Failed it is empty and yields zeros,
// so a parser may check once, at its end.
type Cursor struct {
	Rest   []byte
	Failed bool
}

// Check fails the cursor unless ok, which it returns.
func (c *Cursor) Check(ok bool) bool {
	if !ok {
		*c = Cursor{Failed: true}
	}
	return ok
}

// Bytes returns the next n bytes, without copying them.
func (c *Cursor) Bytes(n uint64) (b []byte) {
	if c.Check(n <= uint64(len(c.Rest))) {
		b, c.Rest = c.Rest[:n:n], c.Rest[n:]
	}
	return b
}

// Uint reads a little-endian number of so many bytes.
func (c *Cursor) Uint(size uint64) (v uint64) {
	for i, b := range c.Bytes(size) {
		v |= uint64(b) << (8 * i)
	}
	return v
}

// UvarintUpTo reads a number, and fails if it is over most.
func (c *Cursor) UvarintUpTo(most uint64) uint64 {
	v, n := binary.Uvarint(c.Rest)
	if !c.Check(n > 0 && v <= most) {
		return 0
	}
	c.Rest = c.Rest[n:]
	return v
}

// Uvarint reads what binary.AppendUvarint wrote.
func (c *Cursor) Uvarint() uint64 { return c.UvarintUpTo(math.MaxUint64) }

// Varint reads what binary.AppendVarint wrote.
func (c *Cursor) Varint() int64 {
	folded := c.Uvarint()
	return int64(folded>>1) ^ -int64(folded&1)
}

// AppendUvarints appends each value as Uvarint reads it.
func AppendUvarints(dst []byte, values ...uint64) []byte {
	for _, v := range values {
		dst = binary.AppendUvarint(dst, v)
	}
	return dst
}
