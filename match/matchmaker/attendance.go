package matchmaker

import (
	"context"
	"slices"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
)

// Attendance is taken once for each match: by its server, or for peers by the matchmaker,
// which sees who asks for the invitation. Until then the match has an ArriveBy, and holds
// its tickets in case they must wait again.

func (t *txn) reportAttendance(c *caller, attendance match.Attendance) (match.Match, error) {
	m, err := t.serversMatch(c)
	if err != nil {
		return match.Match{}, err
	}
	if m.State == match.Starting {
		return match.Match{}, errNotAccepted
	}
	t.takeAttendance(m, attendance)
	return m.Match, nil
}

// accessAndArrive writes only for a peer, so that a storm of grants costs only reads.
func (s *Service) accessAndArrive(ctx context.Context, c *caller, _ none) (match.Access, error) {
	access, err := reading((*txn).access)(s, ctx, c, none{})
	if err == nil && access.Invitation != nil {
		err = s.update(ctx, func(t *txn) error {
			t.notePeerArrival(t.matches.get(c.matchID), c.player.ID)
			return nil
		})
	}
	return access, err
}

func (t *txn) notePeerArrival(m *store.Match, player string) {
	if m == nil || m.ArriveBy.IsZero() || slices.Contains(m.Arrived, player) {
		return
	}
	m.Arrived = append(m.Arrived, player)
	t.matches.put(m.ID, m)
	if attendance := peerAttendance(m); len(attendance.Absent) == 0 {
		t.takeAttendance(m, attendance)
	}
}

func peerAttendance(m *store.Match) (attendance match.Attendance) {
	for p := range participants(m) {
		if !slices.Contains(m.Arrived, p.ID) {
			attendance.Absent = append(attendance.Absent, p.ID)
		}
	}
	return attendance
}

func (t *txn) takeAttendance(m *store.Match, attendance match.Attendance) {
	if m.ArriveBy.IsZero() {
		return
	}
	tickets := m.Tickets
	m.ArriveBy = time.Time{}
	m.Tickets, m.Arrived = nil, nil
	var came int
	var absent []string
	for p := range participants(m) {
		p.Absent = !p.Replacement && slices.Contains(attendance.Absent, p.ID)
		if p.Absent {
			absent = append(absent, p.ID)
		} else if !p.Replacement {
			came++
		}
	}
	// If nobody came, or the matchmaker was away, the way in may have been shut.
	if len(tickets) > 0 && came > 0 && !t.s.lastUnreachable().After(m.Opened) {
		for p := range participants(m) {
			if p.Absent && (p.Left || !attendance.Early) {
				t.startCooldown(p.ID)
			}
		}
	}
	t.explainAbsence(m, absent, match.Missed)
	if canBegin(m, came, len(absent)) {
		t.markLeft(m, absent...)
	} else {
		t.neverBegin(m, tickets)
	}
}

// canBegin lets a large match do without a few, as it would rarely begin otherwise.
// Peers cannot, since a result needs them all.
func canBegin(m *store.Match, came, absent int) bool {
	return absent == 0 || !m.Peer && came > 0 && (m.Backfill || 10*absent < came+absent)
}

// explainAbsence leaves a notice for those of the players who are still in the match.
// Releasing them from it saves that.
func (t *txn) explainAbsence(m *store.Match, players []string, why match.Notice) {
	for _, id := range players {
		if p := t.player(id); p.Match == m.ID {
			p.Notice = why
		}
	}
}

// neverBegin ends a match for good, and puts back the tickets of those who are waiting in it.
func (t *txn) neverBegin(m *store.Match, tickets []store.Ticket) {
	var present []string
	for p := range participants(m) {
		if !p.Absent && t.player(p.ID).Match == m.ID {
			present = append(present, p.ID)
		}
	}
	t.explainAbsence(m, present, match.NoShow)
	m.NeverBegan, m.Rated = true, false
	t.end(m, match.Abandoned)
	t.count("match_never_began")
	for _, ticket := range tickets {
		if t.isWhole(&ticket, present) {
			t.requeue(ticket)
		}
	}
}

func (t *txn) isWhole(ticket *store.Ticket, present []string) bool {
	return !slices.ContainsFunc(ticket.Players, func(p match.Participant) bool {
		return !slices.Contains(present, p.ID) || t.player(p.ID).Lobby != ticket.Lobby
	})
}

// requeue keeps a ticket's waiting time, but pauses it until its client has heard.
// Otherwise a player who went back to a menu would be the next match's absentee.
func (t *txn) requeue(ticket store.Ticket) {
	ticket.Paused = true
	t.tx.Tickets().Put(ticket.ID, &ticket)
	for _, member := range ticket.Players {
		p := t.player(member.ID)
		p.Ticket = ticket.ID
		t.savePlayer(p)
	}
	t.setLobbyState(ticket.Lobby, match.LobbyQueued, "")
}

func (t *txn) resume(ticket *store.Ticket) {
	if ticket == nil || !ticket.Paused {
		return
	}
	ticket.Paused = false
	t.tx.Tickets().Put(ticket.ID, ticket)
	for _, member := range ticket.Players {
		t.tx.Notify(playerTopic(member.ID))
	}
}

// dropPausedTicket is for a player who asks for something else.
func (t *txn) dropPausedTicket(p *store.Player) {
	if ticket := t.heldTicket(p); ticket != nil && ticket.Paused {
		t.withdraw(p, "ticket_cancelled")
	}
}
