// Package frameinput codes the inputs of one frame of a rollback match, for recordings
// and for spectators.
package frameinput

import "github.com/tickwire/tickwire/internal/schema"

// MaxPlayers is the most that a record can hold.
const MaxPlayers = 64

// Coder writes and reads the records of a rollback match's recording: who was
// present on a frame, and how each one's input differs from the frame before.
type Coder struct {
	// Inputs holds each player's input on the last frame coded. It is zero for a
	// player who was absent.
	Inputs []schema.Value
	// Present has a bit for each player who was present on that frame.
	Present uint64

	layout *schema.Layout
	zero   schema.Value
}

// NewCoder returns a coder for up to 64 players.
func NewCoder(layout *schema.Layout, players int) *Coder {
	c := &Coder{layout: layout, zero: layout.New()}
	for range min(players, MaxPlayers) {
		c.Inputs = append(c.Inputs, layout.New())
	}
	return c
}

// Reset forgets the frame before. Both sides do so at each frame with a State.
func (c *Coder) Reset() {
	c.Present = 0
	for player := range c.Inputs {
		c.layout.Copy(c.Inputs[player], c.zero)
	}
}

// Encode writes one frame. inputs has an element for each player.
func (c *Coder) Encode(w *schema.Writer, inputs []schema.Value, present uint64) {
	w.WriteBool(present != c.Present)
	if present != c.Present {
		w.WriteBits(present, len(c.Inputs))
	}
	c.Present = present
	for player := range c.Inputs {
		input := c.zero
		if present>>player&1 == 1 {
			input = inputs[player]
			c.layout.EncodeDelta(w, c.Inputs[player], input)
		}
		c.layout.Copy(c.Inputs[player], input)
	}
}

// Decode reads one frame into Inputs and Present.
func (c *Coder) Decode(r *schema.Reader) error {
	c.Present = ReadPresent(r, c.Present, len(c.Inputs))
	for player := range c.Inputs {
		if input := c.Inputs[player]; c.Present>>player&1 == 0 {
			c.layout.Copy(input, c.zero)
		} else if err := c.layout.DecodeDelta(r, input, input); err != nil {
			return err
		}
	}
	return r.Err()
}

// ReadPresent reads who was present on a frame, which starts its record.
func ReadPresent(r *schema.Reader, before uint64, players int) uint64 {
	if r.ReadBool() {
		return r.ReadBits(players)
	}
	return before
}
