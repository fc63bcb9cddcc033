package snapshot

import (
	"slices"
	"unsafe"
)

// A few bytes of a patch or a record can make a client hold a large value once more. So a
// Receiver counts what it holds of them, each time that it has made an eighth of its limit.

const (
	defaultMaxMemory = 512 << 20
	// sampleCellBytes is what a sample keeps for each cell.
	sampleCellBytes = 4 * 8
)

type memory struct {
	limit int
	made  int // bytes since the last count
	over  bool
	kept  func(visit func([]string))
}

// spend notes so many new bytes of large values, and reports whether they are within the limit.
func (r *Receiver) spend(bytes int) bool {
	m := &r.memory
	m.made += bytes
	if m.made > m.limit/8 && !m.over {
		m.made, m.over = 0, r.countMemory() > m.limit
	}
	return !m.over
}

// Exhausted reports that the Receiver is over its memory, and so must not be drawn from.
func (r *Receiver) Exhausted() bool { return r.memory.over }

// A client decodes an entity into about so many values, to draw it or to predict it.
const drawnCopies, predictedCopies = 2, 8

// weigh notes what a sample that is about to join a track will take when it is decoded.
func (r *Receiver) weigh(t *track, s *sample) {
	s.footprint = 0
	before := t.by(s.tick)
	switch {
	case s.gone || r.memory.over:
	case before != nil && !before.gone && before.form == s.form && slices.Equal(before.row.Blobs, s.row.Blobs):
		s.footprint = before.footprint
	default:
		copies := int64(predictedCopies)
		if s.form == formQuantised {
			copies = drawnCopies
		}
		bytes := min(copies*r.layouts[t.typ].Footprint(s.given()), int64(r.memory.limit)+1<<10)
		s.footprint = uint32(bytes >> 10)
		r.memory.made += int(bytes)
	}
}

// countMemory counts each string once, however many samples share it.
func (r *Receiver) countMemory() (bytes int) {
	counted := map[*byte]bool{}
	addBlobs := func(blobs []string) {
		for _, blob := range blobs {
			if at := unsafe.StringData(blob); len(blob) > smallBulk && !counted[at] {
				counted[at] = true
				bytes += len(blob)
			}
		}
	}
	addSamples := func(samples []*sample) {
		var largest uint32
		for _, s := range samples {
			addBlobs(s.row.Blobs)
			addBlobs(s.given().Blobs)
			largest = max(largest, s.footprint)
		}
		bytes += int(largest) << 10
	}
	if r.memory.kept != nil {
		r.memory.kept(addBlobs)
	}
	for typ, l := range r.layouts {
		if spares := &r.spareSamples[typ]; l.bulky {
			bytes += spares.made * sampleCellBytes * len(l.cores[formOwned].bulk)
			for _, s := range spares.free {
				clear(s.row.Blobs)
			}
		}
	}
	for _, t := range r.tracks {
		addSamples(t.samples)
	}
	for _, h := range r.held.byID {
		addSamples(h.samples)
	}
	for _, e := range r.stream.entities {
		bytes += len(e.cells) + len(e.patch)
		for _, version := range e.versions {
			bytes += 8 * len(version.row.Cells)
			addBlobs(version.row.Blobs)
		}
	}
	return bytes
}
