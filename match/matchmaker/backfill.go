package matchmaker

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
	"github.com/tickwire/tickwire/match/queue"
)

// maxReplacements bounds the record of a match whose players keep changing.
const maxReplacements = 256

func (t *txn) setRoster(c *caller, roster match.Roster) (match.Match, error) {
	m, err := t.reportersMatch(c)
	if err != nil {
		return match.Match{}, err
	}
	if m.State != match.Playing {
		return match.Match{}, refuse(match.ErrConflict, "the match is %s", m.State)
	}
	m.Backfill = roster.Backfill
	t.markLeft(m, roster.Left...)
	return m.Match, nil
}

// openPlaces counts the free places in each team.
func openPlaces(m *store.Match, mode *Mode) []int {
	open := make([]int, len(m.Teams))
	replacements := 0
	for i, team := range m.Teams {
		open[i] = mode.TeamSize
		for _, p := range team {
			if !p.Left {
				open[i]--
			}
			if p.Replacement {
				replacements++
			}
		}
	}
	if replacements >= maxReplacements {
		clear(open)
	}
	return open
}

func (t *txn) noteShortage(m *store.Match) {
	mode, err := t.s.mode(m.Mode)
	if err != nil || !m.Backfill || slices.Max(openPlaces(m, mode)) <= 0 {
		m.ShortSince = time.Time{}
	} else if m.ShortSince.IsZero() {
		m.ShortSince = t.now
	}
}

func vacancy(m *store.Match, mode *Mode, now time.Time) queue.Vacancy {
	v := queue.Vacancy{Region: m.Region, Open: openPlaces(m, mode)}
	v.Match = queue.Ticket{
		ID: m.ID, Pool: m.Pool, Attributes: m.Tags, Wait: now.Sub(m.ShortSince), Rating: meanRating(slices.Concat(m.Teams...)),
	}
	for p := range participants(m) {
		v.Match.Players = append(v.Match.Players, p.ID)
	}
	return v
}

// fill adds tickets to a running match, if it still has the places.
func (t *txn) fill(id string, mode *Mode, teams [][]*store.Ticket) {
	m := t.matches.get(id)
	if m == nil || !m.Short() {
		return
	}
	if server := t.servers.get(m.Server); server == nil || !t.s.isAlive(server, t.now) {
		return
	}
	for team, tickets := range teams {
		for _, ticket := range tickets {
			returning := slices.ContainsFunc(ticket.Players, func(p match.Participant) bool {
				was, _ := m.Find(p.ID)
				return was != nil
			})
			if !returning && len(ticket.Players) <= openPlaces(m, mode)[team] {
				t.addReplacements(m, team, ticket)
			}
		}
	}
	t.noteShortage(m)
	t.saveMatch(m)
}

func (t *txn) addReplacements(m *store.Match, team int, ticket *store.Ticket) {
	t.tx.Tickets().Delete(ticket.ID)
	for _, p := range ticket.Players {
		p.Replacement = true
		m.Teams[team] = append(m.Teams[team], p)
		t.enter(t.player(p.ID), m)
	}
	if ticket.Lobby != "" {
		m.Lobbies = append(m.Lobbies, ticket.Lobby)
		t.setLobbyState(ticket.Lobby, match.LobbyPlaying, m.ID)
	}
	t.countMatched(ticket)
	t.count("ticket_backfilled")
}
