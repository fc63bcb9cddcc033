// Package flat turns a value with no pointers into bytes and back, close to the
// speed of a copy. The bytes are the same on every processor: little-endian, with
// no padding, int and uint as 64 bits, and every NaN alike. Unlike wire, it takes
// in unexported fields and ignores tags, because a saved state must be whole.
package flat

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

// run is a stretch of neighbouring scalars that are coded alike.
type run struct {
	offset, count int
	size          int          // of one scalar, in memory
	kind          reflect.Kind // Bool, Float32, Float64, Int or Uint; Uint8 for sized integers
}

func (r run) codedSize() int {
	if r.kind == reflect.Int || r.kind == reflect.Uint {
		return 8
	}
	return r.size
}

// Layout codes values of one type. Each v given to it must be a pointer to that type.
type Layout struct {
	typ  reflect.Type
	runs []run
	size int
}

// FieldError names the field that keeps a type from being flat.
type FieldError struct {
	Path string
	Type reflect.Type
}

// Error names the field and its kind.
func (e *FieldError) Error() string {
	kind := e.Type.Kind().String()
	if e.Type.Kind() == reflect.Pointer {
		kind = "pointer"
	}
	return fmt.Sprintf("%s has type %s (%s)", e.Path, e.Type, kind)
}

var littleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

// Of returns the layout of t, or a *FieldError.
func Of(t reflect.Type) (*Layout, error) {
	runs, err := runsOf(t, t.Name())
	if err != nil {
		return nil, err
	}
	l := &Layout{typ: t, runs: runs}
	for _, r := range runs {
		l.size += r.count * r.codedSize()
	}
	return l, nil
}

func runsOf(t reflect.Type, path string) (runs []run, err error) {
	size := int(t.Size())
	switch t.Kind() {
	case reflect.Bool, reflect.Float32, reflect.Float64, reflect.Int, reflect.Uint:
		return []run{{count: 1, size: size, kind: t.Kind()}}, nil
	case reflect.Complex64:
		return []run{{count: 2, size: 4, kind: reflect.Float32}}, nil
	case reflect.Complex128:
		return []run{{count: 2, size: 8, kind: reflect.Float64}}, nil
	case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64,
		reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		if littleEndian {
			return []run{{count: size, size: 1, kind: reflect.Uint8}}, nil
		}
		return []run{{count: 1, size: size, kind: reflect.Uint8}}, nil
	case reflect.Array:
		element, err := runsOf(t.Elem(), path+"[]")
		for i := range t.Len() {
			runs = extend(runs, element, i*int(t.Elem().Size()))
		}
		return runs, err
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Name == "_" {
				continue
			}
			inner, err := runsOf(field.Type, path+"."+field.Name)
			if err != nil {
				return nil, err
			}
			runs = extend(runs, inner, int(field.Offset))
		}
		return runs, nil
	}
	return nil, &FieldError{path, t}
}

func extend(runs, more []run, offset int) []run {
	for _, r := range more {
		r.offset += offset
		if n := len(runs) - 1; n >= 0 && runs[n].kind == r.kind && runs[n].size == r.size &&
			runs[n].offset+runs[n].count*r.size == r.offset {
			runs[n].count += r.count
		} else {
			runs = append(runs, r)
		}
	}
	return runs
}

// Size is the length of every encoding.
func (l *Layout) Size() int { return l.size }

// memory is safe to read and write as bytes because Of found no pointer in the type.
func (l *Layout) memory(v any) []byte {
	return unsafe.Slice((*byte)(reflect.ValueOf(v).UnsafePointer()), l.typ.Size())
}

// Append appends the encoding of v.
func (l *Layout) Append(dst []byte, v any) []byte {
	dst = slices.Grow(dst, l.size)
	all := l.memory(v)
	for _, r := range l.runs {
		from := all[r.offset:][:r.count*r.size]
		if r.size == 1 {
			dst = append(dst, from...)
			continue
		}
		for ; len(from) > 0; from = from[r.size:] {
			switch bits := r.canonical(load(from[:r.size])); r.codedSize() {
			case 2:
				dst = binary.LittleEndian.AppendUint16(dst, uint16(bits))
			case 4:
				dst = binary.LittleEndian.AppendUint32(dst, uint32(bits))
			default:
				dst = binary.LittleEndian.AppendUint64(dst, bits)
			}
		}
	}
	return dst
}

func (r run) canonical(bits uint64) uint64 {
	switch {
	case r.kind == reflect.Float32 && bits&^(1<<31) > 0x7F800000:
		return 0x7FC00000
	case r.kind == reflect.Float64 && bits&^(1<<63) > 0x7FF0000000000000:
		return 0x7FF8000000000000
	case r.kind == reflect.Int && r.size == 4:
		return uint64(int32(bits))
	}
	return bits
}

// Decode sets v from an encoding. It changes nothing if the length is wrong.
func (l *Layout) Decode(v any, src []byte) error {
	if len(src) != l.size {
		return fmt.Errorf("a saved %v has %d bytes, not %d", l.typ, l.size, len(src))
	}
	all := l.memory(v)
	for _, r := range l.runs {
		to := all[r.offset:][:r.count*r.size]
		switch {
		case r.kind == reflect.Bool:
			for i := range to {
				to[i] = min(src[i], 1)
			}
		case r.size == 1:
			copy(to, src)
		default:
			for i := range r.count {
				scalar := to[i*r.size:][:r.size]
				if copy(scalar, src[i*r.codedSize():]); !littleEndian {
					slices.Reverse(scalar)
				}
			}
		}
		src = src[r.count*r.codedSize():]
	}
	return nil
}

func load(scalar []byte) uint64 {
	switch len(scalar) {
	case 2:
		return uint64(binary.NativeEndian.Uint16(scalar))
	case 4:
		return uint64(binary.NativeEndian.Uint32(scalar))
	}
	return binary.NativeEndian.Uint64(scalar)
}
