package world

import (
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// Seat is one player's source of input.
type Seat struct {
	Peer    *Peer
	Index   int
	Inputs  []SeatInput // by the input's ordinal
	spawned int         // on this tick
	// supplied says that the server made this tick's input, or part of it.
	supplied bool
	// inputTick names this tick's predicted spawns, and lastOrigin is the last that named any.
	inputTick, lastOrigin uint64
}

// TickInput is how a peer's input for this tick came.
type TickInput struct {
	Guessed, HasView bool
	// Press is the number of the press that runs, or zero, and LateTicks how long after its own tick.
	Press, LateTicks uint64
}

// SeatInput is one seat's input of one type.
type SeatInput struct {
	Layout *schema.Layout
	// Received is what the Source says that the client sent, or guesses.
	Neutral, Received proto.Value
	// Supply, unless it is nil, stores the input in place of the client.
	Supply func(step *proto.Step, into proto.Value)
	// Autopilot has the world's function for the type do that.
	Autopilot bool

	recorded, current, guess, scratch proto.Value
}

func (w *World) newSeat(p *Peer, index int) *Seat {
	seat := &Seat{Peer: p, Index: index, Inputs: make([]SeatInput, len(w.inputs))}
	for i, layout := range w.inputs {
		in := &seat.Inputs[i]
		in.Layout = layout
		proto.Allocate(layout, &in.Neutral, &in.Received, &in.recorded, &in.current, &in.guess, &in.scratch)
		layout.Quantize(in.Neutral)
		for _, value := range []proto.Value{in.Received, in.recorded, in.current} {
			layout.Copy(value, in.Neutral)
		}
	}
	return seat
}

// Input returns the seat's input of a type.
func (s *Seat) Input(d *proto.Decl) *SeatInput {
	s.Peer.World.Part(d)
	return &s.Inputs[d.Ordinal]
}

// Current returns the input for this tick, for the game to copy and keep.
func (in *SeatInput) Current() proto.Value { return proto.Unshared(in.Layout, in.current, in.scratch) }

// Guess makes Received a repeat of the last without its pulses, or else neutral.
func (in *SeatInput) Guess(repeat, holdButtons bool) {
	if repeat {
		in.Layout.ClearPulses(in.Received)
		return
	}
	in.Layout.Copy(in.guess, in.Neutral)
	if holdButtons {
		in.Layout.CopyButtons(in.guess, in.Received)
	}
	in.Layout.Copy(in.Received, in.guess)
}

func (s *Seat) id() uint32 {
	if s == nil {
		return 0
	}
	return proto.SeatID(s.Peer.ID, s.Index)
}

// Holder returns the seat's peer, or nil for a nil seat.
func (s *Seat) Holder() *Peer {
	if s == nil {
		return nil
	}
	return s.Peer
}

// nextOrigin names the spawn that the seat has just counted.
func (s *Seat) nextOrigin() uint64 {
	s.lastOrigin = s.inputTick
	return proto.Origin(s.inputTick, s.id()+s.Peer.World.OriginSalt, s.spawned)
}

// hasView reports whether this tick's input came from someone who was looking at a screen.
func (s *Seat) hasView() bool { return s != nil && !s.supplied && s.Peer.Input.HasView }

// notePress remembers the gaps, since a restore may lose the message that reports them.
func (p *Peer) notePress(number uint64) {
	const keptRuns = 8
	if number > p.LastPress+1 {
		kept := p.SkippedPresses[max(len(p.SkippedPresses)-keptRuns, 0):]
		p.SkippedPresses = append(kept, proto.Run{First: p.LastPress + 1, Last: number - 1})
	}
	p.LastPress = max(p.LastPress, number)
}

// takeInputs sets each of a peer's seats' inputs for this tick.
func (p *Peer) takeInputs() {
	w := p.World
	if len(p.Seats) > 0 && !p.Bot {
		w.source.Inputs(p)
		p.notePress(p.Input.Press)
	}
	for _, seat := range p.Seats {
		seat.spawned, seat.supplied = 0, false
		for i := range seat.Inputs {
			seat.supplied = seat.settle(i) || seat.supplied
		}
		seat.inputTick = w.Tick - p.Input.LateTicks
		if seat.supplied || seat.inputTick <= seat.lastOrigin { // a guess has spawned since
			seat.inputTick = w.Tick
		}
	}
}

type autopilot = func(step *proto.Step, seat *Seat, into proto.Value)

// SetAutopilot sets what makes one type of input for the seats that ask.
func (w *World) SetAutopilot(d *proto.Decl, supply autopilot) {
	w.Part(d)
	w.autopilots[d.Ordinal] = supply
}

// settle makes an input current, and reports whether the server supplied it.
func (s *Seat) settle(ordinal int) bool {
	w, in := s.Peer.World, &s.Inputs[ordinal]
	switch {
	case in.Supply != nil:
		in.Supply(&w.Step, in.scratch)
	case in.Autopilot && w.autopilots[ordinal] != nil:
		w.autopilots[ordinal](&w.Step, s, in.scratch)
	default:
		in.Layout.Copy(in.current, in.Received)
		return false
	}
	in.Layout.Copy(in.current, in.scratch)
	in.Layout.Zero(in.scratch)
	in.Layout.Quantize(in.current)
	return true
}

// SeenTick returns the moment that Table.Seen shows in this step, in 256ths of a tick.
func (w *World) SeenTick() uint64 {
	if seat := w.stepSeat(); seat.hasView() {
		return w.source.SeenTick(seat.Peer)
	}
	return w.Tick << 8
}
