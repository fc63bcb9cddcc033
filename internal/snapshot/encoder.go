package snapshot

import "math"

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
	maxTokenBytes = 3
)

// encoder is the writing end of a binary range coder.
type encoder struct {
	encoderState
	out      []byte
	model    model
	learning bool
	journal  []adjustment
}

// encoderState holds a byte back, with any 0xFF bytes after it, until no carry
// can reach it. So nothing that has been written ever changes.
type encoderState struct {
	low     uint64
	span    uint32
	held    byte
	holding int
}

// adjustment is a model entry as it was before the record being written.
type adjustment struct{ at, was uint16 }

// bookmark is an encoder between two records.
type bookmark struct {
	encoderState
	bytes int
}

func (e *encoder) start(dst []byte) {
	e.encoderState, e.out = encoderState{span: math.MaxUint32, held: 0xFF}, dst
}

// size is the length that finish would return now.
func (e *encoder) size() int { return len(e.out) + e.holding + 1 }

// position counts fractions of a byte too, from an arbitrary start.
func (e *encoder) position() float64 { return float64(e.size()) - math.Log2(float64(e.span))/8 }

func (e *encoder) finish() []byte {
	e.shift(e.shift((e.low + minSpan - 1) &^ (minSpan - 1)))
	out := e.out
	e.out, e.model = nil, nil
	return out
}

func (e *encoder) mark() bookmark {
	e.journal = e.journal[:0]
	return bookmark{e.encoderState, len(e.out)}
}

// undo takes back everything since the latest mark.
func (e *encoder) undo(b bookmark) {
	e.encoderState, e.out = b.encoderState, e.out[:b.bytes]
	for i := len(e.journal) - 1; i >= 0; i-- {
		e.model[e.journal[i].at] = e.journal[i].was
	}
}

// shift moves the top byte out of low, and returns the rest.
func (e *encoder) shift(low uint64) uint64 {
	if low < 0xFF000000 || low > math.MaxUint32 {
		carry := byte(low >> 32)
		for ; e.holding > 0; e.holding-- {
			e.out = append(e.out, e.held+carry)
			e.held = 0xFF
		}
		e.held = byte(low >> 24)
	}
	e.holding++
	return (low & (minSpan - 1)) << 8
}

// play writes a tape whose contexts count from offset.
func (e *encoder) play(tape []token, offset int) {
	low, span := e.low, e.span
	for _, t := range tape {
		if t.width != 0 {
			span >>= t.width & 31
			low += uint64(t.value) * uint64(span)
		} else {
			at := (offset + int(t.context)) & (maxModel - 1)
			entry := e.model[at]
			// Masks, since a branch on the flag would be as unpredictable as it is.
			bound, set := (span>>oddsBits)*odds(entry), -uint32(t.value)
			low += uint64(bound & set)
			span = bound + (span-2*bound)&set
			if e.learning {
				e.journal = append(e.journal, adjustment{uint16(at), entry})
				e.model[at] = learn(entry, set != 0)
			}
		}
		for ; span < minSpan; span <<= 8 {
			low = e.shift(low)
		}
	}
	e.low, e.span = low, span
}
