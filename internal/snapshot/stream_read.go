package snapshot

import (
	"slices"

	"github.com/tickwire/tickwire/internal/cursor"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/wire"
)

// streamReader is the client's end of the stream.
type streamReader struct {
	entities map[ID]*received
	open     map[uint64]*received // by the number of its unfinished transfer
	begun    uint64
	ended    bool
}

// received is what a client holds of one entity's bulk.
type received struct {
	id  ID
	typ int
	// versions are those that a part may yet name, oldest first. cells is the last one's, as bits.
	versions []receivedVersion
	cells    string

	// The transfer under way, unless number is 0.
	number uint64
	coming bulkKey
	size   int
	patch  []byte
}

type receivedVersion struct {
	bulkKey
	row       wire.Row
	arrivedAt uint64
}

// maxPatch leaves room for steps that save nothing, and for each blob's own header.
const maxPatch = 2*MaxBulk + 8*schema.MaxFields

// TakePiece takes in the stream's next piece. After an error the Receiver is of no more use.
func (r *Receiver) TakePiece(piece []byte) error {
	for in := (cursor.Cursor{Rest: piece}); len(in.Rest) > 0; {
		switch ok := r.takeItem(&in); {
		case r.memory.over:
			return ErrMemory
		case !ok || in.Failed:
			return ErrMalformed
		}
	}
	return nil
}

func (r *Receiver) takeItem(in *cursor.Cursor) (ok bool) {
	s := &r.stream
	switch tag := in.Uvarint(); tag {
	case itemBegin:
		return r.begin(in)
	case itemData:
		e := s.open[s.begun-in.Uvarint()]
		data := in.Bytes(in.Uvarint())
		if e == nil || len(e.patch)+len(data) > e.size {
			return false
		}
		e.patch = append(e.patch, data...)
		r.spend(len(data))
		return len(e.patch) < e.size || r.complete(e)
	case itemDrop:
		if e := s.entities[in.Uvarint()]; e != nil {
			delete(s.entities, e.id)
			delete(s.open, e.number)
		}
	case itemFloor:
		r.floors.whole.note(in.Uvarint(), in.Uvarint())
	case itemRecordFloor:
		r.floors.records.note(in.Uvarint(), in.Uvarint())
	case itemPart:
		_, err := r.Apply(r.latest+1, in.Bytes(in.Uvarint()))
		return err == nil
	case itemEnd:
		s.ended = true
	default:
		return tag <= itemEdit+maxEdit && r.edit(in, tag-itemEdit)
	}
	return true
}

func (r *Receiver) edit(in *cursor.Cursor, size uint64) (ok bool) {
	e := r.stream.entities[in.Uvarint()]
	if e == nil || e.number != 0 {
		return false
	}
	e.coming.at += in.Uvarint()
	e.patch = in.Bytes(size)
	return r.complete(e)
}

func (r *Receiver) begin(in *cursor.Cursor) (ok bool) {
	s := &r.stream
	id, kind := in.Uvarint(), in.Uvarint()
	at, size := in.Uvarint(), in.Uvarint()
	if kind >= uint64(len(r.layouts)*int(formCount)) || size == 0 || size > maxPatch {
		return false
	}
	typ := int(kind / uint64(formCount))
	e := s.entities[id]
	if e == nil && len(s.entities) < r.maxEntities {
		if s.entities == nil {
			s.entities, s.open = map[ID]*received{}, map[uint64]*received{}
		}
		e = &received{id: id, typ: typ}
		s.entities[id] = e
	}
	if e == nil || e.typ != typ || e.number != 0 {
		return false
	}
	s.begun++
	e.number, e.coming, e.size = s.begun, bulkKey{at, form(kind % uint64(formCount))}, int(size)
	s.open[e.number] = e
	return true
}

// complete ends a transfer, and fills in the samples that were waiting for it.
func (r *Receiver) complete(e *received) (ok bool) {
	delete(r.stream.open, e.number)
	l := r.layouts[e.typ]
	held := bulk{cells: e.cells}
	if n := len(e.versions); n > 0 {
		held.blobs = e.versions[n-1].row.Blobs
	}
	next, ok := l.applyPatch(&held, e.coming.form, e.patch)
	if !ok {
		return false
	}
	e.number, e.patch, e.cells = 0, nil, next.cells
	row := wire.Row{Cells: l.bulkCells(e.coming.form, next.cells), Blobs: next.blobs}
	for len(e.versions) > 1 && (e.versions[1].arrivedAt+staleTicks < r.newest || len(e.versions) > maxSamples) {
		e.versions = slices.Delete(e.versions, 0, 1)
	}
	e.versions = append(e.versions, receivedVersion{e.coming, row, r.newest})
	r.spend(len(e.cells) + 8*len(row.Cells))
	for _, blob := range row.Blobs {
		r.spend(len(blob))
	}
	if h := r.held.byID[e.id]; h != nil {
		for _, s := range h.samples {
			r.attachBulk(h.id, h.typ, s)
		}
		r.held.markPending(h)
	}
	return true
}

// attachBulk completes a sample, if it lacks its bulk and that has arrived.
func (r *Receiver) attachBulk(id ID, typ int, s *sample) {
	if !s.partial {
		return
	}
	e := r.stream.entities[id]
	if e == nil || e.typ != typ {
		return
	}
	for _, version := range slices.Backward(e.versions) {
		if version.bulkKey == s.bulkKey() {
			l := r.layouts[typ]
			for i, c := range l.cores[s.form].bulk {
				s.coded()[c.cell] = version.row.Cells[i]
			}
			l.show(s.row, s.form, s.coded(), version.row.Blobs)
			s.partial = false
			return
		}
	}
}

func (s *sample) bulkKey() bulkKey { return bulkKey{s.bulkAt, s.form} }
