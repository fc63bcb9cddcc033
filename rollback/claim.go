package rollback

import (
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
func (s *Session[S, I]) followView() {
	m := &s.members
	s.watcher.waited = 0
	if seat := s.ownSeat(); seat >= 0 && m.view.Seats[seat].Holder == s.mesh.Self() && m.view.Seats[seat].State == membership.Idle {
		return
	}
	for _, c := range s.local {
		c.seat(-1)
		// Those that it had sent may be lost, and later ones must not run without them.
		c.orders.clear()
	}
}

// ownSeat returns the seat that this process has held, or else one of its key whose holder is
// not heard, or else -1. Between seats that share a key, the name decides.
func (s *Session[S, I]) ownSeat() int {
	m := &s.members
	owned := func(seat seat) bool { return seat.key == s.key && seat.count == len(s.local) }
	named := slices.ContainsFunc(m.roster, func(seat seat) bool { return owned(seat) && seat.name == s.config.Name })
	found := -1
	for i, seat := range m.roster {
		switch {
		case !owned(seat):
		case m.view.Seats[i].Holder == s.mesh.Self():
			return i
		case named && seat.name != s.config.Name || s.hears(s.holder(i)):
		case found < 0 || m.view.Seats[i].State > m.view.Seats[found].State:
			found = i
		}
	}
	return found
}

// claim returns the seat that this node is ready to take, or -1. One that cannot hear every
// member would only be dropped again, after stalling them all.
func (s *Session[S, I]) claim() int {
	m, w, t := &s.members, &s.watcher, &s.timeline
	if m.seated() || !w.loaded || w.overrun || t.known()-t.frame > caughtUp || s.unheardMember() >= 0 {
		return -1
	}
	if seat := s.ownSeat(); seat >= 0 && !m.active(seat) {
		return seat
	}
	return -1
}

// unheardMember returns a member's seat, or -1 if all are heard.
func (s *Session[S, I]) unheardMember() int {
	for i := range s.members.roster {
		if s.members.active(i) && !s.hears(s.holder(i)) {
			return i
		}
	}
	return -1
}

// awaitSeat ends the session of a player that cannot get a seat.
func (s *Session[S, I]) awaitSeat(elapsed time.Duration) {
	m, w := &s.members, &s.watcher
	unheard := s.unheardMember()
	w.waited += elapsed
	switch full := s.ownSeat() < 0; {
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
