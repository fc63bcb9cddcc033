package schema

func (l *Layout) pack(dst *Row, v address) {
	if len(dst.Cells) != len(l.slots) || len(dst.Blobs) != len(l.fields) {
		l.fit(dst)
	}
	cells := dst.Cells[:len(l.slots)]
	for i, s := range l.slots {
		cells[i] = v.load(s)
	}
	for i := range l.fields {
		dst.Blobs[i] = l.fields[i].pack(v, dst.Blobs[i])
	}
}

func (l *Layout) unpackCells(v address, src Row) {
	for i, s := range l.slots {
		v.store(s, item(src.Cells, i))
	}
}

func (l *Layout) unpack(v address, src Row) {
	l.unpackCells(v, src)
	for i := range l.fields {
		l.fields[i].unpack(v, item(src.Blobs, i))
	}
}

// pack returns the field as a blob of a Row, which is old if that is the same.
func (b *field) pack(parent address, old string) string {
	v := parent.plus(b.offset)
	switch b.Kind {
	case StringBlob:
		text, _ := cut(*v.text(), b.Max)
		return text
	case CustomBlob:
		s, _ := b.custom.encode(v, b.limit(bounded))
		defer s.release()
		return reuse(old, s.w.Bytes())
	}
	if b.length(v) == 0 {
		return ""
	}
	f := bounded
	if b.onSteps(parent) {
		f = quantised
	}
	s := borrow()
	defer s.release()
	s.w.WriteBool(f == quantised)
	b.encode(&s.w, parent, f)
	return reuse(old, s.w.Bytes())
}

// length counts the elements of the collection at v.
func (b *field) length(v address) int {
	if b.Kind == MapBlob {
		return v.value(b.typ).Len()
	}
	_, n := v.elements()
	return n
}

// onSteps reports whether quantising the field would lose nothing.
func (b *field) onSteps(parent address) bool {
	l, v := b.coded, parent.plus(b.offset)
	if !b.IsCollection() || !l.rounds {
		return true
	}
	var first address
	var n int
	if b.Kind == MapBlob {
		e := b.open(v)
		defer e.close()
		first, n = e.firstValue, len(e.order)
	} else {
		first, n = v.elements()
		n = min(n, b.Max)
	}
	for i := range n {
		element := l.at(first, i)
		for _, r := range l.sent {
			if q, _ := l.quantizeRun(element, r); l.restoreRun(r, q) != l.loadRun(element, r) {
				return false
			}
		}
		for j := range l.fields {
			if !l.fields[j].onSteps(element) {
				return false
			}
		}
	}
	return true
}

// unpack sets the field from a blob, or empties it if the blob is malformed.
func (b *field) unpack(parent address, blob string) {
	var r Reader
	switch v := parent.plus(b.offset); b.Kind {
	case StringBlob:
		*v.text(), _ = cut(blob, b.Max)
	case CustomBlob:
		r.Reset(stringBytes(blob))
		_ = b.custom.decode(r, v) // leaves the zero value on an error
	default:
		if blob != "" {
			b.decode(&r, parent, openCollection(&r, blob, bounded))
		}
		if blob == "" || r.Err() != nil {
			b.decodeItems(&r, v, 0, bounded)
		}
	}
}

func (l *Layout) copy(dst, src address) {
	for _, s := range l.spans {
		copy(dst.plus(s.offset).bytes(s.size), src.plus(s.offset).bytes(s.size))
	}
	for i := range l.fields {
		l.fields[i].copy(dst, src)
	}
	for _, p := range l.skipped {
		p.assign(dst, src)
	}
}

func (p typedPlace) assign(dst, src address) {
	dst.plus(p.offset).value(p.typ).Set(src.plus(p.offset).value(p.typ))
}

func (b *field) copy(dstParent, srcParent address) {
	dst, src := dstParent.plus(b.offset), srcParent.plus(b.offset)
	switch {
	case dst == src, b.extension:
	case b.Kind == MapBlob:
		b.copyMap(dst, src)
	case b.Kind == StringBlob:
		*dst.text() = *src.text()
	case b.Kind == CustomBlob && b.custom.shallow:
		b.assign(dstParent, srcParent)
	case b.Kind == CustomBlob:
		b.custom.pass(dst, src, b.limit(exact))
	default:
		from, n := src.elements()
		if to, _ := dst.elements(); to == from {
			dst.value(b.typ).SetZero() // dst began as an assignment of src, and must stop sharing with it
		}
		to, l := dst.resize(b.typ, n), b.element
		if len(l.fields)+len(l.skipped) == 0 && len(l.spans) == 1 && l.spans[0].size == l.size {
			copy(to.bytes(uintptr(n)*l.size), from.bytes(uintptr(n)*l.size))
			return
		}
		for i := range n {
			l.copy(l.at(to, i), l.at(from, i))
		}
	}
}
