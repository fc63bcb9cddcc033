package matchmaker

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"time"

	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/time/rate"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
)

// Auth says how players and game servers prove who they are. A player's JWT
// needs "sub", which is their id, and "exp"; "name" is their display name.
type Auth struct {
	// Secret verifies JWTs signed with HS256, HS384 or HS512. It needs 32 bytes.
	Secret []byte
	// JWKS is the URL of the keys that verify JWTs signed with RSA, ECDSA or
	// Ed25519. They are fetched again hourly, and when an unknown one is used.
	JWKS string
	// Issuer and Audience, if set, must be the JWT's. JWKS requires Audience,
	// since a login provider signs for other applications with the same keys.
	Issuer, Audience string
	// Verify replaces Secret and JWKS, for logins that are not JWTs. Its errors
	// are logged and not shown to the caller. One from the network, or that wraps
	// match.ErrUnavailable, has the client try again; any other refuses the login.
	// It runs on every request, so cache its answers if it is slow.
	Verify func(ctx context.Context, bearer string) (match.Player, error)
	// Guests lets anyone get a login, whose id starts with "guest:".
	Guests bool
	// DevGuests gives such a login only to a match.Client that this machine's user runs,
	// which proves that with a secret file. A loopback address is not enough.
	DevGuests bool
	// ServerCredentials are the secrets of game servers, of 16 bytes or more.
	// Listing two lets one be replaced without a pause.
	ServerCredentials []string
}

const (
	guestPrefix   = "guest:"
	guestIssuer   = "tickwire-guest"
	guestLifetime = 365 * 24 * time.Hour
	maxBearer     = 8 << 10
)

func (a *Auth) takesGuests() bool { return a.Guests || a.DevGuests }

func (a *Auth) check() error {
	switch {
	case a.Secret != nil && len(a.Secret) < 32:
		return fmt.Errorf("the JWT secret has %d bytes, and needs 32 so that it cannot be guessed", len(a.Secret))
	case a.JWKS != "" && a.Audience == "":
		return errors.New("a JWKS needs an audience too, or the logins of other applications would be accepted")
	case a.Verify != nil && (a.Secret != nil || a.JWKS != ""):
		return errors.New("set either Verify, or Secret and JWKS")
	}
	for _, credential := range a.ServerCredentials {
		if len(credential) < 16 || !isText(credential, maxBearer) || strings.TrimSpace(credential) != credential {
			return errors.New("a server credential needs 16 bytes or more of text, with no space around it")
		}
	}
	return nil
}

type authenticator struct {
	Auth
	log           *slog.Logger
	guestKey      []byte
	keys          keyfunc.Keyfunc
	studio, guest *jwt.Parser
}

type loginClaims struct {
	jwt.RegisteredClaims
	Name string `json:"name,omitempty"`
}

func (s *Service) newAuthenticator(ctx context.Context) (*authenticator, error) {
	a := &authenticator{Auth: s.cfg.Auth, log: s.cfg.Log}
	parser := func(options ...jwt.ParserOption) *jwt.Parser {
		return jwt.NewParser(append(options, jwt.WithExpirationRequired(), jwt.WithLeeway(30*time.Second), jwt.WithTimeFunc(s.cfg.Now))...)
	}
	methods := []string{}
	if a.Secret != nil {
		methods = append(methods, "HS256", "HS384", "HS512")
	}
	if a.JWKS != "" {
		methods = append(methods, "RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
		var err error
		a.keys, err = keyfunc.NewDefaultOverrideCtx(s.life, []string{a.JWKS}, keyfunc.Override{
			HTTPTimeout: 10 * time.Second, RateLimitWaitMax: 5 * time.Second, NoErrorReturnFirstHTTPReq: new(false),
			RefreshUnknownKID: rate.NewLimiter(rate.Every(30*time.Second), 1),
			RefreshErrorHandlerFunc: func(string) func(context.Context, error) {
				return func(_ context.Context, err error) {
					a.log.Error("the JWKS could not be fetched again", "error", redact(err.Error(), ""))
				}
			},
		})
		if err != nil {
			return nil, errors.New("fetching the JWKS: " + redact(err.Error(), ""))
		}
	}
	options := []jwt.ParserOption{jwt.WithValidMethods(methods), jwt.WithIssuer(a.Issuer)}
	if a.Audience != "" {
		options = append(options, jwt.WithAudience(a.Audience))
	}
	a.studio = parser(options...)
	a.guest = parser(jwt.WithValidMethods([]string{"HS256"}), jwt.WithIssuer(guestIssuer))
	if !a.takesGuests() {
		return a, nil
	}
	// The key is in the database, so guests outlive a restart and suit any replica.
	return a, s.update(ctx, func(t *txn) error {
		key := t.tx.Settings().Get("guest_key")
		if key == nil {
			key = &store.Setting{Secret: make([]byte, 32)}
			_, _ = rand.Read(key.Secret)
			t.tx.Settings().Put("guest_key", key)
		}
		a.guestKey = key.Secret
		return nil
	})
}

func (a *authenticator) isServer(bearer string) bool {
	offered, found := sha256.Sum256([]byte(bearer)), 0
	for _, credential := range a.ServerCredentials {
		wanted := sha256.Sum256([]byte(credential))
		found |= subtle.ConstantTimeCompare(offered[:], wanted[:])
	}
	return found == 1
}

func (a *authenticator) player(ctx context.Context, bearer string) (match.Player, error) {
	if bearer == "" || len(bearer) > maxBearer {
		return match.Player{}, refuse(match.ErrUnauthorized, "send a login of up to %d bytes as \"Authorization: Bearer TOKEN\"", maxBearer)
	}
	if a.takesGuests() {
		var claims loginClaims
		if _, err := a.guest.ParseWithClaims(bearer, &claims, func(*jwt.Token) (any, error) { return a.guestKey, nil }); err == nil {
			return match.Player{ID: claims.Subject, Name: claims.Name}, nil
		}
	}
	p, err := a.studioPlayer(ctx, bearer)
	switch {
	case err != nil && a.Verify != nil:
		return match.Player{}, a.conceal(err, bearer)
	case err != nil:
		return match.Player{}, refuse(match.ErrUnauthorized, "the login was refused: %.200s", redact(err.Error(), ""))
	case p.ID == "" || !isText(p.ID, maxPlayerID) || strings.HasPrefix(p.ID, guestPrefix):
		return match.Player{}, refuse(match.ErrUnauthorized, "the login's subject must be 1 to %d bytes of text, not starting with %q", maxPlayerID, guestPrefix)
	}
	return match.Player{ID: p.ID, Name: cmp.Or(displayName(p.Name), displayName(p.ID))}, nil
}

// conceal keeps Verify's words from the caller, and its secrets from the log.
func (a *authenticator) conceal(err error, bearer string) error {
	text := redact(err.Error(), bearer)
	if match.Temporary(err) || errors.As(err, new(net.Error)) {
		// It is not wrapped, so that writeError finds no refusal in it to show.
		return errors.New("verifying a login: " + text)
	}
	a.log.Debug("a login was refused", "error", text)
	return refuse(match.ErrUnauthorized, "the login was refused")
}

func (a *authenticator) studioPlayer(ctx context.Context, bearer string) (match.Player, error) {
	if a.Verify != nil {
		return a.Verify(ctx, bearer)
	}
	if a.Secret == nil && a.keys == nil {
		return match.Player{}, errors.New("it is not a guest login of this matchmaker, which is set to take no other kind")
	}
	var claims loginClaims
	_, err := a.studio.ParseWithClaims(bearer, &claims, func(t *jwt.Token) (any, error) {
		// The parser has already refused each method that has no keys.
		if _, shared := t.Method.(*jwt.SigningMethodHMAC); shared {
			return a.Secret, nil
		}
		return a.keys.KeyfuncCtx(ctx)(t)
	})
	return match.Player{ID: claims.Subject, Name: claims.Name}, err
}
