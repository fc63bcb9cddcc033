package snapshot

import (
	"math"
	"slices"
)

// plan is the snapshot being sent.
type plan struct {
	made         bool
	tick         uint64
	previousTick uint64
	queue        []*link // in sending order, urgent ones first; borrowed from the World
	urgents      []*link // as the survey found them
	urgent, next int
	allowance    int
	partLimit    int
	index        uint64 // of the next part
	repeat       bool   // this tick has had a snapshot already
	started      bool
	closed       bool

	// squeezed says that the last snapshot did not fit, so this one goes by priority.
	squeezed    bool
	candidates  int     // how many links had something to send
	recordBytes float64 // a running mean
	longestWait int64   // in ticks, that the present crowding can explain
	progressAt  uint64  // when the budget last let something through, less any pause since; it may wrap
}

type rankedLink struct {
	priority float64
	link     *link
}

// Plan prepares the snapshot of the latest committed tick, for NextPart to write before
// any other viewer plans. Its parts hold at most partLimit bytes each, and allowance in all,
// except that exact entities always go, and so does the first part. If that
// leaves no room for anything else for a second, one entity goes regardless.
// Planning a tick again repeats whatever of it is not yet acknowledged.
func (v *Viewer) Plan(allowance, partLimit int) {
	p, tick := &v.plan, v.world.tick
	p.allowance, p.partLimit, p.started, p.closed = allowance, partLimit, false, false
	switch {
	case !p.made:
		p.made, p.tick, p.previousTick, p.progressAt = true, tick, tick, tick
	case p.tick == tick:
		p.squeezed, p.previousTick = p.next < p.candidates, tick
	default:
		p.squeezed, p.previousTick, p.tick, p.index = p.next < p.candidates, p.tick, tick, 0
	}
	p.next, p.repeat = 0, p.index > 0
	v.tellLinks()
	v.expire()
	v.survey()
	if p.repeat {
		v.requeue()
	}
	if len(p.queue) > p.candidates+p.candidates/4+4 {
		v.seeds.unsettle()
	}
	p.candidates, p.longestWait = len(p.queue), 0
	if p.urgent = len(p.urgents); p.urgent > 0 {
		p.putUrgentFirst()
	}
	if p.urgent == len(p.queue) {
		p.progressAt = tick
	} else if p.squeezed {
		v.prioritise()
	}
}

// Linger counts time that a paused world has spent on one tick towards the second after
// which an entity goes regardless.
func (v *Viewer) Linger(ticks uint64) { v.plan.progressAt -= ticks }

// requeue narrows the queue for another snapshot of the same tick, as a paused
// room sends. The client may end up with either of two records of one tick, so
// the second goes whole and neither becomes a baseline.
func (v *Viewer) requeue() {
	p := &v.plan
	needless := func(l *link) bool { return !l.lacks(p.tick) }
	p.queue, p.urgents = slices.DeleteFunc(p.queue, needless), slices.DeleteFunc(p.urgents, needless)
	v.list.of = 0
	for _, l := range p.queue {
		if v.sent.catchUp(l); l.last != 0 && l.lastTick == p.tick {
			l.baseFrom, l.based = p.tick+1, false
		}
	}
}

// putUrgentFirst keeps both kinds in order of id, and reads none of the others.
func (p *plan) putUrgentFirst() {
	slices.SortFunc(p.urgents, byID)
	to, left := len(p.queue), len(p.urgents)
	for _, l := range slices.Backward(p.queue) {
		if left > 0 && l == p.urgents[left-1] {
			left--
		} else {
			to--
			p.queue[to] = l
		}
	}
	copy(p.queue, p.urgents)
}

// hasNews reports that the link has more to say than a repeat of what is in flight.
func (v *Viewer) hasNews(l *link) bool {
	return l.last == 0 || l.lost || l.lastTick < l.due() || v.fullState ||
		v.world.tick-l.lastTick > v.world.tickRate
}

// priority grows with the time for which news has waited, so nothing starves.
func (v *Viewer) priority(l *link) float64 {
	e := l.entity
	weight := v.layouts[l.typ].Priority
	if !l.visible {
		weight *= 4 // a removal is small, and a ghost is conspicuous
	} else if radius := v.sight.radius; e.placed && radius > 0 {
		weight /= 1 + 3*math.Sqrt(v.sight.nearest(&e.position))/radius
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
	v.list.of = 0
	for _, l := range p.queue[p.urgent:] {
		if v.sent.catchUp(l); l.waiting {
			l.waited = uint16(min(uint64(l.waited)+p.tick-p.previousTick, math.MaxUint16))
		}
		l.waiting = v.hasNews(l)
		heap = append(heap, rankedLink{v.priority(l), l})
	}
	v.world.ranked = heap
	for i := len(heap)/2 - 1; i >= 0; i-- {
		siftDown(heap, i)
	}
	room := min(float64(max(p.allowance, 0))/p.recordBytes, float64(2*len(p.queue)))
	if crowding := float64(len(p.queue)) / max(room, 1); crowding > 1 {
		p.longestWait = int64(3 * crowding * float64(min(p.tick-p.previousTick, maxLag)))
	}
	p.queue = p.queue[:p.urgent]
	for n := int(2*room) + 16; n > 0 && len(heap) > 0; n-- {
		p.queue = append(p.queue, heap[0].link)
		heap[0] = heap[len(heap)-1]
		heap = heap[:len(heap)-1]
		siftDown(heap, 0)
	}
	if sure := min(int(0.9*room), len(p.queue)); sure > p.urgent+1 {
		slices.SortFunc(p.queue[p.urgent+1:sure], byID)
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

// schedule decides when the client draws the record that l is about to send.
// base is nil if it goes whole.
func (v *Viewer) schedule(l *link, base *record) timing {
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
		return timing{tick: tick, gone: true, lag: int32(lag)}
	}
	t := e.timing(tick, l.form, base)
	if l.last == 0 {
		t.lead = 0
		return t
	}
	// A lag wears off gradually. The entity is drawn a third too fast meanwhile,
	// or twice as fast once the budget has stopped delaying it.
	lag := max(int64(l.lastLag)-sinceLast<<count(l.waited|l.lastWait == 0), 0)
	if l.waited > 0 && !l.urgent && l.lastTick >= l.since && e.motion[l.form].stillAt > l.lastTick+1 {
		// The next update will probably wait as long as this one did, unless
		// that was an outage. A quarter more covers most of the rest.
		wait := min(int64(l.waited), max(2*int64(l.lastWait), v.plan.longestWait), 2*int64(v.world.tickRate))
		if lag = max(lag, min(5*wait, maxLag)); lag > 0 {
			t.lead = uint16(min(tick-v.plan.previousTick, math.MaxUint16))
		}
	}
	t.lag = int32(lag)
	return t
}

// timing is that of a record which is not delayed.
func (e *entity) timing(tick uint64, f form, base *record) timing {
	m := &e.motion[f]
	t := timing{tick: tick, form: f, epoch: e.meta.Epoch, still: tick >= m.stillAt}
	if base != nil && m.restEnd > base.tick || base == nil && m.restEnd != 0 && tick-m.restEnd <= staleTicks {
		t.lead = uint16(min(tick-m.restEnd, math.MaxUint16))
	}
	return t
}
