package journal

import (
	"reflect"

	"github.com/tickwire/tickwire/internal/schema"
)

// Structs writes the library's own plain structs field by field, so one declaration drives both
// directions. A change to such a struct is a change of Version.
type Structs map[reflect.Type]*schema.Layout

func (s Structs) layoutOf(pointer any) (*schema.Layout, schema.Value) {
	v := reflect.ValueOf(pointer)
	if s[v.Type()] == nil {
		layout, err := schema.Compile(v.Type().Elem())
		if err != nil {
			panic(err)
		}
		s[v.Type()] = layout
	}
	return s[v.Type()], v.UnsafePointer()
}

// Write writes what a pointer points at.
func (s Structs) Write(w *schema.Writer, pointer any) {
	layout, value := s.layoutOf(pointer)
	layout.EncodeExact(w, value)
}

// Read reads that, or fails r.
func (s Structs) Read(r *schema.Reader, pointer any) {
	layout, value := s.layoutOf(pointer)
	if err := layout.DecodeExact(r, value); err != nil {
		r.Fail(err)
	}
}
