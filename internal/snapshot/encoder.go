package snapshot

import (
	"math"
	"slices"
)

// A token is one step of the range coder: a flag in a context, or up to 16 raw
// bits. A record is described once as a tape of tokens, and then played into
// the part of every client that needs it, each with its own model.
type token struct {
	context uint16
	value   uint16
	width   uint16 // of raw bits; 0 for a flag
	field   uint16 // whose bytes these are: 0 for framing, then cells, then blobs
}

const (
	minSpan = 1 << 24
	// padding is how many zero bytes a decoder reads past the end of a part.
	padding = 3
	// maxTokenBytes is the most that one token adds to a part.
	maxTokenBytes = 2
)

// encoder is the writing end of a binary range coder, or of a packed part.
type encoder struct {
	low      uint64 // 32 bits and a carry
	span     uint32
	out      []byte
	model    model
	learning bool
	journal  []adjustment

	packed bool
	cursor bitCursor
}

// adjustment is a model entry as it was before the record being written.
type adjustment struct{ at, was uint16 }

// bookmark is an encoder between two records.
type bookmark struct {
	low    uint64
	span   uint32
	bytes  int
	last   byte
	cursor bitCursor
}

func (e *encoder) start(dst []byte, packed bool) {
	e.low, e.span, e.out, e.packed = 0, firstSpan, dst, packed
	if e.cursor = (bitCursor{bits: 8 * uint(len(dst))}); packed {
		e.play([]token{{value: packedMark, width: packedMarkBits}}, 0)
	}
}

// size is the most that finish would return now.
func (e *encoder) size() int { return len(e.out) + 1 }

// position counts fractions of a byte too, from an arbitrary start.
func (e *encoder) position() float64 {
	if e.packed {
		return float64(e.cursor.bits) / 8
	}
	return float64(e.size()) - math.Log2(float64(e.span))/8
}

func (e *encoder) finish() []byte {
	low, out := e.low+minSpan-1, e.out
	e.out, e.model = nil, nil
	if e.packed {
		return out[:(e.cursor.bits+7)/8]
	}
	if low > math.MaxUint32 {
		carry(out, 1)
	}
	return append(out, byte(low>>24))
}

// carry adds 1 or -1 to the number that the bytes spell.
func carry(out []byte, by int8) {
	for i := len(out) - 1; ; i-- {
		was := out[i]
		if out[i] += byte(by); out[i] > was == (by > 0) {
			return
		}
	}
}

func (e *encoder) mark() bookmark {
	e.journal = e.journal[:0]
	b := bookmark{low: e.low, span: e.span, bytes: len(e.out), cursor: e.cursor}
	if b.bytes > 0 {
		b.last = e.out[b.bytes-1]
	}
	return b
}

// undo takes back everything since the latest mark. At most one carry can have
// reached the bytes from before it.
func (e *encoder) undo(b bookmark) {
	e.low, e.span, e.out, e.cursor = b.low, b.span, e.out[:b.bytes], b.cursor
	if b.bytes > 0 && e.out[b.bytes-1] != b.last {
		carry(e.out, -1)
	}
	for _, a := range slices.Backward(e.journal) {
		e.model[a.at] = a.was
	}
}

// play writes a tape whose contexts count from offset.
func (e *encoder) play(tape []token, offset int) {
	e.out = slices.Grow(e.out, maxTokenBytes*len(tape)+putSlack)
	if e.packed {
		e.pack(tape)
		return
	}
	if !e.learning {
		e.emit(tape, offset)
		return
	}
	for i, t := range tape {
		if e.emit(tape[i:i+1], offset); t.width == 0 {
			at := (offset + int(t.context)) & (maxModel - 1)
			e.journal = append(e.journal, adjustment{uint16(at), e.model[at]})
			e.model[at] = learn(e.model[at], t.value != 0)
		}
	}
}

// emit is play for a model that stays as it is, into a buffer that has room. It
// calls nothing, so as to stay in registers.
func (e *encoder) emit(tape []token, offset int) {
	low, span := e.low, e.span
	for i := range tape {
		if t := &tape[i]; t.width != 0 {
			span >>= t.width & 31
			low += uint64(t.value) * uint64(span)
		} else {
			// Masks, since a branch on the flag would be as unpredictable as it is.
			bound, set := (span>>oddsBits)*odds(e.model[(offset+int(t.context))&(maxModel-1)]), -uint32(t.value)
			low += uint64(bound & set)
			span = bound + (span-2*bound)&set
		}
		for ; span < minSpan; span <<= 8 {
			n := len(e.out)
			if low > math.MaxUint32 {
				carry(e.out, 1)
			}
			e.out = e.out[:n+1]
			e.out[n], low = byte(low>>24), (low&(minSpan-1))<<8
		}
	}
	e.low, e.span = low, span
}
