package schema_test

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tickwire/tickwire/wire"
)

func quantizes[T comparable](t *testing.T, tag string, v, expected T, clamped int) {
	t.Helper()
	what := fmt.Sprintf("%v under %q", v, tag)
	want(t, what+" clamped", compile[T](t, wire.Tag("", tag)).Quantize(&v), clamped)
	want(t, what, v, expected)
}

func TestOutOfRangeIsClampedAndCounted(t *testing.T) {
	quantizes(t, "range=0..100", uint8(101), 100, 1)
	quantizes(t, "range=-3..3", int64(math.MinInt64), -3, 1)
	quantizes(t, "bits=4", int8(8), 7, 1)
	quantizes(t, "bits=4", uint64(math.MaxUint64), 15, 1)
	quantizes(t, "range=-100..50,step=5", -13, -15, 0)
	quantizes(t, "range=0..10,step=0.01", 0.0712, 0.07, 0)
	quantizes(t, "range=0..10,step=0.01", math.Inf(1), 10, 1)
	quantizes(t, "range=-1..1,bits=8", math.NaN(), 0, 1)
	quantizes(t, "range=-1..1,bits=8", -1.0, -1, 0)
	quantizes(t, "range=5..9,step=1", math.NaN(), 5, 1)
	quantizes(t, "range=0..0.1,bits=8", float32(0.1), 0.1, 0)
	quantizes(t, "range=0..<1024,step=1/64", 1024.0, 1024-1.0/64, 1)
	quantizes(t, "range=0..1", 1.5, 1, 1)
	quantizes(t, "", math.NaN(), 0, 1)
	quantizes(t, "", math.Pi, math.Pi, 0)
	quantizes(t, "angle", 2.5*math.Pi, math.Pi/2, 0)
	quantizes(t, "angle", math.Inf(1), 0, 1)
	quantizes(t, "angle,range=0..360", -90.0, 270, 0)
	quantizes(t, "max=4", "a世界", "a世", 1)
	quantizes(t, "max=3", "a世界", "a", 1)
	quantizes(t, "quat", quat{}, quat{}, 0)
	quantizes(t, "quat", quat{W: -1}, quat{W: 1}, 0)
	quantizes(t, "unit", vec3{0, -7, 0}, vec3{0, -1, 0}, 1)
	quantizes(t, "unit", vec3{float32(math.NaN()), 1, 0}, vec3{}, 1)
}

func checkRandomRanges[F float32 | float64](t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 1500 {
		span := math.Pow(10, 6*random.Float64()-2)
		low, bits := span*(3*random.Float64()-2), 2+random.IntN(29)
		if random.IntN(4) == 0 {
			low = []float64{0, -span, -span / 2}[random.IntN(3)]
		}
		tag := fmt.Sprintf("range=%v..%v,bits=%d", low, low+span, bits)
		byStep := random.IntN(2) == 0
		if byStep {
			tag = fmt.Sprintf("range=%v..%v,step=%v", low, low+span, span/(1+random.Float64()*float64(int(1)<<bits)))
		}
		c := compile[F](t, wire.Tag("", tag))
		cell := c.Schema().Cells()[0]
		want(t, tag+" has its bits", byStep || cell.Bits == bits, true)
		for i := range 40 {
			v := F(low + span*random.Float64())
			if i < 3 {
				v = []F{F(low), F(low + span), F(min(max(0, low), low+span))}[i]
			}
			q := v
			want(t, tag+" clamped", c.Quantize(&q), 0)
			near(t, tag, q, float64(v), cell.Step*0.502+math.Abs(float64(v))*0x1p-23)
			want(t, tag+" keeps zero", v != 0 || q == 0, true)
			again := q
			want(t, tag+" stays in range", c.Quantize(&again), 0)
			want(t, tag+" again", again, q)
		}
	}
}

func TestRandomRanges(t *testing.T) {
	t.Run("float32", checkRandomRanges[float32])
	t.Run("float64", checkRandomRanges[float64])
}

func TestRotationsAndDirectionsStayCloseAndSettle(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, bits := range []int{4, 10, 20} {
		rotations := compile[[4]float32](t, wire.Tag("", fmt.Sprint("quat,bits=", bits)))
		directions := compile[vec3](t, wire.Tag("", fmt.Sprint("unit,bits=", bits)))
		var worstRotation, worstDirection float64
		for i := range 20000 {
			var q [4]float32
			for j := range q {
				if q[j] = float32(random.NormFloat64()); i%2 == 0 { // near a tie for the largest
					q[j] = float32(random.IntN(3)-1) + q[j]/float32(int(1)<<bits)
				}
			}
			worstRotation = max(worstRotation, settles(t, rotations, q))
			worstDirection = max(worstDirection, settles(t, directions, vec3(q[:3])))
		}
		step := math.Sqrt2 / float64(int(1)<<bits-2)
		t.Logf("%d bits: rotations within %.3g°, directions within %.3g°", bits, worstRotation*180/math.Pi, worstDirection*180/math.Pi)
		near(t, "worst rotation", worstRotation, 0, 4*step)
		near(t, "worst direction", worstDirection, 0, 1.5*step)
	}
}

func settles[T comparable](t *testing.T, c *codec[T], v T) (moved float64) {
	once := v
	c.Quantize(&once)
	twice := once
	want(t, "clamped", c.Quantize(&twice), 0)
	want(t, "second pass", twice, once)
	return c.Distance(&v, &once)
}

// The hash holds the format still, and must be the same on every processor.
func TestEncodingIsPinned(t *testing.T) {
	c, random, hash := compile[everything](t), rand.New(rand.NewPCG(4, 4)), fnv.New64a()
	var w wire.Writer
	base := new(everything)
	for range 3000 {
		v := randomValue(random)
		w.Reset()
		c.EncodeExact(&w, v)
		c.Encode(&w, v)
		c.EncodeDelta(&w, base, v)
		c.Quantize(v)
		c.EncodeExact(&w, v)
		hash.Write(w.Bytes())
		base = v
	}
	want(t, "hashes", fmt.Sprintf("%016x %016x", c.Schema().Hash(), hash.Sum64()), "adbf2a0f03c74cb0 8b461eb62e167a6f")
}

// Results in float64 show a fused multiply-add that float32 would round away.
func TestNoArithmeticIsFused(t *testing.T) {
	type wide struct {
		Spin  [4]float64 `wire:"quat,bits=16"`
		Far   float64    `wire:"range=0.3..9000,step=1.7"`
		Drift float64    `wire:"lerp"`
	}
	c, random, hash := compile[wide](t), rand.New(rand.NewPCG(5, 4)), fnv.New64a()
	var w wire.Writer
	var last, mixed wide
	for range 1000 {
		next := random.Float64
		v := wide{[4]float64{next(), next(), next(), next()}, 9000 * next(), next()}
		c.Quantize(&v)
		c.Blend(&mixed, &last, &v, 0.3)
		c.EncodeExact(&w, &v)
		w.WriteBits(math.Float64bits(mixed.Drift), 64)
		last = v
	}
	hash.Write(w.Bytes())
	want(t, "hash", fmt.Sprintf("%016x", hash.Sum64()), "d3e16a5b105b3244")
}
