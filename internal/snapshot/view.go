package snapshot

import (
	"math/bits"

	"github.com/tickwire/tickwire/wire"
)

// View says what a client was drawing: the moment, and which parts it had.
type View struct {
	Tick     uint64
	Fraction uint8 // of a tick, in 256ths
	// Sequence is the low 16 bits of the newest packet whose part was applied.
	Sequence uint16
	// Missing has bit n set if the packet n before that one was not applied, so
	// bit 0 says that there has been none.
	// For older packets the server goes by their acknowledgements.
	Missing uint32
}

const (
	viewWindow = 32
	// sparseFlips is the most wrong bits of Missing that are worth naming one by one.
	sparseFlips = 4
)

// after returns Missing as it would be if every packet up to sequence arrived.
func (v *View) after(sequence uint16) uint32 { return v.Missing << (sequence - v.Sequence) }

// Write appends v to w, as a difference from base if that is not nil. A view
// that follows its base by one tick and one packet takes about 12 bits.
func (v View) Write(w *wire.Writer, base *View) {
	if base == nil {
		w.WriteUvarint(v.Tick)
		w.WriteBits(uint64(v.Sequence), 16)
		base = &View{Sequence: v.Sequence}
	} else {
		writeStep(w, int64(v.Tick-base.Tick))
		writeStep(w, int64(int16(v.Sequence-base.Sequence)))
	}
	w.WriteBool(v.Fraction != base.Fraction)
	if v.Fraction != base.Fraction {
		w.WriteBits(uint64(v.Fraction), 8)
	}
	flips := v.Missing ^ base.after(v.Sequence)
	w.WriteBool(flips != 0)
	if flips == 0 {
		return
	}
	dense := bits.OnesCount32(flips) > sparseFlips
	w.WriteBool(dense)
	if dense {
		w.WriteBits(uint64(flips), viewWindow)
		return
	}
	w.WriteBits(uint64(bits.OnesCount32(flips)-1), 2)
	for ; flips != 0; flips &= flips - 1 {
		w.WriteBits(uint64(bits.TrailingZeros32(flips)), 5)
	}
}

// Read sets v to what Write wrote with the same base, which may be v itself.
// The caller checks r.Err.
func (v *View) Read(r *wire.Reader, base *View) {
	var was View
	if base == nil {
		v.Tick = r.ReadUvarint()
		v.Sequence = uint16(r.ReadBits(16))
	} else {
		was = *base
		v.Tick = was.Tick + uint64(readStep(r))
		v.Sequence = was.Sequence + uint16(readStep(r))
	}
	v.Fraction = was.Fraction
	if r.ReadBool() {
		v.Fraction = uint8(r.ReadBits(8))
	}
	v.Missing = was.after(v.Sequence)
	switch {
	case !r.ReadBool():
	case r.ReadBool():
		v.Missing ^= uint32(r.ReadBits(viewWindow))
	default:
		for range r.ReadBits(2) + 1 {
			v.Missing ^= 1 << r.ReadBits(5)
		}
	}
}

func writeStep(w *wire.Writer, step int64) {
	w.WriteBool(step != 1)
	if step != 1 {
		w.WriteVarint(step)
	}
}

func readStep(r *wire.Reader) int64 {
	if r.ReadBool() {
		return r.ReadVarint()
	}
	return 1
}
