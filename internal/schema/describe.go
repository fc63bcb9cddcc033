package schema

import (
	"cmp"
	"fmt"
	"math"
)

const (
	descriptionVersion = 1
	maxPath            = 1024
	// A description of a cell or of a blob is longer than this, whatever its path.
	leastCellBits, leastBlobBits = 32, 4
)

// MarshalBinary returns the description that [ParseSchema] reads. It never
// fails.
func (s *Schema) MarshalBinary() ([]byte, error) {
	var w Writer
	w.WriteBits(descriptionVersion, 8)
	s.describe(&w)
	return w.Bytes(), nil
}

func (c *Cell) flags() [7]*bool {
	return [...]*bool{&c.Ranged, &c.Angle, &c.Lerp, &c.Owner, &c.Server, &c.Pulse, &c.Button}
}

func (c *Cell) numbers() [4]*float64 { return [...]*float64{&c.Min, &c.Max, &c.Step, &c.Snap} }

func (s *Schema) describe(w *Writer) {
	w.WriteUvarint(uint64(len(s.cells)))
	for i := range s.cells {
		c := &s.cells[i]
		w.WriteString(c.Path)
		w.WriteBits(uint64(c.Kind), 3)
		w.WriteBits(uint64(c.ExactBits), 7)
		w.WriteBits(uint64(c.Bits), 7)
		w.WriteBits(uint64(c.Group), 2)
		w.WriteBits(uint64(c.Pos), 2)
		for _, flag := range c.flags() {
			w.WriteBool(*flag)
		}
		for _, number := range c.numbers() {
			if w.WriteBool(*number != 0); *number != 0 {
				w.WriteBits(math.Float64bits(*number), 64)
			}
		}
	}
	w.WriteUvarint(uint64(len(s.blobs)))
	for _, b := range s.blobs {
		w.WriteString(b.Path)
		w.WriteBits(uint64(b.Kind), 2)
		w.WriteBool(b.Owner)
		w.WriteBool(b.Server)
		w.WriteUvarint(uint64(b.Max % NoMax))
		if b.Kind == MapBlob {
			w.WriteUvarint(uint64(b.WriteMax))
			b.Key.describe(w)
		}
		if b.IsCollection() {
			b.Element.describe(w)
		}
	}
}

// ParseSchema reads what MarshalBinary wrote. The data may be hostile: the
// memory that it takes is in proportion to its length.
func ParseSchema(data []byte) (*Schema, error) {
	var r Reader
	r.Reset(data)
	if version := r.ReadBits(8); r.Err() == nil && version != descriptionVersion {
		return nil, fmt.Errorf("wire: the schema's description has version %d, and this build reads %d; use a build that matches its writer", version, descriptionVersion)
	}
	s := parseSchema(&r, 0)
	if r.Remaining() >= 8 {
		r.Fail(ErrInvalid)
	}
	if r.Err() != nil {
		return nil, fmt.Errorf("reading a schema's description: %w", r.Err())
	}
	return s, nil
}

func parseSchema(r *Reader, depth int) *Schema {
	// An element's hidden fields are in extensions. Any here would take no bits, and cost time for no input.
	hidden := func(owner, server bool) bool { return depth > 0 && (owner || server) }
	cells := make([]Cell, r.checkCount(r.ReadUvarint(), MaxFields, leastCellBits))
	for i := 0; i < len(cells) && r.Err() == nil; i++ {
		if cells[i] = parseCell(r); hidden(cells[i].Owner, cells[i].Server) {
			r.Fail(ErrInvalid)
		}
	}
	// Nested counts can each claim the same bytes, so this grows as it is read.
	var blobs []Blob
	for n := r.checkCount(r.ReadUvarint(), MaxFields-len(cells), leastBlobBits); n > 0 && r.Err() == nil; n-- {
		b := Blob{Path: r.ReadString(maxPath), Kind: BlobKind(r.ReadBits(2)), Owner: r.ReadBool(), Server: r.ReadBool()}
		b.Max = cmp.Or(int(min(r.ReadUvarint(), MaxLength+1)), NoMax)
		if hidden(b.Owner, b.Server) || b.IsCollection() && depth == MaxDepth {
			r.Fail(ErrInvalid)
		} else if b.IsCollection() {
			if b.Kind == MapBlob {
				b.WriteMax = int(min(r.ReadUvarint(), MaxLength))
				b.Key = parseSchema(r, MaxDepth) // a key holds no collection
			}
			b.Element = parseSchema(r, depth+1)
		}
		blobs = append(blobs, b)
	}
	if r.Err() != nil {
		return nil
	}
	s, err := newSchema(cells, blobs)
	if err != nil {
		r.Fail(fmt.Errorf("%w: %q", ErrInvalid, err.Error()))
	}
	return s
}

func parseCell(r *Reader) Cell {
	c := Cell{
		Path:      r.ReadString(maxPath),
		Kind:      Kind(r.ReadBits(3)),
		ExactBits: int(r.ReadBits(7)),
		Bits:      int(r.ReadBits(7)),
		Group:     Group(r.ReadBits(2)),
		Pos:       int(r.ReadBits(2)),
	}
	for _, flag := range c.flags() {
		*flag = r.ReadBool()
	}
	for _, number := range c.numbers() {
		if r.ReadBool() {
			*number = math.Float64frombits(r.ReadBits(64))
		}
		if math.IsNaN(*number) {
			r.Fail(ErrInvalid)
		}
	}
	switch n := c.ExactBits; {
	case c.Kind == Bool && n == 1, c.Kind == Float32 && n == 32, c.Kind == Float64 && n == 64:
	case (c.Kind == Int || c.Kind == Uint) && (n == 8 || n == 16 || n == 32 || n == 64):
	default:
		r.Fail(ErrInvalid)
	}
	return c
}
