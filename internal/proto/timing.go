package proto

import (
	"time"

	"github.com/tickwire/tickwire/internal/snapshot"
)

// Both sides reckon with these.
const (
	// MaxTickRate is the most ticks a second that a room can run.
	MaxTickRate = 1000
	// MaxInterpolationDelay bounds the least delay that a room may ask for.
	MaxInterpolationDelay = time.Second

	// A packet holds at most MaxInputTicks of input.
	InputCountBits = 5
	MaxInputTicks  = 1 << InputCountBits

	// StalePress is the age past which a press that has missed its tick is dropped.
	StalePress = time.Second
	// A press has the low bits of the server's clock, in milliseconds, at which it was made.
	// They span hours, so that no delay makes an old press look new.
	PressClockBits = 24

	// A client draws far enough behind that it extrapolates with at most ExtrapolationRisk.
	ExtrapolationRisk = 0.004
	MaxViewSpares     = 3
)

// CatchUpLimit is the most ticks that either side runs at once.
func CatchUpLimit(tickRate int) uint64 { return uint64(max(8, tickRate*8/60)) }

// Moment is a view's time, in 256ths of a tick.
func Moment(v snapshot.View) uint64 { return v.Tick<<8 | uint64(v.Fraction) }
