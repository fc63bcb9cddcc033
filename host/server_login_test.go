//go:build !js

package host_test

import (
	"errors"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/token"
)

func TestScenarioAKeylessServerBehindAPlainProxy(t *testing.T) {
	r := newRig(t, onLocalhost, host.Config{})
	proxy := testenv.PlainProxy(t, r.Addr())
	visitor := func(query string) host.Source { return host.Backend{URL: proxy + host.GrantPath + "?" + query} }
	early, err := visitor("player=ada").Grant(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	ada := r.join(patient(), host.Dev{Addr: r.Addr(), Player: "ada", Roles: token.Player | token.Admin})

	for _, query := range []string{"role=admin", "role=player,custom0", "player=ada", "player=ada&room=other"} {
		if _, err := visitor(query).Grant(t.Context()); err == nil || !strings.Contains(err.Error(), "/tickwire/login first") {
			t.Errorf("a visitor who asked for %s got %v", query, err)
		}
	}
	if _, err := r.dial(patient(), host.Granted(early)); !errors.Is(err, tickwire.ErrRefused) {
		t.Errorf("a grant from before the name was in use gave %v", err)
	}
	r.expectAlive(ada)

	bo := r.join(patient(), visitor("player=bo"))
	r.expectAlive(bo)
	var roles token.Role
	if err := r.Do(t.Context(), "", func(room *tickwire.Room) { roles = room.Peer(bo.ID()).Roles() }); err != nil || roles != token.Player {
		t.Errorf("a named guest has the roles %v: %v", roles, err)
	}
	bo.Close()
	r.until("the guest has left", func() bool { return r.leaves.Load() == 1 })
	r.join(patient(), visitor("player=bo"))

	r.join(patient(), host.Dev{Addr: r.Addr(), Player: "ada"})
	r.until("the machine's user takes their own name over", func() bool { return ada.Err() != nil })
}

// Such a server has a login or a matchmaker, which a development token would get around.
func TestADeployedServerBehindAPlainProxyHasNoGuests(t *testing.T) {
	keyedLate := newRig(t, onLocalhost, host.Config{})
	if err := keyedLate.SetKeys(token.Keys{token.NewKey()}); err != nil {
		t.Fatal(err)
	}
	advertising := func(endpoints ...string) *rig { return newRig(t, onLocalhost, host.Config{Advertise: endpoints}) }
	for name, c := range map[string]struct {
		*rig
		guests bool
	}{
		"a key from SetKeys":  {keyedLate, false},
		"a public address":    {advertising("localhost:7777", "eu.example:7777"), false},
		"a public URL":        {advertising("wss://eu.example/tickwire/ws"), false},
		"loopback, forwarded": {advertising("localhost:7000", "[::1]:7000", "ws://127.0.0.1:7000/tickwire/ws"), true},
	} {
		_, err := host.Backend{URL: testenv.PlainProxy(t, c.Addr()) + host.GrantPath + "?player=ada"}.Grant(t.Context())
		if c.guests != (err == nil) || err != nil && !strings.Contains(err.Error(), "no development tokens") {
			t.Errorf("with %s, a visitor got %v", name, err)
		}
	}
}

func TestALoginLinkMakesOneBrowserTheOwner(t *testing.T) {
	r := newRig(t, onLocalhost, host.Config{Origins: []string{"game.example"}})
	ask := func(browser *http.Client, url, page string) *http.Response {
		request, _ := http.NewRequest("GET", url, nil)
		request.Header.Set("Origin", page)
		response, err := browser.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		return response
	}
	link, admin := r.LoginURL("//game.example/"), r.URL()+host.GrantPath+"?role=admin"
	for _, want := range []int{http.StatusOK, http.StatusForbidden} {
		jar, _ := cookiejar.New(nil)
		browser := &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		if next := ask(browser, link, "").Header.Get("Location"); want == http.StatusOK && next != "/game.example/" {
			t.Errorf("the link led to %q", next)
		}
		if got := ask(browser, admin, r.URL()).StatusCode; got != want {
			t.Errorf("got status %d, want %d", got, want)
		}
		if got := ask(browser, admin, "https://game.example").StatusCode; got != http.StatusForbidden {
			t.Errorf("a listed page got status %d as admin", got)
		}
	}
}
