//go:build !js

package site_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/firefox"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport/webtransport"
)

// Firefox delays each WebSocket longer for every one that has failed, so a client that
// keeps dialling through the outage is still waiting when its session ends.
func TestFirefoxPlaysAndResumesAfterAnOutage(t *testing.T) {
	t.Parallel()
	browser := firefox.Launch(t)
	cable := testenv.NewCable(t)
	r := newRig(t, buildPage(t), webtransport.Config{}, host.Config{
		Advertise: []string{"https://" + cable.UDP() + "/", "ws://" + cable.TCP() + host.WebSocketPath},
	})
	cable.Connect(r.Addr(), fmt.Sprint("127.0.0.1:", r.quic.Port()))

	tabs := map[string]*firefox.Tab{}
	for _, over := range []string{token.WebTransport, token.WebSocket} {
		tabs[over] = browser.Open(r.URL() + "/play/?transport=" + over)
		tabs[over].WaitFor(fmt.Sprintf(`arenaPage.figures.error || %s && arenaPage.scene.me.x === %d`, playing, startX))
		walk(t, tabs[over], over, right)
	}

	// How long Firefox delays is partly chance, so the dials that would cause it are counted.
	firefox.Eval[int](tabs[token.WebSocket], `(WebSocket = new Proxy(WebSocket, { construct: (real, args) => (dials++, new real(...args)) }), globalThis.dials = 0)`)
	cable.Outage(18 * time.Second)
	back := time.Now()
	for over, tab := range tabs {
		tab.WaitFor(`arenaPage.figures.error || ` + playing)
		t.Logf("playing over %s within %v", over, time.Since(back))
	}
	if dials := firefox.Eval[int](tabs[token.WebSocket], `dials`); dials < 2 || dials > 4 {
		t.Errorf("%d WebSockets were dialled, where one should fail and one succeed", dials)
	}
	for over, tab := range tabs {
		walk(t, tab, over, left) // its last input may have carried it to a wall
	}
	if r.joins.Load() != 2 || r.leaves.Load() != 0 || r.backs.Load() < 2 {
		t.Errorf("%d joins, %d leaves and %d returns", r.joins.Load(), r.leaves.Load(), r.backs.Load())
	}
}

type direction struct {
	key  string
	sign float64
}

var left, right = direction{"a", -1}, direction{"d", 1}

// walk presses a key until the server has moved the player's body.
func walk(t *testing.T, tab *firefox.Tab, over string, way direction) {
	t.Helper()
	const confirmedX = `arenaPage.scene.ghosts.find((g) => g.id === arenaPage.scene.me.id).x`
	tab.WaitFor(`arenaPage.figures.error || Math.abs(` + confirmedX + ` - arenaPage.scene.me.x) < 1`)
	from := firefox.Eval[float64](tab, `arenaPage.scene.me?.x ?? 0`)
	testenv.Eventually(t, "the player moves over "+over, func() bool {
		if failure := firefox.Eval[string](tab, `arenaPage.figures.error`); failure != "" {
			t.Fatalf("over %s: %s", over, failure)
		}
		tab.Press(way.key)
		return way.sign*(firefox.Eval[float64](tab, confirmedX)-from) > 5
	})
	if got := firefox.Eval[string](tab, `arenaPage.figures.transport`); got != over {
		t.Errorf("playing over %s, want %s", got, over)
	}
}
