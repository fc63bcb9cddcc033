package matchmaker

import (
	"slices"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
)

// A draining server's match is offered to one heir at a time, which takes the room from it. The match
// passes when either of the two says so, since either may die first.

func isOffered(m *store.Match, server string) bool {
	return m != nil && m.State == match.Playing && m.Heir == server && !slices.Contains(m.Declined, server)
}

// offerMatches passes over those whose players are still arriving, as only their server knows who came.
func (t *txn) offerMatches(from string) {
	var fleet []*store.Server
	for _, m := range t.tx.Hosted(from) {
		if m.State != match.Playing || !m.ArriveBy.IsZero() || isOffered(m, m.Heir) && t.servers.get(m.Heir) != nil {
			continue
		}
		if fleet == nil {
			fleet = t.tx.Fleet()
		}
		heir := t.leastBusy(m, fleet, func(s *store.Server) bool { return s.Handover != "" && !slices.Contains(m.Declined, s.ID) })
		if heir == nil {
			continue
		}
		t.matches.remember(m.ID, m)
		m.Heir, heir.Offered = heir.ID, append(heir.Offered, m.ID)
		t.saveMatch(m)
		t.addToServer(heir.ID, 0) // which saves it, and wakes it
	}
}

func (t *txn) offers(heir string) (offers []match.Offer) {
	server := t.servers.get(heir)
	if server == nil {
		return nil
	}
	for _, id := range server.Offered {
		m := t.matches.get(id)
		if !isOffered(m, heir) {
			continue
		}
		if from := t.servers.get(m.Server); from != nil {
			offers = append(offers, match.Offer{Match: m.Match, From: from.Handover})
		}
	}
	return offers
}

func (t *txn) passToHeir(m *store.Match) {
	if m.Active() {
		t.addToServer(m.Server, -1)
		t.addToServer(m.Heir, 1)
		t.count("match_moved")
	}
	m.Former = append(m.Former, m.Server)
	m.Server, m.Heir, m.Declined = m.Heir, "", nil
	t.saveMatch(m)
}

func (t *txn) releaseMatch(c *caller, _ none) (match.Match, error) {
	m, err := t.reportersMatch(c)
	switch {
	case err != nil:
		return match.Match{}, err
	case m.Server != c.serverID:
	case m.Heir != "" && t.servers.get(m.Heir) != nil:
		t.passToHeir(m)
	default:
		t.giveUp(m)
	}
	return m.Match, nil
}

// reportersMatch is serversMatch for news that a server may still be sending once the match has moved on.
func (t *txn) reportersMatch(c *caller) (*store.Match, error) {
	if m := t.matches.get(c.matchID); m != nil && slices.Contains(m.Former, c.serverID) {
		return m, nil
	}
	return t.serversMatch(c)
}
