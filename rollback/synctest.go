package rollback

import (
	"bytes"
	"errors"
	"math/rand/v2"

	"github.com/tickwire/tickwire/wire"
)

type syncTest struct {
	*rules
	match   Match
	input   func(state any, player int, frame uint64) value
	past    []pastFrame
	again   any
	scratch []byte
}

type pastFrame struct {
	inputs        []value
	saved         any
	before, after []byte
}

func (t *syncTest) at(frame int) *pastFrame { return &t.past[frame%len(t.past)] }

func (t *syncTest) play(frames, depth int) error {
	if err := errors.Join(within("Players", t.match.Players, 1, MaxPlayers), within("Depth", depth, 1, MaxWindow)); err != nil {
		return err
	}
	if t.input == nil {
		t.input = randomInputs(t.inputs, t.match)
	}
	for range depth {
		t.past = append(t.past, pastFrame{saved: t.states.new(), inputs: make([]value, t.match.Players)})
	}
	t.again = t.states.new()
	state := t.initial(t.match)
	for frame := range frames {
		inputs := t.at(frame).inputs
		for player := range inputs {
			inputs[player] = t.inputs.New()
			t.inputs.asReceived(inputs[player], t.input(state, player, uint64(frame)))
		}
		if err := t.runFirst(state, frame); err != nil {
			return err
		}
		if err := t.rerun(max(frame+1-depth, 0), frame); err != nil {
			return err
		}
	}
	return nil
}

func (t *syncTest) step(state any, frame int, into []byte) ([]byte, error) {
	t.run(state, &frameArgs{number: uint64(frame), inputs: t.at(frame).inputs})
	return t.states.encode(into[:0], state)
}

func (t *syncTest) runFirst(state any, frame int) (err error) {
	past := t.at(frame)
	if past.before, err = t.states.encode(past.before[:0], state); err != nil {
		return err
	}
	if err = t.states.copy(past.saved, state); err == nil {
		past.after, err = t.step(state, frame, past.after)
	}
	return err
}

// rerun loads in turn as a rollback does, and as a spectator does.
func (t *syncTest) rerun(first, last int) (err error) {
	state := t.again
	if last%2 == 0 {
		err = t.states.copy(state, t.at(first).saved)
	} else {
		state = t.states.new()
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
func randomInputs(codec *inputCodec, match Match) func(any, int, uint64) value {
	random := rand.New(rand.NewPCG(match.Seed, 0))
	held, noise := make([]value, match.Players), make([]byte, codec.Schema().MaxBits()/8+1)
	for player := range held {
		held[player] = codec.New()
	}
	return func(_ any, player int, _ uint64) value {
		if codec.repeat(held[player], held[player]); random.IntN(6) == 0 {
			for i := range noise {
				noise[i] = byte(random.Uint32())
			}
			var r wire.Reader
			if r.Reset(noise); codec.Decode(&r, held[player]) != nil {
				codec.Copy(held[player], codec.zero)
			}
		}
		return held[player]
	}
}
