package tickwire

import (
	"reflect"
	"time"

	"github.com/tickwire/tickwire/internal/outside"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// EventType is the handle on something that one part of a server tells the others.
type EventType[T any] struct{ decl *proto.Decl }

// Event declares an event, which never leaves the server, so T can be any type.
// Events let subsystems work together without importing each other.
func Event[T any](g *Game, name string) *EventType[T] {
	d := g.declare(proto.KindEvent, name, nil)
	d.Payload = reflect.TypeFor[T]()
	d.Flat = outside.IsFlat(d.Payload)
	d.NewQueue = func() proto.EventQueue { return new(eventQueue[T]) }
	return &EventType[T]{d}
}

// Handle adds a handler. Handlers run in the order of adding.
func (e *EventType[T]) Handle(r *Room, handle func(T)) {
	queue := r.core.Part(e.decl).(*eventQueue[T])
	queue.handlers = append(queue.handlers, handle)
}

// Emit queues an event. It is handled in the same tick, once the running handler or
// rule has finished. On a client it does nothing.
//
// An event from outside the room's own code waits for the next tick, and a recording
// keeps it.
func (e *EventType[T]) Emit(w World, event T) {
	switch queue, outside := w.scope().side.Event(e.decl); {
	case outside:
		e.post(w, event)
	case queue != nil:
		typed := queue.(*eventQueue[T])
		typed.pending = append(typed.pending, event)
	}
}

// After emits a copy of an event on the first tick at least d from now. Unlike [Room.After] it can
// be saved, so the event must be plain data. That may hold a *Peer, a *Seat, a *Timer or a [Reply].
func (e *EventType[T]) After(r *Room, d time.Duration, event T) *Timer {
	return asTimer(e.timer(r, event).After(d, false))
}

// Every is After, and again each d.
func (e *EventType[T]) Every(r *Room, d time.Duration, event T) *Timer {
	return asTimer(e.timer(r, event).After(d, true))
}

// At is After for a tick, or for the next if that is not in the future.
func (e *EventType[T]) At(r *Room, tick uint64, event T) *Timer {
	return asTimer(e.timer(r, event).At(tick))
}

func (e *EventType[T]) timer(r *Room, event T) *world.Timer {
	core := r.live()
	held := &core.Part(e.decl).(*eventQueue[T]).spare
	if len(*held) == 0 {
		*held = make([]T, world.TimerBatch(e.decl))
	}
	copied := &(*held)[0]
	*copied, *held = event, (*held)[1:]
	return core.NewEventTimer(e.decl, copied)
}

// WhenDurable emits a copy of an event once no crash can undo what the room has done so far, as for
// confirming a purchase. On a server with no store, that is in the next update. The event must be
// plain data, as for After.
//
// A crash can undo the update that handled the event, and the restored room then handles it again.
// A reply from the first time is in [Restore].Undone, though what it confirmed stands.
func (e *EventType[T]) WhenDurable(r *Room, event T) { r.live().EmitWhenDurable(e.decl, &event) }

// post is apart from Emit so that only an event from outside is moved to the heap.
func (e *EventType[T]) post(w World, event T) {
	w.scope().side.Post(e.decl, &event, func() { e.Emit(w, event) })
}

// eventQueue implements proto.EventQueue.
type eventQueue[T any] struct {
	handlers []func(T)
	pending  []T
	next     int
	spare    []T // for the copies that timers keep
}

func (q *eventQueue[T]) Handled() bool { return len(q.handlers) > 0 }

func (q *eventQueue[T]) DeliverOne(discard bool) {
	event := q.pending[q.next]
	if q.next++; q.next == len(q.pending) {
		clear(q.pending)
		q.pending, q.next = q.pending[:0], 0
	}
	if !discard {
		for _, handle := range q.handlers {
			handle(event)
		}
	}
}

func (q *eventQueue[T]) Add(pointer any) { q.pending = append(q.pending, *pointer.(*T)) }

func (q *eventQueue[T]) Replay(decode func(pointer any) error) error {
	var event T
	err := decode(&event)
	if err == nil {
		q.pending = append(q.pending, event)
	}
	return err
}
