package matchmaker_test

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/match/queue"
)

const credential = "a credential for servers"

var (
	secret = []byte("thirty-two bytes of shared secret")
	logins = matchmaker.Auth{Secret: secret, Guests: true, ServerCredentials: []string{"an older credential", credential}}
)

func sign(method jwt.SigningMethod, key any, claims jwt.MapClaims) string {
	all := jwt.MapClaims{"sub": "a", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, claims)
	maps.DeleteFunc(all, func(_ string, v any) bool { return v == nil })
	t := jwt.NewWithClaims(method, all)
	t.Header["kid"] = "one"
	signed, err := t.SignedString(key)
	if err != nil {
		panic(err)
	}
	return signed
}

func loginOf(id string) string { return sign(jwt.SigningMethodHS256, secret, jwt.MapClaims{"sub": id}) }

func (w *world) request(bearer, method, path, body string, header ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(w.Context(), method, path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+bearer)
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	response := httptest.NewRecorder()
	w.ServeHTTP(response, r)
	return response
}

// mount serves the world below a path, as a game's own server would.
func (w *world) mount() (url string) {
	server := httptest.NewServer(http.StripPrefix("/play", w.Service))
	w.Cleanup(func() { w.Close(); server.Close() })
	return server.URL + "/play"
}

func TestLogins(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	_, stranger, _ := ed25519.GenerateKey(nil)
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys":[{"kty":"OKP","crv":"Ed25519","kid":"one","x":%q}]}`, base64.RawURLEncoding.EncodeToString(public))
	}))
	defer provider.Close()
	shared := newWorld(t, matchmaker.Config{Auth: logins}, inMemory())
	keyed := newWorld(t, matchmaker.Config{Auth: matchmaker.Auth{JWKS: provider.URL, Audience: "game", Issuer: "studio"}}, inMemory())
	closed := newWorld(t, matchmaker.Config{}, inMemory())
	hs, ed, right := jwt.SigningMethodHS256, jwt.SigningMethodEdDSA, jwt.MapClaims{"aud": "game", "iss": "studio"}
	for name, c := range map[string]struct {
		w      *world
		bearer string
		want   int
	}{
		"shared secret":        {shared, loginOf("a"), 200},
		"none":                 {shared, "", 401},
		"other secret":         {shared, sign(hs, []byte("another"), nil), 401},
		"unsigned":             {shared, sign(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, nil), 401},
		"expired":              {shared, sign(hs, secret, jwt.MapClaims{"exp": time.Now().Add(-time.Hour).Unix()}), 401},
		"never expires":        {shared, sign(hs, secret, jwt.MapClaims{"exp": nil}), 401},
		"no subject":           {shared, sign(hs, secret, jwt.MapClaims{"sub": nil}), 401},
		"a guest's id":         {shared, loginOf("guest:X"), 401},
		"a control character":  {shared, loginOf("a\nb"), 401},
		"a server":             {shared, credential, 401},
		"a key, with no JWKS":  {shared, sign(ed, private, right), 401},
		"JWKS":                 {keyed, sign(ed, private, right), 200},
		"other key":            {keyed, sign(ed, stranger, right), 401},
		"other audience":       {keyed, sign(ed, private, jwt.MapClaims{"aud": "shop", "iss": "studio"}), 401},
		"other issuer":         {keyed, sign(ed, private, jwt.MapClaims{"aud": "game", "iss": "else"}), 401},
		"public key as secret": {keyed, sign(hs, []byte(public), right), 401},
		"empty secret":         {keyed, sign(hs, []byte{}, right), 401},
		"no logins set":        {closed, sign(hs, []byte{}, nil), 401},
	} {
		if got := c.w.request(c.bearer, "GET", "/v1/me", ""); got.Code != c.want {
			t.Errorf("%s: %d %s", name, got.Code, got.Body)
		}
	}
	closed.equal("a guest where they are off", closed.request("", "POST", "/v1/guests", "{}").Code, 403)
	closed.equal("a server where none is set", closed.request("", "PUT", "/v1/servers/s", "{}").Code, 401)
}

func TestVerifysErrorsStayPrivateAndAnOutageIsTemporary(t *testing.T) {
	for want, failures := range map[int][]error{
		401: {errors.New("no such ticket for key=PRIVATE")},
		503: {&url.Error{Op: "Get", URL: "https://login.test/?key=PRIVATE", Err: io.EOF}, fmt.Errorf("PRIVATE: %w", match.ErrUnavailable), context.DeadlineExceeded},
	} {
		for _, failure := range failures {
			verify := func(context.Context, string) (match.Player, error) { return match.Player{}, failure }
			w := newWorld(t, matchmaker.Config{Auth: matchmaker.Auth{Verify: verify}}, inMemory())
			if got := w.request("ticket", "GET", "/v1/me", ""); got.Code != want || strings.Contains(got.Body.String(), "PRIVATE") {
				t.Errorf("%v: want %d, got %d %s", failure, want, got.Code, got.Body)
			}
		}
	}
}

func TestGuestsOutliveTheReplica(t *testing.T) {
	onEachStore(t, matchmaker.Config{Auth: logins}, func(w *world) {
		c := &match.Client{URL: w.mount()}
		login := must(c.Guest(w.Context(), "<b>Zoë</b>"))(w)
		c.URL = w.replica().mount()
		w.equal("the guest", must(c.Status(w.Context()))(w).Player, login.Player)
		c.URL = newWorld(w.T, w.cfg, inMemory()).mount()
		w.gives(errOf(c.Status(w.Context())), match.ErrUnauthorized)
	})
}

func TestAPlayerCannotActAsAnother(t *testing.T) {
	w := newWorld(t, matchmaker.Config{Auth: logins}, inMemory())
	m, peers := w.play("duel", "a", "b"), w.play("peer", "p", "q")
	code := must(w.as("p").Access(w.Context(), peers.ID))(w).Invitation.Code.String()
	private := w.lobby(match.LobbySettings{Private: true}, "hermit")
	w.queue("pairs", "waiting")
	hosted, result := "/v1/servers/s/matches/"+m.ID, `{"scores":[1,0]}`
	for _, c := range []struct {
		player, method, path, body string
		want                       int
	}{
		{"x", "GET", "/v1/matches/" + m.ID + "/access?player=a", "", 403},
		{"x", "GET", "/v1/matches/" + peers.ID + "/access", "", 403},
		{"x", "POST", "/v1/matches/" + m.ID + "/grant", `{"player":"a"}`, 403},
		{"x", "DELETE", "/v1/matches/" + m.ID + "/access", "", 403},
		{"x", "PUT", "/v1/me/ticket", `{"players":["hermit"]}`, 400},
		{"x", "DELETE", "/v1/me/ticket?player=waiting", "", 200},
		{"x", "POST", "/v1/me/lobby/kick", `{"player":"hermit"}`, 404},
		{"a", "PUT", "/v1/matches/" + m.ID + "/report", result, 403},
		{"b", "PUT", "/v1/matches/" + m.ID + "/report", result, 403},
		{"a", "PUT", hosted + "/result", result, 401},
		{"s", "PUT", hosted + "/result", result, 401},
		{"a", "GET", hosted, "", 401},
		{"a", "GET", "/v1/servers/s/events", "", 401},
		{"a", "PUT", "/v1/servers/mine", `{"capacity":9}`, 401},
		{"x", "GET", "/v1/matches/" + peers.ID, "", 200},
		{"x", "GET", "/v1/history?player=p", "", 200},
		{"x", "GET", "/v1/history?player=a", "", 200},
		{"x", "GET", "/v1/lobbies", "", 200},
		{"a", "GET", "/v1/me?player=hermit", "", 200},
	} {
		got := w.request(loginOf(c.player), c.method, c.path, c.body)
		w.equal(c.method+" "+c.path, got.Code, c.want)
		for _, hidden := range []string{acceptance.Key, code, private.Code, `"token"`} {
			if strings.Contains(got.Body.String(), hidden) {
				t.Errorf("%s %s shows %s", c.method, c.path, hidden)
			}
		}
	}
	w.gives(errOf((&match.ServerClient{ID: "s", Transport: w.as("a").Transport}).Report(w.Context(), m.ID, wonBy(m, "a"))), match.ErrForbidden)
	w.equal("untouched", []any{w.status("a").Match.State, w.status("waiting").Ticket != nil}, "[playing true]")
	w.equal("the server's own report", w.request(credential, "PUT", hosted+"/result", result).Code, 200)
}

func TestBadRequests(t *testing.T) {
	onEachStore(t, matchmaker.Config{Auth: logins}, func(w *world) {
		for _, c := range []struct{ method, path, body, want string }{
			{"PUT", "/v1/me/ticket", `{"mode":"chess"}`, "the modes are duel, pairs, peer"},
			{"PUT", "/v1/me/ticket", `{"pings":{"eu":-1}}`, "milliseconds"},
			{"PUT", "/v1/me/ticket", `{} {}`, "goes on"},
			{"PUT", "/v1/me/ticket", `{"pool":"` + strings.Repeat("x", 20_000) + `"}`, "too_large"},
			{"POST", "/v1/lobbies", `{"privat":true}`, "privat"},
			{"POST", "/v1/lobbies", `{"name":"a\u0000b"}`, "control characters"},
			{"GET", "/v1/history?player=%00", "", "not text"},
			{"GET", "/v1/matches/%ff", "", "invalid"},
			{"GET", "/v1/lobbies?limit=1000", "", "from 0 to 100"},
		} {
			if got := w.request(loginOf("a"), c.method, c.path, c.body); got.Code/100 != 4 || !strings.Contains(got.Body.String(), c.want) {
				w.Errorf("%s %s: %d %.200s", c.method, c.path, got.Code, got.Body)
			}
		}
		w.queue("duel", "a", "b")
		w.heartbeat("s", roomy)
		w.pass()
		w.gives(errOf(w.ServerClient("s").Accept(w.Context(), w.heartbeat("s", roomy)[0].ID, match.Acceptance{Key: acceptance.Key})), match.ErrInvalid)
	})
}

func TestLimits(t *testing.T) {
	w := newWorld(t, matchmaker.Config{
		Auth: logins, TrustedProxies: []netip.Prefix{netip.MustParsePrefix("192.0.2.1/32")},
		Limits: matchmaker.Limits{PlayerRate: 1, AddressRate: 2, GuestRate: 0.02, Tickets: 1, Lobbies: 1},
	}, inMemory())
	passed := func(bearer, method, path string, from func(int) string) (n int) {
		for i := range 20 {
			if w.request(bearer, method, path, "", "X-Forwarded-For", from(i)).Code != 429 {
				n++
			}
		}
		return n
	}
	from := func(format string) func(int) string { return func(i int) string { return fmt.Sprintf(format, i) } }
	w.equal("one player from many addresses", passed(loginOf("a"), "GET", "/v1/me", from("198.51.100.%d")), 5)
	w.equal("another player", passed(loginOf("b"), "GET", "/v1/me", from("198.51.100.%d")), 5)
	w.equal("bad logins behind a made-up hop", passed("guess", "GET", "/v1/me", from("10.0.0.%d, 203.0.113.1")), 10)
	w.equal("guests from one IPv6 network", passed("", "POST", "/v1/guests", from("2001:db8::%d")), 3)
	w.equal("a server", passed(credential, "PUT", "/v1/servers/s", from("10.0.0.%d, 203.0.113.1")), 20)
	w.advance(2 * time.Second)
	w.equal("later", passed(loginOf("a"), "GET", "/v1/me", from("198.51.100.%d")), 2)
	w.equal("the counter", w.Stats().Refusals[match.ErrRateLimited], 15+15+10+17+18)

	w.queue("duel", "c")
	w.gives(errOf(w.as("d").Queue(w.Context(), match.Request{})), match.ErrFull)
	w.lobby(match.LobbySettings{}, "e")
	w.gives(errOf(w.as("f").CreateLobby(w.Context(), match.LobbySettings{})), match.ErrFull)

	ctx, stop := context.WithCancel(w.Context())
	for _, want := range []int{200, 200, 200, 200, 429} {
		status, body, _ := w.as("g").Transport(ctx, match.Call{Method: "GET", URL: "/v1/me/events"})
		w.equal("a stream", status, want)
		go func() { _, _ = io.Copy(io.Discard, body) }()
	}
	stop()
	testenv.Eventually(t, "the streams to close", func() bool { return w.Stats().Streams == 0 })
}

func TestOrigins(t *testing.T) {
	w := newWorld(t, matchmaker.Config{Origins: []string{"*.games.test"}}, inMemory())
	for origin, want := range map[string]string{"https://a.games.test": "https://a.games.test", "https://other.test": ""} {
		w.equal(origin, w.request("", "OPTIONS", "/v1/me", "", "Origin", origin).Header().Get("Access-Control-Allow-Origin"), want)
	}
}

func TestWatchingKeepsATicketAndGivingUpCancelsIt(t *testing.T) {
	w := newWorld(t, matchmaker.Config{Auth: logins, ClientTimeout: 150 * time.Millisecond, Limits: matchmaker.Limits{PlayerRate: 1000}}, inMemory())
	c := &match.Client{URL: w.mount(), Token: loginOf("a")}
	streams := make(chan struct{})
	c.TokenFunc = func(ctx context.Context) (string, error) {
		select {
		case streams <- struct{}{}:
		case <-ctx.Done():
		}
		return c.Token, nil
	}
	ctx, stop := context.WithCancel(w.Context())
	ended := make(chan error)
	go func() { ended <- errOf(c.Play(ctx, match.Request{})) }()
	for range 5 {
		<-streams
		<-streams // so one whole stream has begun and ended
		w.advance(100 * time.Millisecond)
		w.pass()
	}
	w.equal("tickets while watching", w.Stats().Tickets["duel"], 1)
	stop()
	for done := false; !done; {
		select {
		case <-streams:
		case err := <-ended:
			w.gives(err, context.Canceled)
			done = true
		}
	}
	w.equal("the ticket afterwards", w.status("a").Ticket, nil)
}

func TestBadConfigurations(t *testing.T) {
	for want, cfg := range map[string]matchmaker.Config{
		"listed twice":      {Modes: []matchmaker.Mode{{Name: "a"}, {Name: "a"}}},
		"needs a name":      {Modes: []matchmaker.Mode{{}}},
		"256 players":       {Modes: []matchmaker.Mode{{Name: "a", Rules: queue.Rules{Teams: 100, TeamSize: 3}}}},
		"needs a relay":     {Modes: []matchmaker.Mode{{Name: "a", Peer: true}}},
		"needs 32":          {Auth: matchmaker.Auth{Secret: []byte{}}},
		"needs an audience": {Auth: matchmaker.Auth{JWKS: "https://login.test"}},
		"16 bytes":          {Auth: matchmaker.Auth{ServerCredentials: []string{""}}},
	} {
		if err := cfg.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/match/matchmaker"
)

func TestGiantRequestsCostLittle(t *testing.T) {
	w := newWorld(t, matchmaker.Config{Auth: logins}, inMemory())
	for _, c := range []struct {
		bearer, body string
		status       int
	}{
		{loginOf("a"), strings.Repeat(" ", 16<<20), http.StatusRequestEntityTooLarge},
		{loginOf("a"), `{"pings":` + strings.Repeat("[", 16_000), http.StatusBadRequest},
		{strings.Repeat("a.", 100_000), "{}", http.StatusUnauthorized},
	} {
		testenv.AllocatesAtMost(t, http.StatusText(c.status), 2<<20, func() {
			if got := w.request(c.bearer, "PUT", "/v1/me/ticket", c.body); got.Code != c.status {
				t.Errorf("got %d, want %d: %.200s", got.Code, c.status, got.Body)
			}
		})
	}
}
