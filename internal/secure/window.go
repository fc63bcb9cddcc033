package secure

// ReplayWindow is how far behind the newest packet another is still accepted.
const ReplayWindow = 1024

// window remembers which recent sequence numbers have arrived, as a ring of bits.
// It only ever subtracts, so it is right up to the largest number.
type window struct {
	newest uint64
	bits   [ReplayWindow / 64]uint64
}

func (w *window) slot(sequence uint64) (word *uint64, bit uint64) {
	return &w.bits[sequence%ReplayWindow/64], 1 << (sequence % 64)
}

func (w *window) has(sequence uint64) bool {
	if sequence > w.newest {
		return false
	}
	word, bit := w.slot(sequence)
	return w.newest-sequence >= ReplayWindow || *word&bit != 0
}

func (w *window) add(sequence uint64) {
	if sequence > w.newest {
		for back := range min(sequence-w.newest, ReplayWindow) {
			word, bit := w.slot(sequence - back)
			*word &^= bit
		}
		w.newest = sequence
	}
	word, bit := w.slot(sequence)
	*word |= bit
}
