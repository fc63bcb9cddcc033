package link

import "math/bits"

// ring is a queue that grows as needed. Its elements are numbered from start up
// to end, and keep their numbers.
type ring[T any] struct {
	items      []T // a power of two long
	start, end uint64
	peak       int // the longest since the last trim
}

// smallRing is a capacity that is not worth giving back.
const smallRing = 128

func (r *ring[T]) len() int          { return int(r.end - r.start) }
func (r *ring[T]) has(n uint64) bool { return n >= r.start && n < r.end }
func (r *ring[T]) at(n uint64) *T    { return &r.items[n&uint64(len(r.items)-1)] }
func (r *ring[T]) front() *T         { return r.at(r.start) }
func (r *ring[T]) drop(count int)    { r.start += uint64(count) }
func (r *ring[T]) restart(n uint64)  { r.start, r.end = n, n }

func (r *ring[T]) push(v T) {
	r.reserve(1)
	*r.at(r.end) = v
	r.end++
}

func (r *ring[T]) pushAll(vs []T) {
	r.reserve(len(vs))
	a, b := r.view(r.end, len(vs))
	copy(b, vs[copy(a, vs):])
	r.end += uint64(len(vs))
}

// view returns count elements from number n, in two parts.
func (r *ring[T]) view(n uint64, count int) (a, b []T) {
	if count == 0 {
		return nil, nil
	}
	a = r.items[n&uint64(len(r.items)-1):]
	if count <= len(a) {
		return a[:count], nil
	}
	return a, r.items[:count-len(a)]
}

func (r *ring[T]) reserve(count int) {
	need := r.len() + count
	r.peak = max(r.peak, need)
	if need > len(r.items) {
		r.resize(need)
	}
}

func (r *ring[T]) resize(least int) {
	old := *r
	r.items = make([]T, 1<<bits.Len(uint(max(least, 8)-1)))
	for n := r.start; n < r.end; n++ {
		*r.at(n) = *old.at(n)
	}
}

// trim shrinks a ring that has stayed nearly empty since the last trim.
func (r *ring[T]) trim() {
	if len(r.items) > smallRing && r.peak < len(r.items)/8 {
		r.resize(2 * r.peak)
	}
	r.peak = r.len()
}
