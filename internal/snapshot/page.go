package snapshot

import "github.com/tickwire/tickwire/wire"

// pageRecords trades locality against the memory that one kept record can pin.
const pageRecords = 8

// page holds records of one type and tick side by side. Records are made and
// recycled by the page, so that the old ones need never be read again.
type page struct {
	holders int // its batch, and each link that keeps one of its records
	typ     int
	used    int
	records []record
}

// batch holds the pages of one tick, for as long as a viewer's log has a part
// from that tick. That saves counting each use of each record.
type batch struct {
	holders int
	pages   []*page
}

func (l *layout) preparePages(slab []page) {
	n, m, total := len(l.cells), len(l.blobs), pageRecords*len(slab)
	records, cells, blobs := make([]record, total), make([]uint64, 2*n*total), make([]string, m*total)
	for i := range slab {
		p := &slab[i]
		p.records = carve(&records, pageRecords)
		for j := range p.records {
			p.records[j] = record{page: p, row: wire.Row{Cells: carve(&cells, 2*n)[:n], Blobs: carve(&blobs, m)}}
		}
	}
}

// newRecord returns a record of this tick's batch, as it was last left.
func (w *World) newRecord(typ int) *record {
	p := w.openPages[typ]
	if p == nil || p.used == pageRecords {
		if w.batch == nil {
			w.batch = w.spareBatches.get()
			w.batch.holders = 1
		}
		p = w.sparePages[typ].get()
		p.holders, p.typ, p.used = 1, typ, 0
		w.openPages[typ], w.batch.pages = p, append(w.batch.pages, p)
	}
	p.used++
	return &p.records[p.used-1]
}

func (w *World) releaseRecord(r *record) {
	if r != nil {
		w.releasePage(r.page)
	}
}

func (w *World) releasePage(p *page) {
	if p.holders--; p.holders == 0 {
		w.sparePages[p.typ].put(p)
	}
}

func (w *World) releaseBatch(b *batch) {
	if b == nil {
		return
	}
	if b.holders--; b.holders == 0 {
		for _, p := range b.pages {
			w.releasePage(p)
		}
		b.pages = b.pages[:0]
		w.spareBatches.put(b)
	}
}
