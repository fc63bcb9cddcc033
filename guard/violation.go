// Package guard holds the checks that a server runs on what clients claim: how
// far they moved, how fast their clocks run, how often they ask and how well
// they aim. A failed check is a [Violation], and a [Policy] turns a run of them
// into a warning and then a kick.
//
// The package has no network and no clock: times are durations on any
// monotonic clock of the caller's. Keep one of each checker for each player.
// None is safe for concurrent use.
package guard

import (
	"fmt"
	"strconv"
)

// Kind is a sort of violation.
type Kind uint8

// The kinds of violation.
const (
	Other         Kind = iota // a rule of the game's own
	Forbidden                 // a command that the sender's role, or its direction, does not allow
	RateExceeded              // too many commands or packets
	Malformed                 // data that does not decode
	FutureInput               // an input stamped too far ahead
	ViewTime                  // a shot that claims an implausible view
	ForeignEntity             // a write to an entity that the sender does not control
	Speed                     // a move that was too fast
	Teleport                  // a move that was too long
	FastClock                 // more time claimed than has passed
	SuspectAim                // a high score from [Aim]; never counts towards a kick
	kinds
)

// String returns the kind in snake case, fit for a log or a metric's label.
func (k Kind) String() string {
	if k >= kinds {
		return "kind_" + strconv.Itoa(int(k))
	}
	return [kinds]string{
		"other", "forbidden", "rate_exceeded", "malformed", "future_input", "view_time",
		"foreign_entity", "speed", "teleport", "fast_clock", "suspect_aim",
	}[k]
}

// Violation is something that a client did and should not have.
type Violation struct {
	Kind   Kind
	Detail string // what it concerns, such as the name of a command
	// Amount is what was claimed and Limit what was allowed, where the check
	// measures something.
	Amount, Limit float64
}

// String describes the violation on one line.
func (v Violation) String() string {
	text := v.Kind.String()
	if v.Detail != "" {
		text += " " + strconv.Quote(v.Detail)
	}
	if v.Amount != 0 || v.Limit != 0 {
		text += fmt.Sprintf(" (%.4g, limit %.4g)", v.Amount, v.Limit)
	}
	return text
}

// orDefault returns v if it is positive, and otherwise fallback.
func orDefault[T ~int | ~int64 | ~float64](v, fallback T) T {
	if v > 0 {
		return v
	}
	return fallback
}
