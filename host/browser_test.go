//go:build !js

package host_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/page"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/webtransport"
)

// browserRig serves the trial game's page.
type browserRig struct {
	*rig
	*chromium.Tab
}

func newBrowserRig(t *testing.T, tab *chromium.Tab, client *page.Page, quic webtransport.Config, cfg host.Config) browserRig {
	listener, err := webtransport.Listen(t.Context(), "localhost:0", quic)
	if err != nil {
		t.Fatal(err)
	}
	cfg.Transports = []transport.Transport{listener}
	r := browserRig{newRig(t, onLocalhost, cfg), tab}
	r.Handle("GET /", client)
	return r
}

func (r browserRig) expectPlaying() {
	r.t.Helper()
	r.WaitFor("game.error || game.x > 10")
	r.WaitFor(fmt.Sprintf("game.error || game.echoes > %d", chromium.Eval[int](r.Tab, "game.echoes")+10))
	if failure := chromium.Eval[string](r.Tab, "game.error"); failure != "" {
		r.t.Fatal(failure)
	}
}

var trialPage = sync.OnceValue(func() *page.Page {
	return page.New(context.Background(), page.Config{Package: "./testdata/client", Log: slog.New(slog.DiscardHandler)})
})

func buildPage(t *testing.T) *page.Page {
	testenv.DependOnSource(t)
	client := trialPage()
	if err := client.Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	return client
}

func TestBrowser(t *testing.T) {
	t.Parallel()
	tab := chromium.Launch(t, chromium.Options{Throttle: true})
	client := buildPage(t)

	for _, over := range []string{"webtransport", "websocket"} {
		var quic webtransport.Config
		cfg := host.Config{Timeout: 5 * time.Second}
		if over == "websocket" {
			quic.URL = "https://" + blackHole(t) + "/" // as where UDP is blocked
		} else {
			cfg.WebSocket.Connections = -1 // on a busy machine the fallback could win the race
		}
		r := newBrowserRig(t, tab, client, quic, cfg)
		tab.Do(chromedp.Navigate(r.URL()))
		r.expectPlaying()
		if got := chromium.Eval[string](tab, "game.transport"); got != over {
			t.Fatalf("playing over %s, want %s", got, over)
		}
		r.checkPageReload()
		r.checkHiddenTab()

		r.stop()
		tab.WaitFor(`game.error.includes("shut down")`)
	}

	checkSmallDatagrams(t, tab, client)
	checkReloadFollowsTheAccount(t, tab, client)

	r := newBrowserRig(t, tab, client, webtransport.Config{}, host.Config{})
	tab.Do(chromedp.Navigate(r.URL() + "/?local"))
	r.expectPlaying()
	if over := chromium.Eval[string](tab, "game.transport"); over != "memory" || r.Stats().Handshakes != 0 {
		t.Errorf("local play is over %s", over)
	}
	if console := tab.Console(); strings.Contains(console, "exception") || strings.Contains(console, "released function") {
		t.Error("the page threw")
	}
	checkGiantGrant(t, tab, client)
}

// checkSmallDatagrams makes the browser drop, as the standard says, what is over a limit that
// a connection request exceeds.
func checkSmallDatagrams(t *testing.T, tab *chromium.Tab, client *page.Page) {
	r := newBrowserRig(t, tab, client, webtransport.Config{}, host.Config{WebSocket: transport.Limits{Connections: -1}})
	r.Handle("GET /narrow", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><script>
			Object.defineProperty(WebTransportDatagramDuplexStream.prototype, "maxDatagramSize", { value: 1024 });
			const writer = WritableStreamDefaultWriter.prototype, write = writer.write;
			writer.write = function (data) { return data.length > 1024 ? Promise.resolve() : write.call(this, data); };
		</script><script src="tickwire.js"></script>`)
	}))
	tab.Do(chromedp.Navigate(r.URL() + "/narrow"))
	r.expectPlaying()
}

func checkReloadFollowsTheAccount(t *testing.T, tab *chromium.Tab, client *page.Page) {
	r := newBrowserRig(t, tab, client, webtransport.Config{}, host.Config{})
	var account atomic.Pointer[string]
	account.Store(new("")) // a guest, whom only the resume token can bring back
	r.Handle("POST /login", http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		player := account.Load()
		if player == nil {
			http.Error(w, "logged out", http.StatusUnauthorized)
			return
		}
		grant, _ := r.Grant(token.Claims{Player: *player})
		host.WriteGrant(w, request, grant)
	}))
	tab.Do(chromedp.Navigate(r.URL() + "/?account"))
	r.expectPlaying()
	r.checkPageReload()
	for i, player := range []string{"ada", "bo"} {
		account.Store(&player)
		tab.Reload()
		r.expectPlaying()
		if joins := r.joins.Load(); joins != int64(i+2) {
			t.Errorf("%s got the session of the player before: %d joins", player, joins)
		}
	}
	account.Store(nil)
	tab.Reload()
	tab.WaitFor(`game.error.includes("logged out")`)
}

// checkGiantGrant never ends its answer, so a page that waits for the whole never refuses it.
func checkGiantGrant(t *testing.T, tab *chromium.Tab, client *page.Page) {
	routes := http.NewServeMux()
	routes.Handle("/", client)
	routes.HandleFunc(host.GrantPath, func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(make([]byte, 1<<20))
		<-r.Context().Done()
	})
	web := httptest.NewServer(routes)
	defer web.Close()
	defer web.CloseClientConnections()
	tab.Do(chromedp.Navigate(web.URL))
	tab.WaitFor("game.error")
	if failure := chromium.Eval[string](tab, "game.error"); !strings.Contains(failure, "more than") {
		t.Errorf("a giant grant gave %q", failure)
	}
}

func (r browserRig) checkPageReload() {
	id, x := chromium.Eval[int](r.Tab, "game.id"), chromium.Eval[float64](r.Tab, "game.x")
	r.Reload()
	r.expectPlaying()
	if after := chromium.Eval[int](r.Tab, "game.id"); after != id || chromium.Eval[float64](r.Tab, "game.x") < x {
		r.t.Errorf("after a reload it has entity %d, and had %d", after, id)
	}
	if stats := r.Stats(); stats.Sessions != 1 || r.joins.Load() != 1 || r.leaves.Load() != 0 || r.back.Load() == 0 {
		r.t.Errorf("%d joins, %d leaves, %d returns: %+v", r.joins.Load(), r.leaves.Load(), r.back.Load(), stats)
	}
}

// checkHiddenTab hides the page for longer than the timeout.
func (r browserRig) checkHiddenTab() {
	r.NewTab()
	r.WaitFor("document.hidden")
	frames := chromium.Eval[int](r.Tab, "game.frames")
	// A machine that stalls for as long as the timeout gets another try.
	testenv.Eventually(r.t, "a hidden tab stays connected", func() bool {
		chromium.Eval[int](r.Tab, "clearInterval(window.timer), window.fired = 0, window.timer = setInterval(() => fired++, 10)")
		timeouts := r.Stats().Timeouts
		time.Sleep(7 * time.Second)
		stats := r.Stats()
		return stats.Timeouts == timeouts && stats.Sessions == 1 && stats.Away == 0
	})
	if drawn, fired := chromium.Eval[int](r.Tab, "game.frames")-frames, chromium.Eval[int](r.Tab, "fired"); drawn > 2 || fired > 100 {
		r.t.Errorf("the tab was not throttled: %d frames and %d timers", drawn, fired)
	}
	if _, err := chromedp.Call(r.Context, cdppage.BringToFront, cdp.Empty{}); err != nil {
		r.t.Fatal(err)
	}
	r.expectPlaying()
}
