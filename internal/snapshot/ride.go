package snapshot

// Most records of a busy world are plain, quantised ones in a passing part. Only a rewind
// can need those again, and the entity's history has all that they said. So they ride:
// the log keeps one bit for each, by its link's number, and the link is not told.

// maxRiders bounds the links of a viewer that has passing parts, and so each part's bits.
const maxRiders = 1 << 18

// board clears the set of the riders of the part being written.
func (w *partWriter) board() {
	world, words := w.world, w.spareLinks.made/64+1
	if cap(world.riders) < words {
		world.riders = make([]uint64, 2*words)
	}
	world.riders = world.riders[:words]
	clear(world.riders)
}

// ride adds entries to the set of riders until one is not plain, and counts them.
func ride(listed []listed, riders []uint64) int {
	for i := range listed {
		next := &listed[i]
		if !next.record.after.plain {
			return i
		}
		riders[next.number/64] |= 1 << (next.number % 64)
	}
	return len(listed)
}

// logRiders keeps the set of riders with its part, unless it is empty.
func (w *partWriter) logRiders() {
	if w.written == int(w.part.count) {
		return
	}
	w.part.ridersAt, w.part.riderWords = uint32(w.sent.riders.last()+1), uint16(len(w.world.riders))
	w.sent.riddenAt, w.world.riddenAt = w.part.tick, w.part.tick
	for _, word := range w.world.riders {
		*w.sent.riders.push() = word
	}
}

// rode reports whether a link had a record in a part that the log does not hold.
func (s *sentLog) rode(l *link, p *sentPart) bool {
	word := l.number / 64
	return word < uint32(p.riderWords) && p.tick > l.linkedAt &&
		*s.riders.at(uint64(p.ridersAt + word))>>(l.number%64)&1 == 1
}

// mayHaveRidden is false only if l has surely not ridden after a tick.
func (s *sentLog) mayHaveRidden(l *link, after uint64) bool { return l.rider && s.riddenAt > after }

// lastSampled returns a tick after which l has had no record, logged or riding.
func (l *link) lastSampled() uint64 {
	if !l.rider || !l.visible { // hiding it caught lastTick up
		return l.lastTick
	}
	return max(l.lastTick, l.entity.motion[formQuantised].stillAt) // only what moves can ride
}

// catchUp makes l.lastTick count its rides.
func (s *sentLog) catchUp(l *link) {
	if !s.mayHaveRidden(l, l.lastTick) {
		return
	}
	for i := s.parts.last(); s.parts.holds(i) && s.parts.at(i).tick > l.lastTick; i-- {
		if p := s.parts.at(i); s.rode(l, p) {
			l.lastTick = p.tick
		}
	}
}

// recallRide fills in the record with which an entity rode at r.tick, all but what only
// coding needs. The World must not have forgotten that tick.
func (w *World) recallRide(r *record, e *entity) {
	v := w.near(e, r.tick)
	r.timing, r.meta, r.row = timing{tick: r.tick, epoch: v.meta.Epoch}, v.meta, v.quantised
}

// baselineTicks is the usual time between a busy world's baselines.
func (w *World) baselineTicks() uint64 { return max(minBaselineTicks, w.tickRate/baselinesPerSecond) }
