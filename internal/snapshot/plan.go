package snapshot

import (
	"math"
	"slices"
)

// plan is the snapshot being sent.
type plan struct {
	tick         uint64
	previousTick uint64
	queue        []queued // in sending order, exact ones first; borrowed from the World
	// The queue starts with the client's own entities, up to ownEnd, and then the other exact ones.
	ownEnd, exactEnd, next int
	repeated               int // bytes of records that are sent once
	bytesLeft              int
	partLimit              int
	index                  uint64 // of the next part
	made, started, closed  bool
	omitsStop              bool // a record that is not repeated says that its entity has stopped
	plain                  bool // it uses the blank model
	thin                   bool // it leaves out the records that have been repeated enough

	// overBudget says that the last snapshot did not fit, so this one goes by priority.
	overBudget  bool
	candidates  int     // how many links had something to send
	recordBytes float64 // a running mean
	longestWait int64   // in ticks, that the present crowding can explain
	progressAt  uint64  // when the budget last let something through
}

// queued is a link that has a record to send.
type queued struct {
	link int32 // its place among the viewer's
	// steadySlot is its entity's slot if the record may be implicit, or else 0.
	steadySlot int32
}

type rankedLink struct {
	priority float64
	link     int32
}

// Plan prepares the snapshot of the latest commit, for NextPart to write before any other
// viewer plans. Each commit may be planned once. Its parts hold at most partLimit bytes
// each, and budget in all, except that the client's own entities always go, and so does
// the first part. If that leaves no room for anything else for a second, one entity goes
// regardless.
func (v *Viewer) Plan(budget, partLimit int) {
	p, tick := &v.plan, v.world.tick
	p.bytesLeft, p.partLimit, p.started, p.closed = budget, partLimit, false, false
	if p.made {
		if p.overBudget {
			v.watchAll() // the budget may have delayed any of them
		}
		p.overBudget, p.previousTick = p.next < p.candidates, p.tick
	} else {
		p.made, p.previousTick, p.progressAt = true, tick, tick
	}
	p.tick, p.next, p.index = tick, 0, 0
	p.thin = p.plain && !p.overBudget && !v.final && v.transient()
	v.refresh()
	if len(p.queue) > p.candidates+p.candidates/4+4 {
		v.seeds.unsettle()
	}
	p.candidates, p.longestWait = len(p.queue), 0
	v.putExactFirst()
	if p.ownEnd == len(p.queue) {
		p.progressAt = tick
	} else if p.overBudget {
		v.prioritise()
	}
	p.plain = v.goesPlain()
}

func (v *Viewer) watchAll() {
	for i := range v.summaries {
		b := &v.summaries[i]
		b.watch |= uint8(watchUnsettled * count(b.phase == linkSending))
	}
	v.watching = true
}

// A record of a rest that takes largeRecord bytes or more, is an entity's first or is split, is sent
// once and then only if it is lost. A snapshot repeats up to repeatBytes of them even so.
const (
	largeRecord = 8
	repeatBytes = 64
)

// sentOnce reports whether a link's present record is of that kind.
func (v *Viewer) sentOnce(l *link) bool {
	if l.own {
		// The settled tick vouches for all the rest of a client's own, and for any change to these.
		return l.baseTick == 0 && l.visible && l.due() == l.since && v.predicts(l.entity) == Unpredicted
	}
	return l.visible && (l.size >= largeRecord || l.baseTick == 0 || l.split)
}

// thinRepeats is how often a busy room repeats a rest or a removal at once. After that it does
// so only in the snapshots that give baselines.
const thinRepeats = 2

// repeatedEnough reports that the snapshot may leave out a link that is not settled.
func (v *Viewer) repeatedEnough(l *link) bool {
	return v.plan.thin && !l.exact && v.repeated(l, thinRepeats) && !v.hasNews(l)
}

// repeated reports whether so many snapshots have repeated a link's latest change.
func (v *Viewer) repeated(l *link, times uint64) bool {
	return l.lastTick >= l.due()+times*(v.plan.tick-v.plan.previousTick)
}

// worthSending is asked about each link that is not settled.
func (v *Viewer) worthSending(l *link) bool {
	if v.final || v.hasNews(l) || !v.sentOnce(l) {
		return true
	}
	if l.split && !l.restless && l.baseTick != 0 && v.repeated(l, 1) {
		return false // it is of use only with its bulk, which the stream does not keep repeating either
	}
	v.plan.repeated += int(l.size)
	if v.plan.repeated <= repeatBytes {
		return true
	}
	v.plan.omitsStop = v.plan.omitsStop || l.restless
	return false
}

// putExactFirst puts the client's own entities first, and then the other exact ones. Under a
// budget it leaves those to go by priority, unless half of it holds them.
func (v *Viewer) putExactFirst() {
	p, exacts := &v.plan, v.sending.exact
	p.ownEnd, p.exactEnd = 0, 0
	if len(exacts) == 0 {
		return
	}
	copy(p.queue[len(exacts):], p.queue)
	front, size := p.queue[:0], 0
	for _, own := range [...]bool{true, false} {
		p.ownEnd = len(front)
		for _, q := range exacts {
			if l := v.links[q.link]; l.own == own {
				front = append(front, q)
				size += max(int(l.size), 1)
			}
		}
	}
	p.exactEnd = len(front)
	if p.overBudget && 2*size > p.bytesLeft {
		p.exactEnd = p.ownEnd
	}
}

// hasNews reports that the link has more to say than a repeat of what is in flight.
func (v *Viewer) hasNews(l *link) bool {
	return l.last == 0 || l.lost || l.lastTick < l.due() || v.fullState ||
		v.world.tick-l.lastTick > v.world.tickRate
}

// priority grows with the time for which news has waited, so nothing starves.
func (v *Viewer) priority(l *link) float64 {
	weight := v.weight(l.entity)
	switch typ := v.layouts[l.typ]; {
	case v.awaits.list.len() > 0 && v.awaits.ticks[l.entity.id] > l.baseTick:
		weight *= 1024 // a message or another entity is waiting for it
	case !l.visible:
		weight = 4 * typ.Priority // a removal is small, and a ghost is conspicuous
	case l.exact && l.entity.motion[l.form].restEnd >= l.lastTick:
		weight *= 16 // the client predicts from its belief that this is at rest
	case l.exact, typ.Single:
		weight *= 2
	}
	if !l.waiting {
		return -1 / (weight * float64(1+v.world.tick-l.lastTick))
	}
	return weight * (1 + float64(l.waited))
}

// prioritise orders the rest of the queue by priority, and drops what has no
// chance of fitting. Those nearly sure to fit go in order of id, which is
// cheaper to code, except that the most pressing of all stays first.
func (v *Viewer) prioritise() {
	p := &v.plan
	heap := v.world.ranked[:0]
	for _, q := range p.queue[p.exactEnd:] {
		l := v.links[q.link]
		v.sent.catchUp(l)
		if l.waiting {
			l.waited = uint16(min(uint64(l.waited)+p.tick-p.previousTick, math.MaxUint16))
		}
		l.waiting = v.hasNews(l) || v.sent.lostImplicit(l)
		heap = append(heap, rankedLink{v.priority(l), q.link})
	}
	v.world.ranked = heap
	for i := len(heap)/2 - 1; i >= 0; i-- {
		siftDown(heap, i)
	}
	room := min(float64(max(p.bytesLeft, 0))/p.recordBytes, float64(2*len(p.queue)))
	if crowding := float64(len(p.queue)) / max(room, 1); crowding > 1 {
		p.longestWait = int64(3 * crowding * float64(min(p.tick-p.previousTick, maxLag)))
	}
	p.queue = p.queue[:p.exactEnd]
	for n := int(2*room) + 16; n > 0 && len(heap) > 0; n-- {
		p.queue = append(p.queue, queued{link: heap[0].link})
		heap[0] = heap[len(heap)-1]
		heap = heap[:len(heap)-1]
		siftDown(heap, 0)
	}
	if sure := min(int(0.9*room), len(p.queue)); sure > p.exactEnd+1 {
		slices.SortFunc(p.queue[p.exactEnd+1:sure], func(a, b queued) int { return int(a.link - b.link) })
	}
}

func siftDown(heap []rankedLink, i int) {
	for {
		child := 2*i + 1
		if child+1 < len(heap) && heap[child+1].priority > heap[child].priority {
			child++
		}
		if child >= len(heap) || heap[i].priority >= heap[child].priority {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
		i = child
	}
}

// schedule sets t, which is zero, to when the client draws the record that l is about to send.
// base is nil if it goes whole.
func (v *Viewer) schedule(t *timing, l *link, base *baseline) {
	e, tick := l.entity, v.plan.tick
	sinceLast := int64(min(tick-l.lastTick, maxLag))
	if !l.visible {
		left := l.since
		// What was moving must not coast past its end. What was at rest goes with the
		// other changes of its tick, which are drawn at the snapshot that follows it.
		if e.removed && e.motion[formQuantised].stillAt+tick-v.plan.previousTick > e.removedAt {
			left = min(left, e.removedAt)
		}
		lag := max(-4*int64(min(tick-left, maxLag/4)), int64(l.lastLag)-4*sinceLast)
		t.tick, t.gone, t.lag = tick, true, int32(lag)
		return
	}
	t.setUndelayed(e, tick, l.form, base)
	if l.last == 0 {
		t.lead = 0
		return
	}
	// A lag wears off gradually. The entity is drawn a third too fast meanwhile,
	// or twice as fast once the budget has stopped delaying it.
	lag := max(int64(l.lastLag)-sinceLast<<count(l.waited|l.lastWait == 0), 0)
	if l.waited > 0 && !l.exact && l.lastTick >= l.since && e.motion[l.form].stillAt > l.lastTick+1 {
		// The next update will probably wait as long as this one did, unless
		// that was an outage. A quarter more covers most of the rest.
		wait := min(int64(l.waited), max(2*int64(l.lastWait), v.plan.longestWait), 2*int64(v.world.tickRate))
		if lag = max(lag, min(5*wait, maxLag)); lag > 0 {
			t.lead = uint16(min(tick-v.plan.previousTick, math.MaxUint16))
		}
	}
	t.lag = int32(lag)
}

func (t *timing) setUndelayed(e *entity, tick uint64, f form, base *baseline) {
	m := &e.motion[f]
	t.tick, t.form, t.epoch, t.still, t.split = tick, f, e.meta.Epoch, tick >= m.stillAt, e.splits(f)
	if base != nil && m.restEnd > base.tick || base == nil && m.restEnd != 0 && tick-m.restEnd <= staleTicks {
		t.lead = uint16(min(tick-m.restEnd, math.MaxUint16))
	}
}
