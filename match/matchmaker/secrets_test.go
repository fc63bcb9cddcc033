package matchmaker_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
)

// logged runs a service that is shown one login, and returns its log.
func logged(t *testing.T, auth matchmaker.Auth, bearer string) string {
	var log testenv.Output
	handler := slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})
	service, err := matchmaker.New(t.Context(), matchmaker.Config{Auth: auth, Log: slog.New(handler)})
	if err != nil {
		return err.Error()
	}
	defer service.Close()
	answer := (&world{T: t, Service: service}).request(bearer, "GET", "/v1/me", "")
	return log.String() + answer.Body.String()
}

func TestNoSecretOfALoginServiceIsLogged(t *testing.T) {
	failing := func(err error) matchmaker.Auth {
		return matchmaker.Auth{Verify: func(context.Context, string) (match.Player, error) { return match.Player{}, err }}
	}
	var answers atomic.Int32
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if answers.Add(1) > 1 {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, `{"keys":[]}`)
	}))
	defer provider.Close()
	keyed := matchmaker.Auth{JWKS: strings.Replace(provider.URL, "//", "//user:PRIVATE@", 1) + "/keys?key=PRIVATE", Audience: "game"}
	header := jwt.NewWithClaims(jwt.SigningMethodEdDSA, jwt.MapClaims{})
	header.Header["kid"] = "unknown"

	for _, c := range []struct {
		auth         matchmaker.Auth
		bearer, want string
	}{
		{failing(&url.Error{Op: "Get", URL: "https://login.test/check?key=PRIVATE", Err: io.EOF}), "ticket", "login.test/check"},
		{failing(fmt.Errorf("no ticket %s here", "PRIVATE-ticket")), "PRIVATE-ticket", "no ticket"},
		{keyed, must(header.SigningString())(t) + ".AAAA", "/keys"}, // a refresh fails
		{keyed, "", "/keys"}, // the start fails
	} {
		if log := logged(t, c.auth, c.bearer); strings.Contains(log, "PRIVATE") || !strings.Contains(log, c.want) {
			t.Errorf("want %q and no secret in\n%s", c.want, log)
		}
	}
}
