package server

import "github.com/tickwire/tickwire/internal/snapshot"

// ackedPackets is which of the latest packets a client has acknowledged.
type ackedPackets struct {
	newest uint16
	// bits has bit n set for the packet n before the newest, and is zero for none.
	bits uint32
}

func (a *ackedPackets) add(sequence uint16) {
	if ahead := int16(sequence - a.newest); ahead > 0 || a.bits == 0 {
		a.newest, a.bits = sequence, a.bits<<uint16(ahead)|1
	} else {
		a.bits |= 1 << (a.newest - sequence)
	}
}

// addTo returns a view that has these packets, whatever it claimed.
func (a ackedPackets) addTo(view snapshot.View) snapshot.View {
	switch {
	case a.bits == 0:
	case int16(a.newest-view.Sequence) > 0 || view.Missing&1 == 1:
		view.Sequence, view.Missing = a.newest, ^a.bits
	default:
		view.Missing &^= a.bits << (view.Sequence - a.newest)
	}
	return view
}
