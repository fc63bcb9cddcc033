package debug

import (
	"reflect"
	"strings"

	"github.com/tickwire/tickwire/report"
)

type watchRequest struct {
	Number uint32
	Stop   bool
	Query  report.Query
}

type watchReport struct {
	Number uint32
	Report report.Debug
}

// toolLayout spells out the messages between a room and a tool, so that a tool of
// another release or language can tell what it is being sent.
func toolLayout() string {
	return layoutOf(reflect.TypeFor[struct {
		Report  watchReport
		Watch   watchRequest
		Control report.Control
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
