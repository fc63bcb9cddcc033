package netsim

import (
	"math/bits"
	"time"
)

type parcel struct {
	due     time.Duration
	order   uint64
	data    []byte
	segment segment // on a stream
}

func (p parcel) before(q parcel) bool {
	return p.due < q.due || p.due == q.due && p.order < q.order
}

// flight holds packets by arrival time. It has its own heap because
// container/heap allocates for each element.
type flight struct {
	heap  []parcel
	order uint64
	bytes int
	lent  []byte     // the packet that the caller is reading
	spare [][][]byte // by sizeClass
}

// sizeClass is the power of two that holds a packet. Without classes, small
// packets would pin large buffers.
func sizeClass(size int) int { return bits.Len(uint(max(size, packetCost) - 1)) }

func (f *flight) buffer(size int) []byte {
	class := sizeClass(size)
	for len(f.spare) <= class {
		f.spare = append(f.spare, nil)
	}
	n := len(f.spare[class]) - 1
	if n < 0 {
		return make([]byte, 0, 1<<class)
	}
	b := f.spare[class][n]
	f.spare[class] = f.spare[class][:n]
	return b[:0]
}

func (f *flight) add(due time.Duration, packet []byte, seg segment) {
	f.order++
	f.bytes += len(packet)
	f.heap = append(f.heap, parcel{due, f.order, append(f.buffer(len(packet)), packet...), seg})
	h := f.heap
	for i := len(h) - 1; i > 0 && h[i].before(h[(i-1)/2]); i = (i - 1) / 2 {
		h[i], h[(i-1)/2] = h[(i-1)/2], h[i]
	}
}

func (f *flight) take() []byte {
	if f.lent != nil {
		class := sizeClass(len(f.lent))
		f.spare[class] = append(f.spare[class], f.lent)
	}
	h, n := f.heap, len(f.heap)-1
	f.lent = h[0].data
	f.bytes -= len(f.lent)
	h[0], f.heap = h[n], h[:n]
	for i, child := 0, 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && h[child+1].before(h[child]) {
			child++
		}
		if !h[child].before(h[i]) {
			break
		}
		h[i], h[child] = h[child], h[i]
	}
	return f.lent
}
