package snapshot

import (
	"iter"
	"slices"

	"github.com/tickwire/tickwire/wire"
)

// ChangeKind says what happened to an entity.
type ChangeKind uint8

// An entity's changes always run Spawned, any number of Changed, Despawned, and
// then perhaps again from the start if it comes back into view.
const (
	Spawned ChangeKind = iota + 1
	Changed
	Despawned
)

// Change is something that the drawn moment has passed.
type Change struct {
	Kind ChangeKind
	ID   ID
	Type int
	// Row and Meta are the state reached, or the last one reported if the entity
	// has despawned. Row is borrowed until the next change.
	Row  wire.Row
	Meta Meta
}

// Seek sets the drawn moment, which never moves back, and returns the view. Samples that
// were held back and need wait no longer take effect here.
func (r *Receiver) Seek(tick uint64, fraction uint8) View {
	if momentOf(tick, fraction) > momentOf(r.view.Tick, r.view.Fraction) {
		r.view.Tick, r.view.Fraction = min(tick, maxTick), fraction
	}
	r.moment = max(r.moment, momentOf(r.pauses.tick(r.view.Tick), r.view.Fraction))
	r.floors.whole.reach(r.moment)
	r.floors.records.reach(r.moment)
	r.release()
	return r.view
}

// View describes what Drawn gives now. It changes with Seek and with Apply.
func (r *Receiver) View() View { return r.view }

// Drawn yields the entities of a type that exist at the drawn moment, in order
// of id. The rows are borrowed until the next Apply.
func (r *Receiver) Drawn(typ int) iter.Seq2[ID, Pair] {
	return func(yield func(ID, Pair) bool) {
		for _, t := range r.byType[typ].all() {
			if pair, ok := r.draw(t); ok && !yield(t.id, pair) {
				return
			}
		}
	}
}

// DrawnOne returns one entity as Drawn would.
func (r *Receiver) DrawnOne(id ID) (Pair, bool) {
	if t := r.tracks[id]; t != nil {
		return r.draw(t)
	}
	return Pair{}, false
}

// reachedBy returns the index of the last sample reached by a moment, or -1.
func (t *track) reachedBy(at moment) int {
	i := len(t.samples) - 1
	for i >= 0 && t.samples[i].reached() > at {
		i--
	}
	return i
}

func (r *Receiver) draw(t *track) (Pair, bool) {
	i := t.reachedBy(r.moment)
	if i < 0 || t.samples[i].gone {
		return Pair{}, false
	}
	var timings [3]*timing
	for role := range timings {
		if j := i + role - current; j >= 0 && j < len(t.samples) {
			timings[role] = &t.samples[j].timing
		}
	}
	from, to, share := interpolate(timings, r.moment, r.extrapolation)
	return Pair{t.samples[i+from-current].given(), t.samples[i+to-current].given(), share, t.samples[i].meta}, true
}

// Changes yields, in order of id, how the drawn world differs from what it last
// reported. What came and went between two calls is not reported, so nothing
// piles up while a client draws no frames. Apply must not be called meanwhile.
func (r *Receiver) Changes() iter.Seq[Change] {
	return func(yield func(Change) bool) {
		slices.SortFunc(r.active, byTrackID)
		for _, t := range r.active {
			if change := r.report(t); change.Kind != 0 && !yield(change) {
				return
			}
		}
		r.retire(r.moment)
	}
}

func (r *Receiver) report(t *track) Change {
	var now *sample
	if i := t.reachedBy(r.moment); i >= 0 {
		now = t.samples[i]
	} else if t.shown != nil {
		return Change{} // its old samples have been dropped, but it has not gone
	}
	shown, kind := t.shown, Changed
	switch present := now != nil && !now.gone; {
	case !present && shown == nil:
		return Change{}
	case !present:
		t.shown = nil
		r.spareSamples[t.typ].put(shown)
		return Change{Despawned, t.id, t.typ, shown.given(), shown.meta}
	case shown == nil:
		shown, kind = r.newSample(t.typ), Spawned
	case shown.tick == now.tick:
		return Change{}
	case shown.meta == now.meta && slices.Equal(shown.given().Cells, now.given().Cells) && slices.Equal(shown.given().Blobs, now.given().Blobs):
		shown.tick = now.tick
		return Change{}
	}
	t.shown, shown.tick, shown.meta = shown, now.tick, now.meta
	copyRow(shown.given(), now.given())
	return Change{kind, t.id, t.typ, now.given(), now.meta}
}

// tombstone is a removed entity, kept until no late part can bring it back.
type tombstone struct {
	id   ID
	tick uint64
}

// retire takes the tracks with nothing left to report by a moment off the active list.
func (r *Receiver) retire(at moment) {
	kept := r.active[:0]
	for _, t := range r.active {
		last := t.last()
		reported := last.gone && t.shown == nil || !last.gone && t.shown != nil && t.shown.tick == last.tick
		if !reported || last.reached() > at {
			kept = append(kept, t)
			continue
		}
		t.active = false
		if last.gone {
			*r.tombstones.push() = tombstone{t.id, last.tick}
		}
	}
	r.active = kept
}

// abandonTicks is how long a removed entity waits for a client that draws no frames.
const abandonTicks = 256

// sweep forgets removed entities.
func (r *Receiver) sweep() {
	if r.newest >= r.sweptAt+abandonTicks {
		r.sweptAt = r.newest
		r.retire(momentOf(r.newest-abandonTicks, 0))
	}
	if !r.tombstoneIsDue() {
		return
	}
	r.dropMarksOnRemoved()
	for ; r.tombstoneIsDue(); r.tombstones.pop() {
		b := r.tombstones.at(r.tombstones.first())
		if t := r.tracks[b.id]; t != nil && !t.active && t.last().tick == b.tick {
			r.forget(t)
		}
	}
	// The forgotten tracks must leave the lists before they are reused.
	for typ := range r.byType {
		r.byType[typ].update()
	}
	r.exact.update()
}

func (r *Receiver) tombstoneIsDue() bool {
	return r.tombstones.len() > 0 && r.tombstones.at(r.tombstones.first()).tick+staleTicks < r.newest
}
