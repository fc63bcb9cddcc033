package snapshot

import "unsafe"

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
}

// spend notes so many new bytes of large values, and reports whether they are within the limit.
func (r *Receiver) spend(bytes int) bool {
	m := &r.memory
	m.made += bytes
	if m.made > m.limit/8 {
		m.made, m.over = 0, r.countMemory() > m.limit
	}
	return !m.over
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
		for _, s := range samples {
			addBlobs(s.row.Blobs)
		}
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
