package ray_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tickwire/tickwire/ray"
)

func TestCapsuleAgreesWithMarching(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	point := func() ray.Vec3 {
		return ray.Vec3{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64()}
	}
	const radius, step = 0.6, 1e-2
	hits := 0
	for range 1000 {
		a, b, r := point(), point(), ray.Ray3{Origin: point().Scale(2), Direction: point().Unit()}
		gap := func(t float64) float64 {
			p, axis := r.At(t).Sub(a), b.Sub(a)
			return p.Sub(axis.Scale(min(max(p.Dot(axis)/axis.Dot(axis), 0), 1))).Len() - radius
		}
		at, hit := r.Capsule(a, b, radius)
		if !hit {
			at = 15
		} else if hits++; gap(at) > 1e-9 {
			t.Fatalf("%v hits %v-%v at %v, which is %v outside", r, a, b, at, gap(at))
		}
		for before := 0.0; before < at; before += step {
			if gap(before) < -1e-9 {
				t.Fatalf("%v is inside %v-%v at %v, but Capsule gave %v, %v", r, a, b, before, at, hit)
			}
		}
	}
	if hits < 50 {
		t.Errorf("only %d rays hit", hits)
	}
}

func TestCapsuleEdges(t *testing.T) {
	down, top := ray.Ray3{Origin: ray.Vec3{Y: 5}, Direction: ray.Vec3{Y: -1}}, ray.Vec3{Y: 2}
	if at, hit := down.Capsule(ray.Vec3{}, top, 1); !hit || at != 2 {
		t.Errorf("along the axis: %v, %v", at, hit)
	}
	if at, hit := down.Capsule(top, top, 1); !hit || at != 2 {
		t.Errorf("with no length: %v, %v", at, hit)
	}
	if _, hit := down.Capsule(top, ray.Vec3{X: math.NaN()}, 1); hit {
		t.Error("a NaN end was hit")
	}
}

func TestATurnedBox(t *testing.T) {
	// A quarter turn about Y points the box's long +X side down -Z.
	sin, cos := math.Sincos(math.Pi / 4)
	shot := ray.Ray3{Origin: ray.Vec3{X: 10, Z: -10}, Direction: ray.Vec3{Z: 1}}
	at, hit := shot.Within(ray.Vec3{X: 10}, 0, sin, 0, cos).Box(ray.Vec3{X: -1, Y: -1, Z: -1}, ray.Vec3{X: 4, Y: 1, Z: 1})
	if !hit || math.Abs(at-6) > 1e-9 {
		t.Errorf("got %v, %v, want 6", at, hit)
	}
}
