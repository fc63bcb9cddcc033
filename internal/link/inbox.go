package link

import (
	"encoding/binary"
	"slices"

	"github.com/tickwire/tickwire/internal/ring"
)

const (
	// What a held chunk and an empty slot count as, against the inbox's limits.
	slotCost  = 32
	pieceCost = chunkSize + 16
	// looseLag is how many chunks behind a finished message an unreliable one may
	// still be completed.
	looseLag    = 64
	readyHeader = 5
	spareBlocks = 16
	smallBuffer = 4096
)

type block = [chunkSize]byte

// slot is the place of one chunk in a channel's numbering.
type slot struct {
	data    *block // nil until the chunk arrives, and again once it is delivered
	order   uint64
	size    uint16
	part    part
	arrived bool
}

// assembly holds one channel's chunks until their message can be delivered.
type assembly struct {
	slots    ring.Ring[slot]
	expected uint64 // the first reliable chunk that has not arrived
	skipping bool   // inside a reliable message that is too large
	newest   uint64 // the order of the last sequenced message
	touched  bool   // an unreliable chunk came since the last trim
}

func (a *assembly) init() {
	a.slots.Restart(firstChunk)
	a.expected = firstChunk
}

// inbox is the receiving side of all channels.
type inbox struct {
	maxMessage, limit int
	held              [2]int // bytes in assemblies: unreliable, reliable
	spare             []*block
	spareUnused       int // the fewest spare since the last trim

	ready     []byte // finished messages, each after its channel and length
	read      int
	waiting   int // how many of them are unread
	readyPeak int

	dropped, oversized uint64
}

func (b *inbox) heldBy(c *channel) *int { return &b.held[flag(c.mode.reliable(), 1)] }

func (b *inbox) backlog() int { return len(b.ready) - b.read }

func (b *inbox) next() (channel int, msg []byte, ok bool) {
	if b.backlog() == 0 {
		return 0, nil, false
	}
	rest := b.ready[b.read:]
	end := readyHeader + int(binary.LittleEndian.Uint32(rest[1:]))
	b.read += end
	b.waiting--
	return int(rest[0]), rest[readyHeader:end:end], true
}

// begin starts a finished message, whose bytes the caller appends to ready.
func (b *inbox) begin(c *channel, size int) {
	if b.read >= b.backlog() {
		b.ready, b.read = b.ready[:copy(b.ready, b.ready[b.read:])], 0
	}
	b.ready = binary.LittleEndian.AppendUint32(append(b.ready, c.index), uint32(size))
	b.readyPeak = max(b.readyPeak, len(b.ready)+size)
	b.waiting++
	c.stats.MessagesReceived++
}

// accepts reports whether a finished message should be delivered.
func (b *inbox) accepts(c *channel, size int, order uint64) bool {
	switch {
	case size > b.maxMessage:
		b.oversized++
		return false
	case c.mode.reliable():
		return true
	case b.backlog() >= b.limit, c.mode == UnreliableSequenced && order < c.newest:
		b.dropped++
		return false
	}
	c.newest = order
	return true
}

func (b *inbox) deliverWhole(c *channel, data []byte, order uint64) {
	if b.accepts(c, len(data), order) {
		b.begin(c, len(data))
		b.ready = append(b.ready, data...)
	}
}

// deliverAround delivers the message that chunk n is part of, if all of it is there.
func (b *inbox) deliverAround(c *channel, n uint64) (first uint64, ok bool) {
	holds := func(n uint64) bool { return c.slots.Has(n) && c.slots.At(n).data != nil }
	first, last := n, n
	for holds(last) && !c.slots.At(last).part.last() {
		last++
	}
	if !holds(last) {
		return 0, false
	}
	for ; !c.slots.At(first).part.first(); first-- {
		if !holds(first-1) || c.slots.At(first-1).part.last() {
			return 0, false
		}
	}
	end := c.slots.At(last)
	size := int(last-first)*chunkSize + int(end.size)
	keep := b.accepts(c, size, end.order)
	if keep {
		b.begin(c, size)
	}
	for n := first; n <= last; n++ {
		s := c.slots.At(n)
		if keep {
			b.ready = append(b.ready, s.data[:s.size]...)
		}
		b.free(c, s)
	}
	return first, true
}

// costOf is what storing chunk n would add to the bytes held.
func costOf(c *channel, n uint64) int {
	return pieceCost + slotCost*int(max(n+1, c.slots.End)-c.slots.End)
}

func (b *inbox) store(c *channel, n uint64, p part, data []byte, order uint64) {
	*b.heldBy(c) += costOf(c, n)
	for c.slots.End <= n {
		c.slots.Push(slot{})
	}
	s := slot{order: order, size: uint16(len(data)), part: p, arrived: true}
	if last := len(b.spare) - 1; last >= 0 {
		s.data, b.spare[last] = b.spare[last], nil
		b.spare = b.spare[:last]
	} else {
		s.data = new(block)
	}
	b.spareUnused = min(b.spareUnused, len(b.spare))
	copy(s.data[:], data)
	*c.slots.At(n) = s
}

func (b *inbox) free(c *channel, s *slot) {
	if s.data != nil {
		b.spare, s.data = append(b.spare, s.data), nil
		*b.heldBy(c) -= pieceCost
	}
}

// discardBefore forgets the slots below n.
func (b *inbox) discardBefore(c *channel, n uint64) {
	for ; c.slots.Start < min(n, c.slots.End); c.slots.Start++ {
		b.free(c, c.slots.Front())
		*b.heldBy(c) -= slotCost
	}
	if c.slots.Start < n {
		c.slots.Restart(n)
	}
}

// takeReliable reports whether the chunk may be acknowledged.
func (b *inbox) takeReliable(c *channel, f frame, data []byte) bool {
	n := expand(f.number, c.expected+1<<(numberBits-1), numberBits)
	if n < c.expected || c.slots.Has(n) && c.slots.At(n).arrived {
		return true
	}
	// The chunk that a channel is waiting for has room of its own, so that those
	// which came early cannot lock it out.
	room := b.limit
	if n == c.expected {
		room *= 3
	}
	if n >= c.expected+chunkWindow || b.backlog() >= b.limit || b.held[1]+costOf(c, n) > room {
		return false
	}
	if n == c.expected && f.part == 0 && c.slots.Len() == 0 {
		b.deliverWhole(c, data, 0)
		c.expected++
		c.slots.Restart(c.expected)
		return true
	}
	b.store(c, n, f.part, data, 0)
	if c.mode == ReliableUnordered {
		b.deliverAround(c, n)
	}
	for c.slots.Has(c.expected) && c.slots.At(c.expected).arrived {
		last := c.slots.At(c.expected).part.last()
		if last {
			b.deliverAround(c, c.expected)
		} else if !c.skipping && int(c.expected-c.slots.Start)*chunkSize > b.maxMessage {
			b.oversized++
			c.skipping = true
		}
		if c.expected++; last || c.skipping {
			b.discardBefore(c, c.expected)
			c.skipping = !last
		}
	}
	return true
}

func (b *inbox) takeUnreliable(c *channel, f frame, data []byte, order uint64) {
	if f.part == 0 {
		b.deliverWhole(c, data, order)
		return
	}
	n := expand(f.number, c.slots.End+1<<(numberBits-1), numberBits)
	if n < c.slots.Start || n >= sequenceLimit || c.slots.Has(n) && c.slots.At(n).arrived {
		return
	}
	c.touched = true
	if n > c.slots.End+chunkWindow || b.held[0]+costOf(c, n) > 2*b.limit {
		b.discardBefore(c, max(n-min(n, looseLag), c.slots.Start))
		if b.held[0]+costOf(c, n) > 2*b.limit {
			b.dropped++
			return
		}
	}
	b.store(c, n, f.part, data, order)
	if first, ok := b.deliverAround(c, n); ok {
		b.discardBefore(c, first-min(first, looseLag))
	}
}

func (b *inbox) trimChannel(c *channel) {
	if !c.mode.reliable() && !c.touched {
		b.discardBefore(c, c.slots.End)
	}
	c.touched = false
	ring.Trim(&c.slots.Queue)
}

func (b *inbox) trim() {
	if used := len(b.spare) - b.spareUnused; len(b.spare) > max(8*used, 4*spareBlocks) {
		b.spare = slices.Clone(b.spare[:max(2*used, spareBlocks)])
	}
	if b.backlog() == 0 && cap(b.ready) > max(smallBuffer, 8*b.readyPeak) {
		b.ready, b.read = make([]byte, 0, 2*b.readyPeak), 0
	}
	b.spareUnused, b.readyPeak = len(b.spare), 0
}
