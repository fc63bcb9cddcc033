package client

import (
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/internal/drive"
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
	t.serverLacksParent = p != nil && p.serverLacksParent
	if p != nil {
		layout = p.layout
	}
	if p != nil && t.decl.OwnerWritten {
		t.writePatch = &writePatch{patch: p, sources: p.up.Sources()}
		t.limits = p.limits
	}
	if layout != t.layout {
		reshaped := layout.HasParent() != t.layout.HasParent()
		t.layout, t.blender = layout, proto.NewBlender(layout)
		proto.Allocate(layout, &t.scratch, &t.incoming)
		t.free, t.seen, t.seenOne = nil, nil, proto.Results{}
		t.remote, t.remoteVersion = nil, noVersion
		if reshaped {
			t.relayCarried()
		}
	}
	t.rebaseCarried()
}

// editOrigin is what an owner's next write begins from, in the schema of a server of another build.
type editOrigin struct {
	// whole is the entity with the parts that this build cannot see, and seen is what it can.
	whole, seen schema.Row
	schema      *schema.Schema
}

// rebase returns an origin in this patch's schema, from one that may be in an earlier server's, or
// be zero. The value is what was made from it.
func (p *writePatch) rebase(origin editOrigin, value proto.Value) editOrigin {
	next := editOrigin{schema: p.up.To()}
	p.layout.Pack(&p.own, value)
	p.up.Convert(&next.seen, p.own, nil)
	p.up.Convert(&next.whole, p.own, nil)
	if origin.schema == nil {
		return next
	}
	if byName, err := schema.NewMapping(origin.schema, next.schema, schema.SentFields); err == nil {
		byName.Convert(&next.whole, origin.whole, nil)
	}
	return next
}

// origin is made on first use, since few replicas need one.
func (r *replica) origin() *editOrigin {
	if r.editedFrom == nil {
		r.editedFrom = new(editOrigin)
	}
	return r.editedFrom
}

// startFrom notes the server's newest state as the origin of the edits to come, except in the
// fields whose edits are under way. A later state has elements that those were made without.
func (p *writePatch) startFrom(r *replica, newest schema.Row, underWay func(field int) bool) {
	r.origin().schema = p.up.To()
	p.down.Convert(&p.own, newest, nil)
	p.up.Convert(&p.seen, p.own, nil)
	for index, sources := range p.sources {
		if !slices.ContainsFunc(sources, underWay) {
			p.up.To().CopyField(index, &r.origin().whole, newest)
			p.up.To().CopyField(index, &r.origin().seen, p.seen)
		}
	}
}

// advance makes the write that was just checked the origin of the next. So elements are followed
// one write at a time, however many the server has yet to see.
func (p *writePatch) advance(r *replica) {
	for index := range p.sources {
		p.up.To().CopyField(index, &r.origin().whole, p.merged)
		p.up.To().CopyField(index, &r.origin().seen, p.edited)
	}
}

// merge sets p.merged to a state of the server's with the changes in a value that was made from it.
func (p *writePatch) merge(origin editOrigin, value proto.Value) (unclear string) {
	p.layout.Pack(&p.own, value)
	p.up.Convert(&p.edited, p.own, nil)
	return p.up.Merge(&p.merged, origin.whole, origin.seen, p.edited)
}

// check refuses a write that the parts which this build cannot see would make too long, or that
// could give those parts to the wrong element.
func (p *writePatch) check(w *schema.Writer, r *replica, next proto.Value, sent func(field int) bool) error {
	if path := p.merge(*r.origin(), next); path != "" {
		return fmt.Errorf("%w: the elements of field %s have parts that only the server's build has, and this write leaves unclear which element is which; "+
			"change elements in one write, and add, remove or move them in another", drive.VersionMismatch, path)
	}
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
	p.alone.Cells = p.merged.Cells
	clear(p.alone.Blobs)
	p.up.To().CopyField(index, &p.alone, p.merged)
	return p.accepted.CheckRow(p.alone)
}

// encodeFields writes the server's fields that were edited after the write numbered since. The
// parts of them that this build cannot see are as they were when the edit began.
func (p *writePatch) encodeFields(w *schema.Writer, d draft, since uint64) {
	p.merge(*d.origin, d.value)
	var list proto.FieldList
	for index, sources := range p.sources {
		var oldest *edit
		for _, i := range sources {
			if e := &d.edits.fields[i]; e.openAfter(since) && (oldest == nil || e.base < oldest.base) {
				oldest = e
			}
		}
		if oldest != nil {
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
