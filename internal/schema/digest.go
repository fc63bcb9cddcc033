package schema

import "hash/maphash"

var digestSeed = maphash.MakeSeed()

// Digest hashes what a value has outside its own memory and can change in place: the contents
// of its slices and maps. It is for this process only.
func (l *Layout) Digest(v Value) (sum uint64) {
	for i := range l.fields {
		if f := &l.fields[i]; f.Kind != StringBlob {
			sum = fold(sum, f.digest(addressOf(v)))
		}
	}
	return sum
}

func fold(sum, next uint64) uint64 {
	sum = (sum ^ next) * 0x9E3779B97F4A7C15
	return sum ^ sum>>32
}

func (l *Layout) digest(v address) (sum uint64) {
	for _, s := range l.spans {
		sum = fold(sum, maphash.Bytes(digestSeed, v.plus(s.offset).bytes(s.size)))
	}
	for i := range l.fields {
		sum = fold(sum, l.fields[i].digest(v))
	}
	return sum
}

func (b *field) digest(parent address) (sum uint64) {
	switch v := parent.plus(b.offset); {
	case b.extension:
	case b.Kind == StringBlob:
		return maphash.String(digestSeed, *v.text())
	case b.Kind == CustomBlob && b.custom.plain:
		return maphash.Bytes(digestSeed, v.bytes(b.typ.Size()))
	case b.Kind == CustomBlob:
		s, _ := b.custom.encode(v, NoMax)
		defer s.release()
		return fold(uint64(s.w.Len()), maphash.Bytes(digestSeed, s.w.Bytes()))
	case b.Kind == MapBlob:
		e := b.open(v)
		defer e.close()
		for at := range e.order { // a sum needs no order
			sum += fold(fold(1, b.key.digest(e.key(at))), b.element.digest(e.value(at)))
		}
	default:
		first, n := v.elements()
		if len(b.element.fields) == 0 {
			return maphash.Bytes(digestSeed, first.bytes(uintptr(n)*b.element.size))
		}
		for i := range n {
			sum = fold(sum+1, b.element.digest(b.element.at(first, i)))
		}
	}
	return sum
}
