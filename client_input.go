package tickwire

import (
	"github.com/tickwire/tickwire/predict"
	"github.com/tickwire/tickwire/wire"
)

// anyClientInput is a clientInput, seen without its type.
type anyClientInput interface {
	// stamp makes each seat's present input that of the next tick.
	stamp()
	// dropPresses forgets the pulses that no tick has taken.
	dropPresses()
	// skipTo forgets the stamped inputs, and makes tick the last.
	skipTo(tick uint64)
	write(w *wire.Writer, seat int, tick uint64, first bool)
}

// clientInput is a client's inputs of one type.
type clientInput[T any] struct {
	client           *Client
	codec            *wire.Codec[T]
	seats            []localSeat[T]
	neutral, scratch T
}

type localSeat[T any] struct {
	// held is the newest input, without pulses.
	held T
	// press is the input at the first pulse since the last tick, with any later pulses.
	press   T
	pressed bool
	stamped *predict.Buffer[T] // numbered by tick
}

func newClientInput[T any](c *Client, codec *wire.Codec[T]) *clientInput[T] {
	in := &clientInput[T]{client: c, codec: codec, seats: make([]localSeat[T], c.config.Seats)}
	codec.Quantize(&in.neutral)
	for i := range in.seats {
		codec.Copy(&in.seats[i].held, &in.neutral)
		in.seats[i].stamped = predict.NewBuffer[T](historyTicks)
	}
	c.allInputs = append(c.allInputs, in)
	return in
}

func (in *clientInput[T]) set(index int, input T) {
	if index < 0 || index >= len(in.seats) {
		return
	}
	seat, c := &in.seats[index], in.client
	in.scratch = input
	in.codec.Copy(&seat.held, &in.scratch)
	in.scratch = *new(T)
	// Both sides must step with the same bits, which are those that cross the network.
	c.stats.Clamped += uint64(in.codec.Quantize(&seat.held))
	if !in.codec.HasPulse(&seat.held) {
		return
	}
	if c.tick == 0 {
		// A click on the loading screen must not fire a shot at the spawn.
		in.codec.ClearPulses(&seat.held)
		return
	}
	if seat.pressed {
		in.codec.Copy(&in.scratch, &seat.held)
		in.codec.Latch(&in.scratch, &seat.press)
		seat.press, in.scratch = in.scratch, *new(T)
	} else {
		in.codec.Copy(&seat.press, &seat.held)
	}
	seat.pressed = true
	in.codec.ClearPulses(&seat.held)
	c.captureView()
	c.viewLatched = true
}

func (in *clientInput[T]) stamp() {
	for i := range in.seats {
		seat := &in.seats[i]
		_, slot := seat.stamped.Next()
		if seat.pressed {
			in.codec.Copy(slot, &seat.press)
		} else {
			in.codec.Copy(slot, &seat.held)
		}
		seat.pressed = false
	}
}

func (in *clientInput[T]) dropPresses() {
	for i := range in.seats {
		in.seats[i].pressed = false
	}
}

func (in *clientInput[T]) skipTo(tick uint64) {
	for i := range in.seats {
		in.seats[i].stamped.Reset(tick + 1)
	}
}

// stampedAt returns a seat's input for a tick, or the neutral one that the server
// will have used in its place.
func (in *clientInput[T]) stampedAt(seat int, tick uint64) *T {
	if seat < len(in.seats) {
		if input, ok := in.seats[seat].stamped.At(tick); ok {
			return input
		}
	}
	return &in.neutral
}

func (in *clientInput[T]) at(seat int, tick uint64) T {
	return unshared(in.codec, in.stampedAt(seat, tick), &in.scratch)
}

func (in *clientInput[T]) write(w *wire.Writer, seat int, tick uint64, first bool) {
	base := &in.neutral
	if !first {
		base = in.stampedAt(seat, tick-1)
	}
	in.codec.EncodeDelta(w, base, in.stampedAt(seat, tick))
}
