package snapshot

import "math"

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

// steady reports whether a link's next records may be implicit.
func (v *Viewer) steady(l *link) bool {
	return l.movingUntil == math.MaxUint64 && l.lastLag == 0 && l.waited|l.lastWait == 0 && !l.waiting &&
		!l.split && !l.marked && max(l.since, l.movingFrom) <= l.baseTick && l.baseTick <= v.sent.referenceTick
}

// implicitTiming is that of an entity's implicit record of a tick, but for its trend.
func (e *entity) implicitTiming(tick uint64) timing {
	return timing{tick: tick, epoch: e.versionAt(tick).meta.Epoch}
}

// implicitBaseline sets b to a listed record of a tick, if the record that follows it can be implicit.
func (w *World) implicitBaseline(b *baseline, was listed, tick uint64) bool {
	e := w.slots[was.slot]
	m := &e.motion[formQuantised]
	return w.tick < m.stillAt && m.restEnd <= tick && w.recallBaseline(b, e, &timing{tick: tick, trend: was.trend})
}

// writeImplicit codes the body of that record, and returns its trend.
func (w *World) writeImplicit(c *coder, e *entity, base *baseline) trend {
	t := timing{tick: w.tick, epoch: e.meta.Epoch}
	w.writeBody(c, e, &t, base)
	return t.trend
}

// follow writes the next link's record as an implicit one, if it can be and it fits.
func (w *partWriter) follow(limit int) bool {
	world, c, slot := w.world, w.c, w.plan.queue[w.plan.next].steadySlot
	if slot == 0 {
		return false
	}
	e, place := world.slots[slot], 0
	for place < len(w.listed) && world.cullInfos[w.listed[place].slot].id < e.id {
		place++
	}
	if place == len(w.listed) || w.listed[place].slot != slot {
		return false
	}
	before := w.beginRecord()
	w.nameListed(place)
	var base baseline
	var next trend
	ok := false
	if w.sharing() {
		next, ok = w.copyShared(w.listed[place])
	} else if world.implicitBaseline(&base, w.listed[place], w.reference.tick) {
		c.offset = w.contexts[w.wireTypes[e.typ]]
		next, ok = world.writeImplicit(c, e, &base), true
	}
	if !ok || c.size() > limit {
		c.undo(before)
		return false
	}
	w.endRecord(e, &base)
	world.list = append(world.list, listed{slot, next})
	w.listed = w.listed[place+1:]
	w.followed(1)
	return true
}

// followed notes that the next n links have had implicit records.
func (w *partWriter) followed(n int) {
	p, cullInfos := &w.plan, w.world.cullInfos
	if w.part.lastID == 0 {
		w.part.firstID = cullInfos[p.queue[p.next].steadySlot].id
	}
	p.next += n
	w.written += n
	w.part.lastID = cullInfos[p.queue[p.next-1].steadySlot].id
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
	c := recordCursor{s, l, part, l.last}
	// The link's later entries lie far apart, so it is quicker to look through a few of the part's.
	const few = 32
	if !s.parts.holds(part) {
		return c
	}
	if p := s.parts.at(part); l.last > p.end && p.count <= few {
		for i := p.start(); i <= p.end; i++ {
			if s.records.at(i).link == l {
				c.index = i
				break
			}
		}
	}
	return c
}

// next returns a part that has a record, or nil. The entry is nil if the record is implicit.
func (c *recordCursor) next() (*sentPart, *entry) {
	s, l := c.log, c.link
	for s.parts.holds(c.part) {
		p := s.parts.at(c.part)
		for c.index > p.end {
			c.index = s.records.at(c.index).before(c.index)
		}
		movingSince, part := l.movingSince, uint64(0)
		if c.index == l.last && c.index < p.start() && l.movingUntil == math.MaxUint64 && l.movingFrom < p.tick && p.covers(l.entity.id) {
			c.part-- // the commonest case, which need not read the entry
			return p, nil
		}
		if s.records.holds(c.index) {
			e := s.records.at(c.index)
			if e.part == c.part {
				c.part--
				return p, e
			}
			movingSince, part = e.movingSince(), e.part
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
