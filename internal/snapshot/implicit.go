package snapshot

import (
	"math"
	"slices"
)

// Nearly all records show an entity quantised and on time. The history has all that such a record
// says, so it is implicit: the viewer keeps no copy. Only the first of a run is logged, and a part
// notes the range of ids in which it has implicit records. That is enough, because a link has a
// record in each snapshot that reaches its id until its run ends.
//
// Most of those are of an entity that was moving in the part's reference, and has only moved on.
// The viewer does not even read the link of such a steady one.

// openRun is the runUntil of a run that has not ended.
const openRun = math.MaxUint64

// startRun is for a record that has just been logged.
func (l *link) startRun(tick uint64) {
	if l.runUntil != openRun {
		l.beforeRun, l.runFrom = l.lastTick, tick
	}
	l.runUntil = openRun
	if l.exact {
		l.runUntil = 0 // it goes first, whatever its id
	}
}

// endRun is for a link that has caught up, and leaves the queue.
func (l *link) endRun() { l.runUntil = min(l.runUntil, l.lastTick) }

// onTime reports whether the history will tell how a record is drawn. A lead that the history
// gives and the record lacks changes nothing, since it is from before the baseline.
func (t *timing) onTime() bool {
	return t.form == formQuantised && !t.split && !t.gone && t.lag == 0 && t.lead <= staleTicks
}

func (w *partWriter) mayBeImplicit(l *link, t *timing) bool {
	return l.runUntil == openRun && !w.plan.overBudget && t.onTime() && (!t.still || !w.sentOnce(l))
}

func (p *sentPart) cover(id ID) {
	if p.lastID == 0 {
		p.firstID = id
	}
	p.lastID = id
}

// covers reports whether a part's range of implicit records holds an id.
func (p *sentPart) covers(id ID) bool { return p.firstID <= id && id <= p.lastID }

// recall makes r an entity's implicit record of a tick, all but what only coding needs.
// It borrows from the history, which must reach that far.
func (r *record) recall(e *entity, tick uint64) {
	v := e.versionAt(tick)
	cells, stamp := e.stateAt(tick)
	r.timing, r.meta = timing{}, v.meta
	r.tick, r.epoch, r.still, r.lead = tick, v.meta.Epoch, stamp.still(tick), stamp.lead(tick)
	r.row.Cells, r.row.Blobs = slices.Clip(cells), v.quantised.Blobs
}

// recallBaseline rebuilds an entity's record of a tick, if the history reaches far enough.
func (e *entity) recallBaseline(b *baseline, tick uint64, t trend) bool {
	priorTick := tick - uint64(t.span)
	earliestTick := priorTick - uint64(t.priorSpan)
	if t.span == unfollowable || !e.recalls(earliestTick) {
		return false
	}
	v := e.versionAt(tick)
	cells, stamp := e.stateAt(tick)
	b.timing = timing{}
	b.tick, b.trend, b.epoch, b.still = tick, t, v.meta.Epoch, stamp.still(tick)
	b.meta, b.blobs = &v.meta, v.quantised.Blobs
	b.cells, b.prior, b.earliest, b.record = cells, cells, nil, nil
	if t.span != 0 {
		b.prior = e.cellsAt(priorTick)
	}
	return true
}

// recallEarliest completes a baseline that has been aimed.
func (b *baseline) recallEarliest(e *entity) {
	if b.earliest == nil && b.bend != 0 {
		b.earliest = e.cellsAt(b.tick - uint64(b.span) - uint64(b.priorSpan))
	}
}

// recallRest rebuilds an entity's record of a tick, if that was of a rest and the history has it.
// A viewer may have a copy, but the history is more likely to be in the processor's cache.
func (e *entity) recallRest(b *baseline, tick uint64) bool {
	return e.recallBaseline(b, tick, trend{}) && b.still
}

// recallImplicitBaseline sets b to a link's baseline, which is implicit, if that can be rebuilt.
func (v *Viewer) recallImplicitBaseline(l *link, b *baseline) bool {
	s, e := &v.sent, l.entity
	if !s.parts.holds(l.implicitBase) {
		return false
	}
	p := s.parts.at(l.implicitBase)
	first := p.listEnd - uint64(p.listed) + 1
	return e.recalls(p.tick) && s.lists.holds(first) && first <= s.lists.last() && e.recallBaseline(b, p.tick, s.listedIn(p, v.placeOf(l, p)).trend)
}

// recallsTrend reports whether the history has the earlier cells that a new record predicts from.
// It may not if the baseline is from before the entity's last rest.
func (w *World) recallsTrend(e *entity, t *timing, base *baseline) bool {
	if t.span == 0 {
		return true
	}
	s, priorTick := w.layouts[e.typ].shapeOf(t), t.tick-uint64(t.span)
	earliestTick := priorTick - uint64(t.priorSpan)
	return earliestTick >= w.forgotten && (t.lead == 0 || s.same(base.cells, e.cellsAt(priorTick))) &&
		(t.priorSpan == 0 || base.lead == 0 || s.same(base.prior, e.cellsAt(earliestTick)))
}

// mayHaveImplicit is false only if l has surely had no implicit record after a tick.
func (s *sentLog) mayHaveImplicit(l *link, after uint64) bool {
	return min(l.runUntil, s.implicitAt) > after
}

// catchUp makes a link's latest record and its baseline count the implicit ones. The links must
// have been told the parts' fates.
func (s *sentLog) catchUp(l *link) {
	if l.caughtUp != s.implicitNews && s.mayHaveImplicit(l, max(l.baseTick, l.runFrom)) {
		s.countImplicit(l)
	}
}

func (s *sentLog) countImplicit(l *link) {
	l.caughtUp = s.implicitNews
	id, due := l.entity.id, l.entity.due[formQuantised]
	for i := s.parts.last(); l.runUntil == openRun && s.parts.holds(i) && s.parts.at(i).tick > l.lastTick; i-- {
		if p := s.parts.at(i); p.covers(id) {
			l.lastTick = p.tick
		}
	}
	// A transient part gives a baseline only to what has come to rest.
	newest := s.newestAcked
	if due <= s.ackedTick {
		newest = s.lastAcked
	}
	for i := newest; s.parts.holds(i) && s.parts.at(i).tick > max(l.baseTick, l.runFrom); i-- {
		if p := s.parts.at(i); p.acked && p.tick <= l.runUntil && p.covers(id) && (!p.transient || p.tick >= due) {
			l.baseTick, l.implicitBase = p.tick, i
			l.baseSerial = l.serial - uint32(min(uint64(l.serial-l.baseSerial), l.lastTick-p.tick))
			return
		}
	}
}

// lostImplicit reports that a link's latest record is implicit, and was reported lost.
func (s *sentLog) lostImplicit(l *link) bool {
	if l.runUntil != openRun || l.lastTick > s.implicitAt {
		return false
	}
	records := s.recordsUpTo(l, s.parts.last())
	p, _ := records.next()
	return p != nil && p.lost
}

// recordCursor goes through the records of one link that are in the log, newest first.
type recordCursor struct {
	log         *sentLog
	link        *link
	part, index uint64 // the newest part and entry that are left
	runUntil    uint64 // of the run that follows that entry
}

// recordsUpTo starts at the part with this index.
func (s *sentLog) recordsUpTo(l *link, part uint64) recordCursor {
	return recordCursor{s, l, part, l.last, l.runUntil}
}

// next returns a part that has a record, or nil. The entry is nil if the record is implicit.
func (c *recordCursor) next() (*sentPart, *entry) {
	s := c.log
	for s.parts.holds(c.part) {
		p := s.parts.at(c.part)
		for c.index > p.end {
			e := s.records.at(c.index)
			c.index, c.runUntil = e.before(c.index), e.runUntil
		}
		if c.index >= p.start() {
			c.part--
			return p, s.records.at(c.index)
		}
		if p.tick > min(c.runUntil, s.implicitAt) {
			c.skipGap()
			continue
		}
		c.part--
		if p.covers(c.link.entity.id) {
			return p, nil
		}
	}
	return nil, nil
}

// nextDrawn is next for a rewind. The record is nil if it is best read from the history.
func (c *recordCursor) nextDrawn() (*sentPart, *record) {
	p, e := c.next()
	if e == nil || e.onTime && c.link.entity.recalls(p.tick) {
		return p, nil
	}
	return p, e.record
}

// skipGap goes back to the last part that can have a record.
func (c *recordCursor) skipGap() {
	s, until := c.log, min(c.runUntil, c.log.implicitAt)
	c.part = 0
	if s.records.holds(c.index) {
		c.part = s.records.at(c.index).part
	}
	if until >= s.parts.at(max(c.part, s.parts.first())).tick {
		c.part = s.search(func(p *sentPart) bool { return p.tick > until }) - 1
	}
}
