package snapshot

// A moment is a point on the drawn timeline, in 256ths of a tick.
type moment int64

const (
	tickMoments    = 256
	quarterMoments = tickMoments / 4
)

func momentOf(tick uint64, fraction uint8) moment {
	return moment(min(tick, maxTick))*tickMoments + moment(fraction)
}

// timing is everything about a sample that decides how it is drawn. The client
// and the server hold the same timings, and that is what makes a rewind exact.
type timing struct {
	tick uint64
	// lag, in quarter ticks, shifts the moment at which the sample is reached.
	// An entity that the budget updates rarely is drawn later, so that its
	// next sample is there in time. A removal is dated back to its own tick.
	lag int32
	// lead, if not 0, says that the move to this sample starts no more than
	// this many ticks before it: until then the entity is at rest.
	lead uint16
	trend
	epoch uint8
	form  form
	gone  bool // removed, or out of view
	still bool // it did not move on this tick, so it is never extrapolated
	split bool // its bulk travels in the stream
	// partial says that the client lacks that bulk, and so cannot draw it.
	partial bool
}

// trend is how a sample was coded, and so how the next is predicted from it.
type trend struct {
	// span is how many ticks the change from its baseline took, or 0 if that says nothing about
	// the entity's speed. priorSpan is the baseline's own, or 0 if that says nothing about its
	// acceleration.
	span, priorSpan uint8
	linear          bool  // it was a linearStep
	curves          uint8 // has a bit for each kind of field whose prediction counted acceleration
}

const (
	maxSpan = 254
	// maxCurveTicks is the longest time over which an acceleration is measured.
	maxCurveTicks = 24
)

// reached is when the entity is drawn exactly as in this sample. It never
// decreases from one of an entity's samples to the next.
func (t *timing) reached() moment {
	return moment(t.tick)*tickMoments + moment(t.lag)*quarterMoments
}

// leaves is when the entity sets out from the sample before.
func (t *timing) leaves(before *timing) moment {
	if t.lead == 0 {
		return before.reached()
	}
	return max(before.reached(), (moment(t.tick)-moment(t.lead))*tickMoments)
}

// listed reports whether the next parts expect this entity to change again.
func (t *timing) listed() bool { return !t.gone && !t.still }

func (t *timing) continues(before *timing) bool {
	return before != nil && !before.gone && !t.gone && before.epoch == t.epoch
}

// measureSpans sets the spans, once the rest of t is known.
func (t *timing) measureSpans(base *timing) {
	if t.still || !t.continues(base) {
		return
	}
	span := t.tick - base.tick
	if t.lead != 0 && t.lag == 0 {
		span = min(span, uint64(t.lead))
	}
	if span <= maxSpan {
		t.span = uint8(span)
	}
	if t.lead == 0 && span+uint64(base.span) <= maxCurveTicks {
		t.priorSpan = base.span
	}
}

// The three samples around a moment: the last one reached, and its neighbours.
const (
	earlier = iota
	current
	later
)

// interpolate says which two of an entity's samples to blend at a moment, and
// by how much. Only the current sample must exist, and it must not be gone.
// limit is the longest extrapolation.
func interpolate(samples [3]*timing, at, limit moment) (from, to int, t float64) {
	before, now, next := samples[earlier], samples[current], samples[later]
	coasts := !now.still && now.lag == 0 && now.continues(before)
	if next == nil || next.gone {
		if coasted := min(at-now.reached(), limit); coasts && coasted > 0 {
			return earlier, current, 1 + share(coasted, now.reached()-now.leaves(before))
		}
		return current, current, 0
	}
	if !next.continues(now) {
		return current, current, 0
	}
	start := next.leaves(now)
	if coasts && next.lag > 0 {
		// The budget has just begun to delay this entity, and it was drawn
		// coasting meanwhile. Carry on from where that left it.
		t = share(min(min(at, start)-now.reached(), limit), moment(next.tick-now.tick)*tickMoments)
	}
	if at > start {
		t += float64((1 - t) * share(at-start, next.reached()-start))
	}
	return current, later, t
}

func share(part, whole moment) float64 {
	if whole <= 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
