package schema_test

import (
	"errors"
	"testing"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/wire"
)

// description writes a schema of depth slices, one inside another, around an element that
// claims some bools and describes some.
func description(depth int, claimed, described uint64, server bool) []byte {
	var w wire.Writer
	w.WriteBits(1, 8)
	for range depth {
		w.WriteUvarint(0)
		w.WriteUvarint(1)
		w.WriteString("")
		w.WriteBits(uint64(schema.SliceBlob), 4)
		w.WriteUvarint(schema.MaxLength)
	}
	w.WriteUvarint(claimed)
	for i := range described {
		w.WriteString("")
		w.WriteBits(uint64(schema.Bool), 3)
		w.WriteBits(1, 7)
		w.WriteBits(1, 7+2+2+4)
		w.WriteBool(server && i > 0)
		w.WriteBits(0, 2+4)
	}
	w.WriteUvarint(0)
	return w.Bytes()
}

func TestASchemaCostsMemoryInProportionToItsDescription(t *testing.T) {
	for name, c := range map[string]struct {
		description []byte
		want        error
	}{
		"as deep as allowed":       {description(schema.MaxDepth, 1, 1, false), nil},
		"wide":                     {description(0, 20_000, 20_000, false), nil},
		"too deep":                 {description(100_000, 1, 1, false), wire.ErrInvalid},
		"too wide":                 {description(0, schema.MaxFields+1, 1, false), wire.ErrTooLong},
		"wider than its bytes":     {description(0, schema.MaxFields, 1, false), wire.ErrShort},
		"unsent fields in a slice": {description(1, 9, 9, true), wire.ErrInvalid},
	} {
		limit := uint64(32 << 10)
		if c.want == nil {
			limit += 100 * uint64(len(c.description))
		}
		testenv.AllocatesAtMost(t, name, limit, func() {
			if _, err := wire.ParseSchema(c.description); !errors.Is(err, c.want) {
				t.Errorf("%s: got %v, want %v", name, err, c.want)
			}
		})
	}
}

func TestALengthIsCheckedBeforeItIsAllocated(t *testing.T) {
	most := wire.Tag("", "max=16777216")
	texts, rows := compile[string](t, most), compile[[][64]uint64](t, most)
	for length, refusal := range map[uint64]error{schema.MaxLength: wire.ErrShort, 1 << 62: wire.ErrTooLong} {
		var w wire.Writer
		w.WriteUvarint(length)
		w.WriteBytes(make([]byte, 1000))
		for name, decode := range map[string]func(*wire.Reader) error{
			"a string":       func(r *wire.Reader) error { return texts.Decode(r, new(string)) },
			"a slice":        func(r *wire.Reader) error { return rows.Decode(r, new([][64]uint64)) },
			"an exact slice": func(r *wire.Reader) error { return rows.DecodeExact(r, new([][64]uint64)) },
			"a row":          func(r *wire.Reader) error { return rows.Schema().Decode(r, new(wire.Row)) },
		} {
			testenv.AllocatesAtMost(t, name, 32<<10, func() {
				var r wire.Reader
				if r.Reset(w.Bytes()); !errors.Is(decode(&r), refusal) {
					t.Errorf("%s of %d: got %v, want %v", name, length, r.Err(), refusal)
				}
			})
		}
	}
}
