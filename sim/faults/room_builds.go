package faults

import (
	"slices"

	"github.com/tickwire/tickwire/internal/inspect"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/wire"
)

// holder is a client, as what it holds of one type is compared with the truth.
type holder struct {
	peer uint32
	// mapping leads to its build's schema, and is nil if that is the server's.
	mapping *schema.Mapping
}

func (v *visit) holder(l *life, e *inspect.Entity) holder {
	h, own := holder{peer: uint32(v.peer)}, e.Type.Schema
	if own.Hash() == l.typ.Schema.Hash() {
		return h
	}
	if v.mappings == nil {
		v.mappings = map[*wire.Schema]*schema.Mapping{}
	}
	if v.mappings[own] == nil {
		v.mappings[own], _ = schema.NewMapping(l.typ.Schema, own, schema.SentFields) // the room admitted it
	}
	h.mapping = v.mappings[own]
	return h
}

// conversion is the last row that was converted, since the next mostly has the same blobs.
type conversion struct {
	from []string
	to   wire.Row
}

func (c *conversion) convert(m *schema.Mapping, row wire.Row) wire.Row {
	if c.from != nil && slices.Equal(c.from, row.Blobs) {
		m.Update(&c.to, row, c.from, nil)
	} else {
		m.Convert(&c.to, row, nil)
	}
	c.from = row.Blobs
	return c.to
}

// compareMapped is compare for a client of another build.
func (l *life) compareMapped(s *state, row wire.Row, h holder) (broken Invariant, field string) {
	from, to := l.typ.Schema, h.mapping.To()
	n := len(from.Cells())
	if l.converted == nil {
		l.converted = map[*schema.Mapping]*[2]conversion{}
	}
	if l.converted[h.mapping] == nil {
		l.converted[h.mapping] = new([2]conversion)
	}
	last := l.converted[h.mapping]
	exact := last[0].convert(h.mapping, l.sentTo(h, s, s.cells[:n], false))
	quantised := last[1].convert(h.mapping, l.sentTo(h, s, s.cells[n:], true))
	for i, got := range row.Cells {
		if got != exact.Cells[i] && got != quantised.Cells[i] {
			return Truth, to.Cells()[i].Path
		}
	}
	for i, got := range row.Blobs {
		// One value has several encodings.
		blob := &to.Blobs()[i]
		same := func(want string) bool { return got == want || blob.Format(got) == blob.Format(want) }
		if !same(exact.Blobs[i]) && !same(quantised.Blobs[i]) {
			return Truth, blob.Path
		}
	}
	return "", ""
}

// sentTo returns a state without what is hidden from a client.
func (l *life) sentTo(h holder, s *state, cells []uint64, quantised bool) wire.Row {
	from, stranger := l.typ.Schema, s.owner != h.peer
	row := wire.Row{Cells: slices.Clone(cells), Blobs: slices.Clone(s.blobs)}
	for i, cell := range from.Cells() {
		if cell.Server || cell.Owner && stranger {
			row.Cells[i] = 0
		}
	}
	for i, blob := range from.Blobs() {
		if blob.Server || blob.Owner && stranger {
			row.Blobs[i] = ""
		} else if quantised {
			row.Blobs[i] = from.QuantizeBlob(i, row.Blobs[i])
		}
	}
	return row
}
