package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// This file finds the fields that attach one entity to another.

// attachment is a layout's parent field and its rotation.
type attachment struct {
	parents    []namedCell
	candidates []rotation
	rotation   rotation
}

// rotation is the angle or quaternion that turns an entity. Its run is empty if there is none.
type rotation struct {
	run
	axis   vector // of an angle; zero until it is known
	realAt int    // of a quaternion
}

// axes holds the values of the axis tag.
var axes = map[string]vector{
	"x": {0: 1}, "y": {1: 1}, "z": {2: 1}, "-x": {0: -1}, "-y": {1: -1}, "-z": {2: -1}, "none": {},
}

// noteAttachment takes in the cell that is about to be added.
func (l *Layout) noteAttachment(c *Cell, n node, t tags) error {
	at := len(l.cells)
	if t.has("parent") {
		if c.Kind != Uint || c.ExactBits != 64 || c.Ranged || c.Lerp {
			return errors.New("a parent is an entity's ID, and takes no tag for numbers")
		}
		if c.Owner || c.Server {
			return errors.New("nobody can draw an entity without its parent, so remove owner or server")
		}
		l.parents = append(l.parents, namedCell{at, n.typ})
	}
	if !c.Angle && c.Group != Quaternion {
		return nil
	}
	r := rotation{run: run{at, at + c.Group.Size()}}
	if tag := t.use("axis"); tag != nil {
		if tag.text == "none" {
			return nil
		}
		if !c.Angle {
			return errors.New("a quat turns about any axis; it takes only axis=none")
		}
		r.axis = axes[tag.text]
	}
	if !c.Owner && !c.Server {
		l.candidates = append(l.candidates, r)
	}
	return nil
}

// finishAttachment comes once the cells are indexed.
func (l *Layout) finishAttachment(inSlice bool) error {
	l.chooseRotation()
	if len(l.parents) == 0 {
		return nil
	}
	cell := l.parents[len(l.parents)-1].cell
	switch path := l.cells[cell].Path; {
	case inSlice:
		return errors.New("an entity has one parent, so it cannot be in a slice or a map")
	case len(l.parents) > 1:
		return fmt.Errorf("field %s: an entity has one parent, and %s is tagged so too", path, l.cells[l.parents[0].cell].Path)
	case len(l.position) == 0:
		return fmt.Errorf("field %s: an entity with a parent needs a position; tag 2 or 3 numbers pos", path)
	}
	for _, i := range l.position {
		if c := &l.cells[i]; c.Kind == Uint || c.Ranged && c.Min >= 0 && !l.adapted {
			return fmt.Errorf("field %s: it is relative to the parent, and so can be negative; give it a range that starts below zero", c.Path)
		}
	}
	l.parent = run{cell, cell + 1}
	return nil
}

// chooseRotation takes the first angle with an axis tag, or else the first quaternion, or else
// the first angle, which turns about z in 2D and about y in 3D.
func (l *Layout) chooseRotation() {
	if len(l.candidates) == 0 {
		return
	}
	i := slices.IndexFunc(l.candidates, func(r rotation) bool { return r.axis != vector{} })
	if i < 0 {
		i = slices.IndexFunc(l.candidates, func(r rotation) bool { return r.end-r.start > 1 })
	}
	r := l.candidates[max(i, 0)]
	if r.axis == (vector{}) {
		r.axis = axes["z"]
		if len(l.position) == 3 {
			r.axis = axes["y"]
		}
	}
	for _, b := range l.blended {
		if b.start == r.start {
			r.realAt = b.realAt
		}
	}
	l.rotation, l.candidates = r, nil
}

// ParentCell returns the cell that is tagged parent, if there is one. A parsed schema has none.
func (s *Schema) ParentCell() (cell int, ok bool) { return s.parent.start, s.parent.end != 0 }

// HasParent reports whether a field is tagged parent.
func (l *Layout) HasParent() bool { return len(l.parents) > 0 }

// ParentType returns the Go type of that field.
func (l *Layout) ParentType() reflect.Type { return l.parents[0].typ }

// Parent returns that field of v, or zero if there is none.
func (l *Layout) Parent(v Value) uint64 {
	if !l.HasParent() {
		return 0
	}
	return addressOf(v).load(l.slots[l.parent.start])
}

// ParentField returns its number, as [Schema.Fields] counts them, if there is one.
func (l *Layout) ParentField() (field int, ok bool) {
	if !l.HasParent() {
		return 0, false
	}
	return l.fieldOfCell(l.parent.start), true
}

// SetParent sets it.
func (l *Layout) SetParent(v Value, id uint64) { addressOf(v).store(l.slots[l.parent.start], id) }

// reparented reports that the poses of two values are relative to different things, so that
// nothing lies between them.
func (l *Layout) reparented(a, b address) bool {
	return l.HasParent() && a.load(l.slots[l.parent.start]) != b.load(l.slots[l.parent.start])
}
