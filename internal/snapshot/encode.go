package snapshot

import "math"

// partWriter is the state of the part being written.
type partWriter struct {
	*Viewer
	c         *coder
	reference *sentPart
	// cursor is the index of the reference's next listed record, or past end.
	cursor, end uint64
	previousID  ID
	part        sentPart
}

// memo remembers whether a version was a glide from a baseline, since clients
// with the same round trip ask the same question.
type memo struct {
	base, prior uint64 // the versions' ticks, plus 1
	ratio       int64
	glide       glide
	form        form
	usual       bool
}

// minPart is the smallest allowance worth another packet.
const minPart = 24

// NextPart appends the planned snapshot's next part to dst, for the packet with
// this sequence number. Numbers must increase. The first part always exists;
// after the last, ok is false.
func (v *Viewer) NextPart(dst []byte, sequence uint64) (part []byte, ok bool) {
	p := &v.plan
	if !p.made || p.tick != v.world.tick ||
		p.started && (p.closed || p.next == len(p.queue) || p.next >= p.urgent && p.allowance < minPart) {
		return dst, false
	}
	w := partWriter{Viewer: v, c: &v.world.coder}
	w.open(dst, sequence)
	w.fill(len(dst))
	if p.started && w.part.count == 0 {
		w.c.finish()
		p.closed = true
		return dst, false
	}
	part = w.close()
	size := len(part) - len(dst)
	if n := float64(w.part.count); n > 0 {
		p.recordBytes += (float64(size)/n - p.recordBytes) / 4
	}
	p.started, p.allowance = true, p.allowance-size
	p.index++
	v.stats.Parts++
	v.stats.Bytes += uint64(size)
	v.stats.Records += uint64(w.part.count)
	return part, true
}

func (w *partWriter) open(dst []byte, sequence uint64) {
	c, p := w.c, &w.plan
	w.part = sentPart{sequence: sequence, tick: p.tick, index: uint32(p.index), seed: w.seeds.from}
	h := header{ticks: p.tick}
	if w.seeds.from != 0 {
		h.seed = sequence + 1 - w.seeds.from
	}
	w.cursor = 1
	if !w.fullState {
		w.reference = w.sent.reference(sequence, p.tick, p.index)
	}
	if ref := w.reference; ref != nil {
		h.reference, h.ticks, h.sameSeed = sequence-ref.sequence, p.tick-ref.tick, ref.seed == w.seeds.from
		w.end = ref.end
		w.seek(ref.start())
	}
	c.startEncoding(dst)
	c.meter.on = w.measure
	c.header(h)
	c.model = c.model.load(w.seeds.model, w.modelSize)
}

// seek moves the cursor to the first listed record at or after index.
func (w *partWriter) seek(index uint64) {
	for index <= w.end && !w.sent.records.at(index).listed() {
		index++
	}
	w.cursor = index
}

// fill writes records until the part, the allowance or the queue runs out.
func (w *partWriter) fill(offset int) {
	p := &w.plan
	room := offset + p.partLimit - trailerBytes - 2*count(p.index > 0)
	allowed := min(room, offset+min(p.allowance, p.partLimit)-trailerBytes-2*count(p.index > 0))
	for ; p.next < len(p.queue); p.next++ {
		l, limit := p.queue[p.next], allowed
		starved := p.tick-p.progressAt > w.world.tickRate && (p.allowance > 0 || p.urgent > 0)
		if l.urgent || starved {
			limit = room
		}
		size := w.write(l, limit, w.fullState)
		if size > room && w.part.count == 0 {
			// A difference can be larger than the entity itself.
			if size = w.write(l, limit, true); size > room {
				w.stats.Oversize++
				l.waited = 0
				continue
			}
		}
		if size > limit {
			p.closed = limit < room
			return
		}
		if !l.urgent {
			p.progressAt = p.tick
		}
	}
}

func (w *partWriter) close() []byte {
	c, p := w.c, &w.plan
	w.writeUsual(false)
	w.writeListed(false)
	c.flag(ctxEnd, true)
	save := w.part.count > 0 && !w.fullState && w.seeds.wantsSave(p.tick)
	c.trailer(trailer{index: p.index, complete: p.next >= p.urgent, save: save})
	if save {
		w.seeds.save(c.model, w.part.sequence, p.tick)
	}
	w.part.end = w.sent.records.last()
	*w.sent.parts.push() = w.part
	return c.finish()
}

// Both of these flags are left out once the reference's list is used up.
func (w *partWriter) writeUsual(usual bool) {
	if w.cursor <= w.end {
		w.c.flag(ctxUsual+count(w.sent.records.at(w.cursor).usual), usual)
	}
}

func (w *partWriter) writeListed(listed bool) {
	if w.cursor <= w.end {
		w.c.flag(ctxListed, listed)
	}
}

// write adds l's record to the part, unless that takes its size past limit. It
// returns that size either way.
func (w *partWriter) write(l *link, limit int, whole bool) int {
	c := w.c
	var base *record
	if !whole && l.visible {
		base = w.sent.baseline(l)
	}
	t := w.schedule(l, base)
	listed := base != nil && l.base >= w.cursor && l.base <= w.end && base.listed()
	before := c.mark()
	c.startMeter(w.layouts[l.typ])

	var from baseline
	if base != nil {
		from.ratio = c.speedRatio(&t, &base.timing)
	}
	if listed && l.base == w.cursor && !t.still && t.lag == 0 && t.lead == 0 {
		t.usual = w.writeGlide(l, base, from.ratio)
	}
	if !t.usual {
		w.writeUsual(false)
		w.writeListed(listed)
		if listed {
			c.skips(w.listedBefore(l.base))
		} else {
			w.writeName(l, base)
		}
		w.writeBody(l, &t, base, from.ratio)
	}

	size := c.size()
	if size > limit {
		c.undo(before)
		return size
	}
	if listed {
		w.seek(l.base + 1)
	}
	if c.meter.on {
		w.stats.add(w.world, l.entity.typ, &c.meter)
	}
	w.log(l, t, base)
	return size
}

func (w *partWriter) listedBefore(index uint64) (n uint64) {
	for i := w.cursor; i < index; i++ {
		n += uint64(count(w.sent.records.at(i).listed()))
	}
	return n
}

func (r *record) baseline(ratio int64) baseline {
	cells := r.version.as(r.form).Cells
	if r.prior == nil {
		return baseline{cells, cells, 0}
	}
	return baseline{cells, r.prior.as(r.form).Cells, ratio}
}

// writeGlide writes l as a usual record, if it is one.
func (w *partWriter) writeGlide(l *link, base *record, ratio int64) bool {
	is, shape := l.entity.latest, &w.layouts[l.typ].shapes[l.form]
	asked := memo{base: base.version.tick + 1, ratio: ratio, form: l.form}
	if base.prior != nil {
		asked.prior = base.prior.tick + 1
	}
	m := &is.memo
	if m.base != asked.base || m.prior != asked.prior || m.ratio != ratio || m.form != l.form {
		if is.meta == base.version.meta && shape.sameBlobs(is.as(l.form), base.version.as(l.form)) {
			from := base.baseline(ratio)
			asked.glide, asked.usual = glideOf(shape, is.as(l.form).Cells, &from)
		}
		*m = asked
	}
	if !m.usual {
		return false
	}
	w.writeUsual(true)
	w.c.chargeFraming()
	w.c.writeGlide(m.glide)
	if w.c.meter.on {
		w.c.chargeGlide(shape, base.baseline(ratio), m.glide)
	}
	return true
}

// writeName says which entity a record is for, and what it is coded against.
func (w *partWriter) writeName(l *link, base *record) {
	c := w.c
	c.flag(ctxEnd, false)
	c.signed(ctxID, int64(l.entity.id-w.previousID))
	if c.flag(ctxWhole, base == nil) {
		c.number(ctxType, uint64(l.typ))
		if !c.flag(ctxGone, !l.visible) {
			c.tree(ctxForm, int(l.form), 2)
		}
	} else if w.reference == nil || !c.flag(ctxAtRef, w.sent.newestBy(l, w.reference.tick)) {
		c.number(ctxAge, w.plan.tick-base.tick)
	}
}

func (w *partWriter) writeBody(l *link, t *timing, base *record, ratio int64) {
	c, is := w.c, l.entity.latest
	layout, contexts := w.layouts[l.typ], w.contexts[l.typ]
	shape := &layout.shapes[l.form]
	switch {
	case t.gone:
		c.goneTiming(t)
		c.chargeFraming()
	case base == nil:
		c.timing(t, nil)
		c.meta(is.meta, nil)
		c.chargeFraming()
		c.wholeCells(shape, contexts, is.as(l.form).Cells)
		c.blobs(shape, contexts, is.as(l.form).Blobs, nil, len(layout.cells))
	default:
		c.timing(t, &base.timing)
		c.meta(is.meta, &base.version.meta)
		c.chargeFraming()
		from := base.baseline(ratio)
		c.changedCells(shape, contexts, is.as(l.form).Cells, &from)
		c.blobs(shape, contexts, is.as(l.form).Blobs, base.version.as(l.form).Blobs, len(layout.cells))
	}
}

// log notes that a record has gone into the part.
func (w *partWriter) log(l *link, t timing, base *record) {
	l.serial++
	r := record{timing: t, link: l, serial: l.serial}
	if !t.gone {
		r.version = l.entity.latest.hold()
	}
	if base == nil {
		w.stats.Whole += uint64(count(!t.gone))
	} else if r.measureSpan(&base.timing); r.span != 0 {
		r.prior = base.version.hold()
	}
	index := w.sent.records.last() + 1
	if l.last != 0 {
		r.back = uint32(min(index-l.last, math.MaxUint32))
	}
	*w.sent.records.push() = r
	w.stats.Delayed += uint64(count(l.waited > 0))
	l.last, l.lastTick, l.lastLag = index, t.tick, t.lag
	l.lost, l.waiting, l.waited, l.lastWait = false, false, 0, l.waited
	w.previousID = l.entity.id
	w.part.count++
	w.part.lag = max(w.part.lag, t.lag)
}
