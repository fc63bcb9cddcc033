package rollback

import (
	"encoding"
	"fmt"
	"reflect"

	"github.com/cespare/xxhash/v2"

	"github.com/tickwire/tickwire/internal/flat"
	"github.com/tickwire/tickwire/wire"
)

const maxStateBytes = 8 << 20

// Hash returns the hash that sessions and replays give a state. It is the same on
// every processor. It inspects the type on each call; OnConfirm's hashes are free.
func Hash[S any](state *S) (uint64, error) {
	states, err := newStateCodec[S]()
	if err != nil {
		return 0, err
	}
	encoded, err := states.encode(nil, state)
	return hashOf(encoded), err
}

func hashOf(encoded []byte) uint64 { return xxhash.Sum64(encoded) }

type copier[S any] interface{ CopyFrom(src *S) }

// stateCodec saves, encodes and decodes states, by their layout or their methods.
type stateCodec[S any] struct {
	layout  *flat.Layout[S] // nil for a state with methods
	scratch []byte
}

func newStateCodec[S any]() (*stateCodec[S], error) {
	layout, err := flat.Of[S]()
	if err == nil {
		return &stateCodec[S]{layout: layout}, within("the state's size", layout.Size(), 0, maxStateBytes)
	}
	var state any = (*S)(nil)
	_, appends := state.(encoding.BinaryAppender)
	_, marshals := state.(encoding.BinaryMarshaler)
	if _, unmarshals := state.(encoding.BinaryUnmarshaler); unmarshals && (appends || marshals) {
		return &stateCodec[S]{}, nil
	}
	return nil, fmt.Errorf("rollback: the state cannot be saved by copying, as %w: use numbers, arrays and structs only, "+
		"or give %v the methods MarshalBinary and UnmarshalBinary", err, reflect.TypeFor[*S]())
}

// copy saves or loads a state.
func (c *stateCodec[S]) copy(dst, src *S) (err error) {
	if c.layout != nil {
		*dst = *src
		return nil
	}
	if own, ok := any(dst).(copier[S]); ok {
		own.CopyFrom(src)
		return nil
	}
	if c.scratch, err = c.encode(c.scratch[:0], src); err != nil {
		return err
	}
	return c.decode(dst, c.scratch)
}

func (c *stateCodec[S]) encode(dst []byte, state *S) (encoded []byte, err error) {
	if c.layout != nil {
		return c.layout.Append(dst, state), nil
	}
	if own, ok := any(state).(encoding.BinaryAppender); ok {
		encoded, err = own.AppendBinary(dst)
	} else {
		encoded, err = any(state).(encoding.BinaryMarshaler).MarshalBinary()
		encoded = append(dst, encoded...)
	}
	if err != nil {
		return nil, fmt.Errorf("rollback: saving the state: %w", err)
	}
	return encoded, nil
}

func (c *stateCodec[S]) decode(state *S, encoded []byte) (err error) {
	if c.layout != nil {
		return c.layout.Decode(state, encoded)
	}
	// The bytes may be a peer's, and games seldom write their decoders for that.
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("rollback: UnmarshalBinary panicked: %v", r)
		}
	}()
	return any(state).(encoding.BinaryUnmarshaler).UnmarshalBinary(encoded)
}

// shape is equal for builds whose flat states have the same fields. A state with
// methods answers for its own format.
func (c *stateCodec[S]) shape() uint64 {
	if c.layout == nil {
		return 0
	}
	return hashOf(describe(nil, reflect.TypeFor[S]()))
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
func (c *stateCodec[S]) compare(local, remote []byte) []wire.Difference {
	a, b := new(S), new(S)
	if c.decode(a, local) != nil || c.decode(b, remote) != nil {
		return nil
	}
	return differences(a, b)
}
