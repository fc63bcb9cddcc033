package rollback

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/tickwire/tickwire/internal/frameinput"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/wire"
)

// playback is a Playback without the game's types.
type playback struct {
	rules  *rules
	reader *replay.Reader
	coder  *frameinput.Coder
	bits   wire.Reader
	args   frameArgs

	state   any
	encoded []byte
	frame   uint64
	checked uint64 // the state before this frame is known to be right
	// The next frame is read ahead, for the state that may come with it.
	next replay.Frame
	err  error
}

func (p *playback) open() error {
	rules, header := p.rules, p.reader.Header()
	switch recorded := header.Schemas[replay.InputSchema]; {
	case header.Kind != replay.KindRollback || header.Game != rules.name:
		return fmt.Errorf("%w: this is a %q recording of %q, not a rollback session of %q",
			ErrVersionMismatch, header.Kind, header.Game, rules.name)
	case recorded == nil || recorded.Hash() != rules.inputs.Schema().Hash():
		return fmt.Errorf("%w: the input type %v has changed since the recording", ErrVersionMismatch, rules.inputs.Type())
	case header.Players < 1 || header.Players > MaxPlayers:
		return fmt.Errorf("%w: it claims %d players", replay.ErrDamaged, header.Players)
	}
	// A stored match may hold infinities, which a session turns into zero.
	asRecorded, err := schema.Compile(rules.inputs.Type(), wire.Limit(wire.DefaultMax))
	if err != nil {
		return err
	}
	if _, err := p.reader.SeekFrame(0); err != nil {
		return err
	}
	p.coder = frameinput.NewCoder(asRecorded, header.Players)
	p.start(header.FirstFrame)
	if p.err != nil && !errors.Is(p.err, io.EOF) {
		return p.err
	}
	return nil
}

func (p *playback) start(frame uint64) {
	header := p.reader.Header()
	p.state, p.frame = p.rules.initial(Match{header.Seed, header.Players, header.Setup}), frame
	p.checked = frame
	p.coder.Reset()
	if p.err = p.encode(); p.err == nil {
		p.err = p.readAhead(true)
	}
}

func (p *playback) encode() (err error) {
	p.encoded, err = p.rules.states.encode(p.encoded[:0], p.state)
	return err
}

func (p *playback) readAhead(load bool) (err error) {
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

func (p *playback) desync(fields []wire.Difference) *Desync {
	last := p.frame - 1
	return &Desync{Frame: last, Unchecked: last - min(p.checked, last), Compared: last, Player: -1, Fields: fields, recorded: true}
}

// Step runs one frame. It returns io.EOF after the last, a *Desync if the game did not
// do what it did when recorded, and replay.ErrDamaged on reaching damage.
func (p *playback) Step() error {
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
func (p *playback) explain(d *Desync) {
	for p.next.State == nil && p.next.Record != nil && p.run() == nil {
		if later, ok := errors.AsType[*Desync](p.readAhead(false)); ok {
			d.Fields, d.Compared = later.Fields, later.Compared
		}
	}
}

func (p *playback) run() error {
	if p.bits.Reset(p.next.Record); p.coder.Decode(&p.bits) != nil {
		p.err = fmt.Errorf("%w at frame %d: %w", replay.ErrDamaged, p.frame, p.bits.Err())
		return p.err
	}
	p.args = frameArgs{number: p.frame, inputs: p.coder.Inputs, absent: ^p.coder.Present & (1<<len(p.coder.Inputs) - 1)}
	p.rules.run(p.state, &p.args)
	p.frame++
	p.err = p.encode()
	return p.err
}

// SeekFrame moves to the state before a frame, by way of the last recorded state. For a
// frame before the recording it moves to the start, and for one after it, to the end with
// an error that wraps io.EOF.
func (p *playback) SeekFrame(frame uint64) error {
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

// Frame returns the number of the next frame.
func (p *playback) Frame() uint64 { return p.frame }

// Hash returns the hash of State.
func (p *playback) Hash() uint64 { return hashOf(p.encoded) }

// Effects returns what the last Step emitted, without IDs, and nothing after a seek. It
// is valid until the next Step.
func (p *playback) Effects() []Effect { return p.args.emitted }

func (p *playback) verify() (frames, hash uint64, err error) {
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
