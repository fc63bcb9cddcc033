package rollback

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/wire"
)

// inputCodec is a wire.Codec that also knows which parts of an input are orders:
// its slices and, in an input with no buttons, its pulses that hold numbers.
type inputCodec[I any] struct {
	*wire.Codec[I]
	layout          *schema.Layout
	hasButtons      bool
	pulsesAreOrders bool
	lists           [][]int // the slices, as field indexes

	zero    I
	clamped I
	bits    wire.Writer
	from    wire.Reader
}

func newInputCodec[I any](codec *wire.Codec[I], layout *schema.Layout) *inputCodec[I] {
	c := &inputCodec[I]{Codec: codec, layout: layout, lists: findLists(reflect.TypeFor[I](), nil)}
	_, c.hasButtons = bridge.ControlsOf(codec)
	c.pulsesAreOrders = !c.hasButtons &&
		slices.ContainsFunc(codec.Schema().Cells(), func(c schema.Cell) bool { return c.Pulse && c.Kind != schema.Bool })
	return c
}

func (c *inputCodec[I]) Latch(dst, src *I) { c.layout.Latch(schema.Value(dst), schema.Value(src)) }
func (c *inputCodec[I]) ClearPulses(v *I)  { c.layout.ClearPulses(schema.Value(v)) }

// findLists returns the path to each slice, through structs and arrays.
func findLists(t reflect.Type, path []int) (lists [][]int) {
	switch t.Kind() {
	case reflect.Slice:
		return [][]int{slices.Clone(path)}
	case reflect.Array:
		for i := range t.Len() {
			lists = append(lists, findLists(t.Elem(), append(path, i))...)
		}
	case reflect.Struct:
		for i := range t.NumField() {
			if field := t.Field(i); isSent(field) {
				lists = append(lists, findLists(field.Type, append(path, i))...)
			}
		}
	}
	return lists
}

func isSent(field reflect.StructField) bool {
	return field.IsExported() && field.Tag.Get("wire") != "-" || field.Anonymous
}

func listAt[I any](input *I, path []int) reflect.Value {
	v := reflect.ValueOf(input).Elem()
	for _, i := range path {
		if v.Kind() == reflect.Array {
			v = v.Index(i)
		} else {
			v = v.Field(i)
		}
	}
	return v
}

func (c *inputCodec[I]) hasOrders(input *I) bool {
	for _, path := range c.lists {
		if listAt(input, path).Len() > 0 {
			return true
		}
	}
	return c.pulsesAreOrders && c.HasPulse(input)
}

// checkLengths refuses an input that would arrive cut short.
func (c *inputCodec[I]) checkLengths(input *I) error {
	if len(c.Schema().Blobs()) == 0 {
		return nil
	}
	if cut := c.overflow(&c.clamped, input); cut != "" {
		return fmt.Errorf("%w: %T: %s", ErrTooManyOrders, *input, cut)
	}
	return nil
}

// repeat makes dst the input that follows src if the player does nothing new.
func (c *inputCodec[I]) repeat(dst, src *I) {
	if dst != src {
		c.Copy(dst, src)
	}
	c.ClearPulses(dst)
	c.clearLists(dst)
}

func (c *inputCodec[I]) clearLists(input *I) {
	for _, path := range c.lists {
		if list := listAt(input, path); list.CanSet() {
			list.SetLen(0)
		}
	}
}

// lendLists points the slices of dst at those of src.
func (c *inputCodec[I]) lendLists(dst, src *I) {
	for _, path := range c.lists {
		if list := listAt(dst, path); list.CanSet() {
			list.Set(listAt(src, path))
		}
	}
}

// asReceived sets dst to what a peer would decode from src. Going through the bits
// also strips the fields that are never sent, which only this node would see.
func (c *inputCodec[I]) asReceived(dst, src *I) (clamped int) {
	c.bits.Reset()
	clamped = c.Encode(&c.bits, src)
	c.from.Reset(c.bits.Bytes())
	if c.Decode(&c.from, dst) != nil {
		c.Copy(dst, &c.zero)
	}
	return clamped
}
