package snapshot

import "slices"

// past is the quantised cells that an entity has had before its latest, in a ring. Each entry is
// a changeStamp, and then the cells. It grows with how often the entity changes.
type past struct {
	words                         []uint64
	stride, first, size, capacity int32
}

// changeStamp is the tick from which some cells held, above a byte that says how the entity was
// moving then: a bit that is set if it moved, and the ticks since its last rest, up to longAgo.
type changeStamp uint64

const longAgo = 127

func (m *motion) stamp(tick uint64) changeStamp {
	since := uint64(longAgo)
	if m.restEnd != 0 {
		since = min(tick-m.restEnd, longAgo)
	}
	return changeStamp(tick<<8 | uint64(count(m.stillAt > tick))<<7 | since)
}

func (s changeStamp) tick() uint64 { return uint64(s >> 8) }

// still and lead are those of an implicit record of a tick at which the cells held.
func (s changeStamp) still(tick uint64) bool { return tick != s.tick() || s>>7&1 == 0 }

func (s changeStamp) lead(tick uint64) uint16 {
	lead := uint64(s&longAgo) + tick - s.tick()
	return uint16(lead) * uint16(count(tick >= s.tick() && lead <= staleTicks))
}

func (p *past) tickOf(i int32) uint64 { return changeStamp(p.entry(i)[0]).tick() }

// entry returns the i'th oldest.
func (p *past) entry(i int32) []uint64 {
	i += p.first
	i -= p.capacity * int32(count(i >= p.capacity))
	start := int(i) * int(p.stride)
	return p.words[start : start+int(p.stride)]
}

// A ring starts with room for a few changes, unless its entries are large.
const firstEntries, maxFirstWords = 6, 128

// reuse empties the ring, for entries of so many words.
func (p *past) reuse(stride int32) {
	words := slices.Grow(p.words[:0], int(min(firstEntries*stride, maxFirstWords)))
	*p = past{words: words[:cap(words)], stride: stride, capacity: int32(cap(words)) / stride}
}

// push adds a version that has been replaced. It may overwrite what ended by the tick
// forgotten, and then returns the tick at which that ended.
func (p *past) push(v *version, forgotten uint64) (lostUntil uint64) {
	if p.size == p.capacity {
		if p.size > 1 && p.tickOf(1) <= forgotten {
			lostUntil = p.tickOf(1)
			p.first = (p.first + 1) * int32(count(p.first+1 < p.capacity))
			p.size--
		} else {
			p.grow(v.stamp.tick(), v.stamp.tick()-min(v.stamp.tick(), forgotten))
		}
	}
	entry := p.entry(p.size)
	entry[0] = uint64(v.stamp)
	copy(entry[1:], v.quantised.Cells)
	p.size++
	return lostUntil
}

// grow makes room for the rate of change so far over the ticks that are kept, or else a little more.
func (p *past) grow(now, kept uint64) {
	var expected uint64
	if p.size > 0 {
		expected = min(uint64(p.size)*kept/(max(now-p.tickOf(0), 1)), kept) + 4
	}
	capacity := max(p.capacity+max(p.capacity/8, 7), int32(expected))
	words := slices.Grow([]uint64(nil), int(capacity)*int(p.stride))
	for i := range p.size {
		words = append(words, p.entry(i)...)
	}
	p.words, p.first, p.capacity = words[:cap(words)], 0, int32(cap(words))/p.stride
}

// stateAt returns the quantised cells that held at a tick, or else the oldest that are known.
func (e *entity) stateAt(tick uint64) ([]uint64, changeStamp) {
	p, latest := &e.past, e.latest.stamp.tick()
	if tick >= latest || p.size == 0 {
		return e.latest.quantised.Cells, e.latest.stamp
	}
	// Most of what is asked about has changed on every tick.
	entry := p.entry(p.size - int32(min(latest-tick, uint64(p.size))))
	if changeStamp(entry[0]).tick() != tick {
		entry = p.entry(p.search(tick, latest))
	}
	return entry[1:], changeStamp(entry[0])
}

// search returns the entry that held at a tick, given that of the latest change.
func (p *past) search(tick, latest uint64) int32 {
	first := p.size - int32(min(latest-tick, uint64(p.size)))
	return first + int32(lastWhere(int(p.size-first), func(i int) bool { return p.tickOf(first+int32(i)) <= tick }))
}

func (e *entity) cellsAt(tick uint64) []uint64 {
	cells, _ := e.stateAt(tick)
	return cells
}

// recalls reports whether the history has what a quantised record of a tick said of an entity.
func (e *entity) recalls(tick uint64) bool {
	return tick >= e.recalledFrom || tick >= e.due[formQuantised]
}

// versionAt returns a version with the Meta and the blobs that held at a tick. Those seldom
// change, so its cells may be of a later one.
func (e *entity) versionAt(tick uint64) *version {
	v := e.latest
	for i := len(e.older) - 1; i >= 0 && e.older[i].until > tick; i-- {
		v = e.older[i]
	}
	return v
}

// retire moves a version that the latest has just replaced into the history.
func (w *World) retire(e *entity, was *version) {
	e.recalledFrom = max(e.recalledFrom, e.past.push(was, w.forgotten))
	if was.meta == e.latest.meta && slices.Equal(was.row.Blobs, e.latest.row.Blobs) {
		w.release(e.typ, was)
		return
	}
	was.until = w.tick
	e.older = append(e.older, was)
	*w.aging.push() = aging{tick: w.tick, entity: e}
}

// aging is a change that will one day pass out of the history: an entity's removal, or else the
// end of one of its older versions.
type aging struct {
	tick    uint64
	entity  *entity
	removal bool
}

// horizon is the oldest tick that can be rewound to.
func (w *World) horizon() uint64 { return w.tick - min(w.tick, w.history) }

// maxOverhang is how much further back than its horizon the history may be kept for a viewer.
const maxOverhang = 2 * referenceTicks

// forget drops what is before the horizon, and which no viewer's implicit records need.
func (w *World) forget() {
	oldest := w.horizon()
	for _, v := range w.viewers {
		if v.plan.tick+w.tickRate >= w.tick {
			oldest = min(oldest, v.needsHistory)
		}
	}
	w.forgotten = max(w.forgotten, oldest, w.horizon()-min(w.horizon(), maxOverhang))
	for ; w.aging.len() > 0 && w.aging.front().tick <= w.forgotten; w.aging.pop() {
		if e := w.aging.front().entity; w.aging.front().removal {
			delete(w.entities, e.id)
			w.releaseEntity(e)
		} else {
			e.recalledFrom = max(e.recalledFrom, e.older[0].until)
			w.release(e.typ, e.older[0])
			e.older = slices.Delete(e.older, 0, 1)
		}
	}
}

// MetaAt returns an entity's Meta at a tick within the history, if it existed then.
func (w *World) MetaAt(id ID, gameTick uint64) (meta Meta, ok bool) {
	e, tick := w.entities[id], w.pauses.tick(gameTick)
	if e == nil || e.latest == nil || tick < max(w.horizon(), e.spawnedAt) || tick > w.tick || e.removed && tick >= e.removedAt {
		return meta, false
	}
	return e.versionAt(tick).meta, true
}
