package snapshot

import (
	"math/bits"
	"slices"
)

// partWriter is the state of the part being written.
type partWriter struct {
	*Viewer
	c         *coder
	reference *sentPart
	// listed is the log's indexes of the reference's listed records that are
	// still to come.
	listed []uint64
	save   bool
	part   sentPart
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
	w := partWriter{Viewer: v, c: &v.world.framing}
	w.open(dst, sequence)
	w.fill(len(dst))
	if p.started && w.part.count == 0 {
		v.world.encoder.finish()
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
	v.world.sentRecords += int(w.part.count)
	v.stats.Parts++
	v.stats.Packed += uint64(count(v.world.encoder.packed))
	v.stats.Bytes += uint64(size)
	v.stats.Records += uint64(w.part.count)
	return part, true
}

func (w *partWriter) open(dst []byte, sequence uint64) {
	c, p := w.c, &w.plan
	w.part = sentPart{sequence: sequence, tick: p.tick, index: uint32(p.index), seed: w.seeds.from}
	h := header{ticks: p.tick}
	if !w.fullState {
		w.reference = w.sent.reference(sequence, p.tick, p.index)
	}
	if ref := w.reference; ref != nil {
		h.reference, h.ticks, h.sameSeed = sequence-ref.sequence, p.tick-ref.tick, ref.seed == w.seeds.from
		w.list(ref)
	}
	if w.seeds.from != 0 && !h.sameSeed {
		h.seed = sequence + 1 - w.seeds.from
	}
	packed := !p.started && w.packs()
	w.part.passing = packed && w.passing()
	if p.next < len(p.queue) && !packed {
		w.save = !w.fullState && w.seeds.wantsSave(p.tick)
		h.learning = w.save || w.seeds.learns()
	}
	world := w.world
	e := &world.encoder
	e.start(dst, packed)
	c.packed = packed
	if e.model, e.learning = w.seeds.model, h.learning; h.learning || w.seeds.from == 0 && !packed {
		world.working = world.working.load(w.seeds.model, w.modelSize)
		e.model = world.working
	}
	world.costs = world.costs[:0]
	c.header(h)
	w.play()
}

// list finds the records of the reference that this part expects again.
func (w *partWriter) list(ref *sentPart) {
	listed, n := slices.Grow(w.world.listed[:0], int(ref.count))[:ref.count], 0
	for i := ref.start(); i <= ref.end; i++ {
		r := w.sent.records.at(i).record
		listed[n] = i
		n += 1 - (count(r.gone) | count(r.still))
	}
	w.world.listed, w.listed = listed, listed[:n]
}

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

// follow is a quick way to do what write does for the commonest run of records:
// those that follow the reference's list, undelayed, and are sure to fit.
func (w *partWriter) follow(limit int) {
	p, world, e := &w.plan, w.world, &w.world.encoder
	if w.measure || e.learning || len(w.listed) == 0 || limit <= e.size() {
		return
	}
	e.out = slices.Grow(e.out, limit-len(e.out)+putSlack)
	queue, done := p.queue[p.next:], 0
	buffer, at := e.out[:cap(e.out)], e.cursor
	for _, index := range w.listed[:min(len(w.listed), len(queue))] {
		l := queue[done]
		if l.base != index || l.waited != 0 || l.lastLag != 0 || !l.hasBaseline() {
			break
		}
		base := w.sent.records.at(index).record
		if base.nextAt != p.tick+1 {
			world.succeed(l.entity, base)
		}
		if b := &base.packed; e.packed {
			if b[0] == 0 || int(at.bits+2*maxPut)/8 >= limit {
				break
			}
			if at = at.put(buffer, b[0]>>8, uint(uint8(b[0]))); b[1] != 0 {
				at = at.put(buffer, b[1]>>8, uint(uint8(b[1])))
			}
		} else {
			body := world.bodies.tape[base.start:base.end]
			if e.size()+maxTokenBytes*(len(body)+1) > limit {
				break
			}
			e.emit(nextListed, 0)
			e.emit(body, w.contexts[l.typ])
		}
		w.sent.add(l, base.next, p.tick)
		done++
	}
	if e.packed {
		e.advance(at)
	}
	w.listed, w.part.count, p.next = w.listed[done:], w.part.count+uint32(done), p.next+done
	if done > 0 && p.next > p.urgent {
		p.progressAt = p.tick
	}
}

func (w *partWriter) close() []byte {
	c, p := w.c, &w.plan
	e := &w.world.encoder
	w.unlisted()
	c.flag(ctxEnd, true)
	t := trailer{index: p.index, complete: p.next >= p.urgent, save: w.save && w.part.count > 0}
	if p.repeat {
		// A repeat settles its tick only if one part has every exact entity. A
		// complete part with a later index never does.
		if t.complete && !p.started {
			t.index = 0
		}
		t.complete = true
	}
	c.trailer(t, e.learning)
	w.play()
	if t.save {
		w.seeds.save(e.model, w.part.sequence, p.tick)
	}
	if w.part.count > 0 {
		w.part.batch = w.world.batch
		w.part.batch.holders++
	}
	w.part.end = w.sent.records.last()
	*w.sent.parts.push() = w.part
	return e.finish()
}

// play writes the framing that has been taped.
func (w *partWriter) play() {
	w.playTape(w.c.tape, 0)
	w.c.tape = w.c.tape[:0]
}

func (w *partWriter) playTape(tape []token, offset int) {
	if w.measure {
		w.world.playMeasured(tape, offset)
	} else {
		w.world.encoder.play(tape, offset)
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

// nextListed is the whole framing of a record that follows the list.
var nextListed = []token{{context: ctxNext, value: 1}}

// write adds l's record to the part, unless that takes its size past limit. It
// returns that size either way.
func (w *partWriter) write(l *link, limit int, whole bool) int {
	world := w.world
	var base *record
	if !whole {
		base = w.sent.baseline(l)
	}
	r, body := w.recordOf(l, base)
	before := world.encoder.mark()
	world.costs = world.costs[:0]
	place := -1
	if base != nil && base.listed() {
		if i, listed := slices.BinarySearch(w.listed, l.base); listed {
			place = i
		}
	}
	w.name(l, base, place)
	w.play()
	w.playTape(body, w.contexts[l.typ])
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
	w.sent.add(l, r, r.tick)
	l.lastLag, w.part.lag = r.lag, max(w.part.lag, r.lag)
	w.part.count++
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
	if w.part.count > 0 {
		previous = w.sent.records.at(w.sent.records.last()).link.entity.id
	}
	c.signed(ctxID, int64(l.entity.id-previous))
	if c.flag(ctxWhole, base == nil) {
		c.number(ctxType, uint64(l.typ))
		if !c.flag(ctxGone, !l.visible) {
			c.tree(ctxForm, int(l.form), 2)
		}
	} else if w.reference == nil || !c.flag(ctxAtReference, !w.world.encoder.packed && w.sent.newestBy(l, w.reference.tick)) {
		c.number(ctxAge, w.plan.tick-base.tick)
	}
}
