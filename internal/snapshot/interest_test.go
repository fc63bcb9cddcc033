package snapshot

import (
	"math"
	"math/rand/v2"
	"testing"
)

type flyer struct {
	At [3]float64 `wire:"pos"`
}

func TestAnEntityCanReturnStraightAfterItsLinkIsDropped(t *testing.T) {
	d := newDirect(t, ViewerConfig{})
	d.put(1, Meta{}, unit{X: 10})
	d.viewer.SetSight([][3]float64{{}}, 100)
	d.deliver(true)
	d.world.SetRuled(0)
	d.viewer.SetRule(func(ID, Slot) bool { return false })
	for i := 1.0; len(d.viewer.links) > 0; i++ {
		d.viewer.SetSight([][3]float64{{}}, 100+i) // a new radius forces a search
		d.deliver(true)
	}
	d.viewer.SetRule(nil)
	if d.deliver(true); !d.viewer.Sees(1) {
		t.Error("it stayed out of view")
	}
}

// Viewers search the grid only now and then, and must still see each entity on
// the very tick that it comes within their radius.
func TestInterestIsExactWhileEverythingDrifts(t *testing.T) {
	const entities, radius = 300, 40.0
	codec := compile[flyer]()
	for _, test := range []struct {
		name                     string
		entitySpeed, viewerSpeed float64
		jumps, centres           int
	}{{"entities", 0.7, 0, 0, 1}, {"viewer", 0, 0.7, 0, 1}, {"both", 0.3, 0.3, 2, 2}, {"stampede", 0.1, 0.1, 100, 1}} {
		rng := rand.New(rand.NewPCG(1, 1))
		random := func(reach float64) (p [3]float64) {
			for axis := range p {
				p[axis] = (2*rng.Float64() - 1) * reach
			}
			return p
		}
		places, speeds := make([][3]float64, entities+test.centres), make([][3]float64, entities+test.centres)
		for i := range places {
			if places[i], speeds[i] = random(80), random(test.entitySpeed); i >= entities {
				places[i], speeds[i] = random(20), random(test.viewerSpeed)
			}
		}
		w := NewWorld(WorldConfig{Types: []Type{{Schema: codec.Schema()}}})
		v, seen, entries := w.NewViewer(ViewerConfig{}), make([]bool, entities), 0
		for tick := uint64(1); tick < 150; tick++ {
			for range test.jumps {
				places[rng.IntN(entities)] = random(80)
			}
			for i := range places {
				for axis := range 3 {
					places[i][axis] += speeds[i][axis]
				}
				if i < entities {
					w.Put(ID(i+1), 0, Meta{}, pack(codec, flyer{places[i]}))
				}
			}
			w.Commit(tick)
			v.SetSight(places[entities:], radius)
			ideal(v, nil, tick, 1)
			for i := range entities {
				distance := math.Sqrt(v.sight.nearest(&places[i]))
				want := distance <= radius || seen[i] && distance <= 1.1*radius
				entries += count(want && !seen[i] && tick > 1)
				if seen[i] = want; v.Sees(ID(i+1)) != want {
					t.Fatalf("%s, tick %d: at a distance of %.2f, seen is %v", test.name, tick, distance, !want)
				}
			}
		}
		if entries < 10 {
			t.Errorf("%s: only %d entities came into view", test.name, entries)
		}
	}
}

func TestEntitiesThatComeAndGoAtTheEdgeLeaveNothingBehind(t *testing.T) {
	d := newDirect(t, ViewerConfig{})
	d.viewer.SetSight([][3]float64{{}}, 100)
	for id := ID(1); id < 1000; id++ {
		d.put(id, Meta{}, unit{X: 99})
		d.world.Remove(id - 1)
		d.deliver(true)
	}
	if v := d.viewer; !v.Sees(999) || len(v.links) > 40 || len(v.leaveCandidates) > 100 || len(v.enterCandidates.near) > 100 {
		t.Errorf("%d links, %d that may leave and %d that may enter", len(v.links), len(v.leaveCandidates), len(v.enterCandidates.near))
	}
}
