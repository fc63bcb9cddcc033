package snapshot

import "slices"

// A busy world sends plain snapshots, which use the blank model. They are larger, but a record's
// bits are then the same for every client with the same baseline, so they are worked out once.
const (
	// busyRecords is the load past which a world spends bytes to save time, in records a second.
	busyRecords = 1 << 16
	// plainGrowth is how many times larger a snapshot may become by being plain.
	plainGrowth = 1.5

	baselinesPerSecond = 16
	minBaselineTicks   = 3
)

// SetBusy replaces busyRecords, so that a test can make a small world share.
func (w *World) SetBusy(recordsPerSecond float64) { w.busy = recordsPerSecond }

// goesPlain reports whether the planned snapshot should: the world is busy, and the extra
// bytes will not pass the budget.
func (v *Viewer) goesPlain() bool {
	p, w := &v.plan, v.world
	return w.load*float64(w.tickRate) >= w.busy && len(p.queue) > 0 && !p.overBudget &&
		plainGrowth*p.recordBytes*float64(len(p.queue)) <= float64(p.bytesLeft)
}

// transient reports that a plain snapshot is not to become a baseline. Only the first of every
// few ticks does, so that clients whose round trips differ a little still have the same baselines.
func (v *Viewer) transient() bool {
	p, every := &v.plan, max(minBaselineTicks, v.world.tickRate/baselinesPerSecond)
	return p.tick != p.previousTick && p.tick/every == p.previousTick/every
}

// sharedBodies is the steady records that have been coded at this Commit against baselines of one
// age, end to end. Clients that see the same entities ask for them in the same order, and so copy
// whole runs at once.
type sharedBodies struct {
	age    uint8
	bodies []sharedBody
	// from and to are each body's place in the reference's list and in the new one. A gap, whose
	// slot is 0, lies wherever a run must end.
	from, to []listed
	recent   []recentBody // by slot
	coder    coder        // it has their bits
}

// sharedBody is a steady record as plain bits, with the name of one that is next in the list.
type sharedBody struct {
	short shortBits
	// start and end count bits. They are equal if the record is not steady after all.
	start, end uint32
	other      int32 // the index of another body of the same entity, or its own. They form a ring.
}

// shortBits is some bits above a byte that counts them, or 0 if there are none or one put cannot take them.
type shortBits uint64

// recentBody is the body of an entity that was last asked for, with all that it takes to copy it.
type recentBody struct {
	from, to listed // from's slot is 0 if there is none
	short    shortBits
	index    int32
}

// sharedAt returns the bodies whose baselines have some age.
func (w *World) sharedAt(age uint8) *sharedBodies {
	for i := range w.shared {
		if w.shared[i].age == age {
			return &w.shared[i]
		}
	}
	w.shared = slices.Grow(w.shared, 1)[:len(w.shared)+1]
	s := &w.shared[len(w.shared)-1]
	for _, was := range s.from {
		s.recent[was.slot].from.slot = 0
	}
	s.age, s.bodies, s.from, s.to = age, s.bodies[:0], s.from[:0], s.to[:0]
	s.coder.encoder = newEncoder(s.coder.out[:0], true)
	s.recent = append(s.recent, make([]recentBody, len(w.slots)-len(s.recent))...)
	return s
}

// share returns the index of the body that follows a listed record, and makes that the recent one.
func (w *World) share(s *sharedBodies, was *listed) int32 {
	recent := &s.recent[was.slot]
	i := recent.index
	if recent.from.slot == 0 {
		i = w.codeShared(s, was)
	}
	for s.from[i].key() != was.key() {
		if i = s.bodies[i].other; i == recent.index {
			i = w.codeShared(s, was)
			s.bodies[i].other, s.bodies[recent.index].other = s.bodies[recent.index].other, i
		}
	}
	*recent.from.bytes(), *recent.to.bytes() = *was.bytes(), *s.to[i].bytes()
	recent.short, recent.index = s.bodies[i].short, i
	return i
}

// codeShared adds a body, and returns its index.
func (w *World) codeShared(s *sharedBodies, was *listed) int32 {
	c := &s.coder
	start, next := c.bits(), trend{}
	var base baseline
	if w.steadyBaseline(&base, was, w.tick-uint64(s.age)) {
		c.flag(ctxNext, true)
		next = w.writeSteady(c, w.slots[was.slot], &base)
	} else {
		s.bodies, s.from, s.to = append(s.bodies, sharedBody{}), append(s.from, listed{}), append(s.to, listed{})
	}
	c.flush()
	index, width, short := int32(len(s.bodies)), c.bits()-start, shortBits(0)
	if width <= maxPut {
		short = shortBits(c.peek(start, width)<<8 | uint64(width))
	}
	s.bodies = append(s.bodies, sharedBody{short, start, start + width, index})
	s.from, s.to = append(s.from, *was), append(s.to, listed{was.slot, next})
	return index
}

// sharing reports whether the part's steady records are copied from the shared ones.
func (w *partWriter) sharing() bool { return w.c.plain && len(w.listed) > 0 && !w.measure }

// copyShared writes the body that follows a listed record, if that is steady, and returns its trend.
func (w *partWriter) copyShared(was *listed) (trend, bool) {
	s := w.world.sharedAt(w.part.span)
	i := w.world.share(s, was)
	body := &s.bodies[i]
	if body.start == body.end {
		return trend{}, false
	}
	w.c.putFrom(&s.coder.encoder, body.start+1, body.end)
	return s.to[i].trend, true
}

const (
	// worthwhileRun is how many bodies must lie in a row for copying them at once to be quicker.
	worthwhileRun = 16
	// shortBatch is how many are copied one by one before a run is looked for again.
	shortBatch = 64
)

// followShared is a quick way to follow the commonest run of records in a plain part: those that
// are next in the reference's list. It stops before any other, or one that might not fit.
func (w *partWriter) followShared(limit int) {
	queue := w.plan.queue[w.plan.next:]
	expected := w.listed[:min(len(w.listed), len(queue))]
	if len(expected) == 0 || queue[0].steadySlot != expected[0].slot {
		return
	}
	world, s := w.world, w.world.sharedAt(w.part.span)
	if len(s.bodies) == 0 && float64(len(world.moving)) < world.load {
		world.prefetchHistories(s.age, expected[0].trend)
	}
	n := 0
	for n < len(expected) && queue[n].steadySlot == expected[n].slot {
		i, room := int(world.share(s, &expected[n])), limit-w.c.size()-1
		copied, last := 0, worthwhileRun-1
		if i+last >= len(s.from) || n+last >= len(expected) || s.from[i+last].slot != expected[n+last].slot {
			most := min(len(expected)-n, shortBatch, max(room, 0)/(maxPut/8))
			copied = w.copyShort(s, expected[n:n+most], queue[n:])
		}
		if copied == 0 {
			copied = w.copyRun(s, i, expected[n:], queue[n:], 8*room)
		}
		if copied == 0 {
			break
		}
		n += copied
	}
	if n > 0 {
		w.listed = w.listed[n:]
		w.followed(n)
	}
}

// copyShort writes bodies while they are short and what the part needs next, and returns how many.
func (w *partWriter) copyShort(s *sharedBodies, expected []listed, queue []queued) (n int) {
	world, c := w.world, w.c
	world.list = slices.Grow(world.list, len(expected))
	list, queue := world.list[len(world.list):][:len(expected)], queue[:len(expected)]
	for ; n < len(expected) && expected[n].slot == queue[n].steadySlot; n++ {
		body := &s.recent[expected[n].slot]
		if body.from.key() != expected[n].key() {
			world.share(s, &expected[n])
		}
		if body.short == 0 {
			break
		}
		*list[n].bytes() = *body.to.bytes()
		width := uint(body.short & 63)
		c.makeRoom(width)
		c.shift(uint64(body.short>>8), width)
	}
	world.list = world.list[:len(world.list)+n]
	return n
}

// copyRun does the same for bodies of any length that lie in a row from the i'th on, and fit in so many bits.
func (w *partWriter) copyRun(s *sharedBodies, i int, expected []listed, queue []queued, room int) int {
	start, n := s.bodies[i].start, runLength(s.from[i:], expected, queue)
	for n > 0 && int(s.bodies[i+n-1].end-start) > room {
		n /= 2
	}
	if n == 0 || s.bodies[i].end == start {
		return 0
	}
	w.c.putFrom(&s.coder.encoder, start, s.bodies[i+n-1].end)
	if !w.part.transient {
		w.world.list = append(w.world.list, s.to[i:i+n]...)
	}
	return n
}

// runLength counts the first bodies that are what a part needs next.
func runLength(from, expected []listed, queue []queued) int {
	n := min(len(from), len(expected), len(queue))
	from, expected, queue = from[:n], expected[:n], queue[:n]
	for i := range from {
		if from[i].key() != expected[i].key() || from[i].slot != queue[i].steadySlot {
			return i
		}
	}
	return n
}
