package snapshot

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

// sharedBodies is the steady records that have been coded at this Commit, end to end. Clients
// that see the same entities ask for them in the same order, and so copy whole runs at once.
type sharedBodies struct {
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
	age uint8 // of the baseline
	ok  bool  // the record is steady
	// start and end count bits.
	start, end uint32
	other      int32 // the index of an earlier body of the same entity, or -1
}

func (s *sharedBodies) restart(slots int) {
	s.bodies, s.from, s.to = s.bodies[:0], s.from[:0], s.to[:0]
	s.coder.encoder = newEncoder(s.coder.out[:0], true)
	if missing := slots - len(s.latest); missing > 0 {
		s.latest = append(s.latest, make([]int32, missing)...)
	}
}

// newest returns the index of an entity's newest body, or -1.
func (s *sharedBodies) newest(slot int32) int32 {
	if i := s.latest[slot]; int(i) < len(s.from) && s.from[i].slot == slot {
		return i
	}
	return -1
}

// share returns the index of the body that follows a listed record, and codes it if no viewer has yet.
func (w *World) share(was listed, age uint8) int32 {
	s := &w.shared
	latest := s.newest(was.slot)
	for i := latest; i >= 0; i = s.bodies[i].other {
		if s.from[i] == was && s.bodies[i].age == age {
			return i
		}
	}
	c := &s.coder
	body, next := sharedBody{age: age, start: c.bits(), other: latest}, listed{slot: was.slot}
	var base baseline
	body.ok = w.steadyBaseline(&base, was, w.tick-uint64(age))
	if body.ok {
		c.flag(ctxNext, true)
		next.trend = w.writeSteady(c, w.slots[was.slot], &base)
		c.expose()
	}
	body.end = c.bits()
	if n := len(s.bodies); n > 0 && (s.bodies[n-1].age != age || !body.ok) {
		s.add(sharedBody{}, listed{}, listed{})
	}
	s.latest[was.slot] = int32(len(s.bodies))
	s.add(body, was, next)
	return s.latest[was.slot]
}

func (s *sharedBodies) add(body sharedBody, from, to listed) {
	s.bodies, s.from, s.to = append(s.bodies, body), append(s.from, from), append(s.to, to)
}

// sharing reports whether the part's steady records are copied from the shared ones.
func (w *partWriter) sharing() bool { return w.c.plain && len(w.listed) > 0 && !w.measure }

// copyShared writes the body that follows a listed record, if that is steady, and returns its trend.
func (w *partWriter) copyShared(was listed) (trend, bool) {
	s := &w.world.shared
	i := w.world.share(was, w.part.span)
	body := &s.bodies[i]
	if body.ok {
		w.c.putFrom(&s.coder.encoder, body.start+1, body.end)
	}
	return s.to[i].trend, body.ok
}

// followShared is a quick way to follow the commonest run of records in a plain part: those that
// are next in the reference's list. It stops before any other, or one that might not fit.
func (w *partWriter) followShared(limit int) {
	world, s, age := w.world, &w.world.shared, w.part.span
	queue := w.plan.queue[w.plan.next:]
	expected := w.listed[:min(len(w.listed), len(queue))]
	n := 0
	for n < len(expected) && queue[n].steadySlot == expected[n].slot {
		if n+1 < len(expected) && s.newest(expected[n+1].slot) < 0 {
			world.slots[expected[n+1].slot].past.prefetch(age, expected[n+1].trend)
		}
		first := world.share(expected[n], age)
		run := s.bodies[first:]
		run = run[:count(run[0].ok)*runLength(s.from[first:], expected[n:], queue[n:])]
		for len(run) > 0 && w.c.size()+int(run[len(run)-1].end-run[0].start)/8 >= limit {
			run = run[:len(run)/2]
		}
		if len(run) == 0 {
			break
		}
		w.c.putFrom(&s.coder.encoder, run[0].start, run[len(run)-1].end)
		if !w.part.transient {
			world.list = append(world.list, s.to[first:][:len(run)]...)
		}
		n += len(run)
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
