package sight

import (
	"math/rand/v2"
	"testing"

	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/ray"
)

func TestAChartRevealsEarlyAndStillHides(t *testing.T) {
	const samples, walk = 50_000, 60
	random := rand.New(rand.NewPCG(1, 1))
	for i, chart := range charts() {
		level := &arena.Maps[i]
		place := func() ray.Vec2 {
			for {
				if at := (ray.Vec2{X: random.Float64() * arena.Width, Y: random.Float64() * arena.Height}); level.Fits(at, arena.PlayerRadius) {
					return at
				}
			}
		}
		var covered, hidden, late int
		for range samples {
			viewer, target := place(), place()
			soon := viewer.Add(arena.Heading(7 * random.Float32()).Scale(walk * random.Float64()))
			sent := chart.from(viewer).near(target, arena.PlayerRadius-1)
			if !level.Clear(viewer, target) {
				covered++
			}
			if !sent {
				hidden++
			}
			if !sent && level.Fits(soon, arena.PlayerRadius) && level.Clear(viewer, soon) && level.Clear(soon, target) {
				late++
			}
		}
		t.Logf("%s: of %d pairs, %d have a wall between them, %d are hidden, and %d would pop in", level.Name, samples, covered, hidden, late)
		if late > samples/1000 || hidden < covered/3 {
			t.Errorf("%s is charted badly", level.Name)
		}
	}
}
