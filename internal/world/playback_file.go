package world

import (
	"fmt"
	"math"
	"time"

	"github.com/tickwire/tickwire/internal/cursor"
	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/replay"
)

// This file is a playback's way through its file.

// place is how far it has got.
type place struct {
	file *replay.Reader
	// Frames counts those that have run.
	Frames uint64
	// adrift says that the world is not as those frames left it, so the next state must be loaded.
	adrift bool
	// base is the state that the file holds whole before the frame baseFrame.
	base      *journal.Checkpoint
	baseFrame uint64
}

// FrameAt returns how many frames have run by a time in the recording.
func (p *Playback) FrameAt(t time.Duration) uint64 {
	return uint64(math.Round(max(t.Seconds(), 0) * float64(p.header.TickRate)))
}

// Length counts the frames that can be read. It comes before the first Step.
func (p *Playback) Length() (frames uint64, err error) {
	if _, err := p.file.SeekFrame(math.MaxUint64); err != nil {
		return 0, err
	}
	for frame, err := range p.file.Frames() {
		if err == nil {
			frames = frame.Number
		}
	}
	_, err = p.file.SeekFrame(0)
	return frames, err
}

// Step runs the next recorded update, and checks the hash. It returns io.EOF after the last.
func (p *Playback) Step(w *World) error {
	if err := p.Bind(w); err != nil {
		return err
	}
	frame, err := p.file.Next()
	if err != nil {
		return err
	}
	if frame.State != nil {
		if err := p.takeState(w, frame); err != nil {
			p.adrift = true
			return fmt.Errorf("tickwire: after tick %d: %w", w.Tick, err)
		}
	}
	err = p.run(w, journal.Frame{Data: frame.Record, Hash: frame.Hash, Hashed: frame.Hashed})
	p.Frames, p.adrift = frame.Number, err != nil
	return err
}

func (p *Playback) takeState(w *World, frame replay.Frame) error {
	state, err := p.readState(frame)
	if err == nil && (frame.Jump || p.adrift) {
		return w.Load(state)
	}
	return err
}

func (p *Playback) readState(frame replay.Frame) (*journal.Checkpoint, error) {
	in := cursor.Cursor{Rest: frame.State}
	whole := in.Uvarint() == 0
	state, err := journal.ReadCheckpoint(in.Rest, p.base)
	if err != nil {
		return nil, replay.ErrDamaged
	}
	if whole {
		p.base, p.baseFrame = state, frame.Number
	}
	return state, nil
}

// Approach moves to the nearest place from which Step reaches a frame. It reports whether that
// is the start, from which only a new world can go on.
func (p *Playback) Approach(frame uint64) (restart bool, err error) {
	ahead := frame >= p.Frames && !p.adrift
	if ahead && (!p.setup.Saving || frame-p.Frames <= p.FrameAt(StateEvery)) {
		return false, nil
	}
	from, err := p.file.SeekFrame(frame)
	if err != nil {
		return false, err
	}
	p.Frames, p.adrift = max(from, 1)-1, true
	if from == p.header.FirstFrame {
		p.adrift = false
		clear(p.peers)
		return true, nil
	}
	if err := p.findBase(); err != nil {
		return false, err
	}
	_, err = p.file.SeekFrame(from)
	return false, err
}

// findBase reads the whole state that the next frame's refers to.
func (p *Playback) findBase() error {
	frame, err := p.file.Next()
	if err != nil {
		return err
	}
	in := cursor.Cursor{Rest: frame.State}
	base := in.Uvarint()
	if base == 0 || base == p.baseFrame {
		return nil
	}
	if _, err := p.file.SeekFrame(base); err != nil {
		return err
	}
	if frame, err = p.file.Next(); err == nil {
		_, err = p.readState(frame)
	}
	return err
}
