package replay

import (
	"fmt"
	"iter"

	"github.com/tickwire/tickwire/internal/frameinput"
	"github.com/tickwire/tickwire/wire"
)

// InputSchema is the name of the input's schema in a KindRollback header.
const InputSchema = "input"

const (
	// maxInputBytes is the most that a rollback session allows.
	maxInputBytes = 32 << 10
	// maxFields is for all players together: a session's eight, with an input of single bits.
	maxFields = 8 * 8 * maxInputBytes
)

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
	if r.header.Kind != KindRollback || schema == nil || r.header.Players > frameinput.MaxPlayers {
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
		present = frameinput.ReadPresent(&bits, present, len(rows))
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
