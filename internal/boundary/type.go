// Package boundary is the flat interface between a game's Go library and an engine in another
// language. An engine calls numbered methods on numbered handles, and values cross as C structs.
// The package knows no game: package engine fills in the methods. docs/protocol/engines.md has
// the layouts.
package boundary

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Module is the path of the Tickwire module.
const Module = "github.com/tickwire/tickwire"

// Kind is what a Type is to an engine.
type Kind string

// The kinds that are not plain numbers. A number's kind is Go's name for it, such as "uint16".
const (
	Bool     Kind = "bool"
	Int      Kind = "int"
	Uint     Kind = "uint"
	Fixed    Kind = "fixed"    // a fixed.Num, as a float64
	Duration Kind = "duration" // in nanoseconds
	Time     Kind = "time"     // in Unix milliseconds, and 0 for the zero time
	Error    Kind = "error"    // the address of a Failure, or 0
	String   Kind = "string"
	Array    Kind = "array"
	List     Kind = "list"
	Map      Kind = "map"      // a list whose Elem has a key and a value, sorted by key
	Optional Kind = "optional" // an address, or 0
	Struct   Kind = "struct"
)

// The flat sizes of an address, and of an address with a count.
const (
	addressSize = 8
	listSize    = 16
)

// Type is the flat layout of a Go type, which is what a C compiler gives it on a 64-bit machine.
type Type struct {
	// ID tells types apart in a description, which repeats each wherever it is used.
	ID   int
	Kind Kind
	// Package and Name are Go's, or empty.
	Package, Name string
	Size, Align   int
	Len           int // of an array
	Elem          *Type
	Fields        []Field

	goType reflect.Type
	row    *Type // of an entity with this state
	plain  bool  // its memory in Go is its flat form
	text   bool  // a String by MarshalText
}

// Field is a field of a struct.
type Field struct {
	Name   string
	Offset int
	Type   *Type
	// From is the struct that declares it, as "path.Name", since an embedded one's are merged in.
	From string

	goOffset uintptr
}

// HasAddresses reports whether a value of the type goes on past its Size.
func (t *Type) HasAddresses() bool {
	switch t.Kind {
	case String, List, Map, Optional, Error:
		return true
	case Array:
		return t.Elem.HasAddresses()
	}
	return slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.HasAddresses() })
}

// Collection is a map or a slice within a value.
type Collection struct {
	*Type
	Path     string
	GoType   reflect.Type
	GoOffset uintptr
}

// Collections lists those that lie in the value itself, and not in an array or in another.
func (t *Type) Collections() (list []Collection) {
	if t.Kind == Map || t.Kind == List && t.Elem.goType != reflect.TypeFor[byte]() {
		return []Collection{{Type: t, GoType: t.goType}}
	}
	for _, f := range t.Fields {
		for _, inner := range f.Type.Collections() {
			inner.Path = strings.TrimSuffix(f.Name+"."+inner.Path, ".")
			inner.GoOffset += f.goOffset
			list = append(list, inner)
		}
	}
	return list
}

// Types works out layouts. It keeps the first error.
type Types struct {
	known  map[reflect.Type]*Type
	count  int
	within []reflect.Type
	err    error
}

// Of returns the layout of t. After an error, which names the field, it returns an empty struct.
func (ts *Types) Of(t reflect.Type) *Type { return ts.Without(t, nil) }

// Without is Of, less the fields that a declaration leaves out by other means than their tags.
// A path is as in "Items[].Count".
func (ts *Types) Without(t reflect.Type, leftOut func(path string) bool) *Type {
	flat, err := ts.compile(t, "", leftOut)
	if err == nil {
		return flat
	}
	if ts.err == nil {
		ts.err = fmt.Errorf("%v: %w", t, err)
	}
	return ts.StructOf("")
}

// Replace gives a Go type another's layout. A field whose type is replaced by nil is left out.
func (ts *Types) Replace(t reflect.Type, with *Type) {
	if ts.known == nil {
		ts.known = map[reflect.Type]*Type{}
	}
	ts.known[t] = with
}

func (ts *Types) add(t Type) *Type {
	ts.count++
	t.ID = ts.count
	return &t
}

// ListOf returns the layout of a list that has no Go type.
func (ts *Types) ListOf(elem *Type) *Type {
	return ts.add(Type{Kind: List, Size: listSize, Align: addressSize, Elem: elem})
}

// OptionalOf returns the layout of a pointer.
func (ts *Types) OptionalOf(elem *Type) *Type {
	return ts.add(Type{Kind: Optional, Size: addressSize, Align: addressSize, Elem: elem})
}

// StructOf lays out fields in order.
func (ts *Types) StructOf(name string, fields ...Field) *Type {
	t := ts.add(Type{Kind: Struct, Name: name, Align: 1, Fields: fields})
	for i := range fields {
		f := &fields[i]
		f.Offset = align(t.Size, f.Type.Align)
		t.Size = f.Offset + f.Type.Size
		t.Align = max(t.Align, f.Type.Align)
	}
	t.Size = max(align(t.Size, t.Align), 1) // C has no empty struct
	return t
}

func align(n, to int) int { return (n + to - 1) &^ (to - 1) }

func (ts *Types) compile(t reflect.Type, path string, leftOut func(string) bool) (*Type, error) {
	if flat, ok := ts.known[t]; ok {
		return flat, nil
	}
	if slices.Contains(ts.within, t) {
		return nil, cannotCross(path, t, "it contains itself")
	}
	ts.within = append(ts.within, t)
	flat, err := ts.layOut(t, path, leftOut)
	ts.within = ts.within[:len(ts.within)-1]
	if err != nil {
		return nil, err
	}
	flat.goType = t
	flat.Package = t.PkgPath()
	flat.Name = t.Name()
	ts.Replace(t, flat)
	return flat, nil
}

func cannotCross(path string, t reflect.Type, why string) error {
	if path == "" {
		return fmt.Errorf("it cannot cross to another language, as %s", why)
	}
	return fmt.Errorf("field %s is a %v, which cannot cross to another language, as %s; give it another type, or tag it `wire:\"-\"` to keep it from the engine", path, t, why)
}

func (ts *Types) layOut(t reflect.Type, path string, leftOut func(string) bool) (*Type, error) {
	word := func(kind Kind) (*Type, error) {
		return ts.add(Type{Kind: kind, Size: 8, Align: 8, plain: kind == Duration}), nil
	}
	switch own := OwnPackage(t.PkgPath()); {
	case t == reflect.TypeFor[time.Duration]():
		return word(Duration)
	case t == reflect.TypeFor[time.Time]():
		return word(Time)
	case t == reflect.TypeFor[error]():
		return word(Error)
	case own == "fixed" && t.Name() == "Num":
		return word(Fixed)
	case t.Kind() == reflect.String || own == "invite" && t.Name() != "Invitation":
		return ts.add(Type{Kind: String, Size: listSize, Align: addressSize, text: own == "invite"}), nil
	}
	switch kind := t.Kind(); {
	case kind <= reflect.Float64 && kind != reflect.Uintptr:
		return ts.add(Type{Kind: Kind(kind.String()), Size: int(t.Size()), Align: int(t.Size()), plain: true}), nil
	case kind == reflect.Struct:
		return ts.layOutStruct(t, path, leftOut)
	case kind == reflect.Array || kind == reflect.Slice || kind == reflect.Map:
		return ts.layOutCollection(t, path, leftOut)
	case kind == reflect.Pointer && t.Elem().Kind() != reflect.Pointer:
		elem, err := ts.compile(t.Elem(), path, leftOut)
		return ts.OptionalOf(elem), err
	}
	return nil, cannotCross(path, t, "it is not plain data")
}

func (ts *Types) layOutCollection(t reflect.Type, path string, leftOut func(string) bool) (*Type, error) {
	elem, err := ts.compile(t.Elem(), path+"[]", leftOut)
	switch {
	case err != nil:
		return nil, err
	case t.Kind() == reflect.Slice:
		return ts.ListOf(elem), nil
	case t.Kind() == reflect.Array && t.Len() == 0:
		return ts.StructOf(""), nil
	case t.Kind() == reflect.Array:
		return ts.add(Type{Kind: Array, Size: t.Len() * elem.Size, Align: elem.Align, Len: t.Len(), Elem: elem, plain: elem.plain}), nil
	}
	key, err := ts.compile(t.Key(), path+"[key]", nil)
	if err != nil {
		return nil, err
	}
	flat := ts.ListOf(ts.StructOf("", Field{Name: "Key", Type: key}, Field{Name: "Value", Type: elem}))
	flat.Kind = Map
	return flat, nil
}

func (ts *Types) layOutStruct(t reflect.Type, path string, leftOut func(string) bool) (*Type, error) {
	own := OwnPackage(t.PkgPath())
	var fields []Field
	whole := true
	for f := range t.Fields() {
		fieldPath := strings.TrimPrefix(path+"."+f.Name, ".")
		private := own != "" && !f.IsExported() && !f.Anonymous
		if f.Name == "_" || private || neverSent(f.Tag) || leftOut != nil && leftOut(fieldPath) {
			whole = false
			continue
		}
		flat, err := ts.compile(f.Type, fieldPath, leftOut)
		switch {
		case err != nil:
			return nil, err
		case flat == nil:
			whole = false
		case f.Anonymous && flat.Kind == Struct && promotes(t, f, flat):
			whole = whole && flat.plain
			for _, inner := range flat.Fields {
				inner.goOffset += f.Offset
				fields = append(fields, inner)
			}
		default:
			if isCounter(own, f) {
				flat = ts.add(Type{Kind: Uint, Size: 8, Align: 8, plain: true, goType: f.Type})
			}
			fields = append(fields, Field{Name: f.Name, Type: flat, From: t.PkgPath() + "." + t.Name(), goOffset: f.Offset})
		}
	}
	flat := ts.StructOf("", fields...)
	moved := func(f Field) bool { return !f.Type.plain || uintptr(f.Offset) != f.goOffset }
	flat.plain = whole && uintptr(flat.Size) == t.Size() && !slices.ContainsFunc(fields, moved)
	return flat, nil
}

func neverSent(tag reflect.StructTag) bool {
	for word := range strings.SplitSeq(tag.Get("wire"), ",") {
		if word = strings.TrimSpace(word); word == "-" || word == "server" {
			return true
		}
	}
	return false
}

// promotes reports whether every field of an embedded struct is a field of the outer one too.
func promotes(outer reflect.Type, embedded reflect.StructField, flat *Type) bool {
	return !slices.ContainsFunc(flat.Fields, func(f Field) bool {
		found, ok := outer.FieldByName(f.Name)
		return !ok || found.Index[0] != embedded.Index[0] || len(found.Index) == 1
	})
}

// isCounter picks out Tickwire's own ticks and statistics, which JavaScript gets as plain numbers.
func isCounter(own string, f reflect.StructField) bool {
	return own != "" && own != "engine" && f.Type == reflect.TypeFor[uint64]() && f.Name != "Seed"
}

// OwnPackage returns the folder of one of Tickwire's library packages, which is "." for the
// root, and "" for any other package.
func OwnPackage(path string) string {
	folder, inside := strings.CutPrefix(path+"/", Module+"/")
	switch {
	case !inside || strings.HasPrefix(folder, "examples/") || strings.Contains(folder, "testdata/") || strings.HasSuffix(path, "_test"):
		return ""
	case folder == "":
		return "."
	}
	return strings.TrimSuffix(folder, "/")
}
