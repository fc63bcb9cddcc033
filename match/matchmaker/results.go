package matchmaker

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
	"github.com/tickwire/tickwire/token"
)

func (t *txn) getMatch(c *caller, _ none) (match.Match, error) {
	m := t.matches.get(c.matchID)
	if m == nil || m.State == match.Starting {
		return match.Match{}, errNoMatch
	}
	return m.ShownTo(c.player.ID), nil
}

var (
	errNoMatch     = refuse(match.ErrNotFound, "there is no such match")
	errNotAccepted = refuse(match.ErrConflict, "the match has not been accepted")
)

// playersMatch returns a match that has begun, and the caller's part in it.
func (t *txn) playersMatch(c *caller) (m *store.Match, p *match.Participant, team int, err error) {
	if m = t.matches.get(c.matchID); m == nil || m.State == match.Starting {
		return nil, nil, 0, errNoMatch
	}
	if p, team = m.Find(c.player.ID); p == nil {
		return nil, nil, 0, refuse(match.ErrForbidden, "you are not in that match")
	}
	return m, p, team, nil
}

func (t *txn) access(c *caller, _ none) (match.Access, error) {
	m, p, team, err := t.playersMatch(c)
	if err != nil {
		return match.Access{}, err
	}
	if t.player(p.ID).Match != m.ID {
		return match.Access{}, refuse(match.ErrConflict, "your part in that match is over")
	}
	if m.Peer {
		return t.s.invitation(m, p.ID)
	}
	grant, err := mint(m.Acceptance, t.now, token.Claims{Player: p.ID, Room: m.ID, Data: match.Seat{Team: team, Name: p.Name}.Bytes()})
	return match.Access{Grant: &grant}, err
}

// grant answers in the form that host.Backend reads.
func (t *txn) grant(c *caller, _ none) (token.Grant, error) {
	access, err := t.access(c, none{})
	if err != nil || access.Grant == nil {
		return token.Grant{}, firstError(err, refuse(match.ErrConflict, "a peer match has no grants; use the invitation from its access"))
	}
	return *access.Grant, nil
}

func mint(a *match.Acceptance, now time.Time, claims token.Claims) (token.Grant, error) {
	key, err := token.ParseKey(a.Key)
	if err != nil {
		return token.Grant{}, err
	}
	return token.Minter{Key: key, Endpoints: a.Endpoints, ProtocolID: a.ProtocolID, Now: func() time.Time { return now }}.Mint(claims)
}

func (s *Service) invitation(m *store.Match, player string) (match.Access, error) {
	i := slices.IndexFunc(s.cfg.Relays, func(r Relay) bool { return r.Region == m.Region })
	if i < 0 {
		return match.Access{}, refuse(match.ErrNoServer, "region %q no longer has a relay", m.Region)
	}
	relay := s.cfg.Relays[i]
	invitation := &invite.Invitation{Code: m.Code, Relay: relay.Address, Founder: slices.Concat(m.Teams...)[0].ID == player}
	if relay.Key != [32]byte{} {
		invitation.Ticket = invite.NewTicket(relay.Key, m.Code, m.Deadline)
	}
	return match.Access{Invitation: invitation}, nil
}

func (t *txn) leaveMatch(c *caller, _ none) (none, error) {
	m, p, _, err := t.playersMatch(c)
	if err == nil && t.player(p.ID).Match == m.ID {
		t.markLeft(m, p.ID)
		t.abandonIfDeserted(m)
	}
	return none{}, err
}

// abandonIfDeserted ends a peer match that every player has left or reported.
func (t *txn) abandonIfDeserted(m *store.Match) {
	for p := range participants(m) {
		if _, reported := m.Reports[p.ID]; !reported && !p.Left {
			return
		}
	}
	if m.Peer && m.State == match.Playing {
		t.end(m, match.Abandoned)
	}
}

func (t *txn) reportAsServer(c *caller, result match.Result) (match.Match, error) {
	m, err := t.reportersMatch(c)
	if err != nil {
		return match.Match{}, err
	}
	if err := checkResult(result, len(m.Teams)); err != nil {
		return match.Match{}, err
	}
	switch {
	case m.State == match.Starting:
		err = errNotAccepted
	case m.NeverBegan: // such as a forfeit by one who tired of waiting
	case m.Result == nil:
		err = t.finish(m, result)
	case m.Result.Equal(result):
		t.count("result_repeated")
	default:
		err = refuse(match.ErrConflict, "the match already has a different result")
	}
	return m.Match, err
}

func (t *txn) reportAsPeer(c *caller, result match.Result) (match.Match, error) {
	m, p, _, err := t.playersMatch(c)
	if err != nil {
		return match.Match{}, err
	}
	if !m.Peer {
		return match.Match{}, refuse(match.ErrForbidden, "only the game server reports a hosted match")
	}
	if err := checkResult(result, len(m.Teams)); err != nil {
		return match.Match{}, err
	}
	if m.NeverBegan {
		return m.Match, nil
	}
	t.notePeerArrival(m, p.ID)
	if earlier, ok := m.Reports[p.ID]; ok {
		if !earlier.Equal(result) {
			return match.Match{}, refuse(match.ErrConflict, "you have already reported a different result")
		}
		t.count("result_repeated")
		return m.Match, nil
	}
	if m.Reports == nil {
		m.Reports = map[string]match.Result{}
	}
	m.Reports[p.ID] = result
	agreed := true
	for _, other := range m.Reports {
		agreed = agreed && other.Equal(result)
	}
	switch {
	case agreed && len(m.Reports) == len(slices.Concat(m.Teams...)):
		err = t.finish(m, result)
	case !agreed && m.State != match.Disputed:
		t.end(m, match.Disputed)
	default:
		t.release(m, p.ID)
		t.saveMatch(m)
		t.abandonIfDeserted(m)
	}
	return m.Match, err
}

// finish stores the result and the new ratings together. That is what makes a
// result count exactly once: a repeat finds Result set.
func (t *txn) finish(m *store.Match, result match.Result) error {
	if m.Rated && !result.Void {
		if err := t.rate(m, result.Scores); err != nil {
			return err
		}
	}
	m.Result = &result
	t.end(m, match.Finished)
	return nil
}
