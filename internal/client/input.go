package client

import (
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/ring"
	"github.com/tickwire/tickwire/internal/schema"
)

// Input is a client's inputs of one type.
type Input struct {
	client                     *Client
	decl                       *proto.Decl
	layout                     *schema.Layout
	patch                      *inputPatch // nil unless the server's build has other fields
	seats                      []localSeat
	OnStale                    []func(seat int, input proto.Value)
	neutral, scratch, incoming proto.Value
	buttons                    buttonBits // scratch
}

type localSeat struct {
	// latest is the newest input, and held is that without its pulses.
	latest, held proto.Value
	// buttons is held's, and earlier is what they were before the last waiting press.
	buttons, earlier buttonBits
	// unpressed has the buttons for the ticks before the first waiting press.
	unpressed proto.Value
	waiting   []seatPress
	pressed   *ring.Buffer[seatPress]   // numbered as in the pressLog
	stamped   *ring.Buffer[proto.Value] // numbered by tick, and without pulses
}

// seatPress is one seat's part of a press.
type seatPress struct {
	id    uint64
	input proto.Value
	// pushed says that it sets a pulse or pushes a button, and does not just let one go.
	pushed bool
	// gapAfter says that a press which followed it was dropped before it had a number.
	gapAfter bool
}

func (c *Client) newInput(d *proto.Decl) *Input {
	layout := d.Layout
	in := &Input{client: c, decl: d, layout: layout, seats: make([]localSeat, c.config.Seats)}
	proto.Allocate(layout, &in.neutral, &in.scratch, &in.incoming)
	layout.Quantize(in.neutral)
	for i := range in.seats {
		seat := &in.seats[i]
		proto.Allocate(layout, &seat.latest, &seat.held, &seat.unpressed)
		layout.Copy(seat.held, in.neutral)
		seat.buttons = layout.AppendButtons(nil, seat.held)
		seat.pressed = newBuffer(layout, keptPresses, func(v proto.Value) seatPress { return seatPress{input: v} })
		seat.stamped = newBuffer(layout, historyTicks, func(v proto.Value) proto.Value { return v })
	}
	c.allInputs = append(c.allInputs, in)
	return in
}

// newBuffer returns an empty buffer whose every slot has a value of its own.
func newBuffer[S any](layout *schema.Layout, n int, slot func(proto.Value) S) *ring.Buffer[S] {
	buffer, values := ring.NewBuffer[S](n), proto.NewArray(layout, n)
	for i := range n {
		buffer.Push(slot(values.At(i)))
	}
	buffer.Reset(1)
	return buffer
}

// Scratch returns the value that Set takes.
func (in *Input) Scratch() proto.Value { return in.incoming }

// Set makes Scratch a seat's input, and a press if it sets a pulse or changes a button.
func (in *Input) Set(index int) {
	defer in.layout.Zero(in.incoming)
	if index < 0 || index >= len(in.seats) {
		return
	}
	seat, c := &in.seats[index], in.client
	if len(seat.waiting) == 0 {
		in.layout.CopyButtons(seat.unpressed, seat.held)
	}
	in.layout.Copy(seat.held, in.incoming)
	// Both sides must step with the same bits, which are those that cross the network.
	c.stats.Clamped += uint64(in.layout.Quantize(seat.held))
	repeated := in.layout.ButtonsEqual(seat.held, seat.latest)
	in.layout.Copy(seat.latest, seat.held)
	in.layout.ClearPulses(seat.held)
	in.buttons = in.layout.AppendButtons(in.buttons[:0], seat.held)
	pressed := in.layout.HasPulse(seat.latest) || !slices.Equal(in.buttons, seat.buttons)
	// A click on the loading screen must not fire a shot at the spawn.
	if pressed && c.Tick() != 0 && !c.watch.on && c.err == nil && !in.mergePress(seat, repeated) {
		in.addPress(seat)
	}
	copy(seat.buttons, in.buttons)
}

// mergePress makes the given input part of a press since the last tick, if neither loses by it.
func (in *Input) mergePress(seat *localSeat, repeated bool) bool {
	if len(seat.waiting) == 0 {
		return false
	}
	c := in.client
	last, shared := &seat.waiting[len(seat.waiting)-1], c.presses.newest()
	switch {
	case last.id != shared.id || shared.madeOn != c.tick || in.buttons.undoes(seat.earlier, seat.buttons):
		return false
	case repeated: // a pulse that stays set runs once a tick
	case !in.layout.HasPulse(seat.latest):
		in.layout.CopyButtons(last.input, seat.latest)
		if !last.pushed && in.buttons.pushedSince(seat.buttons) {
			last.pushed = true
			*shared = c.makePress(shared.id)
		}
	case !in.layout.HasPulse(last.input):
		in.layout.Copy(last.input, seat.latest)
		last.pushed = true
		*shared = c.makePress(shared.id)
	default:
		return false
	}
	return true
}

func (in *Input) addPress(seat *localSeat) {
	var after uint64
	if len(seat.waiting) > 0 {
		after = seat.waiting[len(seat.waiting)-1].id
	}
	p := proto.Extend(&seat.waiting)
	if p.input == nil {
		p.input = in.layout.New()
	}
	p.id = in.client.addPress(after)
	p.pushed = in.layout.HasPulse(seat.latest) || in.buttons.pushedSince(seat.buttons)
	in.layout.Copy(p.input, seat.latest)
	seat.earlier = append(seat.earlier[:0], seat.buttons...)
}

// takePress removes a seat's part of a press, if it has one. It is valid until the next.
func (in *Input) takePress(seat *localSeat, id uint64) *seatPress {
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

// stamp sets each seat's input for the next tick, which takes the waiting press with an id, or
// none for 0.
func (in *Input) stamp(press uint64) {
	for i := range in.seats {
		seat := &in.seats[i]
		_, next := seat.stamped.Next()
		slot := *next
		own := in.takePress(seat, press)
		if own != nil {
			in.layout.Copy(slot, own.input)
			in.layout.CopyButtons(seat.unpressed, own.input)
		} else {
			in.layout.Copy(slot, seat.held)
			if len(seat.waiting) > 0 {
				in.layout.CopyButtons(slot, seat.unpressed)
			}
		}
		in.conform(slot)
		if press != 0 {
			_, kept := seat.pressed.Next()
			in.layout.Copy(kept.input, slot)
			kept.pushed, kept.gapAfter = own != nil && own.pushed, false
			in.layout.ClearPulses(slot)
		}
	}
}

// dropPress forgets the oldest waiting press, and tells the game.
func (in *Input) dropPress(id uint64) {
	log := &in.client.presses
	for i := range in.seats {
		seat := &in.seats[i]
		p := in.takePress(seat, id)
		if p == nil {
			continue
		}
		// A dropped release still lets go, but a dropped push must not show in later ticks.
		if !p.pushed && !slices.Equal(in.layout.AppendButtons(nil, seat.unpressed), in.layout.AppendButtons(nil, p.input)) {
			in.layout.CopyButtons(seat.unpressed, p.input)
			log.droppedRelease = true
		}
		if last, ok := seat.pressed.At(seat.pressed.Latest()); ok && !log.droppedRelease {
			last.gapAfter = true
		}
		in.tellStale(i, p)
	}
}

// pulseWaits reports whether a waiting press sets a pulse.
func (in *Input) pulseWaits() bool {
	for i := range in.seats {
		if slices.ContainsFunc(in.seats[i].waiting, func(p seatPress) bool { return in.layout.HasPulse(p.input) }) {
			return true
		}
	}
	return false
}

// pulsed reports whether the press with a number sets a pulse.
func (in *Input) pulsed(number uint64) bool {
	for i := range in.seats {
		if in.layout.HasPulse(in.pressedAt(i, number)) {
			return true
		}
	}
	return false
}

// reportStale tells the game that the server dropped the press with a number, unless it only
// pushed buttons that were still down in the press shown, which the server has run.
func (in *Input) reportStale(number, shown uint64) {
	for i := range in.seats {
		p, ok := in.seats[i].pressed.At(number)
		if ok && !in.heldThrough(i, number, shown) {
			in.tellStale(i, p)
		}
	}
}

func (in *Input) heldThrough(seat int, number, last uint64) bool {
	buttons := func(n uint64) buttonBits { return in.layout.AppendButtons(nil, in.pressedAt(seat, n)) }
	before, pushed := buttons(number-1), buttons(number)
	for n := number; n <= last; n++ {
		if p, ok := in.seats[seat].pressed.At(n); !ok || p.gapAfter || !pushed.staysIn(before, buttons(n)) {
			return false
		}
	}
	return last >= number && !in.layout.HasPulse(in.pressedAt(seat, number))
}

func (in *Input) tellStale(seat int, p *seatPress) {
	if p == nil || !p.pushed {
		return
	}
	in.client.stats.StalePresses++
	// A handler may press again, which reuses the place of this press.
	input := in.layout.New()
	in.layout.Copy(input, p.input)
	for _, handle := range in.OnStale {
		handle(seat, input)
	}
}

// skipTo forgets the stamped inputs, and makes tick the last.
func (in *Input) skipTo(tick uint64) {
	for i := range in.seats {
		in.seats[i].stamped.Reset(tick + 1)
	}
}

// restart numbers presses from 1 again, for another room.
func (in *Input) restart() {
	for i := range in.seats {
		in.seats[i].pressed.Reset(1)
	}
}

// stampedAt returns a seat's input for a tick, or the neutral one that the server
// will have used in its place.
func (in *Input) stampedAt(seat int, tick uint64) proto.Value {
	if seat < len(in.seats) {
		if input, ok := in.seats[seat].stamped.At(tick); ok {
			return *input
		}
	}
	return in.neutral
}

func (in *Input) pressedAt(seat int, number uint64) proto.Value {
	if seat < len(in.seats) {
		if p, ok := in.seats[seat].pressed.At(number); ok {
			return p.input
		}
	}
	return in.neutral
}

// running returns a seat's input for the tick that the client is simulating.
func (in *Input) running(seat int) proto.Value {
	c := in.client
	input := in.stampedAt(seat, c.step.Tick)
	if c.stepPress != 0 {
		input = in.pressedAt(seat, c.stepPress)
	}
	return proto.Unshared(in.layout, input, in.scratch)
}

func (in *Input) write(w *schema.Writer, seat int, tick uint64, first bool) {
	var base proto.Value
	if !first {
		base = in.stampedAt(seat, tick-1)
	}
	in.encodeDelta(w, base, in.stampedAt(seat, tick))
}

func (in *Input) writePress(w *schema.Writer, seat int, number uint64) {
	in.encodeDelta(w, nil, in.pressedAt(seat, number))
}
