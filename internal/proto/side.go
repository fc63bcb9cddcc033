package proto

import (
	"unsafe"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// Side is a room or a client, as a game's shared code uses it. That code reaches neither by
// name, so a program links only the side that it makes.
type Side interface {
	Table(*Decl) Table
	// Find returns a live entity of any type, for reading, or nil.
	Find(ID) (*Decl, Value)
	// Vanished returns where an entity was that has only just gone, and may still have children.
	Vanished(ID) (schema.Pose, bool)
	// Space returns the side's state for a simulation.
	Space(*Simulation) any
	Static(*Decl) Value
	Grid(*Decl) Grid
	// Effect returns a value to fill in, and Emit shows it.
	Effect(*Decl) Value
	Emit(d *Decl, inStep bool)
	// Event returns the queue that an event is pushed on. It is nil on a client, or if the event
	// is from outside the room's own code, and must then go through Post.
	Event(*Decl) (queue EventQueue, outside bool)
	Post(d *Decl, event any, emit func())
	// SeenTick is the moment that Table.Seen shows, in 256ths of a tick.
	SeenTick() uint64
	WorldSeed() uint64
}

// Table is one side's entities of one type.
type Table interface {
	// Scratch returns a value to fill in, and Spawn makes an entity of it.
	Scratch() Value
	Spawn(inStep bool) ID
	Despawn(id ID, inStep bool)
	// Get returns nil if there is no such entity. change says that the caller may change it.
	Get(id ID, change bool) Value
	// Next returns the entity after a cursor, oldest first, and a nil Value after the last. A loop
	// takes no callback, since one passed through an interface would be allocated.
	Start() Cursor
	Next(at Cursor, change bool) (Cursor, State)
	// Seen and SeenOne give the other entities as the running rule's player drew them.
	Seen() []State
	SeenOne(ID) Value
}

// Cursor is a place in a loop over a Table.
type Cursor struct{ Next, End, Remote int }

// EventQueue holds one type's events and handlers.
type EventQueue interface {
	// DeliverOne takes the oldest event, and runs the handlers unless it is to be discarded.
	DeliverOne(discard bool)
	// Add adds a copy of the event that a pointer points at.
	Add(pointer any)
	// Replay adds the event that decode stores through a pointer.
	Replay(decode func(pointer any) error) error
	Handled() bool
}

// Step is a run of a rule or a tick hook. Package tickwire's Step has the same layout.
type Step struct {
	Dt   float32
	Tick uint64
	StepState
}

// StepState is what a Step does not show as fields.
type StepState struct {
	Side Side
	// Room and Seat are for package tickwire to cast, and nil on a client.
	Room, Seat unsafe.Pointer
	// These are zero outside a rule, and SeatID outside one with an input.
	Entity ID
	Meta   *snapshot.Meta
	SeatID uint32

	Guessed, Replaying bool
}

// Leave ends a rule's run for one entity.
func (s *StepState) Leave() { *s = StepState{Side: s.Side, Room: s.Room, Replaying: s.Replaying} }

// Turn maps the i-th step of a tick to one of n entities. The order flips on every
// tick, so that of any two entities neither always acts first, and a client that
// has only some of them still runs those in the server's order.
func Turn(tick uint64, i, n int) int {
	if tick%2 == 1 {
		return n - 1 - i
	}
	return i
}
