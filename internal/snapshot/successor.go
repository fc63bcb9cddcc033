package snapshot

// successor is what follows a record at one Commit, for a client that has the record as
// its baseline and is not delayed. Each form of it is worked out once for all of them.
// A field named for a time holds the World's count of commits.
type successor struct {
	packedAt uint64
	// short is the packed body with the framing of one that follows the list, or zero if
	// that takes more than two pieces.
	short [2]piece
	// plain says that the entity is quantised, and has kept moving since the baseline.
	plain  bool
	linear bool

	recordAt uint64
	record   *record
	tapedAt  uint64
	pieces   extent
	tape     extent
}

// extent is a body's place in one of the World's two stores of them.
type extent struct{ start, end uint32 }

// packAfter codes a record's successor for packed parts.
func (w *World) packAfter(base *record) {
	s, t := &base.after, base.entity.timing(w.tick, base.form, base)
	s.pieces = w.store(&w.packer, &t, base.entity, base)
	s.packedAt, s.linear = w.commits, t.linear
	s.plain, s.short = t.form == formQuantised && !t.special(), [2]piece{}
	if body := w.packer.pieces[s.pieces.start:]; len(body) <= len(s.short) {
		s.short[0] = body[0].following()
		if len(body) > 1 {
			s.short[1] = body[1]
		}
	}
}

// piecesAfter returns the body of a record's successor, for packed parts.
func (w *World) piecesAfter(base *record) []piece {
	if base.after.packedAt != w.commits {
		w.packAfter(base)
	}
	return w.packer.pieces[base.after.pieces.start:base.after.pieces.end]
}

// tapeAfter returns the same as a tape.
func (w *World) tapeAfter(base *record) []token {
	s := &base.after
	if s.tapedAt != w.commits {
		t := base.entity.timing(w.tick, base.form, base)
		s.tape = w.store(&w.tapeCoder, &t, base.entity, base)
		s.tapedAt, s.linear = w.commits, t.linear
	}
	return w.tapeCoder.tape[s.tape.start:s.tape.end]
}

// recordAfter returns a record's successor, which must have been coded.
func (w *World) recordAfter(base *record) *record {
	if base.after.recordAt != w.commits {
		w.succeed(base)
	}
	return base.after.record
}

func (w *World) succeed(base *record) {
	t := base.entity.timing(w.tick, base.form, base)
	t.measureSpan(&base.timing)
	t.linear = base.after.linear
	base.after.recordAt, base.after.record = w.commits, w.intern(base.entity, t, base)
}
