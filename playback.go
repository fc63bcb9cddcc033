package tickwire

import (
	"errors"
	"io"
	"time"

	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/replay"
)

// ErrDiverged means that a playback did not reproduce its recording.
var ErrDiverged = world.ErrDiverged

// Playback runs a recorded match again, with no network. Make a room from its Config
// with the code that made the recorded one, then Step or Verify that room.
// It needs the build of the recorded server, whatever its clients had. Jobs and saves do not run
// again.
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
// TickRate, ViewRadius, Policy, Saving and Meta.
func (p *Playback) Config() RoomConfig { return playbackConfig(p.core) }

func playbackConfig(p *world.Playback) RoomConfig {
	recorded, meta := p.Config()
	return RoomConfig{
		TickRate: recorded.TickRate, FirstTick: recorded.FirstTick, ViewRadius: recorded.ViewRadius,
		Policy: recorded.Policy, Saving: recorded.Saving, Meta: meta, playback: p,
	}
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

// Seek moves to a time in the recording, in either direction, and returns the room as it was then. If
// the recorded room had RoomConfig.Saving, that simulates at most 10 s. Otherwise it simulates all
// that lies between, and to go back starts from the beginning in a room from newRoom. Past the end it
// returns io.EOF. The recording's source must be an io.Seeker.
func (p *Playback) Seek(r *Room, to time.Duration, newRoom func(RoomConfig) (*Room, error)) (*Room, error) {
	frame := p.core.FrameAt(to)
	restart, err := p.core.Approach(frame)
	if restart {
		r, err = newRoom(p.Config())
	}
	for err == nil && p.core.Frames < frame {
		err = p.Step(r)
	}
	return r, err
}
