package server

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"time"

	"github.com/tickwire/tickwire/internal/cursor"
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
func (r *Room) startTape(unaired []byte) {
	if r.killcams == nil && r.Config.BroadcastDelay == 0 {
		return
	}
	r.tape = &tape{room: r, last: &take{at: math.MinInt64}, tick: r.Tick}
	r.Follow(r.tape)
	if r.Config.BroadcastDelay > 0 {
		r.tape.released = r.tape.last
		r.tape.splice(unaired)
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

// maxUnaired bounds what a broadcast adds to a handover, for which the players wait.
const maxUnaired = 16 << 20

// unaired returns what the delay still holds back, for the next process: its age, and then a feed's items.
func (t *tape) unaired() []byte {
	if t == nil || t.released == nil {
		return nil
	}
	first := cmp.Or(t.start, t.released.next)
	if first == nil || first.state.Size() > maxUnaired {
		return nil
	}
	f := feed{sentAt: first.at, unsent: binary.AppendUvarint(nil, uint64(t.room.Now-first.at))}
	f.addState(itemJump, first.state)
	for next := first.next; next != nil && len(f.unsent) < maxUnaired; next = next.next {
		f.addTake(next)
	}
	return f.unsent
}

// splice adds that. The time between the two processes does not count towards the delay.
func (t *tape) splice(unaired []byte) {
	in := cursor.Cursor{Rest: unaired}
	at := t.room.Now - time.Duration(in.Uvarint())
	items := feedReader{unread: in.Rest}
	for next, err := items.next(); next != nil && err == nil; next, err = items.next() {
		at += next.at
		next.at = at
		t.add(&next.take)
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
