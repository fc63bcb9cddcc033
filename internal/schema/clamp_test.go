package schema_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/wire"
)

func TestAFieldWithNoMaxTakesAnyLength(t *testing.T) {
	codec, long := compile[[]uint8](t), make([]uint8, schema.MaxLength+1)
	want(t, "clamped", codec.Clamp(&long), 0)
	var row wire.Row
	var back []uint8
	codec.Pack(&row, &long)
	codec.Unpack(&back, row)
	want(t, "length", len(back), schema.MaxLength+1)

	description, _ := codec.Schema().MarshalBinary()
	parsed, err := wire.ParseSchema(description)
	want(t, "error", err, nil)
	want(t, "described max", parsed.Blobs()[0].Max, schema.NoMax)
}

func TestClampEachNamesWhatItCorrects(t *testing.T) {
	type slot struct {
		Count uint8   `wire:"range=0..9"`
		Heat  float32 `wire:"range=0..1"`
		Mass  float32
	}
	type bag struct {
		Slots [2]slot
		Names []string `wire:"max=1"`
	}
	infinity := float32(math.Inf(1))
	value := bag{[2]slot{1: {12, infinity, infinity}}, []string{"sword", "bow"}}
	var found []schema.Misfit
	codec := compile[bag](t, wire.Limit(2), wire.Finite())
	want(t, "count", codec.ClampEach(&value, func(m schema.Misfit) { found = append(found, m) }), 5)
	want(t, "misfits", fmt.Sprintf("%#v", found), fmt.Sprintf("%#v", []schema.Misfit{
		{Path: "Slots[].Count", Problem: schema.IntegerOutOfRange, Value: 12, Nearest: 9},
		{Path: "Slots[].Heat", Problem: schema.FloatOutOfRange, Value: math.Inf(1), Nearest: 1},
		{Path: "Slots[].Mass", Problem: schema.NotFinite, Value: math.Inf(1), Nearest: 0},
		{Path: "Names", Problem: schema.OverMax, Value: 2, Nearest: 1},
		{Path: "Names[]", Problem: schema.OverLimit, Value: 5, Nearest: 2},
	}))
	want(t, "value", fmt.Sprint(value), "{[{0 0 0} {9 1 0}] [sw]}")
}
