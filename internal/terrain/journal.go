package terrain

import (
	"slices"

	"github.com/tickwire/tickwire/internal/schema"
)

// journal is the edits that the feeds have yet to pass on.
type journal struct {
	// watched says that there is a feed. Without one, as in a playback, nothing is kept.
	watched bool
	changed []chunkChanges
	// flushed is the tick on which the feeds last ran.
	flushed uint64
	// generatedFar counts the tiles gone through since then for chunks that no player is waiting on.
	generatedFar int
}

// chunkChanges is one chunk's part of the journal.
type chunkChanges struct {
	chunk *storedChunk
	edits []edit
	// rewritten says that there were so many that the chunk is sent again instead.
	rewritten bool
	// coded is the edits as all feeds send them on the tick codedOn, once one has asked.
	coded   schema.Writer
	codedOn uint64
}

// edit is a tile's value from the end of a tick on.
type edit struct {
	tick uint64
	tile tile
	slot int32
}

// keptChanges is how many chunks' storage the journal keeps for reuse.
const keptChanges = 256

// mostEdits is how many edits of one chunk travel as such.
func (s *Shape) mostEdits() int { return s.slots() / 4 }

func (s *Store) note(c *storedChunk, slot int32, tick uint64, t tile) {
	if !s.watched {
		return
	}
	if c.changes == 0 {
		c.changes = len(s.changed) + 1
		s.changed = slices.Grow(s.changed, 1)[:c.changes]
	}
	changes := &s.changed[c.changes-1]
	changes.chunk = c
	changes.coded.Reset()
	switch {
	case changes.rewritten:
	case len(changes.edits) == s.mostEdits():
		changes.rewritten, changes.edits = true, nil
	default:
		// An edit between two ticks goes with the second, as a change of an entity does.
		changes.edits = append(changes.edits, edit{max(tick, s.flushed+1), t, slot})
	}
}

// codedEdits returns a chunk's edits, for a message of a tick.
func (s *Store) codedEdits(changes *chunkChanges, tick uint64) *schema.Writer {
	w := &changes.coded
	if w.Len() > 0 && changes.codedOn == tick {
		return w
	}
	changes.codedOn = tick
	w.Reset()
	w.WriteUvarint(uint64(len(changes.edits) - 1))
	for _, e := range changes.edits {
		w.WriteUvarint(tick - min(e.tick, tick))
		w.WriteBits(uint64(e.slot), s.slotBits)
		s.writeTile(w, e.tile)
	}
	return w
}

// Flushed empties the journal, once every feed has been written on a tick. watched says that
// there is one.
func (s *Store) Flushed(tick uint64, watched bool) {
	for i := range s.changed {
		changes := &s.changed[i]
		changes.chunk.changes = 0
		changes.edits, changes.rewritten = changes.edits[:0], false
	}
	kept := s.changed[:0]
	if cap(kept) > keptChanges {
		kept = nil
	}
	s.journal = journal{watched: watched, changed: kept, flushed: tick}
}
