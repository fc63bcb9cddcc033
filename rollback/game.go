// Package rollback runs one deterministic game on every peer, and sends only
// inputs between them.
//
// A [Game] is a state type, an input type and a step function. A [Session] guesses
// the inputs that have not arrived, and when a guess was wrong it loads the frame
// before and simulates forward again. With Game.Lockstep it guesses nothing and
// waits for them. Package host/peer connects a session to real peers, and
// package sim to simulated ones.
//
// A session has no goroutine of its own. All of the game's code, callbacks too,
// runs inside [Session.Update].
package rollback

import "time"

// Game is what all peers must have alike.
//
// S is the whole state. If it is flat (numbers, bools, arrays and structs of those), or
// package wire could send it, as with strings, slices and maps, it is saved and hashed for you.
// Otherwise *S needs MarshalBinary or
// AppendBinary, and UnmarshalBinary; a CopyFrom(*S) method then makes saving faster.
//
// Equal states must marshal to equal bytes, so sort maps. UnmarshalBinary must replace the whole
// state, and may be given a peer's bytes. A state that wire saves is copied after each step, so
// that no map is nil and no two fields share storage. There a field tagged "-" is not hashed, and
// does not reach a late joiner.
//
// I is one player's input for one frame, with the tags of package wire. A slice
// in it is a list of orders: it is given to one frame, and never dropped or repeated.
type Game[S, I any] struct {
	// Name must be equal on all peers. Put the build's version in it.
	Name string
	// TickRate is the frames in a second. The default is 60.
	TickRate int
	// Lockstep runs each frame once, when all of its inputs have come.
	Lockstep bool
	// MaxStall is the longest that a silent player freezes the others, in a match of three
	// nodes or more. They then go on with that player present and idle, with the zero input.
	// It is at least 100 ms. The default is 1 second, and in lockstep the network's timeout.
	MaxStall time.Duration
	// Init, if set, fills in the state of frame 0.
	Init func(state *S, match Match)
	// Step advances the state by one frame. It must depend on nothing but its
	// arguments and change nothing else, because it may run a frame many times.
	Step func(state *S, frame *Frame[I])
	// Predict, if set, changes the guess at a remote player's input. The guess comes
	// in as that player's input on the frame before, without pulses or orders.
	Predict func(guess *I, state *S, player int)
	// Lengthen, if set, names inputs that lengthen the Lag Bridge's window. It
	// returns how many polls to add because of this one.
	Lengthen func(before, poll *I) int
}

// Match is what the peers agree before frame 0.
type Match struct {
	Seed    uint64
	Players int
	// Setup is the founder's Config.Setup, such as a map's name, teams or a saved game.
	// It is a peer's bytes: check it.
	Setup string
}

// Frame is what a step is given.
type Frame[I any] struct {
	// Number counts from 0.
	Number uint64
	// Inputs has an element for each player, in player order.
	Inputs []I
	// Absent has a bit for each player who has left. Their inputs are zero.
	Absent uint64

	emitted []Effect
	dropped uint64 // effects past the limit, on all frames so far
}

// Present reports whether a player is in the match on this frame.
func (f *Frame[I]) Present(player int) bool {
	return player >= 0 && player < len(f.Inputs) && f.Absent>>player&1 == 0
}

// Emit asks for a sound, a spark or anything else outside the state. The three
// numbers are the game's own. However often the frame is run, the effect reaches
// [Session.OnEffect] once. A frame's effects after the first 256 are ignored.
// An equal effect that a rollback moves by up to 3 frames is the same effect.
func (f *Frame[I]) Emit(kind, player, value int) {
	if len(f.emitted) < maxEffects {
		f.emitted = append(f.emitted, Effect{Kind: kind, Player: player, Value: value, Frame: f.Number})
	} else {
		f.dropped++
	}
}
