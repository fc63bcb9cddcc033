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
		if d := squaredDistance(&s.centres[i], p); d < nearest {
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
	v.plan.queue, v.departed = v.plan.queue[:0], 0
	outer := v.sight.radius * hysteresis
	kept := 0
	for _, l := range v.links {
		e := l.entity
		e.surveyed = w.survey
		reach := v.sight.radius
		if l.visible {
			reach = outer
		}
		v.setKind(l, !e.removed && v.admits(e, reach))
		if !l.visible && (l.last == 0 || l.settled() && !v.sent.records.holds(l.last)) {
			w.releaseLink(l)
			continue
		}
		v.links[kept] = l
		kept++
		if !l.settled() || v.fullState && l.visible {
			v.plan.queue = append(v.plan.queue, l)
			v.departed += count(!l.visible)
		} else if l.urgent {
			l.urgent = l.visible && l.form != formQuantised
		}
	}
	v.links = v.links[:kept]
	if v.departed < maxDeparted {
		v.discover()
	} else {
		v.stats.Backlogged++
	}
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
	l.visible, l.form, l.since = visible, f, v.world.tick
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
		w.index.prepare(radius)
		for i := range v.sight.centres {
			centre := &v.sight.centres[i]
			for _, c := range w.index.grid.around(*centre, radius) {
				for j := range c.occupants {
					if o := &c.occupants[j]; squaredDistance(centre, &o.position) <= radius*radius && o.entity.surveyed != w.survey {
						v.consider(o.entity)
					}
				}
			}
		}
	}
	if len(w.found) > 0 {
		slices.SortFunc(w.found, byID)
		v.links = mergeByID(v.links, w.found)
		v.plan.queue = mergeByID(v.plan.queue, w.found)
	}
}

func (v *Viewer) considerAll(r *roster) {
	for _, e := range r.all() {
		if e.surveyed != v.world.survey {
			v.consider(e)
		}
	}
}

func (v *Viewer) consider(e *entity) {
	w := v.world
	e.surveyed = w.survey
	if v.wireTypes[e.typ] < 0 || !v.admits(e, v.sight.radius) {
		return
	}
	l := w.spareLinks.get()
	*l = link{entity: e, typ: uint16(v.wireTypes[e.typ])}
	e.holders++
	v.setKind(l, true)
	w.found = append(w.found, l)
}

func byID(a, b *link) int { return cmp.Compare(a.entity.id, b.entity.id) }

func mergeByID(links, more []*link) []*link {
	i, j := len(links)-1, len(more)-1
	links = append(links, more...)
	for k := len(links) - 1; j >= 0; k-- {
		if i >= 0 && byID(links[i], more[j]) > 0 {
			links[k] = links[i]
			i--
		} else {
			links[k] = more[j]
			j--
		}
	}
	return links
}
