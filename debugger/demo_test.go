//go:build !js

package debugger_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
)

func TestScenarioBendOneBotOfTheDemo(t *testing.T) {
	tab := chromium.Launch(t, chromium.Options{})
	demo := testenv.Start(t, "demo", "--listen", "localhost:0", "--bots", "2", "--open=false", "--webtransport", "off")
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
	tab.Do(chromedp.SendKeys("#spec", "rtt=200ms,loss=10%\r"))
	reads([2]float64{190, 240}, [2]float64{7, 13})
	pick(tab, "bot-2")
	clean()
	// The median of the other's whole history, so that a busy machine's hiccup is no failure.
	chromium.Eval[bool](tab, `import("./store.js").then(({store}) => window.medians = [0, 2, 3].map(i => {
		const values = store.frames.filter(f => f.members.has(store.member)).map(f => f.members.get(store.member)[i]).sort((a, b) => a - b)
		return values[values.length >> 1]
	})); true`)
	tab.WaitFor(`medians[0] < 50 && medians[1] < 1 && medians[2] < 1`)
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
}
