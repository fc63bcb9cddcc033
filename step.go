package tickwire

import "github.com/tickwire/tickwire/internal/snapshot"

// World is where a handle finds its state: a [*Room], a [*Client] or a [*Step].
//
// On a client it is the world that prediction sees: predicted entities at the
// client's tick, and the others as the server last described them. To draw, use
// [EntityType.Render] instead.
type World interface{ scope() scope }

// scope has a room or a client, and a step if there is one.
type scope struct {
	room   *Room
	client *Client
	step   *Step
}

// Step is one run of a rule or a tick hook. It is valid only during that call.
type Step struct {
	// Dt is the length of a tick in seconds. A time scale changes how often ticks
	// run, never Dt.
	Dt float32
	// Tick counts the room's ticks, and is the same on both sides.
	Tick uint64

	room      *Room
	client    *Client
	id        ID
	meta      *snapshot.Meta
	seatID    uint32
	seat      *Seat
	replaying bool
}

func (s *Step) scope() scope { return scope{s.room, s.client, s} }

// enter points the step at an entity, and at the seat whose input it runs, if any.
func (s *Step) enter(id ID, meta *snapshot.Meta, seatID uint32, seat *Seat) {
	s.id, s.meta, s.seatID, s.seat = id, meta, seatID, seat
}

func (s *Step) leave() { s.enter(0, nil, 0, nil) }

// inputTick is, on a client, the tick for which the step's input was made. A late press
// names its spawns by that on both sides, so they keep their ids whenever it runs.
func (s *Step) inputTick() uint64 {
	if note := s.client.stepNote; note != nil && s.seatID != 0 {
		return note.tick
	}
	return s.Tick
}

// Room returns the room on the server, and nil on a client. Put what must not be
// predicted, such as damage, behind a test of it.
func (s *Step) Room() *Room { return s.room }

// Entity returns the entity that the rule is running for, or zero in a tick hook.
func (s *Step) Entity() ID { return s.id }

// Seat returns the seat whose input a Control rule is running on the server, and
// otherwise nil.
func (s *Step) Seat() *Seat { return s.seat }

// Guessed reports that the player's input for this tick did not reach the server in
// time, so that the server is running a guess.
func (s *Step) Guessed() bool { return s.seat != nil && !s.seat.supplied && s.seat.peer.guessed }

// Replaying reports that a client is running this tick again, after a snapshot.
func (s *Step) Replaying() bool { return s.replaying }

// Teleport marks the rule's entity as having jumped on this tick, so that nobody
// draws it sliding.
func (s *Step) Teleport() {
	if s.meta != nil {
		s.meta.Epoch++
	}
}

// WorldSeed returns the room's public seed, which every client knows.
func (s *Step) WorldSeed() uint64 {
	if s.room != nil {
		return s.room.WorldSeed()
	}
	return s.client.WorldSeed()
}
