package schema

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Writer is a stream of bits that fills each byte from its lowest bit. The
// zero value is ready to use.
type Writer struct {
	buf []byte // bits past n in the last byte are zero
	n   int
}

// Reset empties the stream and keeps its storage.
func (w *Writer) Reset() { w.buf, w.n = w.buf[:0], 0 }

// Len returns the number of bits written.
func (w *Writer) Len() int { return w.n }

// Bytes returns the stream, padded with zero bits to a whole byte. The result
// is valid until the Writer next changes.
func (w *Writer) Bytes() []byte { return w.buf }

// Truncate takes back everything after the first n bits.
func (w *Writer) Truncate(n int) {
	if n >= w.n {
		return
	}
	w.n = max(n, 0)
	w.buf = w.buf[:(w.n+7)>>3]
	if used := w.n & 7; used != 0 {
		w.buf[len(w.buf)-1] &= 1<<used - 1
	}
}

// WriteBits writes the low n bits of v, for n from 0 to 64.
func (w *Writer) WriteBits(v uint64, n int) {
	v &= lowBits(n)
	at, used := w.n>>3, uint(w.n&7)
	if cap(w.buf) < at+9 {
		w.buf = slices.Grow(w.buf, 64)
	}
	window := w.buf[at : at+9]
	binary.LittleEndian.PutUint64(window, uint64(window[0]&(1<<used-1))|v<<used)
	window[8] = byte(v >> 1 >> (63 - used))
	w.n += n
	w.buf = w.buf[:(w.n+7)>>3]
}

// WriteBool writes one bit.
func (w *Writer) WriteBool(v bool) {
	var bit uint64
	if v {
		bit = 1
	}
	w.WriteBits(bit, 1)
}

// WriteUvarint writes v in a size that grows with it: 1 bit for 0, 4 for 3, 14
// for 255 and 76 at most.
func (w *Writer) WriteUvarint(v uint64) {
	width := bits.Len64(v)
	class := uint64(width + 1)
	zeros := bits.Len64(class) - 1
	w.WriteBits((class<<1|1)<<zeros, 2*zeros+1)
	if width > 1 {
		w.WriteBits(v, width-1)
	}
}

// uvarintBits returns the number of bits that WriteUvarint takes for v.
func uvarintBits(v uint64) int {
	width := bits.Len64(v)
	return 2*bits.Len(uint(width+1)) - 1 + max(width-1, 0)
}

// WriteVarint writes v so that values near zero, of either sign, are short.
func (w *Writer) WriteVarint(v int64) { w.WriteUvarint(uint64(v<<1 ^ v>>63)) }

// WriteBytes writes the length of b, then its bytes.
func (w *Writer) WriteBytes(b []byte) {
	w.WriteUvarint(uint64(len(b)))
	w.WriteRaw(b)
}

// WriteString writes the length of s, then its bytes.
func (w *Writer) WriteString(s string) {
	w.WriteUvarint(uint64(len(s)))
	w.WriteRaw(stringBytes(s))
}

// WriteRaw writes the bytes of b with no length before them.
func (w *Writer) WriteRaw(b []byte) {
	if w.n&7 == 0 {
		w.buf = append(w.buf, b...)
		w.n += 8 * len(b)
		return
	}
	for ; len(b) >= 8; b = b[8:] {
		w.WriteBits(binary.LittleEndian.Uint64(b), 64)
	}
	for _, c := range b {
		w.WriteBits(uint64(c), 8)
	}
}

// WriteStream writes the bits of another Writer, without its padding.
func (w *Writer) WriteStream(from *Writer) {
	end := w.n + from.n
	w.WriteRaw(from.buf)
	w.Truncate(end)
}

func lowBits(n int) uint64 { return 1<<uint(n) - 1 }
