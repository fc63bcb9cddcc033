package rollback

import (
	"slices"

	"github.com/tickwire/tickwire/internal/drive"
)

// A sponsor may be lost when only the newcomer has heard of its seat. The others go on
// without either, and believe nothing that the newcomer says. It must not take their
// silence for a fault of theirs, and so gives the seat up and asks again.

// unvouched reports whether this node is coming back to a seat that no other player's
// report shows. A silent one may be the lost sponsor, which the mesh has yet to time out.
func (s *Session[S, I]) unvouched() bool {
	m := &s.members
	if !m.entering {
		return false
	}
	player := s.local[0].player
	epoch := m.seats[player].epoch
	recently := min(s.config.InputTimeout/2, lately)
	return epoch > 0 && !slices.ContainsFunc(s.peers, func(p *peer) bool {
		return p.playing && s.mesh.Silence(p.id) < recently &&
			len(p.report.seats) == len(m.seats) && p.report.seats[player].epoch == epoch
	})
}

// forgotten reports whether the others have settled without that seat, so that none can
// still hear of it.
func (s *Session[S, I]) forgotten() bool {
	return s.unvouched() && s.unheard() != 0 && s.unheardOf(s.withoutOwnSeats()) == 0
}

func (s *Session[S, I]) withoutOwnSeats() roster {
	seats := slices.Clone(s.members.seats)
	for _, c := range s.local {
		seats[c.player].epoch--
	}
	return seats
}

// withdraw makes a watcher of this node again. Its next seat will have the same epoch, so
// it replaces the report that the others have kept.
func (s *Session[S, I]) withdraw() {
	s.adoptRoster(s.match, s.withoutOwnSeats())
	for _, p := range s.peers {
		if s.members.seats.first(p.id) >= 0 {
			p.report.applied = false
		}
		s.sendReport(p)
	}
}

// bereft returns an error if only newcomers are left, and a player went before any of its
// inputs came. It may have agreed frames that nobody now holds, so the match is over.
func (s *Session[S, I]) bereft() (err error) {
	t := &s.timeline
	known := t.known()
	for player, seat := range s.members.seats {
		switch {
		case seat.live() && seat.from <= known:
			return nil
		case seat.live() || t.tracks[player].vacant || s.members.unfed>>player&1 == 0:
		case seat.why == drive.TimedOut:
			err = errCutOff
		case err == nil:
			err = errNoPlayers
		}
	}
	return err
}
