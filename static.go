package tickwire

import (
	"reflect"

	"github.com/tickwire/tickwire/internal/client"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// StaticType is the handle on data that rarely changes.
type StaticType[T any] struct{ decl *proto.Decl }

// Static declares data such as a room's map, which may be large. Each client gets it
// whole and reliably, before it is admitted and again after each Set. A change appears
// on the same frame as the spawns, despawns and teleports of its tick.
func Static[T any](g *Game, name string, opts ...Option) *StaticType[T] {
	return &StaticType[T]{g.declare(proto.KindStatic, name, opts, reflect.TypeFor[T]())}
}

// Get returns the data. Treat it as read-only.
func (s *StaticType[T]) Get(w World) *T { return (*T)(w.scope().side.Static(s.decl)) }

// Set replaces the room's data with a copy of value, quantised as clients will see
// it. It fails, changing nothing, if a field is out of range or the whole is over
// [MaxMessage].
func (s *StaticType[T]) Set(r *Room, value T) error {
	return r.core.Part(s.decl).(*world.Static).Set(proto.Value(&value))
}

// OnChange adds a handler for the data's arrival, and for each change.
func (s *StaticType[T]) OnChange(c *Client, handle func(*T)) {
	static := c.core.Part(s.decl).(*client.Static)
	static.Handlers = append(static.Handlers, func(value proto.Value) { handle((*T)(value)) })
}
