package world

import (
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// This file keeps attachments sound: when an update ends, every parent is alive, and every
// chain of them ends within proto.MaxAncestors.

// families is a world's state for attachments.
type families struct {
	// childTables are those whose type has a parent field.
	childTables []*Table
	// vanished has where each entity was that has gone since the last update ended.
	vanished map[proto.ID]schema.Pose
	// exempted lists the entities that are exempt, and carriers is scratch for the next such list.
	exempted, carriers []proto.ID
}

// attachment is an entity that can have a parent, as the last update left it.
type attachment struct {
	settled bool // false until the update of its spawn has ended
	parent  proto.ID
	inWorld schema.Pose
	// These are what viewers go by while it has a parent.
	anchor [3]float64
	group  uint32
}

func (e *Entity) resetAttachment() {
	if e.attachment != nil {
		*e.attachment = attachment{}
	} else if e.Table.Layout.HasParent() {
		e.attachment = new(attachment)
	}
}

func (e *Entity) parentID() proto.ID { return proto.ID(e.Table.Layout.Parent(e.Value)) }

// Parent returns the live entity that this one is attached to, or nil.
func (e *Entity) Parent() *Entity {
	if id := e.parentID(); id != 0 {
		return e.Table.world.byID[id]
	}
	return nil
}

// ancestors yields an entity's parent, that one's parent, and so on. It ends even on a cycle.
func (e *Entity) ancestors(yield func(*Entity) bool) {
	for range proto.MaxAncestors {
		e = e.Parent()
		if e == nil || !yield(e) {
			return
		}
	}
}

// Find implements proto.Side.
func (w *World) Find(id proto.ID) (*proto.Decl, proto.Value) {
	if e := w.byID[id]; e != nil {
		return e.Table.Decl, e.Value
	}
	return nil, nil
}

// Vanished implements proto.Side.
func (w *World) Vanished(id proto.ID) (schema.Pose, bool) {
	pose, ok := w.vanished[id]
	return pose, ok
}

// link is a proto.Lookup of the present.
func (w *World) link(id proto.ID) (proto.Link, bool) {
	if e := w.byID[id]; e != nil {
		return proto.LinkOf(e.Table.Layout, e.Value), true
	}
	pose, ok := w.vanished[id]
	return proto.Link{Pose: pose}, ok
}

// inWorld returns an entity's pose in the world. One whose parent cannot be is where it last was.
func (e *Entity) inWorld() schema.Pose {
	link := proto.LinkOf(e.Table.Layout, e.Value)
	if link.Parent == 0 {
		return link.Pose
	}
	if frame, ok := proto.Frame(link.Parent, e.Table.world.link); ok {
		return frame.Times(link.Pose)
	}
	return e.lastInWorld()
}

func (e *Entity) lastInWorld() schema.Pose {
	if e.attachment.settled {
		return e.attachment.inWorld
	}
	return e.Table.Layout.Pose(e.Value)
}

// CopyInWorld copies the entity's value, with its pose in the world.
func (e *Entity) CopyInWorld(dst proto.Value) {
	e.Table.Layout.Copy(dst, e.Value)
	if e.parentID() != 0 {
		e.Table.Layout.SetPose(dst, e.inWorld())
	}
}

// Position returns where the entity is in the world, if it has fields tagged pos.
func (e *Entity) Position() ([3]float64, bool) {
	if e.parentID() != 0 {
		return e.inWorld().Position, true
	}
	return e.Table.Layout.Position(e.Value)
}

func (w *World) noteVanished(e *Entity) {
	if len(w.childTables) == 0 {
		return
	}
	if w.vanished == nil {
		w.vanished = map[proto.ID]schema.Pose{}
	}
	w.vanished[e.ID] = e.inWorld()
}

// children yields the live entities that can have a parent.
func (w *World) children(yield func(*Entity) bool) {
	for _, t := range w.childTables {
		for _, e := range t.Entities {
			if e.Alive && !yield(e) {
				return
			}
		}
	}
}

// settleParents ends an update. It reads every parent field, since the game may have set one
// through any pointer.
func (w *World) settleParents() {
	if len(w.childTables) == 0 {
		return
	}
	// New links are judged first, so that they and not the old ones give way.
	for e := range w.children {
		if parent := e.parentID(); parent != 0 && parent != e.attachment.parent {
			w.checkLink(e)
		}
	}
	for e := range w.children {
		if e.parentID() != 0 {
			w.checkLink(e)
		}
	}
	for e := range w.children {
		// Its owner could neither draw it nor write it, and would learn where the parent went.
		written := e.Table.Decl.OwnerWritten && e.Owner != nil && !e.Owner.Bot
		if w.updating && written && e.parentID() != 0 && w.source.RidesHidden(e.Owner, e) {
			w.detach(e, e.lastInWorld())
		}
	}
	clear(w.vanished)
	w.exemptCarriers()
	for e := range w.children {
		w.noteAttachment(e)
	}
}

// checkLink detaches an entity from a parent that has gone, or that it may not have.
func (w *World) checkLink(e *Entity) {
	t, parent := e.Table, e.parentID()
	err := proto.CheckParent(w.Find, t.Decl, e.ID, parent)
	if err == nil {
		return
	}
	pose := e.lastInWorld()
	if _, gone := w.vanished[parent]; gone {
		pose = e.inWorld()
	} else if w.FirstWarning("parent " + t.Decl.Name + err.Error()) {
		w.Log.Warn("an entity was detached, and stays where it was; this is logged once for each type and reason",
			"type", t.Decl.Name, "entity", e.ID, "parent", parent, "why", err)
	}
	w.detach(e, pose)
}

func (w *World) detach(e *Entity, at schema.Pose) {
	e.Table.Layout.SetPose(e.Value, at)
	e.Table.Layout.SetParent(e.Value, 0)
	w.touch(e)
}

func (w *World) noteAttachment(e *Entity) {
	now := attachment{settled: true, parent: e.parentID(), inWorld: e.inWorld()}
	if now.parent != 0 {
		now.anchor, _ = e.Placed()
		now.group = e.ViewGroup()
	}
	if was := e.attachment; now.parent != was.parent || now.anchor != was.anchor || now.group != was.group {
		w.reviseVisibility(e)
	}
	*e.attachment = now
}
