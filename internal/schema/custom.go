package schema

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Custom is a type that writes its own bits. wire.Custom gives the rules.
type Custom interface {
	EncodeWire(w *Writer)
	DecodeWire(r *Reader) error
}

// custom calls the methods of a Custom type.
type custom struct {
	typ     reflect.Type
	shallow bool
	plain   bool // it has no pointer
}

// newCustom returns nil for a type that does not encode itself.
func newCustom(t reflect.Type) (*custom, error) {
	pointer := reflect.PointerTo(t)
	if !pointer.Implements(reflect.TypeFor[Custom]()) {
		_, encodes := pointer.MethodByName("EncodeWire")
		_, decodes := pointer.MethodByName("DecodeWire")
		if encodes || decodes {
			return nil, fmt.Errorf("%v needs both EncodeWire(*wire.Writer) and DecodeWire(*wire.Reader) error", t)
		}
		return nil, nil
	}
	if embeds(t, reflect.TypeFor[Custom]()) && t.NumField() > 1 {
		return nil, fmt.Errorf("%v embeds a type with EncodeWire, which would leave its other fields out; give that field a name", t)
	}
	return &custom{typ: t, shallow: isShallow(t), plain: len(appendPointers(nil, t, 0)) == 0}, nil
}

func embeds(t, iface reflect.Type) bool {
	return t.Kind() == reflect.Struct && slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool {
		return f.Anonymous && (f.Type.Implements(iface) || reflect.PointerTo(f.Type).Implements(iface))
	})
}

// isShallow reports whether assignment makes an independent copy of a t.
func isShallow(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isShallow(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if !isShallow(f.Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
}

func (c *custom) at(v address) Custom { return v.value(c.typ).Addr().Interface().(Custom) }

// encode returns v's bits in a scratch that the caller releases. If they are
// over limit, there are none and clamped is 1.
func (c *custom) encode(v address, limit int) (s *scratch, clamped int) {
	s = borrow()
	if c.at(v).EncodeWire(&s.w); s.w.Len() > limit {
		s.w.Reset()
		clamped = 1
	}
	return s, clamped
}

// decode reads v from all of r. On an error v is the zero value.
func (c *custom) decode(r Reader, v address) (err error) {
	if r.Remaining() > 0 {
		s := borrow()
		defer s.release()
		s.r = r
		if err = errors.Join(c.at(v).DecodeWire(&s.r), s.r.Err()); err == nil {
			return nil
		}
	}
	v.value(c.typ).SetZero()
	return err
}

// pass sets dst to what src becomes on the wire.
func (c *custom) pass(dst, src address, limit int) (clamped int) {
	s, clamped := c.encode(src, limit)
	defer s.release()
	if c.decode(Reader{buf: s.w.buf, end: s.w.n}, dst) != nil {
		return 1
	}
	return clamped
}

func (c *custom) equal(a, b address, limit int) bool {
	first, _ := c.encode(a, limit)
	defer first.release()
	second, _ := c.encode(b, limit)
	defer second.release()
	return first.same(second)
}

// scratch is working space, pooled so that a Layout can be shared.
type scratch struct {
	w Writer
	r Reader
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func borrow() *scratch { return scratches.Get().(*scratch) }

func (s *scratch) release() {
	s.w.Reset()
	s.r.Reset(nil)
	scratches.Put(s)
}

func (s *scratch) same(other *scratch) bool {
	return s.w.n == other.w.n && bytes.Equal(s.w.buf, other.w.buf)
}

// overrides says which operations a type's own methods have taken over.
type overrides struct{ blend, shift, distance bool }

// supplied holds the methods of one value inside a layout.
type supplied struct {
	offset       uintptr
	cells, blobs run
	blend, shift mixFunc
	distance     distanceFunc
	positional   bool // it covers a cell of the position
}

func (l *Layout) addMethods(n node, cells, blobs run) error {
	pointer, number := reflect.PointerTo(n.typ), reflect.TypeFor[float64]()
	if pointer.NumMethod() == 0 {
		return nil
	}
	var err error
	suits := func(m reflect.Method, found bool, signature string, in, out []reflect.Type) bool {
		if !found || slices.Equal(slices.Collect(m.Type.Ins()), in) && slices.Equal(slices.Collect(m.Type.Outs()), out) {
			return found
		}
		promoted := n.typ.Kind() == reflect.Struct && m.Type.NumIn() > 1 &&
			slices.ContainsFunc(reflect.VisibleFields(n.typ), func(f reflect.StructField) bool {
				return f.Anonymous && reflect.PointerTo(f.Type) == m.Type.In(1)
			})
		if !promoted {
			err = fmt.Errorf("method %s of %v must be %s%s", m.Name, n.typ, m.Name, strings.ReplaceAll(signature, "V", n.typ.Name()))
		}
		return false
	}
	// Constant names let the linker drop every other unused method.
	s := supplied{offset: n.offset, cells: cells, blobs: blobs}
	mixes := []reflect.Type{pointer, pointer, pointer, number}
	if m, ok := pointer.MethodByName("BlendWire"); suits(m, ok, "(a, b *V, t float64)", mixes, nil) {
		s.blend = methodAs[mixFunc](m)
	}
	if m, ok := pointer.MethodByName("ShiftWire"); suits(m, ok, "(from, to *V, weight float64)", mixes, nil) {
		s.shift = methodAs[mixFunc](m)
	}
	if m, ok := pointer.MethodByName("DistanceWire"); suits(m, ok, "(other *V) float64", mixes[:2], mixes[3:]) {
		s.distance = methodAs[distanceFunc](m)
	}
	if s.blend != nil || s.shift != nil || s.distance != nil {
		l.supplied = append(l.supplied, s)
	}
	return err
}

// applyOverrides keeps the default rules, and the methods of inner types, away
// from what a type's methods cover. Inner types come first in l.supplied.
func (l *Layout) applyOverrides() {
	if len(l.supplied) == 0 {
		return
	}
	cells := make([]overrides, len(l.cells))
	for i := len(l.supplied) - 1; i >= 0; i-- {
		s := &l.supplied[i]
		var outer overrides
		if s.cells.start < s.cells.end {
			outer = cells[s.cells.start]
		} else if s.blobs.start < s.blobs.end {
			outer = l.fields[s.blobs.start].hold
		}
		held := overrides{outer.blend || s.blend != nil, outer.shift || s.shift != nil, outer.distance || s.distance != nil}
		if outer.blend {
			s.blend = nil
		}
		if outer.shift {
			s.shift = nil
		}
		if outer.distance {
			s.distance = nil
		}
		for j := s.cells.start; j < s.cells.end; j++ {
			cells[j] = held
			s.positional = s.positional || l.cells[j].Pos != 0
		}
		for j := s.blobs.start; j < s.blobs.end; j++ {
			l.fields[j].hold = held
		}
	}
	for i := range l.blended {
		l.blended[i].hold = cells[l.blended[i].start]
	}
}
