//go:build !js

package debugger_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/debugger"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/devsecret"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/token"
)

func Example() {
	d := debugger.New(func(room string) host.Source {
		return host.Dev{Addr: "localhost:7777", Room: room, Roles: token.Admin}
	})
	defer d.Close()
	page, err := debugger.Listen("localhost:0", d)
	if err != nil {
		log.Fatal(err)
	}
	defer page.Close()
	fmt.Println(strings.HasPrefix(page.URL(), "http://"))
	// Output: true
}

func TestThePageAnswersOnlyItself(t *testing.T) {
	for _, c := range []struct {
		host, from, header, value string
		want                      int
	}{
		{"localhost:9000", "127.0.0.1:1", "Origin", "", http.StatusOK},
		{"[::1]:9000", "[::1]:1", "Origin", "http://[::1]:9000", http.StatusOK},
		{"localhost:9000", "127.0.0.1:1", "Origin", "http://localhost:9001", http.StatusForbidden},
		{"localhost:9000", "127.0.0.1:1", "Origin", "null", http.StatusForbidden},
		{"example.com:9000", "127.0.0.1:1", "Origin", "http://example.com:9000", http.StatusForbidden},
		{"localhost:9000", "192.0.2.1:1", "Origin", "", http.StatusForbidden},
		{"localhost:9000", "127.0.0.1:1", "X-Forwarded-For", "192.0.2.1", http.StatusForbidden},
	} {
		request, response := httptest.NewRequest("GET", "/?"+devsecret.LoginQuery(), nil), httptest.NewRecorder()
		request.Host, request.RemoteAddr = c.host, c.from
		request.Header.Set(c.header, c.value)
		if new(debugger.Session).ServeHTTP(response, request); response.Code != c.want {
			t.Errorf("%+v: got %d", c, response.Code)
		}
	}
	if _, err := debugger.Listen("0.0.0.0:0", nil); !errors.Is(err, debugger.ErrNotLoopback) {
		t.Errorf("listening on every network: %v", err)
	}
}

func TestAPlainProxyDoesNotOpenThePage(t *testing.T) {
	for _, page := range []*debugger.Server{debug(t, serveKites(t, tickwire.RoomConfig{}), token.Admin), listen(t, new(debugger.Session))} {
		for _, path := range []string{"/", "/stream"} {
			socket, response, err := websocket.Dial(t.Context(), testenv.PlainProxy(t, page.Addr())+path, nil)
			if err == nil {
				_ = socket.CloseNow()
			}
			if response == nil || response.StatusCode != http.StatusForbidden {
				t.Errorf("%s was not refused: %v", path, err)
			}
		}
	}
}

func TestAPlayersTokenGetsNoData(t *testing.T) {
	page := debug(t, serveKites(t, tickwire.RoomConfig{}), token.Player)
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	socket, _, err := websocket.Dial(ctx, strings.Replace(page.URL(), "?", "stream?", 1), nil)
	must(t, err)
	defer func() { _ = socket.CloseNow() }()
	_, first, err := socket.Read(ctx)
	must(t, err)
	if text := string(first); !strings.HasPrefix(text, `{"Ended":`) || !strings.Contains(text, "admin role") {
		t.Errorf("got %s", text)
	}
}
