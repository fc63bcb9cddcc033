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
	if len(q.List) == cap(q.List) {
		q.grow()
	}
	m := Extend(&q.List)
	m.Channel, m.Body = channel, append(m.Body[:0], body...)
	q.Bytes += len(body) + QueuedOverhead
	return m
}

// grow gives each new place room for a small message, so that a burst allocates only a few times.
func (q *HeldMessages) grow() {
	const fewest, bodyBytes, refs = 8, 32, 2
	q.List = slices.Grow(q.List, max(len(q.List), fewest))
	places := q.List[len(q.List):cap(q.List)]
	storage := make([]struct {
		body [bodyBytes]byte
		refs [refs]uint64
	}, len(places))
	for i := range places {
		places[i].Body, places[i].Refs = storage[i].body[:0], storage[i].refs[:0]
	}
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
