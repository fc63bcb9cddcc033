package snapshot

import (
	"math"
	"slices"
)

// held is the samples of one entity that have arrived and may not be used yet, for want of
// their bulk or because of a mark. They serve as baselines all the same.
type held struct {
	id      ID
	typ     int
	samples []*sample // ordered by tick
	marks   []heldMark
	pending bool
	// certain is the tick that had settled when its samples began to be held back.
	certain uint64
	// During a release, until is the first tick that its marks hold back, and waiters are
	// those whose marks name it.
	until   uint64
	waiters []*held
}

type heldMark struct {
	mark
	from uint64
}

type heldSamples struct {
	byID map[ID]*held
	// pending are those that may have something to release.
	pending []*held
	// unchecked is scratch space for a release.
	unchecked []*held
	// opened is the tick of the newest barrier that the client has opened.
	opened uint64
}

func (hs *heldSamples) markPending(h *held) {
	if !h.pending {
		h.pending, hs.pending = true, append(hs.pending, h)
	}
}

// barred reports whether a barrier holds a sample back.
func (hs *heldSamples) barred() bool {
	closed := func(m heldMark) bool { return m.kind == markBarrier && m.value > hs.opened }
	return slices.ContainsFunc(hs.pending, func(h *held) bool { return slices.ContainsFunc(h.marks, closed) })
}

// place puts a decoded sample on its entity's timeline, or holds it back.
func (r *Receiver) place(id ID, typ int, s *sample, marks []mark) {
	var h *held
	if len(r.held.byID) > 0 {
		h = r.held.byID[id]
	}
	if r.attachBulk(id, typ, s); h == nil && len(marks) == 0 && !s.partial {
		r.insert(id, typ, s)
		return
	}
	if h == nil {
		if r.held.byID == nil {
			r.held.byID = map[ID]*held{}
		}
		h = &held{id: id, typ: typ}
		r.held.byID[id] = h
	}
	for _, m := range marks {
		h.addMark(m, s.tick)
	}
	i := len(h.samples)
	for i > 0 && h.samples[i-1].tick > s.tick {
		i--
	}
	if h.typ != typ || i > 0 && h.samples[i-1].tick == s.tick {
		r.spareSamples[typ].put(s)
		return
	}
	if r.heldSince(id, r.settled) == nil && r.heldSince(id, math.MaxUint64) == nil {
		h.certain = r.settled
	}
	h.samples = slices.Insert(h.samples, i, s)
	r.trimHeld(h)
	r.held.markPending(h)
}

// maxHeldMarks is far more than an honest server leaves waiting.
const maxHeldMarks = 256

func (h *held) addMark(m mark, from uint64) {
	for i := range h.marks {
		if h.marks[i].mark == m {
			h.marks[i].from = min(h.marks[i].from, from)
			return
		}
	}
	if len(h.marks) < maxHeldMarks {
		h.marks = append(h.marks, heldMark{m, from})
	}
}

// trimHeld drops the oldest sample if there are too many. It spares the last one that names
// the version under way, which may be the only one that ever gets its bulk.
func (r *Receiver) trimHeld(h *held) {
	if len(h.samples) <= maxSamples+1 {
		return
	}
	e := r.stream.entities[h.id]
	i := count(e != nil && h.samples[0].bulkKey() == e.coming && h.samples[1].bulkKey() != e.coming)
	r.spareSamples[h.typ].put(h.samples[i])
	h.samples = slices.Delete(h.samples, i, i+1)
}

// OpenBarrier releases what the barriers up to a stamp have held back.
func (r *Receiver) OpenBarrier(at Stamp) {
	r.held.opened = max(r.held.opened, uint64(at))
	r.release()
}

// release moves to their timelines the samples that wait for nothing more.
func (r *Receiver) release() {
	pending := r.held.pending
	r.findHeldBack()
	for _, h := range pending {
		h.marks = slices.DeleteFunc(h.marks, r.met)
	}
	r.held.pending = slices.DeleteFunc(pending, func(h *held) bool {
		r.releaseFree(h)
		h.pending = len(h.marks) > 0
		return !h.pending
	})
}

// findHeldBack sets until for each pending entity. Those that name each other go together, so
// all count as free until shown otherwise.
func (r *Receiver) findHeldBack() {
	hs := &r.held
	for _, h := range hs.pending {
		h.until = math.MaxUint64
		h.waiters = h.waiters[:0]
	}
	for _, h := range hs.pending {
		for _, m := range h.marks {
			if named := hs.byID[m.id]; m.kind == markEntity && named != nil && named.pending {
				named.waiters = append(named.waiters, h)
			}
		}
	}
	hs.unchecked = append(hs.unchecked[:0], hs.pending...)
	for i := 0; i < len(hs.unchecked); i++ {
		h := hs.unchecked[i]
		was := h.until
		for _, m := range h.marks {
			if m.from < h.until && !r.met(m) {
				h.until = m.from
			}
		}
		if h.until < was {
			hs.unchecked = append(hs.unchecked, h.waiters...)
		}
	}
	clear(hs.unchecked)
}

// dropMarksOnRemoved must come before removed entities are forgotten. A client that has drawn
// no frame since their removal would otherwise wait for them for ever.
func (r *Receiver) dropMarksOnRemoved() {
	for _, h := range r.held.pending {
		h.marks = slices.DeleteFunc(h.marks, func(m heldMark) bool {
			t := r.tracks[m.id]
			return m.kind == markEntity && t != nil && t.last().gone && t.last().tick >= m.value
		})
	}
}

func (r *Receiver) releaseFree(h *held) {
	if len(h.samples) > 0 && h.samples[0].tick >= h.until {
		return
	}
	h.samples = slices.DeleteFunc(h.samples, func(s *sample) bool {
		free := h.frees(s)
		if free {
			r.insert(h.id, h.typ, s)
		}
		return free
	})
	if t := r.tracks[h.id]; t != nil {
		for _, s := range t.samples {
			if s.usedFor(staleTicks, r.newest) {
				r.dropHeld(h, s.tick)
			}
		}
	}
	r.dropHeld(h, 0)
}

func (h *held) frees(s *sample) bool { return !s.partial && s.tick < h.until }

// dropHeld drops the samples before a tick, and then the entry if nothing is left of it.
func (r *Receiver) dropHeld(h *held, before uint64) {
	n := 0
	for ; n < len(h.samples) && h.samples[n].tick < before; n++ {
		r.spareSamples[h.typ].put(h.samples[n])
	}
	if h.samples = slices.Delete(h.samples, 0, n); len(h.samples) == 0 && len(h.marks) == 0 && r.held.byID[h.id] == h {
		delete(r.held.byID, h.id)
	}
}

func (r *Receiver) met(m heldMark) bool {
	switch m.kind {
	case markBarrier:
		return m.value <= r.held.opened
	case markFloor:
		return m.value <= r.floors.whole.drawn
	}
	// A sample that comes later than the name must be on the screen already.
	inTime := func(s *sample) bool {
		return s.tick >= m.value && (s.gone || s.tick <= m.from || s.reached() <= r.moment)
	}
	if t := r.tracks[m.id]; t != nil && slices.ContainsFunc(t.samples, inTime) {
		return true
	}
	h := r.held.byID[m.id]
	return h != nil && h.pending && slices.ContainsFunc(h.samples, func(s *sample) bool { return h.frees(s) && inTime(s) })
}

// baselineOf returns an entity's newest sample from tick or before, held or not, or nil.
func (r *Receiver) baselineOf(id ID, tick uint64) (s *sample, typ int) {
	if t := r.tracks[id]; t != nil {
		s, typ = t.by(tick), t.typ
	}
	if len(r.held.byID) == 0 {
		return s, typ
	}
	if h := r.held.byID[id]; h != nil {
		if other := newestBy(h.samples, tick); other != nil && (s == nil || other.tick > s.tick) {
			return other, h.typ
		}
	}
	return s, typ
}

// heldSince returns the first held sample that is newer than all of an entity's usable ones
// up to a tick, and not after that tick. It is nil if there is none.
func (r *Receiver) heldSince(id ID, tick uint64) *sample {
	h := r.held.byID[id]
	if h == nil {
		return nil
	}
	var usable uint64
	if t := r.tracks[id]; t != nil && t.by(tick) != nil {
		usable = t.by(tick).tick
	}
	for _, s := range h.samples {
		if s.tick > usable && s.tick <= tick {
			return s
		}
	}
	return nil
}
