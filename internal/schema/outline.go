package schema

import (
	"cmp"
	"slices"
)

// An outline is what one build tells another of a type: its description without the fields
// that are tagged server, and then the notes of the rest.

// Sent returns the schema without its server fields, at any depth. It codes the same bits.
func (s *Schema) Sent() *Schema { return s.sentWithin(NoMax) }

// SentByClient is Sent, with the limit on lengths that holds for what a client sends.
func (s *Schema) SentByClient() *Schema { return s.sentWithin(DefaultMax) }

func (s *Schema) sentWithin(limit int) *Schema {
	cells := slices.DeleteFunc(slices.Clone(s.cells), func(c Cell) bool { return c.Server })
	blobs := slices.DeleteFunc(slices.Clone(s.blobs), func(b Blob) bool { return b.Server })
	for i := range blobs {
		b := &blobs[i]
		if b.Max == NoMax && limit != NoMax {
			b.Max, b.WriteMax = cmp.Or(b.WriteMax, limit), 0
		}
		if b.Element != nil {
			b.Element = b.Element.sentWithin(limit)
		}
		if b.Key != nil {
			b.Key = b.Key.sentWithin(limit)
		}
	}
	sent, _ := newSchema(cells, blobs) // each part has passed its checks in s
	sent.notes = s.notes
	return sent
}

// WriteOutline writes what [ReadOutline] reads.
func (s *Schema) WriteOutline(w *Writer) {
	sent := s.Sent()
	sent.describe(w)
	sent.writeNotes(w)
}

func (s *Schema) writeNotes(w *Writer) {
	for i := range s.cells {
		n := s.notes[s.cells[i].Path]
		w.WriteBool(n.fixed)
		w.WriteBool(n.declared)
		if n.declared {
			w.WriteBits(n.exact, s.cells[i].ExactBits)
		}
	}
	for _, b := range s.blobs {
		n := s.notes[b.Path]
		w.WriteBool(n.declared)
		if n.declared && b.Kind == StringBlob {
			w.WriteString(n.text)
		}
		if b.IsCollection() {
			b.itemSchemas()[0].writeNotes(w)
			b.Element.writeNotes(w)
		}
	}
}

// ReadOutline returns nil if r fails. The data may be hostile: the time and memory that it
// takes are in proportion to its length.
func ReadOutline(r *Reader) *Schema { return readOutline(r, SentFields) }

// WriteStored is WriteOutline with the server fields too, for [ReadStored].
func (s *Schema) WriteStored(w *Writer) {
	s.describe(w)
	s.writeNotes(w)
}

// ReadStored is ReadOutline for what WriteStored wrote.
func ReadStored(r *Reader) *Schema { return readOutline(r, AllFields) }

func readOutline(r *Reader, scope Scope) *Schema {
	s := parseSchema(r, 0)
	if r.Err() == nil {
		s.readNotes(r, scope)
	}
	if r.Err() != nil {
		return nil
	}
	return s
}

func (s *Schema) readNotes(r *Reader, scope Scope) {
	s.notes = make(map[string]note, len(s.cells)+len(s.blobs))
	add := func(path string, server bool, n note) {
		if _, twice := s.notes[path]; twice || server && scope == SentFields || path == "" {
			r.Fail(ErrInvalid)
		}
		s.notes[path] = n
	}
	for i := range s.cells {
		c := &s.cells[i]
		n := note{fixed: r.ReadBool(), declared: r.ReadBool()}
		if n.declared {
			n.exact = r.ReadBits(c.ExactBits)
		}
		add(c.Path, c.Server, n)
	}
	for _, b := range s.blobs {
		n := note{declared: r.ReadBool()}
		if n.declared && b.Kind == StringBlob {
			n.text = r.ReadString(b.Max)
		}
		add(b.Path, b.Server, n)
		if b.Key != nil {
			b.Key.readNotes(r, scope)
		}
		if b.Element != nil {
			b.Element.readNotes(r, scope)
		}
	}
}
