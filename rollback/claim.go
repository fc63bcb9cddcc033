package rollback

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/membership"
)

// This file is a player's way back to its seat.

const (
	// strangerPatience is how long a player with no seat in a match listens for another match.
	strangerPatience = 3 * time.Second
	// seatPatience is how long a node waits past the time in which the members drop its old process.
	seatPatience = 5 * time.Second
	// caughtUp is the most frames that a node may have in hand when it claims its seat.
	caughtUp = 16
)

// followView keeps the local players in their seat while that is only idle.
func (s *session) followView() {
	m := &s.members
	s.watcher.waited = 0
	if seat, _ := s.ownSeat(); seat >= 0 && m.view.Seats[seat].Holder == s.mesh.Self() && m.view.Seats[seat].State == membership.Idle {
		return
	}
	for _, c := range s.local {
		c.seat(-1)
		// Those that it had sent may be lost, and later ones must not run without them.
		c.orders.clear()
	}
}

// ownSeat returns the seat that this process has held, or else one of its key whose holder is
// not heard, or else -1. Between seats that share a key, the name decides, and then a goodbye.
// It is a guess if the seat could as well be that of another process, which may yet come back.
func (s *session) ownSeat() (found int, guess bool) {
	m := &s.members
	owned := func(seat seat) bool { return seat.key == s.key && seat.count == len(s.local) }
	named := slices.ContainsFunc(m.roster, func(seat seat) bool { return owned(seat) && seat.name == s.config.Name })
	found = -1
	candidates := 0
	for i, seat := range m.roster {
		switch {
		case !owned(seat):
		case m.view.Seats[i].Holder == s.mesh.Self():
			return i, false
		case m.lastHeld != 0 && m.lastHeld != i+1, s.hears(s.holder(i)):
		case m.lastHeld == 0 && named && seat.name != s.config.Name:
		default:
			candidates++
			if found < 0 || likelier(m.view.Seats[i], m.view.Seats[found]) {
				found = i
			}
		}
	}
	return found, candidates > 1 && m.view.Seats[found].Reason != drive.Left
}

// likelier reports whether a new process more likely follows the holder of a than that of b.
func likelier(a, b membership.Seat) bool {
	if left := a.Reason == drive.Left; left != (b.Reason == drive.Left) {
		return left
	}
	return cmp.Or(cmp.Compare(b.State, a.State), cmp.Compare(a.Since, b.Since)) > 0
}

// claim returns the seat that this node is ready to take, or -1. One that cannot hear every
// member would only be dropped again, after stalling them all.
func (s *session) claim() int {
	m, w, t := &s.members, &s.watcher, &s.timeline
	if m.seated() || !w.loaded || w.overrun || s.unheardMember() >= 0 {
		return -1
	}
	// A claim that has been made stands through a burst of frames.
	if s.status.claim == 0 && t.known()-t.frame > caughtUp {
		return -1
	}
	seat, guess := s.ownSeat()
	// A guess waits until the silent holders are past coming back.
	if seat < 0 || m.active(seat) || guess && s.now-m.adoptedAt < s.config.InputTimeout+s.config.ResumeWindow {
		return -1
	}
	return seat
}

// unheardMember returns a member's seat, or -1 if all are heard.
func (s *session) unheardMember() int {
	for i := range s.members.roster {
		if s.members.active(i) && !s.inTouch(s.holder(i)) {
			return i
		}
	}
	return -1
}

// awaitSeat ends the session of a player that cannot get a seat.
func (s *session) awaitSeat(elapsed time.Duration) {
	m, w := &s.members, &s.watcher
	unheard := s.unheardMember()
	w.waited += elapsed
	seat, _ := s.ownSeat()
	switch full := seat < 0; {
	case s.stranger():
		if w.waited > strangerPatience {
			s.fail(drive.Goodbye{Reason: drive.Full, Text: "the match has started, and no seat in it belongs to this identity; " +
				"to rejoin, set the Identity that you played with, and to watch, set Config.Spectator"})
		}
	case !full && unheard < 0:
		w.waited = 0
	case w.waited <= 2*s.config.InputTimeout+seatPatience:
	case full:
		s.fail(drive.Goodbye{Reason: drive.Full, Text: fmt.Sprintf(
			"this identity's seat is in use, or is not for a Config.Local of %d; set Config.Spectator to watch", len(s.local))})
	case s.holder(unheard) != nil && s.holder(unheard).contact == away:
		// The ResumeWindow bounds this wait.
	default:
		s.fail(drive.Goodbye{Reason: drive.TimedOut, Text: fmt.Sprintf(
			"player %d cannot be reached; join again with a new session", m.roster[unheard].first)})
	}
}
