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

// survey brings the links up to date with what the client may see, and queues
// those that have something to send, in order of id.
func (v *Viewer) survey() {
	w := v.world
	w.survey++
	v.departed, v.plan.urgent = 0, 0
	queue, looks := v.skim()
	dropped, kept, next := false, 0, 0
	for _, look := range looks {
		if kept < next {
			copy(queue[kept:], queue[next:look.queued])
		}
		kept, next = kept+int(look.queued)-next, int(look.queued)+1
		b := &v.links[look.link]
		switch l := b.link; {
		case !b.simple && !v.review(b):
			// It is on the fringe again, whether or not that is searched afresh.
			v.fringe.add(b.slot)
			w.glances[b.slot].surveyed = 0
			v.releaseLink(l)
			b.link, dropped = nil, true
		case b.simple && l.baseTick < w.glances[b.slot].due || !l.settled() || v.fullState && l.visible:
			queue[kept], b.settled = l, false
			kept++
			v.plan.urgent += count(l.urgent)
		default:
			b.settled, l.waiting, l.waited = true, false, 0
		}
	}
	if dropped {
		v.links = slices.DeleteFunc(v.links, func(b brief) bool { return b.link == nil })
	}
	if kept < next {
		queue = append(queue[:kept], queue[next:]...)
	}
	v.plan.queue, v.surveyed, v.surveyedTick = queue, w.commits, w.tick
	if v.departed < maxDeparted {
		v.discover()
	} else {
		v.fringe.radius = 0
		v.stats.Backlogged++
	}
}

// look is a link that skim queued without being sure, by its places in both lists.
type look struct{ link, queued int32 }

// skim queues the links that may have something to send, without reading them. It is
// sure of those that moved on this tick. One that may have changed in kind is no longer
// marked as simple.
func (v *Viewer) skim() ([]*link, []look) {
	w, links := v.world, v.links
	for i := range links {
		if v.rule == nil && !v.fullState {
			break
		}
		b := &links[i]
		g := &w.glances[b.slot]
		b.simple = b.simple && !v.fullState && g.revised <= v.surveyed && v.rule(g.id)
	}
	outer := v.sight.radius * hysteresis
	if outer *= outer; outer == 0 {
		outer = math.Inf(1)
	}
	// With several centres, what is far from the first is reviewed in full.
	centre := [3]float64{math.MaxFloat32}
	if len(v.sight.centres) > 0 {
		centre = v.sight.centres[0]
	}
	w.looks = slices.Grow(w.looks[:0], len(links))
	queue, looks := slices.Grow(v.plan.queue[:0], len(links))[:len(links)], w.looks[:len(links)]
	glances, n, m := w.glances, 0, 0
	for i := range links {
		b := &links[i]
		g := &glances[b.slot]
		g.surveyed, queue[n] = w.survey, b.link
		if g.revised > v.surveyed || b.placed && !(squaredDistance(&g.position, centre[0], centre[1], centre[2]) <= outer) {
			b.simple = false
		}
		// Half of them move in a typical world, so this counts where it might have branched.
		moved := count(g.due > w.tick)
		if !b.simple || (count(g.due > v.surveyedTick)|count(!b.settled))&^moved != 0 {
			looks[m], moved = look{int32(i), int32(n)}, 1
			m++
		}
		n += moved
	}
	return queue[:n], looks[:m]
}

// review decides afresh what the client is shown of a link's entity. It reports
// false once the link is no longer needed.
func (v *Viewer) review(b *brief) bool {
	l, reach := b.link, v.sight.radius
	if l.visible {
		reach *= hysteresis
	}
	v.setKind(l, !l.entity.removed && v.admits(l.entity, reach))
	settled := l.settled()
	if settled {
		l.urgent = l.form != formQuantised
	}
	*b = l.brief()
	v.departed += count(!l.visible && !settled)
	return l.visible || l.last != 0 && (!settled || v.sent.records.holds(l.last))
}

func (l *link) brief() brief {
	return brief{link: l, slot: l.entity.slot, simple: l.visible && !l.urgent, placed: l.entity.placed}
}

func (v *Viewer) owns(e *entity) bool { return v.owner != 0 && e.meta.Owner == v.owner }

func (v *Viewer) admits(e *entity, reach float64) bool {
	if v.owns(e) {
		return true
	}
	if e.placed && reach > 0 && !(v.sight.nearest(&e.position) <= reach*reach) {
		return false
	}
	if e.group != 0 {
		if _, subscribed := slices.BinarySearch(v.groups, e.group); !subscribed {
			return false
		}
	}
	return v.rule == nil || v.rule(e.id)
}

// setKind records whether and in what form the client is now shown the entity.
func (v *Viewer) setKind(l *link, visible bool) {
	e, f := l.entity, formQuantised
	switch {
	case !visible:
	case v.owns(e):
		f = formOwned
	case v.exact != nil && v.exact(e.typ, e.meta):
		f = formExact
	}
	if visible == l.visible && f == l.form {
		return
	}
	v.list.distrust(l)
	v.sent.catchUp(l)
	l.visible, l.form, l.since, l.based = visible, f, v.world.tick, false
	l.urgent = l.urgent || f != formQuantised
	if l.last != 0 {
		l.since = max(l.since, l.lastTick+1)
	}
}

// discover links the entities that have come into view.
func (v *Viewer) discover() {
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
		v.considerNear(radius * radius)
	} else {
		v.fringe.radius = 0
	}
	if len(w.found) > 0 {
		slices.SortFunc(w.found, byID)
		v.links = merge(v.links, w.found, (*link).brief, func(b brief) *link { return b.link })
		same := func(l *link) *link { return l }
		v.plan.queue = merge(v.plan.queue, w.found, same, same)
	}
}

func (v *Viewer) considerNear(limit float64) {
	w := v.world
	v.fringe.update(w, &v.sight)
	for _, slot := range v.fringe.slots {
		g := &w.glances[slot]
		if g.surveyed != w.survey && v.sight.nearest(&g.position) <= limit && w.slots[slot].listing.cell != nil {
			v.consider(w.slots[slot])
		}
	}
}

func (v *Viewer) considerAll(r *roster) {
	for _, e := range r.all() {
		if v.world.glances[e.slot].surveyed != v.world.survey {
			v.consider(e)
		}
	}
}

func (v *Viewer) consider(e *entity) {
	w := v.world
	w.glances[e.slot].surveyed = w.survey
	if v.wireTypes[e.typ] < 0 || !v.admits(e, v.sight.radius) {
		return
	}
	l := v.spareLinks.get()
	*l = link{entity: e, typ: uint16(v.wireTypes[e.typ]), number: l.number, linkedAt: w.tick}
	e.holders++
	v.setKind(l, true)
	w.found = append(w.found, l)
	v.plan.urgent += count(l.urgent)
}

func byID(a, b *link) int { return cmp.Compare(a.entity.id, b.entity.id) }

// merge adds links to a list. Both are ordered by id.
func merge[T any](list []T, links []*link, wrap func(*link) T, unwrap func(T) *link) []T {
	end := len(list)
	list = slices.Grow(list, len(links))[:end+len(links)]
	for i, l := range slices.Backward(links) {
		place, _ := slices.BinarySearchFunc(list[:end], l, func(item T, l *link) int { return byID(unwrap(item), l) })
		copy(list[place+i+1:], list[place:end])
		list[place+i], end = wrap(l), place
	}
	return list
}
