package tickwire

import "iter"

// Peek is [EntityType.Get] for reading. It returns a copy, so the server need not examine
// the entity for changes after the tick. Do not write to the copy's slices.
func (e *EntityType[T]) Peek(w World, id ID) (state T, ok bool) {
	in := w.scope()
	if in.room != nil {
		if record := e.server(in.room).byID[id]; record != nil {
			return record.value, true
		}
	} else if value := e.client(in.client).get(id); value != nil {
		return *value, true
	}
	return state, false
}

// PeekAll is [EntityType.All] for reading, as [EntityType.Peek] is for Get.
func (e *EntityType[T]) PeekAll(w World) iter.Seq2[ID, T] {
	return func(yield func(ID, T) bool) { e.peekAll(w.scope(), yield) }
}

func (e *EntityType[T]) peekAll(in scope, yield func(ID, T) bool) {
	if in.room == nil {
		e.client(in.client).all(func(id ID, value *T) bool { return yield(id, *value) })
		return
	}
	for _, record := range e.server(in.room).records {
		if record.alive && !yield(record.id, record.value) {
			return
		}
	}
}
