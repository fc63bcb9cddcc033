package tickwire

import (
	"encoding/binary"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
)

// This file has the debugger's messages, which docs/protocol/debug.md describes.

// A debug message is messageDebug, one of these, and then the value named.
const (
	debugLayout   = iota // room to tool: string
	debugReport          // room to tool: watchReport
	debugWatch           // tool to room: watchRequest
	debugControl         // tool to room: DebugControl
	debugAsk             // room to client: nothing
	debugAskDrawn        // room to client: drawnQuestion
	debugClaims          // client to room: claimsMessage
)

type watchRequest struct {
	Number uint32
	Stop   bool
	Query  DebugQuery
}

type watchReport struct {
	Number uint32
	Report DebugReport
}

type drawnQuestion struct {
	Tick uint64
	// Type is the wire id of the entities' type.
	Type int
	IDs  []ID
}

type claimsMessage struct {
	Figures     ClientClaims
	Corrections []Correction
	// Omitted counts the corrections that did not fit.
	Omitted uint32
	Drawn   []drawnAnswer
}

type drawnAnswer struct {
	Tick      uint64
	Type      int
	Positions []placed
}

type placed struct {
	ID ID
	At [3]float64
}

func appendDebug[T any](b []byte, op byte, value *T) []byte {
	return appendValue(append(b, op), reflect.ValueOf(value).Elem())
}

// appendValue favours small numbers, as most figures are. Package wire would give each
// its full width.
func appendValue(b []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Bool:
		if v.Bool() {
			return append(b, 1)
		}
		return append(b, 0)
	case reflect.Float64:
		return binary.LittleEndian.AppendUint64(b, math.Float64bits(v.Float()))
	case reflect.String:
		return append(binary.AppendUvarint(b, uint64(v.Len())), v.String()...)
	case reflect.Struct:
		for i := range v.NumField() {
			b = appendValue(b, v.Field(i))
		}
		return b
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice {
			b = binary.AppendUvarint(b, uint64(v.Len()))
		}
		for i := range v.Len() {
			b = appendValue(b, v.Index(i))
		}
		return b
	case reflect.Map:
		counts := v.Interface().(map[string]int)
		b = binary.AppendUvarint(b, uint64(len(counts)))
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			b = binary.AppendVarint(appendValue(b, reflect.ValueOf(name)), int64(counts[name]))
		}
		return b
	}
	if v.CanInt() {
		return binary.AppendVarint(b, v.Int())
	}
	return binary.AppendUvarint(b, v.Uint())
}

// parseDebug takes memory in proportion to the body's length. It yields only valid
// UTF-8 and finite numbers.
func parseDebug[T any](body []byte) (value T, ok bool) {
	in := byteReader{rest: body}
	in.value(reflect.ValueOf(&value).Elem())
	return value, !in.failed && len(in.rest) == 0
}

func (r *byteReader) value(v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(r.take(1)[0] != 0)
	case reflect.Float64:
		if f := math.Float64frombits(binary.LittleEndian.Uint64(r.take(8))); !math.IsNaN(f) && !math.IsInf(f, 0) {
			v.SetFloat(f)
		}
	case reflect.String:
		v.SetString(r.text())
	case reflect.Struct:
		for i := range v.NumField() {
			r.value(v.Field(i))
		}
	case reflect.Array:
		for i := range v.Len() {
			r.value(v.Index(i))
		}
	case reflect.Slice:
		for i, n := 0, r.length(); i < n && !r.failed; i++ {
			v.Grow(1)
			v.SetLen(i + 1)
			r.value(v.Index(i))
		}
	case reflect.Map:
		counts := map[string]int{}
		for n := r.length(); n > 0 && !r.failed; n-- {
			name := r.text()
			counts[name] = int(r.varint(math.MaxInt32))
		}
		v.Set(reflect.ValueOf(counts))
	default:
		if v.CanInt() {
			v.SetInt(r.varint(math.MaxInt64))
		} else {
			v.SetUint(r.uvarint())
		}
	}
}

func (r *byteReader) uvarint() uint64 {
	value, n := binary.Uvarint(r.rest)
	if r.failed = r.failed || n <= 0; r.failed {
		return 0
	}
	r.rest = r.rest[n:]
	return value
}

// length reads a count of things that take a byte or more each.
func (r *byteReader) length() int {
	n := r.uvarint()
	if r.failed = r.failed || n > uint64(len(r.rest)); r.failed {
		return 0
	}
	return int(n)
}

func (r *byteReader) text() string { return strings.ToValidUTF8(string(r.take(r.length())), "\ufffd") }

// toolLayout spells out the messages between a room and a tool, so that a tool of
// another release or language can tell what it is being sent.
func toolLayout() string {
	return layoutOf(reflect.TypeFor[struct {
		Report  watchReport
		Watch   watchRequest
		Control DebugControl
	}]())
}

func layoutOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "b"
	case reflect.Float64:
		return "f"
	case reflect.String:
		return "s"
	case reflect.Map:
		return "[{Name:s,Count:i}]"
	case reflect.Slice:
		return "[" + layoutOf(t.Elem()) + "]"
	case reflect.Array:
		return "(" + strings.Repeat(layoutOf(t.Elem()), t.Len()) + ")"
	case reflect.Struct:
		fields := make([]string, t.NumField())
		for i := range fields {
			fields[i] = t.Field(i).Name + ":" + layoutOf(t.Field(i).Type)
		}
		return "{" + strings.Join(fields, ",") + "}"
	}
	if reflect.Zero(t).CanInt() {
		return "i"
	}
	return "u"
}
