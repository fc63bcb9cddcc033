package matchmaker

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tickwire/tickwire/match/internal/store"
	"github.com/tickwire/tickwire/match/queue"
)

// search takes each pool apart, since each may have its servers in other regions.
func (s *Service) search(mode *Mode, waiting []*store.Ticket, short []*store.Match, fleet []*store.Server, now time.Time) (found []queue.Match) {
	vacancies := map[string][]queue.Vacancy{}
	for _, m := range short {
		if slices.ContainsFunc(fleet, func(server *store.Server) bool { return server.ID == m.Server && s.isAlive(server, now) }) {
			vacancies[m.Pool] = append(vacancies[m.Pool], vacancy(m, mode, now))
		}
	}
	pools := map[string][]*store.Ticket{}
	for _, ticket := range waiting {
		if !ticket.Paused {
			pools[ticket.Pool] = append(pools[ticket.Pool], ticket)
		}
	}
	for _, pool := range slices.Sorted(maps.Keys(pools)) {
		if len(pools[pool]) >= mode.Teams || len(vacancies[pool]) > 0 {
			regions := s.openRegions(mode, pool, fleet, now)
			found = append(found, queue.Search(mode.Rules, searchable(pools[pool], now), regions, vacancies[pool])...)
		}
	}
	if len(pools) > 1 {
		slices.SortStableFunc(found, func(a, b queue.Match) int { return cmp.Compare(urgency(b), urgency(a)) })
	}
	return found
}

// urgency orders matches for a fleet with little room.
func urgency(m queue.Match) (longestWait time.Duration) {
	if m.Fills != nil {
		return math.MaxInt64
	}
	for _, team := range m.Teams {
		for _, ticket := range team {
			longestWait = max(longestWait, ticket.Wait)
		}
	}
	return longestWait
}

func searchable(waiting []*store.Ticket, now time.Time) []queue.Ticket {
	tickets := make([]queue.Ticket, len(waiting))
	for i, w := range waiting {
		t := queue.Ticket{ID: w.ID, Players: playerIDs(w), Rating: meanRating(w.Players), Wait: max(0, now.Sub(w.Since)), Pool: w.Pool, Attributes: w.Attributes}
		if len(w.Pings) > 0 {
			t.Pings = make(map[string]time.Duration, len(w.Pings))
		}
		for region, ms := range w.Pings {
			t.Pings[region] = time.Duration(ms) * time.Millisecond
		}
		tickets[i] = t
	}
	return tickets
}
