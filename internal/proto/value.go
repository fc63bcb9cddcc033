package proto

import (
	"unsafe"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// Value points at a value of a declaration's Go type. Only package tickwire knows that type.
type Value = schema.Value

// Array is some values of one type, side by side.
type Array struct {
	first Value
	size  uintptr
	Len   int
}

// NewArray returns n zero values.
func NewArray(layout *schema.Layout, n int) Array { return Array{layout.NewArray(n), layout.Size(), n} }

// At returns value i.
func (a Array) At(i int) Value {
	if uint(i) >= uint(a.Len) {
		panic("tickwire: index out of range")
	}
	return unsafe.Add(a.first, uintptr(i)*a.size)
}

// Bytes returns the memory of n values from value i on.
func (a Array) Bytes(i, n int) []byte { return unsafe.Slice((*byte)(a.At(i)), uintptr(n)*a.size) }

// Allocate points each of some variables at a new zero value.
func Allocate(layout *schema.Layout, values ...*Value) {
	array := NewArray(layout, len(values))
	for i, v := range values {
		*v = array.At(i)
	}
}

// Unshared returns a value that the game may copy and keep, which is scratch if it has slices.
func Unshared(layout *schema.Layout, value, scratch Value) Value {
	if len(layout.Schema().Blobs()) == 0 {
		return value
	}
	layout.Zero(scratch)
	layout.Copy(scratch, value)
	return scratch
}

// State is an entity's value.
type State struct {
	ID    ID
	Value Value
}

// States is a list whose values are reused after it is cut short.
type States []State

// Add appends an entry and returns its value, which holds stale data to overwrite.
func (s *States) Add(layout *schema.Layout, id ID) Value {
	last := Extend((*[]State)(s))
	if last.Value == nil {
		rest := (*s)[len(*s)-1 : cap(*s)]
		values := NewArray(layout, len(rest))
		for i := range rest {
			rest[i].Value = values.At(i)
		}
	}
	last.ID = id
	return last.Value
}

// Results gives out values whose slices and maps stay good until a period ends.
type Results struct {
	states States
	period uint64
}

// Next returns a value to overwrite.
func (r *Results) Next(layout *schema.Layout, period uint64) Value {
	if period != r.period || layout.Shallow() {
		r.states, r.period = r.states[:0], period
	}
	return r.states.Add(layout, 0)
}

// Extend lengthens a list by one without clearing the element, so that any storage
// that the element had is used again.
func Extend[T any](list *[]T) *T {
	if n := len(*list); n < cap(*list) {
		*list = (*list)[:n+1]
	} else {
		*list = append(*list, *new(T))
	}
	return &(*list)[len(*list)-1]
}

// Blender turns two samples into the state that is drawn between them. A and B are scratch.
type Blender struct {
	layout *schema.Layout
	A, B   Value
	// Result is scratch that Blend may be given.
	Result Value
}

// NewBlender returns one for a type.
func NewBlender(layout *schema.Layout) Blender {
	b := Blender{layout: layout}
	Allocate(layout, &b.A, &b.B, &b.Result)
	return b
}

// Blend sets dst.
func (b *Blender) Blend(dst Value, pair *snapshot.Pair) {
	if pair.T == 0 {
		b.layout.Unpack(dst, pair.A)
		return
	}
	b.layout.Unpack(b.A, pair.A)
	b.layout.Unpack(b.B, pair.B)
	b.layout.Blend(dst, b.A, b.B, pair.T)
}

// Redraw is Blend for a dst that is kept from frame to frame, and that last describes.
func (b *Blender) Redraw(dst Value, pair *snapshot.Pair, last *schema.Decoded) {
	if b.layout.Shallow() || pair.T != 0 && !b.layout.BlendsOnlyCells(pair.A, pair.B) {
		b.Blend(dst, pair)
		return
	}
	held := pair.A
	if pair.T >= 1 {
		held = pair.B
	}
	b.layout.Refresh(dst, held, last)
	b.layout.BlendCells(dst, b.A, b.B, pair.A, pair.B, pair.T)
}
