package physics_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/internal/testenv/allocs"
	"github.com/tickwire/tickwire/physics"
)

const dt = 1.0 / 60

var box = physics.Shape{Width: 1, Height: 1, Mass: 1, Friction: 0.5}

func (c *crate) body(i int, shape physics.Shape) body {
	return body{ID: tickwire.ID(i + 1), Shape: shape, X: &c.X, Y: &c.Y, VX: &c.VX, VY: &c.VY, Angle: &c.Angle, Spin: &c.Spin}
}

func heap(rng *rand.Rand, n int, x float32) (crates []crate) {
	for range n {
		crates = append(crates, crate{X: x + rng.Float32()*4, Y: rng.Float32() * 4, Angle: rng.Float32(), VX: rng.Float32()*4 - 2})
	}
	return crates
}

func step(s *space, crates []crate, order []int) {
	for _, i := range order {
		s.Add(crates[i].body(i, box))
	}
	s.AddTiles(1, func(_, y int) bool { return y < 0 })
	s.Step(dt)
}

// Under the race detector this also covers rooms that step at once.
func TestAStepDependsOnNeitherThePastNorTheOrderNorFarBodies(t *testing.T) {
	var rooms sync.WaitGroup
	for seed := range uint64(4) {
		rooms.Go(func() {
			rng := rand.New(rand.NewPCG(seed, 0))
			all := append(heap(rng, 12, 0), heap(rng, 12, 100)...)
			kept := &space{GravityY: -10}
			for tick := range 40 {
				near := slices.Clone(all[:12])
				step(&space{GravityY: -10}, near, rng.Perm(12))
				if step(kept, all, rng.Perm(24)); !slices.Equal(near, all[:12]) {
					t.Errorf("seed %d differs on tick %d", seed, tick)
					return
				}
			}
			roomtest.AtLeast(t, "contacts", len(kept.Contacts()), 10)
		})
	}
	rooms.Wait()
}

func TestAStackComesToRest(t *testing.T) {
	s := &space{GravityY: -10}
	crates := []crate{{X: 0.5, Y: 0.5}, {X: 0.5, Y: 1.5}, {X: 0.5, Y: 2.5}, {X: 0.5, Y: 3.5}}
	for range 600 {
		step(s, crates, []int{0, 1, 2, 3})
	}
	roomtest.AtMost(t, "how far the top one moved in 10 s", math.Hypot(float64(crates[3].X-0.5), float64(crates[3].Y-3.5)), 0.02)
	was := slices.Clone(crates)
	step(s, crates, []int{0, 1, 2, 3})
	roomtest.Equal(t, "it is quite still", slices.Equal(was, crates), true)
}

func TestOverlappingBodiesPart(t *testing.T) {
	s, crates := new(space), []crate{{Y: 5}, {X: 0.5, Y: 5}}
	for range 60 {
		step(s, crates, []int{0, 1})
	}
	roomtest.AtLeast(t, "the distance between them", crates[1].X-crates[0].X, 0.98)
}

func TestABoxSlidesOverTheSeamsOfTiles(t *testing.T) {
	s, c := &space{GravityY: -10}, crate{Y: 0.45, VX: 3}
	for range 300 {
		b := c.body(0, physics.Shape{Width: 1, Height: 1, Mass: 1})
		b.Spin = nil
		s.Add(b)
		s.AddTiles(1, func(_, y int) bool { return y < 0 })
		s.Step(dt)
	}
	roomtest.Equal(t, "its speed", c.VX, 3)
	roomtest.AtLeast(t, "its height", c.Y, 0.49)
}

func TestAPlatformCarriesABoxAndKeepsItsSpeed(t *testing.T) {
	s, platform, c := &space{GravityY: -10}, crate{VX: 1}, crate{Y: 1}
	for range 120 {
		s.Add(platform.body(0, physics.Shape{Width: 8, Height: 1, Friction: 1}))
		s.Add(c.body(1, box))
		s.Step(dt)
	}
	roomtest.Equal(t, "the platform", [2]float32{platform.VX, platform.Y}, [2]float32{1, 0})
	roomtest.AtMost(t, "the box's slip", math.Abs(float64(c.VX-1)), 1e-3)
	touch := s.Contacts()[0]
	if touch.A > touch.B {
		touch.NormalY = -touch.NormalY
	}
	roomtest.AtLeast(t, "the normal from the platform", touch.NormalY, 0.99)
	roomtest.AtMost(t, "the impulse, less the box's weight", math.Abs(touch.Impulse-10*dt), 1e-3)
}

func TestAShapeWithNoSizeIsNamed(t *testing.T) {
	defer func() { roomtest.Mentions(t, recover(), "body 1 needs a Width") }()
	new(space).Add(new(crate).body(0, physics.Shape{Width: 1}))
}

// settle steps a heap with no gravity, in a corner, until it is still. It returns how many steps that took.
func settle(s *space, crates []crate) (steps int) {
	dragging := box
	dragging.Drag = 6
	for was := []crate(nil); steps < 1000 && !slices.Equal(was, crates); steps++ {
		was = append(was[:0], crates...)
		for i := range crates {
			s.Add(crates[i].body(i, dragging))
		}
		s.AddTiles(1, func(x, y int) bool { return x < -1 || y < -1 })
		s.Step(dt)
	}
	return steps
}

func TestAPileComesToRestAndIsThenRemembered(t *testing.T) {
	for seed := range uint64(6) {
		s, crates := new(space), heap(rand.New(rand.NewPCG(seed, 0)), 14, 0)
		roomtest.AtMost(t, "steps to come to rest", settle(s, crates), 400)
		fresh := new(space)
		roomtest.Equal(t, "steps of a fresh space", settle(fresh, crates), 1)
		roomtest.Equal(t, "steps of one that remembers", settle(s, crates), 1)
		roomtest.AtLeast(t, "contacts", len(s.Contacts()), 5)
		roomtest.Equal(t, "the contacts agree", slices.Equal(s.Contacts(), fresh.Contacts()), true)
		// Chipmunk allocates for each contact, and settle once.
		roomtest.Equal(t, "allocations", allocs.Count(t, func() { settle(s, crates) }), 1)
	}
}

// BenchmarkStep has a pile of 36 boxes, which is the same on each step or is not.
func BenchmarkStep(b *testing.B) {
	for name, change := range map[string]float32{"still": 0, "moving": 1e-4} {
		b.Run(name, func(b *testing.B) {
			var start []crate
			var order []int
			for i := range 36 {
				start, order = append(start, crate{X: float32(i%6) * 0.997, Y: float32(i/6)*0.997 + 2}), append(order, i)
			}
			s, crates := new(space), slices.Clone(start)
			for b.Loop() {
				start[0].VX += change
				copy(crates, start)
				step(s, crates, order)
			}
		})
	}
}

func TestAFastBodyPassesThroughNothing(t *testing.T) {
	ball := physics.Shape{Radius: 0.1, Mass: 1}
	obstacles := map[string]func(*space, *crate){
		"a thin wall": func(s *space, _ *crate) { s.AddWall(10, -50, 10.01, 50) },
		"a tile":      func(s *space, _ *crate) { s.AddTiles(1, func(x, _ int) bool { return x == 10 }) },
		"a body":      func(s *space, other *crate) { s.Add(other.body(1, physics.Shape{Width: 0.2, Height: 9, Mass: 50})) },
	}
	for name, add := range obstacles {
		for _, shape := range []physics.Shape{ball, box} {
			for speed := float32(20); speed < 5000; speed *= 1.37 {
				s, fast, other := &space{}, crate{Y: 0.5, VX: speed}, crate{X: 10, Y: 0.5}
				for range 40 {
					s.Add(fast.body(0, shape))
					add(s, &other)
					s.Step(dt)
				}
				if fast.X > other.X || fast.X < 8 {
					t.Errorf("at %.0f a second, %+v ended at %v, and %s at %v", speed, shape, fast.X, name, other.X)
				}
			}
		}
	}
}

func TestAFastBodyLosesNothingToWhatItOnlyPasses(t *testing.T) {
	s, c := &space{GravityY: -10}, crate{Y: 0.498, VX: 300}
	for range 10 {
		s.Add(c.body(0, physics.Shape{Width: 1, Height: 1, Mass: 1}))
		s.AddTiles(1, func(_, y int) bool { return y < 0 || y > 1 })
		s.Step(dt)
	}
	roomtest.AtLeast(t, "the distance along a tunnel", c.X, 49.9)
}
