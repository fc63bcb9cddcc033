package store

import (
	"encoding/json"
	"slices"
)

// rows holds records that are never changed in place.
type rows[T any] map[string]*T

func (r rows[T]) where(keep func(*T) bool) (found []*T) {
	for _, record := range r {
		if keep(record) {
			found = append(found, record)
		}
	}
	return found
}

// page returns copies of the first records in an order.
func page[T any](records []*T, order func(a, b *T) int, limit int, clone func(*T) *T) []*T {
	slices.SortFunc(records, order)
	records = records[:min(limit, len(records))]
	for i, record := range records {
		records[i] = clone(record)
	}
	return records
}

// shallow suits records whose slices and maps are replaced but never edited.
func shallow[T any](record *T) *T { return new(*record) }

// deep copies through JSON, as a database would.
func deep[T any](record *T) *T {
	clone := new(T)
	data, err := json.Marshal(record)
	if err == nil {
		err = json.Unmarshal(data, clone)
	}
	if err != nil {
		panic("store: a record is not JSON: " + err.Error())
	}
	return clone
}

type table[T any] struct {
	tx    *memoryTx
	rows  *rows[T]
	clone func(*T) *T
}

func (t table[T]) Get(key string) *T {
	if record := (*t.rows)[key]; record != nil {
		return t.clone(record)
	}
	return nil
}

func (t table[T]) Put(key string, record *T) { t.replace(key, t.clone(record)) }

func (t table[T]) Delete(key string) { t.replace(key, nil) }

func (t table[T]) replace(key string, record *T) {
	old := (*t.rows)[key]
	t.tx.undo = append(t.tx.undo, func() { t.set(key, old) })
	t.set(key, record)
}

func (t table[T]) set(key string, record *T) {
	switch {
	case record == nil:
		delete(*t.rows, key)
	case *t.rows == nil:
		*t.rows = rows[T]{key: record}
	default:
		(*t.rows)[key] = record
	}
}

// matchTable keeps ended matches out of the way of each pass.
type matchTable struct{ active, ended table[Match] }

func (t matchTable) Get(id string) *Match {
	if m := t.active.Get(id); m != nil {
		return m
	}
	return t.ended.Get(id)
}

func (t matchTable) Put(id string, m *Match) {
	if m.Active() {
		t.active.Put(id, m)
		return
	}
	t.active.Delete(id)
	t.ended.Put(id, m)
}

func (t matchTable) Delete(id string) { t.active.Delete(id) }
