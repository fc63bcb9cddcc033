package world

import (
	"cmp"
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
)

// SimKind is what came from outside the simulation. Recordings store the values.
type SimKind uint8

// The kinds of simulation event, with what each has for a number and a body.
const (
	SimArrival      SimKind = iota // body: an Arrival
	SimLoad                        // the client has loaded
	SimAway                        // it timed out
	SimBack                        // number: 0, or after a reload 1 + the messages lost
	simResult                      // number: the job; body: its outcome
	simOutsideEvent                // number: the declaration; body: the event
	SimMessage                     // number: the declaration; body: the message
	SimViolation                   // number: the kind; body: the detail
	SimLeave                       // number: the reason; body: its text
	simRestored                    // number: twice the tick, plus 1 if the room went back to it
	simSaved                       // body: the save's name, and any error
	SimContinue                    // its client has followed the room to this process
	SimUndone                      // body: the messages that its client found undone
	SimRoles                       // number: those of a player who has returned to a saved game
	simKinds
)

// phase orders the kinds within an update. A peer's comings and goings share one, so
// that they stay in the order in which they happened.
func (k SimKind) phase() int {
	switch k {
	case simRestored:
		return -1
	case simSaved, SimContinue, SimUndone, SimRoles:
		return int(SimBack)
	}
	return int(max(k, SimBack))
}

// ConnectionID numbers a player's time in the room from its first hello, before the
// simulation has heard of it and given it a PeerID.
type ConnectionID uint32

type simEvent struct {
	kind       SimKind
	from       ConnectionID
	number     uint64
	start, end int
	run        func() // for a result or an outside event, unless it is from a recording

	turn uint32 // how many of this phase the same peer had before it
	rank uint64
}

// batch is the simulation events of one update.
type batch struct {
	list   []simEvent
	bodies []byte
	sorted bool
}

func (b *batch) body(e *simEvent) []byte { return b.bodies[e.start:e.end] }

// simQueue collects the next update's batch while the last one's is handled.
type simQueue struct{ next, last batch }

// Enqueue adds a simulation event for the next Update. It copies the body.
func (w *World) Enqueue(kind SimKind, from ConnectionID, number uint64, body []byte) {
	b := &w.queue.next
	start := len(b.bodies)
	b.bodies = append(b.bodies, body...)
	b.list = append(b.list, simEvent{kind: kind, from: from, number: number, start: start, end: len(b.bodies)})
}

// enqueueOutside adds a result or an event, and records the value that pointer points at.
func (w *World) enqueueOutside(kind SimKind, number uint64, pointer any, run func()) {
	w.Enqueue(kind, 0, number, w.recordable(pointer))
	w.queue.next.list[len(w.queue.next.list)-1].run = run
}

// take returns the waiting batch in an order that does not depend on how peers'
// packets interleaved: everyone's first, then everyone's second, and so on, with the
// peers shuffled by salt so that none always wins a tie.
func (q *simQueue) take(salt uint64) *batch {
	clear(q.last.list)
	const keptBytes = 64 << 10
	if cap(q.last.bodies) > keptBytes {
		q.last.bodies = nil
	}
	q.last, q.next = q.next, batch{list: q.last.list[:0], bodies: q.last.bodies[:0]}
	list := q.last.list
	if len(list) < 2 || q.last.sorted {
		return &q.last
	}
	slices.SortStableFunc(list, func(a, b simEvent) int {
		return cmp.Or(cmp.Compare(a.kind.phase(), b.kind.phase()), cmp.Compare(a.from, b.from))
	})
	for i := range list {
		e := &list[i]
		if i > 0 && e.from == list[i-1].from && e.kind.phase() == list[i-1].kind.phase() {
			e.turn = list[i-1].turn + 1
		}
		e.rank = proto.Mix(salt + uint64(e.from))
	}
	slices.SortFunc(list, func(a, b simEvent) int {
		return cmp.Or(cmp.Compare(a.kind.phase(), b.kind.phase()), cmp.Compare(a.turn, b.turn), cmp.Compare(a.rank, b.rank))
	})
	return &q.last
}
