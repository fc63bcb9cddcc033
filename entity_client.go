package tickwire

import (
	"iter"

	"github.com/tickwire/tickwire/internal/client"
	"github.com/tickwire/tickwire/internal/proto"
)

func (e *EntityType[T]) client(c *Client) *client.Table { return c.core.Part(e.decl).(*client.Table) }

// Render yields the entities to draw on this frame: predicted ones at the client's
// own time with corrections eased, and the others interpolated. One that has a parent comes
// with its position and rotation in the world. Slices and maps in the values are valid until the next Update.
func (e *EntityType[T]) Render(c *Client) iter.Seq2[ID, T] {
	return func(yield func(ID, T) bool) {
		e.client(c).Render(func(id ID, value proto.Value) bool { return yield(id, *(*T)(value)) })
	}
}

// Drawn returns one entity as Render yields it.
func (e *EntityType[T]) Drawn(c *Client, id ID) (state T, ok bool) {
	drawn, _ := e.client(c).Drawn(id)
	return load[T](drawn)
}

// Mine returns, as Render yields it, the entity of this type that the client
// controls, or else one that it owns.
// A new owner gets an OwnerWritten entity only once its last move has been drawn.
func (e *EntityType[T]) Mine(c *Client) (id ID, state T, ok bool) {
	id = e.client(c).Mine()
	state, ok = e.Drawn(c, id)
	return id, state, ok
}

// Owner returns who owns a drawn entity, or zero.
func (e *EntityType[T]) Owner(c *Client, id ID) PeerID {
	_, owner := e.client(c).Drawn(id)
	return owner
}

// Latest yields each entity as the server last described it, neither predicted nor
// interpolated. Slices and maps in a value are valid until the next is yielded.
func (e *EntityType[T]) Latest(c *Client) iter.Seq2[ID, T] {
	return func(yield func(ID, T) bool) {
		e.client(c).Latest(func(id ID, value proto.Value) bool { return yield(id, *(*T)(value)) })
	}
}

// LatestTick returns the tick of the state that [EntityType.Latest] yields for an
// entity. It is before [Client.SnapshotTick] if the entity has not changed since,
// or if its update was lost or is waiting for the budget.
func (e *EntityType[T]) LatestTick(c *Client, id ID) (tick uint64, ok bool) {
	return e.client(c).LatestTick(id)
}

// Write sets the state of an OwnerWritten entity that this client owns. It is drawn at
// once, and the fields that it changes are sent until the server has them. Start each change
// from [EntityType.Mine] or [EntityType.Drawn], which follow the server when it overrules.
//
// It takes effect in order with the client's commands and requests. It fails, changing
// nothing, with [ErrForbidden], [ErrTooLarge], or [ErrOutOfRange] for an infinity or NaN
// in a float with no range. A number outside its range is clamped.
//
// A write waits for the earlier commands of lane 0, and so does any reliable command that follows
// it. In a pause it waits for a command or a tick. When the server changes a field, writes to that
// field which were on their way are dropped.
//
// Fields that this build lacks keep the server's values, even inside elements. One write may change
// a slice's elements in place, or add, remove and move them. If the elements have such fields, a
// write that does both fails with [ErrVersionMismatch], and so does one that leaves unclear which
// of two look-alikes it removed. Two writes in one frame may do both.
func (e *EntityType[T]) Write(c *Client, id ID, state T) error {
	table := e.client(c)
	store(table.Scratch(), state)
	return table.Write(id)
}

// OnSpawn adds a handler for the frame on which Render first yields an entity,
// whether it is new or has come into view.
func (e *EntityType[T]) OnSpawn(c *Client, handle func(ID, T)) {
	table := e.client(c)
	table.OnSpawn = append(table.OnSpawn, withEntity(handle))
}

// OnChange adds a handler for the frames on which a drawn entity reaches a new state.
// It does not run for a child when only its parent moves.
func (e *EntityType[T]) OnChange(c *Client, handle func(ID, T)) {
	table := e.client(c)
	table.OnChange = append(table.OnChange, withEntity(handle))
}

// OnDespawn adds a handler for the frame on which Render stops yielding an entity.
// It gets the state that was last drawn. Spawns and despawns of an ID alternate.
func (e *EntityType[T]) OnDespawn(c *Client, handle func(ID, T)) {
	table := e.client(c)
	table.OnDespawn = append(table.OnDespawn, withEntity(handle))
}

// OnReject adds a handler for a predicted spawn that the server did not make. The
// entity despawns as usual.
func (e *EntityType[T]) OnReject(c *Client, handle func(ID)) {
	table := e.client(c)
	table.OnReject = append(table.OnReject, handle)
}
