package server

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"time"

	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/world"
)

// take is a checkpoint or an update on a tape.
type take struct {
	at    time.Duration
	frame journal.Frame
	// state is nil for an update. jump says that it does not follow from those before.
	state *journal.Checkpoint
	jump  bool
	next  *take
}

// tape is the Follower that keeps a room's recent past, for its killcams and its broadcast. It is a
// list, and what no reader still points at is garbage.
type tape struct {
	room *Room
	last *take
	// stateAt is the update of the last state, and tick the one that ran last.
	stateAt, tick uint64

	// These are the broadcast's. Its feeds may read up to released, and a new one starts from the state start.
	released, start *take
	// ended says that the match is over, since endedAt, so that nothing more need be held back.
	ended   bool
	endedAt time.Duration
}

// startTape starts with what the last process had yet to broadcast, if there is any.
func (r *Room) startTape(unaired spooled) {
	if r.killcams == nil && r.Config.BroadcastDelay == 0 {
		return
	}
	r.tape = &tape{room: r, last: &take{at: math.MinInt64}, tick: r.Tick}
	r.Follow(r.tape)
	if r.Config.BroadcastDelay > 0 {
		r.tape.released = r.tape.last
		r.tape.splice(unaired)
		r.pumpFeeds(false)
	}
	if r.killcams != nil {
		r.killcams.start(r.tape.last)
	}
}

func (t *tape) add(next *take) {
	next.at = max(next.at, t.last.at)
	t.last.next, t.last = next, next
}

func (t *tape) Updated(f journal.Frame) {
	r := t.room
	f.Data = bytes.Clone(f.Data)
	update := &take{at: r.Now, frame: f}
	if due, ok := r.timeline.Due(r.Tick); ok && r.Tick != t.tick {
		update.at = min(due, r.Now)
	}
	t.tick = r.Tick
	if t.stateAt != 0 {
		t.add(update)
	}
	if t.stateAt == 0 || r.Duration(r.Updates-t.stateAt) >= world.StateEvery {
		t.addState(update.at, t.stateAt == 0)
	}
}

func (t *tape) Jumped() { t.addState(t.room.Now, true) }

func (t *tape) addState(at time.Duration, jump bool) {
	t.stateAt = t.room.Updates
	t.add(&take{at: at, state: t.room.Checkpoint(), jump: jump})
}

// maxUnaired bounds what a broadcast adds to one record, for which the players may wait.
const maxUnaired = 16 << 20

// spool copies what the delay holds back into a journal, for the next process. The zero value starts one.
type spool struct {
	feed
	startAt time.Duration
}

// fill gives a record the takes that are new, as a feed's items. Its sessions end with the age of the journal's first.
func (s *spool) fill(record *journal.Record, t *tape) {
	if t == nil || t.released == nil {
		return
	}
	if s.sent == nil {
		first := cmp.Or(t.start, t.released.next)
		if first == nil || first.state.Size() > maxUnaired {
			return
		}
		s.sent, s.sentAt, s.startAt = first, first.at, first.at
		s.addState(itemJump, first.state)
	}
	for s.sent.next != nil && len(s.unsent) < maxUnaired {
		s.sent = s.sent.next
		s.addTake(s.sent)
	}
	record.Tape, s.unsent = s.unsent, nil
	if record.Checkpoint != nil {
		record.Sessions = binary.AppendUvarint(record.Sessions, uint64(max(t.room.Now-s.startAt, 0)))
	}
}

// spooled is what a journal had of a tape.
type spooled struct {
	age   time.Duration
	items []byte
}

// splice adds that. The time between the two processes does not count towards the delay.
func (t *tape) splice(unaired spooled) {
	at, items := t.room.Now-unaired.age, feedReader{unread: unaired.items}
	for next, err := items.next(); next != nil && err == nil; next, err = items.next() {
		at += next.at
		next.at = at
		if next.jump || t.last != t.released {
			t.add(&next.take)
		}
	}
}

// playTape follows the updates of each Advance.
func (r *Room) playTape() {
	if r.killcams != nil {
		r.killcams.advance()
	}
	if r.Config.BroadcastDelay > 0 {
		r.pumpFeeds(r.closed)
	}
}
