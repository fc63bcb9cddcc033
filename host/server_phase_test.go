package host

import (
	"maps"
	"slices"
	"testing"
	"time"
)

func TestLightRoomsShareAPhaseAndHeavyOnesDoNot(t *testing.T) {
	rooms := make([]*placement, 8)
	for i := range rooms {
		rooms[i] = new(placement)
	}
	// settle runs the rooms at a cost, and returns how many have each phase.
	settle := func(cost time.Duration) map[float64]int {
		counts := map[float64]int{}
		for range 3 {
			for _, room := range rooms {
				for range 400 {
					room.noteTick(cost)
				}
				room.noteTick(time.Second) // a pause of the machine
			}
			place(rooms)
		}
		for _, room := range rooms {
			phase, _ := room.phase()
			counts[phase*phaseCount]++
		}
		return counts
	}
	for _, c := range []struct {
		cost time.Duration
		want map[float64]int
	}{
		{100 * time.Microsecond, map[float64]int{0: 8}},
		{130 * time.Microsecond, map[float64]int{0: 8}}, // a little over is not worth a move
		{2 * time.Millisecond, map[float64]int{0: 1, 2: 1, 4: 1, 6: 1, 8: 1, 10: 1, 12: 1, 14: 1}},
		{200 * time.Microsecond, map[float64]int{0: 4, 8: 4}},
	} {
		if got := settle(c.cost); !maps.Equal(got, c.want) {
			t.Errorf("rooms of %v have the phases %v, want %v", c.cost, got, c.want)
		}
	}

	for len(rooms) < 10*phaseCount {
		rooms = append(rooms, new(placement))
	}
	counts := slices.Sorted(maps.Values(settle(500 * time.Microsecond)))
	if len(counts) != phaseCount || counts[phaseCount-1] > 15 {
		t.Errorf("a full server has so many rooms in each phase: %v", counts)
	}
}

func TestACoarseClockStillShowsARoomsCost(t *testing.T) {
	const cost, grain = 200 * time.Microsecond, time.Millisecond
	var room placement
	for now := time.Duration(0); now < 300*cost; now += cost {
		room.noteTick((now + cost).Truncate(grain) - now.Truncate(grain))
	}
	if got := time.Duration(room.cost.Load()); (got - cost).Abs() > cost/10 {
		t.Errorf("ticks of %v seem to cost %v", cost, got)
	}
}
