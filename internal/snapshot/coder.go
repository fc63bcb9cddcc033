package snapshot

import (
	"math/bits"

	"github.com/tickwire/tickwire/wire"
)

// coder runs the format in either direction. Each method takes the value to
// write and returns the value written or read, so one function describes a piece
// of the format for both ends.
type coder struct {
	decoding bool
	// unpredicted switches motion prediction off, on both ends, to measure its worth.
	unpredicted bool

	model    model
	learning bool
	offset   int // of the contexts in use

	// Writing. A reader uses the span too.
	encoder
	patch    wire.Writer
	bookmark bookmark
	journal  []adjustment
	costs    *costs // nil unless they are being measured

	// Reading.
	code    uint64
	in      []byte
	read    int
	invalid bool
	blob    []byte
}

func (c *coder) startDecoding(part []byte) {
	c.decoding, c.invalid = true, false
	c.in, c.read = part, 0
	c.code, c.span = 0, firstSpan
	for range 4 {
		c.shiftIn()
	}
}

// failed reports that the input was cut short or is not a valid part.
func (c *coder) failed() bool { return c.invalid || c.read > c.end() }

// end is how many bytes have been read by the end of a valid part.
func (c *coder) end() int { return len(c.in) + padding }

func (c *coder) shiftIn() {
	c.code <<= 8
	if c.read < len(c.in) {
		c.code |= uint64(c.in[c.read])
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
	if c.plain {
		c.makeRoom(1)
		c.shift(uint64(count(set)), 1)
		return set
	}
	at := (c.offset + context) & (maxModel - 1)
	entry := c.model[at]
	bound := (c.span >> oddsBits) * uint64(odds(entry))
	if c.decoding {
		set = c.code >= bound
	}
	// A mask, since a branch on the flag would be as unpredictable as it is.
	mask := -uint64(count(set))
	start, span := bound&mask, bound+(c.span-2*bound)&mask
	if c.decoding {
		c.code, c.span = c.code-start, span
		c.refill()
	} else {
		c.narrow(start, span)
	}
	if c.learning {
		c.model[at] = learn(entry, set)
		if !c.decoding {
			c.journal = append(c.journal, adjustment{uint16(at), entry})
		}
	}
	return set
}

// raw codes the low n bits of v, each at even odds.
func (c *coder) raw(v uint64, n int) uint64 {
	if c.plain && n <= maxPut {
		v &= 1<<(n&63) - 1
		c.makeRoom(uint(n))
		c.shift(v, uint(n))
		return v
	}
	var result uint64
	for n > 0 {
		step := min(n, 16)
		n -= step
		chunk := v >> n & (1<<step - 1)
		switch span := c.span >> step; {
		case c.decoding:
			chunk = c.readChunk(step)
		case c.plain:
			c.put(chunk, uint(step))
		default:
			c.narrow(chunk*span, span)
		}
		result = result<<step | chunk
	}
	return result
}

func (c *coder) readChunk(width int) uint64 {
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
	if c.plain {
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
