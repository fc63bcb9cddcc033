package rollback

import (
	"errors"
	"io"

	"github.com/tickwire/tickwire/internal/frameinput"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/wire"
)

const (
	secondsPerState = 10
	hashesPerSecond = 4
)

// recorder writes agreed frames, so that a recording holds only what every player ran. It stays one frame behind, so that the last one
// can be given its hash.
type recorder struct {
	writer *replay.Writer
	coder  *frameinput.Coder
	done   bool
	ahead  bool // of a node that has loaded an older state
	err    error

	next     int64        // the first frame that is not recorded
	keyframe encodedState // the latest state to record, when its frame is reached

	bits    wire.Writer
	hash    uint64
	waiting bool
}

// recordFrom starts the recording at the timeline's origin, or moves it there.
func (s *session) recordFrom() {
	r, t := &s.recorder, &s.timeline
	r.next = t.origin
	r.keyframe.frame = 0
	switch {
	case s.config.Record == nil || r.done:
		return
	case r.writer == nil:
		r.coder = frameinput.NewCoder(t.inputs.Layout, s.match.Players)
		r.writer, r.err = replay.NewWriter(s.config.Record, replay.Header{
			Kind: replay.KindRollback, Game: t.name, Seed: s.match.Seed, TickRate: t.tickRate, Players: s.match.Players,
			Setup: s.match.Setup, FirstFrame: uint64(t.origin), Meta: s.config.Meta,
			Schemas: map[string]*wire.Schema{replay.InputSchema: t.inputs.Schema()},
		})
		if r.done = r.err != nil; !r.done {
			r.check(r.writer.State(t.latest.bytes))
		}
		r.coder.Reset()
	default:
		r.flush(true)
		r.jump(t.origin, t.latest.bytes)
	}
}

// recordConfirmed keeps what the rings will not, of a frame that has just been confirmed.
func (s *session) recordConfirmed() {
	r, t := &s.recorder, &s.timeline
	switch {
	case r.writer == nil || r.done:
	case r.ahead:
		r.jump(t.confirmed, t.latest.bytes)
		r.next = t.confirmed
	case t.confirmed%int64(secondsPerState*t.tickRate) == 0:
		s.recordUntil(r.keyframe.frame)
		r.keyframe = encodedState{t.confirmed, append(r.keyframe.bytes[:0], t.latest.bytes...)}
		fallthrough
	default:
		s.recordUntil(t.oldest())
	}
}

func (s *session) recordUntil(until int64) {
	r, t := &s.recorder, &s.timeline
	for r.writer != nil && !r.done && r.next < min(until, t.confirmed) {
		frame := t.argsOf(r.next)
		r.flush(frame.number%uint64(max(t.tickRate/hashesPerSecond, 1)) == 0)
		r.bits.Reset()
		r.coder.Encode(&r.bits, frame.inputs, frame.present())
		r.hash = t.hashes[r.next%ringSize]
		r.waiting = true
		r.next++
		if r.next == r.keyframe.frame {
			r.flush(true)
			r.check(r.writer.State(r.keyframe.bytes))
			r.coder.Reset()
		}
	}
}

// jump goes on from the state before a frame, unless the file is already past it.
func (r *recorder) jump(frame int64, state []byte) {
	if r.ahead = uint64(frame) < r.writer.NextFrame(); !r.ahead {
		r.check(r.writer.Jump(uint64(frame), state))
		r.coder.Reset()
	}
}

func (r *recorder) flush(hashed bool) {
	switch {
	case !r.waiting:
	case hashed:
		r.check(r.writer.HashedFrame(r.bits.Bytes(), r.hash))
	default:
		r.check(r.writer.Frame(r.bits.Bytes()))
	}
	r.waiting = false
}

func (r *recorder) check(err error) {
	if err != nil && !r.done {
		r.err, r.done = err, true
		_ = r.writer.Close()
	}
}

// close also closes the destination, even if the match never started.
func (r *recorder) close(destination io.Writer) {
	if r.writer != nil && !r.done {
		r.flush(true)
		r.check(r.writer.Close())
	}
	if closer, ok := destination.(io.Closer); ok {
		r.err = errors.Join(r.err, closer.Close())
	}
	r.done = true
}
