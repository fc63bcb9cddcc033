package tickwire

import (
	"errors"

	"github.com/tickwire/tickwire/internal/proto"
)

// World is where a handle finds its state: a [*Room], a [*Client] or a [*Step].
//
// On a client it is the world that prediction sees: predicted entities at the
// client's tick, and the others as the server last described them. To draw, use
// [EntityType.Render] instead.
type World interface{ scope() scope }

type scope struct {
	side   proto.Side
	inStep bool
}

// Step is one run of a rule or a tick hook. It is valid only during that call.
type Step struct {
	// Dt is the length of a tick in seconds. A time scale changes how often ticks
	// run, never Dt.
	Dt float32
	// Tick counts the room's ticks, and is the same on both sides.
	Tick uint64

	state proto.StepState
}

func (s *Step) scope() scope { return scope{s.state.Side, true} }

// Control attaches the rule that moves an entity by its seat's input. The server
// runs it on each tick for every controlled entity of the type, and a client runs it
// for its own, several times for one tick as it replays. So it must depend only on
// its arguments and the world, and leave sounds and sparks to an [Effect].
//
// Rules run in the order of attachment, before the room's tick hooks. Attach each
// once, before the game's first room or client: Control and Move panic after that.
func Control[T, I any](entities *EntityType[T], input *InputType[I], step func(s *Step, entity *T, input I)) {
	attach(step == nil, proto.Rule{Entities: entities.decl, Input: input.decl, Run: func(s *proto.Step, entity, input proto.Value) {
		step(asStep(s), (*T)(entity), *(*I)(input))
	}})
}

// Move attaches a rule that needs no input, such as a projectile's flight. The server
// runs it on each tick for every entity of the type, and a client for those that it
// predicts: the ones it controls or spawned, or all of a [Predicted] type.
func Move[T any](entities *EntityType[T], step func(s *Step, entity *T)) {
	attach(step == nil, proto.Rule{Entities: entities.decl, Run: func(s *proto.Step, entity, _ proto.Value) {
		step(asStep(s), (*T)(entity))
	}})
}

func attach(missing bool, rule proto.Rule) {
	if rule.Entities.Game.Attach(rule); missing {
		rule.Entities.Fail(errors.New("its rule is nil"))
	}
}

// Room returns the room on the server, and nil on a client. Put what must not be
// predicted, such as damage, behind a test of it.
func (s *Step) Room() *Room { return (*Room)(s.state.Room) }

// Entity returns the entity that the rule is running for, or zero in a tick hook.
func (s *Step) Entity() ID { return s.state.Entity }

// Seat returns the seat whose input a Control rule is running on the server, and
// otherwise nil.
func (s *Step) Seat() *Seat { return (*Seat)(s.state.Seat) }

// Guessed reports that the player's input for this tick did not reach the server in
// time, so that the server is running a guess.
func (s *Step) Guessed() bool { return s.state.Guessed }

// Replaying reports that a client is running this tick again, after a snapshot.
func (s *Step) Replaying() bool { return s.state.Replaying }

// Teleport marks the rule's entity as having jumped on this tick, so that nobody
// draws it sliding.
func (s *Step) Teleport() {
	if s.state.Meta != nil {
		s.state.Meta.Epoch++
	}
}

// WorldSeed returns the room's public seed, which every client knows.
func (s *Step) WorldSeed() uint64 { return s.state.Side.WorldSeed() }

// SeenTick returns the moment, in ticks, that [EntityType.Seen] yields in this step: the
// player's [Client.DrawnTick] on making this input. Tick minus it is the age of their
// view. Where Seen yields the present, it is Tick.
func (s *Step) SeenTick() float64 { return float64(s.state.Side.SeenTick()) / 256 }
