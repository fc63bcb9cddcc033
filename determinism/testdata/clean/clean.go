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
	s.X += float64(s.V*dt) + 3*dt + s.V*0.5 + s.V/3
	s.V = math.Sqrt(s.X*s.V) + math.Floor(math.FMA(s.X, s.V, 1))
	copied := limits
	copied[0] = len(fmt.Sprint(time.Duration(s.N) * time.Second))
	s.Own.Bump()
	traced++ //tickwire:allow only shown in the overlay
	//tickwire:allow only logged
	fmt.Println(physics.Age())
	profile()
	Step(s)
}

//tickwire:allow
func profile() { _ = time.Now() }

func Draw() { traced += rand.Int() }
