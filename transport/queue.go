package transport

import "sync"

// Queue is a bounded queue of datagrams, with which a carrier that delivers by
// callback can implement [Transport.Read]. When it is full the oldest datagram is
// dropped, since a game wants the newest. Its memory follows the longest backlog so
// far, and it is safe for concurrent use.
type Queue struct {
	mu      sync.Mutex
	filled  sync.Cond
	ring    []Datagram
	head, n int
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
	if q.n == q.limit {
		q.dropped++
		q.release()
	} else if q.n == len(q.ring) {
		grown := make([]Datagram, min(max(2*q.n, 4), q.limit))
		copy(grown[copy(grown, q.ring[q.head:]):], q.ring[:q.head])
		q.ring, q.head = grown, 0
	}
	var buffer []byte
	if last := len(q.spare) - 1; last >= 0 {
		buffer, q.spare = q.spare[last], q.spare[:last]
	} else {
		buffer = make([]byte, 0, MaxDatagram)
	}
	q.ring[(q.head+q.n)%len(q.ring)] = Datagram{addr, append(buffer, data...)}
	q.n++
	q.filled.Signal()
	return nil
}

func (q *Queue) release() {
	q.spare = append(q.spare, q.ring[q.head].Data[:0])
	q.head = (q.head + 1) % len(q.ring)
	q.n--
}

// Read is [Transport.Read]. After Close it still returns what was queued.
func (q *Queue) Read(batch []Datagram) (n int, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.n == 0 {
		if q.closed != nil {
			return 0, q.closed
		}
		q.filled.Wait()
	}
	for ; n < len(batch) && q.n > 0; n++ {
		oldest := q.ring[q.head]
		batch[n] = Datagram{oldest.Addr, append(batch[n].Data[:0], oldest.Data...)}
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
