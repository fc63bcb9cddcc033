package world

import (
	"container/heap"
	"math"
	"time"

	"github.com/tickwire/tickwire/internal/proto"
)

// Timer is a function that a world will run, or an event that it will emit.
type Timer struct {
	World *World
	run   func()
	// event and value take the place of run. value is a *packedEvent, or until a hash or a save
	// needs one, it may point at a flat event itself.
	event *proto.Decl
	value any
	// delay is the ticks that it was set for, or minus the tick.
	delay, due, period float64
	order              uint64
	index              int // in the heap, or -1
	fromSetUp          bool
}

// packedEvent is an event as pack encoded it, and the hash of that with its name.
type packedEvent struct {
	payload []byte
	sum     uint64
}

func newPackedEvent(d *proto.Decl, payload []byte) *packedEvent {
	return &packedEvent{payload, hashBytes(0, append([]byte(d.Name), payload...))}
}

type timers struct {
	heap timerHeap
	made uint64
	// setUp has those that set-up made, in order, if the world can be saved.
	setUp []*Timer
	// unused is for flat events, which a game may set on every hit. They are made several at once.
	unused []Timer
}

// NewTimer returns a timer for a function. After or At must follow.
func (w *World) NewTimer(run func()) *Timer {
	if !w.settingUp() {
		w.RefuseClosure("a timer's function", "use the After, Every or At of an Event, or make the timer in set-up")
	}
	return &Timer{World: w, run: run}
}

// TimerBatch is how many of an event's timers to allocate at once. They are freed together.
func TimerBatch(d *proto.Decl) int {
	if d.Flat && d.Payload.Size() <= 256 {
		return 16
	}
	return 1
}

// NewEventTimer is NewTimer for a copy of the event that a pointer points at. It may keep the pointer.
func (w *World) NewEventTimer(d *proto.Decl, pointer any) *Timer {
	w.Part(d)
	if !d.Flat {
		return w.eventTimer(d, w.pack(d.Name, pointer))
	}
	if len(w.timers.unused) == 0 {
		w.timers.unused = make([]Timer, TimerBatch(d))
	}
	t := &w.timers.unused[0]
	w.timers.unused = w.timers.unused[1:]
	t.World, t.event, t.value = w, d, pointer
	return t
}

func (w *World) eventTimer(d *proto.Decl, payload []byte) *Timer {
	return &Timer{World: w, event: d, value: newPackedEvent(d, payload)}
}

// packed returns the timer's event, which is zero for a function.
func (t *Timer) packed() packedEvent {
	if t.event == nil {
		return packedEvent{}
	}
	packed, ok := t.value.(*packedEvent)
	if !ok {
		packed = newPackedEvent(t.event, t.World.pack(t.event.Name, t.value))
		t.value = packed
	}
	return *packed
}

// After sets it for the first tick at least d from now, and with repeat each d after.
func (t *Timer) After(d time.Duration, repeat bool) *Timer {
	t.delay = max(d.Seconds()*float64(t.World.TickRate), 1)
	if repeat {
		t.period = t.delay
	}
	return t.World.schedule(t)
}

// At sets it for a tick, or for the next if that is not in the future.
func (t *Timer) At(tick uint64) *Timer {
	t.delay = -float64(tick)
	return t.World.schedule(t)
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
	if w.Saving && w.settingUp() {
		t.fromSetUp, w.timers.setUp = true, append(w.timers.setUp, t)
	}
	w.start(t)
	return t
}

func (w *World) start(t *Timer) {
	t.due = float64(w.Tick) + t.delay
	if t.delay <= 0 {
		t.due = max(-t.delay, float64(w.Tick+1))
	}
	w.timers.made++
	t.order = w.timers.made
	heap.Push(&w.timers.heap, t)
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
		switch value := t.value.(type) {
		case nil:
			t.run()
		case *packedEvent:
			w.emitPacked(t.event, value.payload)
		default:
			w.emitCopy(t.event, value)
		}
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
