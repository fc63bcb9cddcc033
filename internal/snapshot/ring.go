package snapshot

import "slices"

// ring is a queue whose elements keep one index for life, counted from 1.
type ring[T any] struct {
	items      []T // the length is a power of two
	head, tail uint64
}

func (r *ring[T]) len() int      { return int(r.tail - r.head) }
func (r *ring[T]) first() uint64 { return r.head + 1 }
func (r *ring[T]) last() uint64  { return r.tail }

// holds reports whether an index that was once pushed is still queued.
func (r *ring[T]) holds(index uint64) bool { return index > r.head }

func (r *ring[T]) at(index uint64) *T { return &r.items[index&uint64(len(r.items)-1)] }

// push returns the new last element, which the caller must overwrite.
func (r *ring[T]) push() *T {
	if r.len() == len(r.items) {
		r.grow()
	}
	r.tail++
	return r.at(r.tail)
}

func (r *ring[T]) pop() { r.head++ }

func (r *ring[T]) grow() {
	old := *r
	r.items = make([]T, max(4, 2*len(old.items)))
	for i := r.first(); i <= r.last(); i++ {
		*r.at(i) = *old.at(i)
	}
}

// pool recycles objects, so that a steady tick allocates nothing. It makes them
// in slabs that grow with it, which also keeps them close together in memory.
type pool[T any] struct {
	free    []*T
	made    int
	prepare func(slab []T) // optional
}

// get returns a recycled object as it was left, or a new one.
func (p *pool[T]) get() *T {
	if len(p.free) == 0 {
		p.grow()
	}
	last := len(p.free) - 1
	item := p.free[last]
	p.free = p.free[:last]
	return item
}

func (p *pool[T]) grow() {
	slab := make([]T, min(4+p.made/8, 4096))
	if p.made += len(slab); p.prepare != nil {
		p.prepare(slab)
	}
	for i := range slices.Backward(slab) {
		p.put(&slab[i])
	}
}

// carve cuts the first n elements off a slab.
func carve[T any](slab *[]T, n int) []T {
	piece := (*slab)[:n:n]
	*slab = (*slab)[n:]
	return piece
}

func (p *pool[T]) put(item *T) { p.free = append(p.free, item) }
