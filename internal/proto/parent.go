package proto

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/internal/schema"
)

// This file is the arithmetic of attachments, which both sides do alike.

// MaxAncestors is the most entities that can be above one: its parent, that one's parent, and so on.
const MaxAncestors = 16

// ErrBadParent is why an entity cannot be attached.
var ErrBadParent = errors.New("cannot be attached")

// Link is an entity's place relative to its parent, or with no parent its place in the world.
type Link struct {
	Parent ID
	Pose   schema.Pose
}

// LinkOf returns that of a value.
func LinkOf(layout *schema.Layout, value Value) Link {
	return Link{ID(layout.Parent(value)), layout.Pose(value)}
}

// Lookup finds an entity's link, as of some moment.
type Lookup func(ID) (Link, bool)

// Frame returns an entity's pose in the world, or the identity for zero. It reports false if
// the entity or an ancestor is missing, or the chain is too long.
func Frame(id ID, find Lookup) (schema.Pose, bool) {
	pose := schema.Identity()
	for n := 0; id != 0; n++ {
		link, ok := find(id)
		if !ok || n > MaxAncestors {
			return pose, false
		}
		pose, id = link.Pose.Times(pose), link.Parent
	}
	return pose, true
}

// Compose makes a value's pose that in the world, unless Frame fails for its parent.
func Compose(layout *schema.Layout, value Value, find Lookup) bool {
	parent := ID(layout.Parent(value))
	if parent == 0 {
		return true
	}
	frame, ok := Frame(parent, find)
	if ok {
		layout.SetPose(value, frame.Times(layout.Pose(value)))
	}
	return ok
}

// ComposeAll is Compose for a list. It drops the entities for which that fails.
func ComposeAll(layout *schema.Layout, states *States, find Lookup) {
	if !layout.HasParent() {
		return
	}
	list, kept := *states, 0
	for i := range list {
		if Compose(layout, list[i].Value, find) {
			list[kept], list[i] = list[i], list[kept] // each entry keeps a value of its own
			kept++
		}
	}
	*states = list[:kept]
}

// Scope is a side as some of the game's code sees it. In a rule with an input, parents are
// where its player drew them, which is the only moment that both sides have.
type Scope struct {
	Side   Side
	InStep bool
}

// Link is a Lookup.
func (s Scope) Link(id ID) (Link, bool) {
	d, value := s.Side.Find(id)
	if value == nil {
		pose, ok := s.Side.Vanished(id)
		return Link{Pose: pose}, ok
	}
	if s.InStep {
		if seen := s.Side.Table(d).SeenOne(id); seen != nil {
			return Link{Pose: d.Layout.Pose(seen)}, true
		}
	}
	return LinkOf(d.Layout, value), true
}

// Attach gives an entity another parent, or with zero none, and keeps its place in the world.
func (s Scope) Attach(d *Decl, id, parent ID) error {
	layout, value := d.Layout, s.Side.Table(d).Get(id, true)
	switch {
	case !layout.HasParent():
		return fmt.Errorf("%w: its type has no field tagged parent", ErrBadParent)
	case value == nil:
		return fmt.Errorf("%w: there is no such entity", ErrBadParent)
	case ID(layout.Parent(value)) == parent:
		return nil
	}
	if err := CheckParent(s.Side.Find, d, id, parent); err != nil {
		return err
	}
	from, fromOK := Frame(ID(layout.Parent(value)), s.Link)
	to, toOK := Frame(parent, s.Link)
	if !fromOK || !toOK {
		return fmt.Errorf("%w: the place of its old or its new parent is not known", ErrBadParent)
	}
	layout.SetPose(value, from.Times(layout.Pose(value)).Within(to))
	layout.SetParent(value, uint64(parent))
	return nil
}

// The reasons that CheckParent gives. They are made once, since a rule may ask on every tick.
var (
	errNoParent     = fmt.Errorf("%w: there is no such parent", ErrBadParent)
	errHiddenParent = fmt.Errorf("%w: the parent is ServerOnly, so no client could draw the child", ErrBadParent)
	errCycle        = fmt.Errorf("%w: it would be its own ancestor", ErrBadParent)
	errTooDeep      = fmt.Errorf("%w: it would have over %d ancestors", ErrBadParent, MaxAncestors)
)

// CheckParent says why an entity may not have a parent, or returns nil.
func CheckParent(find func(ID) (*Decl, Value), d *Decl, id, parent ID) error {
	for n := 0; parent != 0; n++ {
		above, value := find(parent)
		switch {
		case parent == id:
			return errCycle
		case n == MaxAncestors:
			return errTooDeep
		case value == nil && n > 0:
			return nil // the chain will be cut there
		case value == nil:
			return errNoParent
		case d.Shared() && !above.Shared():
			return errHiddenParent
		}
		parent = ID(above.Layout.Parent(value))
	}
	return nil
}

// checkParent is for a declaration's type. A message may carry an entity's struct as it is.
func (d *Decl) checkParent(layout *schema.Layout) error {
	cell, ok := layout.Schema().ParentCell()
	if !ok {
		return nil
	}
	switch path := layout.Schema().Cells()[cell].Path; {
	case layout.ParentType() != IDType:
		return fmt.Errorf("field %s is tagged parent, so its type must be tickwire.ID", path)
	case slices.Contains([]Kind{KindSingle, KindEffect}, d.Kind):
		return fmt.Errorf("field %s is tagged parent, but only an entity can be attached; remove the tag", path)
	}
	return nil
}
