package snapshot

import "encoding/binary"

// A packed part has the same tokens as a modelled one, written as plain bits. It
// is larger, but a record's bits are then the same for every client, so they are
// worked out once and copied.
const (
	// A packed part starts with these bits, which the range coder never does.
	packedMark     = 0b1111
	packedMarkBits = 4
	firstSpan      = packedMark << (32 - packedMarkBits)

	// busyRecords is the records a second, over all viewers, past which a world
	// spends bytes to save time.
	busyRecords = 1 << 16
	// packedGrowth is how many times larger a part may become by being packed.
	packedGrowth = 1.5

	baselinesPerSecond = 16
	minBaselineTicks   = 3

	// maxPut is the most bits that one put takes, and putSlack the room it needs.
	maxPut   = 56
	putSlack = 8
)

// packs reports whether the planned snapshot should go packed: the world is
// busy, and the extra bytes will neither pass the budget nor need another packet.
func (v *Viewer) packs() bool {
	p, w := &v.plan, v.world
	return w.load*float64(w.tickRate) >= w.busy && len(p.queue) > 0 && !p.squeezed &&
		packedGrowth*p.recordBytes*float64(len(p.queue)) <= float64(min(p.allowance, p.partLimit))
}

// passing reports that a packed snapshot is not to become a baseline. Only the
// first of every few ticks does, so that clients whose round trips differ a little
// still have the same baselines, and most acknowledgements cost nothing.
func (v *Viewer) passing() bool {
	p, every := &v.plan, max(minBaselineTicks, v.world.tickRate/baselinesPerSecond)
	return p.tick != p.previousTick && p.tick/every == p.previousTick/every
}

// bitCursor is the end of a stream of bits, highest first.
type bitCursor struct {
	recent uint64 // the latest bits
	bits   uint   // how many there are in the buffer
}

// put appends up to maxPut bits. It overwrites putSlack bytes of the buffer.
func (c bitCursor) put(buffer []byte, value uint64, width uint) bitCursor {
	recent := c.recent<<(width&63) | value
	binary.BigEndian.PutUint64(buffer[c.bits/8:], recent<<(-(c.bits%8+width)&63))
	return bitCursor{recent, c.bits + width}
}

// packedBody is a record that follows the reference's list, as the bits of a
// packed part, framing included.
// Each word has its width in its low byte. Both are 0 if the record is too long.
type packedBody [2]uint64

func packBody(tape []token) (b packedBody) {
	word, width, full := uint64(1), uint64(1), false // ctxNext
	for _, t := range tape {
		n := uint64(max(t.width, 1))
		if width+n > maxPut {
			if full {
				return packedBody{}
			}
			b[0], word, width, full = word<<8|width, 0, 0, true
		}
		word, width = word<<(n&63)|uint64(t.value), width+n
	}
	b[count(full)] = word<<8 | width
	return b
}

// pack is play for a packed part.
func (e *encoder) pack(tape []token) {
	buffer, at := e.out[:cap(e.out)], e.cursor
	for _, t := range tape {
		at = at.put(buffer, uint64(t.value), uint(max(t.width, 1)))
	}
	e.advance(at)
}

func (e *encoder) advance(to bitCursor) { e.out, e.cursor = e.out[:to.bits/8], to }

// readBits reads up to 16 bits of a packed part.
func (c *coder) readBits(width int) uint32 {
	for ; c.unread < width; c.unread += 8 {
		c.shiftIn()
	}
	c.unread -= width
	return c.code >> c.unread & (1<<width - 1)
}
