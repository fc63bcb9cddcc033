package tickwire

import (
	"reflect"

	"github.com/tickwire/tickwire/internal/client"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// InputType is the handle on what a seat does on each tick.
type InputType[T any] struct{ decl *proto.Decl }

// Input declares a type of input. Every seat sends one of each type on every tick,
// and T's zero value is the neutral one. Tag a field pulse if it is a press that
// should count exactly once, or button if it is held and each tap should count.
func Input[T any](g *Game, name string, opts ...Option) *InputType[T] {
	return &InputType[T]{g.declare(proto.KindInput, name, opts, reflect.TypeFor[T]())}
}

// Set gives the input of the client's first seat. Call it on each frame, before
// Update. It holds until the next Set, except that a pulse goes to exactly one tick,
// together with the rest of the input and the view as they were at the press. So does
// a change of a button. If that tick has passed when the press arrives, the server runs
// it on the next. A pulse is ignored until the client starts to play.
//
// Presses that come together take a tick each, so a 4 ms tap counts at any tick rate. After a long
// frame, one goes to the first tick that can still reach the server in time. A late press keeps its
// aim and, within RoomConfig.History, its view, but its position and cooldowns are the present's.
func (in *InputType[T]) Set(c *Client, input T) { in.SetSeat(c, 0, input) }

// SetSeat is Set for one of several seats on a connection, counted from 0. It
// ignores a seat beyond ClientConfig.Seats.
func (in *InputType[T]) SetSeat(c *Client, seat int, input T) {
	state := c.core.Part(in.decl).(*client.Input)
	store(state.Scratch(), input)
	state.Set(seat)
}

// OnStale adds a handler for a pulse or a push of a button that will never run, as it
// missed its tick and was by then over a second old, or was still waiting at a transfer.
//
// While inputs are missing, a button stays as it was for up to 1 s. One that is still down when
// they get through again counts then, and is not stale. One whose release went stale is up for a
// tick before the next press runs.
func (in *InputType[T]) OnStale(c *Client, handle func(seat int, input T)) {
	state := c.core.Part(in.decl).(*client.Input)
	state.OnStale = append(state.OnStale, func(seat int, input proto.Value) { handle(seat, *(*T)(input)) })
}

// Get returns a seat's input for the present tick, on the server.
func (in *InputType[T]) Get(seat *Seat) T {
	if seat == nil {
		return *new(T)
	}
	return *(*T)(seat.seat().Input(in.decl).Current())
}

// Supply makes the server produce a seat's input on each tick, as for a bot or a
// player who is away. Nil gives the seat back to its client. It panics in a room with
// RoomConfig.Saving, which needs [InputType.Autopilot].
func (in *InputType[T]) Supply(seat *Seat, next func(*Step) T) {
	if seat == nil {
		return
	}
	input := seat.seat().Input(in.decl)
	if input.Supply = nil; next != nil {
		seat.seat().Peer.World.RefuseClosure("the function given to Supply", "use Autopilot and SetAutopilot")
		input.Supply = func(s *proto.Step, into proto.Value) { store(into, next(asStep(s))) }
	}
}

// Autopilot sets, for a whole room, what makes the input of the seats that are on autopilot.
// Unlike Supply it can be saved.
func (in *InputType[T]) Autopilot(r *Room, next func(*Step, *Seat) T) {
	r.live().SetAutopilot(in.decl, func(s *proto.Step, seat *world.Seat, into proto.Value) { store(into, next(asStep(s), asSeat(seat))) })
}

// SetAutopilot puts a seat on autopilot, or gives it back to its client.
func (in *InputType[T]) SetAutopilot(seat *Seat, on bool) {
	if seat != nil {
		seat.seat().Input(in.decl).Autopilot = on
	}
}
