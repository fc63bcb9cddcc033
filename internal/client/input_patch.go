package client

import (
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// inputPatch sends inputs as a server of another build has them.
type inputPatch struct {
	*patch
	// zero is the base of a first delta. The other rows are scratch.
	zero, base, own schema.Row
}

func (in *Input) usePatch(p *patch) {
	in.patch = nil
	if p != nil {
		in.patch = &inputPatch{patch: p, zero: p.up.To().NewRow(), base: p.up.To().NewRow()}
	}
}

// conform makes an input what the server will run, so that the prediction runs that too: it is
// rounded as there, and a field that the server lacks has its default.
func (in *Input) conform(input proto.Value) {
	p, c := in.patch, in.client
	if p == nil {
		return
	}
	row, err := p.up.Value(p.layout, input)
	if c.noteUnfit(in.decl, err) {
		c.stats.Clamped++
	}
	p.up.To().Quantize(row.Cells, row.Cells)
	p.up.To().Restore(row.Cells, row.Cells)
	for i, blob := range row.Blobs {
		row.Blobs[i] = p.up.To().QuantizeBlob(i, blob)
	}
	p.down.Convert(&p.own, row, nil)
	p.layout.Unpack(input, p.own)
}

// encodeDelta writes an input against a base, which is nil for the zero value.
func (in *Input) encodeDelta(w *schema.Writer, base, input proto.Value) {
	p := in.patch
	if p == nil {
		if base == nil {
			base = in.neutral
		}
		in.layout.EncodeDelta(w, base, input)
		return
	}
	from := p.zero
	if base != nil {
		p.layout.Pack(&p.own, base)
		p.up.Convert(&p.base, p.own, nil)
		from = p.base
	}
	row, _ := p.up.Value(p.layout, input) // it has been conformed
	p.up.To().EncodeDelta(w, from, row)
}
