package engine

import (
	"reflect"
	"unsafe"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/boundary"
	core "github.com/tickwire/tickwire/internal/client"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// addWatches gives each map and slice of a state an event for the changes to its elements.
func (m member) addWatches() {
	types := m.class.types
	for _, c := range m.Value.Collections() {
		if _, err := m.decl.Layout.Collection(c.GoType); err != nil {
			continue // it is inside a type that encodes itself
		}
		key, element := types.Of(reflect.TypeFor[int32]()), c.Elem
		if c.Kind == boundary.Map {
			key, element = c.Elem.Fields[0].Type, c.Elem.Fields[1].Type
		}
		maybe := types.OptionalOf(element)
		change := types.StructOf("",
			boundary.Field{Name: "Entity", Type: types.Of(proto.IDType)},
			boundary.Field{Name: "Kind", Type: types.Of(reflect.TypeFor[tickwire.ChangeKind]())},
			boundary.Field{Name: "Key", Type: key},
			boundary.Field{Name: "Before", Type: maybe},
			boundary.Field{Name: "After", Type: maybe})
		m.Watches = append(m.Watches, &boundary.Event{Name: c.Path, Value: change, Lazy: true, Attach: func(o *boundary.Object, e *boundary.Event) {
			m.watch(o, e, c)
		}})
	}
}

func (m member) watch(o *boundary.Object, e *boundary.Event, c boundary.Collection) {
	_ = o.Value.(*client).core.Watch(m.decl, &core.Watch{ // addWatches has checked the type
		Type: c.GoType,
		Find: func(state proto.Value) proto.Value { return unsafe.Add(state, c.GoOffset) },
		Handle: func(id proto.ID, edit schema.Edit) {
			kind, key := tickwire.Changed, edit.Key
			if edit.Old == nil {
				kind = tickwire.Added
			} else if edit.New == nil {
				kind = tickwire.Removed
			}
			if c.Kind == boundary.List {
				key = unsafe.Pointer(new(int32(*(*int)(key))))
			}
			o.QueueFields(e, uint64(id), unsafe.Pointer(&id), unsafe.Pointer(&kind), key, unsafe.Pointer(&edit.Old), unsafe.Pointer(&edit.New))
		},
	})
}
