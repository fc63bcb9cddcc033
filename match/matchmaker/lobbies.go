package matchmaker

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"unicode"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
)

const (
	codeAlphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	codeLength   = 8
	maxBanned    = 256
	// lobbyScan bounds the lobbies that one filtered listing reads.
	lobbyScan = 500
)

func newLobbyCode() string {
	code := make([]byte, codeLength)
	_, _ = rand.Read(code)
	for i, b := range code {
		code[i] = codeAlphabet[int(b)%len(codeAlphabet)]
	}
	return string(code)
}

// readLobbyCode forgives case, punctuation, and letters that look like digits.
func readLobbyCode(typed string) string {
	return strings.Map(func(r rune) rune {
		switch r = unicode.ToUpper(r); {
		case r == 'O':
			return '0'
		case r == 'I' || r == 'L':
			return '1'
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			return r
		}
		return -1
	}, typed)
}

func checkIdle(p *store.Player) error {
	switch {
	case p.Lobby != "":
		return refuse(match.ErrBusy, "you are in a lobby; leave it first")
	case p.Ticket != "":
		return refuse(match.ErrBusy, "you are in a queue; cancel your ticket first")
	case p.Match != "":
		return refuse(match.ErrBusy, "you are in a match; finish or leave it first")
	}
	return nil
}

func checkOpen(l *store.Lobby) error {
	if l.State != match.LobbyOpen {
		return refuse(match.ErrConflict, "the lobby is %s", l.State)
	}
	return nil
}

func checkReady(l *store.Lobby) error {
	for _, member := range l.Members {
		if !member.Ready && member.ID != l.Owner {
			return firstError(checkOpen(l), refuse(match.ErrNotReady, "%s is not ready", cmp.Or(member.Name, member.ID)))
		}
	}
	return checkOpen(l)
}

// settle checks settings and fills in their defaults.
func (s *Service) settle(settings *match.LobbySettings, members int) error {
	mode, err := s.mode(settings.Mode)
	if err != nil {
		return err
	}
	settings.Mode, settings.Capacity = mode.Name, cmp.Or(settings.Capacity, mode.size())
	if settings.Capacity < members || settings.Capacity > mode.size() {
		return refuse(match.ErrInvalid, "capacity must be at least the %d in the lobby, and at most the %d that %q holds", members, mode.size(), mode.Name)
	}
	return firstError(checkText("name", settings.Name, maxLabel), checkText("region", settings.Region, maxLabel),
		mode.checkPool(settings.Pool, false), checkTags("tags", settings.Tags, maxTags))
}

func (t *txn) createLobby(c *caller, settings match.LobbySettings) (match.Lobby, error) {
	p := t.actor(c.player)
	t.dropPausedTicket(p)
	if err := firstError(t.s.settle(&settings, 1), checkIdle(p)); err != nil {
		return match.Lobby{}, err
	}
	if t.s.stats.lobbies.Load() >= int64(t.s.cfg.Limits.Lobbies) {
		return match.Lobby{}, refuse(match.ErrFull, "there are too many lobbies; try again later")
	}
	l := &store.Lobby{Lobby: match.Lobby{LobbySettings: settings, State: match.LobbyOpen, Owner: p.ID}}
	for l.Code == "" || t.lobbies.get(l.Code) != nil {
		l.Code = newLobbyCode()
	}
	t.count("lobby_created")
	t.onCommit(func() { t.s.stats.lobbies.Add(1) })
	return t.admit(l, p), nil
}

func (t *txn) admit(l *store.Lobby, p *store.Player) match.Lobby {
	p.Lobby = l.Code
	l.Members = append(l.Members, match.Member{Player: p.Player})
	t.savePlayer(p)
	t.saveLobby(l)
	return l.Lobby
}

type joinRequest struct {
	Code string `json:"code"`
}

func (t *txn) joinLobby(c *caller, request joinRequest) (match.Lobby, error) {
	p, l := t.actor(c.player), t.lobbies.get(readLobbyCode(request.Code))
	switch {
	case l == nil:
		return match.Lobby{}, refuse(match.ErrNotFound, "no lobby has that code")
	case p.Lobby == l.Code:
		return l.Lobby, nil
	case slices.Contains(l.Banned, p.ID):
		return match.Lobby{}, refuse(match.ErrForbidden, "you were kicked from that lobby")
	case len(l.Members) >= l.Capacity:
		return match.Lobby{}, refuse(match.ErrFull, "that lobby is full")
	}
	t.dropPausedTicket(p)
	if err := firstError(checkIdle(p), checkOpen(l)); err != nil {
		return match.Lobby{}, err
	}
	return t.admit(l, p), nil
}

func (t *txn) leaveLobby(c *caller, _ none) (none, error) {
	t.dismiss(t.actor(c.player), "")
	return none{}, nil
}

// dismiss takes a player out of their lobby, if they have one.
func (t *txn) dismiss(p *store.Player, why match.Notice) {
	if l := t.lobbies.get(p.Lobby); l != nil {
		t.withdraw(p, "ticket_cancelled")
		l.Members = slices.DeleteFunc(l.Members, func(m match.Member) bool { return m.ID == p.ID })
		if len(l.Members) == 0 {
			t.lobbies.delete(l.Code)
		} else {
			if l.Owner == p.ID {
				l.Owner = l.Members[0].ID
			}
			t.saveLobby(l)
			t.reopenIfDone(l)
		}
	}
	p.Lobby, p.Notice = "", why
	t.savePlayer(p)
}

// callersLobby returns the lobby of a member who is asking to change it.
func (t *txn) callersLobby(c *caller, mustOwn bool) (*store.Lobby, error) {
	p := t.actor(c.player)
	l := t.lobbies.get(p.Lobby)
	switch {
	case l == nil:
		return nil, refuse(match.ErrNotFound, "you are not in a lobby")
	case mustOwn && l.Owner != p.ID:
		return nil, refuse(match.ErrForbidden, "only the lobby's owner can do that")
	}
	t.savePlayer(p)
	return l, nil
}

func (t *txn) choose(c *caller, choice match.Choice) (match.Lobby, error) {
	l, err := t.callersLobby(c, false)
	if err != nil {
		return match.Lobby{}, err
	}
	mode, err := t.s.mode(l.Mode)
	if err = firstError(err, checkOpen(l), checkPings(choice.Pings)); err != nil {
		return match.Lobby{}, err
	}
	if choice.Team != nil && (*choice.Team < 0 || *choice.Team >= mode.Teams) {
		return match.Lobby{}, refuse(match.ErrInvalid, "team must be from 0 to %d", mode.Teams-1)
	}
	mates := 0
	for i := range l.Members {
		if member := &l.Members[i]; member.ID == c.player.ID {
			member.Choice = choice
		} else if choice.Team != nil && member.Team != nil && *member.Team == *choice.Team {
			mates++
		}
	}
	if mates >= mode.TeamSize {
		return match.Lobby{}, refuse(match.ErrFull, "that team is full")
	}
	t.saveLobby(l)
	return l.Lobby, nil
}

func (t *txn) changeLobby(c *caller, settings match.LobbySettings) (match.Lobby, error) {
	l, err := t.callersLobby(c, true)
	if err != nil {
		return match.Lobby{}, err
	}
	if err := firstError(checkOpen(l), t.s.settle(&settings, len(l.Members))); err != nil {
		return match.Lobby{}, err
	}
	for i := range l.Members {
		if l.Members[i].Ready = false; settings.Mode != l.Mode {
			l.Members[i].Team = nil
		}
	}
	l.LobbySettings = settings
	t.saveLobby(l)
	return l.Lobby, nil
}

type kickRequest struct {
	Player string `json:"player"`
}

func (t *txn) kick(c *caller, request kickRequest) (match.Lobby, error) {
	l, err := t.callersLobby(c, true)
	if err != nil {
		return match.Lobby{}, err
	}
	if request.Player == l.Owner || !slices.ContainsFunc(l.Members, func(m match.Member) bool { return m.ID == request.Player }) {
		return match.Lobby{}, refuse(match.ErrNotFound, "that player is not another member of the lobby")
	}
	l.Banned = append(l.Banned[max(0, len(l.Banned)+1-maxBanned):], request.Player)
	t.dismiss(t.player(request.Player), match.Kicked)
	return l.Lobby, nil
}

func (t *txn) setLobbyState(code string, state match.LobbyState, matchID string) {
	if l := t.lobbies.get(code); l != nil {
		l.State, l.Match = state, matchID
		t.saveLobby(l)
	}
}

// reopenIfDone opens a lobby once none of its members is left in its match.
func (t *txn) reopenIfDone(l *store.Lobby) {
	if l.State != match.LobbyPlaying || slices.ContainsFunc(l.Members, func(m match.Member) bool { return t.player(m.ID).Match != "" }) {
		return
	}
	for i := range l.Members {
		l.Members[i].Ready = false
	}
	t.setLobbyState(l.Code, match.LobbyOpen, "")
}

func (t *txn) listLobbies(c *caller, _ none) (match.Lobbies, error) {
	limit, err := c.number("limit", defaultPage, maxPage)
	if err != nil {
		return match.Lobbies{}, err
	}
	page := match.Lobbies{Lobbies: []match.Lobby{}}
	for scanned, after := 0, c.query.Get("after"); scanned < lobbyScan; {
		batch := t.tx.Listed(c.query.Get("mode"), after, maxPage)
		for _, l := range batch {
			if after = l.Code; c.wantsLobby(l) {
				for i := range l.Members {
					l.Members[i].Pings = nil // they would tell strangers roughly where someone lives
				}
				page.Lobbies = append(page.Lobbies, l.Lobby)
			}
			if page.Next = after; len(page.Lobbies) == limit {
				return page, nil
			}
		}
		if scanned += len(batch); len(batch) < maxPage {
			page.Next = ""
			break
		}
	}
	return page, nil
}

func (c *caller) wantsLobby(l *store.Lobby) bool {
	for _, tag := range c.query["tag"] {
		key, want, _ := strings.Cut(tag, "=")
		if got, ok := l.Tags[key]; !ok || got != want {
			return false
		}
	}
	region, pool := c.query.Get("region"), c.query.Get("pool")
	return (region == "" || l.Region == region) && (pool == "" || l.Pool == pool) &&
		strings.Contains(strings.ToLower(l.Name), strings.ToLower(c.query.Get("name")))
}
