package schema

import "math/bits"

// shortFormBits is the narrowest cell for which a delta has short forms.
const shortFormBits = 8

// hasShortForms reports whether a run is one cell whose quantised form counts steps.
func (s *Schema) hasShortForms(r run) bool {
	c := &s.cells[r.start]
	return c.Group == Alone && c.Bits >= shortFormBits && (!c.Kind.IsFloat() || c.Step != 0)
}

// writeChange writes a run that differs from its base. Controls mostly change in one
// of three ways, which are short: one button, a return to rest, or a small move.
func (s *Schema) writeChange(w *Writer, r run, was, is unit) {
	if !s.hasShortForms(r) {
		s.writeRun(w, r, is)
		return
	}
	c := &s.cells[r.start]
	rest, _ := s.grids[r.start].quantize(0)
	moveBits := c.Bits/2 - 1
	move := int64(is[0] - was[0])
	code := uint64(move<<1^move>>63) - 1
	switch flipped := is[0] ^ was[0]; {
	case c.Button && bits.OnesCount64(flipped) == 1:
		w.WriteBool(true)
		w.WriteBits(uint64(bits.TrailingZeros64(flipped)), bits.Len(uint(c.Bits-1)))
	case !c.Button && is[0] == rest:
		w.WriteBits(0b01, 2)
	case !c.Button && code>>moveBits == 0:
		w.WriteBits(0b11, 2)
		w.WriteBits(code, moveBits)
	default:
		w.WriteBool(false)
		w.WriteBits(is[0], c.Bits)
	}
}

// readChange reads what writeChange wrote. base and the result are in the exact form.
func (s *Schema) readChange(r *Reader, run run, base uint64) unit {
	if !s.hasShortForms(run) || !r.ReadBool() {
		return s.readRun(r, run)
	}
	c, g := &s.cells[run.start], &s.grids[run.start]
	q, _ := g.quantize(base)
	switch {
	case c.Button:
		q ^= 1 << r.ReadBits(bits.Len(uint(c.Bits-1)))
	case !r.ReadBool():
		q, _ = g.quantize(0)
	default:
		code := r.ReadBits(c.Bits/2-1) + 1
		q += code>>1 ^ -(code & 1)
	}
	return unit{g.restore(q & lowBits(c.Bits))}
}
