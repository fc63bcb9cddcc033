package schema

// This file writes rows, for code that sends a type which it does not have.

// Encode writes what a Layout's Encode would for the value in row.
func (s *Schema) Encode(w *Writer, row Row) { s.writeRow(w, row, quantised) }

func (s *Schema) writeRow(w *Writer, row Row, f form) {
	if f == quantised {
		for _, r := range s.sent {
			s.writeRun(w, r, s.quantizeInRow(row, r))
		}
	} else {
		for i := range s.cells {
			w.WriteBits(row.Cells[i], s.cells[i].ExactBits)
		}
	}
	for i := range s.blobs {
		if b := &s.blobs[i]; f != quantised || !b.Server {
			b.write(w, row.Blobs[i], f)
		}
	}
}

func (s *Schema) quantizeInRow(row Row, r run) unit {
	q, _ := (&placement{description: s}).quantizeRun(row.address(), r)
	return q
}

// EncodeField is Encode for field i alone, as [Schema.Fields] counts them.
func (s *Schema) EncodeField(w *Writer, i int, row Row) {
	if i < len(s.sent) {
		s.writeRun(w, s.sent[i], s.quantizeInRow(row, s.sent[i]))
		return
	}
	blob := s.sentBlobs[i-len(s.sent)]
	s.blobs[blob].write(w, row.Blobs[blob], quantised)
}

// CopyField copies field i from one row to another, which it gives the schema's shape.
func (s *Schema) CopyField(i int, dst *Row, src Row) {
	s.fit(dst)
	if i < len(s.sent) {
		r := s.sent[i]
		copy(dst.Cells[r.start:r.end], src.Cells[r.start:r.end])
		return
	}
	blob := s.sentBlobs[i-len(s.sent)]
	dst.Blobs[blob] = src.Blobs[blob]
}

// EncodeDelta writes what a Layout's DecodeDelta reads.
func (s *Schema) EncodeDelta(w *Writer, base, row Row) {
	start, changed := w.Len(), false
	w.WriteBool(true)
	for _, r := range s.sent {
		was, is := s.quantizeInRow(base, r), s.quantizeInRow(row, r)
		changed = changed || is != was
		if s.flagged(r) {
			w.WriteBool(is != was)
		}
		if is != was || !s.flagged(r) {
			s.writeChange(w, r, was, is)
		}
	}
	for _, i := range s.sentBlobs {
		differs := base.Blobs[i] != row.Blobs[i]
		changed = changed || differs
		w.WriteBool(differs)
		if differs {
			s.blobs[i].write(w, row.Blobs[i], quantised)
		}
	}
	if !changed {
		w.Truncate(start)
		w.WriteBool(false)
	}
}

// write turns a blob in a Row into a blob on the wire.
func (b *Blob) write(w *Writer, blob string, f form) {
	switch b.Kind {
	case StringBlob:
		b.writeCount(w, len(blob), f)
		w.WriteRaw(stringBytes(blob))
	case CustomBlob:
		b.writeCount(w, 8*len(blob), f)
		w.WriteRaw(stringBytes(blob))
	default:
		b.writeCount(w, b.Len(blob), f)
		for key, element := range b.Items(blob) {
			b.writeItem(w, key, element, f)
		}
	}
}

func (b *Blob) writeItem(w *Writer, key, element Row, f form) {
	if b.Key != nil {
		b.Key.writeRow(w, key, f)
	}
	b.Element.writeRow(w, element, f)
}
