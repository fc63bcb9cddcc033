package schema

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
)

// Difference is a field in which two values differ.
type Difference struct {
	Path string
	A, B string // the two values, as text
}

// String returns the difference as "Path: A != B".
func (d Difference) String() string { return d.Path + ": " + d.A + " != " + d.B }

// comparison walks two values. It stops at the first difference unless it is
// listing them.
type comparison struct {
	exact, listing bool
	found          []Difference
}

func (c *comparison) differ(l *Layout, a, b address, prefix string) (differ bool) {
	if !l.sameCells(a, b) {
		for i := 0; i < len(l.cells); {
			r := run{i, i + l.cells[i].Group.Size()}
			i = r.end
			x, y := l.loadRun(a, r), l.loadRun(b, r)
			if x == y || !c.exact && (l.cells[r.start].Server || l.tolerates(r, x, y)) {
				continue
			}
			for j := range r.end - r.start {
				if cell := &l.cells[r.start+j]; cell.canonical(x[j]) != cell.canonical(y[j]) {
					if differ = true; !c.listing {
						return true
					}
					c.found = append(c.found, Difference{within(prefix, cell.Path), cell.Format(x[j]), cell.Format(y[j])})
				}
			}
		}
	}
	for i := range l.fields {
		if f := &l.fields[i]; !f.extension && (c.exact || !f.Server && !f.ignored) && c.fieldsDiffer(f, a, b, prefix) {
			if differ = true; !c.listing {
				return true
			}
		}
	}
	return differ
}

func within(prefix, path string) string {
	if prefix != "" && path == wholeValue {
		return prefix
	}
	return joinPath(prefix, path)
}

func (l *Layout) sameCells(a, b address) bool {
	for _, s := range l.spans {
		if !bytes.Equal(a.plus(s.offset).bytes(s.size), b.plus(s.offset).bytes(s.size)) {
			return false
		}
	}
	return true
}

func (c *comparison) fieldsDiffer(f *field, parentA, parentB address, prefix string) (differ bool) {
	a, b := parentA.plus(f.offset), parentB.plus(f.offset)
	var path string
	if c.listing {
		path = within(prefix, f.Path)
	}
	switch f.Kind {
	case StringBlob:
		if differ = *a.text() != *b.text(); differ && c.listing {
			c.found = append(c.found, Difference{path, strconv.Quote(*a.text()), strconv.Quote(*b.text())})
		}
		return differ
	case CustomBlob:
		if differ = !f.custom.equal(a, b, f.limit(exact)); differ && c.listing {
			c.found = append(c.found, Difference{path, fmt.Sprint(a.value(f.typ)), fmt.Sprint(b.value(f.typ))})
		}
		return differ
	case MapBlob:
		return c.mapsDiffer(f, a, b, path)
	}
	a, lenA := a.elements()
	b, lenB := b.elements()
	if differ = lenA != lenB; differ && c.listing {
		c.found = append(c.found, Difference{"len(" + path + ")", strconv.Itoa(lenA), strconv.Itoa(lenB)})
	}
	if size := uintptr(lenA) * f.element.size; !differ && bytes.Equal(a.bytes(size), b.bytes(size)) {
		return false
	}
	for i := 0; i < min(lenA, lenB) && (c.listing || !differ); i++ {
		if c.listing {
			prefix = path + "[" + strconv.Itoa(i) + "]"
		}
		differ = c.differ(f.element, f.element.at(a, i), f.element.at(b, i), prefix) || differ
	}
	return differ
}

// tolerates reports whether two exact forms of a run count as one value.
func (l *Layout) tolerates(r run, x, y unit) bool {
	c, tolerance := &l.cells[r.start], l.tolerances[r.start]
	if c.Group != Alone {
		a, b := l.vector(r, x), l.vector(r, y)
		if c.Group == Quaternion {
			b = b.nearer(a)
		}
		if tolerance < 0 {
			tolerance = l.grids[r.start].step / 2
		}
		apart := a.plus(b, -1)
		return math.Sqrt(apart.dot(apart)) <= tolerance
	}
	a, b := c.Float(x[0]), c.Float(y[0])
	switch {
	case tolerance >= 0:
	case c.Step != 0:
		tolerance = c.Step / 2
	case math.IsInf(a, 0) || math.IsInf(b, 0):
		return false
	case c.Kind == Float32: // no step: allow what a few roundings can add up to
		tolerance = max(math.Abs(a), math.Abs(b), 1) * 0x1p-21
	default:
		tolerance = max(math.Abs(a), math.Abs(b), 1) * 0x1p-48
	}
	if c.Kind.IsFloat() || c.Angle {
		return math.Abs(c.towards(a, b)) <= tolerance
	}
	// Large integers that differ can be the same float.
	flip := l.grids[r.start].flip
	return float64(max(x[0]^flip, y[0]^flip)-min(x[0]^flip, y[0]^flip)) <= tolerance
}
