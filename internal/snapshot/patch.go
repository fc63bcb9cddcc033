package snapshot

import (
	"slices"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/wire"
)

// patch turns one version of an entity's bulk into another. It is bits: for each part that
// changed, a 1, a uvarint of the parts passed over, and the part's own patch; and then a 0.
// The parts are the cells, and then each blob that the new version's form sends.
type patch struct {
	from   bulkKey
	data   []byte
	shares []fieldBits
	bits   int // in all the shares
}

// fieldBits is what one field takes of a patch.
type fieldBits struct{ meter, bits int }

// bulkCells describes the cells of a bulk, which are patched as bytes.
var bulkCells = schema.Blob{Kind: schema.StringBlob, Max: MaxBulk + 1}

// maxPatches bounds those that a version keeps besides the whole of it. Clients on slow links
// skip versions, so each may need its own.
const maxPatches = 16

// patchAfter returns the patch to b from the version that a client has, which may be nil.
func (b *bulk) patchAfter(held *bulk) *patch {
	if held == nil {
		held = &bulk{bulkKey: bulkKey{form: formCount}}
	}
	if i := slices.IndexFunc(b.patches, func(p *patch) bool { return p.from == held.bulkKey }); i >= 0 {
		return b.patches[i]
	}
	p := b.newPatch(held)
	if len(b.patches) < maxPatches || held.form == formCount {
		b.patches = append(b.patches, p)
	}
	return p
}

func (b *bulk) blob(i int) string {
	if b.blobs == nil {
		return ""
	}
	return b.blobs[i]
}

func (b *bulk) newPatch(held *bulk) *patch {
	p := &patch{from: held.bulkKey}
	var w wire.Writer
	var gap uint64
	write := func(part *schema.Blob, meter int, old, next string) {
		if old == next {
			gap++
			return
		}
		w.WriteBool(true)
		w.WriteUvarint(gap)
		part.WritePatch(&w, old, next)
		p.shares = append(p.shares, fieldBits{meter, w.Len() - p.bits})
		gap, p.bits = 0, w.Len()
	}
	meter := 0
	if cells := b.layout.cores[b.form].bulk; len(cells) > 0 {
		meter = 1 + cells[len(cells)-1].cell
	}
	write(&bulkCells, meter, held.cells, b.cells)
	for _, f := range b.layout.shapes[b.form].blobs {
		write(f.Blob, f.meter, held.blob(f.index), b.blobs[f.index])
	}
	if p.bits == 0 {
		p.shares, p.bits = []fieldBits{{bits: 1}}, 1
	}
	w.WriteBool(false)
	p.data = w.Bytes()
	return p
}

// applyPatch reports false if the patch is malformed, or its result is over MaxBulk.
func (l *layout) applyPatch(held *bulk, f form, data []byte) (next bulk, ok bool) {
	var r wire.Reader
	r.Reset(data)
	more, gap := false, uint64(0)
	advance := func() {
		if more = r.ReadBool(); more {
			gap = r.ReadUvarint()
		}
	}
	room := bulkCells.Max
	read := func(part *schema.Blob, value string) string {
		if more && gap == 0 {
			value = part.ReadPatch(&r, value, room)
			advance()
		} else {
			gap--
		}
		room -= len(value)
		return value
	}
	advance()
	next.cells, next.blobs = read(&bulkCells, held.cells), make([]string, len(l.blobs))
	for _, field := range l.shapes[f].blobs {
		next.blobs[field.index] = read(field.Blob, held.blob(field.index))
	}
	return next, r.Err() == nil && !more && room >= 0 && len(next.cells) == (l.cores[f].bulkBits+7)/8
}

func (l *layout) bulkCells(f form, bits string) []uint64 {
	var r wire.Reader
	r.Reset([]byte(bits))
	cells := make([]uint64, len(l.cores[f].bulk))
	for i, c := range l.cores[f].bulk {
		cells[i] = r.ReadBits(c.bits)
	}
	return cells
}
