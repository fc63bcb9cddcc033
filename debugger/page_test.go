//go:build !js

package debugger_test

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/coder/websocket"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/debugger"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/devsecret"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/sim"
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

func TestThePageExplainsAGameThatItWasNotBuiltFor(t *testing.T) {
	const name = `=1+1,"<img src=x>`
	tab := chromium.Launch(t, chromium.Options{})
	page := debug(t, serveKites(t, tickwire.RoomConfig{TickRate: 20}, name), token.Admin)
	tab.Do(chromedp.Navigate(page.URL()))
	pick(tab, name)
	for _, view := range [][2]string{{"Corrections", "kite: Height"}, {"Bytes", "Height no range or step"}, {"Entities", "1–1 of 1"}, {"Log", "Text: " + name}} {
		click(tab, "#tab-"+view[0])
		waitForText(tab, view[1])
	}
	if chromium.Eval[bool](tab, `document.images.length > 0 || !document.getElementById("apply").disabled`) {
		t.Error("a name became markup, or the controls are offered though they are off")
	}

	chromium.Eval[bool](tab, `URL.createObjectURL = blob => (blob.text().then(text => window.saved = text), "#"); HTMLAnchorElement.prototype.click = () => {}; true`)
	click(tab, "#tab-Graphs")
	click(tab, "#export")
	tab.WaitFor("window.saved")
	rows, err := csv.NewReader(strings.NewReader(chromium.Eval[string](tab, "saved"))).ReadAll()
	must(t, err)
	if len(rows) < 3 || rows[0][4] != "rtt_ms" || rows[1][3] != "'"+name {
		t.Errorf("the CSV is %q", rows)
	}
	if text := tab.Console(); text != "" {
		t.Errorf("the console has %s", text)
	}
}

type tally struct{ Sum, Stray int32 }

// playDuel runs two nodes in virtual time at about real speed. One goes astray.
func playDuel(t *testing.T, page *debugger.Session) {
	world := sim.Test(t, sim.Config{Seed: 1, Net: netsim.MustParse("rtt=120ms,jitter=15ms,loss=3%")})
	match := world.NewMatch(sim.MatchConfig{})
	for node := range int32(2) {
		frames := 0
		step := func(s *tally, f *rollback.Frame[int8]) {
			if s.Sum += int32(f.Inputs[0] + f.Inputs[1]); f.Number == 400 {
				s.Stray = node
			}
		}
		session, err := rollback.New(rollback.Game[tally, int8]{Name: "tally", Step: step}, rollback.Config{Players: 2})
		must(t, err)
		match.Join(session, sim.PeerConfig{Frame: func() {
			frames++
			if err != nil {
				return // as a game's loop would
			}
			if err = session.Update(int8(frames / 13 % 5)); node == 0 {
				page.Observe(session)
			}
		}})
	}
	done := make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for ; t.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
			world.Run(50 * time.Millisecond)
		}
	}()
}

func TestThePageShowsARollbackSession(t *testing.T) {
	tab := chromium.Launch(t, chromium.Options{})
	session := &debugger.Session{Game: "tally"}
	tab.Do(chromedp.Navigate(listen(t, session).URL()))
	tab.WaitFor(`document.getElementById("tab-Desyncs")`)
	playDuel(t, session)
	tab.WaitFor(`document.querySelector("#view tbody tr td:nth-child(2)").textContent > 0`)
	click(tab, "#tab-Desyncs")
	waitForText(tab, "Stray")
}
