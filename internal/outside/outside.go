// Package outside records the values that reach a room from outside its simulation: the
// results of slow work, and events. They can be of any type, and must come back as they were.
//
// encoding/json alone would drop unexported fields, refuse NaN, and alter bytes that are not
// UTF-8. So a value becomes a tree of strings, lists and objects first, and the tree is JSON.
// Fields go by name, so a later build may add or reorder them.
package outside

import (
	"encoding"
	"reflect"
	"slices"
	"sync"
	"time"
)

// maxDepth stops a value that contains itself.
const maxDepth = 1000

// Handles has the types of pointer that mean something only by their identity.
type Handles map[reflect.Type]*Handle

// Handle stands in for the pointers of one such type.
type Handle struct {
	// ID names a pointer that is not nil, and Find returns the one with a name.
	ID   func(pointer any) uint64
	Find func(id uint64) any
}

// dynamicTypes are those that an interface can hold, since a playback can find them by name.
var dynamicTypes = typesOf(false, "", 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0),
	float32(0), float64(0), []byte{}, []string{}, []any{}, map[string]any{}, time.Time{}, time.Duration(0))

func typesOf(values ...any) map[string]reflect.Type {
	types := map[string]reflect.Type{}
	for _, value := range values {
		types[reflect.TypeOf(value).String()] = reflect.TypeOf(value)
	}
	return types
}

// binaryValue is a type such as time.Time, whose fields may point at things that must stay unique.
type binaryValue interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

func isBinary(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || !reflect.PointerTo(t).Implements(reflect.TypeFor[binaryValue]()) {
		return false
	}
	// The methods of an embedded type would leave the other fields out.
	return !hasField(t, func(f reflect.StructField) bool { return f.Anonymous })
}

func hasField(t reflect.Type, match func(reflect.StructField) bool) bool {
	return slices.ContainsFunc(slices.Collect(t.Fields()), match)
}

func isLock(t reflect.Type) bool { return t.PkgPath() == "sync" || t.PkgPath() == "sync/atomic" }

// holdsValue reports whether a type is a lock with data of its own, whose loss would matter.
func holdsValue(t reflect.Type) bool {
	return t.PkgPath() == "sync/atomic" || t == reflect.TypeFor[sync.Map]()
}

// isData reports whether nothing that a t can reach is a live thing, such as a connection,
// which another goroutine may be using.
func (h Handles) isData(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] || h[t] != nil || isBinary(t) {
		return true
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return false
	case reflect.Interface:
		return t == errorType || t.NumMethod() == 0
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return h.isData(t.Elem(), seen)
	case reflect.Map:
		return h.isData(t.Key(), seen) && h.isData(t.Elem(), seen)
	case reflect.Struct:
		return !isLock(t) && !hasField(t, func(f reflect.StructField) bool { return !h.isData(f.Type, seen) })
	}
	return true
}

// field returns a field of an addressable struct, for reading and writing even if it is unexported.
func field(v reflect.Value, i int) reflect.Value {
	f := v.Field(i)
	return reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Elem()
}

// IsFlat reports whether assigning a value of a type gives the same copy as Encode and Decode.
func IsFlat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return IsFlat(t.Elem())
	case reflect.Struct:
		return !isLock(t) && !isBinary(t) && !hasField(t, func(f reflect.StructField) bool {
			return f.Name == "_" || f.Tag.Get("json") == "-" || !IsFlat(f.Type)
		})
	}
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
}
