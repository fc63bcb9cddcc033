package schema

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"math/bits"
)

// Limits on a type.
const (
	DefaultMax = 1024          // the [Limit] that rooms and rollback put on what a player sends
	MaxLength  = 1 << 24       // the largest max tag
	NoMax      = math.MaxInt32 // the Max of a Blob with no max tag and no Limit
	MaxFields  = 1 << 20       // cells and blobs in one type, with arrays flattened
	MaxDepth   = 8             // slices and maps within others
)

// BlobKind is the sort of value that a [Blob] holds.
type BlobKind uint8

// The kinds of blob.
const (
	StringBlob BlobKind = iota
	SliceBlob
	CustomBlob
	MapBlob
)

// Blob describes a field whose size varies. In a [Row] a string is itself, the
// other kinds are encoded, and "" is the zero value of all three.
type Blob struct {
	Path string
	Kind BlobKind
	Max  int // elements of a slice or a map; otherwise bytes; or NoMax
	// WriteMax is the max tag of a map that keeps all its entries. It limits only what a client writes.
	WriteMax int
	MaxBytes int     // the longest that it can be in a Row
	Key      *Schema // of a map
	Element  *Schema // of a slice, or the value of a map
	Owner    bool    // sent to the owner only
	Server   bool    // never sent
}

// Row is a value without its Go type: the exact form of each [Cell], and each
// [Blob], in the schema's order.
type Row struct {
	Cells []uint64
	Blobs []string
}

// Schema describes a type. It is immutable and safe for concurrent use.
type Schema struct {
	cells     []Cell
	blobs     []Blob
	grids     []grid
	sent      []run // the scalars and groups that are not the server's alone
	sentBlobs []int // the blobs that are not
	hash      uint64
	position  []int           // the cells tagged pos
	parent    run             // the cell tagged parent, if there is one; no description has it
	notes     map[string]note // by path

	least, most [forms]int // bits of one value in each form
	cellBits    [forms]int
}

// run is a scalar or a group: the cells that are quantised together.
type run struct{ start, end int }

// form is a way of encoding a value.
type form uint8

const (
	quantised form = iota
	exact          // every bit, even of what is too long
	bounded        // exact, with lengths cut to their max
	forms
)

// newSchema checks a description and fills in the sizes that follow from it.
func newSchema(cells []Cell, blobs []Blob) (*Schema, error) {
	s := &Schema{cells: cells, blobs: blobs, grids: make([]grid, len(cells))}
	for start := 0; start < len(cells); {
		end := start + cells[start].Group.Size()
		if err := s.addRun(run{start, end}); err != nil {
			return nil, fmt.Errorf("%s: %w", cells[start].Path, err)
		}
		start = end
	}
	for i := range cells {
		if cells[i].Pos != 0 {
			s.position = append(s.position, i)
		}
	}
	s.cellBits, s.most = s.least, s.least
	for i := range blobs {
		if err := s.addBlob(&blobs[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", blobs[i].Path, err)
		}
		if !blobs[i].Server {
			s.sentBlobs = append(s.sentBlobs, i)
		}
	}
	var w Writer
	s.describe(&w)
	hash := fnv.New64a()
	hash.Write(w.Bytes())
	s.hash = hash.Sum64()
	return s, nil
}

func (s *Schema) addRun(r run) (err error) {
	if r.end > len(s.cells) {
		return errors.New("its group is cut short")
	}
	first := &s.cells[r.start]
	for i := r.start; i < r.end; i++ {
		c := &s.cells[i]
		if c.Group != first.Group || c.Owner != first.Owner || c.Server != first.Server {
			return errors.New("the components of a quat or unit must agree on owner and server")
		}
		c.Part = i - r.start
		if s.grids[i], err = newGrid(c); err != nil {
			return err
		}
		c.Bits = s.grids[i].bits
		s.least[exact] += c.ExactBits
		s.least[bounded] += c.ExactBits
		if !c.Server {
			s.least[quantised] += c.Bits
		}
	}
	if !first.Server {
		s.sent = append(s.sent, r)
	}
	return nil
}

func (s *Schema) addBlob(b *Blob) error {
	if b.Max < 1 || b.Max > MaxLength && b.Max != NoMax {
		return fmt.Errorf("max must be from 1 to %d", MaxLength)
	}
	if least, _ := b.itemBits(quantised); least == 0 {
		return errors.New("its elements hold nothing to send; use a count, or put owner or server on the whole slice")
	}
	b.MaxBytes = b.Max
	if b.IsCollection() {
		b.MaxBytes = max(b.mostBits(bounded), b.mostBits(quantised))/8 + 1
	}
	for f := range forms {
		if f != quantised || !b.Server {
			s.least[f] += b.countBits(0, f)
			s.most[f] = saturate(int64(s.most[f]) + int64(b.mostBits(f)))
		}
	}
	return nil
}

func saturate(n int64) int { return int(min(n, math.MaxInt32)) }

// Cells describes the scalars. The caller must not change the result.
func (s *Schema) Cells() []Cell { return s.cells }

// Blobs describes the fields that vary in size. The caller must not change the
// result.
func (s *Schema) Blobs() []Blob { return s.blobs }

// Hash identifies the schema. It covers the fields' names, order and kinds and
// every tag but tolerance, default, parent and axis, and not the names of Go types.
func (s *Schema) Hash() uint64 { return s.hash }

// MaxBits returns the most that Encode can write, up to 1<<31 - 1.
func (s *Schema) MaxBits() int { return s.most[quantised] }

// NewRow returns the row of the type's zero value.
func (s *Schema) NewRow() Row {
	return Row{Cells: make([]uint64, len(s.cells)), Blobs: make([]string, len(s.blobs))}
}

// fit gives row the schema's shape, reusing its storage.
func (s *Schema) fit(row *Row) {
	if cap(row.Cells) < len(s.cells) {
		row.Cells = make([]uint64, len(s.cells))
	}
	if cap(row.Blobs) < len(s.blobs) {
		row.Blobs = make([]string, len(s.blobs))
	}
	row.Cells, row.Blobs = row.Cells[:len(s.cells)], row.Blobs[:len(s.blobs)]
}

// Quantize turns a whole row's cells from the exact form to the quantised, and
// counts the values that it clamped. dst may be src.
func (s *Schema) Quantize(dst, src []uint64) (clamped int) {
	grids := s.grids
	dst, src = dst[:len(grids)], src[:len(grids)]
	for i := quantizePlain(grids, dst, src, 0); i < len(grids); i = quantizePlain(grids, dst, src, i+1) {
		var n int
		if g := &grids[i]; g.method == groupMember {
			end := i + s.cells[i].Group.Size()
			var u unit
			copy(u[:], src[i:end])
			u, n = quantizeGroup(grids[i:end], u)
			i += copy(dst[i:end], u[:]) - 1
		} else {
			dst[i], n = g.quantize(src[i])
		}
		clamped += n
	}
	return clamped
}

// QuantizeChanges is a quicker Quantize, for a dst that holds the quantised form of was. It may
// leave out of its count the cells that are as they were. It is no method, since those are public.
func QuantizeChanges(s *Schema, dst, src, was []uint64) (clamped int) {
	dst, src, was = dst[:len(s.grids)], src[:len(s.grids)], was[:len(s.grids)]
	for i := range src {
		if src[i] == was[i] {
			continue
		}
		g := &s.grids[i]
		if g.method == groupMember {
			return s.Quantize(dst, src)
		}
		q, n := g.quantize(src[i])
		dst[i], clamped = q, clamped+n
	}
	return clamped
}

// Restore turns a whole row's cells from the quantised form to the exact. The
// results are in range whatever src holds. dst may be src.
func (s *Schema) Restore(dst, src []uint64) { RestoreRange(s, dst, src, 0, len(s.grids)) }

// RestoreRange is Restore for the cells from start up to end, which must not divide a group.
func RestoreRange(s *Schema, dst, src []uint64, start, end int) {
	grids := s.grids[:end]
	dst, src = dst[:len(grids)], src[:len(grids)]
	for i := restorePlain(grids, dst, src, start); i < len(grids); i = restorePlain(grids, dst, src, i+1) {
		if g := &grids[i]; g.method != groupMember {
			dst[i] = g.restore(src[i])
			continue
		}
		end := i + s.cells[i].Group.Size()
		var u unit
		copy(u[:], src[i:end])
		u = restoreGroup(grids[i:end], u)
		i += copy(dst[i:end], u[:]) - 1
	}
}

func (s *Schema) restoreRun(r run, q unit) unit {
	if r.end-r.start > 1 {
		return restoreGroup(s.grids[r.start:r.end], q)
	}
	return unit{s.grids[r.start].restore(q[0])}
}

func (s *Schema) writeRun(w *Writer, r run, q unit) {
	for i := r.start; i < r.end; i++ {
		w.WriteBits(q[i-r.start], s.grids[i].bits)
	}
}

// readRun reads the quantised form of a run and returns its exact form.
func (s *Schema) readRun(from *Reader, r run) unit {
	var q unit
	for i := r.start; i < r.end; i++ {
		q[i-r.start] = from.ReadBits(s.grids[i].bits)
	}
	return s.restoreRun(r, q)
}

// flagged reports whether a delta spends a bit on whether a run changed. A run
// of one bit is cheaper to send outright.
func (s *Schema) flagged(r run) bool { return s.grids[r.start].bits > 1 }

// A blob on the wire is a count, then that many items: the bytes of a string,
// the elements of a slice, the keys and values of a map, or the bits of a custom value.

func (b *Blob) limit(f form) int {
	switch {
	case f == exact, b.Max == NoMax:
		return NoMax
	case b.Kind == CustomBlob:
		return 8 * b.Max
	}
	return b.Max
}

// fixedCount reports whether the count has a fixed width, which is shorter
// than a varint when the limit is small. A map's is the same whatever its limit.
func (b *Blob) fixedCount(f form) bool {
	return f == quantised && b.Kind != CustomBlob && b.Kind != MapBlob && b.Max <= 255
}

func (b *Blob) countBits(n int, f form) int {
	if b.fixedCount(f) {
		return bits.Len(uint(b.Max))
	}
	return uvarintBits(uint64(n))
}

func (b *Blob) itemBits(f form) (least, most int) {
	switch b.Kind {
	case SliceBlob:
		return b.Element.least[f], b.Element.most[f]
	case MapBlob:
		return b.Key.least[f] + b.Element.least[f], saturate(int64(b.Key.most[f]) + int64(b.Element.most[f]))
	case CustomBlob:
		return 1, 1
	}
	return 8, 8
}

func (b *Blob) mostBits(f form) int {
	_, item := b.itemBits(f)
	n := b.limit(f)
	return saturate(int64(b.countBits(n, f)) + int64(n)*int64(item))
}

func (b *Blob) writeCount(w *Writer, n int, f form) {
	if b.fixedCount(f) {
		w.WriteBits(uint64(n), b.countBits(n, f))
	} else {
		w.WriteUvarint(uint64(n))
	}
}

func (b *Blob) readCount(r *Reader, f form) int {
	item, _ := b.itemBits(f)
	if b.fixedCount(f) {
		return r.checkCount(r.ReadBits(b.countBits(0, f)), b.Max, item)
	}
	return r.checkCount(r.ReadUvarint(), b.limit(f), item)
}
