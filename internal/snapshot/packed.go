package snapshot

import (
	"encoding/binary"
	"slices"
)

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
	// A coder's pieces leave room for one more.
	maxPut   = 56
	maxPiece = maxPut - 1
	putSlack = 8
)

// SetBusy replaces busyRecords, so that a test can make a small world pack.
func (w *World) SetBusy(recordsPerSecond float64) { w.busy = recordsPerSecond }

// packs reports whether the planned snapshot should go packed: the world is
// busy, and the extra bytes will neither pass the budget nor need another packet.
func (v *Viewer) packs() bool {
	p, w := &v.plan, v.world
	return w.load*float64(w.tickRate) >= w.busy && len(p.queue) > 0 && !p.overBudget &&
		packedGrowth*p.recordBytes*float64(len(p.queue)) <= float64(min(p.allowance, p.partLimit))
}

// transient reports that a packed snapshot is not to become a baseline. Only the
// first of every few ticks does, so that clients whose round trips differ a little
// still have the same baselines, and most acknowledgements cost nothing.
func (v *Viewer) transient() bool {
	p, every := &v.plan, v.world.baselineTicks()
	return p.tick != p.previousTick && p.tick/every == p.previousTick/every && v.spareLinks.made < maxImplicit
}

// bitCursor is the end of a stream of bits, highest first.
type bitCursor struct {
	recent uint64 // the latest bits
	bits   uint   // how many there are in the buffer
}

// put appends a piece. It overwrites putSlack bytes of the buffer.
func (c bitCursor) put(buffer []byte, p piece) bitCursor {
	width, at := uint(uint8(p)), c.bits/8
	recent := c.recent<<(width&63) | uint64(p)>>8
	binary.BigEndian.PutUint64(buffer[at:at+8:at+8], recent<<(-(c.bits%8+width)&63))
	return bitCursor{recent, c.bits + width}
}

// A piece is some bits of a packed part, above a low byte that says how many.
type piece uint64

// following puts the flag that says "the list's next" before a piece.
func (p piece) following() piece { return (p | 1<<((8+p)&63)) + 1 }

// put writes the low bits of a value that has no others.
func (c *coder) put(value uint64, width uint) {
	if c.width+width > maxPiece {
		c.flush()
	}
	c.word, c.width = c.word<<(width&63)|value, c.width+width
}

// flush ends the piece under way.
func (c *coder) flush() {
	if c.width > 0 {
		c.pieces = append(c.pieces, piece(c.word<<8|uint64(c.width)))
		c.word, c.width = 0, 0
	}
}

// pack is play for a packed part.
func (e *encoder) pack(tape []token) {
	buffer, at := e.out[:cap(e.out)], e.cursor
	for _, t := range tape {
		at = at.put(buffer, piece(t.value)<<8|piece(max(t.width, 1)))
	}
	e.advance(at)
}

// copy writes pieces to a packed part.
func (e *encoder) copy(pieces []piece) {
	e.out = slices.Grow(e.out, maxPut/8*len(pieces)+putSlack)
	buffer, at := e.out[:cap(e.out)], e.cursor
	for _, p := range pieces {
		at = at.put(buffer, p)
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
