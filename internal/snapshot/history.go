package snapshot

import "slices"

// past is the cells that an entity has had before its latest, in a ring. Each entry is
// the tick from which they held, and then the cells. It grows with how often the entity changes.
type past struct {
	words                         []uint64
	stride, first, size, capacity int32
}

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

// push adds cells that have been replaced. It may overwrite what ended by the tick forgotten.
func (p *past) push(tick uint64, cells []uint64, forgotten uint64) {
	if p.size == p.capacity {
		if p.size > 1 && p.entry(1)[0] <= forgotten {
			p.first = (p.first + 1) * int32(count(p.first+1 < p.capacity))
			p.size--
		} else {
			p.grow(tick - min(tick, forgotten))
		}
	}
	entry := p.entry(p.size)
	entry[0] = tick
	copy(entry[1:], cells)
	p.size++
}

// grow is quick up to an entry for each of the ticks that are kept, and slow past that.
func (p *past) grow(ticks uint64) {
	capacity := max(p.capacity+max(p.capacity/8, 7), int32(min(uint64(3*p.capacity), ticks+4)))
	words := slices.Grow([]uint64(nil), int(capacity)*int(p.stride))
	for i := range p.size {
		words = append(words, p.entry(i)...)
	}
	p.words, p.first, p.capacity = words[:cap(words)], 0, int32(cap(words))/p.stride
}

// shrink gives back the room of a ring whose entries are all forgotten.
func (p *past) shrink() {
	if p.capacity > 2*firstEntries {
		p.words = nil
		p.reuse(p.stride)
	}
}

// keepExactPast starts the history of an entity's exact cells, which most never need.
func (e *entity) keepExactPast() {
	if !e.keepsExact {
		e.keepsExact = true
		e.exactPast.reuse(e.past.stride)
	}
}

// recalls reports whether the history has what a form showed of an entity at a tick.
func (w *World) recalls(e *entity, f form, tick uint64) bool {
	return tick >= w.forgotten || tick >= e.due[f]
}

// cellsAt returns the cells that a form had at a tick, or else the oldest that are known.
func (e *entity) cellsAt(f form, tick uint64) []uint64 {
	p := &e.past
	if f != formQuantised {
		p = &e.exactPast
	}
	if tick >= e.latest.tick || p.size == 0 {
		return e.latest.as(f).Cells
	}
	// Most of what is asked about has changed on every tick.
	if back := e.latest.tick - tick; back <= uint64(p.size) {
		if entry := p.entry(p.size - int32(back)); entry[0] == tick {
			return entry[1:]
		}
	}
	i := lastWhere(int(p.size), func(i int) bool { return p.entry(int32(i))[0] <= tick })
	return p.entry(int32(i))[1:]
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
	e.past.push(was.tick, was.quantised.Cells, w.forgotten)
	if e.keepsExact {
		e.exactPast.push(was.tick, was.row.Cells, w.forgotten)
	}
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

// overhang is how much further back than its horizon the history may be kept for a viewer.
func (w *World) overhang() uint64 { return max(2*referenceTicks, lostPatience*w.tickRate) }

// forget drops what is before the horizon, and which no viewer's records need.
func (w *World) forget() {
	oldest := w.horizon()
	for _, v := range w.viewers {
		if v.plan.tick+w.tickRate >= w.tick {
			oldest = min(oldest, v.needsHistory)
		}
	}
	w.forgotten = max(w.forgotten, oldest, w.horizon()-min(w.horizon(), w.overhang()))
	for ; w.aging.len() > 0 && w.aging.Front().tick <= w.forgotten; w.aging.pop() {
		if e := w.aging.Front().entity; w.aging.Front().removal {
			delete(w.entities, e.id)
			w.releaseEntity(e)
		} else {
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
