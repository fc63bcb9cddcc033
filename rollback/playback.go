package rollback

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/tickwire/tickwire/internal/frameinput"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/wire"
)

// Playback simulates a recording again, and checks it against the hashes and states
// that were recorded.
type Playback[S, I any] struct {
	rules  *rules[S, I]
	reader *replay.Reader
	coder  *frameinput.Coder[I]
	bits   wire.Reader
	args   Frame[I]

	state   *S
	encoded []byte
	frame   uint64
	checked uint64 // the state before this frame is known to be right
	// The next frame is read ahead, for the state that may come with it.
	next replay.Frame
	err  error
}

// NewPlayback returns a Playback at the start of a recording of game.
func NewPlayback[S, I any](game Game[S, I], recording *replay.Reader) (*Playback[S, I], error) {
	rules, err := compile(game)
	if err != nil {
		return nil, err
	}
	header := recording.Header()
	switch schema := header.Schemas[replay.InputSchema]; {
	case header.Kind != replay.KindRollback || header.Game != game.Name:
		return nil, fmt.Errorf("%w: this is a %q recording of %q, not a rollback session of %q",
			ErrVersionMismatch, header.Kind, header.Game, game.Name)
	case schema == nil || schema.Hash() != rules.inputs.Schema().Hash():
		return nil, fmt.Errorf("%w: the input type %T has changed since the recording", ErrVersionMismatch, rules.inputs.zero)
	case header.Players < 1 || header.Players > MaxPlayers:
		return nil, fmt.Errorf("%w: it claims %d players", replay.ErrDamaged, header.Players)
	}
	// A stored match may hold infinities, which a session turns into zero.
	asRecorded, err := wire.Compile[I](wire.Limit(wire.DefaultMax))
	if err != nil {
		return nil, err
	}
	p := &Playback[S, I]{rules: rules, reader: recording, coder: frameinput.NewCoder(asRecorded, header.Players)}
	p.args.Inputs = make([]I, header.Players)
	p.start(header.FirstFrame)
	if p.err != nil && !errors.Is(p.err, io.EOF) {
		return nil, p.err
	}
	return p, nil
}

func (p *Playback[S, I]) start(frame uint64) {
	header := p.reader.Header()
	p.state, p.frame = p.rules.initial(Match{header.Seed, header.Players, header.Setup}), frame
	p.checked = frame
	p.coder.Reset()
	if p.err = p.encode(); p.err == nil {
		p.err = p.readAhead(true)
	}
}

func (p *Playback[S, I]) encode() (err error) {
	p.encoded, err = p.rules.states.encode(p.encoded[:0], p.state)
	return err
}

func (p *Playback[S, I]) readAhead(load bool) (err error) {
	if p.next, err = p.reader.Next(); err != nil || p.next.State == nil {
		return err
	}
	p.coder.Reset()
	if !load && !p.next.Jump {
		if !bytes.Equal(p.encoded, p.next.State) {
			return p.desync(p.rules.states.compare(p.encoded, p.next.State))
		}
		p.checked = p.frame
		return nil
	}
	if err := p.rules.states.decode(p.state, p.next.State); err != nil {
		return fmt.Errorf("%w: the recorded state does not load: %w", ErrVersionMismatch, err)
	}
	p.frame, p.checked = p.next.Number, p.next.Number
	return p.encode()
}

func (p *Playback[S, I]) desync(fields []wire.Difference) *Desync {
	last := p.frame - 1
	return &Desync{Frame: last, Unchecked: last - min(p.checked, last), Compared: last, Player: -1, Fields: fields, recorded: true}
}

// Step runs one frame. It returns io.EOF after the last, a *Desync if the game did not
// do what it did when recorded, and replay.ErrDamaged on reaching damage.
func (p *Playback[S, I]) Step() error {
	if p.err != nil {
		return p.err
	}
	if err := p.run(); err != nil {
		return err
	}
	var differs *Desync
	if p.next.Hashed && p.next.Hash != p.Hash() {
		differs = p.desync(nil)
	} else if p.next.Hashed {
		p.checked = p.frame
	}
	// A state that follows at once can name the fields, which a hash cannot.
	p.err = p.readAhead(false)
	if _, named := errors.AsType[*Desync](p.err); named {
		return p.err
	} else if differs != nil {
		p.err = differs
		return p.err
	}
	return nil
}

// explain plays on from a desync to the next recorded state, to name the fields.
func (p *Playback[S, I]) explain(d *Desync) {
	for p.next.State == nil && p.next.Record != nil && p.run() == nil {
		if later, ok := errors.AsType[*Desync](p.readAhead(false)); ok {
			d.Fields, d.Compared = later.Fields, later.Compared
		}
	}
}

func (p *Playback[S, I]) run() error {
	if p.bits.Reset(p.next.Record); p.coder.Decode(&p.bits) != nil {
		p.err = fmt.Errorf("%w at frame %d: %w", replay.ErrDamaged, p.frame, p.bits.Err())
		return p.err
	}
	f := &p.args
	f.Number, f.Inputs, f.emitted = p.frame, f.Inputs[:len(p.coder.Inputs)], f.emitted[:0]
	f.Absent = ^p.coder.Present & (1<<len(f.Inputs) - 1)
	for player := range f.Inputs {
		p.rules.inputs.Copy(&f.Inputs[player], &p.coder.Inputs[player])
	}
	p.rules.Step(p.state, f)
	p.frame++
	p.err = p.encode()
	return p.err
}

// SeekFrame moves to the state before a frame, by way of the last recorded state. For a
// frame before the recording it moves to the start, and for one after it, to the end with
// an error that wraps io.EOF.
func (p *Playback[S, I]) SeekFrame(frame uint64) error {
	at, err := p.reader.SeekFrame(frame)
	if err != nil {
		return err
	}
	for p.start(at); p.frame < frame && err == nil; {
		err = p.Step()
	}
	p.args.emitted = p.args.emitted[:0]
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("rollback: the recording ends at frame %d, before %d: %w", p.frame, frame, err)
	}
	return err
}

// State returns the state before the next frame. Do not change it.
func (p *Playback[S, I]) State() *S { return p.state }

// Frame returns the number of the next frame.
func (p *Playback[S, I]) Frame() uint64 { return p.frame }

// Hash returns the hash of State.
func (p *Playback[S, I]) Hash() uint64 { return hashOf(p.encoded) }

// Effects returns what the last Step emitted, without IDs, and nothing after a seek. It
// is valid until the next Step.
func (p *Playback[S, I]) Effects() []Effect { return p.args.emitted }

// Verify plays a whole recording. It returns how many frames passed and the hash of
// the state that they led to, with any error that stopped it. A *Desync names the fields
// that differ at the next recorded state, if there is one.
func Verify[S, I any](game Game[S, I], recording *replay.Reader) (frames, hash uint64, err error) {
	p, err := NewPlayback(game, recording)
	if err != nil {
		return 0, 0, err
	}
	for hash = p.Hash(); ; frames, hash = frames+1, p.Hash() {
		if err := p.Step(); errors.Is(err, io.EOF) {
			return frames, hash, nil
		} else if err != nil {
			if d, ok := errors.AsType[*Desync](err); ok {
				p.explain(d)
			}
			return frames, hash, err
		}
	}
}
