package client

import "github.com/tickwire/tickwire/internal/schema"

// ruledFields is the fields of an entity that its prediction answers for: its position, and
// those that a rule changed. When the server changes any other, such as health, that is
// news and not a wrong guess.
type ruledFields struct {
	cells, blobs []bool
}

func (f *ruledFields) reset(s *schema.Schema) {
	f.cells, f.blobs = f.cells[:0], f.blobs[:0]
	cells := s.Cells()
	for i := range cells {
		f.cells = append(f.cells, cells[i].Pos != 0)
	}
	for range s.Blobs() {
		f.blobs = append(f.blobs, false)
	}
}

// add takes in the fields that differ between the states before and after some rules ran.
func (f *ruledFields) add(before, after schema.Row) {
	markChanged(f.cells, before.Cells, after.Cells)
	markChanged(f.blobs, before.Blobs, after.Blobs)
}

// copyOthers gives dst the fields of src that are not in the set.
func (f *ruledFields) copyOthers(dst, src schema.Row) {
	copyUnmarked(f.cells, dst.Cells, src.Cells)
	copyUnmarked(f.blobs, dst.Blobs, src.Blobs)
}

func markChanged[V comparable](marks []bool, before, after []V) {
	for i := range marks {
		marks[i] = marks[i] || before[i] != after[i]
	}
}

func copyUnmarked[V any](marks []bool, dst, src []V) {
	for i, marked := range marks {
		if !marked {
			dst[i] = src[i]
		}
	}
}
