package snapshot

import (
	"math"
	"math/bits"
)

// partWriter is the state of the part being written.
type partWriter struct {
	*Viewer
	c         *coder
	reference *sentPart
	listed    []listed // what is left of the reference's list
	previous  ID
	written   int // records, implicit or not
	save      bool
	part      sentPart
}

// minPart is the smallest budget worth another packet.
const minPart = 24

// NextPart appends the planned snapshot's next part to dst, for the packet with
// this sequence number. Numbers must increase. The first part always exists;
// after the last, ok is false.
func (v *Viewer) NextPart(dst []byte, sequence uint64) (part []byte, ok bool) {
	p := &v.plan
	if !p.made || p.tick != v.world.tick || v.world.planner != v ||
		p.started && (p.closed || p.next == len(p.queue) || p.next >= p.ownEnd && p.bytesLeft < minPart) {
		return dst, false
	}
	w := partWriter{Viewer: v, c: &v.world.coder}
	w.open(dst, sequence)
	w.fill(len(dst))
	if p.started && w.written == 0 {
		w.c.finish()
		p.closed = true
		return dst, false
	}
	part = w.close()
	size := len(part) - len(dst)
	if n := float64(w.written); n > 0 {
		p.recordBytes += (float64(size)/n - p.recordBytes) / 4
	}
	p.started, p.bytesLeft = true, p.bytesLeft-size
	p.index++
	v.world.sentRecords += w.written
	v.stats.Parts++
	v.stats.Plain += uint64(count(p.plain))
	v.stats.Bytes += uint64(size)
	v.stats.Records += uint64(w.written)
	return part, true
}

func (w *partWriter) open(dst []byte, sequence uint64) {
	world, c, p := w.world, w.c, &w.plan
	w.part = sentPart{sequence: sequence, tick: p.tick, amended: p.tick - world.gameTick, index: uint32(p.index)}
	w.sent.nextSequence = sequence + 1
	if p.plain {
		w.part.transient = w.transient()
	} else {
		w.part.seed = w.seeds.from
	}
	h := header{ticks: p.tick, amended: w.part.amended}
	if i := w.sent.reference(sequence, p.tick, p.index); i != 0 && !w.alone() {
		ref := w.sent.parts.at(i)
		h.reference, h.sameSeed = sequence-ref.sequence, ref.seed == w.part.seed
		h.ticks -= ref.tick
		h.amended -= ref.amended
		w.reference, w.listed = ref, w.sent.listOf(ref, &world.referenceList)
		w.part.span = uint8(h.ticks)
	}
	if h.amended != 0 {
		h.resumed = world.gameTick - world.pauses.last().gameTick
	}
	if w.part.seed != 0 && !h.sameSeed {
		h.seed = sequence + 1 - w.part.seed
	}
	if p.next < len(p.queue) && !p.plain {
		w.save = !w.alone() && w.seeds.wantsSave(p.tick)
		h.learning = w.save || w.seeds.learns()
	}
	c.encoder = newEncoder(dst, w.part.seed == 0 && !h.learning)
	c.model, c.learning = w.seeds.model, h.learning
	if h.learning {
		world.working = world.working.load(w.seeds.model, w.modelSize)
		c.model = world.working
	}
	c.costs = nil
	if w.measure {
		c.costs = &world.costs
	}
	world.list = world.list[:0]
	w.prefetch()
	c.header(h)
}

// alone reports that the part must decode without any other.
func (w *partWriter) alone() bool { return w.fullState || w.final }

// fill writes records until the part, the budget or the queue runs out.
func (w *partWriter) fill(offset int) {
	p := &w.plan
	reserved := trailerBytes + (2*bits.Len64(p.index)+7)/8
	room := offset + p.partLimit - reserved
	allowed := offset + min(p.bytesLeft, p.partLimit) - reserved
	for {
		if w.sharing() {
			w.followShared(allowed)
		}
		if p.next == len(p.queue) || w.endsLikeReference(w.c.size()-offset) {
			return
		}
		if w.follow(allowed) {
			continue
		}
		l, limit := w.links[p.queue[p.next].link], allowed
		starved := p.tick-p.progressAt > w.world.tickRate && (p.bytesLeft > 0 || p.ownEnd > 0)
		if l.own || starved {
			limit = room
		}
		size := w.write(l, limit, w.alone())
		if size > room && w.written == 0 {
			// A difference can be larger than the entity itself.
			size = w.write(l, limit, true)
		}
		if size > limit {
			p.closed = limit < room
			return
		}
		if !l.own {
			p.progressAt = p.tick
		}
		p.next++
		if p.next == p.exactEnd {
			w.part.unsorted = uint32(len(w.world.list))
		}
	}
}

// endsLikeReference reports that a part of some size had best end here, where its reference
// did, so that the next part's entities are all in that one's list too.
func (w *partWriter) endsLikeReference(size int) bool {
	p := &w.plan
	return w.reference != nil && len(w.listed) == 0 && w.part.lastID != 0 && w.previous == w.part.lastID && !w.reference.ends && 4*size > 3*p.partLimit &&
		float64(size)+p.recordBytes*float64(len(p.queue)-p.next) > float64(p.partLimit-trailerBytes)
}

func (w *partWriter) close() []byte {
	c, p := w.c, &w.plan
	c.offset = 0
	w.unlisted()
	c.flag(ctxEnd, true)
	c.flag(ctxMark, false)
	complete := p.next >= p.exactEnd || p.overBudget && p.next >= p.ownEnd
	t := trailer{index: p.index, complete: complete, save: w.save && w.written > 0}
	c.trailer(t, c.learning)
	if t.save {
		w.seeds.save(c.model, w.part.sequence, p.tick)
	}
	w.part.ends = p.next == p.candidates && !p.omitsStop
	w.sent.add(&w.part, w.world.list)
	return c.finish()
}

func (w *partWriter) beginRecord() {
	c := w.c
	c.offset = 0
	if c.costs != nil {
		c.costs.restart(c.position())
	}
	c.setBookmark()
}

// endRecord is for one that has fitted.
func (w *partWriter) endRecord(e *entity, base *baseline) {
	if w.measure {
		w.c.meter(0)
		w.stats.add(w.world, e.typ, base)
	}
}

// unlisted says that what follows is not from the reference's list. That goes
// without saying once the list is used up.
func (w *partWriter) unlisted() {
	if len(w.listed) > 0 {
		w.c.flag(ctxNext, false)
		w.c.flag(ctxListed, false)
	}
}

// write adds l's record to the part, unless that takes its size past limit. It
// returns that size either way.
func (w *partWriter) write(l *link, limit int, whole bool) int {
	world, c, e := w.world, w.c, l.entity
	w.sent.catchUp(l)
	base, place := new(baseline), -1
	if whole || !w.findBaseline(l, base) {
		base = nil
	} else if w.reference != nil && !base.still {
		place = w.placeOf(l, w.reference) - int(w.reference.listed) + len(w.listed)
	}
	w.beginRecord()
	if l.marked {
		for _, m := range w.marksOf(l) {
			w.unlisted()
			c.flag(ctxEnd, true)
			c.flag(ctxMark, true)
			c.mark(m, w.plan.tick)
		}
	}
	if place >= 0 {
		w.nameListed(place)
	} else {
		w.name(l, base)
	}
	c.offset = w.contexts[l.typ]
	var t timing
	w.schedule(&t, l, base)
	body := w.putBody(e, &t, base)
	size := c.size()
	if size > limit {
		c.undo()
		return size
	}
	w.endRecord(e, base)
	w.listed = w.listed[max(place+1, 0):]
	w.stats.Whole += uint64(count(base == nil && l.visible))
	w.stats.Delayed += uint64(count(l.waited > 0))
	l.size = 0
	if l.exact || t.still {
		l.size = uint8(min(size-c.bookmark.bytes-int(c.bookmark.pending/8), math.MaxUint8))
	}
	w.log(l, &t, base, body)
	if l.split {
		w.openStream().want(l, world.bulkOf(e, l.form), t.tick)
	}
	w.previous = e.id
	w.written++
	return size
}

// nameListed says that a record is against the one at a place in what is left of the reference's list.
func (w *partWriter) nameListed(place int) {
	if !w.c.flag(ctxNext, place == 0) {
		w.c.flag(ctxListed, true)
		w.c.number(ctxSkip, uint64(place-1))
	}
}

// name says which entity any other record is for, and what it is coded against.
func (w *partWriter) name(l *link, base *baseline) {
	c := w.c
	w.unlisted()
	c.flag(ctxEnd, false)
	c.signed(ctxID, int64(l.entity.id-w.previous))
	if c.flag(ctxWhole, base == nil) {
		c.number(ctxType, uint64(l.typ))
		if !c.flag(ctxGone, !l.visible) {
			c.tree(ctxForm, int(l.form), 2)
			if w.layouts[l.typ].bulky {
				c.flag(ctxSplit, l.split)
			}
		}
	} else if w.reference == nil || !c.flag(ctxAtReference, w.sent.newestBy(l, w.reference.tick)) {
		c.number(ctxAge, w.plan.tick-base.tick)
	}
}
