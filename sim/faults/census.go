package faults

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"unsafe"
)

// census counts the elements of every slice and map that the library holds for a room, a
// client or a session. It finds them by reflection, so a new queue needs no new check.
type census struct {
	// entities is the most that have lived within the truth's memory.
	entities int
	shapes   map[reflect.Type]*shape
	visited  map[target]bool
	err      error
}

type target struct {
	at  unsafe.Pointer
	typ reflect.Type
}

// shape lists the fields of one of the library's structs that can hold more.
type shape struct {
	fields []int
	names  []string
}

// bound is the most elements in one slice or map: so many, and more for each entity.
type bound struct{ fixed, perEntity int }

var (
	// usualBound is for every slice and map that is not listed below, unless it is of bytes.
	usualBound = bound{1024, 4}
	// mostBytes leaves room for a rollback state of the largest size.
	mostBytes = 9 << 20

	bounds = map[string]bound{
		// These have limits of their own.
		"inbox.Queue.packets":              {2048, 0},
		"inbox.Queue.free":                 {2049, 0},
		"snapshot.track.samples":           {170, 0},
		"client.Client.calls":              {256, 0},
		"client.effectQueue.waiting":       {1 << 15, 0},
		"client.effectMatcher.predictions": {1 << 14, 0},
		"rollback.timeline.history":        {128, 0},
		// These have one element for each entity that is there, or lately was.
		"snapshot.Receiver.tracks": {0, 1},
		"snapshot.Viewer.links":    {0, 1},
		"snapshot.World.entities":  {0, 1},
		// These hold what is in flight, through an outage and for all of a room's clients.
		"link.history.packets": linkBound, "link.history.spans": linkBound, "link.history.fates": linkBound,
		"link.sendQueue.chunks": linkBound, "link.assembly.slots": linkBound,
		"snapshot.ring.Queue": {1 << 12, 256},
		"snapshot.pool.free":  {1 << 12, 256},
		// This has each of an entity's cells for each tick of the history.
		"snapshot.past.words": {1 << 16, 0},
		// These are the coder's odds, whose size follows from the game's types.
		"snapshot.Receiver.working": modelBound, "snapshot.World.working": modelBound,
		"snapshot.coder.model": modelBound, "snapshot.savedModel.model": modelBound,
		"snapshot.seeds.model": modelBound, "snapshot.seeds.pending": modelBound,
	}
	linkBound  = bound{1 << 14, 0}
	modelBound = bound{1 << 20, 0}
)

const module = "github.com/tickwire/tickwire"

func (c *census) take(root any) error {
	if c.shapes == nil {
		c.shapes, c.visited = map[reflect.Type]*shape{}, map[target]bool{}
	}
	clear(c.visited)
	c.err = nil
	c.walk(reflect.ValueOf(root), "")
	return c.err
}

func (c *census) walk(v reflect.Value, name string) {
	switch v.Kind() {
	case reflect.Interface:
		c.walk(v.Elem(), name)
	case reflect.Pointer:
		if key := (target{v.UnsafePointer(), v.Type()}); !v.IsNil() && !c.visited[key] {
			c.visited[key] = true
			c.walk(v.Elem(), name)
		}
	case reflect.Struct:
		s := c.shapeOf(v.Type())
		for i, field := range s.fields {
			c.walk(v.Field(field), cmp.Or(s.names[i], name))
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice {
			c.count(name, v.Len(), v.Type().Elem().Size() == 1)
		}
		if c.canHold(v.Type().Elem()) {
			for i := range v.Len() {
				c.walk(v.Index(i), name)
			}
		}
	case reflect.Map:
		if c.count(name, v.Len(), false); c.canHold(v.Type().Elem()) {
			for entry := v.MapRange(); entry.Next(); {
				c.walk(entry.Value(), name)
			}
		}
	}
}

func (c *census) count(name string, n int, bytes bool) {
	b, listed := bounds[name]
	if bytes {
		b = bound{mostBytes, 0}
	} else if !listed {
		b = usualBound
	}
	if most := b.fixed + b.perEntity*c.entities; n > most && c.err == nil {
		c.err = fmt.Errorf("%s holds %d, and its bound is %d", name, n, most)
	}
}

func (c *census) canHold(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Interface, reflect.Slice, reflect.Map:
		return true
	case reflect.Pointer, reflect.Array:
		return c.canHold(t.Elem())
	case reflect.Struct:
		s := c.shapeOf(t)
		return s.fields != nil
	}
	return false
}

func (c *census) shapeOf(t reflect.Type) *shape {
	if s := c.shapes[t]; s != nil {
		return s
	}
	// While it is being worked out, a type that refers to itself counts as able to hold more.
	s := &shape{fields: []int{}}
	c.shapes[t] = s
	var fields []int
	if owner, _, _ := strings.Cut(t.String(), "["); counted(t.PkgPath()) {
		for i := range t.NumField() {
			if f := t.Field(i); c.canHold(f.Type) {
				name := owner + "." + f.Name
				if t.PkgPath() == module+"/internal/ring" {
					name = "" // it goes by the field that holds it
				}
				fields, s.names = append(fields, i), append(s.names, name)
			}
		}
	}
	s.fields = fields
	return s
}

// counted reports whether a package is part of the library, and not of the simulation or
// of the game. Schemas never change, and an empty path is a struct with no name.
func counted(path string) bool {
	rest, own := strings.CutPrefix(path, module)
	return path == "" || own && (rest == "" || rest == "/rollback" || rest == "/bridge" || rest == "/predict" ||
		rest == "/guard" || rest == "/replay" || strings.HasPrefix(rest, "/internal/") && rest != "/internal/schema")
}
