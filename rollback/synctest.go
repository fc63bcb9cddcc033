package rollback

import (
	"bytes"
	"cmp"
	"errors"
	"math/rand/v2"

	"github.com/tickwire/tickwire/wire"
)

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
	r, err := compile(game)
	if err != nil {
		return err
	}
	config.Players, config.Frames, config.Depth = cmp.Or(config.Players, 2), cmp.Or(config.Frames, 3600), cmp.Or(config.Depth, 8)
	if err := errors.Join(within("Players", config.Players, 1, MaxPlayers), within("Depth", config.Depth, 1, MaxWindow)); err != nil {
		return err
	}
	if config.Input == nil {
		config.Input = randomInputs[S](r.inputs, config.Match)
	}
	test := syncTest[S, I]{rules: r, past: make([]pastFrame[S, I], config.Depth)}
	state := r.initial(config.Match)
	for frame := range config.Frames {
		past := test.at(frame)
		past.inputs = make([]I, config.Players)
		for player := range past.inputs {
			r.inputs.asReceived(&past.inputs[player], new(config.Input(state, player, uint64(frame))))
		}
		if err := test.run(state, frame); err != nil {
			return err
		}
		if err := test.rerun(max(frame+1-config.Depth, 0), frame); err != nil {
			return err
		}
	}
	return nil
}

type syncTest[S, I any] struct {
	*rules[S, I]
	past    []pastFrame[S, I]
	again   S
	scratch []byte
}

type pastFrame[S, I any] struct {
	inputs        []I
	saved         S
	before, after []byte
}

func (t *syncTest[S, I]) at(frame int) *pastFrame[S, I] { return &t.past[frame%len(t.past)] }

func (t *syncTest[S, I]) step(state *S, frame int, into []byte) ([]byte, error) {
	args := Frame[I]{Number: uint64(frame), Inputs: make([]I, len(t.at(frame).inputs))}
	for player := range args.Inputs {
		t.inputs.Copy(&args.Inputs[player], &t.at(frame).inputs[player])
	}
	t.Step(state, &args)
	return t.states.encode(into[:0], state)
}

func (t *syncTest[S, I]) run(state *S, frame int) (err error) {
	past := t.at(frame)
	if past.before, err = t.states.encode(past.before[:0], state); err != nil {
		return err
	}
	if err = t.states.copy(&past.saved, state); err == nil {
		past.after, err = t.step(state, frame, past.after)
	}
	return err
}

// rerun loads in turn as a rollback does, and as a spectator does.
func (t *syncTest[S, I]) rerun(first, last int) (err error) {
	state := &t.again
	if last%2 == 0 {
		err = t.states.copy(state, &t.at(first).saved)
	} else {
		state = new(S)
		err = t.states.decode(state, t.at(first).before)
	}
	for frame := first; frame <= last && err == nil; frame++ {
		want := t.at(frame).after
		if t.scratch, err = t.step(state, frame, t.scratch); err == nil && !bytes.Equal(t.scratch, want) {
			return &Desync{Frame: uint64(frame), Compared: uint64(frame), Player: -1, Fields: t.states.compare(t.scratch, want)}
		}
	}
	return err
}

// randomInputs decodes noise, and holds each input for a few frames as a hand would.
func randomInputs[S, I any](codec *inputCodec[I], match Match) func(*S, int, uint64) I {
	random := rand.New(rand.NewPCG(match.Seed, 0))
	held, noise := make([]I, match.Players), make([]byte, codec.Schema().MaxBits()/8+1)
	return func(_ *S, player int, _ uint64) I {
		if codec.repeat(&held[player], &held[player]); random.IntN(6) == 0 {
			for i := range noise {
				noise[i] = byte(random.Uint32())
			}
			var r wire.Reader
			if r.Reset(noise); codec.Decode(&r, &held[player]) != nil {
				codec.Copy(&held[player], &codec.zero)
			}
		}
		return held[player]
	}
}
