package faults

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/token"
)

// staleAge is how old a press must be before it may be dropped.
const staleAge = time.Second

// press is one that a game has told the run of.
type press struct {
	number  uint32
	at      time.Duration
	by      *visit
	outcome string // empty until it has one
	undone  bool
}

// pressLedger holds the presses of one visit that have yet to run or be reported as stale.
type pressLedger struct {
	open    []*press
	lastRan uint32
}

// Press returns a number for a pulse or a tap that a room's client makes on this frame, or
// zero if it is not playing. Put the number in the input, and give it to [Run.PressRan] from
// the server's tick and to [Run.PressStale] from OnStale. The run then checks [Presses].
func (r *Run) Press(client *tickwire.Client) uint32 {
	p := r.clients[client]
	if p == nil || p.stay == nil || p.place.role != token.Player || client.Tick() == 0 {
		return 0
	}
	made := &press{number: uint32(len(r.presses) + 1), at: r.Now(), by: p.stay}
	r.presses = append(r.presses, made)
	p.stay.presses.open = append(p.stay.presses.open, made)
	return made.number
}

// PressRan notes that the server ran a press. It ignores zero. With Room.Saving, call it only if [Run.Live].
func (r *Run) PressRan(number uint32) {
	p := r.settle(number, "ran")
	if p == nil {
		return
	}
	book := p.by.presses
	before := book.lastRan
	r.IfUndone(p.by.in.past.latest.room, func() {
		p.outcome, p.undone = "", true
		book.open, book.lastRan = slices.Insert(book.open, 0, p), before
	})
	if number < book.lastRan {
		r.fail(Presses, "press %d of %v ran after press %d", number, p.by, book.lastRan)
	}
	book.lastRan = number
}

// PressStale notes that a client was told that a press will never run. It ignores zero.
func (r *Run) PressStale(number uint32) {
	p := r.settle(number, "went stale")
	if p == nil || p.undone || p.by.parting != nil || p.by.client.Err() != nil {
		return
	}
	// Its age is read off the client's clock, which drifts for as long as it is cut off.
	unsynced := p.by.trouble.cutUntil - p.by.trouble.cutFrom + recovery
	doubt := staleAge/50 + time.Duration(math.Abs(p.by.drift-p.by.room.drift)*float64(unsynced))
	if age := r.Now() - p.at; age < staleAge-doubt {
		r.fail(Presses, "press %d of %v was dropped as stale after only %v", number, p.by, age)
	} else if p.by.cleanSince(p.at) {
		r.fail(Presses, "press %d of %v, made at %v, went stale on a clean link", number, p.by, p.at)
	}
}

func (r *Run) settle(number uint32, outcome string) *press {
	if number == 0 {
		return nil
	}
	if int(number) > len(r.presses) {
		r.fail(Presses, "press %d %s, and nobody made it", number, outcome)
		return nil
	}
	p := r.presses[number-1]
	if p.outcome != "" {
		r.fail(Presses, "press %d of %v %s, and then %s", number, p.by, p.outcome, outcome)
		return nil
	}
	p.outcome = outcome
	p.by.presses.open = slices.DeleteFunc(p.by.presses.open, func(other *press) bool { return other == p })
	r.Count("presses that " + outcome)
	return p
}

// overdue reports a press from before a time that has come to nothing.
func (l *pressLedger) overdue(by time.Duration) error {
	if len(l.open) == 0 || l.open[0].at >= by {
		return nil
	}
	return fmt.Errorf("its press %d, made at %v, has neither run nor been reported as stale", l.open[0].number, l.open[0].at)
}
