// Package frameinput codes the inputs of one frame of a rollback match, for recordings
// and for spectators.
package frameinput

import "github.com/tickwire/tickwire/wire"

// MaxPlayers is the most that a record can hold.
const MaxPlayers = 64

// Coder writes and reads the records of a rollback match's recording: who was
// present on a frame, and how each one's input differs from the frame before.
type Coder[I any] struct {
	// Inputs holds each player's input on the last frame coded. It is zero for a
	// player who was absent.
	Inputs []I
	// Present has a bit for each player who was present on that frame.
	Present uint64

	codec *wire.Codec[I]
	zero  I
}

// NewCoder returns a coder for up to 64 players.
func NewCoder[I any](codec *wire.Codec[I], players int) *Coder[I] {
	return &Coder[I]{Inputs: make([]I, min(max(players, 0), MaxPlayers)), codec: codec}
}

// Reset forgets the frame before. Both sides do so at each frame with a State.
func (c *Coder[I]) Reset() {
	c.Present = 0
	for player := range c.Inputs {
		c.codec.Copy(&c.Inputs[player], &c.zero)
	}
}

// Encode writes one frame. inputs has an element for each player.
func (c *Coder[I]) Encode(w *wire.Writer, inputs []I, present uint64) {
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
func (c *Coder[I]) Decode(r *wire.Reader) error {
	c.Present = ReadPresent(r, c.Present, len(c.Inputs))
	for player := range c.Inputs {
		if input := &c.Inputs[player]; c.Present>>player&1 == 0 {
			c.codec.Copy(input, &c.zero)
		} else if err := c.codec.DecodeDelta(r, input, input); err != nil {
			return err
		}
	}
	return r.Err()
}

// ReadPresent reads who was present on a frame, which starts its record.
func ReadPresent(r *wire.Reader, before uint64, players int) uint64 {
	if r.ReadBool() {
		return r.ReadBits(players)
	}
	return before
}
