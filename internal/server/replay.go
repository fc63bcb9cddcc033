package server

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/replay"
)

// positionStep is how far a playing replay goes before its clients are told.
const positionStep = 100 * time.Millisecond

// Replay is the drive.Room that shows a recording. Its clients share one position and one speed.
type Replay struct {
	screenCore
	playback *world.Playback
	length   uint64
	// target is the frame of a seek, which is asked for until it starts, and then holds the screen.
	target   uint64
	asked    bool
	playedAt time.Duration
}

// NewReplay returns one at the start of its recording.
func NewReplay(playback *world.Playback, open Opener) (*Replay, error) {
	length, err := playback.Length()
	if err != nil {
		return nil, err
	}
	p := &Replay{playback: playback, length: length, asked: true}
	p.screen = screen{kind: replayScreen, open: open, showsAll: true, control: p.takeWish}
	if err := p.replace(playback); err != nil {
		return nil, err
	}
	if length == 0 {
		return nil, fmt.Errorf("tickwire: the recording has no frame: %w", replay.ErrDamaged)
	}
	p.game, p.log = p.room.Game.Name, p.room.Log
	p.status = proto.Watching{Length: p.room.Duration(length), Speed: 1}
	return p, nil
}

// Game is the recorded one.
func (p *Replay) Game() *proto.Game { return p.room.Game }

func (p *Replay) takeWish(was, is *proto.Wish) {
	if is.Seeks != was.Seeks {
		p.target, p.asked = min(p.playback.FrameAt(is.Position), p.length), true
	}
	if is.Speeds == was.Speeds {
		return
	}
	p.status.Speed = 0
	if is.Speed > 0 {
		p.status.Speed = min(max(is.Speed, proto.MinSpeed), proto.MaxSpeed)
	}
	p.halt() // until the next tick sets the new pace
}

// Advance implements drive.Room.
func (p *Replay) Advance(now time.Duration) time.Duration {
	elapsed := now - p.playedAt
	p.playedAt = now
	p.listen(now)
	if p.asked {
		p.startSeek()
	}
	if p.held && !p.seek() {
		return now
	}
	next := p.interval()
	if p.watched() && p.status.Speed > 0 {
		next = p.play(p, elapsed, p.status.Speed)
	}
	_, more := p.wait()
	still := !more || !p.watched() || p.status.Speed == 0
	if still {
		p.halt()
	}
	if position := p.room.Duration(p.playback.Frames); still || (position-p.status.Position).Abs() >= positionStep {
		p.status.Position = position
	}
	p.show()
	return now + next
}

// watched reports whether any client is there to miss what would be played.
func (p *Replay) watched() bool {
	for w := range p.room.watchers {
		if w.conn.snapshotTick != 0 {
			return true
		}
	}
	return false
}

func (p *Replay) startSeek() {
	p.asked, p.held, p.status.Problem = false, true, ""
	p.reopenAll()
	restart, err := p.playback.Approach(p.target)
	if restart {
		err = p.replace(p.playback)
	}
	p.note(err)
}

// seek goes some way to the target, and reports whether it is there. A client needs a tick to look at.
func (p *Replay) seek() bool {
	for range p.playback.FrameAt(world.StateEvery) {
		if _, more := p.wait(); !more || p.playback.Frames >= p.target && p.room.Tick != p.room.FirstTick {
			p.held = false
			return true
		}
		p.update(p.run, p.now, 0)
	}
	return false
}

func (p *Replay) wait() (time.Duration, bool) {
	// A room updates on each tick, and at its usual rate between those that are slower.
	return time.Duration(float64(p.room.Interval()) / max(p.room.Scale, 1)), p.playback.Frames < p.length && p.status.Problem == ""
}

func (p *Replay) run() { p.note(p.playback.Step(p.room.World)) }

func (p *Replay) note(err error) {
	if err != nil {
		p.status.Problem = err.Error()
		p.log.Error("the replay cannot go on from here", "err", err)
	}
}

// Done implements drive.Room.
func (p *Replay) Done() bool { return false }

// Stop implements drive.Room.
func (p *Replay) Stop(_ time.Duration, why drive.Goodbye) error {
	p.closeAll(why)
	return nil
}
