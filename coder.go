package tickwire

import (
	"cmp"
	"fmt"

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
	// log hears of each value that the server clamps. It is nil on a client.
	log *clampLog
	// names has the IDs in the last message that the server wrote.
	names []uint64
}

// encode replaces what w holds with a message.
func (c *coder[T]) encode(w *wire.Writer, message T, clamped *uint64) error {
	w.Reset()
	return c.append(w, message, clamped)
}

// append writes a message. It counts the values that it clamps.
func (c *coder[T]) append(w *wire.Writer, message T, clamped *uint64) (err error) {
	c.scratch = message
	start := w.Len()
	if n := c.codec.Encode(w, &c.scratch); n > 0 {
		*clamped += uint64(n)
		err = c.checkFit()
	}
	if c.names = c.names[:0]; c.log != nil && c.log.decl.namesEntities {
		c.names = c.codec.AppendHeld(c.names, &c.scratch, idType, false)
	}
	c.scratch = *new(T)
	if size := (w.Len() - start + 7) / 8; err == nil && size > MaxMessage {
		err = fmt.Errorf("%w: %d bytes, and the limit is %d; send it in parts", ErrTooLarge, size, MaxMessage)
	}
	return err
}

func (c *coder[T]) checkFit() (err error) {
	fitted := new(T)
	c.codec.Copy(fitted, &c.scratch)
	c.codec.ClampEach(fitted, func(m wire.Misfit) {
		refusal := refuseMisfit(m)
		onServer := c.log != nil
		tolerated := c.clamps || onServer && m.Problem == wire.NotFinite
		switch {
		case refusal != nil && !tolerated:
			err = cmp.Or(err, refusal)
		case onServer:
			c.log.note(m)
		}
	})
	return err
}

// refuseMisfit returns nil for a float outside its range, since the nearest will do. The
// nearest integer would name another card or item, and half a string is another string.
func refuseMisfit(m wire.Misfit) error {
	switch m.Problem {
	case wire.OverMax, wire.OverLimit:
		return fmt.Errorf("%w: %v", ErrTooLarge, m)
	case wire.IntegerOutOfRange, wire.NotFinite:
		return fmt.Errorf("%w: %v", ErrOutOfRange, m)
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
