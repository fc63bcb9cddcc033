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

// sharedBodies is the implicit records that have been coded at this Commit.
type sharedBodies struct {
	bySlot []sharedBody
	others []sharedBody // of entities that have several
	coder  coder
	bits   []byte
}

// sharedBody is an implicit record as plain bits, with the name of one that is next in the list.
type sharedBody struct {
	// stamp is the count of commits, above a byte with the baseline's age.
	stamp    uint64
	from, to trend
	// It starts at a byte of the bits. It has none if the record cannot be implicit.
	start, bits uint32
	other       uint32 // the index, plus 1, of another of the same entity
}

func (s *sharedBodies) clear() { s.others, s.bits = s.others[:0], s.bits[:0] }

// share returns the body that follows a listed record, and codes it if no viewer has yet.
func (w *World) share(was listed, stamp uint64) *sharedBody {
	s := &w.shared
	body := &s.bySlot[was.slot]
	if body.stamp>>8 == w.commits {
		for body.other != 0 {
			body = &s.others[body.other-1]
			if body.stamp == stamp && body.from == was.trend {
				return body
			}
		}
		body.other = uint32(len(s.others) + 1)
		s.others = append(s.others, sharedBody{})
		body = &s.others[len(s.others)-1]
	}
	c, start := &s.coder, len(s.bits)
	c.encoder = newEncoder(s.bits, true)
	c.flag(ctxNext, true)
	var base baseline
	next, ok := w.writeImplicit(c, &base, was, w.tick-stamp&0xff)
	*body = sharedBody{stamp: stamp, from: was.trend, to: next, start: uint32(start)}
	if ok {
		body.bits = uint32(8*(len(c.out)-start)) + uint32(c.pending)
	}
	s.bits = slices.Grow(c.finish(), 8)
	return body
}

// followShared is a quick way to follow the commonest run of records in a plain part: those that
// are next in the reference's list. It stops before any other, or one that might not fit.
func (w *partWriter) followShared(limit int) {
	world, s, e := w.world, &w.world.shared, &w.c.encoder
	if missing := len(world.slots) - len(s.bySlot); missing > 0 {
		s.bySlot = append(s.bySlot, make([]sharedBody, missing)...)
	}
	queue := w.plan.queue[w.plan.next:]
	expected := w.listed[:min(len(w.listed), len(queue))]
	stamp, n := world.commits<<8|(world.tick-w.reference.tick), 0
	list := slices.Grow(world.list, len(expected))
	next := list[len(list):cap(list)]
	for ; n < len(expected); n++ {
		was := expected[n]
		if queue[n].slot != was.slot || queue[n].watch != 0 {
			break
		}
		body := &s.bySlot[was.slot]
		if body.stamp != stamp || body.from != was.trend {
			body = world.share(was, stamp)
		}
		if body.bits == 0 || e.size()+int(body.bits/8) >= limit {
			break
		}
		e.putAll(s.bits[body.start:cap(s.bits)], uint(body.bits))
		next[n] = listed{was.slot, body.to}
	}
	if n > 0 {
		world.list, w.listed = list[:len(list)+n], w.listed[n:]
		w.followed(n)
	}
}
