package matchmaker

import (
	"iter"
	"slices"
	"time"

	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
)

// A match is placed, and then either called off, which leaves no trace, or
// opened. Players hear of it only once it is open, and from there it can only end.

func participants(m *store.Match) iter.Seq[*match.Participant] {
	return func(yield func(*match.Participant) bool) {
		for _, team := range m.Teams {
			for i := range team {
				if !yield(&team[i]) {
					return
				}
			}
		}
	}
}

func (t *txn) newMatch(mode *Mode) *store.Match {
	m := &store.Match{Match: match.Match{
		ID: t.newID(), Mode: mode.Name, State: match.Starting, Peer: mode.Peer, Rated: mode.rated(), Created: t.now,
	}}
	for range mode.Teams {
		m.Teams = append(m.Teams, []match.Participant{})
	}
	m.Deadline = t.now.Add(t.s.cfg.StartTimeout)
	return m
}

// place stores a new match and ties its players to it, or changes nothing if no
// server has room.
func (t *txn) place(m *store.Match, mode *Mode, fleet []*store.Server) bool {
	if !m.Peer && t.s.cfg.Allocator == nil && !t.pickServer(m, fleet) {
		return false
	}
	for _, ticket := range m.Tickets {
		t.tx.Tickets().Delete(ticket.ID)
	}
	for member := range participants(m) {
		p := t.player(member.ID)
		p.Match = m.ID
		t.savePlayer(p)
	}
	if m.Peer {
		m.Code = invite.NewCode()
		t.beginMatch(m, mode)
		return true
	}
	for _, code := range m.Lobbies {
		t.setLobbyState(code, match.LobbyStarting, m.ID)
	}
	t.saveMatch(m)
	return true
}

// callOff undoes place. Tickets keep their waiting time, and the members of a
// lobby that was starting are told why it did not.
func (t *txn) callOff(m *store.Match, why match.Notice) {
	for _, code := range m.Lobbies {
		t.setLobbyState(code, match.LobbyOpen, "")
	}
	for _, ticket := range m.Tickets {
		t.tx.Tickets().Put(ticket.ID, &ticket)
		t.setLobbyState(ticket.Lobby, match.LobbyQueued, "")
	}
	for member := range participants(m) {
		p := t.player(member.ID)
		if p.Match = ""; p.Ticket == "" {
			p.Notice = why
		}
		t.savePlayer(p)
	}
	t.matches.delete(m.ID)
	t.addToServer(m.Server, -1)
	t.count("match_called_off")
}

func (t *txn) beginMatch(m *store.Match, mode *Mode) {
	for member := range participants(m) {
		t.enter(t.player(member.ID), m)
	}
	for _, ticket := range m.Tickets {
		t.countMatched(&ticket)
	}
	for _, code := range m.Lobbies {
		t.setLobbyState(code, match.LobbyPlaying, m.ID)
	}
	m.State = match.Playing
	m.Opened = t.now
	m.ArriveBy = t.now.Add(mode.ArrivalTime)
	m.Deadline = t.now.Add(mode.MaxDuration)
	t.saveMatch(m)
	t.count("match_begun")
}

func (t *txn) enter(p *store.Player, m *store.Match) {
	p.Match, p.Ticket, p.Last, p.Notice = m.ID, "", "", ""
	t.savePlayer(p)
}

func (t *txn) countMatched(ticket *store.Ticket) {
	wait := t.now.Sub(ticket.Since)
	t.count("ticket_matched")
	t.onCommit(func() { t.s.stats.observeWait(wait) })
}

// release frees players from a match, unless they have already moved on.
func (t *txn) release(m *store.Match, players ...string) {
	for _, id := range players {
		if p := t.player(id); p.Match == m.ID {
			// Clients need not call in while they play, so their silence starts now.
			p.Match, p.Last, p.Seen = "", m.ID, t.now
			t.savePlayer(p)
		}
	}
	for _, code := range m.Lobbies {
		if l := t.lobbies.get(code); l != nil && l.Match == m.ID {
			t.reopenIfDone(l)
		}
	}
}

// end gives a match that began its last state, or a better one than abandoned.
func (t *txn) end(m *store.Match, state match.State) {
	if m.Active() {
		t.addToServer(m.Server, -1)
	}
	var players []string
	for p := range participants(m) {
		players = append(players, p.ID)
	}
	t.release(m, players...)
	m.State, m.Ended = state, t.now
	m.Acceptance, m.Code, m.Lobbies = nil, invite.Code{}, nil
	m.Tickets, m.Arrived = nil, nil
	if state != match.Abandoned { // whose attendance can still come, before a late result
		m.ArriveBy = time.Time{}
	}
	t.saveMatch(m)
	t.count("match_" + string(state))
}

// giveUp handles an active match that its server cannot or did not see through.
func (t *txn) giveUp(m *store.Match) {
	switch m.State {
	case match.Starting:
		if server := t.servers.get(m.Server); server != nil {
			server.RestUntil = t.now.Add(restAfterFailure)
		}
		t.callOff(m, match.StartFailed)
		t.count("start_failed")
	case match.Playing:
		t.end(m, match.Abandoned)
	}
}

// markLeft records that players have quit a match that is being played.
func (t *txn) markLeft(m *store.Match, players ...string) {
	for p := range participants(m) {
		p.Left = p.Left || slices.Contains(players, p.ID)
	}
	t.release(m, players...)
	t.noteShortage(m)
	t.saveMatch(m)
}
