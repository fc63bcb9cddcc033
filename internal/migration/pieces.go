package migration

import (
	"bytes"
	"compress/flate"
	"io"

	"github.com/tickwire/tickwire/internal/cursor"
	"github.com/tickwire/tickwire/internal/journal"
)

// A record travels as a header and then pieces, each a message that is deflated alone. A block
// that has changed is mostly as it was, so a piece's dictionary is the blocks that it replaces.

const (
	// A piece and its dictionary fit in deflate's window.
	pieceBytes, dictionaryMargin = 16 << 10, 4 << 10
	deflateLevel                 = 4
	// maxRecord bounds the bytes that a standby takes for one checkpoint and the updates after it.
	maxRecord = 256 << 20
)

// transfer is one record on its way.
type transfer struct {
	mark mark
	base *journal.Checkpoint
	// replaced is the base's blocks that the record's checkpoint lacks, end to end.
	replaced []byte
	// data is all size bytes for the sender, and grows for the receiver. done of them are in pieces.
	data       []byte
	size, done int
}

// newTransfer codes a record against a base, which may be nil.
func newTransfer(record journal.Record, m, baseMark mark, base *journal.Checkpoint) (t transfer, header []byte) {
	t.data = new(journal.After(base)).Write(record)
	t.size = len(t.data)
	header = cursor.AppendUvarints(nil, uint64(m), uint64(baseMark), uint64(t.size))
	if base == nil {
		return t, header
	}
	for _, i := range base.Lacking(record.Checkpoint) {
		if len(header) < pieceBytes {
			header = cursor.AppendUvarints(header, uint64(i))
			t.replaced = append(t.replaced, base.Blocks[i].Data...)
		}
	}
	return t, header
}

func readHeader(header []byte, h *history) (t transfer, ok bool) {
	in := cursor.Cursor{Rest: header}
	t.mark = mark(in.Uvarint())
	t.base = h.find(mark(in.Uvarint()))
	t.size = int(in.UvarintUpTo(maxRecord))
	for next := uint64(0); len(in.Rest) > 0; {
		i := in.Uvarint()
		if in.Check(t.base != nil && i >= next && i < uint64(len(t.base.Blocks))) {
			t.replaced, next = append(t.replaced, t.base.Blocks[i].Data...), i+1
		}
	}
	return t, !in.Failed && t.size > 0
}

func (t *transfer) pending() bool { return t.done < t.size }

// next moves past a piece, and returns its dictionary. A record ends with its checkpoint, so that
// lines up with the end of what it replaces.
func (t *transfer) next() (from int, dictionary []byte) {
	from, t.done = t.done, min(t.done+pieceBytes, t.size)
	place := func(offset int) int { return min(max(offset+len(t.replaced)-t.size, 0), len(t.replaced)) }
	return from, t.replaced[place(from-dictionaryMargin):place(t.done+dictionaryMargin)]
}

// deflater keeps the memory of package flate, which is large.
type deflater struct {
	writer *flate.Writer
	reader io.ReadCloser
	out    bytes.Buffer
}

// pack returns a transfer's next piece, which is valid until the next call.
func (d *deflater) pack(t *transfer) []byte {
	from, dictionary := t.next()
	if d.writer == nil {
		d.writer, _ = flate.NewWriter(nil, deflateLevel) // the level is valid
	}
	// A writer keeps its first dictionary for life, so each is written and then thrown away.
	// Writes to a buffer never fail.
	d.writer.Reset(&d.out)
	_, _ = d.writer.Write(dictionary)
	_ = d.writer.Flush()
	d.out.Reset()
	_, _ = d.writer.Write(t.data[from:t.done])
	_ = d.writer.Close()
	return d.out.Bytes()
}

func (d *deflater) unpack(t *transfer, piece []byte) bool {
	from, dictionary := t.next()
	if d.reader == nil {
		d.reader = flate.NewReader(nil)
	}
	_ = d.reader.(flate.Resetter).Reset(bytes.NewReader(piece), dictionary) // it never fails
	t.data = append(t.data, make([]byte, t.done-from)...)
	_, err := io.ReadFull(d.reader, t.data[from:])
	return err == nil
}
