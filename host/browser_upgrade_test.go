//go:build !js

package host_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
	"github.com/tickwire/tickwire/save"
)

// Each server has a WebTransport port and certificate of its own, which the page learns from the one before.
func TestChromiumPlaysThroughUpgrades(t *testing.T) {
	t.Parallel()
	tab, client := chromium.Launch(t, chromium.Options{}), buildPage(t)
	for _, over := range []string{"webtransport", "websocket"} {
		cfg := host.Config{Store: save.Memory(), Open: openSaving}
		if over == "webtransport" {
			cfg.WebSocket.Connections = -1
		}
		start := func(addr string) browserRig {
			cfg := cfg
			if over == "webtransport" {
				cfg = withWebTransport(t, cfg)
			}
			return browserRig{newRig(t, listenOn(addr), cfg), tab}
		}
		r := start("localhost:" + testenv.FreePort(t))
		r.Handle("GET /", client)
		tab.Do(chromedp.Navigate(r.URL()))
		r.expectPlaying()
		id := chromium.Eval[int](tab, "game.id")
		for i, addr := range []string{r.Addr(), "localhost:0"} {
			old := r
			cfg.Replaces = old.Addr()
			r = start(addr)
			tab.WaitFor(fmt.Sprint("game.error || game.restores > ", i))
			r.expectPlaying()
			state := chromium.Eval[string](tab, "[game.transport, game.id, game.players, game.restores, game.misnumbered].join()")
			if want := fmt.Sprintf("%s,%d,1,%d,0", over, id, i+1); state != want {
				t.Errorf("after an upgrade to %s the page has %s, want %s", addr, state, want)
			}
			if err := old.result(); err != nil {
				t.Error(err)
			}
		}
	}
}
