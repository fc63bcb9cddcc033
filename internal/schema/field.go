package schema

// Fields returns how many parts of a value can be sent on their own. Each scalar, quat,
// unit, string, slice and custom value that is not tagged server is one. They are
// numbered from 0, cells before blobs.
func (s *Schema) Fields() int { return len(s.sent) + len(s.sentBlobs) }

// IsPosition reports whether field i is tagged pos.
func (s *Schema) IsPosition(i int) bool { return i < len(s.sent) && s.cells[s.sent[i].start].Pos != 0 }

// blobOf returns field i if it is a blob, or else nil.
func (l *Layout) blobOf(i int) *field {
	if i < len(l.sent) {
		return nil
	}
	return &l.fields[l.sentBlobs[i-len(l.sent)]]
}

// FieldEqual is Equal for field i alone, as [Schema.Fields] counts them.
func (l *Layout) FieldEqual(i int, a, b Value) bool {
	return l.fieldEqual(i, addressOf(a), addressOf(b))
}

// CopyField is Copy for field i alone.
func (l *Layout) CopyField(i int, dst, src Value) {
	l.copyField(i, addressOf(dst), addressOf(src))
}

// EncodeField is Encode for field i alone.
func (l *Layout) EncodeField(w *Writer, i int, v Value) (clamped int) {
	return l.encodeField(w, i, addressOf(v))
}

// DecodeField reads what EncodeField wrote, and leaves the rest of v alone.
func (l *Layout) DecodeField(r *Reader, i int, v Value) error {
	l.decodeField(r, i, addressOf(v))
	return r.Err()
}

func (l *Layout) fieldEqual(i int, a, b address) bool {
	if blob := l.blobOf(i); blob != nil {
		return !(&comparison{exact: true}).fieldsDiffer(blob, a, b, "")
	}
	for j := l.sent[i].start; j < l.sent[i].end; j++ {
		if c := &l.cells[j]; c.canonical(a.load(l.slots[j])) != c.canonical(b.load(l.slots[j])) {
			return false
		}
	}
	return true
}

func (l *Layout) copyField(i int, dst, src address) {
	if blob := l.blobOf(i); blob != nil {
		blob.copy(dst, src)
		return
	}
	l.storeRun(dst, l.sent[i], l.loadRun(src, l.sent[i]))
}

func (l *Layout) encodeField(w *Writer, i int, v address) (clamped int) {
	if blob := l.blobOf(i); blob != nil {
		return blob.encode(w, v, quantised)
	}
	q, clamped := l.quantizeRun(v, l.sent[i])
	l.writeRun(w, l.sent[i], q)
	return clamped
}

func (l *Layout) decodeField(r *Reader, i int, v address) {
	if blob := l.blobOf(i); blob != nil {
		blob.decode(r, v, quantised)
		return
	}
	l.storeRun(v, l.sent[i], l.readRun(r, l.sent[i]))
}
