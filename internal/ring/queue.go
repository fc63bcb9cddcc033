package ring

import (
	"math/bits"
	"unsafe"

	"github.com/tickwire/tickwire/internal/prefetch"
)

// Queue is the storage of a [Ring]. The zero value is empty.
//
// It has functions in place of methods. Go compiles each method of a generic type again in
// every package that can reach the type through fields, which is every package of a game.
type Queue[T any] struct {
	// The elements are numbered from Start up to End, and keep their numbers. Move
	// Start to drop the oldest.
	Start, End uint64
	// Slots is a power of two long, and element n is in slot n modulo that.
	Slots []T

	peak int // the longest since the last Trim
}

// smallQueue is a capacity that is not worth giving back.
const smallQueue = 128

// Next adds an element for the caller to fill in. Its slot may hold an old one, whose
// storage can be used again.
func Next[T any](q *Queue[T]) *T {
	if int(q.End-q.Start) >= q.peak {
		Reserve(q, 1)
	}
	q.End++
	return &q.Slots[(q.End-1)&uint64(len(q.Slots)-1)]
}

// PushAll adds several elements.
func PushAll[T any](q *Queue[T], vs []T) {
	Reserve(q, len(vs))
	a, b := View(q, q.End, len(vs))
	copy(b, vs[copy(a, vs):])
	q.End += uint64(len(vs))
}

// View returns count elements from number n, in two parts.
func View[T any](q *Queue[T], n uint64, count int) (a, b []T) {
	if count == 0 {
		return nil, nil
	}
	a = q.Slots[n&uint64(len(q.Slots)-1):]
	if count <= len(a) {
		return a[:count], nil
	}
	return a, q.Slots[:count-len(a)]
}

// Reserve makes room for count more elements.
func Reserve[T any](q *Queue[T], count int) {
	q.peak = max(q.peak, int(q.End-q.Start)+count)
	if q.peak > len(q.Slots) {
		resize(q, q.peak)
	}
}

// Trim shrinks a queue that has stayed nearly empty since the last Trim.
func Trim[T any](q *Queue[T]) {
	if len(q.Slots) > smallQueue && q.peak < len(q.Slots)/8 {
		resize(q, 2*q.peak)
	}
	q.peak = int(q.End - q.Start)
}

// Prefetch asks for the elements at both ends, which is where a queue is used.
func Prefetch[T any](q *Queue[T]) {
	if len(q.Slots) == 0 {
		return
	}
	size, mask := max(unsafe.Sizeof(q.Slots[0]), 32), uint64(len(q.Slots)-1)
	prefetch.Bytes(unsafe.Pointer(&q.Slots[q.Start&mask]), 2*size)
	prefetch.Bytes(unsafe.Pointer(&q.Slots[(q.End-2)&mask]), 3*size)
}

//go:noinline
func resize[T any](q *Queue[T], least int) {
	old := q.Slots
	q.Slots = make([]T, 1<<bits.Len(uint(max(least, 4, 32/max(int(unsafe.Sizeof(q.Slots[0])), 1))-1)))
	for n := q.Start; n != q.End; n++ {
		q.Slots[n&uint64(len(q.Slots)-1)] = old[n&uint64(len(old)-1)]
	}
}
