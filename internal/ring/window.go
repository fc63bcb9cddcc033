package ring

// WindowSize is how far behind the newest packet another is still accepted. It
// covers those that a faster path can overtake on a slower one.
const WindowSize = 1024

// Window remembers which recent sequence numbers have arrived, as a ring of bits.
// It only ever subtracts, so it is right up to the largest number.
type Window struct {
	Newest uint64
	bits   [WindowSize / 64]uint64
}

func (w *Window) slot(sequence uint64) (word *uint64, bit uint64) {
	return &w.bits[sequence%WindowSize/64], 1 << (sequence % 64)
}

// Has reports whether a number has arrived, or is too old to tell.
func (w *Window) Has(sequence uint64) bool {
	if sequence > w.Newest {
		return false
	}
	word, bit := w.slot(sequence)
	return w.Newest-sequence >= WindowSize || *word&bit != 0
}

// Add notes that a number has arrived.
func (w *Window) Add(sequence uint64) {
	if sequence > w.Newest {
		for back := range min(sequence-w.Newest, WindowSize) {
			word, bit := w.slot(sequence - back)
			*word &^= bit
		}
		w.Newest = sequence
	}
	word, bit := w.slot(sequence)
	*word |= bit
}
