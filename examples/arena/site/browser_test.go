//go:build !js

package site_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/server"
	"github.com/tickwire/tickwire/examples/arena/site"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/page"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/webtransport"
)

const playing = `arenaPage.figures.state === "playing" && arenaPage.scene.me.health && arenaPage.figures.cards.some((c) => c.mine)`

var quiet = slog.New(slog.DiscardHandler)

// rig is an arena with its page, in which everyone starts in the open on one team. No bot
// stands in for a player who is away, as it might leave the body against a wall.
type rig struct {
	*host.Server
	t                    *testing.T
	quic                 *webtransport.Listener
	joins, leaves, backs atomic.Int32
}

func newRig(t *testing.T, game *page.Page, quic webtransport.Config, config host.Config) *rig {
	r := &rig{t: t}
	room, err := server.NewRoom(server.Config{
		Room: tickwire.RoomConfig{Log: quiet, ResumeWindow: testenv.Patience}, Team: func(*tickwire.Peer) arena.Team { return 0 },
	})
	if err != nil {
		t.Fatal(err)
	}
	room.OnJoin(func(p *tickwire.Peer) {
		row := r.joins.Add(1)
		room.After(0, func() {
			id, body := arena.Players.Of(p)
			body.X, body.Y = startX, 300+50*float32(row)
			room.Teleport(id)
		})
	})
	room.OnAway(func(p *tickwire.Peer) { arena.Pad.SetAutopilot(p.Seat(0), false) })
	room.OnLeave(func(*tickwire.Peer, error) { r.leaves.Add(1) })
	room.OnBack(func(*tickwire.Peer, tickwire.Return) { r.backs.Add(1) })
	listener, err := webtransport.Listen(t.Context(), "localhost:0", quic)
	if err != nil {
		t.Fatal(err)
	}
	r.quic = listener
	config.Transports, config.Log = []transport.Transport{listener}, quiet
	if r.Server, err = host.Listen(t.Context(), "localhost:0", config); err != nil {
		t.Fatal(err)
	}
	if err := r.AddRoom("", room); err != nil {
		t.Fatal(err)
	}
	r.Handle("/play/", http.StripPrefix("/play", game))
	var serving sync.WaitGroup
	serving.Go(func() { _ = r.Serve(t.Context()) })
	t.Cleanup(serving.Wait)
	return r
}

const startX = 400

// join opens the page, and returns the id of the player's body.
func (r *rig) join(tab *chromium.Tab, query, over string) int {
	tab.Do(chromedp.Navigate(r.URL() + "/play/" + query))
	tab.WaitFor(fmt.Sprintf(`%s && arenaPage.scene.me.x === %d`, playing, startX))
	if got := chromium.Eval[string](tab, `document.getElementById("transport").textContent`); got != over {
		r.t.Errorf("the page says that it plays over %q, not %s", got, over)
	}
	return chromium.Eval[int](tab, `arenaPage.scene.me.id`)
}

// step is how a player's body answered a key.
type step struct {
	// Ms passed before the body was drawn elsewhere.
	Ms float64
	// Confirmed says that the server's ghost of it had moved by then.
	Confirmed bool
}

// atRest is true when the player is drawn where the server has it.
const atRest = `(({ me, ghosts }) => Math.abs(ghosts.find((g) => g.id === me.id).x - me.x) < 0.05)(arenaPage.scene)`

// stepRight taps a key until the player's own body moves.
func stepRight(tab *chromium.Tab) step {
	tab.WaitFor(atRest)
	chromium.Eval[bool](tab, `{
		globalThis.step = null;
		const { id, x } = arenaPage.scene.me;
		addEventListener("keydown", (key) => requestAnimationFrame(function watch() {
			const { me, ghosts } = arenaPage.scene;
			if (me.x < x + 0.5) return requestAnimationFrame(watch);
			step = { Ms: performance.now() - key.timeStamp, Confirmed: ghosts.find((g) => g.id === id).x > x + 0.1 };
		}), { once: true });
		true
	}`)
	for deadline := time.Now().Add(testenv.Patience); time.Now().Before(deadline) && chromium.Eval[bool](tab, `!step`); {
		tab.Do(chromedp.KeyEvent("d"))
		time.Sleep(20 * time.Millisecond)
	}
	tab.WaitFor(`step`)
	return chromium.Eval[step](tab, `step`)
}

var arenaPage = sync.OnceValue(func() *page.Page {
	return page.New(context.Background(), page.Config{Package: site.Package, Files: site.Files(), Log: quiet})
})

func buildPage(t *testing.T) *page.Page {
	testenv.DependOnSource(t)
	game := arenaPage()
	size, err := game.Size(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("the program is %d bytes, gzipped", size)
	return game
}

func TestInChromium(t *testing.T) {
	t.Parallel()
	tab := chromium.Launch(t, chromium.Options{Throttle: true})
	game := buildPage(t)

	silent, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	r := newRig(t, game, webtransport.Config{URL: "https://" + silent.LocalAddr().String() + "/"}, host.Config{})
	r.join(tab, "", "WebSocket")
	stepRight(tab)
	r.checkHiddenTab(tab)

	// On a busy machine the fallback could win the race, so it is closed here.
	r = newRig(t, game, webtransport.Config{}, host.Config{WebSocket: transport.Limits{Connections: -1}})
	r.checkTwoTabs(tab)
	r.checkPageReload(tab)
	r.checkSmallScreens(tab)

	if console := tab.Console(); strings.Contains(console, "exception") || strings.Contains(console, "panic") {
		t.Error("the page threw")
	}
}

func (r *rig) checkTwoTabs(first *chromium.Tab) {
	const roundTrip = 800
	body := r.join(first, fmt.Sprintf("?net=rtt=%dms", roundTrip), "WebTransport")
	// A stall can make a step seem slow, and an earlier tap can make it seem quick, so each is tried again.
	var predicted, unpredicted step
	testenv.Eventually(r.t, "a predicted step comes before the server's word", func() bool {
		predicted = stepRight(first)
		return predicted.Ms < roundTrip && !predicted.Confirmed
	})
	first.WaitFor(atRest)
	first.Do(chromedp.Click("#prediction"))
	first.WaitFor(`arenaPage.figures.rtt > 0.5 && !document.getElementById("prediction").checked`)
	testenv.Eventually(r.t, "a step without prediction takes a round trip", func() bool {
		unpredicted = stepRight(first)
		return unpredicted.Ms >= roundTrip && unpredicted.Confirmed
	})
	r.t.Logf("at a round trip of %d ms, with prediction %+v, and without %+v", roundTrip, predicted, unpredicted)
	first.Do(chromedp.Click("#prediction"), chromedp.Click("#presets button"))
	first.WaitFor(`arenaPage.settings().net === ""`)

	second := first.NewWindow()
	r.join(second, "", "WebTransport")
	theirs := fmt.Sprintf(`arenaPage.scene.players.find((p) => p.id === %d).x`, body)
	second.WaitFor(theirs)
	before := chromium.Eval[float64](second, theirs)
	testenv.Eventually(r.t, "the second tab to see the first move", func() bool {
		first.Do(chromedp.KeyEvent("d"))
		return chromium.Eval[float64](second, theirs) > before+5
	})

	const markup = "<img src=x><b>"
	enter := func(selector, text string) {
		first.Do(chromedp.Focus(selector))
		for _, key := range text + "\r" { // each waits for frames, so all together could outlast one wait
			first.Do(chromedp.KeyEvent(string(key)))
		}
	}
	enter("#name", markup)
	enter("#say", markup+"hi")
	second.WaitFor(fmt.Sprintf(`document.getElementById("chat").textContent === "%s %[1]shi" && document.getElementById("team0").textContent.includes("%[1]s")`, markup))
	if chromium.Eval[bool](second, `Boolean(document.querySelector("#below img, #below b"))`) {
		r.t.Error("a player's text became markup")
	}
}

func (r *rig) checkPageReload(tab *chromium.Tab) {
	const own = `arenaPage.scene.me.id + " of " + arenaPage.figures.peer`
	before, backs := chromium.Eval[string](tab, own), r.backs.Load()
	tab.Reload()
	tab.WaitFor(playing)
	if after := chromium.Eval[string](tab, own); after != before || r.joins.Load() != 2 || r.backs.Load() == backs {
		r.t.Errorf("body %s became %s after a reload, with %d joins", before, after, r.joins.Load())
	}
	stepRight(tab)
}

func (r *rig) checkSmallScreens(tab *chromium.Tab) {
	const roomForNames = `document.querySelector("td").offsetWidth >= 80`
	tab.Do(chromedp.EmulateViewport(900, 700))
	tab.WaitFor(`innerWidth === 900 && ` + roomForNames)
	tab.Shoot("arena-900")
	tab.Do(chromedp.EmulateViewport(800, 360, chromedp.EmulateMobile, chromedp.EmulateTouch))
	tab.ExpectVisible(".stick, #thumbs button")
	tab.Shoot("arena-sideways")
	tab.BecomePhone()
	tab.WaitFor(`innerWidth === 390 && ` + roomForNames)
	tab.ExpectVisible(".stick, #thumbs button, #field, #name")

	const confirmed = `arenaPage.scene.ghosts.find((g) => g.id === arenaPage.scene.me.id)`
	from := chromium.Eval[float64](tab, confirmed+".x")
	release := tab.Drag("#move", -90, 0) // past its rim
	tab.WaitFor(fmt.Sprintf(`%s.x < %f - 20`, confirmed, from))
	release()
	release = tab.Touch("#aim", 0, 50)
	tab.WaitFor(`Math.abs(` + confirmed + `.aim - Math.PI / 2) < 0.1 && arenaPage.scene.me.ammo < 6`)
	tab.Shoot("arena-390")
	release()
	testenv.Eventually(r.t, "a tap to launch a rocket", func() bool {
		tab.Tap(`[data-key="KeyE"]`)
		return chromium.Eval[bool](tab, `arenaPage.scene.me.rocket < 1`)
	})
	// The phone shows the part of the map around its player.
	tab.WaitFor(`(({ x, width }) => Math.abs(x + width * arenaPage.scene.me.x / 1280 - 195) < 190 && width > 600)(game.getBoundingClientRect())`)
}

// checkHiddenTab hides the page for longer than the timeout.
func (r *rig) checkHiddenTab(tab *chromium.Tab) {
	const hidden = 8
	tab.NewTab()
	tab.WaitFor(`document.hidden && (globalThis.then = arenaPage.figures)`)
	// A machine that stalls for as long as the timeout gets another try.
	testenv.Eventually(r.t, "a hidden tab stays connected", func() bool {
		chromium.Eval[int](tab, `clearInterval(globalThis.timer), globalThis.fired = 0, globalThis.timer = setInterval(() => fired++, 10)`)
		timeouts := r.Stats().Timeouts
		r.runFor(hidden * time.Second)
		stats := r.Stats()
		return stats.Timeouts == timeouts && stats.Away == 0
	})
	if !chromium.Eval[bool](tab, `arenaPage.figures.frames - then.frames < 30 && fired < 100`) {
		r.t.Error("the tab was not throttled")
	}
	if _, err := chromedp.Call(tab.Context, cdppage.BringToFront, cdp.Empty{}); err != nil {
		r.t.Fatal(err)
	}
	tab.WaitFor(fmt.Sprintf(`%s && arenaPage.figures.drawnTick > then.drawnTick + 60 * %d`, playing, hidden-2))
	skipped := chromium.Eval[float64](tab, `arenaPage.figures.drawnTick - then.drawnTick - (arenaPage.figures.ticks - then.ticks)`)
	if skipped < 60*hidden/2 || r.leaves.Load() != 0 {
		r.t.Errorf("it skipped %.0f ticks, with %d leaves", skipped, r.leaves.Load())
	}
	stepRight(tab)
}

// runFor waits for a length of the room's own time, which a stalled server does not make up.
func (r *rig) runFor(length time.Duration) {
	passed := make(chan struct{})
	if err := r.Do(r.t.Context(), "", func(room *tickwire.Room) { room.After(length, func() { close(passed) }) }); err != nil {
		r.t.Fatal(err)
	}
	<-passed
}
