package schema

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
)

// Layout joins a schema to the memory of a Go type. It is immutable and safe for
// concurrent use. Each [Value] given to it must point at that type.
type Layout struct {
	placement
	cells []Cell // the schema's, gathered here until it is made
	blobs []Blob
	notes map[string]note

	typ        reflect.Type
	goPath     string // of an element, as in node
	options    []Option
	size       uintptr
	pointers   []uintptr // the offset of each word that the collector follows
	spares     sync.Pool // of Value
	names      []string  // by cell, as a Misfit gives them
	tolerances []float64 // by cell; negative for the default
	fields     []field   // by blob
	skipped    []typedPlace
	supplied   []supplied
	attachment

	// Each operation visits only what it concerns.
	spans           []span    // the cells, as stretches of memory
	limited         []limited // cells that Clamp can change
	blended         []blended
	named           []namedCell
	pulses, buttons []int
	shallow         bool // assignment makes an independent copy
	blends          bool // something in it blends
	clamps          bool // Clamp or Quantize can change something in it
	rounds          bool // Quantize can change a number in it
	holdsMap        bool // at any depth
	finite          bool
	adapted         bool // its ranges are another build's
	isBytes         bool // a byte with no tags
}

type limited struct {
	grid *grid
	slot slot
	cell int
}

type span struct{ offset, size uintptr }

type typedPlace struct {
	offset uintptr
	typ    reflect.Type
}

// field is where a blob lies within a value.
type field struct {
	*Blob
	typedPlace
	// element is all of a collection's, and coded the fields of it that this blob holds.
	element, coded *Layout
	key            *Layout // of a map
	entries        *entryPool
	// An extension only codes. The collection before it does all else, to whole elements.
	extension    bool
	custom       *custom
	hold         overrides
	name         string // as a Misfit gives it
	tagged       bool   // its Max is from a tag
	keepsEntries bool   // see KeepEntries
	ignored      bool   // by Differs, as the other build lacks it
}

func (l *Layout) addCell(n node, t tags) (err error) {
	if isFixed(n.typ) {
		if t, err = t.inFixedUnits(); err != nil {
			return err
		}
	}
	c := Cell{Path: cmp.Or(n.path, wholeValue), ExactBits: 8 * int(n.typ.Size()), Group: n.group}
	s := slot{offset: n.offset, size: uint8(n.typ.Size())}
	switch kind := n.typ.Kind(); kind {
	case reflect.Bool:
		c.Kind, c.ExactBits, s.size = Bool, 1, 0
	case reflect.Int:
		c.Kind, c.ExactBits, s.widen = Int, 64, true
	case reflect.Uint:
		c.Kind, c.ExactBits = Uint, 64
	case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		c.Kind = Int
	case reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		c.Kind = Uint
	case reflect.Float32:
		c.Kind = Float32
	case reflect.Float64:
		c.Kind = Float64
	default:
		return fmt.Errorf("%v cannot be sent; use a value, slice, map or id in its place, give it a named type with EncodeWire and DecodeWire methods, or tag it `wire:\"-\"`", n.typ)
	}
	if err := t.applyTo(&c); err != nil {
		return err
	}
	if c.Group != Alone {
		c.Bits = 10
		if width := t.use("bits"); width != nil {
			c.Bits = int(width.low)
		}
	}
	if _, err := newGrid(&c); err != nil {
		return err
	}
	if err := l.noteAttachment(&c, n, t); err != nil {
		return err
	}
	if err := l.noteCell(&c, t, isFixed(n.typ)); err != nil {
		return err
	}
	tolerance := -1.0
	if c.Kind != Bool && t.has("tolerance") {
		tolerance = t["tolerance"].low
	}
	if c.Kind == Uint && !c.Server && n.typ.PkgPath() != "" {
		l.named = append(l.named, namedCell{len(l.cells), n.typ})
	}
	l.cells, l.slots, l.tolerances = append(l.cells, c), append(l.slots, s), append(l.tolerances, tolerance)
	l.names = append(l.names, cmp.Or(n.anyOf, wholeValue))
	return nil
}

func (l *Layout) addBlob(n node, t tags, kind BlobKind, limit int) *field {
	b := Blob{Path: cmp.Or(n.path, wholeValue), Kind: kind, Max: limit, Owner: t.has("owner"), Server: t.has("server")}
	f := field{typedPlace: typedPlace{n.offset, n.typ}, name: cmp.Or(n.anyOf, wholeValue)}
	if tag := t.use("max"); tag != nil {
		b.Max = int(tag.low)
		f.tagged = true
	}
	l.noteBlob(&b, t)
	l.blobs = append(l.blobs, b)
	l.fields = append(l.fields, f)
	return &l.fields[len(l.fields)-1]
}

// finish makes the schema, once every field has been added.
func (l *Layout) finish(isElement bool) (err error) {
	if err := l.checkFields(isElement); err != nil {
		return err
	}
	var axes []string
	for i := range l.cells {
		if c := &l.cells[i]; c.Pos != 0 {
			axes = append(axes, c.Path)
			c.Pos = len(axes)
		}
	}
	if n := len(axes); n == 1 || n > 3 {
		return fmt.Errorf("field %s: a position has 2 or 3 numbers tagged pos, and this has %d", axes[n-1], n)
	}
	if l.description, err = newSchema(l.cells, l.blobs); err != nil {
		return fmt.Errorf("field %w", err)
	}
	l.description.notes = l.notes
	for i := range l.cells {
		l.indexCell(i)
	}
	if err := l.finishAttachment(isElement); err != nil {
		return err
	}
	l.shallow = true
	l.clamps, l.rounds = len(l.limited) > 0, len(l.limited) > 0
	for i := range l.fields {
		f := &l.fields[i]
		f.Blob = &l.blobs[i]
		l.shallow = l.shallow && (f.Kind == StringBlob || f.Kind == CustomBlob && f.custom.shallow)
		l.blends = l.blends || f.IsCollection() && f.element.blends
		l.holdsMap = l.holdsMap || f.Kind == MapBlob || f.IsCollection() && f.element.holdsMap
		l.rounds = l.rounds || f.IsCollection() && f.coded.rounds
		l.clamps = l.clamps || f.Max != NoMax || f.Kind == MapBlob || f.Kind == CustomBlob || f.Kind == SliceBlob && f.element.clamps
	}
	l.blends = l.blends || len(l.blended) > 0 || len(l.supplied) > 0
	l.isBytes = l.size == 1 && len(l.cells) == 1 && l.cells[0].Kind == Uint && !l.cells[0].Ranged
	l.findByteRuns()
	l.applyOverrides()
	return nil
}

func (l *Layout) refusesInfinity(finite bool) {
	l.finite = finite
	for i := 0; finite && i < len(l.grids); i++ {
		l.grids[i].refuseInfinity()
	}
}

// findByteRuns lets an array of bytes, such as a hash or an id, be copied whole.
func (l *Layout) findByteRuns() {
	l.byteRuns = make([]int, len(l.sent))
	for i := len(l.sent) - 1; i >= 0; i-- {
		at := l.sent[i].start
		if c := &l.cells[at]; c.Kind != Uint || c.Ranged || c.Bits != 8 || l.slots[at].size != 1 {
			continue
		}
		if l.byteRuns[i] = 1; i+1 < len(l.sent) && l.slots[l.sent[i+1].start].offset == l.slots[at].offset+1 {
			l.byteRuns[i] += l.byteRuns[i+1]
		}
	}
}

func (l *Layout) checkFields(isElement bool) error {
	seen := make(map[string]bool, len(l.cells))
	check := func(path string, owner, server, input bool) error {
		var err error
		switch {
		case seen[path]:
			err = errors.New("two fields have this name")
		case owner && server:
			err = errors.New("it is tagged both owner and server; keep one")
		case isElement && input:
			err = errors.New("pos, snap, pulse and button do not work inside a slice or a map; use an array")
		default:
			seen[path] = true
			return nil
		}
		return fmt.Errorf("field %s: %w", path, err)
	}
	for _, c := range l.cells {
		if err := check(c.Path, c.Owner, c.Server, c.Pos != 0 || c.Snap != 0 || c.Button); err != nil {
			return err
		}
	}
	for _, b := range l.blobs {
		if err := check(b.Path, b.Owner, b.Server, false); err != nil {
			return err
		}
	}
	return nil
}

func (l *Layout) indexCell(i int) {
	c, s := &l.cells[i], l.slots[i]
	size := uintptr(max(s.size, 1))
	if last := len(l.spans) - 1; last >= 0 && l.spans[last].offset+l.spans[last].size == s.offset {
		l.spans[last].size += size
	} else {
		l.spans = append(l.spans, span{s.offset, size})
	}
	if l.grids[i].method != wholeInteger {
		l.limited = append(l.limited, limited{&l.grids[i], s, i})
	}
	if c.Pulse {
		l.pulses = append(l.pulses, i)
	}
	if c.Button {
		l.buttons = append(l.buttons, i)
	}
	if c.Lerp && c.Part == 0 {
		b := blended{run: run{i, i + c.Group.Size()}, realAt: 3}
		for j := b.start; j < b.end; j++ {
			path := l.cells[j].Path
			if name := strings.ToLower(path[strings.LastIndexByte(path, '.')+1:]); name == "w" || name == "real" {
				b.realAt = j - i
			}
		}
		l.blended = append(l.blended, b)
	}
}

func (l *Layout) at(first address, i int) address { return first.plus(uintptr(i) * l.size) }
