package server

import (
	"slices"

	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// backlog holds a client's messages until the room's limits let them through. Those that
// must keep their order share a queue, and no queue holds up another.
type backlog struct {
	queues   []*messageQueue
	messages int
	bytes    int
	flooding int // how many of the messages are
	arrivals uint64
	// fence is that of the last write that was taken from lane 0.
	fence uint64
}

// queueKey is an ordered channel or, for a message with no order to keep, its type.
type queueKey struct {
	channel int
	decl    *proto.Decl
}

type messageQueue struct {
	key     queueKey
	waiting []waitingMessage
	first   int // the oldest of them that has not been taken
	bodies  []byte
	// blocked says that its next message must wait on this update.
	blocked bool
	// fence is that of its next message, if that is a write which has had to wait.
	fence uint64
}

type waitingMessage struct {
	id         int
	arrival    uint64
	start, end int
	// flooding says that it came in excess of CommandRate.
	flooding bool
}

// keyFor returns the queue of a message that came on a channel. Its type is nil if unknown.
func keyFor(channel int, d *proto.Decl) queueKey {
	if proto.ChannelModes[channel] == link.ReliableOrdered || d == nil {
		return queueKey{channel: channel}
	}
	return queueKey{decl: d}
}

func (b *backlog) full() bool {
	return b.bytes >= link.DefaultQueueBytes || b.messages >= proto.MostHeldUp
}

func (b *backlog) add(key queueKey, m waitingMessage, body []byte) {
	i := slices.IndexFunc(b.queues, func(q *messageQueue) bool { return q.key == key })
	if i < 0 {
		i = len(b.queues)
		b.queues = append(b.queues, &messageQueue{key: key})
	}
	q := b.queues[i]
	q.compact()
	b.arrivals++
	b.messages++
	if m.flooding {
		b.flooding++
	}
	b.bytes += len(body)
	m.arrival = b.arrivals
	m.start, m.end = len(q.bodies), len(q.bodies)+len(body)
	q.bodies = append(q.bodies, body...)
	q.waiting = append(q.waiting, m)
}

// oldest returns the unblocked queue whose next message came first, or nil.
func (b *backlog) oldest() (oldest *messageQueue) {
	for _, q := range b.queues {
		if !q.blocked && q.first < len(q.waiting) && (oldest == nil || q.next().arrival < oldest.next().arrival) {
			oldest = q
		}
	}
	return oldest
}

// admitsWrite reports whether the write that is next in a queue may be taken. One on another
// lane waits for what came before it on lane 0, unless the backlog has no room left for that.
func (b *backlog) admitsWrite(q *messageQueue, r *schema.Reader) bool {
	m := q.next()
	r.Reset(q.bodies[m.start:m.end])
	header := proto.ReadWriteHeader(r)
	if header.Ordered {
		b.fence = header.Fence
	}
	q.fence = header.Fence
	return q.key.decl != nil || header.Fence <= b.fence || b.full()
}

// canAdvance reports whether some message waits only for time, and not for one that has yet to arrive.
func (b *backlog) canAdvance() bool {
	return slices.ContainsFunc(b.queues, func(q *messageQueue) bool {
		return q.first < len(q.waiting) && (q.fence <= b.fence || q.key.decl != nil)
	})
}

func (b *backlog) unblock() {
	for _, q := range b.queues {
		q.blocked = false
	}
}

// take removes a queue's next message. Its body is valid until the next add.
func (b *backlog) take(q *messageQueue) (body []byte) {
	m := q.next()
	body = q.bodies[m.start:m.end]
	q.first++
	q.fence = 0
	b.messages--
	if m.flooding {
		b.flooding--
	}
	b.bytes -= len(body)
	const keptBytes = 4 << 10
	if q.first == len(q.waiting) && cap(q.bodies) > keptBytes {
		*q = messageQueue{key: q.key}
	}
	return body
}

func (q *messageQueue) next() waitingMessage { return q.waiting[q.first] }

// compact reuses the space of the messages that were taken, once it is half of the whole.
func (q *messageQueue) compact() {
	taken := len(q.bodies)
	if q.first < len(q.waiting) {
		taken = q.next().start
	}
	if q.first == 0 || 2*q.first < len(q.waiting) && 2*taken <= len(q.bodies) {
		return
	}
	q.bodies = slices.Delete(q.bodies, 0, taken)
	q.waiting = slices.Delete(q.waiting, 0, q.first)
	q.first = 0
	for i := range q.waiting {
		q.waiting[i].start -= taken
		q.waiting[i].end -= taken
	}
}
