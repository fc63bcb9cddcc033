package schema

import (
	"reflect"
	"slices"
	"strconv"
)

// This file has each operation on a map. None leaves it nil, so that a rule can add to a map
// on a client just as it does on the server.

// ready returns the map at v, which it makes if that is nil.
func (b *field) ready(v address, size int) reflect.Value {
	m := v.value(b.typ)
	if m.IsNil() {
		m.Set(reflect.MakeMapWithSize(b.typ, size))
	}
	return m
}

func (b *field) encodeMap(w *Writer, v address, f form) (clamped int) {
	e := b.open(v).sorted()
	defer e.close()
	if f != exact && b.key.clamps {
		e.order = slices.DeleteFunc(e.order, func(entry ranked) bool { return !e.keyFits(entry.at, nil) })
	}
	e.order = e.order[:min(len(e.order), b.limit(f))]
	if len(e.order) < e.spare {
		clamped = 1
	}
	b.writeCount(w, len(e.order), f)
	for _, entry := range e.order {
		b.key.encode(w, e.key(entry.at), f)
		clamped += b.coded.encode(w, e.value(entry.at), f)
	}
	return clamped
}

// decodeMap reads n entries. Each goes over the old one with its key, to reuse its strings and slices.
func (b *field) decodeMap(r *Reader, v address, n int, f form) {
	m := b.ready(v, n)
	e := b.open(v).sorted()
	defer e.close()
	m.Clear()
	rest, key := e.order, e.key(e.spare)
	for ; n > 0 && r.Err() == nil; n-- {
		if len(rest) > 0 {
			b.key.Assign(key.p, e.key(rest[0].at).p)
		}
		b.key.decode(r, key, f)
		at, found := e.seek(&rest, key)
		if found {
			rest = rest[1:]
		} else {
			at = e.spare
			b.element.Zero(e.value(at).p)
		}
		b.coded.decode(r, e.value(at), f)
		e.store(m, e.spare, at)
	}
}

// extendMap reads n items of an extension. The entries that it has none for get zeros.
func (b *field) extendMap(r *Reader, v address, n int, f form) {
	e := b.open(v).sorted()
	defer e.close()
	rest, key := e.order, e.key(e.spare)
	emptyUntil := func(from []ranked, left int) {
		for _, entry := range from[:len(from)-left] {
			b.coded.empty(e.value(entry.at))
		}
	}
	for ; n > 0 && r.Err() == nil; n-- {
		before := rest
		if len(rest) > 0 {
			b.key.Assign(key.p, e.key(rest[0].at).p)
		}
		b.key.decode(r, key, f)
		at, found := e.seek(&rest, key)
		emptyUntil(before, len(rest))
		if found {
			rest = rest[1:]
		} else {
			at = e.spare
		}
		b.coded.decode(r, e.value(at), f)
	}
	emptyUntil(rest, 0)
	for _, entry := range e.order {
		e.store(e.of, entry.at, entry.at)
	}
}

func (b *field) copyMap(dst, src address) {
	e := b.open(src)
	defer e.close()
	if m := dst.value(b.typ); m.UnsafePointer() == e.of.UnsafePointer() {
		m.SetZero() // dst began as an assignment of src, and must stop sharing with it
	}
	m := b.ready(dst, len(e.order))
	m.Clear()
	for _, entry := range e.order {
		value := entry.at
		if !b.element.shallow {
			value = e.spare
			b.element.Zero(e.value(value).p)
			b.element.copy(e.value(value), e.value(entry.at))
		}
		e.store(m, entry.at, value)
	}
}

// settleMap drops the entries whose keys do not fit, and then those with the highest keys if
// there are too many. One that keeps its entries only reports those.
func (b *field) settleMap(v address, quantize bool, report func(Misfit)) (clamped int) {
	m := b.ready(v, 0)
	if b.WriteMax != 0 && m.Len() > b.WriteMax && report != nil {
		report(Misfit{Path: b.name, Problem: Overfull, Value: float64(m.Len()), Nearest: float64(b.WriteMax)})
	}
	keepsKeys, reportKey := b.keepsEntries && !quantize, report
	if keepsKeys && report != nil {
		reportKey = func(m Misfit) {
			m.Problem = KeyUnsent
			report(m)
		}
	}
	if m.Len() <= b.Max && !b.key.clamps && !b.element.clamps {
		return 0
	}
	e := b.open(v)
	defer e.close()
	if m.Len() > b.Max {
		e.sorted()
	}
	kept := 0
	for _, entry := range e.order {
		if !e.keyFits(entry.at, reportKey) && !keepsKeys {
			e.remove(entry.at)
			clamped++
			continue
		}
		kept++
		if kept > b.Max {
			e.remove(entry.at)
			continue
		}
		n := b.element.settle(e.value(entry.at), quantize, report)
		if n > 0 || quantize || b.element.holdsMap { // a nil one has been made
			e.store(m, entry.at, entry.at)
		}
		clamped += n
	}
	if kept > b.Max {
		clamped++
		if report != nil {
			report(b.misfit(kept))
		}
	}
	return clamped
}

// joinMaps visits each key of two maps in order, with its value in each or nil, until visit returns false.
func (b *field) joinMaps(first, second address, visit func(key, x, y address) bool) {
	left, right := b.open(first).sorted(), b.open(second).sorted()
	defer left.close()
	defer right.close()
	for xs, ys := left.order, right.order; len(xs)+len(ys) > 0; {
		order := len(ys) - len(xs)
		if len(xs) > 0 && len(ys) > 0 {
			order = b.key.compareKeys(left.key(xs[0].at), right.key(ys[0].at))
		}
		var key, x, y address
		if order <= 0 {
			key, x = left.key(xs[0].at), left.value(xs[0].at)
			xs = xs[1:]
		}
		if order >= 0 {
			key, y = right.key(ys[0].at), right.value(ys[0].at)
			ys = ys[1:]
		}
		if !visit(key, x, y) {
			return
		}
	}
}

func (c *comparison) mapsDiffer(f *field, a, b address, path string) (differ bool) {
	if !c.listing && a.value(f.typ).Len() != b.value(f.typ).Len() {
		return true
	}
	f.joinMaps(a, b, func(key, x, y address) bool {
		var entry string
		if c.listing {
			entry = path + "[" + f.key.format(key) + "]"
		}
		if x.p != nil && y.p != nil {
			differ = c.differ(f.element, x, y, entry) || differ
			return c.listing || !differ
		}
		differ = true
		if c.listing {
			c.found = append(c.found, Difference{"has(" + entry + ")", strconv.FormatBool(x.p != nil), strconv.FormatBool(y.p != nil)})
		}
		return c.listing
	})
	return differ
}

func (l *Layout) format(v address) string {
	var row Row
	l.pack(&row, v)
	return l.formatElement(row)
}

// mixMap lets mix change each value of the map at dst whose key the other two have as well.
func (b *field) mixMap(dst, first, second address, mix func(dst, x, y address)) {
	e := b.open(dst).sorted()
	defer e.close()
	rest := e.order
	b.joinMaps(first, second, func(key, x, y address) bool {
		if at, found := e.seek(&rest, key); found && x.p != nil && y.p != nil {
			mix(e.value(at), x, y)
			e.store(e.of, at, at)
		}
		return true
	})
}
