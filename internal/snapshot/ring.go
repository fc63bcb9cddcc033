package snapshot

import queue "github.com/tickwire/tickwire/internal/ring"

// ring counts its elements from 1, so that an index of 0 can mean none.
type ring[T any] struct{ queue.Queue[T] }

func (r *ring[T]) len() int      { return int(r.End - r.Start) }
func (r *ring[T]) first() uint64 { return r.Start + 1 }
func (r *ring[T]) last() uint64  { return r.End }

// holds reports whether an index that was once pushed is still queued.
func (r *ring[T]) holds(index uint64) bool { return index > r.Start }

func (r *ring[T]) at(index uint64) *T { return &r.Slots[(index-1)&uint64(len(r.Slots)-1)] }
func (r *ring[T]) front() *T          { return r.at(r.first()) }
func (r *ring[T]) push() *T           { return queue.Next(&r.Queue) }
func (r *ring[T]) pop()               { r.Start++ }

// pool recycles objects, so that a steady tick allocates nothing. It makes them
// in slabs that grow with it, which also keeps them close together in memory.
type pool[T any] struct {
	free    []*T
	made    int
	idle    int            // the fewest that have been free since abandonIfIdle
	prepare func(slab []T) // optional
}

// get returns a recycled object as it was left, or a new one.
func (p *pool[T]) get() *T {
	if len(p.free) == 0 {
		p.grow()
	}
	last := len(p.free) - 1
	item := p.free[last]
	p.free, p.idle = p.free[:last], min(p.idle, last)
	return item
}

func (p *pool[T]) grow() {
	slab := make([]T, min(8+p.made/4, 2048))
	if p.made += len(slab); p.prepare != nil {
		p.prepare(slab)
	}
	for i := len(slab) - 1; i >= 0; i-- {
		p.put(&slab[i])
	}
}

// abandonIfIdle starts the pool afresh if much of it has been unused since the last call. The
// caller should then copy the objects in use, since each keeps its whole slab alive.
func abandonIfIdle[T any](p *pool[T]) bool {
	const few = 1024
	if p.idle < few || 5*p.idle < 2*p.made {
		p.idle = len(p.free)
		return false
	}
	*p = pool[T]{prepare: p.prepare}
	return true
}

// lastWhere returns the last index below n for which holds is true, or else 0. Unlike
// sort.Search it does not branch on the answers, which no processor could predict.
func lastWhere(n int, holds func(int) bool) (last int) {
	for ; n > 1; n -= n / 2 {
		last += n / 2 * count(holds(last+n/2))
	}
	return last
}

// carve cuts the first n elements off a slab.
func carve[T any](slab *[]T, n int) []T {
	piece := (*slab)[:n:n]
	*slab = (*slab)[n:]
	return piece
}

func (p *pool[T]) put(item *T) { p.free = append(p.free, item) }
