package main

import (
	"strings"

	"github.com/tickwire/tickwire/rollback"
)

const goal = 15

// Rope is the whole state. It is flat, so the session saves and hashes it.
type Rope struct {
	Knot  int32  // below 0 on player 0's side
	Ended uint64 // the frames that the match took, once it is over
}

// Hands is one player's input.
type Hands struct {
	Pull bool `wire:"pulse"`
}

//tickwire:deterministic
func step(rope *Rope, frame *rollback.Frame[Hands]) {
	if rope.Ended > 0 {
		return
	}
	for player, hands := range frame.Inputs {
		side := int32(2*player - 1)
		if hands.Pull {
			rope.Knot += side
		}
		if !frame.Present(player) {
			rope.Knot -= side
		}
	}
	if rope.Knot <= -goal || rope.Knot >= goal {
		rope.Knot, rope.Ended = min(max(rope.Knot, -goal), goal), frame.Number+1
	}
}

func (r *Rope) endedBy(frame uint64) bool { return r.Ended > 0 && r.Ended <= frame }

// picture draws the rope with the given player's end on the left.
func (r *Rope) picture(player int) string {
	knot := int(r.Knot)
	if player == 1 {
		knot = -knot
	}
	return "you " + strings.Repeat("=", goal+knot) + "O" + strings.Repeat("=", goal-knot) + " them"
}
