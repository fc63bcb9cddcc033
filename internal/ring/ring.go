// Package ring has the circular buffers: a queue of values, a bounded buffer of inputs,
// and a replay window of bits.
package ring

// Ring is a queue that grows as needed. The zero value is empty. What is seldom needed is a
// function of its [Queue].
type Ring[T any] struct{ Queue[T] }

// Len returns the number of elements.
func (r *Ring[T]) Len() int { return int(r.End - r.Start) }

// Has reports whether element n is in the queue.
func (r *Ring[T]) Has(n uint64) bool { return n >= r.Start && n < r.End }

// At returns the slot of element n.
func (r *Ring[T]) At(n uint64) *T { return &r.Slots[n&uint64(len(r.Slots)-1)] }

// Front returns the oldest element.
func (r *Ring[T]) Front() *T { return r.At(r.Start) }

// Pop drops the oldest element, and returns it until the next is added.
func (r *Ring[T]) Pop() *T {
	r.Start++
	return r.At(r.Start - 1)
}

// Restart empties the queue, and gives the next element the number n.
func (r *Ring[T]) Restart(n uint64) { r.Start, r.End = n, n }

// Push adds an element.
func (r *Ring[T]) Push(v T) { *Next(&r.Queue) = v }
