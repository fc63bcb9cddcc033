package rollback

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/wire"
)

var inputLimits = []wire.Option{wire.Limit(wire.DefaultMax), wire.Finite()}

// inputCodec is a layout that also knows which parts of an input are orders:
// its slices and, in an input with no buttons, its pulses that hold numbers.
type inputCodec struct {
	*schema.Layout
	hasButtons      bool
	pulsesAreOrders bool
	lists           [][]int // the slices, as field indexes

	zero, clamped value
	bits          wire.Writer
	from          wire.Reader
}

func newInputCodec(typ reflect.Type) (*inputCodec, error) {
	layout, err := schema.Compile(typ, inputLimits...)
	if err != nil {
		return nil, fmt.Errorf("rollback: the input: %w", err)
	}
	if size := layout.Schema().MaxBits() / 8; size > maxInputBytes {
		return nil, fmt.Errorf("rollback: an input can reach %d bytes, and the limit is %d: lower the max tags in %v", size, maxInputBytes, typ)
	}
	c := &inputCodec{Layout: layout, lists: findLists(typ, nil), zero: layout.New(), clamped: layout.New()}
	cells := layout.Schema().Cells()
	c.hasButtons = slices.ContainsFunc(cells, func(c schema.Cell) bool { return c.Button && !c.Pulse })
	c.pulsesAreOrders = !c.hasButtons && slices.ContainsFunc(cells, func(c schema.Cell) bool { return c.Pulse && c.Kind != schema.Bool })
	return c, nil
}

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

func (c *inputCodec) listAt(input value, path []int) reflect.Value {
	v := reflect.NewAt(c.Type(), input).Elem()
	for _, i := range path {
		if v.Kind() == reflect.Array {
			v = v.Index(i)
		} else {
			v = v.Field(i)
		}
	}
	return v
}

func (c *inputCodec) hasOrders(input value) bool {
	for _, path := range c.lists {
		if c.listAt(input, path).Len() > 0 {
			return true
		}
	}
	return c.pulsesAreOrders && c.HasPulse(input)
}

// checkLengths refuses an input that would arrive cut short.
func (c *inputCodec) checkLengths(input value) error {
	if len(c.Schema().Blobs()) == 0 {
		return nil
	}
	if cut := c.overflow(input); cut != "" {
		return fmt.Errorf("%w: %v: %s", ErrTooManyOrders, c.Type(), cut)
	}
	return nil
}

// repeat makes dst the input that follows src if the player does nothing new.
func (c *inputCodec) repeat(dst, src value) {
	if dst != src {
		c.Copy(dst, src)
	}
	c.ClearPulses(dst)
	c.clearLists(dst)
}

func (c *inputCodec) clearLists(input value) {
	for _, path := range c.lists {
		if list := c.listAt(input, path); list.CanSet() {
			list.SetLen(0)
		}
	}
}

// lendLists points the slices of dst at those of src.
func (c *inputCodec) lendLists(dst, src value) {
	for _, path := range c.lists {
		if list := c.listAt(dst, path); list.CanSet() {
			list.Set(c.listAt(src, path))
		}
	}
}

// asReceived sets dst to what a peer would decode from src. Going through the bits
// also strips the fields that are never sent, which only this node would see.
func (c *inputCodec) asReceived(dst, src value) (clamped int) {
	c.bits.Reset()
	clamped = c.Encode(&c.bits, src)
	c.from.Reset(c.bits.Bytes())
	if c.Decode(&c.from, dst) != nil {
		c.Copy(dst, c.zero)
	}
	return clamped
}
