package tickwire

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"

	"github.com/tickwire/tickwire/internal/client"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// Sorted yields a map's entries in the order of their keys. Use it in rules and handlers:
// a plain range has another order on each run, so a client would predict wrongly and a
// recording would not verify.
//
// The loop may change the map. It is not given the entries that it adds or has deleted.
// For keys that are structs, use slices.SortedFunc(maps.Keys(m), compare).
func Sorted[M ~map[K]V, K cmp.Ordered, V any](m M) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if value, ok := m[key]; ok && !yield(key, value) {
				return
			}
		}
	}
}

// ChangeKind is what happened to an element of a map or a slice.
type ChangeKind uint8

// The kinds of [Change].
const (
	Added ChangeKind = iota
	Changed
	Removed
)

// String returns "added", "changed" or "removed".
func (k ChangeKind) String() string { return [...]string{"added", "changed", "removed"}[k] }

// Change is what happened to one element of a map or a slice. Key is a slice's index. Old is
// zero for an element that was added, and New for one that was removed. A handler may keep both.
type Change[K, V any] struct {
	Kind     ChangeKind
	Key      K
	Old, New V
}

// StateType is an [*EntityType], a [*SingleType] or a [*StaticType].
type StateType[T any] interface{ declaration(*T) *proto.Decl }

func (e *EntityType[T]) declaration(*T) *proto.Decl { return e.decl }
func (s *SingleType[T]) declaration(*T) *proto.Decl { return s.entities.decl }
func (s *StaticType[T]) declaration(*T) *proto.Decl { return s.decl }

// OnMapChange adds a handler for each entry that is added to a drawn map, changed or removed.
// field picks the map out of a state. Doing each change to a copy keeps that equal to the map
// that is drawn, through predictions and corrections. An entry with a field that blends changes
// on each frame that it moves.
//
// An entity's entries are added after its OnSpawn, and removed before its OnDespawn. The ID is
// zero for a static. It panics if M is a type that could not be in a state.
func OnMapChange[T any, M ~map[K]V, K comparable, V any](c *Client, of StateType[T], field func(*T) M, handle func(ID, Change[K, V])) {
	watch(c, of, field, handle)
}

// OnSliceChange is [OnMapChange] for a slice, or for an array if field slices it. Each index
// counts the changes before it as done. While the length stays the same, elements only change.
func OnSliceChange[T any, S ~[]V, V any](c *Client, of StateType[T], field func(*T) S, handle func(ID, Change[int, V])) {
	watch(c, of, field, handle)
}

func watch[T, C, K, V any](c *Client, of StateType[T], field func(*T) C, handle func(ID, Change[K, V])) {
	found := new(C)
	err := c.core.Watch(of.declaration(nil), &client.Watch{
		Type: reflect.TypeFor[C](),
		Find: func(state proto.Value) proto.Value {
			*found = field((*T)(state))
			return proto.Value(found)
		},
		Handle: func(id ID, edit schema.Edit) {
			change := Change[K, V]{Kind: Changed, Key: *(*K)(edit.Key)}
			change.Old, _ = load[V](edit.Old)
			change.New, _ = load[V](edit.New)
			if edit.Old == nil {
				change.Kind = Added
			} else if edit.New == nil {
				change.Kind = Removed
			}
			handle(id, change)
		},
	})
	if err != nil {
		panic(fmt.Errorf("tickwire: watching %v: %w", of.declaration(nil), err))
	}
}
