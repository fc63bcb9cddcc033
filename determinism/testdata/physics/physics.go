package physics

import (
	"math"

	"game.test/deep"
)

type Body interface{ Move() }

type Counter struct{ n int }

var Gravity = 10

func MoveAll(bodies []Body) {
	for _, b := range bodies {
		b.Move()
	}
}

func Age() int64 { return age() }
func age() int64 { return deep.Stamp() }

func Wave[T ~float64](x T) T { return T(math.Cos(float64(x))) }

func (c *Counter) Bump()     { c.add(1) }
func (c *Counter) add(n int) { c.n += n }
func (c *Counter) Get() int  { return c.n }

func Damp(v *float64) { *v *= 0.9 }

func Sum(a, b float64) float64 { return a + b }
