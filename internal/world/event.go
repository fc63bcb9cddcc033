package world

import (
	"errors"

	"github.com/tickwire/tickwire/internal/proto"
)

// These stop handlers that keep emitting events to each other. The events that start a batch
// are never dropped, and each may lead to more.
const (
	maxChainedEvents = 1 << 16
	chainedPerEvent  = 16
)

var errEventLoop = errors.New("handlers keep emitting events; the rest of this batch is dropped")

// Event returns the queue on which the caller must now push an event, or nil.
func (w *World) Event(d *proto.Decl) (queue proto.EventQueue, outside bool) {
	queue = w.Part(d).(proto.EventQueue)
	if outside = w.Served && !w.updating; outside || !queue.Handled() {
		return nil, outside
	}
	w.events = append(w.events, queue)
	return queue, false
}

// Post has the next update call emit, for an event from outside. It records what event points at.
func (w *World) Post(d *proto.Decl, event any, emit func()) {
	w.enqueueOutside(simOutsideEvent, uint64(d.Index), event, emit)
}

// emitPacked queues an event that pack encoded, or that a load has checked.
func (w *World) emitPacked(d *proto.Decl, payload []byte) {
	queue := w.parts.Of(d).(proto.EventQueue)
	if queue.Replay(func(pointer any) error { return w.unpack(d.Name, payload, pointer) }) == nil {
		w.events = append(w.events, queue)
	}
}

// emitCopy queues the event that a pointer points at.
func (w *World) emitCopy(d *proto.Decl, pointer any) {
	queue := w.parts.Of(d).(proto.EventQueue)
	queue.Add(pointer)
	w.events = append(w.events, queue)
}

// deliverEvents handles the queued events, and those that their handlers emit.
func (w *World) deliverEvents() {
	limit := w.eventLimit()
	for i := 0; i < len(w.events); i++ {
		if i == limit {
			w.Log.Error("event limit reached", "tick", w.Tick, "err", errEventLoop)
		}
		if i >= limit {
			w.Stats.EventsDropped++
		}
		queue := w.events[i]
		w.events[i] = nil // for a load that follows a panic
		queue.DeliverOne(i >= limit)
	}
	w.events = w.events[:0]
}
