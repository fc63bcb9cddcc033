package engine

import (
	"reflect"
	"unsafe"

	"github.com/tickwire/tickwire/internal/boundary"
)

// This file turns typed functions into a class's methods. T is the object's type, P a struct of
// the parameters, and R the result. A binding takes each method's doc comment from the Go method
// of the same name.

// class is a class while its methods are added.
type class struct {
	*boundary.Class
	types *boundary.Types
}

func (l *Library) addClass(name string, free func(*boundary.Object), goTypes ...string) class {
	c := &boundary.Class{Name: name, Free: free, GoTypes: goTypes}
	l.core.Classes = append(l.core.Classes, c)
	return class{c, &l.core.Types}
}

// none is the parameters or the result of a method that has none.
type none struct{}

func (c class) layoutOf(t reflect.Type) *boundary.Type {
	if t == reflect.TypeFor[none]() {
		return nil
	}
	return c.types.Of(t)
}

func (c class) add(name string, role boundary.Role, in, out reflect.Type, run func(*boundary.Call) error) *boundary.Method {
	m := &boundary.Method{Name: name, Role: role, In: c.layoutOf(in), Out: c.layoutOf(out), Run: run}
	c.Methods = append(c.Methods, m)
	return m
}

// give returns a result through the object's scratch, so that it need not be allocated.
func give[R any](call *boundary.Call, t *boundary.Type, result R) error {
	scratch := call.Scratch(t)
	*(*R)(scratch) = result
	call.Return(scratch)
	return nil
}

func constructor[T, P any](c class, name string, open func(*P) (T, error)) {
	c.add(name, boundary.Constructor, reflect.TypeFor[P](), reflect.TypeFor[uint32](), func(call *boundary.Call) (err error) {
		call.Value, err = open((*P)(call.In))
		return err
	})
}

func property[T, R any](c class, name string, get func(T) R) *boundary.Method {
	var m *boundary.Method
	m = c.add(name, boundary.Property, reflect.TypeFor[none](), reflect.TypeFor[R](), func(call *boundary.Call) error {
		return give(call, m.Out, get(call.Value.(T)))
	})
	return m
}

func action[T, P any](c class, name string, do func(T, *P) error) *boundary.Method {
	return c.add(name, "", reflect.TypeFor[P](), reflect.TypeFor[none](), func(call *boundary.Call) error {
		return do(call.Value.(T), (*P)(call.In))
	})
}

func query[T, P, R any](c class, name string, ask func(T, *P) (R, error)) {
	var m *boundary.Method
	m = c.add(name, "", reflect.TypeFor[P](), reflect.TypeFor[R](), func(call *boundary.Call) error {
		result, err := ask(call.Value.(T), (*P)(call.In))
		if err != nil {
			return err
		}
		return give(call, m.Out, result)
	})
}

// update adds the method that returns the events, which are laid out by package boundary.
func update[T, P any](c class, do func(T, *P) error) {
	m := action(c, "Update", do)
	m.Role = boundary.Update
	m.Out = c.types.ListOf(nil)
}

// event adds an event whose value is an R. attach must have the object call queue for each.
func event[T, R any](c class, name string, attach func(object T, queue func(R))) *boundary.Event {
	e := &boundary.Event{Name: name, Value: c.layoutOf(reflect.TypeFor[R]())}
	e.Attach = func(o *boundary.Object, e *boundary.Event) {
		scratch := new(R)
		attach(o.Value.(T), func(value R) {
			*scratch = value
			o.Queue(e, 0, unsafe.Pointer(scratch), nil)
		})
	}
	c.Events = append(c.Events, e)
	return e
}
