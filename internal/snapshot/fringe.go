package snapshot

import (
	"math"
	"slices"
)

// fringe is the entities that a viewer has no link to but which are near enough
// to come into view soon. Until anything can have crossed its margin, they are
// all that need watching, which saves searching the grid at every snapshot.
type fringe struct {
	slots []int32 // perhaps with linked or removed ones, and repeats

	// As of the last search. A radius of 0 asks for another.
	radius    float64
	centres   [][3]float64
	travelled float64
	found     int

	arrivals uint64 // how many of traffic's have been seen
}

// traffic bounds how far the entities on the grid have moved.
type traffic struct {
	// travelled adds up each tick's longest ordinary step.
	travelled float64
	longest   float64 // squared, on this tick
	// arrivals are the latest entities to have appeared, or to have jumped.
	arrivals [64]int32
	count    uint64
}

const (
	// fringeMargin is the fringe's width, as a share of the radius.
	fringeMargin = 1.0 / 8
	// jumpShare is the longest ordinary step, as a share of a grid cell.
	jumpShare = 1.0 / 32
)

// note reports whether a step is a jump.
func (t *traffic) note(slot int32, squaredStep, cellSize float64) (jumped bool) {
	jump := cellSize * jumpShare
	if jumped = !(squaredStep <= jump*jump); jumped {
		t.arrivals[t.count%uint64(len(t.arrivals))] = slot
		t.count++
	} else if squaredStep > t.longest {
		t.longest = squaredStep
	}
	return jumped
}

func (t *traffic) commit() { t.travelled, t.longest = t.travelled+math.Sqrt(t.longest), 0 }

func (f *fringe) add(slot int32) {
	if f.radius > 0 {
		f.slots = append(f.slots, slot)
	}
}

// update makes sure that slots has every unlinked entity within the radius. The
// links must have been marked as surveyed, and holds says whether the last search still serves.
func (f *fringe) update(w *World, s *sight, holds bool) {
	t, reach := &w.traffic, s.radius*(1+fringeMargin)
	if holds {
		// The centre may yet cross the margin twice over before the next search.
		reach += s.radius * fringeMargin
		for ; f.arrivals < t.count; f.arrivals++ {
			if slot := t.arrivals[f.arrivals%uint64(len(t.arrivals))]; s.nearest(&w.glances[slot].position) <= reach*reach {
				f.slots = append(f.slots, slot)
			}
		}
		return
	}
	w.index.prepare(s.radius)
	slots, glances, pulses, stamp := f.slots[:0], w.glances, w.pulses, w.survey
	for _, centre := range s.centres {
		for _, c := range w.index.grid.around(centre, reach) {
			n := len(slots)
			slots = slices.Grow(slots, len(c.slots))[:n+len(c.slots)]
			for _, slot := range c.slots {
				// Counting, since neither test is predictable.
				slots[n] = slot
				n += count(squaredDistance(&glances[slot].position, centre[0], centre[1], centre[2]) <= reach*reach) &
					count(pulses[slot].surveyed != stamp)
			}
			slots = slots[:n]
		}
	}
	*f = fringe{slots, s.radius, append(f.centres[:0], s.centres...), t.travelled, len(slots), t.count}
}

// holds reports that nothing outside the fringe can have come into view, except arrivals.
func (f *fringe) holds(t *traffic, s *sight) bool {
	if f.radius != s.radius || len(f.centres) != len(s.centres) ||
		t.count-f.arrivals > uint64(len(t.arrivals)) || len(f.slots) > 2*f.found+len(t.arrivals) {
		return false
	}
	// A little is kept back for rounding.
	slack := 0.99*s.radius*fringeMargin - (t.travelled - f.travelled)
	for i, centre := range s.centres {
		if !(squaredDistance(&f.centres[i], centre[0], centre[1], centre[2]) <= slack*slack) {
			return false
		}
	}
	return slack > 0
}
