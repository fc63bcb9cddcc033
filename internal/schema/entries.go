package schema

import (
	"cmp"
	"encoding/binary"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// entries is a copy of a map's keys and values, side by side in arrays. A map gives no
// address for its values and has no order, so each operation on one goes through this.
// The values share their slices and maps with the original's.
type entries struct {
	pool                 *entryPool
	of                   reflect.Value // the map
	keys, values         reflect.Value // slices, with a spare entry after the map's
	firstKey, firstValue address
	order                []ranked
	spare                int
	iter                 reflect.MapIter
}

// ranked is an entry's place in the arrays. Ranks order most keys without a look at them.
type ranked struct {
	rank uint64
	at   int
}

type entryPool struct {
	key, value *Layout
	free       sync.Pool
}

func newEntryPool(key, value *Layout) *entryPool {
	p := &entryPool{key: key, value: value}
	keys, values := reflect.SliceOf(key.typ), reflect.SliceOf(value.typ)
	p.free.New = func() any {
		return &entries{pool: p, keys: reflect.New(keys).Elem(), values: reflect.New(values).Elem()}
	}
	return p
}

// open copies the entries of the map at v, in no order. The caller closes them.
func (b *field) open(v address) *entries {
	e := b.entries.free.Get().(*entries)
	e.of = v.value(b.typ)
	e.spare = e.of.Len()
	for _, list := range [...]reflect.Value{e.keys, e.values} {
		list.Grow(e.spare + 1)
		list.SetLen(e.spare + 1)
	}
	e.firstKey, e.firstValue = address{e.keys.UnsafePointer()}, address{e.values.UnsafePointer()}
	e.iter.Reset(e.of)
	for at := 0; e.iter.Next(); at++ {
		e.keys.Index(at).SetIterKey(&e.iter)
		e.values.Index(at).SetIterValue(&e.iter)
		e.order = append(e.order, ranked{at: at})
	}
	return e
}

func (e *entries) close() {
	for _, list := range [...]reflect.Value{e.keys, e.values} {
		list.Clear()
		list.SetLen(0)
	}
	e.of, e.order = reflect.Value{}, e.order[:0]
	e.iter.Reset(e.of)
	e.pool.free.Put(e)
}

func (e *entries) key(at int) address   { return e.pool.key.at(e.firstKey, at) }
func (e *entries) value(at int) address { return e.pool.value.at(e.firstValue, at) }

// store puts a key and a value in a map.
func (e *entries) store(into reflect.Value, key, value int) {
	into.SetMapIndex(e.keys.Index(key), e.values.Index(value))
}

func (e *entries) remove(at int) { e.of.SetMapIndex(e.keys.Index(at), reflect.Value{}) }

// sorted orders the entries by key, and returns e.
func (e *entries) sorted() *entries {
	key := e.pool.key
	for i := range e.order {
		e.order[i].rank = key.rank(e.key(e.order[i].at))
	}
	slices.SortFunc(e.order, func(a, b ranked) int {
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		return key.compareKeys(e.key(a.at), e.key(b.at))
	})
	return e
}

// seek passes over the sorted entries before a key, and returns the place of that key's.
func (e *entries) seek(rest *[]ranked, key address) (at int, found bool) {
	for ; len(*rest) > 0; *rest = (*rest)[1:] {
		at = (*rest)[0].at
		if order := e.pool.key.compareKeys(e.key(at), key); order >= 0 {
			return at, order == 0
		}
	}
	return 0, false
}

// keyFits reports whether a key is within its tags. The nearest that is would be another entry's.
func (e *entries) keyFits(at int, report func(Misfit)) bool {
	key := e.pool.key
	if !key.clamps {
		return true
	}
	key.Assign(e.key(e.spare).p, e.key(at).p)
	return key.clamp(e.key(e.spare), report) == 0
}

// orderedCell returns a key's cell as a number that sorts as the cell does.
func (l *Layout) orderedCell(key address, i int) uint64 {
	v := key.load(l.slots[i])
	if c := &l.cells[i]; c.Kind == Int {
		return uint64(c.signed(v)) ^ 1<<63
	}
	return v
}

func (l *Layout) rank(key address) uint64 {
	if len(l.cells) > 0 {
		return l.orderedCell(key, 0)
	}
	var start [8]byte
	copy(start[:], *key.plus(l.fields[0].offset).text())
	return binary.BigEndian.Uint64(start[:])
}

// compareKeys goes by each number, and then by each string.
func (l *Layout) compareKeys(a, b address) int {
	for i := range l.cells {
		if order := cmp.Compare(l.orderedCell(a, i), l.orderedCell(b, i)); order != 0 {
			return order
		}
	}
	for i := range l.fields {
		offset := l.fields[i].offset
		if order := strings.Compare(*a.plus(offset).text(), *b.plus(offset).text()); order != 0 {
			return order
		}
	}
	return 0
}
