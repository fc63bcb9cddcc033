package tickwire

import (
	"slices"

	"github.com/tickwire/tickwire/predict"
	"github.com/tickwire/tickwire/wire"
)

// anyClientInput is a clientInput, seen without its type.
type anyClientInput interface {
	// stamp sets each seat's input for the next tick, which takes the waiting press with
	// an id, or none for 0.
	stamp(press uint64)
	// dropPress forgets the oldest waiting press, and tells the game.
	dropPress(id uint64)
	// reportStale tells the game that the server dropped the press with a number.
	reportStale(number uint64)
	// skipTo forgets the stamped inputs, and makes tick the last.
	skipTo(tick uint64)
	write(w *wire.Writer, seat int, tick uint64, first bool)
	writePress(w *wire.Writer, seat int, number uint64)
	// restart numbers presses from 1 again, for another room.
	restart()
}

// clientInput is a client's inputs of one type.
type clientInput[T any] struct {
	client           *Client
	codec            *wire.Codec[T]
	seats            []localSeat[T]
	onStale          []func(seat int, input T)
	neutral, scratch T
	buttons          buttonBits // scratch
}

type localSeat[T any] struct {
	// given is the newest input, and held is that without its pulses.
	given, held T
	// buttons is held's, and earlier is what they were before the last waiting press.
	buttons, earlier buttonBits
	// unpressed has the buttons for the ticks before the first waiting press.
	unpressed T
	waiting   []seatPress[T]
	pressed   *predict.Buffer[seatPress[T]] // numbered as in the pressLog
	stamped   *predict.Buffer[T]            // numbered by tick, and without pulses
}

// seatPress is one seat's part of a press.
type seatPress[T any] struct {
	id    uint64
	input T
	// pushed says that it sets a pulse or pushes a button, and does not just let one go.
	pushed bool
}

func newClientInput[T any](c *Client, codec *wire.Codec[T]) *clientInput[T] {
	in := &clientInput[T]{client: c, codec: codec, seats: make([]localSeat[T], c.config.Seats)}
	codec.Quantize(&in.neutral)
	for i := range in.seats {
		seat := &in.seats[i]
		codec.Copy(&seat.held, &in.neutral)
		seat.buttons = codec.AppendButtons(nil, &seat.held)
		seat.pressed = predict.NewBuffer[seatPress[T]](keptPresses)
		seat.stamped = predict.NewBuffer[T](historyTicks)
	}
	c.allInputs = append(c.allInputs, in)
	return in
}

func (in *clientInput[T]) set(index int, input T) {
	if index < 0 || index >= len(in.seats) {
		return
	}
	seat, c := &in.seats[index], in.client
	if len(seat.waiting) == 0 {
		in.codec.CopyButtons(&seat.unpressed, &seat.held)
	}
	in.scratch = input
	in.codec.Copy(&seat.held, &in.scratch)
	in.scratch = *new(T)
	// Both sides must step with the same bits, which are those that cross the network.
	c.stats.Clamped += uint64(in.codec.Quantize(&seat.held))
	repeated := in.codec.ButtonsEqual(&seat.held, &seat.given)
	in.codec.Copy(&seat.given, &seat.held)
	in.codec.ClearPulses(&seat.held)
	in.buttons = in.codec.AppendButtons(in.buttons[:0], &seat.held)
	pressed := in.codec.HasPulse(&seat.given) || !slices.Equal(in.buttons, seat.buttons)
	// A click on the loading screen must not fire a shot at the spawn.
	if pressed && c.tick != 0 && c.err == nil && !in.mergePress(seat, repeated) {
		in.addPress(seat)
	}
	copy(seat.buttons, in.buttons)
}

// mergePress makes the given input part of a press since the last tick, if neither loses by it.
func (in *clientInput[T]) mergePress(seat *localSeat[T], repeated bool) bool {
	if len(seat.waiting) == 0 {
		return false
	}
	c := in.client
	last, shared := &seat.waiting[len(seat.waiting)-1], c.presses.newest()
	switch {
	case last.id != shared.id || shared.madeOn != c.tick || in.buttons.undoes(seat.earlier, seat.buttons):
		return false
	case repeated: // a pulse that stays set runs once a tick
	case !in.codec.HasPulse(&seat.given):
		in.codec.CopyButtons(&last.input, &seat.given)
		if !last.pushed && in.buttons.pushedSince(seat.buttons) {
			last.pushed = true
			*shared = c.makePress(shared.id)
		}
	case !in.codec.HasPulse(&last.input):
		in.codec.Copy(&last.input, &seat.given)
		last.pushed = true
		*shared = c.makePress(shared.id)
	default:
		return false
	}
	return true
}

func (in *clientInput[T]) addPress(seat *localSeat[T]) {
	var after uint64
	if len(seat.waiting) > 0 {
		after = seat.waiting[len(seat.waiting)-1].id
	}
	p := extend(&seat.waiting)
	p.id = in.client.addPress(after)
	p.pushed = in.codec.HasPulse(&seat.given) || in.buttons.pushedSince(seat.buttons)
	in.codec.Copy(&p.input, &seat.given)
	seat.earlier = append(seat.earlier[:0], seat.buttons...)
}

// takePress removes a seat's part of a press, if it has one. It is valid until the next.
func (in *clientInput[T]) takePress(seat *localSeat[T], id uint64) *seatPress[T] {
	if len(seat.waiting) == 0 || seat.waiting[0].id != id {
		return nil
	}
	// Moving it past the end keeps its slices for a later press.
	first, last := seat.waiting[0], len(seat.waiting)-1
	copy(seat.waiting, seat.waiting[1:])
	p := &seat.waiting[last]
	*p = first
	seat.waiting = seat.waiting[:last]
	return p
}

func (in *clientInput[T]) stamp(press uint64) {
	for i := range in.seats {
		seat := &in.seats[i]
		_, slot := seat.stamped.Next()
		own := in.takePress(seat, press)
		if own != nil {
			in.codec.Copy(slot, &own.input)
			in.codec.CopyButtons(&seat.unpressed, &own.input)
		} else {
			in.codec.Copy(slot, &seat.held)
			if len(seat.waiting) > 0 {
				in.codec.CopyButtons(slot, &seat.unpressed)
			}
		}
		if press != 0 {
			_, kept := seat.pressed.Next()
			in.codec.Copy(&kept.input, slot)
			kept.pushed = own != nil && own.pushed
			in.codec.ClearPulses(slot)
		}
	}
}

func (in *clientInput[T]) dropPress(id uint64) {
	for i := range in.seats {
		seat := &in.seats[i]
		p := in.takePress(seat, id)
		// A dropped release still lets go, but a dropped push must not show in later ticks.
		if p != nil && !p.pushed {
			in.codec.CopyButtons(&seat.unpressed, &p.input)
		}
		in.tellStale(i, p)
	}
}

func (in *clientInput[T]) reportStale(number uint64) {
	for i := range in.seats {
		p, _ := in.seats[i].pressed.At(number)
		in.tellStale(i, p)
	}
}

func (in *clientInput[T]) tellStale(seat int, p *seatPress[T]) {
	if p == nil || !p.pushed {
		return
	}
	in.client.stats.StalePresses++
	input := unshared(in.codec, &p.input, &in.scratch)
	for _, handle := range in.onStale {
		handle(seat, input)
	}
}

func (in *clientInput[T]) skipTo(tick uint64) {
	for i := range in.seats {
		in.seats[i].stamped.Reset(tick + 1)
	}
}

func (in *clientInput[T]) restart() {
	for i := range in.seats {
		in.seats[i].pressed.Reset(1)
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

func (in *clientInput[T]) pressedAt(seat int, number uint64) *T {
	if seat < len(in.seats) {
		if p, ok := in.seats[seat].pressed.At(number); ok {
			return &p.input
		}
	}
	return &in.neutral
}

// running returns a seat's input for the tick that the client is simulating.
func (in *clientInput[T]) running(seat int) T {
	c := in.client
	input := in.stampedAt(seat, c.step.Tick)
	if c.stepPress != 0 {
		input = in.pressedAt(seat, c.stepPress)
	}
	return unshared(in.codec, input, &in.scratch)
}

func (in *clientInput[T]) write(w *wire.Writer, seat int, tick uint64, first bool) {
	base := &in.neutral
	if !first {
		base = in.stampedAt(seat, tick-1)
	}
	in.codec.EncodeDelta(w, base, in.stampedAt(seat, tick))
}

func (in *clientInput[T]) writePress(w *wire.Writer, seat int, number uint64) {
	in.codec.EncodeDelta(w, &in.neutral, in.pressedAt(seat, number))
}
