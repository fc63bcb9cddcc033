package snapshot

import (
	"cmp"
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
	w.survey++
	v.surveys++
	v.departed, v.own = 0, v.own[:0]
	v.plan.exacts, v.plan.repeated, v.plan.omitsStop = v.plan.exacts[:0], 0, false
	candidatesHold := v.sight.radius == 0 || v.enterCandidates.holds(&w.movementBound, &v.sight) && len(v.leaveCandidates) <= 2*len(v.links)
	if !candidatesHold {
		v.findLeaveCandidates()
	}
	if v.sight.radius > 0 {
		v.checkLeaveCandidates()
	}
	if v.rule != nil || v.fullState || v.surveyed == 0 {
		v.markForReview()
	}
	queue, uncertain := v.scanLinks()
	dropped, kept, next := false, 0, 0
	for _, u := range uncertain {
		if kept < next {
			copy(queue[kept:], queue[next:u.queued])
		}
		kept, next = kept+int(u.queued)-next, int(u.queued)+1
		if b := &v.links[u.link]; v.inspect(b) {
			queue[kept] = *b
			kept++
		} else if b.link == nil {
			dropped = true
		}
	}
	if dropped {
		v.links = slices.DeleteFunc(v.links, func(b linkSummary) bool { return b.link == nil })
	}
	if kept < next {
		queue = append(queue[:kept], queue[next:]...)
	}
	if v.plan.queue, v.surveyed = queue, w.commits; v.departed < maxDeparted {
		v.discover(candidatesHold)
	} else {
		v.enterCandidates.radius = 0
		v.stats.Backlogged++
	}
	w.queue, w.planner = v.plan.queue, v
}

// markForReview marks the links that the rule now hides, or all of them after a change of setting.
func (v *Viewer) markForReview() {
	all := v.fullState || v.surveyed == 0
	for i := range v.links {
		b := &v.links[i]
		if !b.ruled && !all || b.watch&watchKind != 0 {
			continue
		}
		if g := &v.world.cullInfos[b.slot]; all || g.revised > v.surveyed || !v.rule(g.id, Slot(b.slot)) {
			b.watch |= watchKind
		}
	}
}

// uncertainLink is a link that scanLinks queued without being sure, by its places in both lists.
type uncertainLink struct{ link, queued int32 }

// scanLinks queues the links that may have something to send, without reading them. It is
// sure of those that have only moved on.
func (v *Viewer) scanLinks() ([]linkSummary, []uncertainLink) {
	w, links := v.world, v.links
	w.uncertain = slices.Grow(w.uncertain[:0], len(links))
	queue, uncertain := slices.Grow(w.queue[:0], len(links))[:len(links)], w.uncertain[:len(links)]
	n, m := scanLinks(links, w.activities, queue, uncertain, w.survey, 2*v.surveyed+1)
	return queue[:n], uncertain[:m]
}

// Half of the links move in a typical world, so this counts where it might have branched.
// Apart from its caller it stays in registers.
//
//go:noinline
func scanLinks(links []linkSummary, activities []activity, queue []linkSummary, uncertain []uncertainLink, survey, known uint64) (n, m int) {
	for i := range links {
		b := &links[i]
		p := &activities[b.slot]
		p.surveyed, queue[n] = survey, *b
		if p.news > known || b.watch != 0 {
			uncertain[m] = uncertainLink{int32(i), int32(n)}
			m++
			n++
		} else {
			n += int(p.news & 1)
		}
	}
	return n, m
}

// inspect reports whether a link has something to send. It drops one that is no longer needed.
func (v *Viewer) inspect(b *linkSummary) bool {
	w, l := v.world, b.link
	g, news := &w.cullInfos[b.slot], w.activities[b.slot].news
	changed := news > 2*v.surveyed+1
	if g.revised > v.surveyed {
		b.watch |= watchKind
	}
	if outer := v.sight.radius * hysteresis; changed && b.placed && outer > 0 {
		if v.addLeaveCandidate(b, lateCore); !(v.sight.nearest(&g.position) <= outer*outer) {
			b.watch |= watchKind
		}
	}
	if b.watch&watchKind == 0 && news&1 == 1 {
		b.watch = uint8(watchUnsettled * count(!v.steady(l))) // its activity will say when it stops
		return true
	}
	if b.watch&watchKind != 0 && !v.review(b) {
		// It may enter again, whether or not the candidates are searched for afresh.
		v.enterCandidates.add(b.slot)
		w.activities[b.slot].surveyed, b.link = 0, nil
		v.releaseLink(l)
		return false
	}
	if l.own {
		v.own = append(v.own, l)
	}
	if l.settled() && (!v.fullState || !l.visible) {
		b.watch, l.waiting, l.waited = b.watch&^watchUnsettled, false, 0
		return false
	}
	if b.watch |= watchUnsettled; !v.worthSending(l) {
		return false
	}
	if l.exact {
		v.plan.exacts = append(v.plan.exacts, l)
	}
	return true
}

// review decides afresh what the client is shown of a link's entity. It reports
// false once the link is no longer needed.
func (v *Viewer) review(b *linkSummary) bool {
	l, reach := b.link, v.sight.radius
	if l.visible {
		reach *= hysteresis
	}
	v.setKind(l, !l.entity.removed && v.admits(l.entity, reach))
	if l.base != 0 && l.baseTick >= l.since { // the client knows its kind
		l.exact = l.form != formQuantised
		l.own = l.own && l.exact && v.isOwn(l.entity)
	}
	v.considerMarks(l)
	v.describe(b, l)
	settled := l.settled()
	v.departed += count(!l.visible && !settled)
	return l.visible || (l.last != 0 || l.lost) && (!settled || v.sent.records.holds(l.last))
}

// describe brings a summary up to date with its link.
func (v *Viewer) describe(b *linkSummary, l *link) {
	b.watch, b.placed = uint8(watchUnsettled|watchKind*count(!l.visible || l.exact)), l.entity.placed
	b.ruled = v.layouts[l.typ].ruled
	if b.watch&watchKind == 0 {
		v.addLeaveCandidate(b, lateCore)
	}
}

func (v *Viewer) newSummary(l *link) linkSummary {
	b := linkSummary{link: l, slot: l.entity.slot}
	v.describe(&b, l)
	return b
}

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
	return v.rule == nil || !v.world.layouts[e.typ].ruled || v.rule(e.id, Slot(e.slot))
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
		v.stream.drop(e.id)
	}
	v.sent.catchUp(l)
	l.visible, l.form, l.split = visible, f, split
	l.since = v.world.tick
	l.exact = l.exact || f != formQuantised
	if l.last != 0 {
		l.since = max(l.since, l.lastTick+1)
	}
}

// discover links the entities that have come into view.
func (v *Viewer) discover(candidatesHold bool) {
	w := v.world
	w.found = w.found[:0]
	if v.owner != 0 {
		v.considerAll(w.index.owners[v.owner])
	}
	for _, group := range v.groups {
		v.considerAll(w.index.groups[groupKey{group, false}])
		if v.sight.radius == 0 {
			v.considerAll(w.index.groups[groupKey{group, true}])
		}
	}
	if radius := v.sight.radius; radius > 0 {
		v.enterCandidates.update(w, &v.sight, candidatesHold)
		v.considerNear(radius * radius)
	} else {
		v.enterCandidates.radius = 0
	}
	if len(w.found) > 0 {
		slices.SortFunc(w.found, byID)
		v.links = v.merge(v.links, w.found, v.newSummary)
		v.plan.queue = v.merge(v.plan.queue, w.found, (*link).queued)
	}
}

func (v *Viewer) considerNear(limit float64) {
	w, f := v.world, &v.enterCandidates
	for _, centre := range v.sight.centres {
		for i := 0; ; {
			if i += beyond(f.slots[i:], w.cullInfos, centre[0], centre[1], centre[2], limit); i == len(f.slots) {
				break
			}
			slot := f.slots[i]
			linked := w.activities[slot].surveyed == w.survey && v.findSummary(w.cullInfos[slot].id) != nil
			if !linked && w.activities[slot].surveyed != w.survey && w.slots[slot].listing.cell != nil {
				linked = v.consider(w.slots[slot])
			}
			if !linked {
				i++
				continue
			}
			f.slots[i] = f.slots[len(f.slots)-1]
			f.slots = f.slots[:len(f.slots)-1]
		}
	}
}

// beyond counts the entities that are further than a squared distance, up to the first that is not.
func beyond(slots []int32, cullInfos []cullInfo, x, y, z, limit float64) int {
	for i, slot := range slots {
		if squaredDistance(&cullInfos[slot].position, x, y, z) <= limit {
			return i
		}
	}
	return len(slots)
}

func (v *Viewer) considerAll(r *entitySet) {
	for _, e := range r.all() {
		if v.world.activities[e.slot].surveyed != v.world.survey {
			v.consider(e)
		}
	}
}

// consider reports whether it has linked the entity.
func (v *Viewer) consider(e *entity) bool {
	w := v.world
	w.activities[e.slot].surveyed = w.survey
	if v.wireTypes[e.typ] < 0 || !v.admits(e, v.sight.radius) {
		return false
	}
	l := v.spareLinks.get()
	*l = link{entity: e, typ: uint16(v.wireTypes[e.typ]), movingSince: math.MaxUint64}
	e.holders++
	v.setKind(l, true)
	v.considerMarks(l)
	if l.own {
		v.own = append(v.own, l)
	}
	if w.found = append(w.found, l); l.exact {
		v.plan.exacts = append(v.plan.exacts, l)
	}
	return true
}

func byID(a, b *link) int { return cmp.Compare(a.entity.id, b.entity.id) }

// queued returns a summary that is good only for a plan's queue, and has the record written in full.
func (l *link) queued() linkSummary {
	return linkSummary{link: l, slot: l.entity.slot, watch: watchUnsettled}
}

// merge adds links to a list. Both are ordered by id.
func (v *Viewer) merge(list []linkSummary, links []*link, summary func(*link) linkSummary) []linkSummary {
	end, cullInfos := len(list), v.world.cullInfos
	list = slices.Grow(list, len(links))[:end+len(links)]
	for i, l := range slices.Backward(links) {
		place, _ := slices.BinarySearchFunc(list[:end], l.entity.id, func(b linkSummary, id ID) int { return cmp.Compare(cullInfos[b.slot].id, id) })
		copy(list[place+i+1:], list[place:end])
		list[place+i], end = summary(l), place
	}
	return list
}
