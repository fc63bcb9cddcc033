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
	}
}

// receiveInputs takes what the client sent for this tick, or guesses. The server
// never waits.
func (p *Peer) receiveInputs() {
	slot, arrived := 0, false
	if p.conn != nil {
		slot, arrived = p.conn.inputFor(p.room.tick)
	}
	if p.silentTicks++; arrived {
		p.silentTicks = 0
	}
	repeat := p.silentTicks <= p.room.config.GuessTicks
	p.guessed = !arrived && (p.conn == nil || p.conn.inputs.started)
	p.hasView = arrived || (p.hasView && repeat && p.conn != nil && p.conn.inputs.started)
	for _, seat := range p.seats {
		for _, input := range seat.inputs {
			if arrived {
				input.take(slot)
			} else {
				input.guess(repeat)
			}
		}
	}
}

func (p *Peer) writeInputs(w *wire.Writer) {
	w.WriteBool(p.guessed)
	w.WriteBool(p.hasView)
	for _, seat := range p.seats {
		for _, input := range seat.inputs {
			input.record(w)
		}
	}
}

func (p *Peer) readInputs(r *wire.Reader) {
	p.guessed, p.hasView = r.ReadBool(), r.ReadBool()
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
	// forget drops what was kept, as the client's next build may lack the type.
	forget()
	// take and guess set the client's input for this tick.
	take(slot int)
	guess(repeat bool)
	record(*wire.Writer)
	play(*wire.Reader)
	// settle makes the input current, and reports whether the server supplied it.
	settle(*Step) bool
}

// seatInput is one seat's inputs of one type, on the server.
type seatInput[T any] struct {
	codec  *wire.Codec[T]
	supply func(*Step) T
	early  []T // by tick, around a ring

	neutral, decoded, received, recorded, supplied, current, scratch T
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

func (s *seatInput[T]) forget() { s.early = nil }

func (s *seatInput[T]) take(slot int) {
	if s.early == nil { // the client's build lacks the type
		s.guess(false)
		return
	}
	s.codec.Copy(&s.received, &s.early[slot%len(s.early)]) // the window may have grown since the last keep
}

func (s *seatInput[T]) guess(repeat bool) {
	if repeat {
		s.codec.ClearPulses(&s.received)
	} else {
		s.codec.Copy(&s.received, &s.neutral)
	}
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
