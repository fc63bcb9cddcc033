package tickwire

import (
	"errors"
	"io"

	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/replay"
)

// ErrDiverged means that a playback did not reproduce its recording.
var ErrDiverged = world.ErrDiverged

// Playback runs a recorded match again, with no network. Make a room from its Config
// with the code that made the recorded one, then Step or Verify that room.
type Playback struct{ core *world.Playback }

// NewPlayback starts on a recording that was made through [RoomConfig].Record.
func NewPlayback(file *replay.Reader) (*Playback, error) {
	core, err := world.NewPlayback(file)
	if err != nil {
		return nil, err
	}
	return &Playback{core}, nil
}

// Config returns the config for the room to play back in, with the recorded seeds,
// tick rate, policy and Meta.
func (p *Playback) Config() RoomConfig {
	recorded, meta := p.core.Config()
	return RoomConfig{TickRate: recorded.TickRate, FirstTick: recorded.FirstTick, Policy: recorded.Policy, Saving: recorded.Saving, Meta: meta, playback: p.core}
}

// Step runs the next recorded tick, or a moment between ticks, and checks the state's
// hash. It returns io.EOF after the last.
func (p *Playback) Step(r *Room) error { return p.core.Step(r.core.World) }

// Verify steps to the end of the recording, and returns the first error.
func (p *Playback) Verify(r *Room) error {
	for {
		if err := p.Step(r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
