// Each "want" comment lists what the findings on its line must say.
package game

import (
	crand "crypto/rand"
	"maps"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"game.test/physics"
)

type Vec struct{ X, Y float32 }

type State struct {
	Scores map[string]int
	Bodies []physics.Body
	X, V   float64
	OnHit  func()
}

var (
	frames  int
	seen    = map[int]bool{}
	grid    [4][]int
	counter physics.Counter
	hits    atomic.Int32
	dice    = rand.New(rand.NewPCG(1, 2))
	started = time.Now() // want time.Now
	sines   [8]float64
	moves   = []func(){func() { frames = 0 }} // want variable frames
)

func init() {
	for i := range sines {
		sines[i] = math.Sin(float64(i)) // want math.Sin
	}
	//tickwire:deterministic
	register(func() {
		time.Sleep(1) // want time.Sleep
	})
	//tickwire:deterministic
	register(passed)
}

func register(func()) { frames++ }
func passed()         { frames-- } // want game.passed

func New() *State {
	return &State{OnHit: func() { _ = rand.Int() }} // want rand.Int
}

//tickwire:deterministic
func Step(s *State, ch chan int) {
	for name := range s.Scores { // want ranging over the map s.Scores
		_ = name
	}
	for range maps.Keys(s.Scores) { // want maps.Keys
	}
	_ = time.Since(started) // want time.Since
	_ = rand.IntN(6)        // want math/rand.IntN
	_, _ = crand.Read(nil)  // want crypto/rand.Read
	go func() {}()          // want goroutine
	select {                // want select
	case <-ch:
	default:
	}
	s.X = math.Atan2(s.X, sines[0]) // want math.Atan2
	writes()
	floats(s, Vec{})
	first(s.Scores)
	moves[0]()
	s.OnHit()
	physics.MoveAll(s.Bodies)
	_ = physics.Age()     // want at game.test/deep/deep.go:5:34 (in game.Step > physics.Age > physics.age > deep.Stamp)
	_ = physics.Wave(s.X) // want math.Cos
}

func writes() {
	frames++            // want variable frames is not undone by a rollback (in game.Step > game.writes)
	seen[1] = true      // want variable seen
	delete(seen, 1)     // want variable seen
	physics.Gravity = 9 // want variable Gravity
	counter.Bump()      // want Bump's write to the package variable counter
	hits.Add(1)         // want variable hits
	_ = dice.IntN(6)    // want variable dice
	zero(grid[0])       // want variable grid
	row := grid[1]
	row[0] = 1 // want variable grid
	p := &frames
	*p = 2 // want variable frames
}

func zero(row []int) { row[0] = 0 }

func floats(s *State, v Vec) {
	s.X = s.V*s.V + s.X    // want write float64(s.V * s.V)
	s.X -= s.V * 0.1       // want float64(s.V * 0.1)
	v.X = 1 - -(v.X * v.Y) // want float32(v.X * v.Y)
	drag := s.V * s.X      // want float64(s.V * s.X)
	s.X += drag
	s.V *= 0.9 // want float64(s.V * 0.9)
	s.V = s.V + 1
	v.Scale(3)
	s.V -= s.V * 0.5 // want float64(s.V * 0.5)
	s.X += s.V / 4   // want float64(s.V / 4)
	arrays(&[2]float64{}, 1, 2, 3)
	branches(s, 1, true)
	spin(1i, 2)
	damp(s)
	move(s)
	s.X = physics.Sum(s.X, s.V*7) // want float64(s.V * 7)
	physics.Damp(&s.V)
	s.X += s.V // want at game.test/physics/physics.go:30:25 (in game.Step > game.floats > physics.Damp)
}

func arrays(pos *[2]float64, vx, vy, dt float64) {
	d := [2]float64{vx * dt, vy * dt} // want float64(vx * dt)
	pos[0] += d[0]
}

func branches(s *State, dt float64, stunned bool) {
	d := s.V * dt // want float64(s.V * dt)
	if stunned {
		d = 0
		return
	}
	s.X += float64(d)
	s.X += d
}

func spin(z, w complex128) complex128 {
	z /= w                   // want z / w is complex
	z = complex128(z / w)    // want z / w is complex
	return complex128(z * w) // want z * w is complex
}

func damp(s *State) { s.V *= 0.8 } // want float64(s.V * 0.8)
func move(s *State) { s.X += s.V }

func (v Vec) Scale(k float32) Vec {
	v.Y *= k                 // want inlined
	return Vec{v.X * k, v.Y} // want inlined
}

func first[M ~map[string]int](m M) string {
	for k := range m { // want ranging over the map m
		return k
	}
	return ""
}

type ghost struct{}

func (ghost) Move() { _ = time.Now() } // want (in game.Step > game.ghost.Move)

//tickwire:determinstic // want unknown directive
func typo() {}

//tickwire:deterministic // want applies to nothing

func adrift() {}
