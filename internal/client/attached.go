package client

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// This file draws an entity on its parent, as that is drawn, whichever moment each comes from.

// attachment is how an entity that can have a parent is drawn.
type attachment struct {
	// inWorld is the value that the game gets. It shares the drawn value's slices and maps.
	inWorld proto.Value
	// present says that it would be shown if it had no parent.
	present bool
	phase   placement
	placing uint64 // the client's count, as of which the rest holds
	epoch   uint8
	// link is where it was drawn on its parent, and pose where that is in the world.
	link  proto.Link
	pose  schema.Pose
	glide glide
}

// placement is how an entity stands with its parent.
type placement uint8

const (
	unplaced placement = iota
	placed
	// waiting stays as it was last drawn, until a change of parent reaches the screen.
	waiting
)

// glide hides a change of parent. The gap is relative to the new parent, so it moves with that.
type glide struct {
	was, is     schema.Pose
	since, time time.Duration
}

// left returns the share of the gap that is still to close.
func (g *glide) left(now time.Duration) float64 {
	if now-g.since >= g.time {
		return 0
	}
	return 1 - float64(now-g.since)/float64(g.time)
}

// glideTime is the time between the predicted and the interpolated moment. That is where a gap
// comes from, so closing it adds about the parent's own speed.
func (c *Client) glideTime() time.Duration {
	gap := time.Duration((c.position - c.drawnTick) * float64(c.interval()))
	return min(max(gap, 200*time.Millisecond), time.Second)
}

func (t *Table) resetAttachment(r *replica) {
	if r.attachment != nil {
		*r.attachment = attachment{inWorld: r.attachment.inWorld}
	} else if t.layout.HasParent() {
		r.attachment = &attachment{inWorld: t.layout.New()}
	}
}

// presentAttached shows, hides and places the entities that can have a parent. It does so on
// every frame, since a glide starts from the frame before.
func (c *Client) presentAttached() {
	c.placing++
	for _, t := range c.tables {
		if !t.layout.HasParent() {
			continue
		}
		for _, r := range t.listed {
			t.announceAttached(r, proto.MaxAncestors)
		}
	}
}

// announceAttached tells the game of a parent before its child.
func (t *Table) announceAttached(r *replica, depth int) {
	show := t.place(r)
	if show && !r.shown && depth > 0 {
		if table, parent := t.client.replicaOf(r.attachment.link.Parent); parent != nil && parent.attachment != nil {
			table.announceAttached(parent, depth-1)
		}
	}
	t.untidy = t.untidy || !show && !r.attachment.present
	t.announce(r, show)
}

func (c *Client) replicaOf(id proto.ID) (*Table, *replica) {
	for _, t := range c.tables {
		if r := t.byID[id]; r != nil {
			return t, r
		}
	}
	return nil, nil
}

// drawnFrame returns where an entity is drawn in the world, if it is. Zero is the world itself.
func (c *Client) drawnFrame(id proto.ID) (schema.Pose, bool) {
	if id == 0 {
		return schema.Identity(), true
	}
	switch t, r := c.replicaOf(id); {
	case r == nil:
	case r.attachment != nil:
		if t.place(r) {
			return r.attachment.pose, true
		}
	case r.shown:
		return t.layout.Pose(t.draw(r)), true
	}
	return schema.Pose{}, false
}

// place brings an entity's attachment up to date, and reports whether it is to be shown.
func (t *Table) place(r *replica) bool {
	c, a := t.client, r.attachment
	if a.placing == c.placing {
		return a.phase != unplaced
	}
	// Links from different moments can form a cycle, which ends here since it finds no place.
	was := a.phase
	a.placing, a.phase = c.placing, unplaced
	if !a.present {
		return false
	}
	link := proto.LinkOf(t.layout, t.drawLocal(r))
	frame, ok := c.drawnFrame(link.Parent)
	switch {
	case !ok && was != unplaced && t.expectsParent(r, link.Parent):
		c.stay(a)
		a.phase = waiting
		return true
	case !ok:
		return false
	case was == unplaced || r.drawnEpoch != a.epoch:
		a.glide = glide{}
	case was == waiting || link.Parent != a.link.Parent:
		c.stay(a)
		a.glide = glide{was: a.pose.Within(frame), is: link.Pose, since: c.now, time: c.glideTime()}
	}
	if r.written {
		a.glide = glide{} // a write starts from what was drawn
	}
	if left := a.glide.left(c.now); left > 0 {
		link.Pose = link.Pose.Shift(a.glide.is, a.glide.was, left)
	} else {
		a.glide = glide{}
	}
	pose := frame.Times(link.Pose)
	r.changed = r.changed || pose != a.pose && t.gameLacksParent() // to that game, it has moved
	a.phase, a.epoch = placed, r.drawnEpoch
	a.link, a.pose = link, pose
	return true
}

// stay keeps an entity where it was on its last parent, or if that is not drawn, in the world.
func (c *Client) stay(a *attachment) {
	if frame, ok := c.drawnFrame(a.link.Parent); ok {
		a.pose = frame.Times(a.link.Pose)
	} else {
		a.link = proto.Link{Pose: a.pose}
	}
}

// drawAttached is draw for an entity that can have a parent.
func (t *Table) drawAttached(r *replica) proto.Value {
	a := r.attachment
	t.place(r)
	t.layout.Assign(a.inWorld, r.drawn)
	if proto.LinkOf(t.layout, r.drawn) != (proto.Link{Parent: a.link.Parent, Pose: a.pose}) {
		t.layout.SetParent(a.inWorld, uint64(a.link.Parent))
		t.layout.SetPose(a.inWorld, a.pose)
	}
	return a.inWorld
}

// expectsParent reports whether an entity whose parent is not drawn will soon have one that is,
// or none: the newest snapshot holds a parent that the screen has yet to reach, or names another,
// or a rule has ended the parent here before the server has.
func (t *Table) expectsParent(r *replica, parent proto.ID) bool {
	c := t.client
	if r.source == fromCarried || c.receiver == nil {
		return true
	}
	cell, _ := t.layout.Schema().ParentCell()
	if row, _, _, ok := c.receiver.Latest(r.wireID); ok && proto.ID(row.Cells[cell]) != parent {
		return true
	}
	if _, known := c.replicaOf(parent); known != nil {
		return known.predicted && !known.alive
	}
	return c.tableOf(parent) != nil
}

// Gliding reports whether an entity is drawn on its way from one parent to another.
func (t *Table) Gliding(id proto.ID) bool {
	r := t.byID[id]
	if r == nil || !r.shown || r.attachment == nil {
		return false
	}
	// One that has lost its place since it was shown, as in a cycle, stays where it was for this frame.
	return !t.place(r) || r.attachment.phase == waiting || r.attachment.glide.time > 0
}

// reparentedByServer reports that a replay changed an entity's parent, and not by undoing what
// a rule had done. That is news, and its poses before and after have nothing in common.
func (t *Table) reparentedByServer(r *replica) bool {
	predicted := t.layout.Parent(r.was)
	return predicted != t.layout.Parent(r.value) && predicted == t.layout.Parent(r.wasStart)
}

// makeRelative takes a state that is written in the world's terms, as it is drawn, to its parent's.
func (t *Table) makeRelative(r *replica, state proto.Value) error {
	if r.attachment == nil {
		return nil
	}
	drawn := t.draw(r)
	if t.gameLacksParent() {
		t.layout.SetParent(state, t.layout.Parent(drawn))
	}
	link := proto.LinkOf(t.layout, state)
	if link == proto.LinkOf(t.layout, drawn) {
		// It has not been moved, so it keeps its exact bits, and the parent that the server gave it.
		t.layout.CopyPose(state, r.value)
		t.layout.SetParent(state, t.layout.Parent(r.value))
		return nil
	}
	if link.Parent == 0 {
		return nil
	}
	if t.serverLacksParent {
		return fmt.Errorf("%w: the server's build has no parent field", proto.ErrBadParent)
	}
	if link.Parent != proto.ID(t.layout.Parent(r.value)) {
		if err := proto.CheckParent(t.client.Find, t.decl, r.id, link.Parent); err != nil {
			return err
		}
	}
	frame, ok := t.client.drawnFrame(link.Parent)
	if !ok {
		return fmt.Errorf("%w: its parent is not drawn", proto.ErrBadParent)
	}
	t.layout.SetPose(state, link.Pose.Within(frame))
	return nil
}

// gameLacksParent reports that only the server's build has a parent field. The table then keeps it
// after each value, where the game does not look.
func (t *Table) gameLacksParent() bool { return t.layout.HasParent() && !t.decl.Layout.HasParent() }

// unpackLatest sets a value from the server's newest state. For a game that knows of no parent, it
// gives the place in the world.
func (t *Table) unpackLatest(value proto.Value, row schema.Row) {
	t.layout.Unpack(value, row)
	if t.gameLacksParent() && proto.Compose(t.layout, value, t.client.latestLink) {
		t.layout.SetParent(value, 0)
	}
}

// latestLink is a proto.Lookup of what Get gives.
func (c *Client) latestLink(id proto.ID) (proto.Link, bool) {
	if t := c.tableOf(id); t != nil {
		if value := t.Get(id, false); value != nil {
			return proto.LinkOf(t.layout, value), true
		}
	}
	return proto.Link{}, false
}
