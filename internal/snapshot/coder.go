package snapshot

import (
	"math/bits"

	"github.com/tickwire/tickwire/wire"
)

// coder runs the format in either direction. Each method takes the value to
// write and returns the value written or read, so one function describes a piece
// of the format for both ends. Writing makes a tape for an encoder to play, or pieces
// for it to copy.
type coder struct {
	decoding bool
	// plain switches motion prediction off, on both ends, to measure its worth.
	plain bool
	// packed says that the part is plain bits. A tape suits any part.
	packed bool

	// Writing.
	tape   []token
	field  uint16
	pieces []piece
	// word is the piece under way, and width its bits.
	word  uint64
	width uint
	patch wire.Writer

	// Reading.
	model      model
	learning   bool
	offset     int // of the contexts in use
	code, span uint32
	in         []byte
	read       int
	unread     int // bits of code, in a packed part
	invalid    bool
	blob       []byte
}

// stock is how many tokens or pieces have been written.
func (c *coder) stock() uint32 { return uint32(len(c.tape) + len(c.pieces)) }

func (c *coder) stored(at extent) body {
	if c.packed {
		return body{pieces: c.pieces[at.start:at.end]}
	}
	return body{tape: c.tape[at.start:at.end]}
}

func (c *coder) truncate(stock uint32) {
	if c.packed {
		c.pieces = c.pieces[:stock]
	} else {
		c.tape = c.tape[:stock]
	}
}

func (c *coder) startDecoding(part []byte) {
	c.decoding, c.span, c.in, c.read, c.offset, c.invalid = true, firstSpan, part, 0, 0, false
	if c.packed = len(part) > 0 && part[0]>>(8-packedMarkBits) == packedMark; c.packed {
		c.unread = 0
		c.readBits(packedMarkBits)
		return
	}
	for range 4 {
		c.shiftIn()
	}
}

// failed reports that the input was cut short or is not a valid part.
func (c *coder) failed() bool { return c.invalid || c.read > c.end() }

// end is how many bytes have been read by the end of a valid part.
func (c *coder) end() int { return len(c.in) + padding*count(!c.packed) }

func (c *coder) shiftIn() {
	c.code <<= 8
	if c.read < len(c.in) {
		c.code |= uint32(c.in[c.read])
	}
	c.read++
}

func (c *coder) refill() {
	for ; c.span < minSpan; c.span <<= 8 {
		c.shiftIn()
	}
}

// flag codes one decision at the odds that its context has learned.
func (c *coder) flag(context int, set bool) bool {
	switch {
	case c.decoding:
		return c.readFlag(context)
	case c.packed && c.width < maxPiece:
		c.word, c.width = c.word<<1|uint64(count(set)), c.width+1
	default:
		c.writeFlag(context, set)
	}
	return set
}

// writeFlag is apart from flag to keep the commonest case there short.
//
//go:noinline
func (c *coder) writeFlag(context int, set bool) {
	if c.packed {
		c.put(uint64(count(set)), 1)
	} else {
		c.tape = append(c.tape, token{uint16(context), uint16(count(set)), 0, c.field})
	}
}

func (c *coder) readFlag(context int) bool {
	if c.packed {
		return c.readBits(1) == 1
	}
	entry := &c.model[(c.offset+context)&(maxModel-1)]
	bound := (c.span >> oddsBits) * odds(*entry)
	set := c.code >= bound
	if set {
		c.code -= bound
		c.span -= bound
	} else {
		c.span = bound
	}
	if c.learning {
		*entry = learn(*entry, set)
	}
	c.refill()
	return set
}

// raw codes the low n bits of v, each at even odds.
func (c *coder) raw(v uint64, n int) uint64 {
	if width := uint(n); c.packed && !c.decoding && c.width+width <= maxPiece {
		v &= 1<<(width&63) - 1
		c.word, c.width = c.word<<(width&63)|v, c.width+width
		return v
	}
	return c.chunks(v, n)
}

func (c *coder) chunks(v uint64, n int) uint64 {
	var result uint64
	for n > 0 {
		step := min(n, 16)
		n -= step
		chunk := uint32(v>>n) & (1<<step - 1)
		switch {
		case c.decoding:
			chunk = c.readChunk(step)
		case c.packed:
			c.put(uint64(chunk), uint(step))
		default:
			c.tape = append(c.tape, token{0, uint16(chunk), uint16(step), c.field})
		}
		result = result<<step | uint64(chunk)
	}
	return result
}

func (c *coder) readChunk(width int) uint32 {
	if c.packed {
		return c.readBits(width)
	}
	c.span >>= width
	chunk := c.code / c.span
	if chunk>>width != 0 {
		c.invalid, chunk = true, 0
	}
	c.code -= chunk * c.span
	c.refill()
	return chunk
}

func (c *coder) rawFlag(set bool) bool { return c.raw(uint64(count(set)), 1) == 1 }

// tree codes a symbol of depth bits, using the contexts up to 1<<depth past context.
func (c *coder) tree(context, symbol, depth int) int {
	if c.packed {
		return int(c.raw(uint64(symbol), depth))
	}
	node := 1
	for i := depth - 1; i >= 0; i-- {
		node = node<<1 | count(c.flag(context+node, symbol>>i&1 == 1))
	}
	return node - 1<<depth
}

// numberContexts is how many contexts number uses.
const numberContexts = 16

// number codes any value, at a cost that follows the sizes seen before.
func (c *coder) number(context int, v uint64) uint64 {
	const long = numberContexts - 1
	length := c.tree(context, min(bits.Len64(v), long), 4)
	if length == long {
		length += int(c.raw(uint64(bits.Len64(v)-long), 6))
	}
	return c.mantissa(v, length)
}

// small codes a number with no model: 1 bit for 0, 3 for 1 and 2, 5 up to 6.
func (c *coder) small(v uint64) uint64 {
	length := 1
	for length <= 64 && c.rawFlag(length < bits.Len64(v+1)) {
		length++
	}
	return c.mantissa(v+1, length) - 1
}

// mantissa codes a value whose bit length is known.
func (c *coder) mantissa(v uint64, length int) uint64 {
	if length > 64 {
		c.invalid = true
	}
	if length == 0 || length > 64 {
		return 0
	}
	return 1<<(length-1) | c.raw(v, length-1)
}

func (c *coder) signed(context int, v int64) int64 {
	folded := c.number(context, uint64(v<<1^v>>63))
	return int64(folded>>1) ^ -int64(folded&1)
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
