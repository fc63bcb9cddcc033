package server

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/snapshot"
)

const (
	// An honest client follows a slip of the server's clock well within futureTime.
	futureTime = 5 * time.Second
	// maxRepeats is how many packets with no new tick of input are decoded between updates.
	maxRepeats = 8
)

// inputWindow holds a client's inputs until their ticks. Each tick runs one input and
// no more, so a client gains nothing by a fast clock or by saving them up.
type inputWindow struct {
	slots   []inputSlot // by tick, around a ring
	buffers []seatBuffer
	// view is what the client drew when it made the present input.
	view snapshot.View
	// lastAt is when the last input to run had arrived.
	lastAt time.Duration
	// started says that an input has been due, so that a lack of one is a miss. idle counts the
	// ticks that ran before that was known.
	started bool
	idle    uint64
	// restored says that inputs came until the room moved here, so that a lack of one is a guess.
	restored bool
	// report is for the next snapshot.
	report   proto.Feedback
	sequence uint64
	// newest is the last tick in that packet, and wentBack the packet in which that last fell.
	newest, wentBack uint64
	// earlyFor is how many updates the client has spent sending only inputs that are too far
	// ahead, up to the update earlyAt. Updates, unlike the clock, stop while the room is stalled.
	earlyFor, earlyAt uint64
	// decoding is the view of the input that is being read.
	decoding snapshot.View
	// repeats counts the packets with no new tick since the update repeatsAt.
	repeats   int
	repeatsAt uint64
	// acked is the packets that the client has admitted to having.
	acked ackedPackets

	presses pressQueue
	// received is the last tick for which an input has come. A press is late only after it.
	received uint64
}

// feedback returns the report for a snapshot of the tick that ran last.
func (w *inputWindow) feedback() proto.Feedback {
	f := w.report
	if w.presses.asked {
		f.PressesDone = w.presses.done()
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
func (c *Conn) readState(at time.Duration, in link.Incoming) {
	r := &c.Room.reader
	r.Reset(in.State)
	loaded := r.ReadBool()
	if r.ReadBool() {
		c.ping = ping{number: uint8(r.ReadBits(8)), unanswered: true, arrived: at}
	}
	if loaded && c.Phase == Loading && c.statics.opening != 0 {
		c.startPlaying()
	}
	c.readPresses(at, in.Sequence)
	switch hasInputs := r.ReadBool(); {
	case !hasInputs || c.Phase != Playing:
	case len(c.Peer.Seats) == 0:
		c.Violate(guard.Forbidden, "input without a seat")
	default:
		c.readInputs(at, in.Sequence)
	}
	if r.Err() != nil {
		c.Room.Stats.Malformed++
		c.Violate(guard.Malformed, "inputs")
	}
}

func (c *Conn) readInputs(at time.Duration, sequence uint64) {
	room, r, w := c.Room, &c.Room.reader, &c.inputs
	if w.slots == nil {
		w.slots = make([]inputSlot, max(room.Config.TickRate, proto.MaxInputTicks))
	}
	for uint64(len(w.slots)) < room.mostTicksIn(time.Second) {
		// In a ring that is doubled so, each tick still finds its slot.
		w.slots = slices.Repeat(w.slots, 2)
	}
	newest := proto.ExpandTick(r.ReadBits(proto.TickBits), room.Tick)
	first := newest - min(r.ReadBits(proto.InputCountBits), newest)
	horizon := room.Tick + uint64(len(w.slots))
	w.decoding = snapshot.View{Tick: first}
	if w.follow(sequence, newest) {
		w.presses.pullBack(newest, room.Tick)
		w.received = min(w.received, room.Tick)
	}
	w.received = max(w.received, newest)
	if !w.started && first <= room.Tick {
		w.started = true
		c.countMissed(min(room.Tick-first+1, w.idle))
	}
	worthDecoding := sequence >= w.wentBack && w.worthDecoding(max(first, room.Tick+1), min(newest, horizon), room.Updates)
	for tick := first; worthDecoding && tick <= newest; tick++ {
		c.decodeInputs(r, tick == first)
		if w.decoding.Read(r, &w.decoding); r.Err() != nil {
			return
		}
		if tick > room.Tick && tick <= horizon {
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
		w.sequence, w.report.HasInput, w.report.InputTick = sequence, true, uint16(min(newest, horizon))
	}
}

func (c *Conn) noteTooEarly() {
	room, w := c.Room, &c.inputs
	c.Stats.InputsTooEarly++
	// A client that sends nothing may be frozen, and so unable to follow the clock.
	w.earlyFor, w.earlyAt = w.earlyFor+min(room.Updates-w.earlyAt, uint64(room.Config.TickRate/4+1)), room.Updates
	if w.earlyFor > room.mostTicksIn(futureTime) {
		c.Violate(guard.FutureInput, "inputs stamped over a second ahead")
	}
}

// follow forgets a client's inputs when it goes back to an earlier tick, as after a stall of the
// room. The later ones would run seconds late wherever a new one was lost, and the earlier ones
// would undo the presses that are now due before them.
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
			w.slots[i].tick = 0
		}
	}
	w.newest = newest
	return wentBack
}

// worthDecoding bounds the time that a flood of inputs can take from a tick.
func (w *inputWindow) worthDecoding(from, to, update uint64) bool {
	for tick := from; tick <= to; tick++ {
		if w.slots[tick%uint64(len(w.slots))].tick != tick {
			return true
		}
	}
	if w.repeatsAt != update {
		w.repeats, w.repeatsAt = 0, update
	}
	w.repeats++
	return w.repeats <= maxRepeats
}

func (c *Conn) keepInput(at time.Duration, tick uint64) {
	w := &c.inputs
	index := int(tick % uint64(len(w.slots)))
	slot := &w.slots[index]
	changed := slot.tick != tick || slot.view != w.decoding
	for i := range c.buffers() {
		changed = w.buffers[i].keep(index, len(w.slots)) || changed
	}
	// An early input may have an older view, so one that is replaced is no longer early.
	if changed {
		due, _ := c.Room.timeline.Due(tick)
		slot.tick, slot.view, slot.margin, slot.at = tick, w.decoding, max(due-at, 0), at
	}
}

// reportMargin notes how early a packet came, which the client steers by. It keeps the
// worst, as the newest packet at the time of a snapshot tends to be a quick one.
func (c *Conn) reportMargin(at time.Duration, newest uint64) {
	report := &c.inputs.report
	due, scheduled := c.Room.timeline.Due(newest)
	if scheduled && (!report.HasMargin || due-at < report.Margin) {
		report.HasMargin, report.MarginTick, report.Margin = true, uint8(newest), due-at
		c.Stats.InputMargin = due - at
	}
}

// inputSource says where the seats keep the input that runs on a tick.
type inputSource struct {
	arrived, press bool
	slot           int
	// letGo says that the tick is to have no button down.
	letGo bool
	// late is how many ticks ago a press was due.
	late uint64
}

// inputFor finds a tick's input: a press that is due, or else what came for the tick.
func (c *Conn) inputFor(tick uint64) (from inputSource) {
	w := &c.inputs
	var input *inputSlot
	if len(w.slots) > 0 {
		from.slot = int(tick % uint64(len(w.slots)))
		input = &w.slots[from.slot]
		input.acked = w.acked
		from.arrived = input.tick == tick
	}
	w.presses.running = 0
	switch {
	case !c.duePress(tick):
	case w.presses.missedRelease: // or the press could find its button down, and so count for nothing
		from = inputSource{letGo: true}
	default:
		p, slot := c.takePress(tick)
		input, w.presses.running = &p.inputSlot, p.number
		from = inputSource{arrived: true, press: true, slot: slot, late: tick - p.due}
	}
	if from.arrived || from.letGo {
		w.presses.missedRelease = false
	}
	switch {
	case from.arrived:
		w.started, w.view = true, c.plausibleView(input)
		w.lastAt = input.at
		c.reportStale(w.presses.done())
		c.Stats.Inputs++
		c.Room.Stats.Inputs++
	case w.started:
		c.countMissed(1)
	default:
		w.idle++
	}
	return from
}

func (c *Conn) countMissed(ticks uint64) {
	c.inputs.report.Missed += uint8(ticks)
	c.Stats.InputsMissed += ticks
	c.Room.Stats.InputsMissed += ticks
}
