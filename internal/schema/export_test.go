package schema

var UvarintBits = uvarintBits

// MaxExactBits returns the most that EncodeExact can write for a value whose
// lengths are within their limits, up to 1<<31 - 1.
func (s *Schema) MaxExactBits() int { return s.most[bounded] }

func (s *Schema) DecodeExact(r *Reader, row *Row) error { return s.readRow(r, row, exact) }
