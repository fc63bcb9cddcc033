package tickwire

import "errors"

// These stop handlers that keep emitting events to each other. The events that start a batch
// are never dropped, and each may lead to more.
const (
	maxChainedEvents = 1 << 16
	chainedPerEvent  = 16
)

// EventType is the handle on something that one part of a server tells the others.
type EventType[T any] struct{ decl *declaration }

// Event declares an event, which never leaves the server, so T can be any type.
// Events let subsystems work together without importing each other.
func Event[T any](g *Game, name string) *EventType[T] {
	d := g.declare(kindEvent, name, nil)
	d.newServer = func(*Room) any { return new(eventQueue[T]) }
	d.newClient = func(*Client) any { return nil }
	return &EventType[T]{d}
}

// Handle adds a handler. Handlers run in the order of adding.
func (e *EventType[T]) Handle(r *Room, handle func(T)) {
	queue := part[*eventQueue[T]](&r.slots, e.decl)
	queue.handlers = append(queue.handlers, handle)
}

// Emit queues an event. It is handled in the same tick, once the running handler or
// rule has finished. On a client it does nothing.
//
// An event from outside the room's own code waits for the next tick, and a recording
// keeps it.
func (e *EventType[T]) Emit(w World, event T) {
	r := w.scope().room
	if r == nil {
		return
	}
	if r.host != nil && !r.inBeat {
		e.post(r, event)
		return
	}
	if queue := part[*eventQueue[T]](&r.slots, e.decl); len(queue.handlers) > 0 {
		queue.pending = append(queue.pending, event)
		r.events = append(r.events, queue)
	}
}

func (e *EventType[T]) post(r *Room, event T) {
	r.queue.addOutside(happenedEvent, uint64(e.decl.index), r.recordable(&event), func() { e.Emit(r, event) })
}

// eventSource is a typed queue of events, seen without its type.
type eventSource interface {
	deliverOne(discard bool)
	replay(r *Room, encoded []byte) error
}

type eventQueue[T any] struct {
	handlers []func(T)
	pending  []T
	next     int
}

func (q *eventQueue[T]) deliverOne(discard bool) {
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

func (q *eventQueue[T]) replay(r *Room, encoded []byte) error {
	var event T
	if err := r.decodeEvent(encoded, &event); err != nil {
		return err
	}
	q.pending = append(q.pending, event)
	return nil
}

var errEventLoop = errors.New("handlers keep emitting events; the rest of this batch is dropped")

// deliverEvents handles the queued events, and those that their handlers emit.
func (r *Room) deliverEvents() {
	limit := maxChainedEvents + (1+chainedPerEvent)*len(r.events)
	if r.playsVersion1() {
		limit = version1MaxEvents
	}
	for i := 0; i < len(r.events); i++ {
		if i == limit {
			r.config.Log.Error("event limit reached", "tick", r.tick, "err", errEventLoop)
		}
		if i >= limit {
			r.stats.EventsDropped++
		}
		r.events[i].deliverOne(i >= limit)
	}
	r.events = r.events[:0]
}
