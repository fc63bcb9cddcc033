package world

import (
	"container/heap"
	"math"
	"time"
)

// Timer is a function that a world will run.
type Timer struct {
	World  *World
	run    func()
	due    float64
	period float64
	order  uint64
	index  int // in the heap, or -1
}

type timers struct {
	heap timerHeap
	made uint64
}

// After runs a function on the first tick at least d from now, and with repeat each d after.
func (w *World) After(d time.Duration, repeat bool, run func()) *Timer {
	ticks := max(d.Seconds()*float64(w.TickRate), 1)
	t := &Timer{run: run, due: float64(w.Tick) + ticks}
	if repeat {
		t.period = ticks
	}
	return w.schedule(t)
}

// At runs a function on a tick, or on the next if that is not in the future.
func (w *World) At(tick uint64, run func()) *Timer {
	return w.schedule(&Timer{run: run, due: float64(max(tick, w.Tick+1))})
}

// Due returns the tick on which the timer next runs, or last ran.
func (t *Timer) Due() uint64 { return uint64(math.Ceil(t.due - 1e-3)) } // forgives the rounding of time.Second / 60

// Stop cancels the timer, unless it has finished.
func (t *Timer) Stop() {
	if t.index >= 0 {
		t.World.Fence.Check()
		heap.Remove(&t.World.timers.heap, t.index)
	}
}

func (w *World) schedule(t *Timer) *Timer {
	w.timers.made++
	t.World, t.order = w, w.timers.made
	heap.Push(&w.timers.heap, t)
	return t
}

func (w *World) runTimers() {
	for queue := &w.timers.heap; len(*queue) > 0 && (*queue)[0].Due() <= w.Tick; {
		t := (*queue)[0]
		if t.period == 0 {
			t.Stop()
		} else {
			t.due += t.period
			heap.Fix(queue, 0)
		}
		t.run()
		w.deliverEvents()
	}
}

// timerHeap is a heap, soonest first, and then in the order of making.
type timerHeap []*Timer

func (q timerHeap) Len() int { return len(q) }

func (q timerHeap) Less(i, j int) bool {
	if a, b := q[i].Due(), q[j].Due(); a != b {
		return a < b
	}
	return q[i].order < q[j].order
}

func (q timerHeap) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index, q[j].index = i, j
}

func (q *timerHeap) Push(x any) {
	t := x.(*Timer)
	t.index = len(*q)
	*q = append(*q, t)
}

func (q *timerHeap) Pop() any {
	last := len(*q) - 1
	t := (*q)[last]
	(*q)[last], t.index = nil, -1
	*q = (*q)[:last]
	return t
}
