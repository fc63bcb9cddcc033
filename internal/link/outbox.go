package link

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/ring"
)

const (
	// minMessageCost is what a shorter message counts as, for its bookkeeping.
	minMessageCost = 32
	// An unreliable message is dropped after waiting staleAfter, or up to
	// staleBehindLong while its channel is busy with long messages.
	staleAfter      = 500 * time.Millisecond
	staleBehindLong = 3 * time.Second
	// While the path loses packets, a reliable message of up to repeatSize goes out
	// a second time without waiting to hear of its loss.
	repeatSize, thriftyRepeatSize = 200, 16
)

type chunkState uint8

const (
	unsent chunkState = iota
	inFlight
	repeatable // in flight, and due for an early repeat
	missing
	done
)

type chunk struct {
	at     time.Duration // when it last left; before that, when an unreliable one was queued
	packet uint64        // the last that carried it
	offset uint32        // the low bits of its place in sendQueue.data
	size   uint16
	part   part
	state  chunkState
}

func (k *chunk) cost() int {
	if k.part == 0 {
		return max(int(k.size), minMessageCost)
	}
	return int(k.size)
}

// sendQueue is one channel's outgoing chunks. They are freed a whole message at a
// time, in order, which also bounds what the receiver has to hold.
type sendQueue struct {
	chunks    ring.Ring[chunk]
	data      ring.Ring[byte]
	queued    int
	active    bool
	delivered uint64 // messages

	oldest uint64 // the first that is not done
	fresh  uint64 // the first that is unsent
	// No chunk before these is missing, or repeatable.
	missingFrom, repeatFrom uint64
	longAt                  time.Duration // when part of a long message last left
}

func (q *sendQueue) init() {
	q.chunks.Restart(firstChunk)
	q.oldest, q.fresh, q.longAt = firstChunk, firstChunk, never
}

// seek moves a cursor to the next sent chunk in a state, and reports whether there is one.
func (q *sendQueue) seek(cursor *uint64, state chunkState) bool {
	for *cursor = max(*cursor, q.oldest); *cursor < q.fresh; *cursor++ {
		if q.chunks.At(*cursor).state == state {
			return true
		}
	}
	return false
}

// due returns the chunk that most needs sending, within a window of bytes in flight.
func (q *sendQueue) due(window int64) (n uint64, ok bool) {
	if q.seek(&q.missingFrom, missing) {
		return q.missingFrom, true
	}
	if q.fresh >= min(q.chunks.End, q.oldest+chunkWindow) {
		return 0, false
	}
	return q.fresh, int64(q.chunks.At(q.fresh).offset-q.chunks.At(q.oldest).offset) < window
}

// outbox is the send queues of all channels.
type outbox struct {
	active  []*channel // those with something queued
	turn    int
	queued  int // bytes, against Config.QueueBytes
	waiting int // bytes that are unsent or missing, with their frames
	unacked int
	// served has had turnBytes of its turn, which on a slow link lasts for several packets.
	served    *channel
	turnBytes int
}

// room keeps the last sixteenth of the queue for channels that hold little, so
// that one flooded channel cannot shut out the rest.
func (o *outbox) room(held, limit int) int {
	if held > limit/64 {
		limit -= limit / 16
	}
	return limit - o.queued
}

func (o *outbox) add(c *channel, msg []byte) {
	offset := uint32(c.data.End)
	ring.PushAll(&c.data.Queue, msg)
	for from := 0; from == 0 || from < len(msg); from += chunkSize {
		size := min(len(msg)-from, chunkSize)
		k := chunk{at: never, offset: offset + uint32(from), size: uint16(size)}
		k.part = part(flag(from > 0, tagNotFirst) | flag(from+size < len(msg), tagNotLast))
		c.chunks.Push(k)
		c.queued += k.cost()
		o.queued += k.cost()
		o.waiting += size + maxFrameHeader
	}
	if c.mode.reliable() {
		o.unacked++
	}
	if !c.active {
		c.active = true
		o.active = append(o.active, c)
	}
}

func (o *outbox) setState(k *chunk, state chunkState) {
	if k.state == unsent || k.state == missing {
		o.waiting -= int(k.size) + maxFrameHeader
	}
	if k.state = state; state == missing {
		o.waiting += int(k.size) + maxFrameHeader
	}
}

// settle applies the outcome of a packet to chunks that it carried.
func (o *outbox) settle(c *channel, s span, packet uint64, arrived bool) {
	for n := max(s.first, c.oldest); n < s.first+uint64(s.count); n++ {
		if k := c.chunks.At(n); arrived {
			o.setState(k, done)
		} else if k.packet == packet && k.state != done {
			o.setState(k, missing)
			c.missingFrom = min(c.missingFrom, n)
		}
	}
	o.release(c)
}

// release frees the messages at the front of a queue that are done.
func (o *outbox) release(c *channel) {
	for c.oldest < c.fresh && c.chunks.At(c.oldest).state == done {
		last := c.chunks.At(c.oldest).part.last()
		if c.oldest++; !last {
			continue
		}
		for ; c.chunks.Start < c.oldest; c.chunks.Start++ {
			k := c.chunks.Front()
			c.data.Start += uint64(k.size)
			c.queued -= k.cost()
			o.queued -= k.cost()
		}
		if c.mode.reliable() {
			o.unacked--
			c.delivered++
		}
	}
}

// expire drops unreliable messages that have waited too long, and counts them. It
// also takes empty channels off the active list.
func (o *outbox) expire(now time.Duration) (expired uint64) {
	for i := len(o.active) - 1; i >= 0; i-- {
		c := o.active[i]
		if !c.mode.reliable() {
			expired += o.expireChannel(c, now)
		}
		if c.active = c.chunks.Len() > 0; !c.active {
			o.active = slices.Delete(o.active, i, i+1)
			if i < o.turn {
				o.turn--
			}
		}
	}
	return expired
}

func (o *outbox) expireChannel(c *channel, now time.Duration) (expired uint64) {
	// Send does not know the time, so messages are dated here.
	for n := c.chunks.End; n > c.fresh && c.chunks.At(n-1).at == never; n-- {
		c.chunks.At(n - 1).at = now
	}
	for c.fresh < c.chunks.End {
		k := c.chunks.At(c.fresh)
		if !k.part.first() || now-max(k.at, c.longAt) <= staleAfter && now-k.at <= staleBehindLong {
			break
		}
		for last := false; !last; c.fresh++ {
			k = c.chunks.At(c.fresh)
			o.setState(k, done)
			last = k.part.last()
		}
		expired++
	}
	o.release(c)
	return expired
}
