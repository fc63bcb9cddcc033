package snapshot

// Most records of a busy world are plain, quantised ones in a transient part. Only a rewind
// can need those again, and the entity's history has all that they said. So they are implicit:
// the log keeps one bit for each, by its link's number, and the link is not told.

// maxImplicit bounds the links of a viewer that has transient parts, and so each part's bits.
const maxImplicit = 1 << 18

// clearImplicit clears the set of implicit records of the part being written.
func (w *partWriter) clearImplicit() {
	world, words := w.world, w.spareLinks.made/64+1
	if cap(world.implicitBits) < words {
		world.implicitBits = make([]uint64, 2*words)
	}
	world.implicitBits = world.implicitBits[:words]
	clear(world.implicitBits)
}

// markImplicit adds entries to the set of implicit records until one is not plain, and counts them.
func markImplicit(listed []listed, implicitBits []uint64) int {
	for i := range listed {
		next := &listed[i]
		if !next.record.after.plain {
			return i
		}
		implicitBits[next.number/64] |= 1 << (next.number % 64)
	}
	return len(listed)
}

// logImplicit keeps the set of implicit records with its part, unless it is empty.
func (w *partWriter) logImplicit() {
	if w.written == int(w.part.count) {
		return
	}
	w.part.implicitStart, w.part.implicitWords = uint32(w.sent.implicitBits.last()+1), uint16(len(w.world.implicitBits))
	w.sent.implicitAt, w.world.implicitAt = w.part.tick, w.part.tick
	for _, word := range w.world.implicitBits {
		*w.sent.implicitBits.push() = word
	}
}

// hasImplicit reports whether a link had a record in a part that the log does not hold.
func (s *sentLog) hasImplicit(l *link, p *sentPart) bool {
	word := l.number / 64
	return word < uint32(p.implicitWords) && p.tick > l.linkedAt &&
		*s.implicitBits.at(uint64(p.implicitStart + word))>>(l.number%64)&1 == 1
}

// mayHaveImplicit is false only if l has surely had no implicit record after a tick.
func (s *sentLog) mayHaveImplicit(l *link, after uint64) bool {
	return l.mayBeImplicit && s.implicitAt > after
}

// lastSampled returns a tick after which l has had no record, logged or implicit.
func (l *link) lastSampled() uint64 {
	if !l.mayBeImplicit || !l.visible { // hiding it caught lastTick up
		return l.lastTick
	}
	return max(l.lastTick, l.entity.motion[formQuantised].stillAt) // only what moves has implicit records
}

// catchUp makes l.lastTick count its implicit records.
func (s *sentLog) catchUp(l *link) {
	if !s.mayHaveImplicit(l, l.lastTick) {
		return
	}
	for i := s.parts.last(); s.parts.holds(i) && s.parts.at(i).tick > l.lastTick; i-- {
		if p := s.parts.at(i); s.hasImplicit(l, p) {
			l.lastTick = p.tick
		}
	}
}

// recallImplicit fills in an entity's implicit record of r.tick, all but what only
// coding needs. The World must not have forgotten that tick.
func (w *World) recallImplicit(r *record, e *entity) {
	v := w.near(e, r.tick)
	r.entity = e
	r.timing, r.meta, r.row = timing{tick: r.tick, epoch: v.meta.Epoch}, v.meta, v.quantised
}

// baselineTicks is the normal time between a busy world's baselines.
func (w *World) baselineTicks() uint64 { return max(minBaselineTicks, w.tickRate/baselinesPerSecond) }
