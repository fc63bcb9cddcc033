package tickwire

import (
	"reflect"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/wire"
)

// SingleType is the handle on state of which a room has exactly one.
type SingleType[T any] struct{ entities *EntityType[T] }

// Single declares one-of-a-kind state, such as the score. It starts as T's zero value
// and is replicated like an entity that everyone can see.
func Single[T any](g *Game, name string, opts ...Option) *SingleType[T] {
	return &SingleType[T]{&EntityType[T]{g.declare(proto.KindSingle, name, opts, reflect.TypeFor[T]())}}
}

// Get returns the state, which the server may change. It is never nil: a client
// gets the zero value until the state arrives.
//
// On a client it is newer than the entities that are drawn, so draw with Render.
func (s *SingleType[T]) Get(w World) *T {
	for _, state := range s.entities.All(w) {
		return state
	}
	zero := new(T)
	s.entities.decl.Layout.Unpack(proto.Value(zero), wire.Row{}) // which makes its maps
	return zero
}

// Render returns the state at the moment that the client is drawing.
func (s *SingleType[T]) Render(c *Client) (state T) {
	for _, drawn := range s.entities.Render(c) {
		return drawn
	}
	return state
}

// OnChange adds a handler for the frames on which the drawn state arrives or changes.
func (s *SingleType[T]) OnChange(c *Client, handle func(T)) {
	withoutID := func(_ ID, state T) { handle(state) }
	s.entities.OnSpawn(c, withoutID)
	s.entities.OnChange(c, withoutID)
}
