package snapshot

import (
	"math"
	"sort"
)

// sentLog is what a viewer has lately sent: the parts, and all their records in
// one queue. It gives baselines to the coder and samples to Rewind.
type sentLog struct {
	parts        ring[sentPart]
	records      ring[entry]
	implicitBits ring[uint64]
	implicitAt   uint64   // the latest tick with implicit records
	durable      uint16   // counts the durable parts: those that are not transient
	lastFated    uint64   // a part's index
	newestAcked  uint64   // the index of a part that is not transient; 0 is none
	fated        []uint64 // the parts whose fate their links have yet to hear

	ackedSequence, nextSequence uint64
	// ackedTick is the newest that the client is known to have. It has drawn all that it was
	// sent only once that reaches owedTick.
	ackedTick, owedTick uint64
}

type sentPart struct {
	sequence, tick uint64
	amended        uint64
	end            uint64 // its records are the count before and including this index
	seed           uint64 // the sequence of the part that seeded it, plus 1; 0 is none
	batch          *batch // keeps its records alive
	count, index   uint32
	lag            int32 // the largest among its records
	// Its set of implicit records is implicitWords of the log's, from the index whose low bits
	// are implicitStart.
	implicitStart uint32
	implicitWords uint16
	durable       uint16 // the log's, with this one counted
	acked, lost   bool
	transient     bool // its moving entities' records are no baselines
}

func (p *sentPart) start() uint64 { return p.end - uint64(p.count) + 1 }

// entry is a record in one viewer's log.
type entry struct {
	link            *link
	record          *record
	back            uint32 // how far before it its link's previous entry is, or index 0 if none
	serial, durable uint16 // the link's
}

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
	} else {
		log.owedTick = max(log.owedTick, part.tick+1) // or its tick might never settle
	}
	if log.lastFated = index; acked && !part.transient {
		log.newestAcked = max(log.newestAcked, index)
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
		part := *s.parts.at(index)
		if part.acked && !part.transient {
			v.list.of = 0
		}
		for i := part.start(); i <= part.end; i++ {
			e := s.records.at(i)
			l := e.link
			if part.acked && i > l.base && (!part.transient || !e.record.listed()) {
				v.list.invalidate(l)
				l.base, l.baseTick, l.baseSerial = i, part.tick, e.serial
			}
			if i == l.last {
				l.lost = !part.acked
			}
		}
	}
	s.fated = s.fated[:0]
}

// log notes that a record has gone into the part being written.
func (w *partWriter) log(l *link, r *record) {
	e, index := w.sent.records.push(), w.sent.records.last()
	w.part.count++
	l.serial++
	l.durable += uint16(count(!w.part.transient))
	e.link, e.record, e.back = l, r, uint32(min(index-l.last, math.MaxUint32))
	e.serial, e.durable = l.serial, l.durable
	l.last, l.lastTick = index, w.part.tick
	l.lost, l.waiting, l.waited, l.lastWait = false, false, 0, l.waited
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
	for i := s.newestAcked; s.parts.holds(i); i-- {
		part := s.parts.at(i)
		if tick-part.tick > referenceTicks || sequence-part.sequence > referencePackets {
			break
		}
		if part.acked && !part.transient && uint64(part.index) == index {
			return i
		}
		best = max(best, i)
	}
	return best
}

// hasBaseline reports that the client is sure to hold l's newest acknowledged
// record, and that it is of the present kind.
func (s *sentLog) hasBaseline(l *link) bool {
	if !l.based {
		l.based = l.visible && l.base != 0 && l.baseTick >= max(l.since, l.baseFrom)
	}
	// Implicit records have no serials, but they follow a reference, and so number at most its age.
	if implicit := referenceTicks * count(s.mayHaveImplicit(l, l.baseTick)); l.based && int(l.serial-l.baseSerial)+implicit >= maxUnacked {
		l.based, l.baseFrom = false, l.baseTick+1
	}
	return l.based
}

// baseline returns the record that l's next one can be coded against, or nil.
func (s *sentLog) baseline(l *link) *record {
	switch {
	case !s.hasBaseline(l):
		return nil
	case s.records.holds(l.base):
		return s.records.at(l.base).record
	case l.keptIndex == l.base:
		return l.kept[0]
	}
	return nil
}

// before returns the index of the record of the same link before this one.
func (e *entry) before(index uint64) uint64 { return index - uint64(e.back) }

// newestBy reports whether l's baseline is the last record that it sent by tick.
func (s *sentLog) newestBy(l *link, tick uint64) bool {
	i := l.last
	for i > l.base && s.records.holds(i) && s.records.at(i).record.tick > tick {
		i = s.records.at(i).before(i)
	}
	return i == l.base && l.baseTick <= tick && !s.mayHaveImplicit(l, l.baseTick)
}

const graceRecords = 16

// lingers reports that a part stays in the log for graceTicks after the history has passed
// it. A large one does in the hope that later ones supersede it. One with implicit records
// must: no link keeps those, and a rewind to the history's start needs the samples before it.
func (p *sentPart) lingers() bool { return p.count >= graceRecords || p.implicitWords > 0 }

func (w *World) graceTicks() uint64 { return 2*w.baselineTicks() + 1 }

// pastHistory reports that the history has passed all of a part's records.
func (w *World) pastHistory(p *sentPart) bool { return w.tick-p.tick > w.history+uint64(p.lag+3)/4 }

// superseded reports that the client has durable parts, past the history, of two ticks after
// the oldest's. No rewind goes further back than that for an entity which is in both.
func (v *Viewer) superseded() bool {
	log, acked := &v.sent, 0
	tick := log.parts.at(log.parts.first()).tick
	for i := log.parts.first() + 1; acked < 2 && i <= log.parts.last() && v.world.pastHistory(log.parts.at(i)); i++ {
		if p := log.parts.at(i); p.acked && !p.transient && p.tick > tick {
			acked, tick = acked+1, p.tick
		}
	}
	return acked == 2
}

// expire drops the parts that no rewind can reach and no acknowledgement is expected for.
func (v *Viewer) expire() {
	w, log := v.world, &v.sent
	for log.parts.len() > 0 {
		part := log.parts.at(log.parts.first())
		age := w.tick - part.tick
		switch {
		case log.parts.len() > maxLoggedParts:
		case age <= w.history+uint64(part.lag+3)/4+w.graceTicks()*uint64(count(part.lingers())),
			log.parts.first() == log.newestAcked && age <= referenceTicks,
			part.lost && age <= lostPatience*w.tickRate,
			!part.lost && !part.acked && age <= silentPatience*w.tickRate:
			return
		}
		v.expireOldest()
	}
}

func (v *Viewer) expireOldest() {
	w, log := v.world, &v.sent
	part := log.parts.at(log.parts.first())
	superseded, later := part.count > 0 && v.superseded(), log.durable-part.durable
	for index := part.start(); index <= part.end; index++ {
		e := log.records.at(index)
		switch l := e.link; {
		case superseded && l.durable-e.durable == later: // it is in every later one
		case part.acked || l.unkept == maxWithheld:
			e.record.page.holders++
			w.releaseRecord(l.kept[1])
			l.kept[1], l.kept[0], l.keptIndex, l.unkept = l.kept[0], e.record, index, 0
		default:
			l.unkept++
		}
	}
	log.records.Start, log.implicitBits.Start = part.end, log.implicitBits.Start+uint64(part.implicitWords)
	w.releaseBatch(part.batch)
	log.parts.pop()
}
