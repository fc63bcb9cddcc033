package schema

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// wholeValue is the path of a value that is not a struct or an array.
const wholeValue = "Value"

// compiler walks a type once, flattening it into layouts.
type compiler struct {
	inCode       map[string][]string // tags set with Tag, by path
	found        map[string]bool
	within       []reflect.Type // the slices and maps being walked
	limit        int
	finite       bool
	keepsEntries bool
	// These are for Adapted.
	others      map[string]counterparts
	addedParent string
}

// node is a place in the type being walked.
type node struct {
	typ    reflect.Type
	offset uintptr
	path   string // in the schema, from the start of the innermost slice element
	goPath string // in Go's names, from the root
	anyOf  string // goPath with its indexes left out
	tag    string
	hidden bool // unexported, with no tag in its struct
	group  Group
}

func (n node) child(t reflect.Type, offset uintptr, name, anyName string) node {
	return node{
		typ: t, offset: n.offset + offset, group: n.group,
		path: joinPath(n.path, name), goPath: joinPath(n.goPath, name), anyOf: joinPath(n.anyOf, anyName),
	}
}

func joinPath(parent, name string) string {
	if parent == "" || name[0] == '[' {
		return parent + name
	}
	return parent + "." + name
}

// fieldError names the field that an error is about.
type fieldError struct {
	path string
	err  error
}

func (e *fieldError) Error() string { return "field " + e.path + ": " + e.err.Error() }
func (e *fieldError) Unwrap() error { return e.err }

// Compile reads the tags of t. An error names the field at fault.
func Compile(t reflect.Type, opts ...Option) (*Layout, error) {
	l, err := compileType(t, opts)
	if err != nil {
		return nil, fmt.Errorf("wire: %v: %w", t, err)
	}
	l.options = opts
	l.spares.New = func() any { return l.New() }
	return l, nil
}

func compileType(t reflect.Type, opts []Option) (*Layout, error) {
	c := &compiler{inCode: map[string][]string{}, found: map[string]bool{}, limit: NoMax}
	for _, opt := range opts {
		opt(c)
	}
	l, err := c.layout(node{typ: t}, tags{})
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(c.inCode)) {
		if !c.found[path] {
			return nil, fmt.Errorf("Tag(%q) names no field; a path uses Go's names, such as Pos.X or Items[].Count", path)
		}
	}
	return l, nil
}

func (c *compiler) layout(n node, outer tags) (*Layout, error) {
	l := &Layout{typ: n.typ, size: n.typ.Size(), goPath: n.goPath, pointers: appendPointers(nil, n.typ, 0)}
	if err := c.walk(l, n, outer); err != nil {
		return nil, err
	}
	if c.addedParent != "" && len(c.within) == 0 {
		if err := c.addParent(l); err != nil {
			return nil, err
		}
	}
	if err := l.checkDefaults(); err != nil {
		return nil, err
	}
	l.adapt(c.others[n.goPath])
	if err := l.finish(len(c.within) > 0); err != nil {
		return nil, err
	}
	l.refusesInfinity(c.finite)
	return l, nil
}

// walk adds n to l, under the tags of what contains it.
func (c *compiler) walk(l *Layout, n node, outer tags) (err error) {
	defer func() {
		if _, named := errors.AsType[*fieldError](err); err != nil && !named && n.goPath != "" {
			err = &fieldError{n.goPath, err}
		}
	}()
	own, err := parseTag(n.tag)
	if err != nil {
		return err
	}
	for _, path := range slices.Compact([]string{n.anyOf, n.goPath}) {
		for _, tag := range c.inCode[path] {
			added, err := parseTag(tag)
			if err != nil {
				return err
			}
			own, c.found[path], n.hidden = added.over(own), true, false
		}
	}
	switch {
	case own.has("-"):
		l.skipped = append(l.skipped, typedPlace{n.offset, n.typ})
		return nil
	case n.hidden:
		return errors.New("it is unexported; export it, or tag it `wire:\"\"` to send it or `wire:\"-\"` to leave it out (wire.Tag does so for another package's type)")
	case len(l.cells)+len(l.blobs) >= MaxFields:
		return fmt.Errorf("the type has over %d fields; use a slice for so large an array", MaxFields)
	}
	if name := own.use("name"); name != nil {
		n.path = n.path[:strings.LastIndexByte(n.path, '.')+1] + name.text
	}
	if len(n.path) > maxPath {
		return fmt.Errorf("its path is over %d bytes long", maxPath)
	}
	t := own.over(outer)
	if own["name"] != nil {
		t = t.without("name")
	}
	firstCell, firstBlob := len(l.cells), len(l.blobs)
	if err := c.add(l, n, t); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if !own[name].used {
			return fmt.Errorf("tag %s has no effect on %v; remove it%s", name, n.typ, tagHints[name])
		}
	}
	return l.addMethods(n, run{firstCell, len(l.cells)}, run{firstBlob, len(l.blobs)})
}

var tagHints = map[string]string{
	"axis": ", or add angle",
	"quat": ", or use a struct or array of 4 floats",
	"unit": ", or use a struct or array of 2 or 3 floats",
	"max":  ", or use range for a number",
}

func (c *compiler) add(l *Layout, n node, t tags) error {
	if custom, err := newCustom(n.typ); err != nil {
		return err
	} else if custom != nil {
		l.addBlob(n, t, CustomBlob, c.limit).custom = custom
		return nil
	}
	if n.group == Alone && (t["quat"] != nil || t["unit"] != nil) {
		switch floats := countFloats(n.typ); {
		case floats == 4 && t.has("quat"):
			n.group = Quaternion
		case floats == 3 && t.has("unit"):
			n.group = Unit3
		case floats == 2 && t.has("unit"):
			n.group = Unit2
		}
		if before := len(l.cells); n.group != Alone {
			err := c.add(l, n, t)
			if err == nil && (len(l.cells)-before != n.group.Size()) {
				err = errors.New("every component of a quat or unit must be sent")
			}
			return err
		}
	}
	switch n.typ.Kind() {
	case reflect.Struct:
		return c.addStruct(l, n, t)
	case reflect.Array:
		element := n.typ.Elem()
		for i := range n.typ.Len() {
			if err := c.walk(l, n.child(element, uintptr(i)*element.Size(), "["+strconv.Itoa(i)+"]", "[]"), t); err != nil {
				return err
			}
		}
		return nil
	case reflect.String:
		l.addBlob(n, t, StringBlob, c.limit)
		return nil
	case reflect.Slice, reflect.Map:
		return c.addCollection(l, n, t)
	}
	return l.addCell(n, t)
}

func (c *compiler) addStruct(l *Layout, n node, t tags) error {
	for f := range n.typ.Fields() {
		if f.Name == "_" {
			continue
		}
		child := n.child(f.Type, f.Offset, f.Name, f.Name)
		var tagged bool
		if child.tag, tagged = f.Tag.Lookup("wire"); !tagged && strings.Contains(" "+string(f.Tag), " wire:") {
			return &fieldError{child.goPath, errors.New("its tag is malformed; write it as `wire:\"...\"`")}
		}
		child.hidden = !f.IsExported() && !tagged && (!f.Anonymous || f.Type.Kind() != reflect.Struct)
		if err := c.walk(l, child, t); err != nil {
			return err
		}
	}
	return nil
}

// countFloats returns the number of floats in t, or -1 if it holds anything
// else or more than a quaternion's worth.
func countFloats(t reflect.Type) (n int) {
	switch t.Kind() {
	case reflect.Float32, reflect.Float64:
		return 1
	case reflect.Array:
		n = min(t.Len(), 5) * countFloats(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if f.Name == "_" || f.Tag.Get("wire") == "-" {
				continue
			}
			inner := countFloats(f.Type)
			if inner < 0 {
				return -1
			}
			n += inner
		}
	}
	if n < 1 || n > 4 {
		return -1
	}
	return n
}
