package snapshot

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/tickwire/tickwire/internal/cursor"
)

// Needs is the state that a message must find on the client. Only what the client may lack
// is named, so a message in a quiet world needs nothing.
//
// Encoded, it is uvarints: its flags, a tick, a number, and for each entity its id and how
// long before that tick a sample may be from.
type Needs struct {
	viewer   *Viewer
	flags    uint64
	entities []need
}

type need struct {
	id   ID
	tick uint64
}

const (
	needSettled = 1 << iota // the tick must be settled
	needUnheld              // no sample of a single or of an own entity may be held back
	needDrawn               // the entities' samples must have been drawn
	needBarrier             // the tick must have been drawn; held samples count
	needFloor               // there are too many entities to list, so it waits for its floor

	needEnd // the last snapshot must have been drawn

	maxNeeded = 32
)

// MaxNeedsBytes is the most that Needs.Append adds.
const MaxNeedsBytes = (3 + 2*maxNeeded) * binary.MaxVarintLen64

// Number returns what the viewer's Floor reaches once the client has all that was asked for.
func (n *Needs) Number() uint64 { return n.viewer.awaits.number(false) }

// Floor returns the newest that the client has been told.
func (v *Viewer) Floor() uint64 { return v.awaits.told }

// Needs starts an empty set, which is valid until the next call.
func (v *Viewer) Needs() *Needs {
	n := &v.world.needs
	*n = Needs{viewer: v, entities: n.entities[:0]}
	v.tellLinks()
	return n
}

// Own asks for the latest state of all that the client owned or controlled at the last
// snapshot. What it has gained since needs Latest.
func (n *Needs) Own() {
	for _, l := range n.viewer.own {
		n.Latest(l.entity.id)
	}
	if n.viewer.mayHold() {
		n.flags |= needUnheld
	}
}

// Latest asks for an entity's state as of the last Commit, if the client may see it.
func (n *Needs) Latest(id ID) {
	v := n.viewer
	tick, l := v.lacks(id)
	switch {
	case tick == 0:
	case l != nil && l.own && l.visible && !l.split && !v.sentOnce(l):
		// It is in every snapshot until it is acknowledged, though the next may split or mark it.
		n.flags |= needSettled | needUnheld
	default:
		// What is predicted shows a sample only once a settled tick has brought it in.
		if e := v.world.entities[id]; l != nil && l.exact || e != nil && v.predicts(e) != Unpredicted {
			n.flags |= needSettled
		}
		n.add(id, tick)
	}
}

// Named is Latest for an entity that Own may not cover, even if it has been acknowledged.
func (n *Needs) Named(id ID) {
	n.Latest(id)
	if l := n.viewer.find(id); l != nil && l.visible && n.viewer.mayHold() {
		n.add(id, min(l.due(), n.viewer.world.tick))
	}
}

// Drawn asks for an entity to be on the screen, if the client may see it.
func (n *Needs) Drawn(id ID) {
	n.flags |= needDrawn
	switch tick, l := n.viewer.lacks(id); {
	case l != nil && l.visible:
		if !n.viewer.shown(l) {
			n.add(id, l.since)
		}
	case tick != 0:
		n.add(id, tick)
	}
}

// AllDrawn is Drawn for all that was in view at the last Plan.
func (n *Needs) AllDrawn() {
	for _, l := range n.viewer.links {
		n.Drawn(l.entity.id)
	}
}

// Barrier asks for the latest Commit to be drawn, and for all that the barriers joined since
// the last call hold back of their own ticks to be ready.
func (n *Needs) Barrier() {
	v := n.viewer
	n.flags |= needBarrier | needDrawn
	for _, id := range v.barred {
		// A removed entity leaves the World at once, and stays linked until the client knows.
		if l := v.find(id); l != nil && (l.visible || l.entity.removed && !l.settled()) {
			n.add(id, l.entity.barredAt)
		} else if e := v.world.entities[id]; e != nil && v.wouldShow(e) {
			n.add(id, e.barredAt)
		}
	}
	v.barred = nil
}

func (n *Needs) add(id ID, tick uint64) {
	if n.flags&needFloor == 0 && !slices.Contains(n.entities, need{id, tick}) {
		n.entities = append(n.entities, need{id, tick})
	}
	if len(n.entities) > maxNeeded {
		n.flags, n.entities = n.flags|needFloor, n.entities[:0]
	}
	n.viewer.await(id, tick)
}

// Append encodes the needs. It adds nothing if there are none.
func (n *Needs) Append(dst []byte) []byte {
	if n.viewer.final {
		return cursor.AppendUvarints(dst, needEnd|n.flags&needBarrier)
	}
	if n.flags&^needDrawn == 0 && len(n.entities) == 0 {
		return dst
	}
	tick := n.viewer.world.tick
	if n.flags&(needSettled|needBarrier) != 0 {
		// A paused world would otherwise owe no snapshot of this tick.
		n.viewer.sent.owedTick = max(n.viewer.sent.owedTick, tick)
	}
	dst = cursor.AppendUvarints(dst, n.flags, tick)
	if len(n.entities) > 0 || n.flags&needFloor != 0 {
		dst = cursor.AppendUvarints(dst, n.viewer.awaits.number(n.flags&needFloor != 0))
	}
	for _, e := range n.entities {
		dst = cursor.AppendUvarints(dst, e.id, tick-min(e.tick, tick))
	}
	return dst
}

// lacks returns the oldest tick whose record would bring the client up to date with an
// entity, or 0 if it has one or is to know nothing of it. The link may be nil.
func (v *Viewer) lacks(id ID) (tick uint64, l *link) {
	w, l := v.world, v.find(id)
	if l != nil {
		v.sent.catchUp(l)
	}
	switch {
	case v.final:
		return 0, nil
	case l != nil && l.visible && l.entity.removed:
		return l.entity.removedAt, l
	case l != nil && l.visible && l.baseTick >= min(l.due(), w.tick):
		return 0, l
	case l != nil && l.visible:
		return min(l.due(), w.tick), l
	}
	if e := w.entities[id]; e != nil && v.wouldShow(e) {
		return w.tick, l
	}
	if l != nil && !l.settled() {
		return min(l.since, w.tick), l
	}
	return 0, l
}

// wouldShow reports whether the next survey is likely to link an entity.
func (v *Viewer) wouldShow(e *entity) bool {
	return !v.final && e.latest != nil && !e.removed && v.wireTypes[e.typ] >= 0 && v.admits(e, v.sight.radius)
}

// mayHold is false only if the client surely holds no sample back.
func (v *Viewer) mayHold() bool {
	a, w := &v.awaits, v.world
	return v.Streaming() || v.stream != nil && v.stream.delivered < v.stream.pieces || len(v.barriers) > 0 ||
		a.markedAt != 0 && (a.list.len() > 0 || a.markedAt+w.tickRate > w.tick)
}

// Meets reports whether the client has what some encoded Needs ask for. Needs that make no
// sense are met.
func (r *Receiver) Meets(needs []byte) bool {
	in := cursor.Cursor{Rest: needs}
	flags, tick := in.Uvarint(), in.Uvarint()
	number := in.Uvarint()
	floor := r.floors.whole.reached(flags)
	switch {
	case r.drewEnd:
		// The last snapshot can overtake the statics that some of it waits for.
		return flags&needBarrier != 0 || !r.held.barred()
	case flags&needEnd != 0,
		flags&needSettled != 0 && r.settled < tick,
		flags&needBarrier != 0 && r.moment < momentOf(tick, 0),
		flags&needFloor != 0 && (floor < number || flags&needBarrier == 0 && r.holds(tick, flags, nil)),
		flags&needUnheld != 0 && r.holds(tick, flags, r.essential):
		return false
	}
	for len(in.Rest) > 0 {
		id := in.Uvarint()
		if r.has(id, tick-in.Uvarint(), flags) {
			continue
		}
		// Past either floor, an entity that is not here has gone again, or never came into view.
		if max(floor, r.floors.records.reached(flags)) < number || r.underWay(id, flags, floor < number) {
			return false
		}
	}
	return true
}

// underWay reports that the client holds back a sample of an entity that some needs would use.
func (r *Receiver) underWay(id ID, flags uint64, bulkDue bool) bool {
	if flags&needBarrier == 0 {
		return r.heldSince(id, math.MaxUint64) != nil
	}
	h := r.held.byID[id]
	return bulkDue && h != nil && slices.ContainsFunc(h.samples, func(s *sample) bool { return s.partial })
}

// has reports whether there is a sample of an entity from a tick on.
func (r *Receiver) has(id ID, from, flags uint64) bool {
	serves := func(s *sample) bool {
		return s.tick >= from && !s.partial && (flags&needDrawn == 0 || s.reached() <= r.moment)
	}
	if t := r.tracks[id]; t != nil && slices.ContainsFunc(t.samples, serves) {
		return true
	}
	h := r.held.byID[id]
	return flags&needBarrier != 0 && h != nil && slices.ContainsFunc(h.samples, serves)
}

// holds reports whether an entity that matters would be newer, as of a tick, but for being
// held back. With no test, all matter.
func (r *Receiver) holds(tick, flags uint64, matters func(*held) bool) bool {
	for id, h := range r.held.byID {
		if len(h.samples) == 0 || matters != nil && !matters(h) {
			continue
		}
		s := r.heldSince(id, math.MaxUint64)
		if s == nil {
			continue
		}
		// The tick may have settled only later, and so with a sample from after it.
		if s.tick <= tick || flags&needSettled != 0 && s.tick <= r.settled && !r.has(id, tick, 0) {
			return true
		}
	}
	return false
}

func (r *Receiver) essential(h *held) bool {
	s := h.samples[len(h.samples)-1]
	return r.layouts[h.typ].Single || s.form == formOwned || r.controls != nil && r.controls(s.meta)
}
