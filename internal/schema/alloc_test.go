//go:build !race

// The race detector makes sync.Pool drop what it is given.

package schema_test

import (
	"math/rand/v2"
	"testing"

	"github.com/tickwire/tickwire/wire"
)

func steadyAllocations[T any](t *testing.T, v *T) float64 {
	c := compile[T](t)
	c.Clamp(v)
	var a, b T
	var w wire.Writer
	var r wire.Reader
	var row wire.Row
	return testing.AllocsPerRun(50, func() {
		w.Reset()
		c.Encode(&w, v)
		c.EncodeExact(&w, v)
		c.EncodeDelta(&w, &a, v)
		r.Reset(w.Bytes())
		_, _, _ = c.Decode(&r, &a), c.DecodeExact(&r, &b), c.DecodeDelta(&r, &a, &a)
		c.Pack(&row, v)
		c.Schema().Quantize(row.Cells, row.Cells)
		c.Schema().Restore(row.Cells, row.Cells)
		c.Unpack(&b, row)
		c.Blend(&a, &a, v, 0.5)
		c.Shift(&a, &b, v, 0.5)
		c.Latch(&a, v)
		c.Quantize(&a)
		c.Clamp(&a)
		c.CopyServerFields(&a, v)
		_, _, _ = c.Equal(&a, v), c.Differs(&a, v), c.Distance(&a, v)
	})
}

func TestSteadyUseAllocatesNothing(t *testing.T) {
	want(t, "flat", steadyAllocations(t, &Soldier{X: 1.3}), 0)
	want(t, "own methods", steadyAllocations(t, &zoom{2}), 0)
	random := rand.New(rand.NewPCG(9, 9))
	for range 20 {
		want(t, "everything", steadyAllocations(t, randomValue(random)), 0)
	}
}

func TestAMapOfPlainValuesAllocatesNothing(t *testing.T) {
	type dot struct {
		X    float32 `wire:"range=0..100,step=1,lerp"`
		Name string
		Key  uint8 `wire:"owner"`
	}
	c := compile[map[string]dot](t)
	v := &struct {
		a, b, mid map[string]dot
		row       wire.Row
	}{a: map[string]dot{"aa": {10, "one", 1}, "bb": {20, "two", 2}}, b: map[string]dot{"bb": {40, "two", 3}}}
	want(t, "allocations", testing.AllocsPerRun(20, func() {
		c.Blend(&v.mid, &v.a, &v.b, 0.5)
		c.Clamp(&v.mid)
		c.Pack(&v.row, &v.mid)
		c.Unpack(&v.mid, v.row)
		c.Equal(&v.mid, &v.a)
	}), 0)
}
