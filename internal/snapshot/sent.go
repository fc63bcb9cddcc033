package snapshot

import (
	"math"
	"sort"

	queue "github.com/tickwire/tickwire/internal/ring"
)

// sentLog is what a viewer has lately sent: the parts, their lists, and the records that were
// not implicit. It gives baselines to the coder and samples to Rewind.
type sentLog struct {
	parts     ring[sentPart]
	records   ring[entry]
	lists     ring[listed]
	rests     ring[rest]
	listsFrom uint64 // the index of the oldest part that has its list

	implicitAt   uint64 // the latest tick with implicit records
	implicitNews uint32 // counts the sending and the acknowledging of parts that have them

	lastAcked   uint64   // the index of the newest part to be acknowledged
	lastFated   uint64   // a part's index
	newestAcked uint64   // the index of a part that is not transient; 0 is none
	fated       []uint64 // the parts whose fate their links have yet to hear
	// referenceTick is that of newestAcked. No reference is from before oldestReference, which
	// follows it in two steps: the client drops a baseline soon after a newer one is used.
	referenceTick, oldestReference uint64
	nextOldest, steppedAt          uint64

	ackedSequence, nextSequence uint64
	// ackedTick is the newest that the client is known to have. It has drawn all that it was
	// sent only once that reaches owedTick.
	ackedTick, owedTick uint64
}

type sentPart struct {
	sequence, tick uint64
	amended        uint64
	seed           uint64 // the sequence of the part that seeded it, plus 1; 0 is none
	// Its records are the count before and including the index end, and likewise its list.
	// Past its first, unsorted entries that is in order of id, if the part has implicit records.
	end, listEnd            uint64
	count, listed, unsorted uint32
	firstID, lastID         ID // of its implicit records, or 0

	index       uint32 // among the parts of its snapshot
	lag         int32  // the largest among its records
	span        uint8  // the age of its reference
	ends        bool   // with it, its snapshot has each entity that the client may take to be moving
	acked, lost bool
	transient   bool // its moving entities' records are no baselines, and it keeps no list
}

func (p *sentPart) start() uint64 { return p.end - uint64(p.count) + 1 }

// entry is a record in the log.
type entry struct {
	link   *link
	record *record
	part   uint64 // its index
	// runUntil is the last tick on which an implicit record may have come between it and its link's previous entry.
	runUntil uint64
	back     uint32 // how far before it its link's previous entry is, or index 0 if none
	serial   uint32 // the link's
	place    int32  // in its part's list, or -1
	split    bool
	onTime   bool // it is drawn as an implicit record would be
}

// before returns the index of the record of the same link before this one.
func (e *entry) before(index uint64) uint64 { return index - uint64(e.back) }

// add logs a part, whose records have been logged already.
func (s *sentLog) add(p *sentPart, list []listed) {
	if !p.transient {
		queue.PushAll(&s.lists.Queue, list)
		p.listed = uint32(len(list))
	}
	if p.lastID != 0 {
		s.implicitAt = p.tick
		s.implicitNews++
	}
	if p.lag > 0 {
		s.owedTick = max(s.owedTick, p.tick+uint64(p.lag+3)/4)
	}
	p.end, p.listEnd = s.records.last(), s.lists.last()
	*s.parts.push() = *p
}

// listOf returns a part's list, which it may have to copy to scratch.
func (s *sentLog) listOf(p *sentPart, scratch *[]listed) []listed {
	a, b := queue.View(&s.lists.Queue, p.listEnd-uint64(p.listed), int(p.listed))
	if len(b) == 0 {
		return a
	}
	*scratch = append(append((*scratch)[:0], a...), b...)
	return *scratch
}

// Fate tells the viewer that the packet with this sequence number was
// acknowledged or lost. An acknowledgement may follow a loss. Packets that held
// no part are ignored.
func (v *Viewer) Fate(sequence uint64, acked bool) {
	log := &v.sent
	index := log.lastFated + 1 // most likely
	if index > log.parts.last() || !log.parts.holds(index) || log.parts.at(index).sequence != sequence {
		index = log.search(func(p *sentPart) bool { return p.sequence >= sequence })
	}
	if index > log.parts.last() {
		return
	}
	part := log.parts.at(index)
	if part.sequence != sequence || part.acked {
		return
	}
	wasLost := part.lost
	part.acked, part.lost = acked, !acked
	v.seeds.fate(sequence, acked)
	if acked {
		log.ackedTick, log.ackedSequence = max(log.ackedTick, part.tick), max(log.ackedSequence, sequence)
		log.lastAcked = max(log.lastAcked, index)
		log.implicitNews += uint32(count(part.lastID != 0))
	} else {
		log.owedTick = max(log.owedTick, part.tick+1) // or its tick might never settle
	}
	log.lastFated = index
	if acked && !part.transient {
		log.newestAcked, log.referenceTick = max(log.newestAcked, index), max(log.referenceTick, part.tick)
	}
	if part.count > 0 && (acked || !wasLost) {
		log.fated = append(log.fated, index)
	}
}

// tellLinks passes the parts' fates on to their links. It waits for the next
// snapshot, which has to bring the same links into the processor's cache anyway.
func (v *Viewer) tellLinks() {
	s := &v.sent
	for _, index := range s.fated {
		part := s.parts.at(index)
		for i := part.start(); i <= part.end; i++ {
			e := s.records.at(i)
			l := e.link
			if part.acked && part.tick >= l.baseTick && i > l.base && (!part.transient || e.place < 0) {
				l.base, l.baseTick, l.baseSerial = i, part.tick, e.serial
				l.implicitBase = 0
			}
			if i == l.last && part.tick == l.lastTick {
				l.lost = !part.acked
			}
		}
	}
	s.fated = s.fated[:0]
}

// log notes that a record has gone into the part being written.
func (w *partWriter) log(l *link, t *timing, base *baseline, body *unsteadyBody) {
	world, s, e := w.world, &w.sent, l.entity
	// The history can rebuild it as a baseline, unless it will never be one.
	recallable := t.form == formQuantised && !t.split && (w.part.transient || world.recallsTrend(e, t, base))
	place := -1
	if t.listed() {
		place = len(world.list)
		world.list = append(world.list, listed{e.slot, t.trend})
		if !recallable {
			world.list[place].span = unfollowable
		}
	}
	l.serial++
	if recallable && w.mayBeImplicit(l, t) {
		w.part.cover(e.id)
		l.restless = true
	} else {
		index := s.records.last() + 1
		l.restless = l.restless || t.listed()
		logged := s.records.push()
		logged.link, logged.record, logged.part = l, world.recordOf(body, e, t, base), s.parts.last()+1
		logged.runUntil, logged.back = min(l.runUntil, l.lastTick), uint32(min(index-l.last, math.MaxUint32))
		logged.serial, logged.place, logged.split, logged.onTime = l.serial, int32(place), t.split, t.onTime()
		l.last = index
		l.startRun(t.tick)
		w.part.count++
		w.part.lag = max(w.part.lag, t.lag)
	}
	l.lastTick, l.lastLag = t.tick, t.lag
	l.lost, l.waiting = false, false
	l.waited, l.lastWait = 0, l.waited
}

// search returns the index of the first part that is past some point.
func (s *sentLog) search(past func(*sentPart) bool) uint64 {
	first := s.parts.first()
	return first + uint64(sort.Search(s.parts.len(), func(i int) bool { return past(s.parts.at(first + uint64(i))) }))
}

// reference picks the acknowledged part that a new one is coded against: the
// newest with the same place in its snapshot, which has much the same entities.
// It returns the part's index, or 0.
func (s *sentLog) reference(sequence, tick, index uint64) (best uint64) {
	if tick >= s.steppedAt+reorderTicks/4 {
		s.oldestReference, s.nextOldest = s.nextOldest, s.referenceTick
		s.steppedAt = tick
	}
	for i := s.newestAcked; s.parts.holds(i); i-- {
		part := s.parts.at(i)
		if part.tick < s.oldestReference || tick-part.tick > referenceTicks || sequence-part.sequence > referencePackets {
			break
		}
		if part.acked && !part.transient && uint64(part.index) == index {
			return i
		}
		best = max(best, i)
	}
	return best
}

// holdsBaseline reports that the client is sure to hold l's newest acknowledged record, and
// that it is of the present kind.
func (v *Viewer) holdsBaseline(l *link) bool {
	// Shared records have no serials, but they follow a reference, and so number at most its age.
	unacked := uint64(l.serial-l.baseSerial) + referenceTicks*uint64(count(v.sent.mayHaveImplicit(l, l.baseTick)))
	return l.visible && l.baseTick >= l.since && min(unacked, l.lastTick-l.baseTick) < maxUnacked
}

// findBaseline sets b to what l's next record can be coded against, if there is such a thing.
func (v *Viewer) findBaseline(l *link, b *baseline) bool {
	s, w := &v.sent, v.world
	switch {
	case !v.holdsBaseline(l):
		return false
	case l.form == formQuantised && !l.split && l.entity.recallRest(b, l.baseTick):
	case l.implicitBase != 0 && v.recallImplicitBaseline(l, b):
	case l.implicitBase == 0 && s.records.holds(l.base):
		s.records.at(l.base).record.asBaseline(b)
	case l.kept[0] != nil && l.kept[0].tick == l.baseTick && l.kept[0].span != unfollowable:
		l.kept[0].asBaseline(b)
	default:
		return false
	}
	return b.still || l.lastTick == b.tick || w.tick-b.tick <= supersededSeconds*w.tickRate
}

func (s *sentLog) listedIn(p *sentPart, place int) *listed {
	return s.lists.at(p.listEnd - uint64(p.listed) + uint64(place) + 1)
}

// placeOf returns where l's baseline is in a part's list, or -1.
func (v *Viewer) placeOf(l *link, p *sentPart) int {
	s := &v.sent
	if l.implicitBase == 0 {
		if l.base < p.start() || l.base > p.end {
			return -1
		}
		return int(s.records.at(l.base).place)
	}
	if s.parts.at(l.implicitBase) != p {
		return -1
	}
	first, cullInfos := int(p.unsorted), v.world.cullInfos
	return first + lastWhere(int(p.listed)-first, func(i int) bool { return cullInfos[s.listedIn(p, first+i).slot].id <= l.entity.id })
}

// newestBy reports whether l's baseline is the last record that it sent by tick.
func (s *sentLog) newestBy(l *link, tick uint64) bool {
	switch {
	case l.baseTick >= tick:
		return l.baseTick == tick
	case l.baseTick == l.beforeRun:
		return l.runFrom > tick
	case l.baseTick < l.runFrom && l.runFrom <= tick, l.baseTick < l.beforeRun && l.beforeRun <= tick:
		return false
	}
	i, runUntil := l.last, l.runUntil
	for i > l.base && s.records.holds(i) && s.parts.at(s.records.at(i).part).tick > tick {
		runUntil = s.records.at(i).runUntil
		i = s.records.at(i).before(i)
	}
	return i == l.base && min(runUntil, s.implicitAt) <= l.baseTick
}
