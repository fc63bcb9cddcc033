package matchmaker

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/golang-jwt/jwt/v5"

	"github.com/tickwire/tickwire/match"
)

type guestRequest struct {
	Name string `json:"name,omitempty"`
}

func (s *Service) newGuest(_ context.Context, c *caller, request guestRequest) (match.Login, error) {
	switch auth := &s.cfg.Auth; {
	case !auth.takesGuests():
		return match.Login{}, refuse(match.ErrForbidden, "this matchmaker takes no guests")
	case !auth.Guests && !c.trusted && !isMachinesUser(c.request):
		return match.Login{}, refuse(match.ErrForbidden, "guests are only for programs that the matchmaker's own user runs on its machine; "+
			"for browsers and other people, start it with --guests, or set Auth.Guests")
	}
	if err := checkText("name", request.Name, maxLabel); err != nil {
		return match.Login{}, err
	}
	if !c.trusted && !s.limiters.guests.allow(c.address, s.cfg.Now()) {
		return match.Login{}, refuse(match.ErrRateLimited, "too many new guests from this address; keep a login and use it again")
	}
	s.stats.count("guest_created")
	return s.guestLogin(guestPrefix+rand.Text(), request.Name)
}

// renameGuest needs an idle player, since tickets, lobbies and matches hold copies of the name.
func (t *txn) renameGuest(c *caller, request guestRequest) (match.Login, error) {
	if !t.s.cfg.Auth.takesGuests() || !strings.HasPrefix(c.player.ID, guestPrefix) {
		return match.Login{}, refuse(match.ErrForbidden, "only a guest is renamed here; any other name comes from the player's login")
	}
	if err := firstError(checkText("name", request.Name, maxLabel), checkIdle(t.player(c.player.ID))); err != nil {
		return match.Login{}, err
	}
	login, err := t.s.guestLogin(c.player.ID, request.Name)
	if err != nil {
		return match.Login{}, err
	}
	t.savePlayer(t.actor(login.Player))
	for _, mode := range t.s.cfg.Modes {
		if stored := t.tx.Standing(mode.Name, c.player.ID); stored != nil {
			t.tx.PutStanding(mode.Name, &match.Standing{Player: login.Player, Rating: stored.Rating})
		}
	}
	return login, nil
}

func (s *Service) guestLogin(id, name string) (match.Login, error) {
	unnamed := fmt.Sprintf("Guest %.4s", strings.TrimPrefix(id, guestPrefix))
	p := match.Player{ID: id, Name: cmp.Or(displayName(name), unnamed)}
	signed, err := jwt.NewWithClaims(jwt.SigningMethodHS256, loginClaims{Name: p.Name, RegisteredClaims: jwt.RegisteredClaims{
		Issuer: guestIssuer, Subject: p.ID, ExpiresAt: jwt.NewNumericDate(s.cfg.Now().Add(guestLifetime)),
	}}).SignedString(s.auth.guestKey)
	return match.Login{Player: p, Token: signed}, err
}
