package snapshot

import (
	"github.com/tickwire/tickwire/internal/prefetch"
	queue "github.com/tickwire/tickwire/internal/ring"
)

// How many seconds a part is kept in the hope of an acknowledgement.
const (
	lostPatience   = 1
	silentPatience = 4
)

// maxLoggedParts bounds the log when many parts share few ticks.
const maxLoggedParts = 1 << 14

// maxWithheld is how many of an entity's records in a row, from before the history,
// a client may go without. Past that a rewind counts the next as applied, so
// that withholding acknowledgements cannot hold a target in the past.
const maxWithheld = 3

// pastHistory reports that the history has passed all of a part's records.
func (w *World) pastHistory(p *sentPart) bool { return w.tick-p.tick > w.history+uint64(p.lag+3)/4 }

// expire drops the parts that no rewind can reach and no acknowledgement is expected for.
func (v *Viewer) expire() {
	w, log := v.world, &v.sent
	for log.rests.len() > 0 {
		if part := log.parts.at(log.rests.front().part); !w.pastHistory(part) || part.tick > log.ackedTick {
			break
		}
		v.keepRest()
	}
	for log.parts.len() > 0 {
		part := log.parts.front()
		age, crowded := w.tick-part.tick, log.parts.len() > maxLoggedParts
		wanted := !w.pastHistory(part) ||
			log.parts.first() == log.newestAcked && age <= referenceTicks ||
			part.lost && age <= lostPatience*w.tickRate ||
			!part.lost && !part.acked && age <= silentPatience*w.tickRate
		// An empty part is of no use to a rewind, nor as a reference once a later tick has come through.
		spent := part.count == 0 && part.lastID == 0 && part.tick < log.referenceTick
		if wanted && !crowded && !spent {
			break
		}
		// Implicit records would have to be copied, so they wait a little to be superseded.
		superseded := (part.count > 0 || part.lastID != 0) && v.superseded()
		if !superseded && part.lastID != 0 && age <= w.history+w.tickRate/4 && !crowded {
			break
		}
		v.expireOldest(superseded)
	}
	// A list is large, and of use only while its records may be baselines.
	log.listsFrom = max(log.listsFrom, log.parts.first())
	const fewestSpareTicks = 5
	spare := max(w.tickRate/12, fewestSpareTicks)
	for ; log.listsFrom < log.newestAcked && log.parts.at(log.listsFrom).tick+spare < log.oldestReference; log.listsFrom++ {
		log.lists.Start = log.parts.at(log.listsFrom).listEnd
	}
	v.needsHistory = w.tick
	if log.parts.holds(log.newestAcked) {
		reach := max(uint64(log.parts.at(log.newestAcked).span), maxCurveTicks)
		v.needsHistory = log.oldestReference - min(reach, log.oldestReference)
	}
	if log.parts.len() > 0 && log.implicitAt >= log.parts.front().tick {
		v.needsHistory = min(v.needsHistory, log.parts.front().tick)
	}
}

// superseded reports that the client has the whole of two snapshots that are later than the oldest
// part and past the history. No rewind goes further back for an entity that was restless in
// that part, unless keepRest has seen to it.
func (v *Viewer) superseded() bool {
	log := &v.sent
	tick, acked, whole := log.parts.front().tick, uint32(0), 0
	for i := log.parts.first() + 1; whole < 2 && i <= log.parts.last() && v.world.pastHistory(log.parts.at(i)); i++ {
		p := log.parts.at(i)
		acked = acked*uint32(count(p.index > 0)) + uint32(count(p.acked))
		whole += count(p.ends && p.tick > tick && acked > p.index)
	}
	return whole == 2
}

// rest is a link that was restless, and settled after a part had been sent.
type rest struct {
	link *link
	part uint64
}

// firstRests saves a viewer that has any from growing its queue several times.
const firstRests = 64

func (s *sentLog) noteRest(l *link) {
	if l.restless && l.runUntil != 0 && s.parts.len() > 0 {
		if s.rests.End == 0 {
			queue.Reserve(&s.rests.Queue, firstRests)
		}
		*s.rests.push() = rest{l, s.parts.last()}
	}
	l.restless = false
}

// keepRest copies the last record that the client has of the oldest rest, if that is implicit.
func (v *Viewer) keepRest() {
	log := &v.sent
	rest := log.rests.front()
	log.rests.pop()
	log.catchUp(rest.link)
	records := log.recordsUpTo(rest.link, rest.part)
	p, r := records.next()
	for p != nil && !p.acked {
		p, r = records.next()
	}
	if p != nil && r == nil {
		v.keepImplicit(rest.link, p)
	}
}

// expireOldest leaves each link the records of the oldest part that it may still need.
func (v *Viewer) expireOldest(superseded bool) {
	w, log := v.world, &v.sent
	part := log.parts.front()
	for log.rests.len() > 0 && log.rests.front().part == log.parts.first() {
		v.keepRest()
	}
	if !superseded && part.lastID != 0 {
		first, _ := v.search(part.firstID)
		end, _ := v.search(part.lastID + 1)
		for _, l := range v.links[first:end] {
			records := log.recordsUpTo(l, log.parts.first())
			if p, r := records.next(); p != nil && r == nil {
				log.catchUp(l)
				v.keepImplicit(l, part)
			}
		}
	}
	for index := part.start(); index <= part.end; index++ {
		prefetch.Value(log.records.at(index).record)
	}
	for index := part.start(); index <= part.end; index++ {
		e := log.records.at(index)
		l, r := e.link, e.record
		e.record = nil
		if index == l.base {
			log.catchUp(l)
		}
		if index == l.last && !l.visible {
			v.watch(l.entity.id) // it may no longer be needed
		}
		switch {
		case superseded && e.place >= 0 && !e.split && l.baseTick > part.tick:
			w.releaseRecord(l.entity.typ, r)
			if !l.keptSince(part.tick) {
				v.releaseKept(l)
			}
		case l.keeps(part):
			v.keep(l, r)
		default:
			w.releaseRecord(l.entity.typ, r)
		}
	}
	log.records.Start, log.lists.Start = part.end, max(log.lists.Start, part.listEnd)
	log.parts.pop()
}

func (v *Viewer) keepImplicit(l *link, part *sentPart) {
	if w, e := v.world, l.entity; l.keeps(part) && e.recalls(part.tick) {
		var r record
		r.recall(e, part.tick)
		if !r.still {
			r.span = unfollowable
		}
		v.keep(l, w.copyRecord(e.typ, &r))
	}
}

func (l *link) keptSince(tick uint64) bool { return l.kept[0] != nil && l.kept[0].tick >= tick }

// keeps reports whether a link's record in an expiring part counts as the newest that the client has.
func (l *link) keeps(part *sentPart) bool {
	if l.keptSince(part.tick) {
		return false
	}
	l.unkept++
	return part.acked || l.unkept > maxWithheld
}

func (v *Viewer) keep(l *link, r *record) {
	if !r.listed() && !r.split {
		v.releaseKept(l) // it does not coast
	}
	v.world.releaseRecord(l.entity.typ, l.kept[1])
	l.kept, l.unkept = [2]*record{r, l.kept[0]}, 0
}

func (v *Viewer) releaseKept(l *link) {
	for _, r := range l.kept {
		v.world.releaseRecord(l.entity.typ, r)
	}
	l.kept, l.unkept = [2]*record{}, 0
}
