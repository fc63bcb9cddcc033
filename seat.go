package tickwire

import "github.com/tickwire/tickwire/wire"

// Seat is one player's source of input. A peer with the player role has one for
// each person at its screen, and a seat may control any number of entities.
type Seat struct {
	peer    *Peer
	index   int
	inputs  []anySeatInput // by the input's ordinal
	spawned int            // on this tick
	// supplied says that the server made this tick's input, or part of it.
	supplied bool
	// inputTick names this tick's predicted spawns, and lastOrigin is the last that named any.
	inputTick, lastOrigin uint64
}

// Peer returns the peer that the seat belongs to.
func (s *Seat) Peer() *Peer {
	if s == nil {
		panic("tickwire: the Seat is nil, as Step.Seat is on a client and outside a Control rule; test it first")
	}
	return s.peer
}

// Index returns the seat's number on its connection, from 0.
func (s *Seat) Index() int { return s.index }

func (s *Seat) id() uint32 {
	if s == nil {
		return 0
	}
	return seatID(s.peer.id, s.index)
}

func (s *Seat) holder() *Peer {
	if s == nil {
		return nil
	}
	return s.peer
}

// nextOrigin names the spawn that the seat has just counted.
func (s *Seat) nextOrigin() uint64 {
	s.lastOrigin = s.inputTick
	return origin(s.inputTick, s.id(), s.spawned)
}

// hasView reports whether this tick's input came from someone who was looking at a screen.
func (s *Seat) hasView() bool { return s != nil && !s.supplied && s.peer.hasView }

// takeInputs sets each of a peer's seats' inputs for this tick.
func (p *Peer) takeInputs() {
	r := p.room
	switch {
	case len(p.seats) == 0:
		return
	case p.bot:
	case r.playback != nil:
		p.readInputs(&r.playback.reader)
	default:
		p.receiveInputs()
		if r.recorder != nil {
			p.writeInputs(&r.recorder.record)
		}
	}
	for _, seat := range p.seats {
		seat.spawned, seat.supplied = 0, false
		for _, input := range seat.inputs {
			seat.supplied = input.settle(&r.step) || seat.supplied
		}
		seat.inputTick = r.tick - p.lateTicks
		if seat.supplied || seat.inputTick <= seat.lastOrigin { // a guess has spawned since
			seat.inputTick = r.tick
		}
	}
}

// receiveInputs takes what the client sent for this tick, or guesses. The server
// never waits.
func (p *Peer) receiveInputs() {
	var from inputSource
	if p.conn != nil {
		from = p.conn.inputFor(p.room.tick)
	}
	arrived := from.arrived
	p.lateTicks = from.late
	if p.silentTicks++; arrived {
		p.silentTicks = 0
	}
	repeat := p.silentTicks <= p.room.config.GuessTicks
	// Letting go of a button that is still held would make a second press of it.
	holdButtons := repeat || uint64(p.silentTicks) <= p.room.mostTicksIn(stalePress)
	p.guessed = !arrived && (p.conn == nil || p.conn.inputs.started)
	p.hasView = arrived || (p.hasView && repeat && p.conn != nil && p.conn.inputs.started)
	for _, seat := range p.seats {
		for _, input := range seat.inputs {
			switch {
			case from.press:
				input.takePress(from.slot)
			case arrived:
				input.take(from.slot)
			default:
				input.guess(repeat, holdButtons)
			}
		}
	}
}

func (p *Peer) writeInputs(w *wire.Writer) {
	w.WriteBool(p.guessed)
	w.WriteBool(p.hasView)
	w.WriteBool(p.lateTicks > 0)
	if p.lateTicks > 0 {
		w.WriteUvarint(p.lateTicks)
	}
	for _, seat := range p.seats {
		for _, input := range seat.inputs {
			input.record(w)
		}
	}
}

func (p *Peer) readInputs(r *wire.Reader) {
	p.guessed, p.hasView = r.ReadBool(), r.ReadBool()
	p.lateTicks = 0
	if !p.room.playsVersion1() && r.ReadBool() {
		p.lateTicks = r.ReadUvarint()
	}
	for _, seat := range p.seats {
		for _, input := range seat.inputs {
			input.play(r)
		}
	}
}

// anyInputType is an InputType, seen without its type.
type anyInputType interface{ newSeatInput() anySeatInput }

// anySeatInput is a seatInput, seen without its type.
type anySeatInput interface {
	// decode reads the next input of a packet, and keep stores it for its tick and
	// reports whether that changed the slot.
	decode(r *wire.Reader, first bool) error
	keep(slot, slots int) bool
	// keepPress stores the decoded input as a press.
	keepPress(slot int)
	// forget drops what was kept, as the client's next build may lack the type.
	forget()
	// take, takePress and guess set the client's input for this tick.
	take(slot int)
	takePress(slot int)
	guess(repeat, holdButtons bool)
	record(*wire.Writer)
	play(*wire.Reader)
	// settle makes the input current, and reports whether the server supplied it.
	settle(*Step) bool
}

// seatInput is one seat's inputs of one type, on the server.
type seatInput[T any] struct {
	codec   *wire.Codec[T]
	supply  func(*Step) T
	early   []T // by tick, around a ring
	presses []T // by their slots in the pressQueue

	neutral, decoded, received, guessing, recorded, supplied, current, scratch T
}

func (in *InputType[T]) newSeatInput() anySeatInput {
	s := &seatInput[T]{codec: in.codec}
	s.codec.Quantize(&s.neutral)
	for _, value := range []*T{&s.decoded, &s.received, &s.recorded, &s.current} {
		s.codec.Copy(value, &s.neutral)
	}
	return s
}

// get returns the input for this tick, for the game to keep.
func (s *seatInput[T]) get() T { return unshared(s.codec, &s.current, &s.scratch) }

func (s *seatInput[T]) decode(r *wire.Reader, first bool) error {
	if first {
		s.codec.Copy(&s.decoded, &s.neutral)
	}
	return s.codec.DecodeDelta(r, &s.decoded, &s.decoded)
}

func (s *seatInput[T]) keep(slot, slots int) bool {
	if narrow := s.early; len(narrow) < slots {
		s.early = make([]T, slots)
		for i := 0; len(narrow) > 0 && i < slots; i++ {
			s.codec.Copy(&s.early[i], &narrow[i%len(narrow)])
		}
	}
	if s.codec.Equal(&s.early[slot], &s.decoded) {
		return false
	}
	s.codec.Copy(&s.early[slot], &s.decoded)
	return true
}

func (s *seatInput[T]) keepPress(slot int) {
	if s.presses == nil {
		s.presses = make([]T, maxQueuedPresses)
	}
	s.codec.Copy(&s.presses[slot], &s.decoded)
}

func (s *seatInput[T]) forget() { s.early, s.presses = nil, nil }

func (s *seatInput[T]) take(slot int) {
	if s.early == nil { // the client's build lacks the type
		s.guess(false, false)
		return
	}
	s.codec.Copy(&s.received, &s.early[slot%len(s.early)]) // the window may have grown since the last keep
	s.codec.ClearPulses(&s.received)                       // only a press carries any
}

func (s *seatInput[T]) takePress(slot int) {
	if s.presses == nil { // the client's build lacks the type
		s.guess(false, false)
		return
	}
	s.codec.Copy(&s.received, &s.presses[slot])
}

func (s *seatInput[T]) guess(repeat, holdButtons bool) {
	if repeat {
		s.codec.ClearPulses(&s.received)
		return
	}
	s.codec.Copy(&s.guessing, &s.neutral)
	if holdButtons {
		s.codec.CopyButtons(&s.guessing, &s.received)
	}
	s.codec.Copy(&s.received, &s.guessing)
}

func (s *seatInput[T]) record(w *wire.Writer) {
	s.codec.EncodeDelta(w, &s.recorded, &s.received)
	s.codec.Copy(&s.recorded, &s.received)
}

func (s *seatInput[T]) play(r *wire.Reader) {
	if err := s.codec.DecodeDelta(r, &s.received, &s.received); err != nil {
		r.Fail(err)
	}
}

func (s *seatInput[T]) settle(step *Step) bool {
	if s.supply == nil {
		s.codec.Copy(&s.current, &s.received)
		return false
	}
	s.supplied = s.supply(step)
	s.codec.Copy(&s.current, &s.supplied)
	s.codec.Quantize(&s.current)
	return true
}
