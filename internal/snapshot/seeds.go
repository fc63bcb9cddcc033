package snapshot

// seeds is the handover of models. Each part starts from one that the client is
// known to have, so it decodes alone, and now and then a part's final model is
// saved on both ends to take over once that part is acknowledged.
type seeds struct {
	model, pending    model
	from, pendingFrom uint64 // the parts' sequences, plus 1; 0 is none
	savedAt           uint64
	saves, unacked    int
}

// A young model is saved as often as it may be, and a trained one less often,
// since each handover costs a few bits in the headers that follow.
const (
	youngSaves       = 64
	trainedSaveTicks = 8 * saveTicks
)

func (s *seeds) wantsSave(tick uint64) bool {
	age := tick - s.savedAt
	switch {
	case s.saves == 0:
		return true
	case s.pendingFrom != 0:
		return age > 2*referenceTicks
	case s.saves < youngSaves:
		return age >= saveTicks
	}
	return age >= trainedSaveTicks
}

func (s *seeds) save(m model, sequence, tick uint64) {
	s.pending, s.pendingFrom, s.savedAt = s.pending.load(m, len(m)), sequence+1, tick
	s.saves++
	if s.unacked++; s.unacked > maxUnackedSaves {
		s.model, s.from = s.model[:0], 0
	}
}

func (s *seeds) fate(sequence uint64, acked bool) {
	if sequence+1 != s.pendingFrom {
		return
	}
	if acked {
		s.model, s.pending, s.from, s.unacked = s.pending, s.model, s.pendingFrom, 0
	}
	s.pendingFrom = 0
}

// unsettle says that what is sent has changed, so the model should catch up soon.
func (s *seeds) unsettle() { s.saves = min(s.saves, youngSaves-2) }

// learns reports whether a part should adapt the model, even if it is not saved.
func (s *seeds) learns() bool { return s.from == 0 || s.saves < youngSaves }
