package tickwire

import (
	"context"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// EventType is the handle on something that one part of a server tells the others.
type EventType[T any] struct{ decl *proto.Decl }

// Event declares an event, which never leaves the server, so T can be any type.
// Events let subsystems work together without importing each other.
func Event[T any](g *Game, name string) *EventType[T] {
	d := g.declare(proto.KindEvent, name, nil)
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

// post is apart from Emit so that only an event from outside is moved to the heap.
func (e *EventType[T]) post(w World, event T) {
	w.scope().side.Post(e.decl, &event, func() { e.Emit(w, event) })
}

// eventQueue implements proto.EventQueue.
type eventQueue[T any] struct {
	handlers []func(T)
	pending  []T
	next     int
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

func (q *eventQueue[T]) Replay(decode func(pointer any) error) error {
	var event T
	err := decode(&event)
	if err == nil {
		q.pending = append(q.pending, event)
	}
	return err
}

// Go runs slow work, such as a database call, off the tick, and then runs done on
// the room's goroutine at the start of a later tick. The work must not touch the
// room. A server waits for it before it stops the room. Its context ends 10 s after the
// room does.
//
// A recording keeps the result and the error, and playing it back calls done with
// those instead of running the work. The result keeps its unexported fields and any *Peer,
// but not a field tagged json:"-". What is not data, such as a connection or an any that
// holds a struct, comes back as zero, and the room logs it. An exported function or channel
// fails the recording. The error keeps its text but not its type, so test it with errors.Is.
func Go[T any](r *Room, work func(context.Context) (T, error), done func(T, error)) {
	outcome := new(struct {
		Result T
		Err    error
	})
	r.live().Go(world.Job{
		Outcome: outcome, Result: &outcome.Result, Err: &outcome.Err,
		Work: func(ctx context.Context) { outcome.Result, outcome.Err = work(ctx) },
		Done: func() { done(outcome.Result, outcome.Err) },
	})
}
