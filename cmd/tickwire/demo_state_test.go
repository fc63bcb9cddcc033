//go:build unix

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/frontier/site"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/page"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
)

var kills = flag.Int("kills", 4, "how many times each demo is killed under its bots")

// keptDemo is a demo that is started again and again on one address and folder.
type keptDemo struct {
	*testenv.Process
	t               *testing.T
	game, addr, dir string
	// noPage hides the Go toolchain, so that no start waits for a page to be built.
	noPage bool
}

func startKeptDemo(t *testing.T, game string, noPage bool) *keptDemo {
	if testing.Short() {
		t.Skip("builds the command")
	}
	d := &keptDemo{t: t, game: game, addr: "localhost:" + testenv.FreePort(t), dir: t.TempDir(), noPage: noPage}
	d.start()
	d.Addr()
	return d
}

func (d *keptDemo) start() {
	start := testenv.Start
	if d.noPage {
		start = testenv.StartWithoutGo
	}
	d.Process = start(d.t, "demo", d.game, "--state", d.dir, "--listen", d.addr, "--open=false", "--bots", "1", "--tick-rate", "20")
}

// total reads one of this process's counters.
func (d *keptDemo) total(name string) int {
	response, err := http.Get("http://" + d.Addr() + "/metrics")
	if err != nil {
		d.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	found := regexp.MustCompile(`(?m)^tickwire_` + name + `_total (\d+)`).FindSubmatch(body)
	if found == nil {
		d.t.Fatalf("the metrics have no count of %s: %s", name, body)
	}
	count, _ := strconv.Atoi(string(found[1]))
	return count
}

// playOn waits for over a second of the room's own time. All before that is durable.
func (d *keptDemo) playOn() {
	until := d.total("room_ticks") + 25
	testenv.Eventually(d.t, "the room plays on", func() bool {
		time.Sleep(100 * time.Millisecond)
		return d.total("room_ticks") >= until
	})
}

func TestBotsPlayThroughTheDemoBeingKilled(t *testing.T) {
	const count = 6
	for _, game := range []string{"arena", "frontier"} {
		t.Run(game, func(t *testing.T) {
			t.Parallel()
			demo := startKeptDemo(t, game, true)
			bots := testenv.Start(t, "bots", "--server", demo.addr, "--count", fmt.Sprint(count), "--seconds", "0", "--frame-rate", "20", "--json")
			bots.Match("every bot has dialled")
			demo.playOn()
			luck := rand.New(rand.NewPCG(1, uint64(len(game))))
			for n := range *kills {
				// One in five falls while the process is starting.
				serving, longest := n%5 != 2, 100*time.Millisecond
				if serving {
					demo.Match("Play at")
					longest = 2 * time.Second
				}
				time.Sleep(time.Duration(luck.Int64N(int64(longest))))
				if n%2 == 0 {
					demo.Stop(syscall.SIGKILL)
				} else if status := demo.Stop(syscall.SIGTERM); serving && status != 0 {
					t.Fatalf("kill %d: SIGTERM ended the demo with status %d", n+1, status)
				}
				demo.start()
			}
			testenv.Eventually(t, "the bots are back", func() bool { return demo.total("sessions_resumed") >= count })
			demo.playOn()
			var report botsReport
			status := bots.Stop(syscall.SIGINT)
			if err := json.Unmarshal([]byte(bots.Stdout.String()), &report); err != nil || status != 0 || report.Disconnects+report.NeverJoined > 0 || report.Restores < count {
				t.Errorf("status %d, %v", status, err)
			}
			t.Logf("after %d kills: %+v", *kills, report)
		})
	}
}

func TestAGrantOutlivesTheDemo(t *testing.T) {
	t.Parallel()
	demo := startKeptDemo(t, "arena", true)
	grant, err := host.DevServer(demo.addr).Grant(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	demo.Stop(syscall.SIGKILL)
	demo.start()
	demo.Addr()
	client, err := (&host.Dialer{Timeout: testenv.Patience}).Dial(t.Context(), arena.Game, host.Granted(grant))
	if err != nil {
		t.Fatal(err)
	}
	client.Close()
}

func TestABrowserPlaysThroughTheFrontierBeingKilled(t *testing.T) {
	tab := chromium.Launch(t, chromium.Options{})
	// This fills the build cache, which takes longer than a test waits for a page.
	if err := page.New(t.Context(), page.Config{Package: site.Package, Files: site.Files(), Log: slog.New(slog.DiscardHandler)}).Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	demo := startKeptDemo(t, "frontier", false)
	// On a busy machine the fallback could win the race, so it leads nowhere here.
	const noFallback = `WebSocket = class extends WebSocket { constructor(url, ...rest) { super(url + "-closed", ...rest); } }`
	if _, err := chromedp.Call(tab.Context, cdppage.AddScriptToEvaluateOnNewDocument, cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: noFallback}); err != nil {
		t.Fatal(err)
	}
	tab.Do(chromedp.EmulateViewport(800, 500), chromedp.Navigate("http://"+demo.addr+"/play/?name=Ann"))
	tab.WaitFor(`globalThis.frontierPage?.figures?.state === "playing" && frontierPage.scene.me && frontierPage.scene.all.length > 40`)
	me := chromium.Eval[int](tab, `frontierPage.scene.me.id`)
	tab.WaitFor(fmt.Sprintf(`(globalThis.blinks = 0, globalThis.told = "", (function watch() {
		const { me, all, tiles } = frontierPage.scene;
		if (me?.id !== %d || all.length < 20 || !tiles.bytes[32 * 64 + 32]) blinks++;
		told = document.getElementById("notice").textContent || told;
		requestAnimationFrame(watch);
	})(), true)`, me))

	demo.playOn() // or the crash could undo the joining
	demo.noPage = true
	for _, c := range []struct {
		signal syscall.Signal
		told   string
	}{{syscall.SIGKILL, "crashed"}, {syscall.SIGTERM, "nothing was lost"}} {
		demo.Stop(c.signal)
		tab.WaitFor(`/Waiting|Reconnecting/.test(document.getElementById("status").textContent)`)
		tab.Shoot("frontier-waiting")
		demo.start()
		tab.WaitFor(fmt.Sprintf(`told.includes(%q)`, c.told))
		tab.Shoot("frontier-" + strings.Fields(c.told)[0])
		before := chromium.Eval[int](tab, `frontierPage.figures.snapshots`)
		tab.WaitFor(fmt.Sprintf(`frontierPage.figures.snapshots > %d && frontierPage.figures.transport === "webtransport"`, before+20))
	}
	if blinks := chromium.Eval[int](tab, `blinks`); blinks > 0 || strings.Contains(tab.Console(), "exception") || strings.Contains(tab.Console(), "panic") {
		t.Errorf("%d frames lacked the player, the others or the ground: %s", blinks, tab.Console())
	}
}
