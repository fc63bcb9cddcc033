package tickwire

import (
	"fmt"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/ray"
)

// This file is for entities that have a field of type ID tagged parent. While that is not zero,
// their position and rotation are relative to the entity that it names.

func scopeOf(w World) proto.Scope { return proto.Scope{Side: w.scope().side, InStep: w.scope().inStep} }

// Attach makes one entity the parent of another, which keeps its place in the world and moves
// with the parent from then on. To put it at a certain place on the parent, set its fields instead.
//
// In a Control rule the parent is taken as [EntityType.Seen] gives it, so a player boards a moving
// boat where they see it, with no correction. A child that the client does not predict is drawn
// attached once the server has answered.
//
// It fails with [ErrBadParent], changing nothing, if either entity is missing, or the child would
// be its own ancestor or have over 16.
//
// An owner's write of a new parent is taken together with its place. The room takes neither if the
// owner is not being sent that parent, or if the server has moved the child meanwhile.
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
// A teleported entity does not glide, and [EntityType.Seen] has no glides. A change of parent is no
// correction, unless the server refuses one that a rule predicted.
func (e *EntityType[T]) Gliding(c *Client, id ID) bool { return e.client(c).Gliding(id) }

// Pose is an entity's position and rotation. It converts between the world's coordinates and
// those of a child of that entity. The methods for 2D use the first two axes.
type Pose struct{ pose schema.Pose }

// Pose returns that of a state which is in the world, such as one from [EntityType.Seen] or
// [EntityType.Render].
func (e *EntityType[T]) Pose(state T) Pose { return Pose{e.decl.Layout.Pose(proto.Value(&state))} }

// ToWorld3 returns where a point on the entity is in the world.
func (p Pose) ToWorld3(local ray.Vec3) ray.Vec3 { return pointOf(p.pose.Times(poseAt(local))) }

// ToLocal3 returns where a point in the world is on the entity.
func (p Pose) ToLocal3(world ray.Vec3) ray.Vec3 { return pointOf(poseAt(world).Within(p.pose)) }

// ToWorld2 is ToWorld3 in 2D.
func (p Pose) ToWorld2(local ray.Vec2) ray.Vec2 {
	at := p.ToWorld3(ray.Vec3{X: local.X, Y: local.Y})
	return ray.Vec2{X: at.X, Y: at.Y}
}

// ToLocal2 is ToLocal3 in 2D.
func (p Pose) ToLocal2(world ray.Vec2) ray.Vec2 {
	at := p.ToLocal3(ray.Vec3{X: world.X, Y: world.Y})
	return ray.Vec2{X: at.X, Y: at.Y}
}

// Rotation returns the pose without its position. That converts directions and velocities.
func (p Pose) Rotation() Pose {
	p.pose.Position = [3]float64{}
	return p
}

func poseAt(point ray.Vec3) schema.Pose {
	pose := schema.Identity()
	pose.Position = [3]float64{point.X, point.Y, point.Z}
	return pose
}

func pointOf(pose schema.Pose) ray.Vec3 {
	return ray.Vec3{X: pose.Position[0], Y: pose.Position[1], Z: pose.Position[2]}
}
