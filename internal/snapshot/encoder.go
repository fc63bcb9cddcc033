package snapshot

import (
	"encoding/binary"
	"math"
	"slices"
)

const (
	firstSpan = 1 << 32
	minSpan   = 1 << 24
	// padding is how many zero bytes a decoder reads past the end of a part.
	padding = 3
	// maxPut is the most bits that one put takes.
	maxPut = 56
)

// encoder is the writing end of a binary range coder.
type encoder struct {
	out       []byte
	low, span uint64 // low has 32 bits and a carry

	// With the blank model all odds are even, and the coder's output is just its input's bits.
	// plain says to write those directly. The last pending bits of low are then not yet in out.
	plain   bool
	pending uint
}

func newEncoder(dst []byte, plain bool) encoder {
	return encoder{out: dst, span: firstSpan, plain: plain}
}

// size is the most that finish would return now.
func (e *encoder) size() int { return len(e.out) + int(e.pending/8) + 1 }

// position counts fractions of a byte too, from an arbitrary start.
func (e *encoder) position() float64 {
	return float64(len(e.out)) + (float64(e.pending)-math.Log2(float64(e.span)))/8
}

func (e *encoder) finish() []byte {
	if e.plain {
		e.flush()
	}
	low, out := e.low+minSpan-1, e.out
	e.out = nil
	switch {
	case e.plain && e.pending == 0:
		return out
	case e.plain:
		return append(out, byte(e.low<<(8-e.pending)))
	case low > math.MaxUint32:
		carry(out, 1)
	}
	return append(out, byte(low>>24))
}

// narrow keeps a piece of the range.
func (e *encoder) narrow(start, span uint64) {
	low := e.low + start
	for ; span < minSpan; span <<= 8 {
		if low > math.MaxUint32 {
			carry(e.out, 1)
		}
		e.out = append(e.out, byte(low>>24))
		low = (low & (minSpan - 1)) << 8
	}
	e.low, e.span = low, span
}

// carry adds 1 or -1 to the number that the bytes spell.
func carry(out []byte, by int8) {
	for i := len(out) - 1; ; i-- {
		was := out[i]
		out[i] += byte(by)
		if out[i] > was == (by > 0) {
			return
		}
	}
}

// put writes plain bits. The value must have no others.
func (e *encoder) put(value uint64, width uint) {
	e.makeRoom(width)
	e.shift(value, width)
}

// makeRoom and shift are the halves of put, each small enough to be inlined.
func (e *encoder) makeRoom(width uint) {
	if e.pending+width > 64 {
		e.flush()
	}
}

func (e *encoder) shift(value uint64, width uint) {
	e.low, e.pending = e.low<<(width&63)|value, e.pending+width
}

// flush moves the whole bytes that are pending to out. It leaves 8 good bytes past out's length,
// so that peek can read all that has been written.
//
//go:noinline
func (e *encoder) flush() {
	e.out = binary.BigEndian.AppendUint64(e.out, e.low<<(-e.pending&63))[:len(e.out)+int(e.pending/8)]
	e.pending %= 8
	if cap(e.out)-len(e.out) < 8 {
		e.out = binary.BigEndian.AppendUint64(e.out, e.low<<(-e.pending&63))[:len(e.out)]
	}
}

// bits counts those that a plain encoder has written.
func (e *encoder) bits() uint32 { return uint32(8*len(e.out)) + uint32(e.pending) }

// peek returns some of the bits that a plain encoder has written, up to maxPut.
func (e *encoder) peek(start, width uint32) uint64 {
	return binary.BigEndian.Uint64(e.out[start/8:cap(e.out)]) << (start % 8) >> 1 >> (^width & 63)
}

// putFrom writes a range of another plain encoder's bits.
func (e *encoder) putFrom(from *encoder, start, end uint32) {
	if end-start > maxPut {
		// Once the output is on a byte, each step is one load and one store.
		width := uint32(-e.pending % 8)
		e.put(from.peek(start, width), uint(width))
		e.flush()
		start += width
		n, whole := len(e.out), int(end-start)/maxPut*(maxPut/8)
		e.out = slices.Grow(e.out, whole+1)[:n+whole]
		in, out := from.out[start/8:cap(from.out)], e.out[n:n+whole+1]
		for i := 0; i < whole; i += maxPut / 8 {
			binary.BigEndian.PutUint64(out[i:], binary.BigEndian.Uint64(in[i:])<<(start%8))
		}
		start += 8 * uint32(whole)
	}
	e.put(from.peek(start, end-start), uint(end-start))
}

// adjustment is a model entry as it was before the record being written.
type adjustment struct{ at, was uint16 }

// bookmark is a coder between two records.
type bookmark struct {
	low, span uint64
	pending   uint
	bytes     int
	last      byte
}

func (c *coder) setBookmark() {
	b := &c.bookmark
	c.journal = c.journal[:0]
	b.low, b.span, b.pending, b.bytes = c.low, c.span, c.pending, len(c.out)
	if b.bytes > 0 && !c.plain {
		b.last = c.out[b.bytes-1]
	}
}

// undo takes back everything since the bookmark. At most one carry can have
// reached the bytes from before it.
func (c *coder) undo() {
	b := &c.bookmark
	c.low, c.span, c.pending = b.low, b.span, b.pending
	c.out = c.out[:b.bytes]
	if b.bytes > 0 && !c.plain && c.out[b.bytes-1] != b.last {
		carry(c.out, -1)
	}
	for _, a := range slices.Backward(c.journal) {
		c.model[a.at] = a.was
	}
}
