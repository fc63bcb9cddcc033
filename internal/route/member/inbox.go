package member

import (
	"sync"

	"github.com/tickwire/tickwire/internal/drive"
)

const (
	// inboxPackets is how many packets wait for a core, from all of its peers.
	inboxPackets = 2048
	// inboxOthers is how many other events may wait before the mesh gives up on its core.
	inboxOthers = 16384
)

// inbox queues events for one reader. Past its limit the oldest packet goes. Other
// events never do; they wait in a queue of their own and keep their place in line.
type inbox struct {
	mu      sync.Mutex
	packets []entry // a ring whose entries keep their buffers
	head, n int
	others  []entry
	serial  uint64
	lent    []byte // the payload that the reader has
	dropped uint64
}

type entry struct {
	drive.Event
	serial uint64
}

func (q *inbox) push(ev drive.Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.serial++
	if ev.Kind != drive.Packet {
		q.others = append(q.others, entry{ev, q.serial})
		return
	}
	switch q.n {
	case inboxPackets:
		q.head, q.n = (q.head+1)%q.n, q.n-1
		q.dropped++
	case len(q.packets):
		grown := make([]entry, min(max(2*q.n, 8), inboxPackets))
		copy(grown[copy(grown, q.packets[q.head:]):], q.packets[:q.head])
		q.packets, q.head = grown, 0
	}
	slot := &q.packets[(q.head+q.n)%len(q.packets)]
	buffer := slot.Payload[:0]
	if buffer == nil {
		buffer = make([]byte, 0, drive.MaxPayload)
	}
	ev.Payload = append(buffer, ev.Payload...)
	*slot = entry{ev, q.serial}
	q.n++
}

func (q *inbox) pop() (drive.Event, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.others) > 0 && (q.n == 0 || q.others[0].serial < q.packets[q.head].serial) {
		ev := q.others[0].Event
		q.others = q.others[1:]
		return ev, true
	}
	if q.n == 0 {
		return drive.Event{}, false
	}
	slot := &q.packets[q.head]
	ev := slot.Event
	slot.Payload, q.lent = q.lent, slot.Payload
	q.head, q.n = (q.head+1)%len(q.packets), q.n-1
	return ev, true
}

func (q *inbox) neglected() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.others) > inboxOthers
}

func (q *inbox) lost() uint64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.dropped
}
