package snapshot

import (
	"math"
	"math/bits"
)

// coder is an adaptive binary range coder that runs in either direction. Each
// method takes the value to write and returns the value written or read, so one
// function describes a piece of the format for both ends.
type coder struct {
	decoding bool
	model    model
	span     uint32

	// Encoding. A byte is held back, with any 0xFF bytes after it, until no
	// carry can reach it.
	low     uint64
	held    byte
	holding int
	out     []byte
	journal []adjustment

	// Decoding.
	code    uint32
	in      []byte
	read    int
	invalid bool

	meter meter
	// plain switches motion prediction off, on both ends, to measure its worth.
	plain bool
}

// adjustment is a model entry as it was before the record being written.
type adjustment struct{ at, was uint16 }

// bookmark is an encoder's state between two records.
type bookmark struct {
	low            uint64
	span           uint32
	held           byte
	holding, bytes int
}

const (
	minSpan = 1 << 24
	// padding is how many zero bytes a decoder reads past the end of a part.
	padding = 3
)

func (c *coder) startEncoding(dst []byte) {
	c.decoding, c.span, c.low, c.held, c.holding, c.out = false, math.MaxUint32, 0, 0xFF, 0, dst
	c.journal = c.journal[:0]
}

func (c *coder) startDecoding(part []byte) {
	c.decoding, c.span, c.in, c.read, c.invalid = true, math.MaxUint32, part, 0, false
	for range 4 {
		c.shiftIn()
	}
}

// size is the length that finish would return now.
func (c *coder) size() int { return len(c.out) + c.holding + 1 }

func (c *coder) finish() []byte {
	c.low = (c.low + minSpan - 1) &^ (minSpan - 1)
	c.shiftOut()
	c.shiftOut()
	out := c.out
	c.out = nil
	return out
}

// failed reports that the input was cut short or is not a valid part.
func (c *coder) failed() bool { return c.invalid || c.read > len(c.in)+padding }

func (c *coder) mark() bookmark {
	c.journal = c.journal[:0]
	return bookmark{c.low, c.span, c.held, c.holding, len(c.out)}
}

// undo takes back everything since the latest mark.
func (c *coder) undo(b bookmark) {
	c.low, c.span, c.held, c.holding, c.out = b.low, b.span, b.held, b.holding, c.out[:b.bytes]
	for i := len(c.journal) - 1; i >= 0; i-- {
		c.model[c.journal[i].at] = c.journal[i].was
	}
	c.journal = c.journal[:0]
}

func (c *coder) shiftOut() {
	if c.low < 0xFF000000 || c.low > math.MaxUint32 {
		carry := byte(c.low >> 32)
		for ; c.holding > 0; c.holding-- {
			c.out = append(c.out, c.held+carry)
			c.held = 0xFF
		}
		c.held = byte(c.low >> 24)
	}
	c.holding++
	c.low = (c.low & (minSpan - 1)) << 8
}

func (c *coder) shiftIn() {
	c.code <<= 8
	if c.read < len(c.in) {
		c.code |= uint32(c.in[c.read])
	}
	c.read++
}

func (c *coder) refill() {
	for ; c.span < minSpan; c.span <<= 8 {
		if c.decoding {
			c.shiftIn()
		} else {
			c.shiftOut()
		}
	}
}

func (c *coder) entry(context int) uint16 { return c.model[context&(maxModel-1)] }

func (c *coder) setEntry(context int, value uint16) {
	at := context & (maxModel - 1)
	if !c.decoding {
		c.journal = append(c.journal, adjustment{uint16(at), c.model[at]})
	}
	c.model[at] = value
}

// flag codes one decision at the odds that its context has learned.
func (c *coder) flag(context int, set bool) bool {
	entry := c.entry(context)
	bound := (c.span >> oddsBits) * odds(entry)
	if c.decoding {
		set = c.code >= bound
	}
	if set {
		c.low += uint64(bound)
		c.code -= bound
		c.span -= bound
	} else {
		c.span = bound
	}
	c.setEntry(context, learn(entry, set))
	if c.span < minSpan {
		c.refill()
	}
	return set
}

// raw codes the low n bits of v, each at even odds.
func (c *coder) raw(v uint64, n int) uint64 {
	var result uint64
	for n > 0 {
		step := min(n, 16)
		n -= step
		c.span >>= step
		chunk := uint32(v>>n) & (1<<step - 1)
		if c.decoding {
			if chunk = c.code / c.span; chunk>>step != 0 {
				c.invalid, chunk = true, 0
			}
			c.code -= chunk * c.span
		} else {
			c.low += uint64(chunk) * uint64(c.span)
		}
		result = result<<step | uint64(chunk)
		c.refill()
	}
	return result
}

func (c *coder) rawFlag(set bool) bool { return c.raw(uint64(count(set)), 1) == 1 }

// tree codes a symbol of depth bits, using the contexts up to 1<<depth past context.
func (c *coder) tree(context, symbol, depth int) int {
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
