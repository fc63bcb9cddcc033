package ray_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tickwire/tickwire/ray"
)

func Example() {
	shot := ray.Ray2{Direction: ray.Vec2{X: 1}}
	toWall, _ := shot.Box(ray.Vec2{X: 20, Y: -5}, ray.Vec2{X: 21, Y: 5})
	if t, hit := shot.Circle(ray.Vec2{X: 10}, 2); hit && t < toWall {
		fmt.Println("hit at", shot.At(t))
	}
	// Output: hit at {8 0}
}

func v2(x, y float64) ray.Vec2    { return ray.Vec2{X: x, Y: y} }
func v3(x, y, z float64) ray.Vec3 { return ray.Vec3{X: x, Y: y, Z: z} }

const miss = -1

func entry(t float64, hit bool) float64 {
	if !hit {
		return miss
	}
	return t
}

func TestEdges(t *testing.T) {
	east, still, nan := ray.Ray2{Direction: v2(1, 0)}, ray.Ray2{}, math.NaN()
	lost := ray.Ray2{Direction: v2(nan, 0)}
	for name, c := range map[string]struct{ got, want float64 }{
		"circle behind":          {entry(east.Circle(v2(-5, 0), 1)), miss},
		"circle grazed":          {entry(east.Circle(v2(5, 1), 1)), 5},
		"inside a circle":        {entry(east.Circle(v2(-0.5, 0), 1)), 0},
		"small circle far away":  {entry(east.Circle(v2(1e9, 0), 0.25)), 1e9 - 0.25},
		"just past a far circle": {entry(east.Circle(v2(1e9, 0.26), 0.25)), miss},
		"negative radius":        {entry(east.Circle(v2(5, 0), -1)), miss},
		"NaN radius":             {entry(east.Circle(v2(5, 0), nan)), miss},
		"NaN in a circle":        {entry(lost.Circle(v2(0, 0), 1)), miss},
		"still, by a circle":     {entry(still.Circle(v2(5, 0), 1)), miss},
		"still, in a circle":     {entry(still.Circle(v2(0, 0), 1)), 0},
		"box behind":             {entry(east.Box(v2(-3, -1), v2(-2, 1))), miss},
		"along a box's face":     {entry(east.Box(v2(2, 0), v2(3, 1))), 2},
		"beside a box":           {entry(east.Box(v2(2, 0.1), v2(3, 1))), miss},
		"flat box":               {entry(east.Box(v2(2, -1), v2(2, 1))), 2},
		"inverted box":           {entry(east.Box(v2(3, -1), v2(2, 1))), miss},
		"NaN corner":             {entry(east.Box(v2(2, -1), v2(nan, 1))), miss},
		"NaN in a box":           {entry(lost.Box(v2(-1, -1), v2(1, 1))), miss},
		"still, in a box":        {entry(still.Box(v2(-1, -1), v2(1, 1))), 0},
		"segment":                {entry(ray.Ray3{Direction: v3(0, 0, -8)}.Sphere(v3(0, 0, -5), 1)), 0.5},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
	if unit := v3(0, 0, 0).Unit(); unit != v3(0, 0, 0) || v2(0, -2).Unit() != v2(0, -1) {
		t.Errorf("Unit gave %v", unit)
	}
}

// Walking along a ray in small steps is a slow way to the same answer.
func TestAgreesWithWalking(t *testing.T) {
	const step, far = 0.01, 12
	random := rand.New(rand.NewPCG(1, 2))
	hits := 0
	for i := range 1000 {
		flat := float64(i % 2)
		point := func() ray.Vec3 { return v3(4*random.Float64()-2, 4*random.Float64()-2, flat*(4*random.Float64()-2)) }
		r, centre, size := ray.Ray3{Origin: point(), Direction: point().Unit()}, point(), 0.2+random.Float64()
		half := v3(size, size/2, size)
		low, high := centre.Sub(half), centre.Add(half)
		round, box := entry(r.Sphere(centre, size)), entry(r.Box(low, high))
		if r2 := (ray.Ray2{Origin: v2(r.Origin.X, r.Origin.Y), Direction: v2(r.Direction.X, r.Direction.Y)}); flat == 0 {
			round, box = entry(r2.Circle(v2(centre.X, centre.Y), size)), entry(r2.Box(v2(low.X, low.Y), v2(high.X, high.Y)))
		}
		check := func(got float64, outside func(ray.Vec3) float64) {
			end := float64(far)
			if got != miss {
				if end, hits = got, hits+1; outside(r.At(got).Sub(centre)) > 1e-9 {
					t.Fatalf("%+v at %v is not in the shape at %v", r, got, centre)
				}
			}
			for walked := 0.0; walked < end-1e-9; walked += step {
				if outside(r.At(walked).Sub(centre)) < 0 {
					t.Fatalf("%+v is in the shape at %v by %v, not %v", r, centre, walked, got)
				}
			}
		}
		check(round, func(p ray.Vec3) float64 { return p.Len() - size })
		check(box, func(p ray.Vec3) float64 { return max(math.Abs(p.X)-half.X, math.Abs(p.Y)-half.Y, math.Abs(p.Z)-half.Z) })
	}
	if hits < 100 {
		t.Errorf("only %d hits", hits)
	}
}
