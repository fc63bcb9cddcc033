package schema

import "slices"

// A patch turns one list of items into another. The items are a collection's elements, or the
// bytes or bits of any other blob. It is the change in their number, as a varint, and then the
// items themselves if there were none, or else steps until all are made:
//
//	copy  varint shift, uvarint n-1   n old items
//	add   uvarint n-1, n items
//	edit  varint shift, fields        an old item, with some fields changed
//	rest                              the last old items, as many as are missing
//
// A step's old items start at its place in the new list, plus all the shifts so far. An edit's
// fields are each a 1 bit, a uvarint of those passed over, and a cell or a patch; a 0 bit ends them.
const (
	stepCopy = iota
	stepAdd
	stepEdit
	stepRest

	stepBits = 2
)

// list locates the items of a blob within its bits.
type list struct {
	data     []byte
	n        int
	start    int
	width    int     // of each item, or 0 if they vary
	boundary []int32 // if they do: where each starts, and the last ends
}

// readList reads a count and passes over the items. After an error the list is empty.
func (b *Blob) readList(r *Reader, f form) list {
	l := list{data: r.buf, n: b.readCount(r, f), width: b.itemWidth(f)}
	l.start = r.pos
	if l.width > 0 {
		r.skip(l.n * l.width)
	} else {
		l.boundary = append(make([]int32, 0, l.n+1), int32(r.pos))
		for range l.n {
			b.skipItems(r, 1, f)
			l.boundary = append(l.boundary, int32(r.pos))
		}
	}
	if r.Err() != nil {
		return list{width: 1}
	}
	return l
}

func (l *list) at(i int) int {
	if l.width > 0 {
		return l.start + i*l.width
	}
	return int(l.boundary[i])
}

// items returns a Reader of the items from i up to j.
func (l *list) items(i, j int) *Reader { return &Reader{buf: l.data, pos: l.at(i), end: l.at(j)} }

// within counts the whole items in some bits, from item i on.
func (l *list) within(i, bits int) int {
	if l.width > 0 {
		return bits / l.width
	}
	after, _ := slices.BinarySearch(l.boundary[i:], int32(l.at(i)+bits+1))
	return after - 1
}

// rawBytes describes a string or a custom value in a Row.
var rawBytes = Blob{Kind: StringBlob, Max: NoMax}

func bytesList(blob string) list { return list{data: stringBytes(blob), n: len(blob), width: 8} }

// maxRecoded is the most bytes of a collection that serve as a patch's base in the other form,
// which can be 64 times as large.
const maxRecoded = 128 << 10

// rowList returns the items of a collection in a Row, in a given form.
func (b *Blob) rowList(blob string, f form) list {
	var r Reader
	if was := openCollection(&r, blob, bounded); was != f {
		var recoded Writer
		if len(blob) <= maxRecoded {
			b.recode(&recoded, &r, was, f)
		}
		r.Reset(recoded.Bytes())
	}
	return b.readList(&r, f)
}

// WritePatch writes what turns one value of b in a Row into another. It takes about the size of
// the elements that were added, and of the fields that changed.
func (b *Blob) WritePatch(w *Writer, old, next string) {
	if !b.IsCollection() {
		rawBytes.writeListPatch(w, bytesList(old), bytesList(next), exact)
		return
	}
	f := openCollection(new(Reader), next, bounded)
	w.WriteBool(f == quantised)
	b.writeListPatch(w, b.rowList(old, f), b.rowList(next, f), f)
}

// ReadPatch reads what WritePatch wrote, and returns the new value, which is well formed if
// old is. It fails r with [ErrTooLong] rather than make over limit bytes.
func (b *Blob) ReadPatch(r *Reader, old string, limit int) string {
	out := borrow()
	defer out.release()
	p := patcher{r: r, w: &out.w, limit: 8 * int64(limit), form: bounded}
	if !b.IsCollection() {
		was := bytesList(old)
		p.items(&rawBytes, &was, p.count(&was, b.Max))
	} else {
		if r.ReadBool() {
			p.form = quantised
		}
		was := b.rowList(old, p.form)
		if n := p.count(&was, b.Max); n > 0 {
			p.w.WriteBool(p.form == quantised)
			b.writeCount(p.w, n, p.form)
			p.items(b, &was, n)
		}
	}
	if r.Err() != nil {
		return ""
	}
	return string(out.w.Bytes())
}

// WritePatch writes what turns one result of a Layout's Encode into another.
func (s *Schema) WritePatch(w *Writer, old, next []byte) {
	var was, is Reader
	was.Reset(old)
	is.Reset(next)
	writeEdit(w, [...]*Schema{&noKey, s}, &was, &is, quantised)
}

// ReadPatch reads what WritePatch wrote, and returns the new encoding. It fails r with
// [ErrTooLong] rather than make over limit bytes.
func (s *Schema) ReadPatch(r *Reader, old []byte, limit int) []byte {
	var was Reader
	was.Reset(old)
	p := patcher{r: r, w: new(Writer), limit: 8 * int64(limit), form: quantised}
	p.edit([...]*Schema{&noKey, s}, &was)
	return p.w.Bytes()
}

// patcher reads a patch from r, and writes its result to w.
type patcher struct {
	r     *Reader
	w     *Writer
	limit int64 // bits
	form  form
}

func (p *patcher) count(old *list, most int) int {
	change := p.r.ReadVarint()
	if change < -int64(old.n) || change > int64(most-old.n) {
		p.r.Fail(ErrTooLong)
		return 0
	}
	return old.n + int(change)
}

func (p *patcher) take(from *Reader) {
	if int64(p.w.Len())+int64(from.Remaining()) > p.limit {
		p.r.Fail(ErrTooLong)
		return
	}
	from.copyTo(p.w)
}

func (p *patcher) add(b *Blob, n int) {
	least, _ := b.itemBits(p.form)
	start := p.r.pos
	b.skipItems(p.r, p.r.checkCount(uint64(n), n, least), p.form)
	p.take(&Reader{buf: p.r.buf, pos: start, end: p.r.pos})
}

// items makes n of them.
func (p *patcher) items(b *Blob, old *list, n int) {
	if old.n == 0 {
		p.add(b, n)
		return
	}
	r := p.r
	// Edits go forward through the old items, so that their time follows the list's size.
	shift, edited := int64(0), int64(-1)
	for i := 0; i < n && r.Err() == nil; {
		step, left := r.ReadBits(stepBits), n-i
		from, length := int64(old.n-left), left
		if step == stepCopy || step == stepEdit {
			shift += r.ReadVarint()
			from, length = int64(i)+shift, 1
		}
		if step == stepCopy || step == stepAdd {
			length = 1 + r.checkLength(r.ReadUvarint(), left-1)
		}
		switch {
		case step == stepAdd:
			p.add(b, length)
		case from < 0 || from > int64(old.n-length), step == stepEdit && (from <= edited || !b.IsCollection()):
			r.Fail(ErrInvalid)
		case step == stepEdit:
			edited = from
			p.edit(b.itemSchemas(), old.items(int(from), int(from)+1))
		default:
			p.take(old.items(int(from), int(from)+length))
		}
		i += length
	}
}

func (p *patcher) edit(halves [2]*Schema, old *Reader) {
	const none = -1
	nextGap := func() int {
		if !p.r.ReadBool() {
			return none
		}
		return p.r.checkLength(p.r.ReadUvarint(), 2*MaxFields)
	}
	gap := nextGap()
	for cell, blob := range sentFields(halves) {
		field := *old
		switch {
		case gap != 0 && cell != nil:
			old.skip(cell.width(p.form))
		case gap != 0:
			blob.skipItems(old, blob.readCount(old, p.form), p.form)
		case cell != nil:
			width := cell.width(p.form)
			old.skip(width)
			p.w.WriteBits(p.r.ReadBits(width), width)
		default:
			was := blob.readList(old, p.form)
			n := p.count(&was, blob.limit(p.form))
			blob.writeCount(p.w, n, p.form)
			p.items(blob, &was, n)
		}
		if gap == 0 {
			gap = nextGap()
			continue
		}
		field.end = old.pos
		p.take(&field)
		gap = max(gap-1, none)
	}
	if gap != none || old.Err() != nil {
		p.r.Fail(ErrInvalid)
	}
	p.take(new(Reader)) // for the limit
}

// sentFields yields an item's fields in the order of their bits. Each is a cell or a blob.
func sentFields(halves [2]*Schema) func(yield func(*Cell, *Blob) bool) {
	return func(yield func(*Cell, *Blob) bool) {
		for _, s := range halves {
			for i := range s.cells {
				if !s.cells[i].Server && !yield(&s.cells[i], nil) {
					return
				}
			}
			for _, i := range s.sentBlobs {
				if !yield(nil, &s.blobs[i]) {
					return
				}
			}
		}
	}
}
