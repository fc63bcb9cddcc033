package tickwire

import (
	"fmt"
	"reflect"

	"github.com/tickwire/tickwire/wire"
)

// MaxMessage is the most bytes that one encoded command, request, reply or static
// may take.
const MaxMessage = 512 << 10

// coder moves messages through a codec by way of one scratch value, so that they do
// not escape to the heap.
type coder[T any] struct {
	codec   *wire.Codec[T]
	scratch T
	// clamps is set for an effect, which is better shown a little wrong than not at all.
	clamps bool
}

// encode replaces what w holds with a message.
func (c *coder[T]) encode(w *wire.Writer, message T, clamped *uint64) error {
	w.Reset()
	return c.append(w, message, clamped)
}

// append writes a message. A float out of range is clamped and counted. An integer is
// an error, as the nearest would name another card or item, and so is a string or slice
// over its limit.
func (c *coder[T]) append(w *wire.Writer, message T, clamped *uint64) (err error) {
	c.scratch = message
	start := w.Len()
	if n := c.codec.Encode(w, &c.scratch); n > 0 {
		*clamped += uint64(n)
		err = c.checkFit()
	}
	c.scratch = *new(T)
	if size := (w.Len() - start + 7) / 8; err == nil && size > MaxMessage {
		err = fmt.Errorf("%w: %d bytes, and the limit is %d; send it in parts", ErrTooLarge, size, MaxMessage)
	}
	return err
}

func (c *coder[T]) checkFit() error {
	fitted := new(T)
	c.codec.Copy(fitted, &c.scratch)
	c.codec.Clamp(fitted)
	return c.findMisfit("the message", reflect.ValueOf(&c.scratch).Elem(), reflect.ValueOf(fitted).Elem())
}

// findMisfit reports the first string or slice that is shorter in fitted than in whole,
// or integer that differs.
func (c *coder[T]) findMisfit(name string, whole, fitted reflect.Value) error {
	if !c.clamps && (whole.CanInt() || whole.CanUint()) && !whole.Equal(fitted) {
		return fmt.Errorf("%w: %s is %v, and the nearest that fits is %v; widen its range tag", ErrOutOfRange, name, whole, fitted)
	}
	switch whole.Kind() {
	case reflect.Struct:
		for i := range whole.NumField() {
			if field := whole.Type().Field(i); field.Tag.Get("wire") != "-" {
				if err := c.findMisfit("field "+field.Name, whole.Field(i), fitted.Field(i)); err != nil {
					return err
				}
			}
		}
	case reflect.String, reflect.Slice, reflect.Array:
		if fitted.Len() < whole.Len() {
			return fmt.Errorf("%w: %s has length %d, and only %d fit; shorten it or raise its max tag", ErrTooLarge, name, whole.Len(), fitted.Len())
		}
		for i := 0; whole.Kind() != reflect.String && i < whole.Len(); i++ {
			if err := c.findMisfit(name, whole.Index(i), fitted.Index(i)); err != nil {
				return err
			}
		}
	}
	return nil
}

// decode returns a message that shares no storage with any other, for the game to keep.
func (c *coder[T]) decode(r *wire.Reader) (T, error) {
	err := c.codec.Decode(r, &c.scratch)
	message := c.scratch
	c.scratch = *new(T)
	return message, err
}

// unshared returns *value with slices of its own. scratch must be zero, and is left so.
func unshared[T any](codec *wire.Codec[T], value, scratch *T) T {
	if len(codec.Schema().Blobs()) == 0 {
		return *value
	}
	codec.Copy(scratch, value)
	copied := *scratch
	*scratch = *new(T)
	return copied
}
