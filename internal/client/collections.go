package client

import (
	"reflect"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// Watch tells the game of the elements that are added to a slice or a map, changed and removed.
// It compares what is drawn with its own copy, so its edits lead to just that, whether it comes
// from a snapshot, a prediction, a correction or a write.
type Watch struct {
	// Type is the collection's. Find returns the one in a state, and Handle takes each edit.
	Type   reflect.Type
	Find   func(state proto.Value) proto.Value
	Handle func(proto.ID, schema.Edit)

	collection *schema.Collection
	told       map[proto.ID]toldCollection
}

// toldCollection is never written again, so the game may keep its elements.
type toldCollection struct {
	value  proto.Value
	digest uint64
}

// Watch starts w on the drawn state of an entity type, a single or a static.
func (c *Client) Watch(d *proto.Decl, w *Watch) error {
	collection, err := d.Layout.Collection(w.Type)
	if err != nil {
		return err
	}
	w.collection = collection
	w.told = map[proto.ID]toldCollection{}
	switch part := c.Part(d).(type) {
	case *Table:
		part.watches = append(part.watches, w)
	case *Static:
		part.watches = append(part.watches, w)
	}
	return nil
}

func (w *Watch) empty() proto.Value { return reflect.New(w.Type).UnsafePointer() }

func (w *Watch) look(id proto.ID, state proto.Value) {
	now := w.Find(state)
	digest := w.collection.Digest(now)
	was, known := w.told[id]
	if known && was.digest == digest {
		return
	}
	if !known {
		was.value = w.empty()
	}
	is := toldCollection{w.empty(), digest}
	w.collection.Copy(is.value, now)
	w.told[id] = is
	w.tell(id, was.value, is.value)
}

func (w *Watch) forget(id proto.ID) {
	if was, known := w.told[id]; known {
		delete(w.told, id)
		w.tell(id, was.value, w.empty())
	}
}

func (w *Watch) tell(id proto.ID, was, is proto.Value) {
	w.collection.Edits(was, is, func(edit schema.Edit) { w.Handle(id, edit) })
}

func (t *Table) runWatches() {
	for _, w := range t.watches {
		for id, drawn := range t.Render {
			w.look(id, drawn)
		}
	}
}

func (s *Static) runWatches(changed bool) {
	for _, w := range s.watches {
		if changed || len(w.told) == 0 {
			w.look(0, s.Value)
		}
	}
}
