package proto

import "slices"

// HeldMessages holds messages in order, while they wait for the state that goes with them.
type HeldMessages struct {
	List  []HeldMessage
	Bytes int
}

// HeldMessage is one that waits.
type HeldMessage struct {
	Channel int
	Body    []byte
	// These are for the server.
	Decl   *Decl
	Refs   []uint64
	Serial uint64
}

const (
	// QueuedOverhead is what a message counts as, beyond its body.
	QueuedOverhead = 32
	// KeptBytes is the largest buffer that is kept for reuse, and a queue keeps keptMessages of them.
	KeptBytes    = 4 << 10
	keptMessages = 1024
)

// Add returns the new last message, which has a copy of the body.
func (q *HeldMessages) Add(channel int, body []byte) *HeldMessage {
	m := Extend(&q.List)
	m.Channel, m.Body = channel, append(m.Body[:0], body...)
	q.Bytes += len(body) + QueuedOverhead
	return m
}

// Drain offers the messages in order, and keeps those that are not taken. One that is kept
// holds up the rest of an ordered channel, and nothing else.
func (q *HeldMessages) Drain(take func(*HeldMessage) bool) {
	var blocked [ChannelCount]bool
	kept := 0
	for i := range q.List {
		m := &q.List[i]
		if blocked[m.Channel] || !take(m) {
			blocked[m.Channel] = m.Channel != ChannelUnordered
			q.List[kept], q.List[i] = q.List[i], q.List[kept]
			kept++
			continue
		}
		q.Bytes -= len(m.Body) + QueuedOverhead
		if cap(m.Body) > KeptBytes {
			m.Body = nil
		}
	}
	if q.List = q.List[:kept]; cap(q.List) > max(keptMessages, 4*kept) {
		q.List = slices.Clone(q.List)
	}
}
