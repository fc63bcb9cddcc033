package snapshot

import (
	"cmp"
	"math"
	"slices"
)

// enterCandidates are the entities out of view that could come into it with no more than a
// little movement, or a change in the rule's answer. They and the World's arrivals are all that
// need watching, which saves a search at every snapshot. Both lists may hold repeats, and
// entities that have since been linked or removed.
type enterCandidates struct {
	near  []int32 // the slots of those to which the radius applies
	ruled []int32 // and of the others

	// As of the last search of the grid. A radius of 0 asks for another.
	radius    float64
	centres   [][3]float64
	travelled float64
	found     int

	arrivals uint64 // how many of the movementBound's have been seen
	// complete says that ruled has been searched for, and with no radius if unlimited is set.
	complete, unlimited bool
}

// movementBound limits how far the entities on the grid have moved.
type movementBound struct {
	// travelled adds up each tick's longest ordinary step.
	travelled float64
	longest   float64 // squared, on this tick
	// arrivals are the latest entities to have appeared, been revised, or jumped.
	arrivals [64]int32
	count    uint64
}

const (
	// candidateMargin is how far out the candidates lie, as a share of the radius.
	candidateMargin = 1.0 / 8
	// jumpShare is the longest ordinary step, as a share of a grid cell.
	jumpShare = 1.0 / 32
)

// jumps reports whether a step is a jump, and otherwise counts it.
func (t *movementBound) jumps(squaredStep, cellSize float64) bool {
	if jump := cellSize * jumpShare; !(squaredStep <= jump*jump) {
		return true
	}
	if squaredStep > t.longest {
		t.longest = squaredStep
	}
	return false
}

func (t *movementBound) arrive(slot int32) {
	t.arrivals[t.count%uint64(len(t.arrivals))] = slot
	t.count++
}

// reaches reports whether it still has all the arrivals after so many.
func (t *movementBound) reaches(seen uint64) bool { return t.count-seen <= uint64(len(t.arrivals)) }

func (t *movementBound) commit() { t.travelled, t.longest = t.travelled+math.Sqrt(t.longest), 0 }

// visits is a set of slots that is quick to empty.
type visits struct {
	bySlot []uint64
	round  uint64
}

func (s *visits) restart(slots int) {
	if missing := slots - len(s.bySlot); missing > 0 {
		s.bySlot = append(s.bySlot, make([]uint64, missing)...)
	}
	s.round++
}

func (s *visits) has(slot int32) bool { return s.bySlot[slot] == s.round }
func (s *visits) add(slot int32)      { s.bySlot[slot] = s.round }

// forget asks for both searches.
func (f *enterCandidates) forget() {
	f.near, f.ruled = f.near[:0], f.ruled[:0]
	f.radius, f.complete = 0, false
}

// nearHolds reports that nothing but the candidates can have come within the radius, except arrivals.
func (f *enterCandidates) nearHolds(t *movementBound, s *sight) bool {
	if f.radius != s.radius || len(f.centres) != len(s.centres) || !t.reaches(f.arrivals) || len(f.near) > 2*f.found+len(t.arrivals) {
		return false
	}
	// A little is kept back for rounding.
	slack := 0.99*s.radius*candidateMargin - (t.travelled - f.travelled)
	for i, centre := range s.centres {
		if !(squaredDistance(&f.centres[i], centre[0], centre[1], centre[2]) <= slack*slack) {
			return false
		}
	}
	return slack > 0
}

func (v *Viewer) addEnterCandidate(e *entity) {
	f, s := &v.enterCandidates, &v.sight
	// The centre may yet cross the margin twice over before the next search.
	reach := s.radius * (1 + 2*candidateMargin)
	switch {
	case !e.listing.listed:
	case !e.placed || s.radius == 0 || v.owns(e):
		f.ruled = append(f.ruled, e.slot)
	case s.nearest(&e.position) <= reach*reach:
		f.near = append(f.near, e.slot)
	}
}

// discover links the entities that have come into view.
func (v *Viewer) discover(nearHolds bool) {
	w, f := v.world, &v.enterCandidates
	t, unlimited := &w.movementBound, v.sight.radius == 0
	ruledHolds := f.complete && f.unlimited == unlimited && v.surveyed != 0 && t.reaches(f.arrivals)
	for i := f.arrivals; i < t.count && t.reaches(f.arrivals); i++ {
		v.addEnterCandidate(w.slots[t.arrivals[i%uint64(len(t.arrivals))]])
	}
	f.arrivals = t.count
	w.visits.restart(len(w.slots))
	if !nearHolds || !ruledHolds {
		for _, b := range v.summaries {
			if b.phase != linkDormant {
				w.visits.add(b.slot)
			}
		}
	}
	if unlimited {
		f.near, f.radius = f.near[:0], 0
	} else if !nearHolds {
		f.searchGrid(w, &v.sight)
	}
	if !ruledHolds {
		v.searchGroups()
	}
	w.found = w.found[:0]
	v.considerRuled()
	v.considerNear()
	if len(w.found) > 0 {
		v.linkFound()
	}
}

// searchGrid starts the near candidates afresh. It leaves out those that have been visited.
func (f *enterCandidates) searchGrid(w *World, s *sight) {
	w.index.prepare(s.radius)
	slots, cullInfos, reach := f.near[:0], w.cullInfos, s.radius*(1+candidateMargin)
	for _, centre := range s.centres {
		for _, c := range w.index.grid.around(centre, reach) {
			n := len(slots)
			slots = slices.Grow(slots, len(c.slots))[:n+len(c.slots)]
			for _, slot := range c.slots {
				// Counting, since neither test is predictable.
				slots[n] = slot
				n += count(squaredDistance(&cullInfos[slot].position, centre[0], centre[1], centre[2]) <= reach*reach) &
					count(!w.visits.has(slot))
			}
			slots = slots[:n]
		}
	}
	f.near, f.found = slots, len(slots)
	f.radius, f.centres = s.radius, append(f.centres[:0], s.centres...)
	f.travelled = w.movementBound.travelled
}

// searchGroups does the same for the others.
func (v *Viewer) searchGroups() {
	w, f := v.world, &v.enterCandidates
	f.ruled, f.complete, f.unlimited = f.ruled[:0], true, v.sight.radius == 0
	add := func(set *entitySet) {
		for _, e := range set.all() {
			if !w.visits.has(e.slot) {
				f.ruled = append(f.ruled, e.slot)
			}
		}
	}
	add(w.index.owners[v.owner])
	for _, group := range v.groups {
		add(w.index.groups[groupKey{group, false}])
		if f.unlimited {
			add(w.index.groups[groupKey{group, true}])
		}
	}
}

// considerRuled keeps only the candidates that the rule may yet let in.
func (v *Viewer) considerRuled() {
	w, f := v.world, &v.enterCandidates
	kept := f.ruled[:0]
	for _, slot := range f.ruled {
		if e := w.slots[slot]; !w.visits.has(slot) && !v.consider(e) && e.listing.listed && v.ruled(e) {
			kept = append(kept, slot)
		}
	}
	f.ruled = kept
}

func (v *Viewer) considerNear() {
	w, f := v.world, &v.enterCandidates
	limit := v.sight.radius * v.sight.radius
	for _, centre := range v.sight.centres {
		for i := 0; ; {
			i += beyond(f.near[i:], w.cullInfos, centre[0], centre[1], centre[2], limit)
			if i == len(f.near) {
				break
			}
			if slot := f.near[i]; w.visits.has(slot) || !v.consider(w.slots[slot]) {
				i++
				continue
			}
			f.near[i] = f.near[len(f.near)-1]
			f.near = f.near[:len(f.near)-1]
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

// consider visits an entity, and reports whether the client may see it.
func (v *Viewer) consider(e *entity) bool {
	w := v.world
	w.visits.add(e.slot)
	if !e.listing.listed || v.wireTypes[e.typ] < 0 || !v.admits(e, v.sight.radius) {
		return false
	}
	if i, linked := v.search(e.id); !linked {
		w.found = append(w.found, e)
	} else if v.summaries[i].phase == linkDormant {
		v.show(i)
	}
	return true
}

// linkFound merges new links into the others.
func (v *Viewer) linkFound() {
	found, cullInfos := v.world.found, v.world.cullInfos
	slices.SortFunc(found, func(a, b *entity) int { return cmp.Compare(a.id, b.id) })
	end, size := len(v.links), len(v.links)+len(found)
	v.links = slices.Grow(v.links, len(found))[:size]
	v.summaries = slices.Grow(v.summaries, len(found))[:size]
	for i, e := range slices.Backward(found) {
		place, _ := slices.BinarySearchFunc(v.summaries[:end], e.id, func(b linkSummary, id ID) int { return cmp.Compare(cullInfos[b.slot].id, id) })
		copy(v.links[place+i+1:], v.links[place:end])
		copy(v.summaries[place+i+1:], v.summaries[place:end])
		end = place

		l := v.spareLinks.get()
		*l = link{entity: e, typ: uint16(v.wireTypes[e.typ])}
		e.holders++
		v.links[place+i], v.summaries[place+i] = l, linkSummary{slot: e.slot}
		v.show(place + i)
	}
}

// show brings the i'th link into view.
func (v *Viewer) show(i int) {
	v.setKind(v.links[i], true)
	v.describe(&v.summaries[i], v.links[i])
	v.watching, v.sending.placed = true, false
}
