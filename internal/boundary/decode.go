package boundary

import (
	"encoding"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"time"
	"unsafe"
)

// maxListBytes is far above any message, and stops a count that was never set.
const maxListBytes = 64 << 20

var errBadAddress = errors.New("a string or list has a count but no address, or reaches outside the argument")

// decoder reads an engine's flat value.
type decoder struct {
	// Addresses count from start, unless size is 0: then they are C's own pointers.
	start unsafe.Pointer
	size  uintptr
}

// follow returns the bytes at the address that flat starts with.
func (d decoder) follow(flat []byte, size uint64) ([]byte, error) {
	address := binary.LittleEndian.Uint64(flat)
	switch {
	case size == 0:
		return nil, nil
	case address == 0 || d.size != 0 && (address > uint64(d.size) || size > uint64(d.size)-address):
		return nil, errBadAddress
	case d.size == 0:
		return unsafe.Slice(*(**byte)(unsafe.Pointer(&flat[0])), size), nil
	}
	return unsafe.Slice((*byte)(unsafe.Add(d.start, address)), size), nil
}

func (d decoder) list(flat []byte, elemSize int) (elements []byte, count int, err error) {
	n := binary.LittleEndian.Uint64(flat[addressSize:])
	if n > uint64(maxListBytes/elemSize) {
		return nil, 0, fmt.Errorf("a string or list has a count of %d, and may take %d bytes", n, maxListBytes)
	}
	elements, err = d.follow(flat, n*uint64(elemSize))
	return elements, len(elements) / elemSize, err
}

// get fills in a zero Go value. It keeps nothing of flat.
func (d decoder) get(flat []byte, t *Type, value unsafe.Pointer) error {
	switch t.Kind {
	case Struct:
		for i := range t.Fields {
			f := &t.Fields[i]
			if err := d.get(flat[f.Offset:], f.Type, unsafe.Add(value, f.goOffset)); err != nil {
				return fmt.Errorf("%s: %w", f.Name, err)
			}
		}
	case Array:
		return d.getElements(flat, t.Elem, value, t.Len)
	case List:
		elements, count, err := d.list(flat, t.Elem.Size)
		if count == 0 {
			return err
		}
		slice := reflect.NewAt(t.goType, value).Elem()
		slice.Grow(count)
		slice.SetLen(count)
		return d.getElements(elements, t.Elem, slice.UnsafePointer(), count)
	case Map:
		return d.getMap(flat, t, value)
	case String:
		text, _, err := d.list(flat, 1)
		if t.text && len(text) > 0 {
			return reflect.NewAt(t.goType, value).Interface().(encoding.TextUnmarshaler).UnmarshalText(text)
		} else if !t.text {
			*(*string)(value) = string(text)
		}
		return err
	case Optional:
		if binary.LittleEndian.Uint64(flat) == 0 {
			return nil
		}
		inner, err := d.follow(flat, uint64(t.Elem.Size))
		if err != nil {
			return err
		}
		*(*unsafe.Pointer)(value) = t.Elem.New()
		return d.get(inner, t.Elem, *(*unsafe.Pointer)(value))
	case Bool:
		*(*bool)(value) = flat[0] != 0
	case Fixed:
		number := math.Float64frombits(binary.LittleEndian.Uint64(flat))
		if !(math.Abs(number) < 1<<31) {
			return fmt.Errorf("%v does not fit a fixed.Num", number)
		}
		*(*int64)(value) = int64(math.Round(number * fixedOne))
	case Time:
		if ms := binary.LittleEndian.Uint64(flat); ms != 0 {
			*(*time.Time)(value) = time.UnixMilli(int64(ms))
		}
	case Error: // only Go makes these
	default:
		copy(unsafe.Slice((*byte)(value), t.Size), flat)
	}
	return nil
}

func (d decoder) getElements(flat []byte, t *Type, first unsafe.Pointer, count int) error {
	for i := range count {
		if err := d.get(flat[i*t.Size:], t, unsafe.Add(first, uintptr(i)*t.goType.Size())); err != nil {
			return err
		}
	}
	return nil
}

func (d decoder) getMap(flat []byte, t *Type, value unsafe.Pointer) error {
	entries, count, err := d.list(flat, t.Elem.Size)
	if count == 0 {
		return err
	}
	result := reflect.MakeMapWithSize(t.goType, count)
	for i := range count {
		var pair [2]reflect.Value
		for j, f := range t.Elem.Fields {
			pair[j] = reflect.New(f.Type.goType).Elem()
			if err := d.get(entries[i*t.Elem.Size+f.Offset:], f.Type, pair[j].Addr().UnsafePointer()); err != nil {
				return err
			}
		}
		result.SetMapIndex(pair[0], pair[1])
	}
	reflect.NewAt(t.goType, value).Elem().Set(result)
	return nil
}

// New returns a zero value of the Go type.
func (t *Type) New() unsafe.Pointer { return reflect.New(t.goType).UnsafePointer() }
