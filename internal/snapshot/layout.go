package snapshot

import (
	"math/bits"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/wire"
)

// A form is one of the three ways in which a client can be shown an entity.
type form uint8

const (
	formQuantised form = iota // public fields, quantised
	formExact                 // public fields, bit for bit: the client predicts it
	formOwned                 // and `owner` fields
	formCount
)

// field is a cell as one form sends it.
type field struct {
	cell    int
	bits    int
	mask    uint64
	context int
	depth   int   // of the tree that codes a residue's length
	linear  bool  // a linear record expects it to keep its speed
	kind    uint8 // kindRotation or kindOther
}

// A turn can start at once, and a change of course cannot. So rotations are predicted apart.
const (
	kindOther = iota
	kindRotation
	fieldKinds
)

// shape is all that one form sends of a type.
type shape struct {
	fields       []field
	blobs        []blobField
	linearFields []field // those of fields that are linear
	// mostBits is what the cells can take in a whole record.
	mostBits int
	// bulk is the cells that a core leaves out.
	bulk     []field
	bulkBits int
}

func (s *shape) findLinearFields() {
	for _, f := range s.fields {
		if f.linear {
			s.linearFields = append(s.linearFields, f)
		}
	}
}

// same reports whether two rows' cells agree in all that the shape sends.
func (s *shape) same(a, b []uint64) bool {
	for i := range s.fields {
		if cell := s.fields[i].cell; a[cell] != b[cell] {
			return false
		}
	}
	return true
}

// shapeOf returns what a record holds.
func (l *layout) shapeOf(t *timing) *shape {
	if t.split {
		return &l.cores[t.form]
	}
	return &l.shapes[t.form]
}

// What a change to a cell means to a client, as bits that are shifted left by its form.
const (
	effectMoves  = 1
	effectAlters = 1 << formCount // no linear record can change the cell
	// effectSteps is motion only if it keeps happening. That makes an entity which changes on
	// each tick cheap to list, and spares one that changes once a second sample.
	effectSteps = 1 << (2 * formCount)
	everyForm   = 1<<formCount - 1
)

type blobField struct {
	*schema.Blob
	index, context int
	meter          int // its number for coder.meter
}

// layout is a Type, prepared for coding.
type layout struct {
	Type
	cells           []schema.Cell
	blobs           []schema.Blob
	shapes, cores   [formCount]shape
	bulky           bool // it can be split
	contexts        int
	effects         []uint16         // by cell
	ruled           bool             // viewers' rules are asked about it
	placed          bool             // it has a position
	hasServerFields bool             // it has `server` fields
	concealed       [formCount][]int // the cells that each form leaves out
	public          []cellRange      // the cells that every form sends
	serverCells     []int
	snaps           []int // the cells whose jumps are teleports
}

type cellRange struct{ start, end int }

// A field's contexts, from field.context.
const (
	fieldZero    = 0  // in a whole record
	fieldChanged = 1  // 6: by whether it was moving, and the outcome of the field before
	fieldLinear  = 7  // 3: by the outcome of the field before
	fieldMissed  = 10 // 3, likewise
	fieldTrees   = 13 // 4 trees
)

func newLayouts(types []Type) []*layout {
	layouts := make([]*layout, len(types))
	for i, t := range types {
		layouts[i] = newLayout(t)
	}
	return layouts
}

func newLayout(t Type) *layout {
	if !(t.Priority > 0) {
		t.Priority = 1
	}
	l := &layout{Type: t, cells: t.Schema.Cells(), blobs: t.Schema.Blobs(), contexts: bodyContexts}
	blended := false
	for i, cell := range l.cells {
		blended = blended || cell.Lerp && !cell.Server
		l.placed, l.hasServerFields = l.placed || cell.Pos > 0, l.hasServerFields || cell.Server
		for f := range formCount {
			if cell.Server || cell.Owner && f != formOwned {
				l.concealed[f] = append(l.concealed[f], i)
			}
		}
		if cell.Snap > 0 && !cell.Server && (!cell.Owner || t.OwnerFieldsTeleport) {
			l.snaps = append(l.snaps, i)
		}
	}
	for i, cell := range l.cells {
		if cell.Server {
			l.serverCells = append(l.serverCells, i)
			continue
		}
		exact := l.newField(i, cell.ExactBits)
		l.shapes[formOwned].fields = append(l.shapes[formOwned].fields, exact)
		if !cell.Owner {
			if n := len(l.public); n == 0 || l.public[n-1].end < i {
				l.public = append(l.public, cellRange{start: i})
			}
			l.public[len(l.public)-1].end = i + 1
			l.shapes[formExact].fields = append(l.shapes[formExact].fields, exact)
			l.shapes[formQuantised].fields = append(l.shapes[formQuantised].fields, l.newField(i, cell.Bits))
		}
	}
	for i, blob := range l.blobs {
		l.hasServerFields = l.hasServerFields || blob.Server
		for f := range formCount {
			if !blob.Server && (!blob.Owner || f == formOwned) {
				l.shapes[f].blobs = append(l.shapes[f].blobs, blobField{&l.blobs[i], i, l.contexts, 1 + len(l.cells) + i})
			}
		}
		l.contexts += count(!blob.Server) // a client of another build is not told of the rest
	}
	l.effects = make([]uint16, len(l.cells))
	for f := range formCount {
		s := &l.shapes[f]
		for _, field := range s.fields {
			moves := l.cells[field.cell].Lerp
			l.effects[field.cell] |= uint16(effectMoves*count(moves)|effectSteps*count(!blended)|effectAlters*count(!field.linear)) << f
		}
		s.findLinearFields()
		l.cores[f] = l.splitShape(s)
		l.bulky = l.bulky || len(s.blobs)+len(l.cores[f].bulk) > 0
	}
	return l
}

func (l *layout) newField(cell, width int) field {
	f := field{cell: cell, bits: width, mask: 1<<width - 1, context: l.contexts}
	f.linear = l.cells[cell].Lerp && !l.cells[cell].Angle && width > 1
	f.kind = uint8(count(l.cells[cell].Angle || l.cells[cell].Group != schema.Alone))
	l.contexts += fieldTrees
	if width > 1 {
		f.depth = bits.Len(uint(width - 1))
		l.contexts += 4 << f.depth
	}
	return f
}

// show fills dst with what a client draws, given the cells and blobs that a
// form sends. Whatever that form hides is left zero.
func (l *layout) show(dst wire.Row, f form, cells []uint64, blobs []string) {
	if f == formQuantised {
		for _, s := range l.public {
			schema.RestoreRange(l.Schema, dst.Cells, cells, s.start, s.end)
		}
	} else {
		copy(dst.Cells, cells)
	}
	for _, i := range l.concealed[f] {
		dst.Cells[i] = 0
	}
	for i := range l.blobs {
		if blob := &l.blobs[i]; blob.Server || blob.Owner && f != formOwned {
			dst.Blobs[i] = ""
		} else {
			dst.Blobs[i] = blobs[i]
		}
	}
}
