package rollback

import "slices"

// effectSlack is how many frames a rollback may move an effect, and leave it the
// same effect. A hit that turns out to land a frame later should not sound twice.
const effectSlack = 3

// Effect is something that a step asked for with [Frame.Emit].
type Effect struct {
	Kind, Player, Value int
	// Frame is the frame that emitted it.
	Frame uint64
	// ID is the same when the effect is fired and when it is cancelled, and is never
	// reused by a session.
	ID uint64
}

// effects tells those that are new from those that a rollback only repeats.
type effects struct {
	lastID uint64
	live   []Effect // of frames that a rollback could still undo, oldest first
	undone []Effect // during a rollback: not yet emitted again

	fired, cancelled []Effect // for the game to be told of
}

func (e *effects) undo(from int64) {
	kept := len(e.live)
	for kept > 0 && int64(e.live[kept-1].Frame) >= from {
		kept--
	}
	e.live, e.undone = e.live[:kept], append(e.undone, e.live[kept:]...)
}

func (e *effects) note(emitted []Effect) {
	for _, effect := range emitted {
		if i := e.match(effect); i >= 0 {
			effect.ID = e.undone[i].ID
			e.undone = slices.Delete(e.undone, i, i+1)
		} else {
			e.lastID++
			effect.ID = e.lastID
			e.fired = append(e.fired, effect)
		}
		e.live = append(e.live, effect)
	}
}

// match finds the earliest undone effect that this one repeats.
func (e *effects) match(effect Effect) int {
	return slices.IndexFunc(e.undone, func(old Effect) bool {
		return old.Kind == effect.Kind && old.Player == effect.Player && old.Value == effect.Value &&
			max(old.Frame, effect.Frame)-min(old.Frame, effect.Frame) <= effectSlack
	})
}

func (e *effects) finishRollback() {
	e.cancelled, e.undone = append(e.cancelled, e.undone...), e.undone[:0]
}

func (e *effects) forget(confirmed int64) {
	e.live = slices.DeleteFunc(e.live, func(old Effect) bool { return int64(old.Frame) < confirmed })
}

func deliver(queue *[]Effect, handlers []func(Effect)) {
	for _, effect := range *queue {
		for _, handle := range handlers {
			handle(effect)
		}
	}
	*queue = (*queue)[:0]
}
