//go:build !js

package host

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/tickwire/tickwire/token"
)

func TestWhoGetsADevelopmentToken(t *testing.T) {
	const here, away = "127.0.0.1:5000", "192.0.2.9:5000"
	keys := token.Keys{token.NewKey()}
	open := Config{DevTokens: DevTokensAnyone, Origins: []string{"game.example"}}
	for name, c := range map[string]struct {
		cfg                 Config
		from, url           string
		header, headerValue string
		want                int
	}{
		"this machine":                  {Config{}, here, "//localhost:7777?player=ada", "", "", 200},
		"this machine as admin":         {Config{}, here, "//localhost:7777?role=admin", "", "", 403},
		"an account's name":             {Config{Keys: keys, DevTokens: DevTokensLoopback}, here, "//localhost:7777?player=ada", "", "", 403},
		"a page on this machine":        {Config{}, here, "//127.0.0.1:7777", "Origin", "http://localhost:5173", 200},
		"another machine":               {Config{}, away, "//localhost:7777", "", "", 403},
		"a foreign page":                {Config{}, here, "//localhost:7777", "Origin", "https://other.example", 403},
		"a name pointed at loopback":    {Config{}, here, "//other.example:7777", "Origin", "http://other.example:7777", 403},
		"through a proxy":               {Config{}, here, "//localhost:7777", "X-Forwarded-For", "192.0.2.9", 403},
		"a server with keys":            {Config{Keys: keys}, here, "//localhost:7777", "", "", 403},
		"a server with keys, opted in":  {Config{Keys: keys, DevTokens: DevTokensLoopback}, here, "//localhost:7777", "", "", 200},
		"an unknown role":               {Config{}, here, "//localhost:7777?role=king", "", "", 400},
		"anyone watches":                {open, away, "//192.0.2.1:7777?role=spectator", "", "", 200},
		"anyone as admin":               {open, away, "//192.0.2.1:7777?role=player,admin", "", "", 403},
		"a listed page plays":           {open, here, "//localhost:7777", "Origin", "https://game.example", 200},
		"a listed page as admin":        {open, here, "//localhost:7777?role=admin", "Origin", "https://game.example", 403},
		"anyone, from an unlisted page": {open, away, "//192.0.2.1:7777", "Origin", "https://other.example", 403},
	} {
		request := httptest.NewRequest("POST", "http:"+c.url, nil)
		if request.RemoteAddr = c.from; c.header != "" {
			request.Header.Set(c.header, c.headerValue)
		}
		if got := askForGrant(t, c.cfg, request); got.Code != c.want {
			t.Errorf("%s: status %d: %.100s", name, got.Code, got.Body)
		}
	}
}

func askForGrant(t *testing.T, cfg Config, request *http.Request) *httptest.ResponseRecorder {
	cfg.Log = slog.New(slog.DiscardHandler)
	s, err := Listen(context.Background(), "127.0.0.1:0", cfg)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	response := httptest.NewRecorder()
	s.serveDevGrant(response, request)
	return response
}

func TestGrantNamesTheServerAsItWasAskedOrAdvertised(t *testing.T) {
	for want, advertise := range map[[2]string][]string{
		{"box.example:9000", "ws://box.example:9000/tickwire/ws"}: nil,
		{"eu.example:7777", "wss://eu.example/play"}:              {"eu.example:7777", "wss://eu.example/play"},
	} {
		response := askForGrant(t, Config{DevTokens: DevTokensAnyone, Advertise: advertise}, httptest.NewRequest("GET", "http://box.example:9000", nil))
		var grant token.Grant
		if err := json.Unmarshal(response.Body.Bytes(), &grant); err != nil || len(grant.Endpoints) != 2 {
			t.Fatalf("%v: %.100s", err, response.Body)
		}
		if got := [2]string{grant.Endpoints[0].Address, grant.Endpoints[1].Address}; got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func FuzzParseGrant(f *testing.F) {
	// A whole token is opaque here, and most changes would land in it. FuzzToken covers those.
	grant := token.Grant{Endpoints: []token.Endpoint{{Transport: token.UDP, Address: "a:1", Token: []byte{1}, CertHashes: [][]byte{{2}}}}}
	binary, _ := grant.MarshalBinary()
	text, _ := json.Marshal(grant)
	for _, seed := range [][]byte{binary, text, []byte("NETCODE")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if grant, err := ParseGrant(body); err != nil && len(grant.Endpoints) > 0 {
			t.Errorf("endpoints came with the error %v", err)
		}
	})
}
