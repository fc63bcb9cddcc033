package schema_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/wire"
)

type controller struct {
	Buttons uint16  `wire:"button"`
	X       int8    `wire:"range=-80..80"`
	Aim     float32 `wire:"angle,bits=10"`
	Wide    int64
}

func TestUsualChangesAreShort(t *testing.T) {
	c, base := compile[controller](t), controller{Buttons: 1, X: 50}
	for v, bits := range map[controller]int{
		{Buttons: 0x101, X: 50}: 5, {Buttons: 6, X: 50}: 17,
		{Buttons: 1}: 2, {Buttons: 1, X: 54}: 5, {Buttons: 1, X: 46}: 5, {Buttons: 1, X: 55}: 9,
	} {
		var w wire.Writer
		c.EncodeDelta(&w, &base, &v)
		want(t, "bits", w.Len(), 1+4+bits)
	}
}

func TestSmallChangesSurviveADelta(t *testing.T) {
	c, random := compile[controller](t), rand.New(rand.NewPCG(1, 1))
	var sent, got controller
	var row, packed wire.Row
	for range 20000 {
		base, step := sent, random.IntN(13)-6
		sent.Buttons ^= uint16(random.IntN(4)) << random.IntN(16)
		sent.X = (sent.X + int8(step)) * int8(min(random.IntN(200), 1))
		sent.Aim += float32(step) / 50
		sent.Wide += int64(step) << random.IntN(64)
		c.Quantize(&sent)
		var w wire.Writer
		c.EncodeDelta(&w, &base, &sent)
		want(t, "error", c.DecodeDelta(reader(&w), &got, &got), nil)
		want(t, "error", c.Schema().DecodeDelta(reader(&w), row, &row), nil)
		if c.Pack(&packed, &sent); got != sent || !slices.Equal(row.Cells, packed.Cells) {
			t.Fatalf("from %+v, %+v arrived as %+v and %v", base, sent, got, row)
		}
	}
}

func TestDecodeChangesFollowsASeriesOfDeltas(t *testing.T) {
	c, random := compile[everything](t), rand.New(rand.NewPCG(6, 6))
	layout, err := schema.Compile(reflect.TypeFor[everything]())
	want(t, "error", err, nil)
	var sent, byDelta, byChanges everything
	c.Quantize(&byChanges)
	var w schema.Writer
	for range 1000 {
		next := randomValue(random)
		switch random.IntN(3) {
		case 0:
			c.Copy(next, &sent)
		case 1:
			next.Pos, next.Spin, next.Name, next.Items = sent.Pos, sent.Spin, sent.Name, sent.Items
		}
		w.Reset()
		c.EncodeDelta(&w, &sent, next)
		c.Copy(&sent, next)
		want(t, "error", c.DecodeDelta(reader(&w), &byDelta, &byDelta), nil)
		want(t, "error", layout.DecodeChanges(reader(&w), schema.Value(&byChanges)), nil)
		same(t, c, "changes", &byChanges, &byDelta)
	}
}

func TestQuantizeChangesAgreesWithQuantize(t *testing.T) {
	c, random := compile[everything](t), rand.New(rand.NewPCG(7, 7))
	var was, other wire.Row
	for range 1000 {
		c.Pack(&was, randomValue(random))
		c.Pack(&other, randomValue(random))
		is, changed := slices.Clone(was.Cells), random.IntN(len(was.Cells))
		is[changed] = other.Cells[changed]
		got, whole := make([]uint64, len(is)), make([]uint64, len(is))
		c.Schema().Quantize(whole, is)
		c.Schema().Quantize(got, was.Cells)
		schema.QuantizeChanges(c.Schema(), got, is, was.Cells)
		want(t, "cells", slices.Equal(got, whole), true)
	}
}
