package sim

import (
	"container/heap"
	"time"
)

// timer is something that can be scheduled, again and again, without allocating.
type timer struct {
	run   func()
	at    time.Duration
	order uint64 // breaks ties: first set, first run
	// place is one more than its index in the heap, or zero if it is not set.
	place int
}

// timers is a heap, with the next to run on top.
type timers []*timer

func (h timers) Len() int { return len(h) }

func (h timers) Less(i, j int) bool {
	return h[i].at < h[j].at || h[i].at == h[j].at && h[i].order < h[j].order
}

func (h timers) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place, h[j].place = i+1, j+1
}

func (h *timers) Push(t any) {
	*h = append(*h, t.(*timer))
	t.(*timer).place = len(*h)
}

func (h *timers) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	t.place = 0
	(*h)[last] = nil
	*h = (*h)[:last]
	return t
}

// schedule is a virtual clock, and the timers set on it.
type schedule struct {
	now  time.Duration
	made uint64
	heap timers
}

// set makes t run at a time, or now if that has passed, in place of any other.
func (s *schedule) set(t *timer, at time.Duration) {
	s.made++
	t.at, t.order = max(at, s.now), s.made
	if t.place == 0 {
		heap.Push(&s.heap, t)
	} else {
		heap.Fix(&s.heap, t.place-1)
	}
}

// hasten is set, unless t is to run by then anyway.
func (s *schedule) hasten(t *timer, at time.Duration) {
	if t.place == 0 || max(at, s.now) < t.at {
		s.set(t, at)
	}
}

func (s *schedule) cancel(t *timer) {
	if t.place != 0 {
		heap.Remove(&s.heap, t.place-1)
	}
}

// step runs the next timer if it is due by limit. Otherwise the clock moves to
// limit, and step reports false.
func (s *schedule) step(limit time.Duration) bool {
	if len(s.heap) == 0 || s.heap[0].at > limit {
		s.now = max(s.now, limit)
		return false
	}
	next := heap.Pop(&s.heap).(*timer)
	s.now = next.at
	next.run()
	return true
}
