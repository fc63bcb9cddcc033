package snapshot

import "iter"

// Exact is an entity that the client may predict, as of the settled tick.
type Exact struct {
	ID   ID
	Type int
	Meta Meta
	// Known is the latest tick at which At gives its true state, or 0 if there is none. It is
	// before the settled tick if the budget has delayed it, or its samples are held back.
	Known uint64
	// Sample names the sample that gives that state.
	Sample Stamp
}

// Settled is the latest tick at which it is known which entities are exact, and the state of
// all that the client owns or controls. It is 0 until there is one.
func (r *Receiver) Settled() uint64 { return r.pauses.gameTick(r.settled) }

// ExactChanges counts the changes to what Exact yields. They can come without a new settled
// tick, as in a pause.
func (r *Receiver) ExactChanges() uint64 { return r.exactChanges }

// Exact yields the entities that were exact at the settled tick: in order of id, and then in
// no order those that have no usable sample yet.
func (r *Receiver) Exact() iter.Seq[Exact] {
	return func(yield func(Exact) bool) {
		for _, t := range r.exact.all() {
			if s := t.by(r.settled); s.exact() && !yield(Exact{t.id, t.typ, s.meta, r.known(t.id, s), Stamp(s.tick)}) {
				return
			}
		}
		for id, h := range r.held.byID {
			t := r.tracks[id]
			if s, _ := r.baselineOf(id, r.settled); s.exact() && (t == nil || !t.by(r.settled).exact()) && !yield(Exact{id, h.typ, s.meta, 0, 0}) {
				return
			}
		}
	}
}

func (s *sample) exact() bool { return s != nil && !s.gone && s.form != formQuantised }

// known returns the last game tick for which an entity's newest settled sample holds.
func (r *Receiver) known(id ID, s *sample) uint64 {
	until := r.settled
	if !s.still {
		until = s.tick
	} else if next := r.heldSince(id, r.settled); next != nil {
		// The change may be older than the sample that brought it, if a snapshot was lost.
		until = max(s.tick, min(r.held.byID[id].certain, next.tick-1))
	}
	return r.pauses.gameTick(until)
}

// KnownTick is the tick as of which Latest gives the true state of an entity that the client
// owns. That is the settled tick or a later one, unless its samples are held back.
func (r *Receiver) KnownTick(id ID) uint64 {
	tick, _ := r.LatestTick(id)
	if r.heldSince(id, r.settled) != nil {
		return tick
	}
	return max(tick, r.Settled())
}

// SampledAt reports whether an entity has a sample of just this tick.
func (r *Receiver) SampledAt(id ID, tick uint64) bool {
	t := r.tracks[id]
	if t == nil {
		return false
	}
	s := t.by(r.pauses.tick(tick))
	return s != nil && r.pauses.gameTick(s.tick) == tick
}
