package proto

import (
	"encoding/binary"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire/internal/cursor"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/report"
)

// This file has the debugger's messages, which docs/protocol/debug.md describes.

// ClipFields returns as much of a correction's fields as a claim may hold.
func ClipFields(fields []schema.Difference) []schema.Difference {
	fields = slices.Clone(fields[:min(len(fields), maxClaimFields)])
	for i, f := range fields {
		fields[i] = schema.Difference{Path: ClipText(f.Path, MaxNameBytes), A: ClipText(f.A, MaxValueBytes), B: ClipText(f.B, MaxValueBytes)}
	}
	return fields
}

// A debug message is MessageDebug, one of these, and then the value named.
const (
	OpLayout   = iota // room to tool: string
	OpReport          // room to tool: package debug's report
	OpWatch           // tool to room: package debug's query
	OpControl         // tool to room: debug.Control
	OpAsk             // room to client: nothing
	OpAskDrawn        // room to client: DrawnQuestion
	OpClaims          // client to room: ClaimsMessage
)

// ReportInterval is how often a watched room reports, and its clients send their claims.
const ReportInterval = 250 * time.Millisecond

// These bound one message of claims, and one question.
const (
	MaxClaimBytes       = 2 << 10
	MaxClaimCorrections = 4
	MaxClaimAnswers     = 4
	MaxValueBytes       = 48
	MaxShotTargets      = 12
	maxClaimFields      = 12
)

// DrawnQuestion asks a client where it drew some entities as it made a tick's input.
type DrawnQuestion struct {
	Tick uint64
	// Type is the wire id of the entities' type.
	Type int
	IDs  []ID
}

// ClaimsMessage is what a client tells a watched room of itself.
type ClaimsMessage struct {
	Figures     report.ClientClaims
	Corrections []report.Correction
	// Omitted counts the corrections that did not fit.
	Omitted uint32
	Drawn   []DrawnAnswer
}

// DrawnAnswer answers a DrawnQuestion.
type DrawnAnswer struct {
	Tick      uint64
	Type      int
	Positions []Placed
}

// Placed is where an entity was drawn.
type Placed struct {
	ID ID
	At [3]float64
}

// AppendDebug appends a debug message's body.
func AppendDebug[T any](b []byte, op byte, value *T) []byte {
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

// ParseDebug takes memory in proportion to the body's length. It yields only valid
// UTF-8 and finite numbers.
func ParseDebug[T any](body []byte) (value T, ok bool) {
	in := cursor.Cursor{Rest: body}
	readValue(&in, reflect.ValueOf(&value).Elem())
	return value, !in.Failed && len(in.Rest) == 0
}

func readValue(r *cursor.Cursor, v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(r.Uint(1) != 0)
	case reflect.Float64:
		if f := math.Float64frombits(r.Uint(8)); !math.IsNaN(f) && !math.IsInf(f, 0) {
			v.SetFloat(f)
		}
	case reflect.String:
		v.SetString(readText(r))
	case reflect.Struct:
		for i := range v.NumField() {
			readValue(r, v.Field(i))
		}
	case reflect.Array:
		for i := range v.Len() {
			readValue(r, v.Index(i))
		}
	case reflect.Slice:
		for i, n := 0, readLength(r); i < n && !r.Failed; i++ {
			v.Grow(1)
			v.SetLen(i + 1)
			readValue(r, v.Index(i))
		}
	case reflect.Map:
		counts := map[string]int{}
		for n := readLength(r); n > 0 && !r.Failed; n-- {
			name := readText(r)
			counts[name] = int(readVarint(r, math.MaxInt32))
		}
		v.Set(reflect.ValueOf(counts))
	default:
		if v.CanInt() {
			v.SetInt(r.Varint())
		} else {
			v.SetUint(r.Uvarint())
		}
	}
}

// readLength reads a count of things that take a byte or more each.
func readLength(r *cursor.Cursor) int { return int(r.UvarintUpTo(uint64(len(r.Rest)))) }

func readText(r *cursor.Cursor) string {
	return strings.ToValidUTF8(string(r.Bytes(r.Uvarint())), "\ufffd")
}
