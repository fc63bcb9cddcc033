package schema

import (
	"fmt"
	"strings"
)

// member is a cell, or a blob with its extensions, as matching by name sees it.
type member struct {
	path string
	// kind must be the same in both schemas. typ is its Go type, as far as a schema knows that.
	kind, typ string
	note      note
	owner     bool
	groupBits int // of each component
	at        pieces
	cell      *Cell
	blob      *Blob
	// twin is the other schema's member of the same name.
	twin *member
}

// level is a whole type, or a collection's key or element.
type level struct {
	parts
	// owners says of each part whether only an owner is sent it.
	owners []bool
}

// members lists the cells, and then the blobs.
func (l level) members(scope Scope) (list []member) {
	places := map[string]int{}
	add := func(f member, owner, server bool) {
		if _, twice := places[f.path]; twice || server && scope != AllFields {
			return
		}
		f.owner = owner || item(l.owners, f.at[0].part)
		places[f.path] = len(list)
		list = append(list, f)
	}
	for part, s := range l.parts {
		for i := range s.cells {
			c := &s.cells[i]
			n := s.notes[c.Path]
			f := member{path: c.Path, kind: c.kindName(n), typ: c.typeName(n), note: n, cell: c, at: pieces{{part, i}}}
			f.groupBits = s.cells[i-c.Part].Bits
			add(f, c.Owner, c.Server)
		}
	}
	for part, s := range l.parts {
		for i := range s.blobs {
			b := &s.blobs[i]
			path, extends := b.Extends()
			place, found := places[path]
			if extends && found && list[place].takes(b) && (!b.Server || scope == AllFields) {
				list[place].at = append(list[place].at, ref{part, i})
				continue
			}
			kind := [...]string{"string", "slice", "custom", "map"}[b.Kind]
			add(member{path: b.Path, kind: kind, typ: kind, note: s.notes[b.Path], blob: b, at: pieces{{part, i}}}, b.Owner, b.Server)
		}
	}
	return list
}

// takes reports whether a blob can be one of a member's extensions. A description may claim anything.
func (f *member) takes(b *Blob) bool {
	whole := f.blob
	return whole != nil && whole.IsCollection() && len(f.at) <= int(serverOnly) &&
		b.Kind == whole.Kind && b.Max == whole.Max && b.itemSchemas()[0].hash == whole.itemSchemas()[0].hash
}

// element returns the level of a collection's elements.
func (l level) element(f *member) level {
	inner := level{parts: l.elementParts(f.at)}
	for _, piece := range f.at {
		inner.owners = append(inner.owners, !f.owner && (l.blob(piece).Owner || item(l.owners, piece.part)))
	}
	return inner
}

func (c *Cell) kindName(n note) string {
	kind := "integer"
	switch {
	case n.fixed:
		kind = "fixed.Num"
	case c.Kind == Bool:
		kind = "bool"
	case c.Kind.IsFloat():
		kind = "float"
	case c.Angle:
		kind = "integer angle"
	}
	if c.Pulse {
		kind += " pulse"
	}
	return kind
}

func (c *Cell) typeName(n note) string {
	switch {
	case n.fixed:
		return "fixed.Num"
	case c.Kind == Int || c.Kind == Uint:
		return fmt.Sprintf("%v%d", c.Kind, c.ExactBits)
	}
	return c.Kind.String()
}

// String gives the member's type and tags.
func (f *member) String() string {
	words := []string{f.typ}
	add := func(present bool, word string) {
		if present {
			words = append(words, word)
		}
	}
	if b := f.blob; b != nil {
		add(b.Max != NoMax, fmt.Sprint("max=", b.Max))
		add(b.WriteMax != 0, fmt.Sprint("max=", b.WriteMax))
		add(f.owner, "owner")
		return strings.Join(words, " ")
	}
	c, one := f.cell, 1.0
	if f.note.fixed {
		one = fixedOne
	}
	add(c.Ranged, fmt.Sprintf("range=%v..%v", c.Min/one, c.Max/one))
	add(c.Step != 0 && (c.Step != 1 || c.Kind.IsFloat()), fmt.Sprint("step=", c.Step/one))
	add(c.Group == Quaternion, "quat")
	add(c.Group > Quaternion, "unit")
	add(c.Group != Alone, fmt.Sprint("bits=", f.groupBits))
	add(c.Angle, "angle")
	add(c.Pos != 0, "pos")
	add(c.Lerp && c.Pos == 0 && !c.Angle && c.Group == Alone, "lerp")
	add(c.Snap != 0, fmt.Sprint("snap=", c.Snap/one))
	add(f.owner, "owner")
	add(c.Pulse, "pulse")
	add(c.Button && !c.Pulse, "button")
	return strings.Join(words, " ")
}
