// Package prefetch asks the processor for memory ahead of its use. It changes no result.
//
// A server touches each connection once a tick, by when other work has pushed it out of the
// caches. Following its pointers one miss at a time then costs more than the work itself,
// while misses that are asked for together overlap.
package prefetch

import "unsafe"

// maxSlice keeps the cost of a long slice small. The processor follows a scan by itself.
const maxSlice = 512

// Value asks for all of *p, which may be nil.
func Value[T any](p *T) {
	if p != nil {
		Bytes(unsafe.Pointer(p), unsafe.Sizeof(*p))
	}
}

// Slice asks for the start of s, and of the space into which it would grow.
func Slice[T any](s []T) {
	if cap(s) > 0 {
		var element T
		Bytes(unsafe.Pointer(unsafe.SliceData(s)), min(uintptr(cap(s))*unsafe.Sizeof(element), maxSlice))
	}
}

// Whole asks for all the elements of s, unless they are very many.
func Whole[T any](s []T) {
	if len(s) > 0 {
		var element T
		Bytes(unsafe.Pointer(unsafe.SliceData(s)), min(uintptr(len(s))*unsafe.Sizeof(element), 4*maxSlice))
	}
}
