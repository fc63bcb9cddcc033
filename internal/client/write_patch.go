package client

import (
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// writePatch sends an owner's writes as a server of another build has them.
type writePatch struct {
	*patch
	// sources lists for each of the server's fields those of this build that make it.
	sources [][]int
	// These are scratch.
	own, seen, edited, merged, alone schema.Row
	overruled                        []int
}

func (t *Table) usePatch(p *patch) {
	layout := t.decl.Layout
	t.writePatch, t.limits = nil, t.decl.FromClient
	if p != nil {
		layout = p.layout
	}
	if p != nil && t.decl.OwnerWritten {
		t.writePatch = &writePatch{patch: p, sources: p.up.Sources()}
		t.limits = p.limits
	}
	if layout != t.layout {
		t.layout, t.blender, t.free = layout, proto.NewBlender(layout), nil
	}
}

// merge sets p.merged to the server's newest state with a value's changes.
func (p *writePatch) merge(newest schema.Row, value proto.Value) {
	p.down.Convert(&p.own, newest, nil)
	p.up.Convert(&p.seen, p.own, nil)
	p.layout.Pack(&p.own, value)
	p.up.Convert(&p.edited, p.own, nil)
	p.up.Merge(&p.merged, newest, p.seen, p.edited)
}

// check refuses a write that the parts which this build cannot see would make too long.
func (p *writePatch) check(w *schema.Writer, newest schema.Row, next proto.Value, sent func(field int) bool) error {
	p.merge(newest, next)
	w.Reset()
	for index, sources := range p.sources {
		if !slices.ContainsFunc(sources, sent) {
			continue
		}
		if err := p.checkField(index); err != nil {
			return err
		}
		p.up.To().EncodeField(w, index, p.merged)
	}
	return nil
}

// checkField holds one of p.merged to the limits on what clients send.
func (p *writePatch) checkField(index int) error {
	p.up.To().OnlyField(&p.alone, index, p.merged)
	return p.accepted.CheckRow(p.alone)
}

// encodeFields writes the server's fields that were edited after the write numbered since. The
// parts of them that this build cannot see are as in the server's newest state.
func (p *writePatch) encodeFields(w *schema.Writer, r *replica, newest schema.Row, since uint64) {
	p.merge(newest, r.value)
	var list proto.FieldList
	for index, sources := range p.sources {
		var oldest *edit
		for _, i := range sources {
			if e := &r.edits.fields[i]; e.last > since && (oldest == nil || e.base < oldest.base) {
				oldest = e
			}
		}
		// One that has outgrown the limits has been changed by the server, which overrules the edit.
		if oldest != nil && p.checkField(index) == nil {
			list.Write(w, proto.WrittenField{Index: index, Base: oldest.base, Seen: oldest.seen})
			p.up.To().EncodeField(w, index, p.merged)
		}
	}
	list.End(w)
}

// fieldSum returns the proto.FieldSum of the server's field that one of this build's makes, or zero.
func (p *writePatch) fieldSum(field int, newest schema.Row, scratch *schema.Writer) uint32 {
	index := slices.IndexFunc(p.sources, func(sources []int) bool { return slices.Contains(sources, field) })
	if index < 0 {
		return 0
	}
	return proto.RowFieldSum(p.up.To(), index, newest, scratch)
}

// readVerdict reads one, and gives its fields this build's numbers.
func (p *writePatch) readVerdict(v *proto.Verdict, body *schema.Reader) error {
	err := v.Read(body, len(p.sources))
	p.overruled = p.overruled[:0]
	for _, index := range v.Overruled {
		p.overruled = append(p.overruled, p.sources[index]...)
	}
	v.Overruled = append(v.Overruled[:0], p.overruled...)
	return err
}
