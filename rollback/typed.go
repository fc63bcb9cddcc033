package rollback

import (
	"cmp"
	"errors"
	"reflect"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/wire"
)

// This file has all that knows the game's types. It casts, and forwards to code that does not.

// Session is one node's part in a match. Use it from one goroutine.
type Session[S, I any] struct{ session }

// New returns a session that waits to be connected. It refuses a state that it
// could not save, and names the field.
func New[S, I any](game Game[S, I], config Config) (*Session[S, I], error) {
	rules, err := compile(game)
	if err != nil {
		return nil, err
	}
	s := new(Session[S, I])
	if err := s.init(rules, config); err != nil {
		return nil, err
	}
	return s, nil
}

// Update takes the present input of each local player, talks to the peers, and runs
// the frames that are due, which may be none or several. Call it once for each frame
// drawn, at any rate. It returns Err, or ErrTooManyOrders.
//
// Waiting orders share a frame if they are in the same slice, fit its max, and came with equal
// other fields. The rest take a frame each. An idle player's orders run when they are back, and a
// player who leaves loses those that had not run. A node takes none while Player(0) is -1. Past
// about 1 KB of orders in a round trip, the game starts to wait for them.
func (s *Session[S, I]) Update(inputs ...I) error {
	for i := range min(len(inputs), len(s.local)) {
		*(*I)(s.local[i].sample) = inputs[i]
	}
	return s.update(len(inputs))
}

// State returns the newest state, which may rest on guesses. It is the zero value
// until the match starts. Do not change it, or keep it past the next Update.
func (s *Session[S, I]) State() *S { return s.timeline.state.(*S) }

// View returns what to draw at this moment: the state a fraction, from 0 to 1, of the
// way from previous to current. In lockstep, the first call makes the session start
// keeping the previous state.
func (s *Session[S, I]) View() (previous, current *S, fraction float64) {
	return s.timeline.previous().(*S), s.State(), s.pacer.fraction(s.timeline.interval)
}

// OnConfirm adds a handler for each frame, once and in order, when it is confirmed. It gets
// the hash of the state after that frame. State may be in mid-rollback at the time. A node
// that loads another's state goes on from that state's frame, which may be an earlier one.
func (s *Session[S, I]) OnConfirm(handle func(frame *Frame[I], hash uint64)) {
	frame := new(Frame[I])
	s.hooks.confirm = append(s.hooks.confirm, func(args *frameArgs, hash uint64) {
		frame.load(s.timeline.inputs, args)
		handle(frame, hash)
	})
}

// Playback simulates a recording again, and checks it against the hashes and states
// that were recorded.
type Playback[S, I any] struct{ playback }

// NewPlayback returns a Playback at the start of a recording of game.
func NewPlayback[S, I any](game Game[S, I], recording *replay.Reader) (*Playback[S, I], error) {
	rules, err := compile(game)
	if err != nil {
		return nil, err
	}
	p := &Playback[S, I]{playback{rules: rules, reader: recording}}
	if err := p.open(); err != nil {
		return nil, err
	}
	return p, nil
}

// State returns the state before the next frame. Do not change it.
func (p *Playback[S, I]) State() *S { return p.state.(*S) }

// Verify plays a whole recording. It returns how many frames passed and the hash of
// the state that they led to, with any error that stopped it. A *Desync names the fields
// that differ at the next recorded state, if there is one.
func Verify[S, I any](game Game[S, I], recording *replay.Reader) (frames, hash uint64, err error) {
	p, err := NewPlayback(game, recording)
	if err != nil {
		return 0, 0, err
	}
	return p.verify()
}

// SyncConfig sets up SyncTest. The zero value plays random inputs for 2 players.
type SyncConfig[S, I any] struct {
	Match
	// Frames is how many to play. The default is 3,600.
	Frames int
	// Depth is how far back each rollback goes. The default is 8.
	Depth int
	// Input, if set, returns a player's input for a frame, as a bot or a script would.
	Input func(state *S, player int, frame uint64) I
}

// SyncTest plays a game on one machine, and after every frame goes back and runs the
// last few again. It returns a *Desync for the first frame that comes out differently,
// as one does if the step uses anything outside the state, or if the state's own
// methods leave something out. It cannot see what differs only between processors.
func SyncTest[S, I any](game Game[S, I], config SyncConfig[S, I]) error {
	rules, err := compile(game)
	if err != nil {
		return err
	}
	test := syncTest{rules: rules, match: config.Match}
	test.match.Players = cmp.Or(config.Players, 2)
	if config.Input != nil {
		test.input = func(state any, player int, frame uint64) value {
			return value(new(config.Input(state.(*S), player, frame)))
		}
	}
	return test.play(cmp.Or(config.Frames, 3600), cmp.Or(config.Depth, 8))
}

// Hash returns the hash that sessions and replays give a state. It is the same on
// every processor. It inspects the type on each call; OnConfirm's hashes are free.
func Hash[S any](state *S) (uint64, error) {
	states, err := statesOf[S]()
	if err != nil {
		return 0, err
	}
	encoded, err := states.encode(nil, state)
	return hashOf(encoded), err
}

func compile[S, I any](game Game[S, I]) (*rules, error) {
	if game.Step == nil {
		return nil, errors.New("rollback: Game.Step is not set")
	}
	states, err := statesOf[S]()
	if err != nil {
		return nil, err
	}
	r := &rules{name: game.Name, tickRate: game.TickRate, lockstep: game.Lockstep, maxStall: game.MaxStall, states: states}
	r.initial = func(match Match) any {
		state := new(S)
		states.settle(state)
		if game.Init != nil {
			game.Init(state, match)
			states.settle(state)
		}
		return state
	}
	frame := new(Frame[I])
	r.run = func(state any, args *frameArgs) {
		frame.load(r.inputs, args)
		game.Step(state.(*S), frame)
		states.settle(state)
		args.emitted, args.dropped = frame.emitted, frame.dropped
	}
	if game.Predict != nil {
		r.predict = func(guess value, state any, player int) { game.Predict((*I)(guess), state.(*S), player) }
	}
	r.newBridge = func(config bridge.Config) (lagBridge, error) {
		codec, _ := wire.Compile[I](inputLimits...) // it has compiled before
		controls, _ := bridge.ControlsOf(codec)
		controls.Lengthen = game.Lengthen
		typed, err := bridge.NewFunc(config, controls)
		return typedBridge[I]{typed}, err
	}
	return r, r.complete(reflect.TypeFor[I]())
}

func statesOf[S any]() (*stateCodec, error) {
	type copier interface{ CopyFrom(src *S) }
	c, err := newStateCodec(reflect.TypeFor[S]())
	if err != nil {
		return nil, err
	}
	if c.layout != nil {
		c.assign = func(dst, src any) { *dst.(*S) = *src.(*S) }
	} else if _, ok := any((*S)(nil)).(copier); ok {
		c.assign = func(dst, src any) { dst.(copier).CopyFrom(src.(*S)) }
	}
	return c, nil
}

// load copies a frame's inputs, which the game may then spoil.
func (f *Frame[I]) load(codec *inputCodec, args *frameArgs) {
	if cap(f.Inputs) < len(args.inputs) {
		f.Inputs = make([]I, len(args.inputs))
	}
	f.Number, f.Absent = args.number, args.absent
	f.Inputs, f.emitted = f.Inputs[:len(args.inputs)], f.emitted[:0]
	for player, input := range args.inputs {
		codec.Copy(value(&f.Inputs[player]), input)
	}
}

type typedBridge[I any] struct{ *bridge.Bridge[I] }

func (b typedBridge[I]) hold(poll value)       { b.Hold((*I)(poll)) }
func (b typedBridge[I]) next(poll value) value { return value(b.Next((*I)(poll))) }
