package rollback

import (
	"fmt"
	"math"
)

const (
	noFrame = math.MaxInt64

	// Confirmed states are kept for desync reports, up to both of these.
	historyFrames = 128
	historyBytes  = 16 << 20
)

// timeline is the simulation: inputs in, states out, and back again when a guess
// was wrong. It knows nothing of peers or clocks.
//
// Frames before confirmed have run with final inputs, and never run again. Frames
// from confirmed up to frame have run on guesses, and the state before each is saved.
type timeline struct {
	*rules
	maxState int
	// onConfirm is told of each frame as it becomes final, after confirmed has moved.
	onConfirm func(frame int64)
	err       error

	tracks                   []track
	origin, confirmed, frame int64
	wrongFrom                int64 // the first frame that ran on a wrong guess, or noFrame

	state         any
	saved         []any
	lastSaved     int64
	wantsPrevious bool

	hashes      [ringSize]uint64 // of the state after each confirmed frame
	history     []encodedState
	keepHistory bool
	latest      *encodedState // the state before the first unconfirmed frame

	effects effects
	args    frameArgs
	decoded value
}

// encodedState is the state before a frame.
type encodedState struct {
	frame int64
	bytes []byte
}

// begin starts again from the state before a frame.
func (t *timeline) begin(state any, frame int64, players int) {
	t.effects.undo(t.confirmed)
	t.effects.finishRollback()
	if len(t.tracks) != players {
		t.tracks, t.args.inputs = make([]track, players), make([]value, players)
		for i := range t.tracks {
			t.tracks[i].ring = newEntries(t.inputs)
		}
	}
	for i := range t.tracks {
		t.tracks[i] = track{ring: t.tracks[i].ring, have: frame}
	}
	t.state, t.origin, t.confirmed, t.frame = state, frame, frame, frame
	t.wrongFrom, t.lastSaved, t.history = noFrame, noFrame, nil
	t.remember(state)
}

func (t *timeline) savedAt(frame int64) any { return t.saved[frame%int64(len(t.saved))] }

func (t *timeline) check(err error) {
	if t.err == nil {
		t.err = err
	}
}

// step runs the next frame, guessing the inputs that are missing.
func (t *timeline) step() {
	if t.wantsPrevious || t.frame >= t.known() {
		t.check(t.states.copy(t.savedAt(t.frame), t.state))
		t.lastSaved = t.frame
	}
	for player := range t.tracks {
		track := &t.tracks[player]
		t.fill(track, t.frame+1)
		if t.frame >= track.have {
			t.guess(track, player)
		}
	}
	t.run(t.state, t.argsOf(t.frame))
	t.effects.note(t.args.emitted)
	t.frame++
	t.confirm()
}

func (t *timeline) guess(track *track, player int) {
	before, e := t.inputs.zero, track.at(t.frame)
	if t.frame > t.origin {
		before = track.at(t.frame - 1).input
	}
	t.inputs.repeat(e.input, before)
	e.present = true
	if t.predict != nil {
		t.predict(e.input, t.state, player)
		t.inputs.Quantize(e.input)
	}
}

// argsOf returns a frame's inputs, until the next call.
func (t *timeline) argsOf(frame int64) *frameArgs {
	f := &t.args
	f.number, f.absent = uint64(frame), 0
	for player := range t.tracks {
		e := t.tracks[player].at(frame)
		f.inputs[player] = e.input
		if !e.present {
			f.absent |= 1 << player
		}
	}
	return f
}

// repair runs again the frames that ran on wrong guesses, and returns how many.
func (t *timeline) repair() (depth int) {
	from, until := t.wrongFrom, t.frame
	if t.wrongFrom = noFrame; from < until {
		t.check(t.states.copy(t.state, t.savedAt(from)))
		t.effects.undo(from)
		for t.frame = from; t.frame < until; {
			t.confirm()
			t.step()
		}
		t.effects.finishRollback()
		depth = int(until - from)
	}
	t.confirm()
	return depth
}

func (t *timeline) confirm() {
	for until := min(t.known(), t.frame); t.confirmed < until && t.err == nil; {
		after := t.state
		if t.confirmed++; t.confirmed < t.frame {
			after = t.savedAt(t.confirmed)
		}
		t.remember(after)
		t.hashes[(t.confirmed-1)%ringSize] = hashOf(t.latest.bytes)
		t.onConfirm(t.confirmed - 1)
	}
	t.effects.forget(t.confirmed)
}

// remember encodes the state before the first unconfirmed frame.
func (t *timeline) remember(state any) {
	if len(t.history) == 0 {
		t.history = make([]encodedState, 1)
	} else if t.keepHistory && len(t.history) == 1 {
		first := t.history[0]
		t.history = make([]encodedState, min(max(historyBytes/(len(first.bytes)+1), 2), historyFrames))
		t.history[first.frame%int64(len(t.history))] = first
	}
	t.latest = &t.history[t.confirmed%int64(len(t.history))]
	encoded, err := t.states.encode(t.latest.bytes[:0], state)
	if len(encoded) > t.maxState {
		err = fmt.Errorf("rollback: the state has grown to %d bytes: raise Config.MaxState from %d", len(encoded), t.maxState)
	}
	t.check(err)
	*t.latest = encodedState{t.confirmed, encoded}
}

// recall returns the state before a confirmed frame, or nil if it is no longer kept.
func (t *timeline) recall(frame int64) *encodedState {
	if held := &t.history[frame%int64(len(t.history))]; held.frame == frame && frame >= t.origin {
		return held
	}
	return nil
}

func (t *timeline) previous() any {
	if t.wantsPrevious = true; t.lastSaved == t.frame-1 {
		return t.savedAt(t.lastSaved)
	}
	return t.state
}
