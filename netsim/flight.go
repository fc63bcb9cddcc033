package netsim

import (
	"container/heap"
	"math/bits"
	"time"
)

type parcel struct {
	due     time.Duration
	order   uint64
	data    []byte
	segment segment // on a stream
}

// parcels is a heap, with the next to arrive on top.
type parcels []*parcel

func (h parcels) Len() int      { return len(h) }
func (h parcels) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *parcels) Push(p any)   { *h = append(*h, p.(*parcel)) }

func (h parcels) Less(i, j int) bool {
	return h[i].due < h[j].due || h[i].due == h[j].due && h[i].order < h[j].order
}

func (h *parcels) Pop() any {
	p := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return p
}

// flight holds packets by arrival time, and reuses their buffers.
type flight struct {
	heap  parcels
	order uint64
	bytes int
	lent  *parcel     // the packet that the caller is reading
	spare [32]parcels // by sizeClass
}

// sizeClass is the power of two that holds a packet. Without classes, small
// packets would pin large buffers.
func sizeClass(size int) int { return bits.Len(uint(max(size, packetCost) - 1)) }

func (f *flight) add(due time.Duration, packet []byte, seg segment) {
	class := sizeClass(len(packet))
	if len(f.spare[class]) == 0 {
		f.spare[class].Push(&parcel{data: make([]byte, 0, 1<<class)})
	}
	p := f.spare[class].Pop().(*parcel)
	f.order++
	f.bytes += len(packet)
	*p = parcel{due, f.order, append(p.data[:0], packet...), seg}
	heap.Push(&f.heap, p)
}

func (f *flight) take() []byte {
	if f.lent != nil {
		f.spare[sizeClass(len(f.lent.data))].Push(f.lent)
	}
	f.lent = heap.Pop(&f.heap).(*parcel)
	f.bytes -= len(f.lent.data)
	return f.lent.data
}
