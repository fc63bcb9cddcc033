package schema_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/wire"
)

type holder[T any] struct{ Inner struct{ Field T } }

func tagError[T any](tag string) error {
	_, err := wire.Compile[holder[T]](wire.Tag("Inner.Field", tag))
	return err
}

type (
	tree      struct{ Children []tree }
	halfCodec int
	badBlend  int
)

func (halfCodec) EncodeWire(*wire.Writer) {}
func (*badBlend) BlendWire(_, _ badBlend) {}

func TestErrorsNameTheFieldAndTheCause(t *testing.T) {
	type embedsCodec struct {
		deck
		Score int
	}
	type hiddenInSlice struct {
		Loot int `wire:"server"`
	}
	for _, test := range []struct {
		err  error
		hint string
	}{
		{tagError[int]("rnage=0..1"), `unknown tag "rnage"`},
		{tagError[int]("range=5..1"), "lower first"},
		{tagError[int]("range=5"), "range=0..100"},
		{tagError[int]("range=0..1,range=0..2"), "twice"},
		{tagError[int]("lerp=1"), "no value"},
		{tagError[int]("range=0..1.5"), "whole numbers"},
		{tagError[int]("range=0..10,step=3"), "multiples"},
		{tagError[int]("range=0..10,bits=4"), "not both"},
		{tagError[int]("step=2"), "needs a range"},
		{tagError[int]("max=2"), "use range"},
		{tagError[int]("owner,server"), "keep one"},
		{tagError[uint8]("range=0..256"), "does not fit in uint8"},
		{tagError[uint8]("range=-1..9"), "does not fit in uint8"},
		{tagError[uint8]("bits=9"), "too many"},
		{tagError[uint8]("angle,bits=4"), "whole type"},
		{tagError[float32]("step=1"), "needs a range"},
		{tagError[float32]("bits=8"), "needs a range"},
		{tagError[float32]("range=0..1,step=1/0"), "positive number"},
		{tagError[float32]("range=0..1,step=2"), "must divide"},
		{tagError[float32]("range=0..1e9,step=0.001"), "needs 40 bits"},
		{tagError[float32]("range=0..1e300"), "float32"},
		{tagError[float32]("range=0..NaN"), "two numbers"},
		{tagError[float32]("range=0..<1"), "needs step or bits"},
		{tagError[float32]("range=-1..1,bits=1"), "at least 2"},
		{tagError[float32]("angle,step=1"), "not step"},
		{tagError[float32]("pos"), "2 or 3"},
		{tagError[bool]("lerp"), "no effect"},
		{tagError[string]("range=0..1"), "no effect"},
		{tagError[string]("max=0"), "whole number"},
		{tagError[vec3]("quat"), "4 floats"},
		{tagError[quat]("quat,range=0..1"), "no effect"},
		{tagError[quat]("quat,bits=2"), "4 to 20"},
		{tagError[map[float32]int](""), "must arrive exactly"},
		{tagError[*int](""), "cannot be sent"},
		{tagError[time.Time](""), "unexported"},
		{tagError[tree](""), "contains itself"},
		{tagError[[]struct{}](""), "nothing to send"},
		{tagError[[]hiddenInSlice](""), "on the whole slice"},
		{tagError[[]bool]("pulse"), "inside a slice"},
		{tagError[halfCodec](""), "needs both"},
		{tagError[badBlend](""), "(a, b *badBlend, t float64)"},
		{tagError[embedsCodec](""), "give that field a name"},
	} {
		if test.err == nil || !strings.Contains(test.err.Error(), test.hint) || !strings.Contains(test.err.Error(), "field Inner.Field") {
			t.Errorf("want an error about Inner.Field that says %q, got: %v", test.hint, test.err)
		}
	}
	_, err := wire.Compile[Soldier](wire.Tag("Helth", "bits=3"))
	want(t, "unknown path", err != nil && strings.Contains(err.Error(), `"Helth"`), true)
}

func bitsOf[T any](t *testing.T, tag string) int {
	t.Helper()
	return compile[T](t, wire.Tag("", tag)).Schema().MaxBits()
}

func TestSizes(t *testing.T) {
	want(t, "soldier", bitsOf[Soldier](t, ""), 52)
	want(t, "empty", bitsOf[struct{}](t, ""), 0)
	want(t, "untagged", bitsOf[float64](t, ""), 64)
	want(t, "closed range", bitsOf[float32](t, "range=0..1024,step=1/64"), 17)
	want(t, "open range", bitsOf[float32](t, " range = 0..<1024 , step = 1/64 "), 16)
	want(t, "bits", bitsOf[vec2](t, "range=0..1024,bits=16"), 32)
	want(t, "integer step", bitsOf[int](t, "range=-100..50,step=5"), 5)
	want(t, "quaternion", bitsOf[quat](t, "quat"), 32)
	want(t, "skeleton", bitsOf[[5]quat](t, "quat,bits=9"), 5*29)
	want(t, "direction", bitsOf[vec3](t, "unit"), 23)
	want(t, "string", bitsOf[string](t, "max=15"), 4+15*8)
	want(t, "nested", bitsOf[[]string](t, "max=3,each=7"), 2+3*(3+7*8))
	want(t, "server", bitsOf[vec2](t, "server"), 0)
}

func TestInnerTagsAndTagsInCodeWin(t *testing.T) {
	type base struct{ ID uint8 }
	type ship struct {
		base
		Body struct {
			X     float32
			Y     float32 `wire:"bits=3"`
			Solid bool
		} `wire:"range=0..255,step=1"`
		Guns   [2]uint8 `wire:"name=guns"`
		secret uint8    `wire:""`
		_      int
	}
	c := compile[ship](t, wire.Tag("Body.X", "range=0..15"), wire.Tag("Guns[]", "bits=2"), wire.Tag("Guns[1]", "bits=5"))
	var sizes []string
	for _, cell := range c.Schema().Cells() {
		sizes = append(sizes, cell.Path+"="+string(rune('0'+cell.Bits)))
	}
	want(t, "cells", strings.Join(sizes, " "), "base.ID=8 Body.X=4 Body.Y=3 Body.Solid=1 guns[0]=2 guns[1]=5 secret=8")
	var row wire.Row
	c.Pack(&row, &ship{secret: 9})
	want(t, "unexported", row.Cells[6], 9)
}

func TestHash(t *testing.T) {
	hash := func(tag string) uint64 { return compile[vec2](t, wire.Tag("", tag)).Schema().Hash() }
	seen := map[uint64]bool{
		compile[struct{ Y, X float32 }](t).Schema().Hash(): true,
		compile[struct{ X, Z float32 }](t).Schema().Hash(): true,
		compile[struct{ X, Y float64 }](t).Schema().Hash(): true,
		compile[struct{ X, Y uint32 }](t).Schema().Hash():  true,
	}
	tags := []string{"", "range=0..1", "range=0..2", "range=0..1,step=0.1", "angle", "unit", "unit,bits=5", "lerp", "pos", "owner", "server", "pulse", "button", "snap=1"}
	for _, tag := range tags {
		seen[hash(tag)] = true
	}
	want(t, "distinct hashes", len(seen), 4+len(tags))
	want(t, "another Go type", compile[struct{ X, Y float32 }](t).Schema().Hash(), hash(""))
	want(t, "tolerance", hash("tolerance=3"), hash(""))
	want(t, "spelling", hash("step=1/4,range=0..1"), hash("range=0..1.0,step=0.25"))
}
