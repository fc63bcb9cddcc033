package snapshot

import "github.com/tickwire/tickwire/wire"

// This file is for a client whose build has other fields than the server's. Samples are decoded
// by the server's schema, and converted once as they take effect.

// given returns the row that leaves the package.
func (s *sample) given() wire.Row {
	if s.mapped != nil {
		return *s.mapped
	}
	return s.row
}

// convert sets a sample's mapped row. It shares the unchanged blobs of the sample before, if any.
func (l *layout) convert(s, before *sample) {
	var was []string
	if before != nil && !before.gone {
		was = before.row.Blobs
		copy(s.mapped.Blobs, before.mapped.Blobs)
	}
	l.Mapping.Update(s.mapped, s.row, was, l.OnMisfit)
}

// AsSent returns an entity's newest state before any Mapping, or the zero value if it has gone.
func (r *Receiver) AsSent(id ID, typ int) wire.Row {
	if t := r.tracks[id]; t != nil && t.typ == typ && !t.last().gone {
		return t.last().row
	}
	return r.layouts[typ].Schema.NewRow()
}
