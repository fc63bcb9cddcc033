//go:build !js

package debugger_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
	"github.com/tickwire/tickwire/token"
)

func TestScenarioBendOneBotOfTheDemo(t *testing.T) {
	t.Parallel()
	tab := launch(t)
	demo := testenv.StartWithoutGo(t, "demo", "--listen", "localhost:0", "--bots", "2", "--open=false", "--webtransport", "off")
	debug := testenv.Start(t, "debug", "--server", demo.Addr(), "--open=false")
	tab.Do(chromedp.Navigate(debug.Match(`debugger is at (\S+)\s`)))
	reads := func(rtt, loss [2]float64) {
		t.Helper()
		const read = `["rtt_ms", "down_loss_percent", "up_loss_percent"].map(key => +document.querySelector("b[data-key=" + key + "]").textContent)`
		tab.WaitFor(fmt.Sprintf(`(window.seen = %s).every((v, i) => i ? v >= %v && v <= %v : v >= %v && v <= %v)`, read, loss[0], loss[1], rtt[0], rtt[1]))
		t.Log("round trip, loss down, loss up:", chromium.Eval[[]float64](tab, "seen"))
	}
	clean := func() { t.Helper(); reads([2]float64{0, 50}, [2]float64{0, 1}) }

	pick(tab, "bot-1")
	clean()
	simulate(tab, "rtt=200ms,loss=10%")
	reads([2]float64{190, 240}, [2]float64{7, 13})
	photograph(tab, "demo")
	pick(tab, "bot-2")
	clean()
	// The median of the other's whole history, so that a busy machine's hiccup is no failure.
	exposeStore(tab)
	tab.WaitFor(`[[0, 50], [2, 1], [3, 1]].every(([i, limit]) => {
		const values = store.live.frames.map(f => f.members.get(store.member)?.[i]).filter(Number.isFinite).sort((a, b) => a - b)
		return values[values.length >> 1] < limit
	})`)
	pick(tab, "bot-1")
	click(tab, "#clear")
	clean()
	demo.Match(`(debugger control).*by=debugger.*rtt=200ms`)

	response, err := http.Get("http://" + demo.Addr() + "/metrics")
	must(t, err)
	defer response.Body.Close()
	var text strings.Builder
	problems, err := promlint.New(io.TeeReader(response.Body, &text)).Lint()
	if err != nil || len(problems) > 0 || !strings.Contains(text.String(), "\ntickwire_room_peers 2\n") || strings.Contains(text.String(), "bot-1") {
		t.Errorf("/metrics: %v, %v, in:\n%s", err, problems, &text)
	}

	// The demo has the same page built in.
	tab.Do(chromedp.Navigate(demo.Match(`debugger is at (\S+)\s`)))
	pick(tab, "bot-2")
	if status := debug.Stop(os.Interrupt); status != 0 {
		t.Errorf("debug exited with %d", status)
	}
	demo.Stop(os.Interrupt)
	debugInProduction(t, tab)
}

// debugInProduction opens a server that has a key, with --key and then with --grant.
func debugInProduction(t *testing.T, tab *chromium.Tab) {
	key, grantFile := filepath.Join(t.TempDir(), "server.key"), filepath.Join(t.TempDir(), "grant.json")
	testenv.Start(t, "keygen", key).Wait()
	server, err := host.Listen(t.Context(), "127.0.0.1:0", host.Config{KeyFile: key, Log: quiet, DrainTime: -1})
	must(t, err)
	openKites(t, serve(t, server), "", tickwire.RoomConfig{}, "ada")
	openKites(t, server, "second", tickwire.RoomConfig{}, "cy")
	grant, err := server.Minter().Mint(token.Claims{Roles: token.Admin})
	must(t, err)
	text, err := json.Marshal(grant)
	must(t, err)
	must(t, os.WriteFile(grantFile, text, 0o600))
	// The grant goes first, as it soon expires.
	for _, c := range []struct{ flag, file, where, says string }{
		{"--grant", grantFile, "#lost", "use --key"},
		{"--key", key, "#members", "cy"},
	} {
		debug := testenv.Start(t, "debug", "--open=false", "--server", server.Addr(), c.flag, c.file)
		tab.Do(chromedp.Navigate(debug.Match(`debugger is at (\S+)\s`)))
		shows(tab, "#members", "ada")
		enterRoom(tab, "second")
		shows(tab, c.where, c.says)
		tab.Do(chromedp.Navigate("about:blank"))
		debug.Stop(os.Interrupt)
	}
}
