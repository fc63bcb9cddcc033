package rollback

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/wire"
)

const (
	maxDifferences = 16
	maxDiffSteps   = 1 << 24 // bounds the walk of a state whose pointers form cycles
	maxDiffDepth   = 64
)

// Desync says where two runs of a game parted. It is also an error.
type Desync struct {
	// Frame is the first frame whose step was found to leave different states.
	Frame uint64
	// Unchecked is how many frames just before it were not compared, and so may be the
	// cause. Only a replay has any, as it keeps four hashes a second.
	Unchecked uint64
	// Player is one who plays on the other node, or -1 for a replay or a sync test.
	Player int
	// Fields lists the first 16 differences in the states after frame Compared: A as it
	// is here, and B there. Compared is Frame, unless a side no longer held that state,
	// as in lockstep. Fields is empty if the other state could not be had.
	Fields   []wire.Difference
	Compared uint64

	recorded bool
}

// Error names the frame, each field and both its values.
func (d *Desync) Error() string {
	var text strings.Builder
	if d.Unchecked == 0 {
		fmt.Fprintf(&text, "desync at frame %d", d.Frame)
	} else {
		fmt.Fprintf(&text, "desync in frames %d to %d", d.Frame-d.Unchecked, d.Frame)
	}
	there := "on the first run"
	if d.recorded {
		there = "in the recording"
	} else if d.Player >= 0 {
		there = fmt.Sprintf("for player %d", d.Player)
	}
	if len(d.Fields) == 0 {
		return text.String() + ": the state's hash is not what it was " + there
	}
	if d.Compared != d.Frame {
		fmt.Fprintf(&text, " (compared at frame %d)", d.Compared)
	}
	separator := ":"
	for _, field := range d.Fields {
		fmt.Fprintf(&text, "%s %s is %s here and %s %s", separator, field.Path, field.A, field.B, there)
		separator = ";"
	}
	return text.String()
}

func differences(local, remote any) []wire.Difference {
	var d differ
	d.walk(reflect.ValueOf(local).Elem(), reflect.ValueOf(remote).Elem())
	return d.found
}

type differ struct {
	path  []any // field names, indexes and [key]s
	found []wire.Difference
	steps int
}

func (d *differ) enter(step any, a, b reflect.Value) {
	d.path = append(d.path, step)
	d.walk(a, b)
	d.path = d.path[:len(d.path)-1]
}

func (d *differ) walk(a, b reflect.Value) {
	if d.steps++; len(d.found) == maxDifferences || len(d.path) > maxDiffDepth || d.steps > maxDiffSteps {
		return
	}
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		if a.IsValid() || b.IsValid() {
			d.note(show(a), show(b))
		}
		return
	}
	switch a.Kind() {
	case reflect.Struct:
		for i := range a.NumField() {
			d.enter("."+a.Type().Field(i).Name, a.Field(i), b.Field(i))
		}
	case reflect.Array, reflect.Slice:
		if a.Len() != b.Len() {
			d.note(fmt.Sprint(a.Len(), " long"), fmt.Sprint(b.Len(), " long"))
		}
		for i := range min(a.Len(), b.Len()) {
			d.enter(i, a.Index(i), b.Index(i))
		}
	case reflect.Map:
		keys := map[string]reflect.Value{}
		for _, key := range append(a.MapKeys(), b.MapKeys()...) {
			keys[fmt.Sprint(key)] = key
		}
		for _, name := range slices.Sorted(maps.Keys(keys)) {
			d.enter("["+name+"]", a.MapIndex(keys[name]), b.MapIndex(keys[name]))
		}
	case reflect.Pointer, reflect.Interface:
		d.enter("", a.Elem(), b.Elem())
	case reflect.Float32, reflect.Float64:
		// 0 and -0 hash differently, and all NaNs alike.
		if x, y := a.Float(), b.Float(); math.Float64bits(x) != math.Float64bits(y) && !(math.IsNaN(x) && math.IsNaN(y)) {
			d.note(show(a), show(b))
		}
	case reflect.Func, reflect.Chan:
	default:
		if !a.Equal(b) {
			d.note(show(a), show(b))
		}
	}
}

func (d *differ) note(local, remote string) {
	var path strings.Builder
	for _, step := range d.path {
		if index, ok := step.(int); ok {
			fmt.Fprintf(&path, "[%d]", index)
		} else {
			fmt.Fprint(&path, step)
		}
	}
	name := strings.TrimPrefix(path.String(), ".")
	if name == "" {
		name = "the state"
	}
	d.found = append(d.found, wire.Difference{Path: name, A: local, B: remote})
}

func show(v reflect.Value) string {
	switch v.Kind() {
	case reflect.Invalid:
		return "missing"
	case reflect.Struct, reflect.Array, reflect.Slice, reflect.Map, reflect.Pointer, reflect.Interface:
		return "a " + v.Type().String()
	case reflect.String:
		return fmt.Sprintf("%.200q", v)
	}
	return fmt.Sprint(v)
}
