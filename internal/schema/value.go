package schema

import (
	"reflect"
	"unsafe"
)

// Value points at a value of a [Layout]'s type.
type Value = unsafe.Pointer

// Type returns the type that l was compiled from.
func (l *Layout) Type() reflect.Type { return l.typ }

// Size returns the size of a value in memory, which is the stride of [Layout.NewArray].
func (l *Layout) Size() uintptr { return l.size }

// Shallow reports whether Assign makes an independent copy, as Copy does.
func (l *Layout) Shallow() bool { return l.shallow }

// Plain reports whether a value is nothing but its cells.
func (l *Layout) Plain() bool { return len(l.fields)+len(l.skipped)+len(l.pointers) == 0 }

// New returns a zero value on the heap.
func (l *Layout) New() Value { return reflect.New(l.typ).UnsafePointer() }

// NewArray returns the first of n zero values that lie side by side.
func (l *Layout) NewArray(n int) Value {
	return reflect.MakeSlice(reflect.SliceOf(l.typ), n, n).UnsafePointer()
}

// Assign is Go's *dst = *src.
func (l *Layout) Assign(dst, src Value) {
	// The pointers go first, through the write barrier. The bytes then leave them as they are.
	for _, offset := range l.pointers {
		*(*Value)(unsafe.Add(dst, offset)) = *(*Value)(unsafe.Add(src, offset))
	}
	copy(addressOf(dst).bytes(l.size), addressOf(src).bytes(l.size))
}

// Zero makes v the zero value.
func (l *Layout) Zero(v Value) {
	for _, offset := range l.pointers {
		*(*Value)(unsafe.Add(v, offset)) = nil
	}
	clear(addressOf(v).bytes(l.size))
}

// Detach gives v slices and maps of its own, so that writing to it changes no value that shared them.
func (l *Layout) Detach(v Value) {
	if l.shallow {
		return
	}
	spare := l.spares.Get().(Value)
	l.Zero(spare)
	l.Copy(spare, v)
	l.Assign(v, spare)
	l.Zero(spare)
	l.spares.Put(spare)
}

// appendPointers appends the offset of each pointer in a t that lies at offset.
func appendPointers(dst []uintptr, t reflect.Type, offset uintptr) []uintptr {
	switch t.Kind() {
	case reflect.Struct:
		for f := range t.Fields() {
			dst = appendPointers(dst, f.Type, offset+f.Offset)
		}
	case reflect.Array:
		inner := appendPointers(nil, t.Elem(), offset)
		for i := 0; i < t.Len() && len(inner) > 0; i++ {
			for _, at := range inner {
				dst = append(dst, at+uintptr(i)*t.Elem().Size())
			}
		}
	case reflect.Interface: // the collector ignores the word that names the type
		dst = append(dst, offset+unsafe.Sizeof(offset))
	case reflect.Chan, reflect.Func, reflect.Map, reflect.Pointer, reflect.Slice, reflect.String, reflect.UnsafePointer:
		dst = append(dst, offset)
	}
	return dst
}
