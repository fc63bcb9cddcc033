package schema_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/tickwire/tickwire/wire"
)

func TestEveryRouteGivesTheSameValue(t *testing.T) {
	c, random := compile[everything](t), rand.New(rand.NewPCG(5, 5))
	description, _ := c.Schema().MarshalBinary()
	schema, err := wire.ParseSchema(description)
	want(t, "parse", err, nil)
	want(t, "hash", schema.Hash(), c.Schema().Hash())
	want(t, "cells", slices.Equal(schema.Cells(), c.Schema().Cells()), true)

	// These are reused, so that leftovers from one value would show in the next.
	var got, clamped, quantised, base everything
	var row, baseRow wire.Row
	var w wire.Writer
	unpacked := func() *everything {
		c.Unpack(&got, row)
		return &got
	}
	for range 2000 {
		v := randomValue(random)
		w.Reset()
		c.EncodeExact(&w, v)
		want(t, "error", c.DecodeExact(reader(&w), &got), nil)
		want(t, "exact, judged by fmt", fmt.Sprint(got), fmt.Sprint(*v))

		c.Copy(&clamped, v)
		same(t, c, "copy", &clamped, v)
		c.Clamp(&clamped)
		want(t, "second clamp", c.Clamp(&clamped), 0)
		c.Pack(&row, &clamped)
		same(t, c, "pack", unpacked(), &clamped)
		w.Reset()
		c.EncodeExact(&w, &clamped)
		want(t, "within MaxExactBits", w.Len() <= schema.MaxExactBits(), true)
		want(t, "error", schema.DecodeExact(reader(&w), &row), nil)
		same(t, c, "untyped exact", unpacked(), &clamped)

		c.Copy(&quantised, v)
		c.CopyServerFields(&quantised, &clamped)
		count := c.Quantize(&quantised)
		w.Reset()
		want(t, "clamped", c.Encode(&w, v), count)
		want(t, "within MaxBits", w.Len() <= schema.MaxBits(), true)
		want(t, "error", c.Decode(reader(&w), &got), nil)
		same(t, c, "decode", &got, &quantised)
		want(t, "second quantise", c.Quantize(&got), 0)
		same(t, c, "idempotent", &got, &quantised)
		want(t, "error", schema.Decode(reader(&w), &row), nil)
		same(t, c, "untyped decode", unpacked(), &quantised)

		c.Pack(&row, v)
		schema.Quantize(row.Cells, row.Cells)
		for i, q := range row.Cells {
			want(t, "fits its bits", q>>schema.Cells()[i].Bits, 0)
		}
		schema.Restore(row.Cells, row.Cells)
		for i, blob := range row.Blobs {
			row.Blobs[i] = schema.QuantizeBlob(i, blob)
			want(t, "valid", schema.ValidBlob(i, blob) && schema.ValidBlob(i, row.Blobs[i]), true)
		}
		same(t, c, "row", unpacked(), &quantised)

		if random.IntN(2) == 0 { // share some fields with the base
			v.Pos, v.Spin, v.Name, v.Items = base.Pos, base.Spin, base.Name, base.Items
			c.Copy(&quantised, v)
			c.Quantize(&quantised)
		}
		w.Reset()
		c.EncodeDelta(&w, &base, v)
		want(t, "error", c.DecodeDelta(reader(&w), &base, &base), nil)
		c.CopyServerFields(&quantised, &base)
		same(t, c, "delta", &base, &quantised)
		want(t, "error", schema.DecodeDelta(reader(&w), baseRow, &baseRow), nil)
		c.Unpack(&got, baseRow)
		same(t, c, "untyped delta", &got, &quantised)
	}
}

func TestServerFieldsNeverReachTheWire(t *testing.T) {
	c := compile[everything](t)
	var plain, secret wire.Writer
	zero, v := new(everything), &everything{Secret: -1, Plans: []uint16{7}}
	c.Encode(&plain, zero)
	c.Encode(&secret, v)
	want(t, "bytes", string(secret.Bytes()), string(plain.Bytes()))
	secret.Reset()
	c.EncodeDelta(&secret, zero, v)
	want(t, "delta bits", secret.Len(), 1)
	want(t, "differs", c.Differs(zero, v), false)
	want(t, "equal", c.Equal(zero, v), false)
}

func TestDeltaSendsOnlyWhatChanged(t *testing.T) {
	c := compile[Soldier](t)
	var w wire.Writer
	c.EncodeDelta(&w, &Soldier{X: 5}, &Soldier{X: 5.001})
	want(t, "bits when equal once quantised", w.Len(), 1)
	w.Reset()
	c.EncodeDelta(&w, &Soldier{X: 5}, &Soldier{X: 5, Health: 1})
	want(t, "bits", w.Len(), 1+6+7)
}

func TestCutDataIsAnError(t *testing.T) {
	c := compile[everything](t)
	var w wire.Writer
	c.Encode(&w, randomValue(rand.New(rand.NewPCG(6, 6))))
	for n := range len(w.Bytes()) {
		var r wire.Reader
		r.Reset(w.Bytes()[:n])
		want(t, "short", errors.Is(c.Decode(&r, new(everything)), wire.ErrShort), true)
	}
	description, _ := c.Schema().MarshalBinary()
	for n := range description {
		_, err := wire.ParseSchema(description[:n])
		want(t, "cut description fails", err != nil, true)
	}
	w.Reset()
	c.Encode(&w, &everything{Deck: deck{[]uint8{60}}})
	want(t, "custom error", errors.Is(c.Decode(reader(&w), new(everything)), wire.ErrInvalid), true)
}

func TestCopyIsDeep(t *testing.T) {
	c := compile[everything](t)
	fresh := func() everything {
		return everything{Items: []item{{Notes: []string{"a"}, cache: 4}}, Data: []byte{1}, Deck: deck{[]uint8{2}}}
	}
	src := fresh()
	for _, dst := range []everything{{}, src} { // the second starts out sharing
		c.Copy(&dst, &src)
		want(t, "copied", reflect.DeepEqual(dst, src), true)
		dst.Items[0].Notes[0], dst.Data[0] = "b", 9
		want(t, "source is untouched", reflect.DeepEqual(src, fresh()), true)
	}
	var dst everything
	c.Copy(&dst, &src)
	dst.Deck.cards[0] = 9
	want(t, "custom source is untouched", src.Deck.cards[0], 2)
}

func TestTolerance(t *testing.T) {
	type state struct {
		X      float64 `wire:"range=0..10,step=0.5"`
		Loose  float64 `wire:"tolerance=2"`
		Raw    float32
		Facing float64 `wire:"angle"`
		Spin   quat    `wire:"quat"`
		ID     uint64
		Path   []vec2 `wire:"range=0..9,step=1"`
	}
	c := compile[state](t)
	a := state{X: 1, Raw: 100, Facing: 3.14, Spin: quat{W: 1}, ID: 1 << 60, Path: []vec2{{1, 1}}}
	b := state{X: 1.24, Loose: 2, Raw: 100.00001, Facing: -3.14, Spin: quat{W: -1}, ID: 1 << 60, Path: []vec2{{1, 1.4}}}
	want(t, "within", fmt.Sprint(c.Differs(&a, &b), c.Diff(&a, &b, false)), "false []")
	want(t, "exact differences", len(c.Diff(&a, &b, true)), 6)
	b = state{X: 1.26, Loose: math.NaN(), Raw: 100.001, Facing: 3.1, Spin: quat{X: 0.01, W: 1}, ID: 1<<60 + 1, Path: []vec2{{1, 2}, {}}}
	want(t, "beyond", fmt.Sprint(c.Differs(&a, &b), c.Diff(&a, &b, false)),
		"true [X: 1 != 1.26 Loose: 0 != NaN Raw: 100 != 100.001 Facing: 3.14 != 3.1 Spin.X: 0 != 0.01 "+
			"ID: 1152921504606846976 != 1152921504606846977 len(Path): 1 != 2 Path[0].Y: 1 != 2]")
}

func TestPulses(t *testing.T) {
	type pad struct {
		X      float32
		Fire   bool  `wire:"pulse"`
		Weapon uint8 `wire:"pulse"`
		Crouch bool  `wire:"button"`
	}
	c := compile[pad](t)
	var v pad
	for _, frame := range []pad{{Fire: true, Crouch: true}, {Weapon: 2}, {X: 1, Weapon: 3}} {
		c.Latch(&v, &frame)
	}
	want(t, "latched", v, pad{X: 1, Fire: true, Weapon: 2})
	want(t, "has a pulse", c.HasPulse(&v), true)
	want(t, "pulses are buttons", c.ButtonsEqual(&v, &pad{}), false)
	c.ClearPulses(&v)
	want(t, "cleared", v, pad{X: 1})
	want(t, "sticks are not", c.ButtonsEqual(&v, &pad{}), true)
	want(t, "crouch is", c.ButtonsEqual(&v, &pad{Crouch: true}), false)
}

func TestFormat(t *testing.T) {
	c := compile[everything](t)
	var row wire.Row
	c.Pack(&row, &everything{
		Small: -3, Pos: vec2{0.1, 2}, Name: "a,b", Data: []byte{1, 2}, Deck: deck{[]uint8{1}},
		Items: []item{{Kind: 2, Wear: 0.25, Notes: []string{"x y"}}},
	})
	texts := maps.Collect(c.Schema().Format(row))
	for path, text := range map[string]string{
		"Flag": "false", "Small": "-3", "Pos.X": "0.1", "Stick[1]": "0", "Name": "a,b", "Data": "[1 2]",
		"Plans": "[]", "Deck": "03", "Items": `[{Kind:2 Wear:0.25 Notes:["x y"]}]`,
	} {
		want(t, path, texts[path], text)
	}
	position, _ := c.Schema().Position(row)
	want(t, "position", position, [3]float64{float64(float32(0.1)), 2})
}

func TestCodecIsSharedSafely(t *testing.T) {
	c := compile[everything](t)
	var group sync.WaitGroup
	for seed := range uint64(4) {
		group.Go(func() {
			random := rand.New(rand.NewPCG(seed, 7))
			var row wire.Row
			var got everything
			for range 200 {
				v := randomValue(random)
				c.Clamp(v)
				c.Pack(&row, v)
				if c.Unpack(&got, row); !c.Equal(&got, v) {
					t.Error(c.Diff(&got, v, true))
				}
			}
		})
	}
	group.Wait()
}

func FuzzDecode(f *testing.F) {
	c := compile[everything](f)
	var w wire.Writer
	c.Encode(&w, randomValue(rand.New(rand.NewPCG(8, 8))))
	f.Add(w.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		var r wire.Reader
		var v, other everything
		for _, decode := range []func() error{
			func() error { return c.Decode(&r, &v) },
			func() error { return c.DecodeDelta(&r, &v, &v) },
		} {
			r.Reset(data)
			_ = decode()
			want(t, "values out of range", c.Clamp(&v), 0)
		}
		r.Reset(data)
		_ = c.DecodeExact(&r, &other)
		c.Blend(&v, &v, &other, 0.3)
		c.Shift(&v, &v, &other, 0.5)
		c.Distance(&v, &other)
		c.Diff(&v, &other, false)

		row := c.Schema().NewRow()
		for i := range row.Blobs {
			row.Blobs[i] = string(data)
			c.Schema().ValidBlob(i, c.Schema().QuantizeBlob(i, string(data)))
		}
		c.Unpack(&v, row)
		want(t, "lengths are kept", len(v.Name) <= 6 && len(v.Items) <= 3 && len(v.Data) <= 300, true)
	})
}

func FuzzParseSchema(f *testing.F) {
	for _, s := range []*wire.Schema{compile[everything](f).Schema(), compile[[][]vec2](f, wire.Tag("", "unit")).Schema()} {
		description, _ := s.MarshalBinary()
		f.Add(description, []byte("\x02some bytes that stand in for a value"))
	}
	f.Fuzz(func(t *testing.T, description, data []byte) {
		s, err := wire.ParseSchema(description)
		if err != nil {
			return
		}
		again, _ := s.MarshalBinary()
		parsed, err := wire.ParseSchema(again)
		want(t, "second parse", err, nil)
		want(t, "hash", parsed.Hash(), s.Hash())
		var r wire.Reader
		var row wire.Row
		r.Reset(data)
		_ = s.DecodeDelta(&r, row, &row)
		r.Reset(data)
		_ = s.Decode(&r, &row)
		for i, blob := range row.Blobs {
			want(t, "decoded blob is valid", s.ValidBlob(i, blob), true)
			s.ValidBlob(i, s.QuantizeBlob(i, string(data)))
		}
		_ = s.DecodeExact(&r, &row)
		s.Position(row)
		for range s.Format(row) {
			continue
		}
	})
}
