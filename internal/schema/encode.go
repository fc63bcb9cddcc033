package schema

import (
	"fmt"
	"unicode/utf8"
)

func (l *Layout) encode(w *Writer, v address, f form) (clamped int) {
	if f == quantised {
		for i := 0; i < len(l.sent); i++ {
			r := l.sent[i]
			if n := l.byteRuns[i]; n > 1 {
				w.WriteRaw(v.plus(l.slots[r.start].offset).bytes(uintptr(n)))
				i += n - 1
				continue
			}
			if g := &l.grids[r.start]; g.method != groupMember {
				q, n := g.quantize(v.load(l.slots[r.start]))
				w.WriteBits(q, g.bits)
				clamped += n
				continue
			}
			q, n := l.quantizeRun(v, r)
			l.writeRun(w, r, q)
			clamped += n
		}
	} else {
		for i, s := range l.slots {
			c := &l.cells[i]
			w.WriteBits(c.canonical(v.load(s)), c.ExactBits)
		}
	}
	for i := range l.fields {
		if field := &l.fields[i]; f != quantised || !field.Server {
			clamped += field.encode(w, v, f)
		}
	}
	return clamped
}

func (l *Layout) decode(r *Reader, v address, f form) {
	l.decodeCells(r, v, f)
	for i := range l.fields {
		if field := &l.fields[i]; f != quantised || !field.Server {
			field.decode(r, v, f)
		} else {
			field.leaveOut(v)
		}
	}
}

// leaveOut is for a server field, which was not sent. In a collection the old values would
// belong to other elements now, so they go.
func (b *field) leaveOut(parent address) {
	switch {
	case b.extension:
		b.unpack(parent, "")
	case b.Kind == MapBlob:
		b.ready(parent.plus(b.offset), 0)
	}
}

// cut shortens s to limit bytes without splitting a character.
func cut(s string, limit int) (_ string, clamped int) {
	if len(s) <= limit {
		return s, 0
	}
	for end := limit; end >= 0 && end > limit-utf8.UTFMax; end-- {
		if utf8.RuneStart(s[end]) {
			return s[:end], 1
		}
	}
	return s[:limit], 1
}

// encode writes the field of the value at parent.
func (b *field) encode(w *Writer, parent address, f form) (clamped int) {
	v := parent.plus(b.offset)
	switch b.Kind {
	case StringBlob:
		text, clamped := cut(*v.text(), b.limit(f))
		b.writeCount(w, len(text), f)
		w.WriteRaw(stringBytes(text))
		return clamped
	case CustomBlob:
		s, clamped := b.custom.encode(v, b.limit(f))
		defer s.release()
		b.writeCount(w, s.w.Len(), f)
		w.WriteStream(&s.w)
		return clamped
	case MapBlob:
		return b.encodeMap(w, v, f)
	}
	first, n := v.elements()
	if n > b.limit(f) {
		n, clamped = b.limit(f), 1
	}
	b.writeCount(w, n, f)
	if b.coded.isBytes {
		w.WriteRaw(first.bytes(uintptr(n)))
		return clamped
	}
	for i := range n {
		clamped += b.coded.encode(w, b.element.at(first, i), f)
	}
	return clamped
}

func (b *field) decode(r *Reader, parent address, f form) {
	b.decodeItems(r, parent.plus(b.offset), b.readCount(r, f), f)
}

func (b *field) decodeItems(r *Reader, v address, n int, f form) {
	switch {
	case b.Kind == StringBlob:
		*v.text() = r.readText(n, *v.text())
	case b.Kind == CustomBlob:
		if err := b.custom.decode(r.take(n), v); err != nil {
			r.Fail(fmt.Errorf("%w: field %s: %w", ErrInvalid, b.Path, err))
		}
	case b.Kind == MapBlob && b.extension:
		b.extendMap(r, v, n, f)
	case b.Kind == MapBlob:
		b.decodeMap(r, v, n, f)
	case b.extension:
		b.extendSlice(r, v, n, f)
	case b.coded.isBytes:
		r.ReadRaw(v.resize(b.typ, n).bytes(uintptr(n)))
	default:
		first := v.resize(b.typ, n)
		for i := range n {
			b.coded.decode(r, b.element.at(first, i), f)
		}
	}
}

func (l *Layout) encodeDelta(w *Writer, base, v address) {
	start, changed := w.Len(), false
	w.WriteBool(true)
	for _, r := range l.sent {
		was, _ := l.quantizeRun(base, r)
		is, _ := l.quantizeRun(v, r)
		changed = changed || is != was
		if l.flagged(r) {
			if w.WriteBool(is != was); is == was {
				continue
			}
		}
		l.writeChange(w, r, was, is)
	}
	sent := false // the field before
	for i := range l.fields {
		if field := &l.fields[i]; !field.Server {
			sent = field.encodeDelta(w, base, v, sent && field.extension)
			changed = changed || sent
		}
	}
	if !changed {
		w.Truncate(start)
		w.WriteBool(false)
	}
}

func (b *field) encodeDelta(w *Writer, base, v address, always bool) (changed bool) {
	was, is := borrow(), borrow()
	defer was.release()
	defer is.release()
	b.encode(&was.w, base, quantised)
	b.encode(&is.w, v, quantised)
	changed = always || !is.same(was)
	if w.WriteBool(changed); changed {
		w.WriteStream(&is.w)
	}
	return changed
}

func (l *Layout) decodeBlobDelta(r *Reader, base, v address, changed bool) {
	for i := range l.fields {
		switch field := &l.fields[i]; {
		case field.Server:
			field.leaveOut(v)
		case changed && r.ReadBool():
			field.decode(r, v, quantised)
		default:
			field.copy(v, base)
			field.settle(v, true, nil)
		}
	}
}

func (l *Layout) quantize(v address) (clamped int) {
	for _, r := range l.sent {
		if l.grids[r.start].method != wholeInteger {
			q, n := l.quantizeRun(v, r)
			l.storeRun(v, r, l.restoreRun(r, q))
			clamped += n
		}
	}
	for i := range l.fields {
		if field := &l.fields[i]; !field.Server {
			clamped += field.settle(v, true, nil)
		}
	}
	return clamped
}
