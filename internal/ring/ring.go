// Package ring has the circular buffers: a queue of values, a bounded buffer of inputs,
// and a replay window of bits.
package ring

import (
	"math/bits"
	"unsafe"

	"github.com/tickwire/tickwire/internal/prefetch"
)

// Ring is a queue that grows as needed. The zero value is empty.
type Ring[T any] struct {
	// The elements are numbered from Start up to End, and keep their numbers. Move
	// Start to drop the oldest.
	Start, End uint64

	items []T // a power of two long
	peak  int // the longest since the last Trim
}

// smallRing is a capacity that is not worth giving back.
const smallRing = 128

// Len returns the number of elements.
func (r *Ring[T]) Len() int { return int(r.End - r.Start) }

// Has reports whether element n is in the queue.
func (r *Ring[T]) Has(n uint64) bool { return n >= r.Start && n < r.End }

// At returns the slot of element n.
func (r *Ring[T]) At(n uint64) *T { return &r.items[n&uint64(len(r.items)-1)] }

// Front returns the oldest element.
func (r *Ring[T]) Front() *T { return r.At(r.Start) }

// Pop drops the oldest element, and returns it until the next is added.
func (r *Ring[T]) Pop() *T {
	r.Start++
	return r.At(r.Start - 1)
}

// Restart empties the queue, and gives the next element the number n.
func (r *Ring[T]) Restart(n uint64) { r.Start, r.End = n, n }

// Next adds an element for the caller to fill in. Its slot may hold an old one, whose
// storage can be used again.
func (r *Ring[T]) Next() *T {
	if r.Len() >= r.peak {
		r.Reserve(1)
	}
	r.End++
	return r.At(r.End - 1)
}

// Push adds an element.
func (r *Ring[T]) Push(v T) { *r.Next() = v }

// PushAll adds several.
func (r *Ring[T]) PushAll(vs []T) {
	r.Reserve(len(vs))
	a, b := r.View(r.End, len(vs))
	copy(b, vs[copy(a, vs):])
	r.End += uint64(len(vs))
}

// View returns count elements from number n, in two parts.
func (r *Ring[T]) View(n uint64, count int) (a, b []T) {
	if count == 0 {
		return nil, nil
	}
	a = r.items[n&uint64(len(r.items)-1):]
	if count <= len(a) {
		return a[:count], nil
	}
	return a, r.items[:count-len(a)]
}

// Reserve makes room for count more elements.
func (r *Ring[T]) Reserve(count int) {
	r.peak = max(r.peak, r.Len()+count)
	if r.peak > len(r.items) {
		r.resize(r.peak)
	}
}

// Trim shrinks a ring that has stayed nearly empty since the last Trim.
func (r *Ring[T]) Trim() {
	if len(r.items) > smallRing && r.peak < len(r.items)/8 {
		r.resize(2 * r.peak)
	}
	r.peak = r.Len()
}

// Prefetch asks for the items at both ends, which is where a queue is used.
func (r *Ring[T]) Prefetch() {
	if len(r.items) == 0 {
		return
	}
	size := max(unsafe.Sizeof(r.items[0]), 32)
	prefetch.Bytes(unsafe.Pointer(r.Front()), 2*size)
	prefetch.Bytes(unsafe.Pointer(r.At(r.End-2)), 3*size)
}

func (r *Ring[T]) resize(least int) {
	old := *r
	r.items = make([]T, 1<<bits.Len(uint(max(least, 4)-1)))
	for n := r.Start; n != r.End; n++ {
		*r.At(n) = *old.At(n)
	}
}
