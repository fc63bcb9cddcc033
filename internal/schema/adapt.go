package schema

import (
	"math"
	"reflect"
	"slices"
)

// Adapted returns a layout of the same Go type for state that another build owns, whose schema a
// Mapping has matched with l's. Clamping, rounding and comparing then go as they do there:
//
//   - A measurement, which is a float, a fixed.Num or an integer that blends, takes the other's
//     range and step.
//   - Any other integer, and a length, stays within both builds' tags, as code may index by it.
//   - A field that the other lacks never differs.
//
// If parent is not empty, it is the path of the other's parent field, which the type lacks. A value
// of the result is then the type followed by that field, so only the result may allocate one.
func (l *Layout) Adapted(theirs *Schema, parent string) (*Layout, error) {
	others := map[string]counterparts{}
	l.findCounterparts(others, level{parts: parts{theirs}})
	return Compile(l.typ, append(slices.Clip(l.options), func(c *compiler) { c.others, c.addedParent = others, parent })...)
}

// addParent puts a parent field after the whole of a layout's type.
func (c *compiler) addParent(l *Layout) error {
	l.typ = reflect.StructOf([]reflect.StructField{{Name: "Value", Type: l.typ}, {Name: "Parent", Type: reflect.TypeFor[uint64]()}})
	l.size = l.typ.Size()
	field := l.typ.Field(1)
	return c.walk(l, node{typ: field.Type, offset: field.Offset, path: c.addedParent, goPath: c.addedParent, tag: "parent"}, tags{})
}

// counterparts has the other build's fields of one level, by path.
type counterparts map[string]member

// findCounterparts files those of a layout, and of its keys and elements, under their goPath.
func (l *Layout) findCounterparts(others map[string]counterparts, theirs level) {
	found := counterparts{}
	for _, f := range theirs.members(SentFields) {
		found[f.path] = f
	}
	others[l.goPath] = found
	for i := range l.fields {
		own := &l.fields[i]
		f, ok := found[own.Path]
		if !ok || own.extension || !own.IsCollection() || f.blob == nil || f.blob.Kind != own.Kind {
			continue
		}
		own.element.findCounterparts(others, theirs.element(&f))
		if own.key != nil {
			own.key.findCounterparts(others, level{parts: parts{f.blob.Key}})
		}
	}
}

// adapt changes the cells and blobs of a layout that is yet to be finished.
func (l *Layout) adapt(others counterparts) {
	if others == nil {
		return
	}
	l.adapted = true
	for i := range l.cells {
		c := &l.cells[i]
		switch theirs := others[c.Path].cell; {
		case c.Server:
		case theirs == nil:
			l.tolerances[i] = math.Inf(1)
		case c.Kind == Bool || c.Group != theirs.Group || c.Angle != theirs.Angle || angleScale(theirs, c) != 1:
		case c.Group == Alone:
			c.follow(theirs, c.Kind.IsFloat() || c.Lerp || l.notes[c.Path].fixed)
		default:
			c.Bits = others[c.Path].groupBits
		}
	}
	for i := range l.blobs {
		b := &l.blobs[i]
		path, extends := b.Extends()
		if !extends {
			path = b.Path
		}
		theirs := others[path].blob
		l.fields[i].ignored = theirs == nil
		if theirs != nil {
			b.Max = min(b.Max, theirs.Max)
		}
	}
}

// follow takes as much of another build's range and step as the cell's type allows.
func (c *Cell) follow(theirs *Cell, measures bool) {
	next := *c
	next.Ranged, next.Min, next.Max, next.Step = theirs.Ranged, theirs.Min, theirs.Max, theirs.Step
	if !c.Kind.IsFloat() && !c.Angle {
		bounds := *c
		bounds.Ranged = c.Ranged && !measures
		own, other := bounds.ends(), theirs.ends()
		next.Min, next.Max = max(c.Float(own[0]), theirs.Float(other[0])), min(c.Float(own[1]), theirs.Float(other[1]))
		next.Ranged = theirs.Ranged || bounds.Ranged || theirs.ExactBits < c.ExactBits
		if !next.Ranged {
			next.Min, next.Max = 0, 0
		}
	}
	plain := next // with no rounding
	plain.Step = 1
	if c.Kind.IsFloat() {
		plain.Step = 0
	}
	for _, candidate := range []Cell{next, plain} {
		if _, err := newGrid(&candidate); err == nil {
			*c = candidate
			return
		}
	}
}
