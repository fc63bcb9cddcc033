package schema

import "math/bits"

const (
	// An item of under tinyBits is not worth an edit, nor a search until searchBits have matched nothing.
	tinyBits, searchBits = 32, 128
	// A list is searched by at least this many bits from the start of an item.
	windowBits = 64
)

// differ finds the steps of a patch. It is greedy, and takes time in proportion to the lists.
type differ struct {
	w         *Writer
	blob      *Blob
	form      form
	old, next list
	// done counts the items that steps have made. Those since will be added, unless a copy takes them in.
	done int
	// shift is how far old is ahead of next, and previous what it was before.
	shift, previous int
	edited          int // the old item that the last edit began from, plus 1
	// index finds one old item in each stride by its fingerprint. It is made when first asked.
	index  map[uint64]int32
	stride int
}

func (b *Blob) writeListPatch(w *Writer, old, next list, f form) {
	w.WriteVarint(int64(next.n - old.n))
	if old.n == 0 {
		next.items(0, next.n).copyTo(w)
		return
	}
	d := differ{w: w, blob: b, form: f, old: old, next: next, stride: 1}
	tiny := old.width > 0 && old.width < tinyBits
	if tiny && b.Kind != MapBlob {
		d.stride = windowBits / old.width
	}
	for i := 0; i < next.n; {
		unmatched := i - d.done
		from, n := d.match(i, !tiny || unmatched*old.width >= searchBits)
		switch {
		case n > 0:
			d.copy(i, from, n)
			i = d.done
		case !tiny:
			d.tryEdit(i)
			i++
		case (unmatched+1)%d.stride == 0:
			// What is all new is crossed in longer and longer leaps. A copy reaches back over the last.
			i += 1 + unmatched/(64*d.stride)*d.stride
		default:
			i++
		}
	}
	d.addUntil(next.n)
}

// match returns the old items that it saves most to copy at i, or none.
func (d *differ) match(i int, search bool) (from, n int) {
	best := 0
	try := func(at int) {
		if at < 0 || at >= d.old.n || n > 0 && at == from {
			return
		}
		length := d.next.within(i, sharedBits(d.old.items(at, d.old.n), d.next.items(i, d.next.n)))
		if length == 0 {
			return
		}
		cost := stepBits
		if !d.isRest(i, at, length) { // count the step that must follow, and its way back
			cost += 3*stepBits + 2*varintBits(at-i-d.shift) + uvarintBits(uint64(length))
		}
		if saved := d.next.at(i+length) - d.next.at(i) - cost; saved > best {
			from, n, best = at, length, saved
		}
	}
	for _, shift := range [...]int{d.shift, d.old.n - d.next.n, d.previous, d.shift + 1, d.shift - 1} {
		try(i + shift)
	}
	if n == 0 && search {
		try(d.find(i))
	}
	return from, n
}

func (d *differ) isRest(i, from, n int) bool { return i+n == d.next.n && from+n == d.old.n }

func (d *differ) same(i, from int) bool {
	item := d.next.items(i, i+1)
	return item.Remaining() == sharedBits(d.old.items(from, from+1), item)
}

func (d *differ) copy(i, from, n int) {
	for i > d.done && from > 0 && d.same(i-1, from-1) {
		i, from, n = i-1, from-1, n+1
	}
	d.addUntil(i)
	d.done = i + n
	if d.isRest(i, from, n) {
		d.w.WriteBits(stepRest, stepBits)
		return
	}
	d.begin(stepCopy, from-i)
	d.w.WriteUvarint(uint64(n - 1))
}

func (d *differ) begin(step uint64, shift int) {
	d.w.WriteBits(step, stepBits)
	d.w.WriteVarint(int64(shift - d.shift))
	if shift != d.shift {
		d.previous, d.shift = d.shift, shift
	}
}

func (d *differ) addUntil(i int) {
	if i > d.done {
		d.w.WriteBits(stepAdd, stepBits)
		d.w.WriteUvarint(uint64(i - d.done - 1))
		d.next.items(d.done, i).copyTo(d.w)
		d.done = i
	}
}

// tryEdit makes item i from an old one, if that is shorter than adding it.
func (d *differ) tryEdit(i int) {
	bases := [...]int{i + d.shift, i + d.old.n - d.next.n}
	if d.blob.Kind == MapBlob {
		bases = [...]int{d.find(i), -1}
	}
	best, trial := borrow(), borrow()
	defer best.release()
	defer trial.release()
	base, least := -1, d.next.at(i+1)-d.next.at(i)
	for k, from := range bases {
		if from < d.edited || from >= d.old.n || k > 0 && from == bases[0] {
			continue
		}
		trial.w.Reset()
		writeEdit(&trial.w, d.blob.itemSchemas(), d.old.items(from, from+1), d.next.items(i, i+1), d.form)
		if size := 2*stepBits + varintBits(from-i-d.shift) + trial.w.Len(); size < least {
			base, least = from, size
			best.w, trial.w = trial.w, best.w
		}
	}
	if base >= 0 {
		d.addUntil(i)
		d.begin(stepEdit, base-i)
		d.w.WriteStream(&best.w)
		d.done, d.edited = i+1, base+1
	}
}

func writeEdit(w *Writer, halves [2]*Schema, old, next *Reader, f form) {
	var gap uint64
	changed := func() {
		w.WriteBool(true)
		w.WriteUvarint(gap)
		gap = 0
	}
	for cell, blob := range sentFields(halves) {
		if cell != nil {
			width := cell.width(f)
			if was, is := old.ReadBits(width), next.ReadBits(width); was != is {
				changed()
				w.WriteBits(is, width)
				continue
			}
		} else if was, is := blob.readList(old, f), blob.readList(next, f); !was.equal(&is) {
			changed()
			blob.writeListPatch(w, was, is, f)
			continue
		}
		gap++
	}
	w.WriteBool(false)
}

func (l *list) equal(other *list) bool {
	return l.n == other.n && l.at(l.n)-l.start == sharedBits(l.items(0, l.n), other.items(0, l.n))
}

// find returns an old item that may be item i, or in a map have its key, or else -1.
func (d *differ) find(i int) int {
	if d.index == nil {
		d.index = make(map[uint64]int32, d.old.n/d.stride)
		for at := (d.old.n - 1) / d.stride * d.stride; at >= 0; at -= d.stride {
			d.index[d.fingerprint(&d.old, at)] = int32(at + 1)
		}
	}
	return int(d.index[d.fingerprint(&d.next, i)]) - 1
}

func (d *differ) fingerprint(l *list, i int) (sum uint64) {
	r := l.items(i, min(i+d.stride, l.n))
	if d.blob.Kind == MapBlob {
		key := *r
		d.blob.Key.skip(&key, d.form)
		r.end = key.pos
	}
	for r.Remaining() > 0 {
		sum = fold(sum+1, r.ReadBits(min(r.Remaining(), 64)))
	}
	return sum
}

// sharedBits counts the bits that two Readers have in common at their start.
func sharedBits(first, second *Reader) (n int) {
	a, b := *first, *second
	for most := min(a.Remaining(), b.Remaining()); n < most; {
		width := min(most-n, 64)
		if differing := a.ReadBits(width) ^ b.ReadBits(width); differing != 0 {
			return n + bits.TrailingZeros64(differing)
		}
		n += width
	}
	return n
}

func varintBits(v int) int { return uvarintBits(uint64(int64(v)<<1 ^ int64(v)>>63)) }
