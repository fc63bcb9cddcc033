package schema_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/wire"
)

// BenchmarkSoldier times one entity of six fields. The standard library's
// encoding of the same struct is there for scale.
func BenchmarkSoldier(b *testing.B) {
	c := compile[Soldier](b)
	from, to := Soldier{100.3, 7.7, 1, 100, 3, true}, Soldier{101.1, 8.2, 1.2, 100, 3, true}
	var v Soldier
	var w, encoded wire.Writer
	var r wire.Reader
	var row wire.Row
	c.Pack(&row, &from)
	c.Encode(&encoded, &from)
	quantised, restored, buf := make([]uint64, 6), make([]uint64, 6), bytes.Repeat([]byte{0}, 64)
	for _, op := range []struct {
		name string
		run  func()
	}{
		{"Pack", func() { c.Pack(&row, &from) }},
		{"Unpack", func() { c.Unpack(&v, row) }},
		{"QuantizeRow", func() { c.Schema().Quantize(quantised, row.Cells) }},
		{"RestoreRow", func() { c.Schema().Restore(restored, quantised) }},
		{"Copy", func() { c.Copy(&v, &from) }},
		{"Clamp", func() { c.Clamp(&from) }},
		{"Equal", func() { c.Equal(&v, &from) }},
		{"Blend", func() { c.Blend(&v, &from, &to, 0.4) }},
		{"Encode", func() { w.Reset(); c.Encode(&w, &from) }},
		{"Decode", func() { r.Reset(encoded.Bytes()); _ = c.Decode(&r, &v) }},
		{"binary.Encode", func() { _, _ = binary.Encode(buf, binary.LittleEndian, &from) }},
		{"binary.Decode", func() { _, _ = binary.Decode(buf, binary.LittleEndian, &v) }},
	} {
		b.Run(op.name, func(b *testing.B) {
			for b.Loop() {
				op.run()
			}
		})
	}
}

// BenchmarkCollections times a chest of 300 named items, as a map and as a slice.
func BenchmarkCollections(b *testing.B) {
	type ware struct {
		Name  string `wire:"max=32"`
		Count uint16 `wire:"range=0..999"`
	}
	byKey, list := map[uint16]ware{}, []ware{}
	for i := range uint16(300) {
		byKey[i] = ware{fmt.Sprint("iron pickaxe ", i), i}
		list = append(list, byKey[i])
	}
	timeCollection(b, "map", byKey)
	timeCollection(b, "slice", list)
}

func timeCollection[T any](b *testing.B, name string, value T) {
	c := compile[T](b)
	var row wire.Row
	var other T
	c.Pack(&row, &value)
	time := func(operation string, run func()) {
		b.Run(name+"/"+operation, func(b *testing.B) {
			for b.Loop() {
				run()
			}
		})
	}
	time("pack", func() { c.Pack(&row, &value) })
	time("unpack", func() { c.Unpack(&other, row) })
	time("copy", func() { c.Copy(&other, &value) })
	time("digest", func() { c.layout.Digest(schema.Value(&value)) })
}
