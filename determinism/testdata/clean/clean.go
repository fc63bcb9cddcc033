package clean

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"time"

	"game.test/physics"
)

type State struct {
	Scores map[string]int
	Dice   rand.PCG
	X, V   float64
	N      int
	Own    physics.Counter
}

var (
	limits  = [2]int{1, 2}
	counter physics.Counter
	traced  int
)

// Step looks like each fault, and has none.
//
//tickwire:deterministic
func Step(s *State) {
	for _, name := range slices.Sorted(maps.Keys(s.Scores)) {
		s.Scores[name]++
	}
	var names []string
	for name := range s.Scores {
		names = append(names, name)
	}
	sort.Strings(names)
	for range s.Scores {
		s.N = s.N*s.N + rand.New(&s.Dice).IntN(6) + counter.Get() + physics.Gravity
	}
	const dt = 1.0 / 60
	s.X += float64(s.V*dt) + 3*dt + s.V*2 + s.V/3
	s.V = math.Sqrt(s.X*s.V) + math.Floor(math.FMA(s.X, s.V, 1))
	copied := limits
	copied[0] = len(fmt.Sprint(time.Duration(s.N) * time.Second))
	s.Own.Bump()
	traced++ //tickwire:allow only shown in the overlay
	//tickwire:allow only logged
	fmt.Println(physics.Age())
	profile()
	floats(&Body{}, 1, 2)
	Step(s)
}

type Vec struct{ X, Y float64 }

type Body struct {
	Pos, Vel Vec
	Spin     [2]float64
	Energy   float64
}

func (v *Vec) Add(w Vec) { v.X, v.Y = v.X+w.X, v.Y+w.Y }

func (v Vec) Times(k float64) Vec { return Vec{float64(v.X * k), float64(v.Y * k)} }

func scaled[T ~float32 | ~float64](x, k T) T { return T(x * k) }

type Metres float64

func (m Metres) String() string { return "m" }

func label[T interface {
	~float64
	fmt.Stringer
}](x T, m Metres) []any {
	return []any{fmt.Stringer(Metres(m * m)), Metres(m * m).String(), Metres(m).String, T(x * x).String(), T(x).String}
}

func middle(a, b float64) float64 { return (a + b) / 2 }

func exceeds(a, b float64) bool { return a > b }

// floats has products that reach no sum unrounded.
func floats(b *Body, k, dt float64) complex128 {
	b.Pos.Add(b.Vel.Times(dt))
	b.Vel.X *= k
	b.Pos.Add(Vec{dt, scaled(k, dt)})
	b.Energy = b.Vel.X * b.Vel.X * k
	b.Spin[0] = k * dt
	b.Spin[1] += math.Abs(k * dt)
	d := k * dt
	b.Pos.Y += float64(d)
	pair := Vec{d, d}
	pair.X = 1
	if exceeds(d, middle(k, dt)) {
		b.Pos.Y += pair.X + d/k
	}
	fmt.Println(d, label[Metres](1, 2), physics.Sum(k, dt))
	b.Pos.X += d //tickwire:allow only drawn
	return complex(k, dt) + 1i
}

//tickwire:allow
func profile() { _ = time.Now() }

func Draw() { traced += rand.Int() }
