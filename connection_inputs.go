package tickwire

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/wire"
)

const (
	// A packet holds at most 1 << inputCountBits ticks of input.
	inputCountBits = 5
	maxInputTicks  = 1 << inputCountBits
	// An honest client follows a slip of the server's clock well within futureTime.
	futureTime = 5 * time.Second
	// maxRepeats is how many packets with no new tick of input are decoded between beats.
	maxRepeats = 8
)

// inputWindow holds a client's inputs until their ticks. Each tick runs one input and
// no more, so a client gains nothing by a fast clock or by saving them up.
type inputWindow struct {
	slots []inputSlot // by tick, around a ring
	// view is what the client drew when it made the present input.
	view snapshot.View
	// lastAt is when the last input to run had arrived.
	lastAt time.Duration
	// started says that an input has arrived in time, so that a lack of one is a miss.
	started bool
	// report is for the next snapshot.
	report   feedback
	sequence uint64
	// newest is the last tick in that packet, and wentBack the packet in which that last fell.
	newest, wentBack uint64
	// earlyFor is how many beats the client has spent sending only inputs that are too far
	// ahead, up to the beat earlyAt. Beats, unlike the clock, stop while the room is stalled.
	earlyFor, earlyAt uint64
	// decoding is the view of the input that is being read.
	decoding snapshot.View
	// repeats counts the packets with no new tick since the beat repeatsAt.
	repeats   int
	repeatsAt uint64
	// acked is the packets that the client has admitted to having.
	acked ackedPackets

	presses pressQueue
	// received is the last tick for which an input has come. A press is late only after it.
	received uint64
}

// feedback returns the report for a snapshot of the tick that ran last.
func (w *inputWindow) feedback() feedback {
	f := w.report
	if w.presses.asked {
		f.pressesDone = w.presses.done()
	}
	return f
}

type inputSlot struct {
	tick   uint64
	view   snapshot.View
	margin time.Duration
	at     time.Duration // when it arrived
	// acked is the window's, as it was when the slot's tick last ran.
	acked ackedPackets
}

// readState reads the part of a client's packet that is not messages.
func (c *connection) readState(at time.Duration, in link.Incoming) {
	r := &c.room.reader
	r.Reset(in.State)
	loaded := r.ReadBool()
	if r.ReadBool() {
		c.pong = feedback{hasPong: true, ping: uint8(r.ReadBits(8)), arrived: at}
	}
	if loaded && c.stage == connLoading && c.statics.admitted {
		c.startPlaying()
	}
	c.readPresses(at, in.Sequence)
	switch hasInputs := r.ReadBool(); {
	case !hasInputs || c.stage != connPlaying:
	case len(c.peer.seats) == 0:
		c.violate(guard.Forbidden, "input without a seat")
	default:
		c.readInputs(at, in.Sequence)
	}
	if r.Err() != nil {
		c.room.stats.Malformed++
		c.violate(guard.Malformed, "inputs")
	}
}

func (c *connection) readInputs(at time.Duration, sequence uint64) {
	room, r, w := c.room, &c.room.reader, &c.inputs
	if w.slots == nil {
		w.slots = make([]inputSlot, max(room.config.TickRate, maxInputTicks))
	}
	for uint64(len(w.slots)) < room.mostTicksIn(time.Second) {
		// In a ring that is doubled so, each tick still finds its slot.
		w.slots = slices.Repeat(w.slots, 2)
	}
	newest := expandTick(r.ReadBits(tickBits), room.tick)
	first := newest - min(r.ReadBits(inputCountBits), newest)
	horizon := room.tick + uint64(len(w.slots))
	w.decoding = snapshot.View{Tick: first}
	if w.follow(sequence, newest) {
		w.presses.pullBack(newest, room.tick)
		w.received = min(w.received, room.tick)
	}
	w.received = max(w.received, newest)
	worthDecoding := sequence >= w.wentBack && w.worthDecoding(max(first, room.tick+1), min(newest, horizon), room.beats)
	for tick := first; worthDecoding && tick <= newest; tick++ {
		c.decodeInputs(r, tick == first)
		if w.decoding.Read(r, &w.decoding); r.Err() != nil {
			return
		}
		if tick > room.tick && tick <= horizon {
			c.keepInput(at, tick)
		}
	}
	// A client that is too far ahead, as when a long queue has drained, needs this most.
	if c.reportMargin(at, newest); newest <= horizon {
		w.earlyFor = 0
	} else {
		c.noteTooEarly()
	}
	if sequence > w.sequence {
		w.sequence, w.report.hasInput, w.report.inputTick = sequence, true, uint16(min(newest, horizon))
	}
}

func (c *connection) noteTooEarly() {
	room, w := c.room, &c.inputs
	c.stats.InputsTooEarly++
	// A client that sends nothing may be frozen, and so unable to follow the clock.
	w.earlyFor, w.earlyAt = w.earlyFor+min(room.beats-w.earlyAt, uint64(room.config.TickRate/4+1)), room.beats
	if w.earlyFor > room.mostTicksIn(futureTime) {
		c.violate(guard.FutureInput, "inputs stamped over a second ahead")
	}
}

// follow forgets the inputs that a client has taken back by going to an earlier tick, as
// after a stall of the room. They would run seconds late wherever a new one was lost.
func (w *inputWindow) follow(sequence, newest uint64) (wentBack bool) {
	if sequence <= w.sequence {
		if newest > w.newest { // it was overtaken by the packet that went back
			w.wentBack = max(w.wentBack, sequence+1)
		}
		return false
	}
	wentBack = newest < w.newest
	if wentBack {
		w.wentBack = sequence
		for i := range w.slots {
			if w.slots[i].tick > newest {
				w.slots[i].tick = 0
			}
		}
	}
	w.newest = newest
	return wentBack
}

// worthDecoding bounds the time that a flood of inputs can take from a tick.
func (w *inputWindow) worthDecoding(from, to, beat uint64) bool {
	for tick := from; tick <= to; tick++ {
		if w.slots[tick%uint64(len(w.slots))].tick != tick {
			return true
		}
	}
	if w.repeatsAt != beat {
		w.repeats, w.repeatsAt = 0, beat
	}
	w.repeats++
	return w.repeats <= maxRepeats
}

func (c *connection) eachInput(visit func(anySeatInput)) {
	for _, seat := range c.peer.seats {
		for _, d := range c.table.inputs {
			visit(seat.inputs[d.ordinal])
		}
	}
}

// decodeInputs reads one tick's input of each seat.
func (c *connection) decodeInputs(r *wire.Reader, first bool) {
	c.eachInput(func(input anySeatInput) {
		if err := input.decode(r, first); err != nil {
			r.Fail(err)
		}
	})
}

func (c *connection) keepInput(at time.Duration, tick uint64) {
	w := &c.inputs
	index := int(tick % uint64(len(w.slots)))
	slot := &w.slots[index]
	changed := slot.tick != tick || slot.view != w.decoding
	c.eachInput(func(input anySeatInput) { changed = input.keep(index, len(w.slots)) || changed })
	// An early input may have an older view, so one that is replaced is no longer early.
	if changed {
		due, _ := c.room.timeline.Due(tick)
		slot.tick, slot.view, slot.margin, slot.at = tick, w.decoding, max(due-at, 0), at
	}
}

// reportMargin notes how early a packet came, which the client steers by. It keeps the
// worst, as the newest packet at the time of a snapshot tends to be a quick one.
func (c *connection) reportMargin(at time.Duration, newest uint64) {
	report := &c.inputs.report
	due, scheduled := c.room.timeline.Due(newest)
	if scheduled && (!report.hasMargin || due-at < report.margin) {
		report.hasMargin, report.marginTick, report.margin = true, uint8(newest), due-at
		c.stats.InputMargin = due - at
	}
}

// inputSource says where the seats keep the input that runs on a tick.
type inputSource struct {
	arrived, press bool
	slot           int
	// late is how many ticks ago a press was due.
	late uint64
}

// inputFor finds a tick's input: a press that is due, or else what came for the tick.
func (c *connection) inputFor(tick uint64) (from inputSource) {
	w := &c.inputs
	var input *inputSlot
	if len(w.slots) > 0 {
		from.slot = int(tick % uint64(len(w.slots)))
		input = &w.slots[from.slot]
		input.acked = w.acked
		from.arrived = input.tick == tick
	}
	if p, slot := c.pressFor(tick); p != nil {
		input = &p.inputSlot
		from = inputSource{arrived: true, press: true, slot: slot, late: tick - p.due}
	}
	switch {
	case from.arrived:
		w.started, w.view = true, c.plausibleView(input)
		w.lastAt = input.at
		c.stats.Inputs++
		c.room.stats.Inputs++
	case w.started:
		w.report.missed++
		c.stats.InputsMissed++
		c.room.stats.InputsMissed++
	}
	return from
}
