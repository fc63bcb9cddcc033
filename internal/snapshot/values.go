package snapshot

import (
	"math/bits"

	"github.com/tickwire/tickwire/internal/schema"
)

// distance is a - b, the short way round the field's range.
func (f *field) distance(a, b uint64) int64 {
	unused := uint(64-f.bits) & 63
	return int64(((a-b)&f.mask)<<unused) >> unused
}

// In a linear record, each linear field that was moving is within one
// step of its prediction, and nothing else has changed. It takes about a bit and
// a half for each such field, and no modelling.
type linearStep struct {
	moving, misses int // how many fields
	missed, signs  uint64
}

// maxLinearFields is how many moving fields fit a linearStep.
const maxLinearFields = 16

// linearStepOf describes cells as a linearStep, if they are one. Only linear fields may differ.
func linearStepOf(s *shape, cells []uint64, base *baseline) (g linearStep, ok bool) {
	for i := range s.linearFields {
		f := &s.linearFields[i]
		if !base.movesLinearly(f) {
			if cells[f.cell] != base.cells[f.cell] {
				return g, false
			}
			continue
		}
		miss := f.distance(cells[f.cell], base.predict(f))
		if miss < -1 || miss > 1 || g.moving == maxLinearFields {
			return g, false
		}
		missed := uint64(miss) & 1
		g.moving++
		g.misses += int(missed)
		g.missed = g.missed<<1 | missed
		g.signs = g.signs<<missed | uint64(miss)>>63
	}
	return g, true
}

func (b *baseline) movesLinearly(f *field) bool {
	return f.linear && b.ratio != 0 && b.cells[f.cell] != b.prior[f.cell]
}

func (b *baseline) moving(s *shape) (fields int) {
	for i := range s.fields {
		fields += count(b.movesLinearly(&s.fields[i]))
	}
	return fields
}

func (c *coder) writeLinearStep(g linearStep) {
	c.meter(sharedField)
	c.raw(g.missed, g.moving)
	c.raw(g.signs, g.misses)
}

func (c *coder) readLinearStep(s *shape, cells []uint64, base *baseline) {
	moving := base.moving(s)
	if moving > maxLinearFields {
		c.invalid = true
		return
	}
	missed := c.raw(0, moving)
	misses := bits.OnesCount64(missed)
	signs := c.raw(0, misses)
	for i := range s.fields {
		f := &s.fields[i]
		cells[f.cell] = base.cells[f.cell]
		if !base.movesLinearly(f) {
			continue
		}
		cells[f.cell] = base.predict(f)
		if moving--; missed>>moving&1 == 1 {
			misses--
			cells[f.cell] = (cells[f.cell] + 1 - 2*(signs>>misses&1)) & f.mask
		}
	}
}

// wideField is the width past which a whole record marks a zero with one flag.
const wideField = 8

// wholeCells codes cells with no baseline.
func (c *coder) wholeCells(s *shape, cells []uint64) {
	for i := range s.fields {
		f := &s.fields[i]
		c.meter(1 + f.cell)
		var value uint64
		if f.bits <= wideField || c.flag(f.context+fieldZero, cells[f.cell] != 0) {
			value = c.raw(cells[f.cell], f.bits)
		}
		if c.decoding {
			cells[f.cell] = value
		}
	}
}

// The outcome of a field's guess. It is context for the next field, since
// what upsets one coordinate tends to upset the others.
const (
	outcomeRight = iota
	outcomeClose
	outcomeFar
	outcomes
)

// changedCells codes cells against a baseline, and returns the record's curves.
func (c *coder) changedCells(s *shape, cells []uint64, base *baseline) (curves uint8) {
	curves = c.curves(s, cells, base)
	outcome := outcomeRight
	for i := range s.fields {
		f := &s.fields[i]
		c.meter(1 + f.cell)
		was, predicted := base.cells[f.cell], base.predict(f)
		moving := count(predicted != was)
		value := was
		switch {
		case f.bits == 0:
		case curves>>f.kind&1 == 1 && base.follows(f):
			value, outcome = c.curvedField(f, cells[f.cell], base, outcome)
		case !c.flag(f.context+fieldChanged+3*moving+outcome, cells[f.cell] != was):
			outcome = outcomeRight
		case f.bits == 1:
			value, outcome = was^1, outcomeFar
		default:
			value, outcome = c.changedField(f, cells[f.cell], was, predicted, outcome)
		}
		if c.decoding {
			cells[f.cell] = value
		}
	}
	return curves
}

// changedField codes a value that differs from was, against its prediction if
// that saves more than a bit. Where prediction never helps, the model learns so,
// and the choice costs next to nothing.
func (c *coder) changedField(f *field, value, was, predicted uint64, outcome int) (uint64, int) {
	guess, miss := was, f.distance(value, was)
	off := f.distance(value, predicted)
	linear := predicted != was &&
		c.flag(f.context+fieldLinear+outcome, bits.Len64(magnitude(off))+1 < bits.Len64(magnitude(miss)))
	if linear {
		if guess, miss = predicted, off; !c.flag(f.context+fieldMissed+outcome, miss != 0) {
			return guess, outcomeRight
		}
	}
	tree := f.context + fieldTrees + (2*count(linear)+count(outcome == outcomeFar))<<f.depth
	length := 1 + c.tree(tree, bits.Len64(magnitude(miss))-1, f.depth)
	// The sign takes the place of the leading one.
	top := uint64(1) << (length - 1)
	body := c.raw(magnitude(miss)&^top|top*uint64(count(miss < 0)), length)
	if value = guess + (body | top); body&top != 0 {
		value = guess - body
	}
	return value & f.mask, outcomeClose + count(length > 1)
}

func magnitude(v int64) uint64 { return uint64(max(v, -v)) }

// blobs codes the strings, slices and custom fields that differ from base, which
// is nil in a whole record.
func (c *coder) blobs(s *shape, blobs, base []string) {
	for _, f := range s.blobs {
		c.meter(f.meter)
		was := ""
		if base != nil {
			was = base[f.index]
		}
		blob := was
		if c.flag(f.context, blobs[f.index] != was) {
			blob = c.changedBlob(f.Blob, blobs[f.index], was)
		}
		if c.decoding {
			blobs[f.index] = blob
		}
	}
}

// bulkVersion codes the number of the version that a split record names. was is its baseline's, or 0.
func (c *coder) bulkVersion(at, was uint64) uint64 {
	c.meter(0)
	if was != 0 && !c.flag(ctxNewBulk, at != was) {
		return was
	}
	return was + 1 + c.small(at-was-1)
}

// changedBlob codes a collection by the element, unless that takes more than the bytes that differ.
func (c *coder) changedBlob(b *schema.Blob, blob, was string) string {
	if !b.IsCollection() || was == "" {
		return c.changedBytes(blob, was, b.MaxBytes)
	}
	var patch string
	if !c.decoding {
		c.patch.Reset()
		b.WritePatch(&c.patch, was, blob)
		if prefix, suffix := sharedEnds(blob, was); len(c.patch.Bytes()) <= len(blob)-int(prefix+suffix) {
			patch = string(c.patch.Bytes())
		}
	}
	if !c.rawFlag(patch != "") {
		return c.changedBytes(blob, was, b.MaxBytes)
	}
	if patch = c.changedBytes(patch, "", recordRoom); !c.decoding {
		return blob
	}
	var r schema.Reader
	r.Reset([]byte(patch))
	blob = b.ReadPatch(&r, was, recordRoom)
	c.invalid = c.invalid || r.Err() != nil
	return blob
}

// changedBytes leaves out those that are shared with either end of the old blob.
func (c *coder) changedBytes(blob, was string, maxBytes int) string {
	var prefix, suffix uint64
	if was != "" {
		prefix, suffix = sharedEnds(blob, was)
		prefix, suffix = c.small(prefix), c.small(suffix)
	}
	fresh := c.number(ctxBlobLength, uint64(len(blob))-prefix-suffix)
	if !c.decoding {
		for i := range fresh {
			c.raw(uint64(blob[prefix+i]), 8)
		}
		return blob
	}
	old := uint64(len(was))
	if prefix > old || suffix > old-prefix || fresh > uint64(len(c.in)) || prefix+fresh+suffix > uint64(maxBytes) {
		c.invalid = true
		return ""
	}
	c.blob = append(c.blob[:0], was[:prefix]...)
	for range fresh {
		c.blob = append(c.blob, byte(c.raw(0, 8)))
	}
	c.blob = append(c.blob, was[old-suffix:]...)
	return string(c.blob)
}

func sharedEnds(a, b string) (prefix, suffix uint64) {
	shortest, p, s := min(len(a), len(b)), 0, 0
	for p < shortest && a[p] == b[p] {
		p++
	}
	for p+s < shortest && a[len(a)-1-s] == b[len(b)-1-s] {
		s++
	}
	return uint64(p), uint64(s)
}
