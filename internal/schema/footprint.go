package schema

// mapEntryBytes is about what a map keeps for an entry, beside its key and value.
const mapEntryBytes = 8

// Footprint is about the memory that a row's slices and maps take once they are unpacked. That can
// be thousands of times their size in the row.
func (l *Layout) Footprint(row Row) (bytes int64) {
	var r Reader
	for i := range l.fields {
		if f, blob := &l.fields[i], item(row.Blobs, i); f.IsCollection() && blob != "" {
			bytes += f.footprint(&r, openCollection(&r, blob, bounded))
		}
	}
	return bytes
}

// footprint passes over the field.
func (b *field) footprint(r *Reader, f form) (bytes int64) {
	n := b.readCount(r, f)
	if !b.IsCollection() {
		before := r.Remaining()
		b.skipItems(r, n, f)
		return int64(before-r.Remaining()) / 8
	}
	if !b.extension {
		bytes = int64(n) * int64(b.element.size)
	}
	if !b.extension && b.key != nil {
		bytes += int64(n) * int64(b.key.size+mapEntryBytes)
	}
	if len(b.coded.fields) == 0 {
		b.skipItems(r, n, f)
		return bytes
	}
	for ; n > 0 && r.Err() == nil; n-- {
		b.itemSchemas()[0].skip(r, f)
		r.skip(b.Element.cellBits[f])
		for i := range b.coded.fields {
			bytes += b.coded.fields[i].footprint(r, f)
		}
	}
	return bytes
}
