package transport

import (
	"sync"

	"github.com/tickwire/tickwire/internal/ring"
)

// Queue is a bounded queue of datagrams, with which a carrier that delivers by
// callback can implement [Transport.Read]. When it is full the oldest datagram is
// dropped, since a game wants the newest. Its memory follows the longest backlog so
// far, and it is safe for concurrent use.
type Queue struct {
	mu      sync.Mutex
	filled  sync.Cond
	waiting ring.Ring[Datagram]
	limit   int
	spare   [][]byte
	closed  error
	dropped uint64
}

// NewQueue returns a queue that holds up to limit datagrams.
func NewQueue(limit int) *Queue {
	q := &Queue{limit: max(limit, 1)}
	q.filled.L = &q.mu
	return q
}

// Push copies a datagram in. It returns ErrDropped for one above MaxDatagram, and the
// closing error after Close.
func (q *Queue) Push(addr Addr, data []byte) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed != nil {
		return q.closed
	}
	if len(data) > MaxDatagram {
		q.dropped++
		return ErrDropped
	}
	if q.waiting.Len() == q.limit {
		q.dropped++
		q.release()
	}
	var buffer []byte
	if last := len(q.spare) - 1; last >= 0 {
		buffer, q.spare = q.spare[last], q.spare[:last]
	} else {
		buffer = make([]byte, 0, MaxDatagram)
	}
	q.waiting.Push(Datagram{Addr: addr, Data: append(buffer, data...)})
	q.filled.Signal()
	return nil
}

func (q *Queue) release() { q.spare = append(q.spare, q.waiting.Pop().Data[:0]) }

// Read is [Transport.Read]. After Close it still returns what was queued.
func (q *Queue) Read(batch []Datagram) (n int, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.waiting.Len() == 0 {
		if q.closed != nil {
			return 0, q.closed
		}
		q.filled.Wait()
	}
	for ; n < len(batch) && q.waiting.Len() > 0; n++ {
		oldest := q.waiting.Front()
		batch[n] = Datagram{Addr: oldest.Addr, Data: append(batch[n].Data[:0], oldest.Data...)}
		q.release()
	}
	return n, nil
}

// Close ends the queue. The error that Read then returns is ErrClosed, and also wraps
// cause unless that is nil. Only the first call has an effect.
func (q *Queue) Close(cause error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.closed != nil:
	case cause == nil:
		q.closed = ErrClosed
	default:
		q.closed = closedError{cause}
	}
	q.filled.Broadcast()
}

// Dropped counts the datagrams that were too large or were pushed out.
func (q *Queue) Dropped() uint64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.dropped
}

type closedError struct{ error }

func (e closedError) Unwrap() []error { return []error{e.error, ErrClosed} }
