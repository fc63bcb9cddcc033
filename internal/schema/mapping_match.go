package schema

import (
	"fmt"
	"slices"
)

// This file matches the fields of two versions of a type, and says how they differ.

// Change is a field that differs between the two schemas of a Mapping.
type Change struct {
	// Path names the field as a [Misfit] does.
	Path string
	// From and To are its type and tags in each schema, or "" in one that lacks it. So
	// converting drops the field if To is "".
	From, To string
}

// Changes lists the fields that differ, and the elements of an array as one. The order of
// fields is no change.
func (m *Mapping) Changes() []Change { return m.changes }

// Conflict is a difference that no Mapping can bridge.
type Conflict struct {
	// From and To are the field in each schema: its path, and then its kind in brackets.
	From, To string
	// Renamed says that the two are probably one field. Otherwise it has changed kind.
	Renamed bool
}

func (c *Conflict) Error() string { return c.Between("one build", "the other") }

// Between words the conflict, given the names of the two sides.
func (c *Conflict) Between(from, to string) string {
	if c.Renamed {
		return fmt.Sprintf("%s of %s looks renamed to %s of %s; keep the old name with a name= tag, or mark a new field with a default= tag", c.From, from, c.To, to)
	}
	return fmt.Sprintf("%s of %s has changed kind to %s of %s; keep its kind, or add a field with a new name", c.From, from, c.To, to)
}

type matcher struct {
	scope   Scope
	changes []Change
	listed  map[Change]bool
}

// match pairs the fields of one level, whose path is prefix.
func (m *matcher) match(from, to level, prefix string) (*pairing, *Conflict) {
	p := &pairing{from: from.parts, to: to.parts, defaults: to.newRecord()}
	sources, targets := from.members(m.scope), to.members(m.scope)
	byPath := make(map[string]*member, len(sources))
	for i := range sources {
		byPath[sources[i].path] = &sources[i]
	}
	for i := range targets {
		target := &targets[i]
		source := byPath[target.path]
		if source == nil {
			p.setDefault(target)
			m.list(Change{Path: nameOf(prefix, target), To: target.String()})
			continue
		}
		source.twin, target.twin = target, source
		if conflict := m.pair(p, from, to, target, prefix); conflict != nil {
			return nil, conflict
		}
	}
	for i := range sources {
		if source := &sources[i]; source.twin == nil {
			m.list(Change{Path: nameOf(prefix, source), From: source.String()})
		}
	}
	p.findUnmatched()
	if source, target := findReshaped(sources, targets); source != nil {
		return nil, newConflict(prefix, source, target, false)
	}
	if target, source := findReshaped(targets, sources); source != nil {
		return nil, newConflict(prefix, source, target, false)
	}
	if source, target := findRenamed(sources, targets); source != nil {
		return nil, newConflict(prefix, source, target, true)
	}
	return p, nil
}

func (p *pairing) setDefault(f *member) {
	if at := f.at[0]; f.cell != nil {
		*p.defaults.cell(at), _ = p.to[at.part].grids[at.index].clamp(f.note.exact)
	} else {
		*p.defaults.blob(at) = f.note.text
	}
}

func (p *pairing) findUnmatched() {
	paired := map[ref]bool{}
	for _, pair := range p.blobs {
		for _, at := range pair.to {
			paired[at] = true
		}
	}
	for part, s := range p.to {
		for i := range s.blobs {
			if at := (ref{part, i}); !paired[at] {
				p.unmatched = append(p.unmatched, at)
			}
		}
	}
}

// pair adds a field and its twin to p.
func (m *matcher) pair(p *pairing, from, to level, target *member, prefix string) (conflict *Conflict) {
	source, name := target.twin, nameOf(prefix, target)
	if source.kind != target.kind {
		return newConflict(prefix, source, target, false)
	}
	if target.cell == nil || *source.cell != *target.cell || source.owner != target.owner {
		m.list(Change{name, source.String(), target.String()})
	}
	if target.cell != nil {
		p.cells = append(p.cells, cellPair{source.at[0], target.at[0], name, angleScale(source.cell, target.cell), target.note.fixed, source.owner})
		return nil
	}
	pair := blobPair{from: source.at, to: target.at, name: name}
	pair.same = slices.EqualFunc(source.at, target.at, func(a, b ref) bool { return from.blob(a).codesAs(to.blob(b)) })
	if target.blob.Key != nil {
		pair.key, conflict = m.matchKeys(source.blob.Key, target.blob.Key, name)
		if conflict != nil {
			return conflict
		}
	}
	if target.blob.Element != nil {
		pair.element, conflict = m.match(from.element(source), to.element(target), name+"[]")
	}
	p.blobs = append(p.blobs, pair)
	return conflict
}

func (b *Blob) codesAs(other *Blob) bool {
	return b.Max == other.Max && (!b.IsCollection() || b.Element.hash == other.Element.hash && b.itemSchemas()[0].hash == other.itemSchemas()[0].hash)
}

// matchKeys wants the same fields in both, or two entries could become one.
func (m *matcher) matchKeys(from, to *Schema, name string) (*pairing, *Conflict) {
	p, conflict := m.match(level{parts: parts{from}}, level{parts: parts{to}}, name+"[key]")
	if conflict == nil && len(p.cells)+len(p.blobs) != max(from.Fields(), to.Fields()) {
		describe := func(key *Schema) string {
			return fmt.Sprintf("field %s (map with a key of %d fields)", name, key.Fields())
		}
		conflict = &Conflict{From: describe(from), To: describe(to)}
	}
	return p, conflict
}

func (m *matcher) list(change Change) {
	if change.From != change.To && !m.listed[change] {
		m.listed[change] = true
		m.changes = append(m.changes, change)
	}
}

func nameOf(prefix string, f *member) string { return within(prefix, withoutIndexes(f.path)) }

func newConflict(prefix string, source, target *member, renamed bool) *Conflict {
	describe := func(f *member) string { return fmt.Sprintf("field %s (%s)", nameOf(prefix, f), f.kind) }
	return &Conflict{describe(source), describe(target), renamed}
}
