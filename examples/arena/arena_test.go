package arena

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"unicode/utf8"

	"github.com/tickwire/tickwire/ray"
)

func ExampleMap_Clear() {
	level, centre := &Maps[0], ray.Vec2{X: Width / 2, Y: Height / 2}
	fmt.Println(level.Clear(centre, ray.Vec2{X: 400, Y: 384}), level.Clear(centre, ray.Vec2{X: 30, Y: 30}))
	// Output: true false
}

func TestNothingSlidesThroughAWall(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range Maps {
		for _, radius := range []float64{PlayerRadius, BallRadius} {
			level, at := &Maps[i], vec(Width/2, Height/2)
			for range 20_000 {
				// A wall is a cell thick, so crossing one in a step this long is possible.
				by := Heading(7 * random.Float32()).Scale(Cell + 2*radius + 2)
				to, _ := level.slide(at, by, radius)
				halfway, _ := level.slide(at, by.Scale(0.5), radius)
				if !level.Fits(to, radius-0.01) || !level.Clear(at, halfway) || !level.Clear(halfway, to) {
					t.Fatalf("%s: from %v by %v to %v", level.Name, at, by, to)
				}
				at = to
			}
		}
	}
}

func FuzzClean(f *testing.F) {
	f.Add("a\x00\u202e\xff\r\nb")
	f.Add("1234567\u00e9")
	f.Fuzz(func(t *testing.T, text string) {
		got := Clean(text, 8)
		for _, r := range got {
			if r < ' ' || r == '\u202e' {
				t.Errorf("%q has %U", got, r)
			}
		}
		if len(got) > 8 || !utf8.ValidString(got) {
			t.Errorf("%q", got)
		}
	})
}
