package ring

import (
	"cmp"
	"iter"
)

// DefaultCapacity is the number of inputs that a [Buffer] holds by default.
const DefaultCapacity = 256

// Buffer numbers inputs from 1 and keeps them until they are acknowledged.
// When it is full, each new input pushes the oldest out. The zero value is an
// empty buffer of [DefaultCapacity].
type Buffer[I any] struct {
	held     Ring[I] // input n is element n-1
	capacity int
}

// NewBuffer returns a buffer for capacity inputs, or [DefaultCapacity] if that
// is not positive.
func NewBuffer[I any](capacity int) *Buffer[I] {
	b := &Buffer[I]{capacity: cmp.Or(max(capacity, 0), DefaultCapacity)}
	Reserve(&b.held.Queue, b.capacity)
	return b
}

// Push adds an input and returns its number.
func (b *Buffer[I]) Push(input I) uint64 {
	seq, slot := b.Next()
	*slot = input
	return seq
}

// Next adds an input for the caller to fill in. The slot still holds an old
// input, so that the storage of its slices can be reused.
func (b *Buffer[I]) Next() (seq uint64, slot *I) {
	if b.capacity == 0 {
		b.capacity = DefaultCapacity
		Reserve(&b.held.Queue, b.capacity)
	}
	b.Keep(min(b.Len(), b.capacity-1))
	slot = Next(&b.held.Queue)
	return b.Latest(), slot
}

// Slot is At for an input that is known to be held, or is about to be.
func (b *Buffer[I]) Slot(seq uint64) *I { return b.held.At(seq - 1) }

// Keep makes the newest n inputs the ones that are held.
func (b *Buffer[I]) Keep(n int) { b.held.Start = b.held.End - uint64(n) }

// At returns input number seq, if the buffer still holds it.
func (b *Buffer[I]) At(seq uint64) (*I, bool) {
	if b.Latest()-seq >= uint64(b.Len()) {
		return nil, false
	}
	return b.Slot(seq), true
}

// All yields the inputs held, oldest first.
func (b *Buffer[I]) All() iter.Seq2[uint64, *I] {
	return func(yield func(uint64, *I) bool) {
		first := b.First()
		for i := range uint64(b.Len()) {
			if !yield(first+i, b.Slot(first+i)) {
				return
			}
		}
	}
}

// Ack drops the inputs up to and including seq. A number that has not been
// used yet becomes the latest.
func (b *Buffer[I]) Ack(seq uint64) {
	b.held.End = max(b.Latest(), seq)
	b.Keep(int(min(uint64(b.Len()), b.Latest()-seq)))
}

// Reset drops every input, and gives the next one the number next, or 1 if
// next is 0.
func (b *Buffer[I]) Reset(next uint64) { b.held.Restart(max(next, 1) - 1) }

// First returns the number of the oldest input held, or Latest()+1 if there is
// none.
func (b *Buffer[I]) First() uint64 { return b.held.Start + 1 }

// Latest returns the last number given out, which is 0 at the start.
func (b *Buffer[I]) Latest() uint64 { return b.held.End }

// Cap returns the most inputs that it holds.
func (b *Buffer[I]) Cap() int { return b.capacity }

// Len returns the number of inputs held.
func (b *Buffer[I]) Len() int { return b.held.Len() }
