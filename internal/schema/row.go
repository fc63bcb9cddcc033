package schema

import (
	"encoding/hex"
	"iter"
	"math"
	"strconv"
	"strings"
)

// Decode reads into row what a Layout's Encode wrote. Server fields are left as
// they were.
func (s *Schema) Decode(r *Reader, row *Row) error { return s.readRow(r, row, quantised) }

func (s *Schema) readRow(r *Reader, row *Row, f form) error {
	s.fit(row)
	s.inRow().decodeCells(r, row.address(), f)
	for i := range s.blobs {
		if b := &s.blobs[i]; f != quantised || !b.Server {
			row.Blobs[i] = b.read(r, f, row.Blobs[i])
		}
	}
	return r.Err()
}

// DecodeDelta reads into row what a Layout's EncodeDelta wrote. base is the row
// that was decoded for the writer's base, or an empty Row for the zero value.
// It may share its storage with row.
func (s *Schema) DecodeDelta(r *Reader, base Row, row *Row) error {
	s.fit(row)
	clear(row.Cells[copy(row.Cells, base.Cells):])
	clear(row.Blobs[copy(row.Blobs, base.Blobs):])
	if !s.inRow().decodeCellDelta(r, row.address(), row.address()) {
		return r.Err()
	}
	for i := range s.blobs {
		if b := &s.blobs[i]; !b.Server && r.ReadBool() {
			row.Blobs[i] = b.read(r, quantised, row.Blobs[i])
		}
	}
	return r.Err()
}

// read turns a blob on the wire into a blob in a Row. A collection in a Row is one
// bit that says whether it is quantised, then the collection as on the wire.
func (b *Blob) read(r *Reader, f form, old string) string {
	start := r.pos
	n := b.readCount(r, f)
	if b.Kind == StringBlob || n == 0 {
		return r.readText(n, old)
	}
	scratch := borrow()
	defer scratch.release()
	if b.IsCollection() {
		scratch.w.WriteBool(f == quantised)
	} else {
		start = r.pos
	}
	if b.skipItems(r, n, f); r.Err() != nil {
		return ""
	}
	whole := Reader{buf: r.buf, pos: start, end: r.pos}
	whole.copyTo(&scratch.w)
	return reuse(old, scratch.w.Bytes())
}

func reuse(old string, b []byte) string {
	if old == string(b) {
		return old
	}
	return string(b)
}

// itemWidth returns the bits of each item, or 0 if they vary.
func (b *Blob) itemWidth(f form) int {
	if b.IsCollection() && len(b.itemSchemas()[0].blobs)+len(b.Element.blobs) > 0 {
		return 0
	}
	width, _ := b.itemBits(f)
	return width
}

func (b *Blob) skipItems(r *Reader, n int, f form) {
	if width := b.itemWidth(f); width > 0 {
		r.skip(n * width)
		return
	}
	for ; n > 0 && r.Err() == nil; n-- {
		for _, s := range b.itemSchemas() {
			s.skip(r, f)
		}
	}
}

// skip passes over a key or an element.
func (s *Schema) skip(r *Reader, f form) {
	r.skip(s.cellBits[f])
	for i := range s.blobs {
		b := &s.blobs[i]
		b.skipItems(r, b.readCount(r, f), f)
	}
}

// openCollection starts r on a collection in a Row, and returns the form that it is in.
func openCollection(r *Reader, blob string, unquantised form) form {
	if r.Reset(stringBytes(blob)); r.ReadBool() {
		return quantised
	}
	return unquantised
}

// ValidBlob reports whether blob is well formed as blob i of a Row. A custom
// value is checked for its length only.
func (s *Schema) ValidBlob(i int, blob string) bool {
	if i < 0 || i >= len(s.blobs) || len(blob) > s.blobs[i].MaxBytes {
		return false
	}
	b := &s.blobs[i]
	if !b.IsCollection() || blob == "" {
		return true
	}
	var r Reader
	f := openCollection(&r, blob, bounded)
	b.skipItems(&r, b.readCount(&r, f), f)
	return r.Err() == nil && r.Remaining() < 8
}

// QuantizeBlob returns blob i of a Row as Decode would give it, which for a
// slice of tagged numbers is shorter. Other blobs, and a slice whose values
// are already on their steps, come back as they are, with no allocation.
func (s *Schema) QuantizeBlob(i int, blob string) string {
	b := &s.blobs[i]
	var r Reader
	if !b.IsCollection() || blob == "" || openCollection(&r, blob, bounded) == quantised {
		return blob
	}
	scratch := borrow()
	defer scratch.release()
	scratch.w.WriteBool(true)
	b.recode(&scratch.w, &r, bounded, quantised)
	if r.Err() != nil {
		return ""
	}
	return string(scratch.w.Bytes())
}

// recode rewrites a blob from the bounded form to the quantised, or the other way.
func (b *Blob) recode(w *Writer, r *Reader, from, to form) {
	n := b.readCount(r, from)
	b.writeCount(w, n, to)
	if !b.IsCollection() {
		items := r.take(n * b.itemWidth(from))
		items.copyTo(w)
		return
	}
	halves := b.itemSchemas()
	storage := make([]uint64, max(len(halves[0].cells), len(halves[1].cells)))
	for ; n > 0 && r.Err() == nil; n-- {
		for _, s := range halves {
			cells := storage[:len(s.cells)]
			for i := range cells {
				cells[i] = r.ReadBits(s.cells[i].width(from))
			}
			if to == quantised {
				s.Quantize(cells, cells)
			} else {
				s.Restore(cells, cells)
			}
			for i, cell := range cells {
				w.WriteBits(cell, s.cells[i].width(to))
			}
			for i := range s.blobs {
				s.blobs[i].recode(w, r, from, to)
			}
		}
	}
}

// Format yields the path and text of each cell and then each blob of row, so
// every row of a schema gives the same paths in the same order. A string is
// given as it is, a slice as "[{X:1 Y:2} {X:3 Y:4}]", a map as "map[1:2 3:4]",
// and a custom value in hexadecimal. What row lacks counts as zero.
func (s *Schema) Format(row Row) iter.Seq2[string, string] {
	return func(yield func(path, text string) bool) {
		for i := range s.cells {
			if !yield(s.cells[i].Path, s.cells[i].Format(item(row.Cells, i))) {
				return
			}
		}
		for i := range s.blobs {
			if !yield(s.blobs[i].Path, s.blobs[i].Format(item(row.Blobs, i))) {
				return
			}
		}
	}
}

func item[T any](list []T, i int) (v T) {
	if i < len(list) {
		return list[i]
	}
	return v
}

// Items yields the keys and the elements of a collection in a Row, as rows of b.Key and
// b.Element. A slice's keys are empty. It reuses the rows, and stops early if blob is malformed.
func (b *Blob) Items(blob string) iter.Seq2[Row, Row] {
	return func(yield func(key, element Row) bool) {
		if !b.IsCollection() {
			return
		}
		var r Reader
		var key, element Row
		f := openCollection(&r, blob, exact)
		for range b.readCount(&r, f) {
			if b.itemSchemas()[0].readRow(&r, &key, f) != nil || b.Element.readRow(&r, &element, f) != nil || !yield(key, element) {
				return
			}
		}
	}
}

// Len counts the elements of a collection in a Row.
func (b *Blob) Len(blob string) int {
	var r Reader
	return b.readCount(&r, openCollection(&r, blob, exact))
}

// Format returns a blob of a Row as text.
func (b *Blob) Format(blob string) string {
	switch b.Kind {
	case StringBlob:
		return blob
	case CustomBlob:
		return hex.EncodeToString([]byte(blob))
	}
	var elements []string
	for key, element := range b.Items(blob) {
		text := b.Element.formatElement(element)
		if b.Kind == MapBlob {
			text = b.Key.formatElement(key) + ":" + text
		}
		elements = append(elements, text)
	}
	if b.Kind == MapBlob {
		return "map[" + strings.Join(elements, " ") + "]"
	}
	return "[" + strings.Join(elements, " ") + "]"
}

func (s *Schema) formatElement(row Row) string {
	var fields []string
	for path, text := range s.Format(row) {
		if i := len(fields) - len(s.cells); i >= 0 && s.blobs[i].Kind == StringBlob {
			text = strconv.Quote(text)
		}
		if path == wholeValue && len(s.cells)+len(s.blobs) == 1 {
			return text
		}
		fields = append(fields, path+":"+text)
	}
	return "{" + strings.Join(fields, " ") + "}"
}

// Position returns the cells of row that are tagged pos, if there are any.
func (s *Schema) Position(row Row) (p [3]float64, ok bool) {
	for _, i := range s.position {
		if c := &s.cells[i]; i < len(row.Cells) {
			if p[c.Pos-1], ok = c.Float(row.Cells[i]), true; math.IsNaN(p[c.Pos-1]) {
				p[c.Pos-1] = 0
			}
		}
	}
	return p, ok
}
