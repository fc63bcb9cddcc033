package snapshot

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

// pastHistory reports that the history has passed all of a part's records.
func (w *World) pastHistory(p *sentPart) bool { return w.tick-p.tick > w.history+uint64(p.lag+3)/4 }

// expire drops the parts that no rewind can reach and no acknowledgement is expected for.
func (v *Viewer) expire() {
	w, log := v.world, &v.sent
	for log.parts.len() > 0 {
		part := log.parts.Front()
		age, crowded := w.tick-part.tick, log.parts.len() > maxLoggedParts
		wanted := !w.pastHistory(part) ||
			log.parts.first() == log.newestAcked && age <= referenceTicks ||
			part.lost && age <= lostPatience*w.tickRate ||
			!part.lost && !part.acked && age <= silentPatience*w.tickRate
		if wanted && !crowded {
			break
		}
		// Implicit records would have to be copied, so they wait a little to be superseded.
		superseded := (part.count > 0 || part.lastID != 0) && v.superseded()
		if !superseded && part.lastID != 0 && age <= w.history+w.tickRate/4 && !crowded {
			break
		}
		v.expireOldest(superseded)
	}
	// A list is large, and of use only while its records may be baselines.
	log.listsFrom = max(log.listsFrom, log.parts.first())
	for ; log.listsFrom < log.newestAcked && log.parts.at(log.listsFrom).tick+w.tickRate/4 < log.oldestReference; log.listsFrom++ {
		log.lists.Start = log.parts.at(log.listsFrom).listEnd
	}
	v.needsHistory = w.tick
	if log.parts.holds(log.newestAcked) {
		reach := max(uint64(log.parts.at(log.newestAcked).span), maxCurveTicks)
		v.needsHistory = log.oldestReference - min(reach, log.oldestReference)
	}
	if log.parts.len() > 0 && log.recalledAt >= log.parts.Front().tick {
		v.needsHistory = min(v.needsHistory, log.parts.Front().tick)
	}
}

// superseded reports that the client has the whole of two snapshots that are later than the oldest
// part and past the history. No rewind goes further back for an entity that was moving in that part.
func (v *Viewer) superseded() bool {
	log := &v.sent
	tick, acked, whole := log.parts.Front().tick, uint32(0), 0
	for i := log.parts.first() + 1; whole < 2 && i <= log.parts.last() && v.world.pastHistory(log.parts.at(i)); i++ {
		p := log.parts.at(i)
		acked = acked*uint32(count(p.index > 0)) + uint32(count(p.acked))
		whole += count(p.ends && p.tick > tick && acked > p.index)
	}
	return whole == 2
}

// expireOldest leaves each link the records of the oldest part that it may still need.
func (v *Viewer) expireOldest(superseded bool) {
	w, log := v.world, &v.sent
	part := log.parts.Front()
	for index := part.start(); index <= part.end; index++ {
		e := log.records.at(index)
		l := e.link
		if index == l.base {
			log.catchUp(l)
		}
		if index == l.last && !l.visible {
			v.watch(l.entity.id) // it may no longer be needed
		}
		l.movingSince = e.movingSince()
		switch {
		case superseded && e.listed() && !e.split && l.baseTick > e.tick:
			v.releaseKept(l)
		case l.keeps(part):
			v.keep(l, &e.timing, e.copy, index)
			e.copy = nil
		}
		if e.copy != nil {
			w.releaseRecord(l.entity.typ, e.copy)
			e.copy = nil
		}
	}
	if !superseded && part.lastID != 0 && part.tick >= w.forgotten {
		v.keepImplicit(part)
	}
	log.records.Start, log.lists.Start = part.end, max(log.lists.Start, part.listEnd)
	log.parts.pop()
}

func (v *Viewer) keepImplicit(part *sentPart) {
	first, _ := v.search(part.firstID)
	for _, l := range v.links[first:] {
		if l.entity.id > part.lastID {
			return
		}
		if l.movingSince < part.tick && l.keeps(part) {
			v.keep(l, new(l.entity.implicitTiming(part.tick)), nil, 0)
		}
	}
}

// keeps reports whether a link's record in an expiring part counts as one that the client has.
func (l *link) keeps(part *sentPart) bool {
	l.unkept++
	return part.acked || l.unkept > maxWithheld
}

// keep makes a record one of a link's kept ones. It takes the copy, or else makes one.
func (v *Viewer) keep(l *link, t *timing, r *record, index uint64) {
	w := v.world
	if r == nil && !t.gone && !w.recalls(l.entity, t.form, t.tick) {
		return
	}
	if !t.listed() && !t.split {
		v.releaseKept(l) // it does not coast
	}
	w.releaseRecord(l.entity.typ, l.kept[1])
	isBaseline := true
	if r == nil {
		r, isBaseline = w.recallRecord(l.entity, t)
	}
	l.kept = [2]*record{r, l.kept[0]}
	l.keptIndex, l.unkept = index*uint64(count(isBaseline)), 0
}

func (v *Viewer) releaseKept(l *link) {
	for _, r := range l.kept {
		if r != nil {
			v.world.releaseRecord(l.entity.typ, r)
		}
	}
	l.kept = [2]*record{}
	l.keptIndex, l.unkept = 0, 0
}
