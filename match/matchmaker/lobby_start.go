package matchmaker

import (
	"cmp"
	"context"
	"slices"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
)

func (s *Service) startLobby(ctx context.Context, c *caller, _ none) (none, error) {
	var fleet []*store.Server
	// The fleet is read apart, or every heartbeat would conflict with the start.
	if err := s.view(ctx, func(t *txn) error { fleet = t.tx.Fleet(); return nil }); err != nil {
		return none{}, err
	}
	var m *store.Match
	err := s.update(ctx, func(t *txn) (err error) {
		m, err = t.startLobby(c, fleet)
		return err
	})
	// An owner who hangs up must not count as a failure of the region, which others share.
	if err == nil && s.needsAllocation(m) && !s.allocate(context.WithoutCancel(ctx), m) {
		err = refuse(match.ErrNoServer, "no server could take the match; try again")
	}
	return none{}, err
}

func (t *txn) startLobby(c *caller, fleet []*store.Server) (*store.Match, error) {
	l, err := t.callersLobby(c, true)
	if err != nil {
		return nil, err
	}
	mode, err := t.s.mode(l.Mode)
	if err = firstError(err, checkReady(l)); err != nil {
		return nil, err
	}
	if len(l.Members) < mode.MinPlayers {
		return nil, refuse(match.ErrNotReady, "a match needs %d players, and the lobby has %d", mode.MinPlayers, len(l.Members))
	}
	m := t.newMatch(mode)
	m.Rated, m.Pool, m.Tags, m.Lobbies = m.Rated && mode.RateLobbies, l.Pool, l.Tags, []string{l.Code}
	m.Private = l.Private
	if err := t.seatMembers(m, mode, l.Members); err != nil {
		return nil, err
	}
	for _, region := range nearestFirst(t.s.openRegions(mode, l.Pool, fleet, t.now), l) {
		if m.Region = region; t.place(m, mode, fleet) {
			return m, nil
		}
	}
	return nil, refuse(match.ErrNoServer, "no server can take the match now; try again")
}

// nearestFirst orders the regions that a lobby allows by its worst ping.
func nearestFirst(regions []string, l *store.Lobby) []string {
	regions = slices.DeleteFunc(regions, func(r string) bool { return l.Region != "" && r != "" && r != l.Region })
	pings, _ := worstPings(nil, l.Members)
	distance := func(region string) int {
		if ms, ok := pings[region]; ok {
			return ms
		}
		return maxPingMS + 1
	}
	slices.SortStableFunc(regions, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	return regions
}

// seatMembers honours chosen teams, and deals the rest, strongest first, to the
// team with the fewest players and then the lowest total.
func (t *txn) seatMembers(m *store.Match, mode *Mode, members []match.Member) error {
	var undecided []match.Participant
	for _, member := range members {
		p := t.participant(mode, member.Player)
		if team := member.Team; team != nil && *team < mode.Teams {
			m.Teams[*team] = append(m.Teams[*team], p)
		} else {
			undecided = append(undecided, p)
		}
	}
	slices.SortStableFunc(undecided, func(a, b match.Participant) int { return cmp.Compare(b.Rating, a.Rating) })
	for _, p := range undecided {
		weakest := 0
		for i, team := range m.Teams {
			if cmp.Or(len(team)-len(m.Teams[weakest]), cmp.Compare(meanRating(team), meanRating(m.Teams[weakest]))) < 0 {
				weakest = i
			}
		}
		m.Teams[weakest] = append(m.Teams[weakest], p)
	}
	if slices.ContainsFunc(m.Teams, func(team []match.Participant) bool { return len(team) > mode.TeamSize }) {
		return refuse(match.ErrConflict, "the lobby has more players than the mode now holds")
	}
	return nil
}

func meanRating(players []match.Participant) (mean float64) {
	for _, p := range players {
		mean += p.Rating
	}
	return mean / float64(max(len(players), 1))
}
