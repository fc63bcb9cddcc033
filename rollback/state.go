package rollback

import (
	"encoding"
	"fmt"
	"reflect"

	"github.com/cespare/xxhash/v2"

	"github.com/tickwire/tickwire/internal/flat"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/wire"
)

const maxStateBytes = 8 << 20

func hashOf(encoded []byte) uint64 { return xxhash.Sum64(encoded) }

// stateCodec saves, encodes and decodes states, by their layout or their methods.
type stateCodec struct {
	typ     reflect.Type
	layout  *flat.Layout       // of a state with no pointers
	nested  *schema.Layout     // of one with strings, slices or maps, and no methods
	assign  func(dst, src any) // nil for one with methods and no CopyFrom
	scratch []byte
	bits    wire.Writer
}

func newStateCodec(typ reflect.Type) (*stateCodec, error) {
	layout, err := flat.Of(typ)
	if err == nil {
		return &stateCodec{typ: typ, layout: layout}, within("the state's size", layout.Size(), 0, maxStateBytes)
	}
	state := reflect.Zero(reflect.PointerTo(typ)).Interface()
	_, appends := state.(encoding.BinaryAppender)
	_, marshals := state.(encoding.BinaryMarshaler)
	if _, unmarshals := state.(encoding.BinaryUnmarshaler); unmarshals && (appends || marshals) {
		return &stateCodec{typ: typ}, nil
	}
	nested, err := schema.Compile(typ)
	if err != nil {
		return nil, fmt.Errorf("rollback: the state cannot be saved unless %T has the methods MarshalBinary and UnmarshalBinary: %w", state, err)
	}
	assign := func(dst, src any) { nested.Copy(addressOf(dst), addressOf(src)) }
	return &stateCodec{typ: typ, nested: nested, assign: assign}, nil
}

func addressOf(state any) schema.Value { return reflect.ValueOf(state).UnsafePointer() }

// settle leaves a state as loading it would, with no nil map and no storage that is shared.
// Otherwise a node that rolled back could part from one that did not.
func (c *stateCodec) settle(state any) {
	if c.nested != nil {
		c.nested.Detach(addressOf(state))
	}
}

func (c *stateCodec) new() any { return reflect.New(c.typ).Interface() }

// copy saves or loads a state.
func (c *stateCodec) copy(dst, src any) (err error) {
	if c.assign != nil {
		c.assign(dst, src)
		return nil
	}
	if c.scratch, err = c.encode(c.scratch[:0], src); err != nil {
		return err
	}
	return c.decode(dst, c.scratch)
}

func (c *stateCodec) encode(dst []byte, state any) (encoded []byte, err error) {
	if c.layout != nil {
		return c.layout.Append(dst, state), nil
	}
	if c.nested != nil {
		c.bits.Reset()
		c.nested.EncodeExact(&c.bits, addressOf(state))
		return append(dst, c.bits.Bytes()...), nil
	}
	if own, ok := state.(encoding.BinaryAppender); ok {
		encoded, err = own.AppendBinary(dst)
	} else {
		encoded, err = state.(encoding.BinaryMarshaler).MarshalBinary()
		encoded = append(dst, encoded...)
	}
	if err != nil {
		return nil, fmt.Errorf("rollback: saving the state: %w", err)
	}
	return encoded, nil
}

func (c *stateCodec) decode(state any, encoded []byte) (err error) {
	if c.layout != nil {
		return c.layout.Decode(state, encoded)
	}
	if c.nested != nil {
		var r wire.Reader
		r.Reset(encoded)
		return c.nested.DecodeExact(&r, addressOf(state))
	}
	// The bytes may be a peer's, and games seldom write their decoders for that.
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("rollback: UnmarshalBinary panicked: %v", r)
		}
	}()
	return state.(encoding.BinaryUnmarshaler).UnmarshalBinary(encoded)
}

// shape is equal for builds whose states have the same fields. A state with
// methods answers for its own format.
func (c *stateCodec) shape() uint64 {
	if c.nested != nil {
		return c.nested.Schema().Hash()
	}
	if c.layout == nil {
		return 0
	}
	return hashOf(describe(nil, c.typ))
}

func describe(text []byte, t reflect.Type) []byte {
	switch t.Kind() {
	case reflect.Array:
		return describe(fmt.Appendf(text, "[%d]", t.Len()), t.Elem())
	case reflect.Struct:
		text = append(text, '{')
		for field := range t.Fields() {
			text = append(describe(append(text, field.Name+" "...), field.Type), ';')
		}
		return append(text, '}')
	}
	return append(text, t.Kind().String()...)
}

// compare lists the fields in which two encoded states differ.
func (c *stateCodec) compare(local, remote []byte) []wire.Difference {
	a, b := c.new(), c.new()
	if c.decode(a, local) != nil || c.decode(b, remote) != nil {
		return nil
	}
	return differences(a, b)
}
