package link

import (
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/ring"
)

// nextChunk returns the chunk whose turn it is, or else an early repeat of at
// least the given age.
func (l *Link) nextChunk(repeatAge time.Duration) (c *channel, n uint64, ok bool) {
	o := &l.out
	for range o.active {
		o.turn %= len(o.active)
		c = o.active[o.turn]
		if n, ok = c.due(openingBytes + l.control.delivered); ok {
			// With room to spare, repeats go first: in number order, frames are shorter.
			if o.waiting <= chunkSize && l.pacer.messageCredit() > drive.MaxPayload && l.repeatDue(c, repeatGap) {
				n = c.repeatFrom
			}
			return c, n, true
		}
		o.turn++
	}
	for _, c = range o.active {
		if l.repeatDue(c, repeatAge) {
			return c, c.repeatFrom, true
		}
	}
	return nil, 0, false
}

// repeatDue reports whether the chunk at c.repeatFrom should be repeated now.
func (l *Link) repeatDue(c *channel, after time.Duration) bool {
	for c.seek(&c.repeatFrom, repeatable) {
		k := c.chunks.At(c.repeatFrom)
		if age := l.now - k.at; age <= l.rtt.smoothed {
			return age >= after
		}
		k.state = inFlight // its ack is about due, so a repeat would gain little
	}
	return false
}

// roomFor is the space that a packet needs before chunk n goes in. An unreliable
// message that can fit one packet waits to do so, since any lost part loses it all.
func (l *Link) roomFor(c *channel, n uint64) int {
	k := c.chunks.At(n)
	alone := maxFrameHeader + int(k.size)
	if c.mode.reliable() || !k.part.first() {
		return alone
	}
	most := min(drive.MaxPayload, l.pacer.depth/2) - (chunkPacket - chunkSize)
	whole := alone
	for !k.part.last() && whole <= most {
		n++
		k = c.chunks.At(n)
		whole += 2 + int(k.size)
	}
	if whole > most || l.now-l.pacer.framedAt >= minProbe && l.now-k.at >= minProbe {
		return alone
	}
	return whole
}

// appendFrames adds chunks while dst stays within both the packet's end and the
// credit. A chunk that does not fit keeps its turn, so small ones cannot starve it.
func (l *Link) appendFrames(dst []byte, end, credit int) []byte {
	var prev frame
	for o := &l.out; ; {
		c, n, ok := l.nextChunk(repeatGap)
		if !ok || len(dst)+l.roomFor(c, n) > min(end, credit) {
			if prev.valid {
				l.pacer.framedAt = l.now
			}
			return dst
		}
		k := c.chunks.At(n)
		f := frame{valid: true, channel: c.index, part: k.part, numbered: k.part != 0 || c.mode.reliable(), number: n}
		before := len(dst)
		a, b := ring.View(&c.data.Queue, uint64(k.offset), int(k.size))
		dst = append(append(f.append(dst, prev, int(k.size)), a...), b...)
		c.stats.BytesSent += uint64(len(dst) - before)
		if o.served != c {
			o.served, o.turnBytes = c, 0
		}
		together := !c.mode.reliable() && !k.part.last() && o.turnBytes < 3*chunkSize
		l.noteSent(c, n, prev)
		o.turnBytes += len(dst) - before
		if o.turnBytes >= chunkSize && !together {
			o.turn++
			o.turnBytes = 0
		}
		prev = f
	}
}

// noteSent records that chunk n is in the packet being written, after frame prev.
func (l *Link) noteSent(c *channel, n uint64, prev frame) {
	k, h := c.chunks.At(n), &l.history
	next := inFlight
	if k.part == 0 && k.size <= c.repeatSize && l.now-h.lossAt < repeatMemory && !l.control.draining {
		next = repeatable
	}
	switch k.state {
	case unsent:
		c.fresh++
	case missing:
		l.stats.Resends++
	default:
		l.stats.Repeats++
		next = inFlight
	}
	if !c.mode.reliable() {
		if k.part != 0 {
			c.longAt = l.now
		}
		l.out.setState(k, done)
		l.out.release(c)
		return
	}
	l.out.setState(k, next)
	k.at, k.packet = l.now, l.NextSequence()
	if next == repeatable {
		c.repeatFrom = min(c.repeatFrom, n)
	}
	if prev.valid && prev.channel == c.index && prev.number+1 == n {
		h.spans.At(h.spans.End-1).count++
	} else {
		h.spans.Push(span{first: n, count: 1, channel: c.index})
	}
}
