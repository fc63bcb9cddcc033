package boundary

import (
	"cmp"
	"encoding"
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"time"
	"unsafe"
)

// fixedOne is the integer that stands for 1 in a fixed.Num.
const fixedOne = 1 << 32

// Encoder writes flat values. Until they are copied out, their addresses count from its start.
// It allocates nothing once it has grown.
type Encoder struct {
	bytes     []byte
	addresses []int // where each is
	library   *Library
	maps      map[*Type]*entries
}

func (e *Encoder) reset() {
	e.bytes = e.bytes[:0]
	e.addresses = e.addresses[:0]
}

// reserve appends zeros, and returns where they start.
func (e *Encoder) reserve(size, alignment int) int {
	used := len(e.bytes)
	at := align(used, alignment)
	e.bytes = slices.Grow(e.bytes, at+size-used)[:at+size]
	clear(e.bytes[used:])
	return at
}

func (e *Encoder) putWord(at int, word uint64) { binary.LittleEndian.PutUint64(e.bytes[at:], word) }

func (e *Encoder) putAddress(at, target int) {
	e.putWord(at, uint64(target))
	e.addresses = append(e.addresses, at)
}

// putList makes room for a list's elements, and returns where they start.
func (e *Encoder) putList(at, count, size, alignment int) int {
	if count == 0 {
		return 0
	}
	first := e.reserve(count*size, alignment)
	e.putAddress(at, first)
	e.putWord(at+addressSize, uint64(count))
	return first
}

func (e *Encoder) putString(at int, text string) {
	first := e.reserve(len(text)+1, 1) // with a NUL, for C
	copy(e.bytes[first:], text)
	e.putAddress(at, first)
	e.putWord(at+addressSize, uint64(len(text)))
}

// putOptional writes a value, unless it is nil, and puts its address at at.
func (e *Encoder) putOptional(at int, t *Type, value unsafe.Pointer) {
	if value != nil {
		target := e.reserve(t.Size, t.Align)
		e.putAddress(at, target)
		e.put(target, t, value)
	}
}

func (e *Encoder) putError(at int, err error) {
	if err != nil {
		failure := e.library.explain(err)
		e.putOptional(at, e.library.Failure, unsafe.Pointer(&failure))
	}
}

// put writes a Go value where there is room for it.
func (e *Encoder) put(at int, t *Type, value unsafe.Pointer) {
	if t.plain {
		copy(e.bytes[at:], unsafe.Slice((*byte)(value), t.Size))
		return
	}
	switch t.Kind {
	case Struct:
		for i := range t.Fields {
			f := &t.Fields[i]
			e.put(at+f.Offset, f.Type, unsafe.Add(value, f.goOffset))
		}
	case Array:
		e.putElements(at, t.Elem, value, t.Len)
	case List:
		elements := *(*[]byte)(value) // every slice has this header
		first := e.putList(at, len(elements), t.Elem.Size, t.Elem.Align)
		e.putElements(first, t.Elem, unsafe.Pointer(unsafe.SliceData(elements)), len(elements))
	case Map:
		e.putMap(at, t, value)
	case String:
		e.putString(at, t.stringAt(value))
	case Optional:
		e.putOptional(at, t.Elem, *(*unsafe.Pointer)(value))
	case Error:
		e.putError(at, *(*error)(value))
	case Fixed:
		e.putWord(at, math.Float64bits(float64(*(*int64)(value))/fixedOne))
	case Time:
		if moment := (*time.Time)(value); !moment.IsZero() {
			e.putWord(at, uint64(moment.UnixMilli()))
		}
	}
}

func (t *Type) stringAt(value unsafe.Pointer) string {
	if !t.text {
		return *(*string)(value)
	}
	pointer := reflect.NewAt(t.goType, value)
	if pointer.Elem().IsZero() {
		return ""
	}
	text, _ := pointer.Interface().(encoding.TextMarshaler).MarshalText() // those of package invite cannot fail
	return string(text)
}

func (e *Encoder) putElements(at int, t *Type, first unsafe.Pointer, count int) {
	if t.plain {
		copy(e.bytes[at:], unsafe.Slice((*byte)(first), count*t.Size))
		return
	}
	stride := t.goType.Size()
	for i := range count {
		e.put(at+i*t.Size, t, unsafe.Add(first, uintptr(i)*stride))
	}
}

// entries is room to sort a map in.
type entries struct {
	keys, values reflect.Value
	order        []int
}

func (e *Encoder) putMap(at int, t *Type, value unsafe.Pointer) {
	source := reflect.NewAt(t.goType, value).Elem()
	count := source.Len()
	key, element := &t.Elem.Fields[0], &t.Elem.Fields[1]
	s := e.maps[t]
	if s == nil || s.keys.Len() < count {
		s = &entries{keys: newSlice(key.Type, 2*count), values: newSlice(element.Type, 2*count)}
		if e.maps == nil {
			e.maps = map[*Type]*entries{}
		}
		e.maps[t] = s
	}
	s.order = s.order[:0]
	for iterator := source.MapRange(); iterator.Next(); {
		s.keys.Index(len(s.order)).SetIterKey(iterator)
		s.values.Index(len(s.order)).SetIterValue(iterator)
		s.order = append(s.order, len(s.order))
	}
	slices.SortFunc(s.order, func(a, b int) int { return compare(s.keys.Index(a), s.keys.Index(b)) })
	at = e.putList(at, count, t.Elem.Size, t.Elem.Align)
	for _, i := range s.order {
		e.put(at+key.Offset, key.Type, s.keys.Index(i).Addr().UnsafePointer())
		e.put(at+element.Offset, element.Type, s.values.Index(i).Addr().UnsafePointer())
		at += t.Elem.Size
	}
}

func newSlice(elem *Type, n int) reflect.Value {
	return reflect.MakeSlice(reflect.SliceOf(elem.goType), n, n)
}

func compare(a, b reflect.Value) (order int) {
	switch kind := a.Kind(); {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case kind == reflect.String:
		return cmp.Compare(a.String(), b.String())
	case kind == reflect.Bool && a.Bool() && !b.Bool():
		return 1
	case kind == reflect.Bool && !a.Bool() && b.Bool():
		return -1
	case kind == reflect.Array:
		for i := 0; order == 0 && i < a.Len(); i++ {
			order = compare(a.Index(i), b.Index(i))
		}
	case kind == reflect.Struct:
		for i := 0; order == 0 && i < a.NumField(); i++ {
			order = compare(a.Field(i), b.Field(i))
		}
	}
	return order
}

// copyTo copies what was written to where the engine will read it.
func (e *Encoder) copyTo(start unsafe.Pointer) {
	out := unsafe.Slice((*byte)(start), len(e.bytes))
	copy(out, e.bytes)
	for _, at := range e.addresses {
		binary.LittleEndian.PutUint64(out[at:], binary.LittleEndian.Uint64(out[at:])+uint64(uintptr(start)))
	}
}
