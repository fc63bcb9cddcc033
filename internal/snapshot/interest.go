package snapshot

import (
	"math"
	"slices"
)

const (
	// hysteresis is how much further than the radius an entity must go to leave.
	hysteresis = 1.1
	// maxDeparted bounds the removals that a silent client can leave pending.
	// Past it, no more entities come into its view.
	maxDeparted = 1 << 14
)

type sight struct {
	centres [][3]float64
	radius  float64
}

// nearest returns the squared distance to the closest centre.
func (s *sight) nearest(p *[3]float64) float64 {
	nearest := math.MaxFloat64
	for i := range s.centres {
		if d := squaredDistance(&s.centres[i], p[0], p[1], p[2]); d < nearest {
			nearest = d
		}
	}
	return nearest
}

// refresh takes in the acknowledgements, and finds what there is to send.
func (v *Viewer) refresh() {
	v.tellLinks()
	v.expire()
	v.survey()
	if v.needsCull() {
		v.cull()
		v.survey()
	}
	v.raiseFloor()
}

// survey brings the links up to date with what the client may see, and queues
// those that have something to send, in order of id.
func (v *Viewer) survey() {
	w := v.world
	v.surveys++
	v.departed, v.own, v.sending.exact = 0, v.own[:0], v.sending.exact[:0]
	v.plan.repeated, v.plan.omitsStop = 0, false
	nearHolds := v.sight.radius == 0 || v.enterCandidates.nearHolds(&w.movementBound, &v.sight) && len(v.leaveCandidates) <= 2*len(v.links)
	if !nearHolds {
		v.findLeaveCandidates()
	}
	if v.sight.radius > 0 {
		v.checkLeaveCandidates()
	}
	if v.watching || w.newsAt > v.surveyed {
		v.inspectLinks()
	}
	if v.departed < maxDeparted {
		v.discover(nearHolds)
	} else {
		v.enterCandidates.forget()
		v.stats.Backlogged++
	}
	v.surveyed = w.commits
	v.fillQueue()
}

// inspectLinks reads only the links that have done more than move on, or stay at rest.
func (v *Viewer) inspectLinks() {
	w, summaries := v.world, v.summaries
	known, dropped := 2*v.surveyed+1, false
	var watched uint8
	passed := uint8(watchRule | watchThinned*count(v.plan.thin))
	w.suspects = findSuspects(slices.Grow(w.suspects[:0], len(summaries)), summaries, w.news, known)
	v.prefetchLinks(w.suspects)
	for _, i := range w.suspects {
		b := &summaries[i]
		if b.watch > passed || w.news[b.slot] > known || b.watch&watchRule != 0 && !v.rule(w.cullInfos[b.slot].id, Slot(b.slot)) {
			if l := v.links[i]; !v.inspect(b, l) {
				v.releaseLink(l)
				v.links[i], *b, dropped = nil, linkSummary{}, true
				v.sending.placed = false
			}
			v.sending.amend(i, b)
		}
		watched |= b.watch
	}
	v.watching = watched != 0
	v.plan.omitsStop = v.plan.omitsStop || watched&watchThinned != 0
	if dropped {
		v.links = slices.DeleteFunc(v.links, func(l *link) bool { return l == nil })
		v.summaries = slices.DeleteFunc(summaries, func(b linkSummary) bool { return b.slot == 0 })
	}
}

// findSuspects fills a list that has room for all the links with those that are watched, or have news.
// Inlined, a loop like this would keep its count in memory, and take twice as long.
//
//go:noinline
func findSuspects(suspects []int32, summaries []linkSummary, news []uint64, known uint64) []int32 {
	suspects = suspects[:len(summaries)]
	n := 0
	for i := range summaries {
		b := &summaries[i]
		suspects[n] = int32(i)
		n += count(b.watch != 0) | count(news[b.slot] > known)
	}
	return suspects[:n]
}

// inspect sets a link's phase. It reports false once the link is no longer needed.
func (v *Viewer) inspect(b *linkSummary, l *link) bool {
	w := v.world
	g, news := &w.cullInfos[b.slot], w.news[b.slot]
	if g.revised > v.surveyed {
		b.watch |= watchKind
	}
	if b.phase == linkDormant && b.watch == 0 {
		return true
	}
	if outer := v.sight.radius * hysteresis; news > 2*v.surveyed+1 && b.placed && outer > 0 {
		v.addLeaveCandidate(b, lateCore)
		if !(v.sight.nearest(&g.position) <= outer*outer) {
			b.watch |= watchKind
		}
	}
	if b.watch&watchKind != 0 || b.watch&watchRule != 0 && !v.rule(g.id, Slot(b.slot)) {
		return v.review(b, l)
	}
	if news&1 == 0 {
		v.setPhase(b, l)
	} else {
		// The news will say when it stops.
		v.sent.catchUp(l)
		b.phase, b.watch = linkSending, b.watch&watchRule|uint8(watchUnsettled*count(!v.steady(l)))
	}
	return true
}

// setPhase decides whether a link that is not dormant has a record to send.
func (v *Viewer) setPhase(b *linkSummary, l *link) {
	if l.own {
		v.own = append(slices.Grow(v.own, fewEntities), l)
	}
	v.sent.catchUp(l)
	b.phase = linkIdle
	b.watch = b.watch&^watchThinned | watchUnsettled
	switch {
	case l.settled() && !v.fullState:
		b.watch &^= watchUnsettled
		l.waiting, l.waited = false, 0
		v.sent.noteRest(l)
	case v.repeatedEnough(l):
		b.watch ^= watchUnsettled | watchThinned
	case !v.worthSending(l):
	case l.exact:
		b.phase = linkFirst
	default:
		b.phase = linkSending
		return
	}
	l.endRun()
}

// review is inspect for a link whose kind may have changed.
func (v *Viewer) review(b *linkSummary, l *link) bool {
	reach := v.sight.radius
	if l.visible {
		reach *= hysteresis
	}
	v.setKind(l, !l.entity.removed && v.admits(l.entity, reach))
	if l.baseTick >= l.since { // the client knows its kind
		l.exact = l.form != formQuantised
		l.own = l.own && l.exact && v.isOwn(l.entity)
	}
	neverSent := l.last == 0 && !l.lost
	if l.visible || !neverSent && !l.settled() {
		v.departed += count(!l.visible)
		v.describe(b, l)
		return true
	}
	if b.phase != linkDormant {
		v.addEnterCandidate(l.entity)
	}
	b.phase, b.watch = linkDormant, 0
	l.endRun()
	l.waiting, l.waited = false, 0
	return v.sent.records.holds(l.last)
}

// describe brings a summary up to date with a link whose kind has just been set.
func (v *Viewer) describe(b *linkSummary, l *link) {
	v.considerMarks(l)
	b.watch, b.placed = watchKind, l.entity.placed
	if l.visible && !l.exact && !v.fullState {
		b.watch = uint8(watchRule * count(v.ruled(l.entity)))
		v.addLeaveCandidate(b, lateCore)
	}
	v.setPhase(b, l)
}

func (v *Viewer) ruled(e *entity) bool { return v.rule != nil && v.world.layouts[e.typ].ruled }

func (v *Viewer) owns(e *entity) bool { return v.owner != 0 && e.meta.Owner == v.owner }

func (v *Viewer) isOwn(e *entity) bool { return v.owns(e) || v.predicts(e) == Controlled }

func (v *Viewer) admits(e *entity, reach float64) bool {
	if v.owns(e) {
		return true
	}
	if e.placed && reach > 0 && !(v.sight.nearest(&e.position) <= reach*reach) {
		return false
	}
	if v.cutoff.active && v.rank(e).compare(v.cutoff.rank) > 0 {
		return false
	}
	if e.group != 0 {
		if _, subscribed := slices.BinarySearch(v.groups, e.group); !subscribed {
			return false
		}
	}
	return !v.ruled(e) || v.rule(e.id, Slot(e.slot))
}

// setKind records whether and in what form the client is now shown the entity.
func (v *Viewer) setKind(l *link, visible bool) {
	e, f := l.entity, formQuantised
	switch {
	case !visible:
	case v.owns(e):
		f, l.own = formOwned, true
	default:
		if prediction := v.predicts(e); prediction != Unpredicted {
			f, l.own = formExact, l.own || prediction == Controlled
		}
	}
	split := visible && e.splits(f)
	if visible == l.visible && f == l.form && split == l.split {
		return
	}
	if l.split && !split {
		v.openStream().drop(e.id)
	}
	v.sent.catchUp(l)
	l.visible, l.form, l.split = visible, f, split
	l.since = v.world.tick
	l.exact = l.exact || f != formQuantised
	if l.last != 0 {
		l.since = max(l.since, l.lastTick+1)
	}
}
