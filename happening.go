package tickwire

import (
	"cmp"
	"slices"
)

// happeningKind is what came from outside the simulation. Recordings store the values.
type happeningKind uint8

const (
	happenedArrival   happeningKind = iota // body: who it is
	happenedLoad                           // the client has loaded
	happenedAway                           // it timed out
	happenedBack                           // number: 0, or after a reload 1 + the messages lost
	happenedResult                         // number: the job; body: its outcome
	happenedEvent                          // number: the declaration; body: the event
	happenedMessage                        // number: the declaration; body: the message
	happenedViolation                      // number: the kind; body: the detail
	happenedLeave                          // number: the reason; body: its text
	happeningKinds
)

// phase orders the kinds within a beat. A peer's comings and goings share one, so
// that they stay in the order in which they happened.
func (k happeningKind) phase() happeningKind { return max(k, happenedBack) }

// stay numbers a player's time in the room from its first hello, before the
// simulation has heard of it and given it a PeerID.
type stay uint32

type happening struct {
	kind       happeningKind
	stay       stay
	number     uint64
	start, end int
	run        func() // for a result or an event, unless it is from a recording

	turn uint32 // how many of this phase the same peer had before it
	rank uint64
}

// batch is the happenings of one beat.
type batch struct {
	list   []happening
	bodies []byte
	sorted bool
}

func (b *batch) body(h *happening) []byte { return b.bodies[h.start:h.end] }

// happenings collects the next beat's batch while the last one's is handled.
type happenings struct{ next, last batch }

func (q *happenings) add(kind happeningKind, from stay, number uint64, body []byte) {
	b := &q.next
	start := len(b.bodies)
	b.bodies = append(b.bodies, body...)
	b.list = append(b.list, happening{kind: kind, stay: from, number: number, start: start, end: len(b.bodies)})
}

func (q *happenings) addOutside(kind happeningKind, number uint64, body []byte, run func()) {
	q.add(kind, 0, number, body)
	q.next.list[len(q.next.list)-1].run = run
}

// take returns the waiting batch in an order that does not depend on how peers'
// packets interleaved: everyone's first, then everyone's second, and so on, with the
// peers shuffled by salt so that none always wins a tie.
func (q *happenings) take(salt uint64) *batch {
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
	slices.SortStableFunc(list, func(a, b happening) int {
		return cmp.Or(cmp.Compare(a.kind.phase(), b.kind.phase()), cmp.Compare(a.stay, b.stay))
	})
	for i := range list {
		h := &list[i]
		if i > 0 && h.stay == list[i-1].stay && h.kind.phase() == list[i-1].kind.phase() {
			h.turn = list[i-1].turn + 1
		}
		h.rank = mix(salt + uint64(h.stay))
	}
	slices.SortFunc(list, func(a, b happening) int {
		return cmp.Or(cmp.Compare(a.kind.phase(), b.kind.phase()), cmp.Compare(a.turn, b.turn), cmp.Compare(a.rank, b.rank))
	})
	return &q.last
}
