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
	previous  *link
	written   int // records, whether they are logged or implicit
	save      bool
	part      sentPart
}

// minPart is the smallest allowance worth another packet.
const minPart = 24

// NextPart appends the planned snapshot's next part to dst, for the packet with
// this sequence number. Numbers must increase. The first part always exists;
// after the last, ok is false.
func (v *Viewer) NextPart(dst []byte, sequence uint64) (part []byte, ok bool) {
	p := &v.plan
	if !p.made || p.tick != v.world.tick || v.world.planner != v ||
		p.started && (p.closed || p.next == len(p.queue) || p.next >= p.forced && p.allowance < minPart) {
		return dst, false
	}
	w := partWriter{Viewer: v, c: &v.world.framing}
	w.open(dst, sequence)
	w.fill(len(dst))
	if p.started && w.written == 0 {
		v.world.encoder.finish()
		p.closed = true
		return dst, false
	}
	part = w.close()
	size := len(part) - len(dst)
	if n := float64(w.written); n > 0 {
		p.recordBytes += (float64(size)/n - p.recordBytes) / 4
	}
	p.started, p.allowance = true, p.allowance-size
	p.index++
	v.world.sentRecords += w.written
	v.stats.Parts++
	v.stats.Packed += uint64(count(v.world.encoder.packed))
	v.stats.Bytes += uint64(size)
	v.stats.Records += uint64(w.written)
	return part, true
}

func (w *partWriter) open(dst []byte, sequence uint64) {
	c, p := w.c, &w.plan
	w.part = sentPart{sequence: sequence, tick: p.tick, index: uint32(p.index), seed: w.seeds.from}
	w.part.amended, w.sent.nextSequence = p.tick-w.world.gameTick, sequence+1
	h := header{ticks: p.tick, amended: w.part.amended}
	packed := !p.started && !w.final && w.packs()
	if !w.alone() {
		if i := w.sent.reference(sequence, p.tick, p.index); i != 0 {
			ref := w.sent.parts.at(i)
			h.reference, h.ticks, h.sameSeed = sequence-ref.sequence, p.tick-ref.tick, ref.seed == w.seeds.from
			h.amended -= ref.amended
			w.reference, w.listed = ref, w.listOf(i)
		}
	}
	if h.amended != 0 {
		h.resumed = w.world.gameTick - w.world.pauses.last().gameTick
	}
	if w.seeds.from != 0 && !h.sameSeed {
		h.seed = sequence + 1 - w.seeds.from
	}
	if w.part.transient = packed && w.transient(); w.part.transient {
		w.clearImplicit()
	}
	if p.next < len(p.queue) && !packed {
		w.save = !w.alone() && w.seeds.wantsSave(p.tick)
		h.learning = w.save || w.seeds.learns()
	}
	world := w.world
	e := &world.encoder
	e.start(dst, packed)
	c.packed = packed && !w.measure
	if e.model, e.learning = w.seeds.model, h.learning; h.learning || w.seeds.from == 0 && !packed {
		world.working = world.working.load(w.seeds.model, w.modelSize)
		e.model = world.working
	}
	world.costs = world.costs[:0]
	c.header(h)
	w.play()
}

// alone reports that the part must decode without any other.
func (w *partWriter) alone() bool { return w.fullState || w.final }

// fill writes records until the part, the allowance or the queue runs out.
func (w *partWriter) fill(offset int) {
	p := &w.plan
	reserved := trailerBytes + (2*bits.Len64(p.index)+7)/8
	room := offset + p.partLimit - reserved
	allowed := offset + min(p.allowance, p.partLimit) - reserved
	for ; p.next < len(p.queue); p.next++ {
		if w.follow(allowed); p.next == len(p.queue) {
			return
		}
		l, limit := p.queue[p.next], allowed
		starved := p.tick-p.progressAt > w.world.tickRate && (p.allowance > 0 || p.forced > 0)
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
	}
}

func (w *partWriter) close() []byte {
	c, p := w.c, &w.plan
	e := &w.world.encoder
	w.unlisted()
	c.flag(ctxEnd, true)
	c.flag(ctxMark, false)
	complete := p.next >= p.urgent || p.overBudget && p.next >= p.forced
	t := trailer{index: p.index, complete: complete, save: w.save && w.written > 0}
	c.trailer(t, e.learning)
	w.play()
	if t.save {
		w.seeds.save(e.model, w.part.sequence, p.tick)
	}
	if w.part.count > 0 {
		w.part.batch = w.world.batch
		w.part.batch.holders++
	}
	w.logImplicit()
	if w.part.lag > 0 {
		w.sent.owedTick = max(w.sent.owedTick, p.tick+uint64(w.part.lag+3)/4)
	}
	w.sent.durable += uint16(count(!w.part.transient))
	w.part.end, w.part.durable = w.sent.records.last(), w.sent.durable
	*w.sent.parts.push() = w.part
	return e.finish()
}

// play writes the framing that has been coded.
func (w *partWriter) play() {
	c := w.c
	c.flush()
	w.playBody(body{c.tape, c.pieces}, 0)
	c.truncate(0)
}

func (w *partWriter) playBody(b body, offset int) {
	switch {
	case w.c.packed:
		w.world.encoder.copy(b.pieces)
	case w.measure:
		w.world.playMeasured(b.tape, offset)
	default:
		w.world.encoder.play(b.tape, offset)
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
	world := w.world
	var base *record
	if !whole {
		base = w.sent.baseline(l)
	}
	r, body := w.recordOf(l, base, w.c.packed)
	before := world.encoder.mark()
	world.costs = world.costs[:0]
	place := -1
	if base != nil && base.listed() {
		place = w.list.place(w.listed, l.base)
	}
	if l.marked {
		for _, m := range w.marksOf(l) {
			w.unlisted()
			w.c.flag(ctxEnd, true)
			w.c.flag(ctxMark, true)
			w.c.mark(m, w.plan.tick)
		}
	}
	w.name(l, base, place)
	w.play()
	w.playBody(body, w.contexts[l.typ])
	size := world.encoder.size()
	if size > limit {
		world.encoder.undo(before)
		return size
	}
	w.listed = w.listed[place+1:]
	if w.measure {
		w.stats.add(world, l.entity.typ, base)
	}
	w.stats.Whole += uint64(count(base == nil && l.visible))
	w.stats.Delayed += uint64(count(l.waited > 0))
	w.log(l, r)
	if l.size = 0; l.urgent || r.still {
		l.size = uint8(min(size-before.bytes, math.MaxUint8))
	}
	if l.split {
		w.stream.want(l, world.bulkOf(l.entity, l.form), r.tick)
	}
	l.lastLag, w.part.lag = r.lag, max(w.part.lag, r.lag)
	w.previous = l
	w.written++
	return size
}

// name says which entity a record is for, and what it is coded against.
// place is where its baseline is in the reference's list, or -1.
func (w *partWriter) name(l *link, base *record, place int) {
	c := w.c
	if place >= 0 {
		if !c.flag(ctxNext, place == 0) {
			c.flag(ctxListed, true)
			c.number(ctxSkip, uint64(place-1))
		}
		return
	}
	w.unlisted()
	c.flag(ctxEnd, false)
	var previous ID
	if w.previous != nil {
		previous = w.previous.entity.id
	}
	c.signed(ctxID, int64(l.entity.id-previous))
	if c.flag(ctxWhole, base == nil) {
		c.number(ctxType, uint64(l.typ))
		if !c.flag(ctxGone, !l.visible) {
			c.tree(ctxForm, int(l.form), 2)
			if w.layouts[l.typ].bulky {
				c.flag(ctxSplit, l.split)
			}
		}
	} else if w.reference == nil || !c.flag(ctxAtReference, !w.world.encoder.packed && w.sent.newestBy(l, w.reference.tick)) {
		c.number(ctxAge, w.plan.tick-base.tick)
	}
}
