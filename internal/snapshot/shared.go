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
	// latest is the index of each slot's newest body. It is stale unless that body has the slot.
	latest []int32
	coder  coder // it has their bits
}

// sharedBody is a steady record as plain bits, with the name of one that is next in the list.
type sharedBody struct {
	short uint64 // the bits themselves, if one put takes them
	// start and end count bits. They are equal if the record is not steady after all.
	start, end uint32
	other      int32 // the index of an earlier body of the same entity, or -1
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
	s.age, s.bodies, s.from, s.to = age, s.bodies[:0], s.from[:0], s.to[:0]
	s.coder.encoder = newEncoder(s.coder.out[:0], true)
	s.latest = append(s.latest, make([]int32, len(w.slots)-len(s.latest))...)
	return s
}

// newest returns the index of an entity's newest body, or -1.
func (s *sharedBodies) newest(slot int32) int32 {
	if i := s.latest[slot]; int(i) < len(s.from) && s.from[i].slot == slot {
		return i
	}
	return -1
}

// share returns the index of the body that follows a listed record, and codes it if no viewer has yet.
func (w *World) share(s *sharedBodies, was *listed) int32 {
	latest := s.newest(was.slot)
	for i := latest; i >= 0; i = s.bodies[i].other {
		if s.from[i].key() == was.key() {
			return i
		}
	}
	c := &s.coder
	start, next := c.bits(), trend{}
	var base baseline
	if w.steadyBaseline(&base, was, w.tick-uint64(s.age)) {
		c.flag(ctxNext, true)
		next = w.writeSteady(c, w.slots[was.slot], &base)
	} else {
		s.bodies, s.from, s.to = append(s.bodies, sharedBody{}), append(s.from, listed{}), append(s.to, listed{})
	}
	c.expose()
	index, end := int32(len(s.bodies)), c.bits()
	s.bodies = append(s.bodies, sharedBody{c.peek(start, min(end-start, maxPut)), start, end, latest})
	s.from, s.to = append(s.from, *was), append(s.to, listed{was.slot, next})
	s.latest[was.slot] = index
	return index
}

// sharing reports whether the part's steady records are copied from the shared ones.
func (w *partWriter) sharing() bool { return w.c.plain && len(w.listed) > 0 && !w.measure }

// copyShared writes the body that follows a listed record, if that is steady, and returns its trend.
func (w *partWriter) copyShared(was *listed) (trend, bool) {
	s := w.world.sharedAt(w.part.span)
	i := w.world.share(s, was)
	body := &s.bodies[i]
	w.c.putFrom(&s.coder.encoder, body.start+1, body.end)
	return s.to[i].trend, body.start < body.end
}

// worthwhileRun is how many bodies must lie in a row for copying them at once to be quicker.
const worthwhileRun = 8

// followShared is a quick way to follow the commonest run of records in a plain part: those that
// are next in the reference's list. It stops before any other, or one that might not fit.
func (w *partWriter) followShared(limit int) {
	queue := w.plan.queue[w.plan.next:]
	expected := w.listed[:min(len(w.listed), len(queue))]
	if len(expected) == 0 || queue[0].steadySlot != expected[0].slot {
		return
	}
	world, c, s := w.world, w.c, w.world.sharedAt(w.part.span)
	if len(s.bodies) == 0 && float64(len(world.moving)) < world.load {
		world.prefetchHistories(s.age, expected[0].trend)
	}
	n := 0
	for n < len(expected) && queue[n].steadySlot == expected[n].slot {
		was := &expected[n]
		i := int(s.latest[was.slot])
		if i >= len(s.from) || s.from[i].key() != was.key() {
			i = int(world.share(s, was))
		}
		body, length := &s.bodies[i], 1
		end := body.end
		if end == body.start {
			break
		}
		if last := worthwhileRun - 1; i+last < len(s.from) && n+last < len(expected) && s.from[i+last].slot == expected[n+last].slot {
			length = runLength(s.from[i:], expected[n:], queue[n:])
			for length > 1 && c.size()+int(s.bodies[i+length-1].end-body.start)/8 >= limit {
				length /= 2
			}
			end = s.bodies[i+length-1].end
		}
		width := end - body.start
		if c.size()+int(width/8) >= limit {
			break
		}
		if length == 1 && width <= maxPut {
			c.put(body.short, uint(width))
		} else {
			c.putFrom(&s.coder.encoder, body.start, end)
		}
		switch {
		case w.part.transient:
		case length == 1:
			world.list = append(world.list, s.to[i])
		default:
			world.list = append(world.list, s.to[i:i+length]...)
		}
		n += length
	}
	if n > 0 {
		w.listed = w.listed[n:]
		w.followed(n)
	}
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
