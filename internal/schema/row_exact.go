package schema

// WriteRow writes every field of a row bit for bit, for code that may not have its type when it reads it.
func (s *Schema) WriteRow(w *Writer, row Row) {
	for i := range s.cells {
		w.WriteBits(row.Cells[i], s.cells[i].ExactBits)
	}
	for _, blob := range row.Blobs {
		w.WriteString(blob)
	}
}

// ReadRow reads what WriteRow wrote, and reuses the row's storage.
func (s *Schema) ReadRow(r *Reader, row *Row) {
	s.fit(row)
	for i := range s.cells {
		row.Cells[i] = r.ReadBits(s.cells[i].ExactBits)
	}
	for i := range s.blobs {
		row.Blobs[i] = r.ReadString(r.Remaining() / 8)
		if !s.ValidBlob(i, row.Blobs[i]) {
			r.Fail(ErrInvalid)
		}
	}
}
