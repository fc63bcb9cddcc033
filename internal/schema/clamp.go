package schema

import "fmt"

// Problem is the way in which a value does not fit its field.
type Problem uint8

// The problems that Clamp corrects.
const (
	OverMax           Problem = iota // longer than its max tag
	OverLimit                        // longer than the [Limit], with no max tag
	IntegerOutOfRange                // outside its range tag
	FloatOutOfRange                  // outside its range tag, or NaN
	NotFinite                        // NaN or a forbidden infinity, with no range tag
)

// The problems that Clamp only reports, with [KeepEntries].
const (
	Overfull  = NotFinite + 1 + iota // a map with more entries than its max tag
	KeyUnsent                        // a key outside its tags
)

// Corrected reports whether Clamp changes a value that has the problem.
func (p Problem) Corrected() bool { return p < Overfull }

// Misfit is a value that does not fit its field.
type Misfit struct {
	// Path names the field as [Tag] does, such as "Items[].Count".
	Path    string
	Problem Problem
	// Value is the number or the length, and Nearest is what fits in its place.
	Value, Nearest float64
}

// String names the field, the value and the remedy.
func (m Misfit) String() string {
	switch m.Problem {
	case OverMax:
		return fmt.Sprintf("field %s has length %.0f, and only %.0f fit; shorten it or raise its max tag", m.Path, m.Value, m.Nearest)
	case Overfull:
		return fmt.Sprintf("field %s has %.0f entries, and its max tag allows %.0f; test its length before adding one, or raise the tag", m.Path, m.Value, m.Nearest)
	case KeyUnsent:
		return fmt.Sprintf("field %s is outside its range or max tag, so its entry cannot be sent; widen the tag", m.Path)
	case OverLimit:
		return fmt.Sprintf("field %s has length %.0f, and only %.0f fit; shorten it or give it a max tag", m.Path, m.Value, m.Nearest)
	case IntegerOutOfRange:
		return fmt.Sprintf("field %s is %.0f, and the nearest that fits is %.0f; widen its range tag", m.Path, m.Value, m.Nearest)
	case FloatOutOfRange:
		return fmt.Sprintf("field %s is %.7g, and the nearest that fits is %.7g; widen its range tag", m.Path, m.Value, m.Nearest)
	}
	return fmt.Sprintf("field %s is %v; give it a finite number", m.Path, m.Value)
}

// holding counts the cells that are in range, up to the first that may not be.
func holding(limits []limited, v address) int {
	for i := range limits {
		if !limits[i].grid.holds(v.load(limits[i].slot)) {
			return i
		}
	}
	return len(limits)
}

// clamp corrects the value at v. report may be nil.
func (l *Layout) clamp(v address, report func(Misfit)) (clamped int) {
	for limits := l.limited; ; limits = limits[1:] {
		limits = limits[holding(limits, v):]
		if len(limits) == 0 {
			break
		}
		was := v.load(limits[0].slot)
		inside, n := limits[0].grid.clamp(was)
		v.store(limits[0].slot, inside)
		clamped += n
		if n > 0 && report != nil {
			report(l.misfit(limits[0].cell, was, inside))
		}
	}
	for i := range l.fields {
		clamped += l.fields[i].settle(v, false, report)
	}
	return clamped
}

func (l *Layout) misfit(cell int, was, inside uint64) Misfit {
	c := &l.cells[cell]
	m := Misfit{Path: l.names[cell], Problem: NotFinite, Value: c.Float(was), Nearest: c.Float(inside)}
	switch {
	case !c.Kind.IsFloat():
		m.Problem = IntegerOutOfRange
	case c.Ranged && !c.Angle:
		m.Problem = FloatOutOfRange
	}
	return m
}

func (l *Layout) settle(v address, quantize bool, report func(Misfit)) (clamped int) {
	if quantize {
		return l.quantize(v)
	}
	return l.clamp(v, report)
}

// settle cuts the field to its limit, and clamps or quantises what it holds.
func (b *field) settle(parent address, quantize bool, report func(Misfit)) (clamped int) {
	v := parent.plus(b.offset)
	switch {
	case b.extension:
		return 0
	case b.Kind == MapBlob:
		return b.settleMap(v, quantize, report)
	case b.Kind == CustomBlob && quantize:
		return b.custom.pass(v, v, b.limit(quantised))
	}
	if length := b.excessLength(v); length > 0 {
		b.shorten(v)
		clamped = 1
		if report != nil {
			report(b.misfit(length))
		}
	}
	if b.Kind != SliceBlob || !b.element.clamps {
		return clamped
	}
	first, n := v.elements()
	for i := range n {
		clamped += b.element.settle(b.element.at(first, i), quantize, report)
	}
	return clamped
}

// excessLength returns the length of the field at v if that is over its Max, or else 0.
func (b *field) excessLength(v address) (length int) {
	switch {
	case b.Max == NoMax:
	case b.Kind == StringBlob:
		length = len(*v.text())
	case b.Kind == SliceBlob:
		_, length = v.elements()
	default:
		s, _ := b.custom.encode(v, NoMax)
		length = len(s.w.Bytes())
		s.release()
	}
	if length <= b.Max {
		return 0
	}
	return length
}

func (b *field) shorten(v address) {
	switch b.Kind {
	case StringBlob:
		*v.text(), _ = cut(*v.text(), b.Max)
	case SliceBlob:
		v.resize(b.typ, b.Max)
	default:
		v.value(b.typ).SetZero()
	}
}

func (b *field) misfit(length int) Misfit {
	m := Misfit{Path: b.name, Problem: OverLimit, Value: float64(length), Nearest: float64(b.Max)}
	if b.tagged {
		m.Problem = OverMax
	}
	return m
}
