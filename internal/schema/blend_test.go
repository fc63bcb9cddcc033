package schema_test

import (
	"math"
	"testing"

	"github.com/tickwire/tickwire/wire"
)

func blend[T any](t *testing.T, tag string, a, b T, at float64) (v T) {
	t.Helper()
	c := compile[T](t, wire.Tag("", tag))
	c.Blend(&v, &a, &b, at)
	var intoA, intoB T
	c.Copy(&intoA, &a)
	c.Copy(&intoB, &b)
	c.Blend(&intoA, &intoA, &b, at)
	c.Blend(&intoB, &a, &intoB, at)
	same(t, c, "blend into a", &intoA, &v)
	same(t, c, "blend into b", &intoB, &v)
	return v
}

func TestBlend(t *testing.T) {
	want(t, "lerp", blend(t, "lerp", 10.0, 20, 0.25), 12.5)
	want(t, "the end is exact", blend(t, "lerp", 1e20, 0.1, 1), 0.1)
	want(t, "extrapolated", blend(t, "lerp", 10.0, 20, 1.5), 25)
	want(t, "within range", blend(t, "lerp,range=0..22", 10.0, 20, 1.5), 22)
	want(t, "integer", blend(t, "lerp", int8(-100), 100, 0.75), 50)
	want(t, "integer saturates", blend(t, "lerp", uint8(200), 10, 2), 0)
	want(t, "held", blend(t, "", 10.0, 20, 0.99), 10)
	want(t, "switched", blend(t, "", "a", "b", 1.2), "b")
	want(t, "from infinity", blend(t, "lerp", math.Inf(1), 1, 0.5), math.Inf(1))
	near(t, "angle", blend(t, "angle", 3.0, -3, 0.25), 3+(2*math.Pi-6)/4, 1e-12)
	want(t, "degrees", blend(t, "angle,range=0..360", 350.0, 30, 0.5), 10)
	want(t, "byte angle", blend(t, "angle", uint8(250), 10, 0.5), 2)
	want(t, "slice", blend(t, "lerp", []vec2{{0, 2}}, []vec2{{4, 4}}, 0.5)[0], vec2{2, 3})
	want(t, "slice that grew", blend(t, "lerp", []vec2{{0, 2}}, []vec2{{4, 4}, {}}, 0.5)[0], vec2{0, 2})
	near(t, "direction", blend(t, "unit", vec3{1, 0, 0}, vec3{0, 1, 0}, 1.0/3)[1], 0.5, 1e-6)
	want(t, "opposite directions", blend(t, "unit", vec3{1, 0, 0}, vec3{-1, 0, 0}, 0.5), vec3{1, 0, 0})

	far := about(vec3{0, 0, 1}, 2)
	got := blend(t, "quat", quat{W: 1}, quat{0, 0, -far.Z, -far.W}, 0.25)
	near(t, "slerp, the short way", got.Z, math.Sin(0.25), 1e-6)
}

func about(axis vec3, angle float64) quat {
	sin := float32(math.Sin(angle / 2))
	return quat{axis[0] * sin, axis[1] * sin, axis[2] * sin, float32(math.Cos(angle / 2))}
}

func TestShiftTurnsAQuaternionWhereverItsRealPartIs(t *testing.T) {
	// Three quarters of 120° is a quarter turn about z, applied after a quarter turn about x.
	from, to, v := quat{W: 1}, about(vec3{0, 0, 1}, math.Pi*2/3), about(vec3{1, 0, 0}, math.Pi/2)
	type realFirst struct {
		W float32
		V vec3
	}
	flip := func(q quat) *realFirst { return &realFirst{q.W, vec3{q.X, q.Y, q.Z}} }
	other := flip(v)
	compile[realFirst](t, wire.Tag("", "quat")).Shift(other, flip(from), flip(to), 0.75)
	compile[quat](t, wire.Tag("", "quat")).Shift(&v, &from, &to, 0.75)
	for _, component := range []float32{v.X, v.Y, v.Z, v.W, other.W, other.V[0], other.V[1], other.V[2]} {
		near(t, "component", component, 0.5, 1e-6)
	}
}

func TestShiftAndDistance(t *testing.T) {
	c := compile[Soldier](t)
	a, b := Soldier{Facing: 3}, Soldier{X: 3, Y: 4, Facing: -3, Health: 9}
	want(t, "distance of positions only", c.Distance(&a, &b), 5)
	position, ok := c.Position(&b)
	want(t, "position", ok && position == [3]float64{3, 4}, true)
	v := Soldier{X: 100, Health: 1}
	c.Shift(&v, &a, &b, 0.5)
	want(t, "shifted", v, Soldier{X: 101.5, Y: 2, Facing: math.Pi - 3, Health: 1})
	near(t, "angle", compile[float64](t, wire.Tag("", "angle")).Distance(new(3.0), new(-3.0)), 2*math.Pi-6, 1e-12)
	near(t, "rotation", compile[quat](t, wire.Tag("", "quat")).Distance(&quat{W: -1}, new(about(vec3{1}, 1))), 1, 1e-6)
}

// zoom blends by ratio, not by difference.
type zoom struct {
	Scale float64 `wire:"lerp"`
}

func (z *zoom) BlendWire(a, b *zoom, t float64) { z.Scale = a.Scale * math.Pow(b.Scale/a.Scale, t) }
func (z *zoom) DistanceWire(o *zoom) float64    { return math.Abs(math.Log2(z.Scale / o.Scale)) }
func (z *zoom) ShiftWire(from, to *zoom, weight float64) {
	z.Scale *= math.Pow(to.Scale/from.Scale, weight)
}

func TestATypeSuppliesItsOwnRules(t *testing.T) {
	type camera struct {
		X float64 `wire:"lerp"`
		zoom
	}
	c := compile[camera](t)
	a, b, v := camera{0, zoom{1}}, camera{3, zoom{16}}, camera{0, zoom{10}}
	want(t, "blend", blend(t, "", a, b, 0.5), camera{1.5, zoom{4}})
	want(t, "blend in a slice", blend(t, "", []zoom{{1}}, []zoom{{16}}, 0.5)[0], zoom{4})
	want(t, "distance", c.Distance(&a, &b), 5)
	c.Shift(&v, &a, &b, 0.5)
	want(t, "shift", v, camera{1.5, zoom{40}})
}
