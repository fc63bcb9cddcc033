package schema

import (
	"reflect"
	"unsafe"
)

// This file and value.go hold every use of unsafe. Each offset and size given to it comes
// from reflect, for the type that the address points at. Pointers are only
// ever stored through typed assignments, so the collector sees them.

// address points at a value whose type a layout describes.
type address struct{ p unsafe.Pointer }

func addressOf(v Value) address { return address{v} }

func (r *Row) address() address { return address{unsafe.Pointer(unsafe.SliceData(r.Cells))} }

func (a address) plus(offset uintptr) address { return address{unsafe.Add(a.p, offset)} }

// slot is where a scalar lies within a value.
type slot struct {
	offset uintptr
	size   uint8 // in bytes; 0 for a bool
	widen  bool  // an int, which has 64 bits on the wire on every processor
}

func (a address) load(s slot) uint64 {
	p := unsafe.Add(a.p, s.offset)
	switch s.size {
	case 4:
		if unsafe.Sizeof(0) == 4 && s.widen {
			return uint64(*(*int32)(p))
		}
		return uint64(*(*uint32)(p))
	case 8:
		return *(*uint64)(p)
	case 2:
		return uint64(*(*uint16)(p))
	}
	return uint64(*(*uint8)(p))
}

func (a address) store(s slot, v uint64) {
	p := unsafe.Add(a.p, s.offset)
	switch s.size {
	case 4:
		*(*uint32)(p) = uint32(v)
	case 8:
		*(*uint64)(p) = v
	case 2:
		*(*uint16)(p) = uint16(v)
	case 1:
		*(*uint8)(p) = uint8(v)
	default:
		*(*bool)(p) = v != 0
	}
}

// bytes views n bytes. Writing a pointer through them would hide it from the collector.
func (a address) bytes(n uintptr) []byte { return unsafe.Slice((*byte)(a.p), n) }

func (a address) text() *string { return (*string)(a.p) }

func (a address) value(t reflect.Type) reflect.Value { return reflect.NewAt(t, a.p).Elem() }

// sliceHeader is the layout of every Go slice.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// elements returns the first element and the length of the slice at a.
func (a address) elements() (first address, n int) {
	h := (*sliceHeader)(a.p)
	return address{h.data}, h.len
}

// resize gives the slice of type t at a the length n, keeping its storage if
// that is large enough, and returns its first element.
func (a address) resize(t reflect.Type, n int) address {
	h := (*sliceHeader)(a.p)
	if n > h.cap {
		a.value(t).Grow(n - h.len)
	}
	h.len = n
	return address{h.data}
}

// stringBytes views s as bytes, which must not be changed.
func stringBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// bytesString turns b, which must not be changed afterwards, into a string.
func bytesString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// The methods that a type may supply take pointers to that type. An address is
// passed exactly as such a pointer is, and reflect's Call would allocate.
type (
	mixFunc      func(dst, a, b address, t float64)
	distanceFunc func(a, b address) float64
)

// methodAs returns m, whose signature the caller has checked, as an F.
func methodAs[F mixFunc | distanceFunc](m reflect.Method) F {
	holder := reflect.New(m.Type)
	holder.Elem().Set(m.Func)
	return *(*F)(holder.UnsafePointer())
}
