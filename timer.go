package tickwire

import (
	"container/heap"
	"math"
	"time"
)

// Timer is a function that a room will run. Timers count ticks, so they obey the
// time scale and stand still in a pause.
type Timer struct {
	room   *Room
	run    func()
	due    float64
	period float64
	order  uint64
	index  int // in the queue, or -1
}

// After runs a function once, on the first tick at least d from now.
func (r *Room) After(d time.Duration, run func()) *Timer {
	r.fence.Check()
	return r.addTimer(d, false, run)
}

// Every runs a function each d, and at most once a tick.
func (r *Room) Every(d time.Duration, run func()) *Timer {
	r.fence.Check()
	return r.addTimer(d, true, run)
}

// At runs a function once, on the given tick, or on the next if that is not in the
// future. It follows any change of control that was set for the same tick.
func (r *Room) At(tick uint64, run func()) *Timer {
	r.fence.Check()
	return r.schedule(&Timer{run: run, due: float64(max(tick, r.tick+1))})
}

// Due returns the tick on which the timer next runs, or last ran. To show a countdown,
// replicate it and give it to [Client.Until].
func (t *Timer) Due() uint64 { return uint64(math.Ceil(t.due - 1e-3)) } // forgives the rounding of time.Second / 60

// Stop cancels the timer. It does nothing to one that is nil or finished.
func (t *Timer) Stop() {
	if t != nil && t.index >= 0 {
		t.room.fence.Check()
		heap.Remove(&t.room.timers, t.index)
	}
}

func (r *Room) addTimer(d time.Duration, repeat bool, run func()) *Timer {
	ticks := max(d.Seconds()*float64(r.config.TickRate), 1)
	t := &Timer{run: run, due: float64(r.tick) + ticks}
	if repeat {
		t.period = ticks
	}
	return r.schedule(t)
}

func (r *Room) schedule(t *Timer) *Timer {
	r.lastTimer++
	t.room, t.order = r, r.lastTimer
	heap.Push(&r.timers, t)
	return t
}

func (r *Room) runTimers() {
	for len(r.timers) > 0 && r.timers[0].Due() <= r.tick {
		t := r.timers[0]
		if t.period == 0 {
			t.Stop()
		} else {
			t.due += t.period
			heap.Fix(&r.timers, 0)
		}
		t.run()
		r.deliverEvents()
	}
}

// timerQueue is a heap, soonest first, and then in the order of making.
type timerQueue []*Timer

func (q timerQueue) Len() int { return len(q) }

func (q timerQueue) Less(i, j int) bool {
	if a, b := q[i].Due(), q[j].Due(); a != b {
		return a < b
	}
	return q[i].order < q[j].order
}

func (q timerQueue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index, q[j].index = i, j
}

func (q *timerQueue) Push(x any) {
	t := x.(*Timer)
	t.index = len(*q)
	*q = append(*q, t)
}

func (q *timerQueue) Pop() any {
	last := len(*q) - 1
	t := (*q)[last]
	(*q)[last], t.index = nil, -1
	*q = (*q)[:last]
	return t
}
