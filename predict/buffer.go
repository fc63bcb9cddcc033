package predict

import "iter"

// DefaultCapacity is the number of inputs that a [Buffer] holds by default.
const DefaultCapacity = 256

// Buffer numbers inputs from 1 and keeps them until they are acknowledged.
// When it is full, each new input pushes the oldest out. The zero value is an
// empty buffer of [DefaultCapacity].
type Buffer[I any] struct {
	slots     []I
	latest    uint64
	held      int
	overflows uint64
}

// NewBuffer returns a buffer for capacity inputs, or [DefaultCapacity] if that
// is not positive.
func NewBuffer[I any](capacity int) *Buffer[I] {
	if capacity <= 0 {
		capacity = DefaultCapacity
	}
	return &Buffer[I]{slots: make([]I, capacity)}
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
	if b.slots == nil {
		b.slots = make([]I, DefaultCapacity)
	}
	if b.held == len(b.slots) {
		b.overflows++
	} else {
		b.held++
	}
	b.latest++
	return b.latest, b.slot(b.latest)
}

func (b *Buffer[I]) slot(seq uint64) *I { return &b.slots[seq%uint64(len(b.slots))] }

// At returns input number seq, if the buffer still holds it.
func (b *Buffer[I]) At(seq uint64) (*I, bool) {
	if b.latest-seq >= uint64(b.held) {
		return nil, false
	}
	return b.slot(seq), true
}

// All yields the inputs held, oldest first.
func (b *Buffer[I]) All() iter.Seq2[uint64, *I] {
	return func(yield func(uint64, *I) bool) {
		first := b.First()
		for i := range uint64(b.held) {
			if !yield(first+i, b.slot(first+i)) {
				return
			}
		}
	}
}

// Ack drops the inputs up to and including seq. A number that has not been
// used yet becomes the latest.
func (b *Buffer[I]) Ack(seq uint64) {
	b.latest = max(b.latest, seq)
	b.held = int(min(uint64(b.held), b.latest-seq))
}

// Reset drops every input, and gives the next one the number next, or 1 if
// next is 0.
func (b *Buffer[I]) Reset(next uint64) { b.latest, b.held = max(next, 1)-1, 0 }

// First returns the number of the oldest input held, or Latest()+1 if there is
// none.
func (b *Buffer[I]) First() uint64 { return b.latest + 1 - uint64(b.held) }

// Latest returns the last number given out, which is 0 at the start.
func (b *Buffer[I]) Latest() uint64 { return b.latest }

// Len returns the number of inputs held.
func (b *Buffer[I]) Len() int { return b.held }

// Overflows counts the inputs that were pushed out unacknowledged.
func (b *Buffer[I]) Overflows() uint64 { return b.overflows }
