package replay

import (
	"fmt"
	"iter"

	"github.com/tickwire/tickwire/wire"
)

// InputSchema is the name of the input's schema in a KindRollback header.
const InputSchema = "input"

const (
	maxPlayers = 64
	// maxInputBytes is the most that a rollback session allows.
	maxInputBytes = 32 << 10
	// maxFields is for all players together: a session's eight, with an input of single bits.
	maxFields = 8 * 8 * maxInputBytes
)

// InputCoder writes and reads the records of a KindRollback recording: who was
// present on a frame, and how each one's input differs from the frame before.
type InputCoder[I any] struct {
	// Inputs holds each player's input on the last frame coded. It is zero for a
	// player who was absent.
	Inputs []I
	// Present has a bit for each player who was present on that frame.
	Present uint64

	codec *wire.Codec[I]
	zero  I
}

// NewInputCoder returns a coder for up to 64 players.
func NewInputCoder[I any](codec *wire.Codec[I], players int) *InputCoder[I] {
	return &InputCoder[I]{Inputs: make([]I, min(max(players, 0), maxPlayers)), codec: codec}
}

// Reset forgets the frame before. Both sides do so at each frame with a State.
func (c *InputCoder[I]) Reset() {
	c.Present = 0
	for player := range c.Inputs {
		c.codec.Copy(&c.Inputs[player], &c.zero)
	}
}

// Encode writes one frame. inputs has an element for each player.
func (c *InputCoder[I]) Encode(w *wire.Writer, inputs []I, present uint64) {
	w.WriteBool(present != c.Present)
	if present != c.Present {
		w.WriteBits(present, len(c.Inputs))
	}
	c.Present = present
	for player := range c.Inputs {
		input := &c.zero
		if present>>player&1 == 1 {
			input = &inputs[player]
			c.codec.EncodeDelta(w, &c.Inputs[player], input)
		}
		c.codec.Copy(&c.Inputs[player], input)
	}
}

// Decode reads one frame into Inputs and Present.
func (c *InputCoder[I]) Decode(r *wire.Reader) error {
	c.Present = readPresent(r, c.Present, len(c.Inputs))
	for player := range c.Inputs {
		if input := &c.Inputs[player]; c.Present>>player&1 == 0 {
			c.codec.Copy(input, &c.zero)
		} else if err := c.codec.DecodeDelta(r, input, input); err != nil {
			return err
		}
	}
	return r.Err()
}

func readPresent(r *wire.Reader, before uint64, players int) uint64 {
	if r.ReadBool() {
		return r.ReadBits(players)
	}
	return before
}

// Input is one player's input on one frame, without its Go type.
type Input struct {
	Frame  uint64
	Player int
	// Row follows the header's InputSchema, and is valid until the next Input.
	Row wire.Row
}

// Inputs yields the remaining inputs of any game's KindRollback recording, and
// last any error. An absent player has none.
func (r *Reader) Inputs() iter.Seq2[Input, error] {
	return func(yield func(Input, error) bool) {
		if err := r.eachInput(func(input Input) bool { return yield(input, nil) }); err != nil {
			yield(Input{}, err)
		}
	}
}

func (r *Reader) eachInput(yield func(Input) bool) error {
	schema := r.header.Schemas[InputSchema]
	if r.header.Kind != KindRollback || schema == nil || r.header.Players > maxPlayers {
		return fmt.Errorf("replay: a %q recording has no table of inputs; a %q one does", r.header.Kind, KindRollback)
	}
	if size := schema.MaxBits() / 8; size > maxInputBytes {
		return fmt.Errorf("%w: its inputs take up to %d bytes, and the limit is %d", ErrDamaged, size, maxInputBytes)
	}
	if fields := r.header.Players * (len(schema.Cells()) + len(schema.Blobs())); fields > maxFields {
		return fmt.Errorf("%w: its players' inputs have %d fields in all, and the limit is %d", ErrDamaged, fields, maxFields)
	}
	rows := make([]wire.Row, r.header.Players)
	var bits wire.Reader
	var present uint64
	for frame, err := range r.Frames() {
		if err != nil {
			return err
		}
		if frame.State != nil {
			for player := range rows {
				empty(&rows[player])
			}
			present = 0
		}
		bits.Reset(frame.Record)
		present = readPresent(&bits, present, len(rows))
		for player := range rows {
			if present>>player&1 == 0 {
				empty(&rows[player])
			} else if err := schema.DecodeDelta(&bits, rows[player], &rows[player]); err != nil {
				return fmt.Errorf("%w at frame %d: %w", ErrDamaged, frame.Number, err)
			} else if !yield(Input{frame.Number, player, rows[player]}) {
				return nil
			}
		}
	}
	return nil
}

// empty keeps a row's storage, or a few bits of each frame could make it be allocated anew.
func empty(row *wire.Row) { row.Cells, row.Blobs = row.Cells[:0], row.Blobs[:0] }
