package schema_test

import (
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/wire"
)

// codec is the public codec, with typed forms of the operations that it leaves out.
type codec[T any] struct {
	*wire.Codec[T]
	layout *schema.Layout
}

func (c *codec[T]) EncodeExact(w *wire.Writer, v *T) {
	c.layout.EncodeExact(w, schema.Value(v))
}

func (c *codec[T]) DecodeExact(r *wire.Reader, v *T) error {
	return c.layout.DecodeExact(r, schema.Value(v))
}

func (c *codec[T]) ClampEach(v *T, report func(schema.Misfit)) (clamped int) {
	return c.layout.ClampEach(schema.Value(v), report)
}

func (c *codec[T]) Position(v *T) (p [3]float64, ok bool) {
	return c.layout.Position(schema.Value(v))
}

func (c *codec[T]) CopyServerFields(dst, src *T) {
	c.layout.CopyServerFields(schema.Value(dst), schema.Value(src))
}

func (c *codec[T]) FieldEqual(i int, a, b *T) bool {
	return c.layout.FieldEqual(i, schema.Value(a), schema.Value(b))
}

func (c *codec[T]) CopyField(i int, dst, src *T) {
	c.layout.CopyField(i, schema.Value(dst), schema.Value(src))
}

func (c *codec[T]) EncodeField(w *wire.Writer, i int, v *T) (clamped int) {
	return c.layout.EncodeField(w, i, schema.Value(v))
}

func (c *codec[T]) DecodeField(r *wire.Reader, i int, v *T) error {
	return c.layout.DecodeField(r, i, schema.Value(v))
}

func (c *codec[T]) Latch(dst, src *T) {
	c.layout.Latch(schema.Value(dst), schema.Value(src))
}

func (c *codec[T]) ClearPulses(v *T) {
	c.layout.ClearPulses(schema.Value(v))
}
