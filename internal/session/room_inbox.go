package session

import (
	"sync"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

const (
	// sessionQuota is the most packets of one session that wait for a room, so a
	// flood costs only its sender.
	sessionQuota = 256
	// maxBacklog is how many other events may wait before a room takes no more
	// joins, resumes or calls.
	maxBacklog = 8192
	// keptBytes is the most buffer that a batch holds on to after a burst.
	keptBytes = 1 << 20
)

// seat is a room's hold on a session.
type seat struct {
	session *session
	tenure  uint32
}

// notice is any event but a packet.
type notice struct {
	drive.Event
	seat seat
	// after is how many of the batch's packets came before it.
	after int
}

type arrival struct {
	from drive.ID
	at   time.Duration
	end  int
}

// batch is what arrived between two steps of a room.
type batch struct {
	notices  []notice
	arrivals []arrival
	bytes    []byte
}

func (b *batch) reset() {
	if cap(b.bytes) > keptBytes && len(b.bytes) < keptBytes/4 {
		*b = batch{}
	}
	clear(b.notices)
	b.notices, b.arrivals, b.bytes = b.notices[:0], b.arrivals[:0], b.bytes[:0]
}

// quota counts one session's packets in one batch.
type quota struct {
	round uint64
	used  int
}

// roomInbox carries events from any goroutine to a room's.
type roomInbox struct {
	mu      sync.Mutex
	filling batch
	round   uint64
	wake    func()
	stop    *drive.Goodbye
}

func (in *roomInbox) setWake(wake func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.wake = wake
}

func (in *roomInbox) wakeRoom() {
	if in.wake != nil {
		in.wake()
	}
}

func (in *roomInbox) nudge() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.wakeRoom()
}

func (in *roomInbox) post(n notice) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.stop != nil {
		return false
	}
	n.after = len(in.filling.arrivals)
	in.filling.notices = append(in.filling.notices, n)
	in.wakeRoom()
	return true
}

// postPacket reports false if the session is over its quota.
func (in *roomInbox) postPacket(q *quota, from drive.ID, at time.Duration, payload []byte) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if q.round != in.round {
		*q = quota{round: in.round}
	}
	if q.used == sessionQuota {
		return false
	}
	b := &in.filling
	b.bytes = append(b.bytes, payload...)
	b.arrivals = append(b.arrivals, arrival{from, at, len(b.bytes)})
	q.used++
	return true
}

func (in *roomInbox) backlogged() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return len(in.filling.notices) >= maxBacklog
}

func (in *roomInbox) requestStop(why drive.Goodbye) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.stop = &why
	in.wakeRoom()
}

// swap trades a finished batch for the waiting one. If stop is set, it is the last.
func (in *roomInbox) swap(b *batch) (stop *drive.Goodbye) {
	b.reset()
	in.mu.Lock()
	defer in.mu.Unlock()
	*b, in.filling = in.filling, *b
	in.round++
	return in.stop
}
