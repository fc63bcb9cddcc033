package snapshot

import (
	"math"
	"slices"
)

// enterCandidates are the entities that a viewer has no link to but which are near enough
// to come into view soon. Until anything can have crossed their margin, they are
// all that need watching, which saves searching the grid at every snapshot.
type enterCandidates struct {
	slots []int32 // perhaps with linked or removed ones, and repeats

	// As of the last search. A radius of 0 asks for another.
	radius    float64
	centres   [][3]float64
	travelled float64
	found     int

	arrivals uint64 // how many of the movementBound's have been seen
}

// movementBound limits how far the entities on the grid have moved.
type movementBound struct {
	// travelled adds up each tick's longest ordinary step.
	travelled float64
	longest   float64 // squared, on this tick
	// arrivals are the latest entities to have appeared, or to have jumped.
	arrivals [64]int32
	count    uint64
}

const (
	// candidateMargin is how far out the candidates lie, as a share of the radius.
	candidateMargin = 1.0 / 8
	// jumpShare is the longest ordinary step, as a share of a grid cell.
	jumpShare = 1.0 / 32
)

// note reports whether a step is a jump.
func (t *movementBound) note(slot int32, squaredStep, cellSize float64) (jumped bool) {
	jump := cellSize * jumpShare
	if jumped = !(squaredStep <= jump*jump); jumped {
		t.arrivals[t.count%uint64(len(t.arrivals))] = slot
		t.count++
	} else if squaredStep > t.longest {
		t.longest = squaredStep
	}
	return jumped
}

func (t *movementBound) commit() { t.travelled, t.longest = t.travelled+math.Sqrt(t.longest), 0 }

func (f *enterCandidates) add(slot int32) {
	if f.radius > 0 {
		f.slots = append(f.slots, slot)
	}
}

// update makes sure that slots has every unlinked entity within the radius. The
// links must have been marked as surveyed, and holds says whether the last search still serves.
func (f *enterCandidates) update(w *World, s *sight, holds bool) {
	t, reach := &w.movementBound, s.radius*(1+candidateMargin)
	if holds {
		// The centre may yet cross the margin twice over before the next search.
		reach += s.radius * candidateMargin
		for ; f.arrivals < t.count; f.arrivals++ {
			if slot := t.arrivals[f.arrivals%uint64(len(t.arrivals))]; s.nearest(&w.cullInfos[slot].position) <= reach*reach {
				f.slots = append(f.slots, slot)
			}
		}
		return
	}
	w.index.prepare(s.radius)
	slots, cullInfos, activities, stamp := f.slots[:0], w.cullInfos, w.activities, w.survey
	for _, centre := range s.centres {
		for _, c := range w.index.grid.around(centre, reach) {
			n := len(slots)
			slots = slices.Grow(slots, len(c.slots))[:n+len(c.slots)]
			for _, slot := range c.slots {
				// Counting, since neither test is predictable.
				slots[n] = slot
				n += count(squaredDistance(&cullInfos[slot].position, centre[0], centre[1], centre[2]) <= reach*reach) &
					count(activities[slot].surveyed != stamp)
			}
			slots = slots[:n]
		}
	}
	*f = enterCandidates{slots, s.radius, append(f.centres[:0], s.centres...), t.travelled, len(slots), t.count}
}

// holds reports that nothing but the candidates can have come into view, except arrivals.
func (f *enterCandidates) holds(t *movementBound, s *sight) bool {
	if f.radius != s.radius || len(f.centres) != len(s.centres) ||
		t.count-f.arrivals > uint64(len(t.arrivals)) || len(f.slots) > 2*f.found+len(t.arrivals) {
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
