package tickwire

import (
	"fmt"

	"github.com/tickwire/tickwire/internal/proto"
)

// This file is for entities that have a field of type ID tagged parent. While that is not zero,
// their position and rotation are relative to the entity that it names.

func scopeOf(w World) proto.Scope { return proto.Scope{Side: w.scope().side, InStep: w.scope().inStep} }

// Attach makes one entity the parent of another, which keeps its place in the world and moves
// with the parent from then on. To put it at a certain place on the parent, set its fields instead.
//
// In a Control rule the parent is taken as [EntityType.Seen] gives it, so a player boards a moving
// boat where they see it, with no correction.
//
// It fails with [ErrBadParent], changing nothing, if either entity is missing, or the child would
// be its own ancestor or have over 16.
func (e *EntityType[T]) Attach(w World, child, parent ID) error {
	err := scopeOf(w).Attach(e.decl, child, parent)
	if err != nil {
		return fmt.Errorf("tickwire: %v %d %w", e.decl, child, err)
	}
	return nil
}

// Detach frees an entity from its parent, if it has one. It keeps its place in the world.
func (e *EntityType[T]) Detach(w World, child ID) {
	_ = scopeOf(w).Attach(e.decl, child, 0) // there is then nothing to detach, or the server will do it
}

// InWorld is [EntityType.Peek], with the position and rotation in the world and not relative to
// the parent. In a Control rule the parent is taken as [EntityType.Seen] gives it. To draw, use
// [EntityType.Render].
func (e *EntityType[T]) InWorld(w World, id ID) (state T, ok bool) {
	table := e.table(w)
	value := table.Get(id, false)
	if value == nil || e.decl.Layout.Parent(value) == 0 {
		return load[T](value)
	}
	scratch := table.Scratch()
	defer e.decl.Layout.Zero(scratch)
	e.decl.Layout.Assign(scratch, value)
	if !proto.Compose(e.decl.Layout, scratch, scopeOf(w).Link) {
		return state, false
	}
	return load[T](scratch)
}

// Gliding reports that an entity has just changed parent, and is drawn on its way to its new
// place. That takes about a round trip, and from 0.2 to 1 s.
func (e *EntityType[T]) Gliding(c *Client, id ID) bool { return e.client(c).Gliding(id) }
