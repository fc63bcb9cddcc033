package schema

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A collection is a slice or a map. The owner and server fields of its elements are blobs of
// their own, called extensions, which follow it in the schema. So a blob has one audience,
// and whatever hides a blob hides those fields.

// audience is who may be sent a field, from the widest to the narrowest.
type audience uint8

const (
	everyone audience = iota
	ownerOnly
	serverOnly
)

var extensionSuffixes = [...]string{ownerOnly: "[owner]", serverOnly: "[server]"}

func audienceOf(owner, server bool) audience {
	switch {
	case server:
		return serverOnly
	case owner:
		return ownerOnly
	}
	return everyone
}

// IsCollection reports whether b is a slice or a map.
func (b *Blob) IsCollection() bool { return b.Kind == SliceBlob || b.Kind == MapBlob }

// Extends returns the path of a collection, if b holds the owner or the server fields of its elements.
func (b *Blob) Extends() (path string, ok bool) {
	for _, suffix := range extensionSuffixes[ownerOnly:] {
		if path, ok := strings.CutSuffix(b.Path, suffix); ok {
			return path, true
		}
	}
	return "", false
}

// noKey is the key of a slice's element.
var noKey Schema

// itemSchemas returns the two halves of each item of a collection.
func (b *Blob) itemSchemas() [2]*Schema { return [...]*Schema{cmp.Or(b.Key, &noKey), b.Element} }

func (c *compiler) addCollection(l *Layout, n node, t tags) error {
	if slices.Contains(c.within, n.typ) || len(c.within) == MaxDepth {
		return fmt.Errorf("%v contains itself or nests over %d deep, so its size has no limit; use a flat slice with indexes", n.typ, MaxDepth)
	}
	c.within = append(c.within, n.typ)
	defer func() { c.within = c.within[:len(c.within)-1] }()

	inner, keyTags := t.without("max", "each", "owner", "server"), tags{}
	if each := t["each"]; each != nil {
		inner["max"], keyTags["max"] = each, each
	}
	element, err := c.layout(node{typ: n.typ.Elem(), goPath: n.goPath + "[]", anyOf: n.anyOf + "[]"}, inner)
	if err != nil {
		return err
	}
	whole := *l.addBlob(n, t, SliceBlob, c.limit)
	blob := l.blobs[len(l.blobs)-1]
	l.fields, l.blobs = l.fields[:len(l.fields)-1], l.blobs[:len(l.blobs)-1]
	whole.element = element
	if n.typ.Kind() == reflect.Map {
		whole.key, err = c.keyLayout(n, keyTags)
		if err != nil {
			return err
		}
		blob.Kind, blob.Key = MapBlob, whole.key.description
		whole.entries = newEntryPool(whole.key, element)
		whole.keepsEntries = c.keepsEntries
		if c.keepsEntries && whole.tagged {
			blob.Max, blob.WriteMax = NoMax, blob.Max
		}
	}
	return l.addByAudience(whole, blob)
}

func (c *compiler) keyLayout(n node, t tags) (*Layout, error) {
	key, err := c.layout(node{typ: n.typ.Key(), goPath: n.goPath + "[key]", anyOf: n.anyOf + "[key]"}, t)
	if err != nil {
		return nil, err
	}
	inexact := func(c Cell) bool { return c.Kind.IsFloat() || c.Step != 1 || c.Lerp || c.Owner || c.Server }
	other := func(b Blob) bool { return b.Kind != StringBlob || b.Owner || b.Server }
	if slices.ContainsFunc(key.cells, inexact) || slices.ContainsFunc(key.blobs, other) || len(key.skipped) > 0 || key.least[quantised] == 0 {
		return nil, errors.New("a map's key must arrive exactly; use integers, bools and strings, or a struct or array of them, with no tag but range, bits or max")
	}
	return key, nil
}

// addByAudience adds a collection, and then its extensions.
func (l *Layout) addByAudience(whole field, blob Blob) error {
	widest := audienceOf(blob.Owner, blob.Server)
	for to := widest; to <= serverOnly; to++ {
		coded, err := whole.element.only(func(a audience) bool { return max(a, widest) == to })
		if err != nil {
			return err
		}
		f, b := whole, blob
		f.coded, b.Element = coded, coded.description
		if to != widest {
			if len(coded.cells)+len(coded.blobs) == 0 {
				continue
			}
			f.extension = true
			b.Path += extensionSuffixes[to]
			b.Owner, b.Server = to == ownerOnly, to == serverOnly
		}
		l.fields, l.blobs = append(l.fields, f), append(l.blobs, b)
	}
	return nil
}

// only returns a layout that codes the fields of some audiences, none of them hidden.
func (l *Layout) only(wanted func(audience) bool) (*Layout, error) {
	hides := slices.ContainsFunc(l.cells, func(c Cell) bool { return c.Owner || c.Server }) ||
		slices.ContainsFunc(l.blobs, func(b Blob) bool { return b.Owner || b.Server })
	if !hides && wanted(everyone) {
		return l, nil
	}
	part := &Layout{typ: l.typ, size: l.size, notes: l.notes}
	for i, c := range l.cells {
		if wanted(audienceOf(c.Owner, c.Server)) {
			c.Owner, c.Server = false, false
			part.cells, part.slots = append(part.cells, c), append(part.slots, l.slots[i])
		}
	}
	for i, b := range l.blobs {
		if wanted(audienceOf(b.Owner, b.Server)) {
			b.Owner, b.Server = false, false
			part.blobs, part.fields = append(part.blobs, b), append(part.fields, l.fields[i])
		}
	}
	err := part.finish(true)
	part.refusesInfinity(l.finite)
	return part, err
}

// empty zeroes the fields that l codes.
func (l *Layout) empty(v address) {
	for _, s := range l.slots {
		v.store(s, 0)
	}
	for i := range l.fields {
		l.fields[i].unpack(v, "")
	}
}

// extendSlice reads n items of an extension. The elements that it has none for get zeros.
func (b *field) extendSlice(r *Reader, v address, n int, f form) {
	first, length := v.elements()
	for i := range length {
		if element := b.element.at(first, i); i < n {
			b.coded.decode(r, element, f)
		} else {
			b.coded.empty(element)
		}
	}
	b.skipItems(r, max(n-length, 0), f)
}

// Collection returns the layout of the slice or map type t, with the tags that it has within l.
// If l has no such field, it compiles t.
func (l *Layout) Collection(t reflect.Type) (*Collection, error) {
	f := l.findCollection(t)
	if f == nil {
		alone, err := Compile(t)
		if err != nil {
			return nil, err
		}
		f = alone.findCollection(t)
		if f == nil {
			return nil, fmt.Errorf("wire: %v writes its own bits, so its elements cannot be told apart", t)
		}
	}
	c := &Collection{*f}
	c.field.offset = 0
	return c, nil
}

func (l *Layout) findCollection(t reflect.Type) *field {
	for i := range l.fields {
		f := &l.fields[i]
		if !f.IsCollection() {
			continue
		}
		if f.typ == t {
			return f
		}
		if inner := f.element.findCollection(t); inner != nil {
			return inner
		}
	}
	return nil
}
