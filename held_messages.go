package tickwire

import "slices"

// heldMessages holds messages in order, while they wait for the state that goes with them.
type heldMessages struct {
	list  []heldMessage
	bytes int
}

type heldMessage struct {
	channel int
	body    []byte
	// These are for the server.
	decl  *declaration
	names []uint64
}

const (
	// queuedOverhead is what a message counts as, beyond its body.
	queuedOverhead = 32
	// A queue keeps up to keptMessages buffers of up to keptBytes for reuse.
	keptMessages = 1024
	keptBytes    = 4 << 10
)

// add returns the new last message, which has a copy of the body.
func (q *heldMessages) add(channel int, body []byte) *heldMessage {
	m := extend(&q.list)
	m.channel, m.body = channel, append(m.body[:0], body...)
	q.bytes += len(body) + queuedOverhead
	return m
}

// drain offers the messages in order, and keeps those that are not taken. One that is kept
// holds up the rest of an ordered channel, and nothing else.
func (q *heldMessages) drain(take func(*heldMessage) bool) {
	var blocked [channelCount]bool
	kept := 0
	for i := range q.list {
		m := &q.list[i]
		if blocked[m.channel] || !take(m) {
			blocked[m.channel] = m.channel != channelUnordered
			q.list[kept], q.list[i] = q.list[i], q.list[kept]
			kept++
			continue
		}
		q.bytes -= len(m.body) + queuedOverhead
		if cap(m.body) > keptBytes {
			m.body = nil
		}
	}
	if q.list = q.list[:kept]; cap(q.list) > max(keptMessages, 4*kept) {
		q.list = slices.Clone(q.list)
	}
}
