package snapshot

import (
	"math"
	"slices"
)

// Nearly all records are of an entity that was moving in the part's reference, and has only moved
// on. The history has all that such a record says, so it is implicit: the viewer keeps no copy,
// and does not even read the entity's link.
//
// A part notes only the range of ids in which it has implicit records. That is enough, because an
// entity whose last record was moving has one in each later snapshot that reaches its id.

// listed is a moving entity's place in a part, where later parts expect it again.
type listed struct {
	slot int32
	trend
}

// unfollowable is the span of a listed record that the history cannot rebuild.
const unfollowable = maxSpan + 1

func listedAs(slot int32, t *timing) listed {
	if t.form != formQuantised || t.split || t.lead != 0 && t.span != 0 {
		return listed{slot, trend{span: unfollowable}}
	}
	return listed{slot, t.trend}
}

// steady reports whether a link's next records may be implicit.
func (v *Viewer) steady(l *link) bool {
	return l.movingUntil == math.MaxUint64 && l.lastLag == 0 && l.waited|l.lastWait == 0 && !l.waiting &&
		!l.split && !l.marked && max(l.since, l.movingFrom) <= l.baseTick && l.baseTick <= v.sent.referenceTick
}

// recallBaseline rebuilds an entity's listed record of a tick, if the history reaches far enough.
func (w *World) recallBaseline(b *baseline, e *entity, tick uint64, t trend) bool {
	priorTick := tick - uint64(t.span)
	if t.span == unfollowable || priorTick-uint64(t.priorSpan) < w.forgotten {
		return false
	}
	v := e.versionAt(tick)
	*b = baseline{
		timing: timing{tick: tick, trend: t, epoch: v.meta.Epoch}, meta: &v.meta, blobs: v.quantised.Blobs,
		cells: e.cellsAt(tick), prior: e.cellsAt(priorTick), earliest: e.cellsAt(priorTick - uint64(t.priorSpan)),
	}
	return true
}

// recall makes r an entity's implicit record of a tick, all but what only coding needs.
// It borrows from the history, which must reach that far.
func (r *record) recall(e *entity, tick uint64) {
	v := e.versionAt(tick)
	r.timing, r.meta = timing{tick: tick, epoch: v.meta.Epoch}, v.meta
	r.row.Cells, r.row.Blobs = slices.Clip(e.cellsAt(tick)), v.quantised.Blobs
}

// writeImplicit codes the body of the record that follows a listed one, unless that cannot be implicit.
func (w *World) writeImplicit(c *coder, base *baseline, was listed, baseTick uint64) (next trend, ok bool) {
	e := w.slots[was.slot]
	if m := &e.motion[formQuantised]; w.tick >= m.stillAt || m.restEnd > baseTick || !w.recallBaseline(base, e, baseTick, was.trend) {
		return next, false
	}
	t := timing{tick: w.tick, epoch: e.meta.Epoch}
	w.writeBody(c, e, &t, base)
	return t.trend, true
}

// follow writes the next link's record as an implicit one, if it can be and it fits.
func (w *partWriter) follow(limit int) bool {
	world, c, b := w.world, w.c, &w.plan.queue[w.plan.next]
	if b.watch != 0 {
		return false
	}
	e, place := world.slots[b.slot], 0
	for place < len(w.listed) && world.cullInfos[w.listed[place].slot].id < e.id {
		place++
	}
	if place == len(w.listed) || w.listed[place].slot != b.slot {
		return false
	}
	before := w.beginRecord()
	w.nameListed(place)
	c.offset = w.contexts[w.wireTypes[e.typ]]
	var base baseline
	next, ok := world.writeImplicit(c, &base, w.listed[place], w.reference.tick)
	if !ok || c.size() > limit {
		c.undo(before)
		return false
	}
	w.endRecord(e, &base)
	world.list = append(world.list, listed{b.slot, next})
	w.listed = w.listed[place+1:]
	w.followed(1)
	return true
}

// followed notes that the next n links have had implicit records.
func (w *partWriter) followed(n int) {
	p, cullInfos := &w.plan, w.world.cullInfos
	if w.part.lastID == 0 {
		w.part.firstID = cullInfos[p.queue[p.next].slot].id
	}
	p.next += n
	w.written += n
	w.part.lastID = cullInfos[p.queue[p.next-1].slot].id
	w.previous, p.progressAt = w.part.lastID, p.tick
}

// covers reports whether a part's range of implicit records holds an id.
func (p *sentPart) covers(id ID) bool { return p.firstID <= id && id <= p.lastID }

// mayHaveImplicit is false only if l has surely had no implicit record after a tick.
func (s *sentLog) mayHaveImplicit(l *link, after uint64) bool {
	return min(l.movingUntil, s.implicitAt) > after
}

// recordCursor goes through the records of one link that are in the log, newest first.
type recordCursor struct {
	log         *sentLog
	link        *link
	part, index uint64 // the newest part and entry that are left
}

// recordsUpTo starts at the part with this index.
func (s *sentLog) recordsUpTo(l *link, part uint64) recordCursor {
	return recordCursor{s, l, part, l.last}
}

// next returns a part that has a record, or nil. The record is nil if it is implicit.
func (c *recordCursor) next() (*sentPart, *record) {
	s, l := c.log, c.link
	for s.parts.holds(c.part) {
		p := s.parts.at(c.part)
		for c.index > p.end {
			c.index = s.records.at(c.index).before(c.index)
		}
		movingSince, part := l.movingSince, uint64(0)
		if s.records.holds(c.index) {
			e := s.records.at(c.index)
			if e.part == c.part {
				c.part--
				return p, e.record
			}
			movingSince, part = e.record.movingSince(), e.part
		}
		if movingSince >= min(p.tick, s.implicitAt) {
			c.part = part // there can be no implicit record in between
			continue
		}
		c.part--
		if p.covers(l.entity.id) {
			return p, nil
		}
	}
	return nil, nil
}

// movingSince is the tick after which implicit records may follow this one.
func (t *timing) movingSince() uint64 {
	if t.listed() {
		return t.tick
	}
	return math.MaxUint64
}

// catchUp makes a link's latest record and its baseline count the implicit ones. The links must
// have been told the parts' fates.
func (s *sentLog) catchUp(l *link) {
	if l.caughtUp == s.implicitNews || !s.mayHaveImplicit(l, max(l.baseTick, l.movingFrom)) {
		return
	}
	l.caughtUp = s.implicitNews
	id := l.entity.id
	for i := s.parts.last(); s.parts.holds(i) && s.parts.at(i).tick > l.lastTick; i-- {
		if p := s.parts.at(i); p.tick < l.movingUntil && p.covers(id) {
			l.lastTick = p.tick
		}
	}
	for i := s.newestAcked; s.parts.holds(i) && s.parts.at(i).tick > max(l.baseTick, l.movingFrom); i-- {
		if p := s.parts.at(i); p.tick < l.movingUntil && p.covers(id) && p.acked && !p.transient {
			l.baseTick, l.implicitBase = p.tick, i
		}
	}
}
