package sim

import "time"

// timer is something that can be scheduled, again and again, without allocating.
type timer struct {
	run func()
	// place is one more than its index in the heap, or zero if it is not set.
	place int
}

type appointment struct {
	at    time.Duration
	order uint64 // breaks ties: first set, first run
	timer *timer
}

func (a appointment) before(b appointment) bool {
	return a.at < b.at || a.at == b.at && a.order < b.order
}

// schedule is a virtual clock, and a binary heap of the timers set on it.
type schedule struct {
	now  time.Duration
	made uint64
	heap []appointment
}

// set makes t run at a time, or now if that has passed, in place of any other.
func (s *schedule) set(t *timer, at time.Duration) {
	if t.place == 0 {
		s.heap = append(s.heap, appointment{})
		t.place = len(s.heap)
	}
	s.made++
	s.settle(t.place-1, appointment{max(at, s.now), s.made, t})
}

// hasten is set, unless t is to run by then anyway.
func (s *schedule) hasten(t *timer, at time.Duration) {
	if t.place == 0 || max(at, s.now) < s.heap[t.place-1].at {
		s.set(t, at)
	}
}

func (s *schedule) cancel(t *timer) {
	if t.place == 0 {
		return
	}
	hole, end := t.place-1, len(s.heap)-1
	last := s.heap[end]
	t.place, s.heap[end], s.heap = 0, appointment{}, s.heap[:end]
	if hole < end {
		s.settle(hole, last)
	}
}

// settle moves a hole up or down to where a belongs, and puts a there.
func (s *schedule) settle(hole int, a appointment) {
	for hole > 0 && a.before(s.heap[(hole-1)/2]) {
		s.put(hole, s.heap[(hole-1)/2])
		hole = (hole - 1) / 2
	}
	for child := 2*hole + 1; child < len(s.heap); hole, child = child, 2*child+1 {
		if child+1 < len(s.heap) && s.heap[child+1].before(s.heap[child]) {
			child++
		}
		if !s.heap[child].before(a) {
			break
		}
		s.put(hole, s.heap[child])
	}
	s.put(hole, a)
}

func (s *schedule) put(i int, a appointment) { s.heap[i], a.timer.place = a, i+1 }

// step runs the next timer if it is due by limit. Otherwise the clock moves to
// limit, and step reports false.
func (s *schedule) step(limit time.Duration) bool {
	if len(s.heap) == 0 || s.heap[0].at > limit {
		s.now = max(s.now, limit)
		return false
	}
	next := s.heap[0]
	s.cancel(next.timer)
	s.now = next.at
	next.timer.run()
	return true
}
