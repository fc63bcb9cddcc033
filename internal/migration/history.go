package migration

import "github.com/tickwire/tickwire/internal/journal"

// mark names a checkpoint: its host's term, and a count in the low 32 bits. Zero is none.
type mark uint64

// history is the last few checkpoints that a node has seen. One is sent as its difference from
// another that both ends have, even if an earlier host made that.
type history [4]struct {
	mark       mark
	checkpoint *journal.Checkpoint
}

func (h *history) add(m mark, checkpoint *journal.Checkpoint) {
	copy(h[1:], h[:])
	h[0].mark, h[0].checkpoint = m, checkpoint
}

func (h *history) find(m mark) *journal.Checkpoint {
	for _, entry := range h {
		if entry.mark == m {
			return entry.checkpoint
		}
	}
	return nil
}

// whole is a journal as one record: its last checkpoint, which has a mark, and the updates since.
type whole struct {
	record journal.Record
	mark   mark
}

// add takes the next record. m is the mark of its checkpoint, if it has one.
func (w *whole) add(r journal.Record, m mark) {
	if r.Checkpoint != nil {
		w.record, w.mark = r, m
	} else {
		w.record.Frames = append(w.record.Frames, r.Frames...)
	}
}
