package world

import (
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// This file reads the values that another build saved.

// savedType is a declaration as a checkpoint has it.
type savedType struct {
	name    string
	kind    proto.Kind
	schemas []*schema.Schema
	// decl is nil if this build has none of that name and kind. same says that its fields are as they were.
	decl *proto.Decl
	same bool
	// mapping leads to the migration's type, if there is one. Both are chosen at the first value.
	mapping   *schema.Mapping
	migration *proto.Migration
}

func (l *loader) typeList() {
	l.repeat(func() {
		t := &savedType{name: l.in.ReadString(proto.MaxNameBytes), kind: proto.Kind(l.in.ReadBits(8))}
		for range l.in.ReadBits(8) {
			t.schemas = append(t.schemas, schema.ReadStored(&l.in))
		}
		d := l.Game.Named(t.name)
		if d != nil && d.Kind == t.kind && l.check(len(t.schemas) == len(d.Schemas)) {
			t.decl = d
			t.same = slices.EqualFunc(t.schemas, d.Schemas, func(a, b *schema.Schema) bool { return a.Hash() == b.Hash() })
		}
		l.saved = append(l.saved, t)
	})
	l.sameTypes = slices.EqualFunc(l.saved, l.Game.Decls, func(t *savedType, d *proto.Decl) bool { return t.decl == d && t.same })
}

// savedType returns the type at a place in the checkpoint's list, which must be of one of the kinds, or nil.
func (l *loader) savedType(place uint64, kinds ...proto.Kind) *savedType {
	if !l.check(place < uint64(len(l.saved)) && slices.Contains(kinds, l.saved[place].kind)) {
		return nil
	}
	return l.saved[place]
}

// needed is savedType for one that has data. It is also nil if the game has retired it.
func (l *loader) needed(place uint64, kinds ...proto.Kind) *savedType {
	t := l.savedType(place, kinds...)
	if t != nil && t.decl == nil {
		l.in.Fail(l.mayLose(t.name))
		return nil
	}
	return t
}

// stateType reads the type with which a block starts.
func (l *loader) stateType(kinds ...proto.Kind) *savedType {
	return l.needed(l.in.ReadUvarint(), kinds...)
}

// mayLose fails unless the game has retired a type or a field.
func (w *World) mayLose(name string) error {
	if w.Game.Retired[name] {
		return nil
	}
	return fmt.Errorf("%w: it lacks %s; move the data with MigrateFrom, or give it up with Game.Retire(%q)", proto.ErrNeedsMigration, name, name)
}

// value reads one of a type's state.
func (l *loader) value(t *savedType, into proto.Value) {
	t.schemas[0].ReadRow(&l.in, &l.row)
	if !t.same && t.mapping == nil {
		l.in.Fail(l.chooseMapping(t))
	}
	switch {
	case l.in.Err() != nil:
	case t.same:
		t.decl.Layout.Unpack(into, l.row)
	case t.migration == nil:
		t.decl.Layout.Unpack(into, l.convert(t, t.mapping))
	default:
		old := t.migration.From.New()
		t.migration.From.Unpack(old, l.convert(t, t.mapping))
		t.migration.Convert(old, into)
		t.decl.Layout.ClampEach(into, func(m schema.Misfit) { l.refuse(t, m) })
	}
}

func (l *loader) convert(t *savedType, m *schema.Mapping) schema.Row {
	m.Convert(&l.next, l.row, func(m schema.Misfit) { l.refuse(t, m) })
	return l.next
}

func (l *loader) refuse(t *savedType, m schema.Misfit) {
	l.in.Fail(fmt.Errorf("%w: %v: %v; or convert it with MigrateFrom", proto.ErrNeedsMigration, t.decl, m))
}

// chooseMapping prefers a migration from exactly the saved type, and then the first of the present
// type and the other migrations that has a place for every field.
func (l *loader) chooseMapping(t *savedType) (err error) {
	from, migrations := t.schemas[0], t.decl.Migrations
	exact := slices.IndexFunc(migrations, func(m proto.Migration) bool { return m.From.Schema().Hash() == from.Hash() })
	if exact >= 0 {
		migrations = migrations[exact:]
	} else if t.mapping, err = l.mappingTo(t, t.decl.Layout); err == nil {
		return nil
	}
	for i := range migrations {
		if mapping, misfit := l.mappingTo(t, migrations[i].From); misfit == nil {
			t.mapping, t.migration = mapping, &migrations[i]
			return nil
		}
	}
	return err
}

func (l *loader) mappingTo(t *savedType, to *schema.Layout) (*schema.Mapping, error) {
	m, err := schema.NewMapping(t.schemas[0], to.Schema(), schema.AllFields)
	if err != nil {
		return nil, fmt.Errorf("%w: %v: %w; convert it with MigrateFrom", proto.ErrNeedsMigration, t.decl, err)
	}
	for _, change := range m.Changes() {
		if change.To != "" {
			continue
		}
		if err := l.mayLose(t.name + "." + change.Path); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// message returns a message's bytes in this build's schema: the value's at 0, or the answer's at 1.
// It leaves alone the bits before the value, which it is told the number of.
func (l *loader) message(t *savedType, part int, body []byte, prefixBits int) []byte {
	if t.same || len(body) == 0 {
		return body
	}
	var in schema.Reader
	var out schema.Writer
	in.Reset(body)
	for range prefixBits {
		out.WriteBool(in.ReadBool())
	}
	m, err := schema.NewMapping(t.schemas[part], t.decl.Schemas[part], schema.SentFields)
	if err != nil {
		l.in.Fail(fmt.Errorf("%w: %v has a message on its way: %w; give the changed type a new name", proto.ErrNeedsMigration, t.decl, err))
		return nil
	}
	l.row = m.From().NewRow()
	l.in.Fail(m.From().Decode(&in, &l.row))
	m.To().Encode(&out, l.convert(t, m))
	return out.Bytes()
}
