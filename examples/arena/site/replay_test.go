//go:build !js

package site_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/bot"
	"github.com/tickwire/tickwire/examples/arena/server"
	"github.com/tickwire/tickwire/examples/arena/workload"
	"github.com/tickwire/tickwire/examples/demo"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
	"github.com/tickwire/tickwire/token"
)

func TestKillcamAndReplayInChromium(t *testing.T) {
	t.Parallel()
	tab := chromium.Launch(t, chromium.Options{})
	s, err := host.Listen(t.Context(), "localhost:0", host.Config{Log: quiet})
	roomtest.Must(t, err)
	replays := &demo.Replays{Server: s, Log: quiet}
	s.Handle("/play/", http.StripPrefix("/play", buildPage(t)))
	s.Handle("POST /replay", replays)
	room, err := server.NewRoom(server.Config{Room: tickwire.RoomConfig{Log: quiet, Record: replays}, Killcam: true})
	roomtest.Must(t, err)
	roomtest.Must(t, s.AddRoom("", room))
	var running sync.WaitGroup
	running.Go(func() { _ = s.Serve(t.Context()) })
	t.Cleanup(running.Wait)

	tab.Do(chromedp.Navigate(s.URL() + "/play/"))
	tab.WaitFor(playing)
	client, err := (&host.Dialer{Client: bot.Config(0)}).Dial(t.Context(), arena.Game, s.Local(token.Claims{}))
	roomtest.Must(t, err)
	running.Go(func() {
		defer client.Close()
		for ; t.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
			client.Update()
		}
	})
	tab.WaitFor(`arenaPage.figures.cards.length === 2`)
	checkKillcam(t, s, tab, "killcam")
	tab.BecomePhone()
	checkKillcam(t, s, tab, "killcam-390")

	tab.WaitFor(`arenaPage.figures.drawnTick > 6 * 60`) // a recording is written a second at a time
	chromium.Eval[string](tab, `((form) => (form.scrollIntoView(), form.target = ""))(document.getElementById("review"))`)
	tab.Tap("#review button")
	tab.WaitFor(`arenaPage.scene.watching.length > 4 && arenaPage.scene.players.length`)
	checkReplay(t, tab)
	if console := tab.Console(); strings.Contains(console, "exception") || strings.Contains(console, "panic") {
		t.Error("the page threw")
	}
}

// checkKillcam shows the page's player one that lasts until it is ended. A busy machine may draw no
// frame of a death's, so package workload tests those.
func checkKillcam(t *testing.T, s *host.Server, tab *chromium.Tab, picture string) {
	var viewer *tickwire.Peer
	roomtest.Must(t, s.Do(t.Context(), "", func(room *tickwire.Room) {
		peers := slices.Collect(room.Peers())
		killer, _ := arena.Players.Of(peers[1])
		viewer = peers[0]
		viewer.ShowKillcam(tickwire.Killcam{Killer: killer, Length: time.Hour})
	}))
	tab.WaitFor(`arenaPage.scene.killcam?.killer && document.getElementById("killcam").innerText === "Killcam Bot Ohm"`)
	tab.Shoot(picture)
	roomtest.Must(t, s.Do(t.Context(), "", func(*tickwire.Room) { viewer.EndKillcam() }))
	tab.WaitFor(`!arenaPage.scene.killcam && document.getElementById("killcam").hidden`)
}

// checkReplay opens 40 s of bots, and moves about in that by touch.
func checkReplay(t *testing.T, tab *chromium.Tab) {
	var recording bytes.Buffer
	m, err := workload.New(workload.Config{Players: 6, Seed: 1, Server: server.Config{Room: tickwire.RoomConfig{Log: quiet, Saving: true, Record: &recording}}})
	roomtest.Must(t, err)
	m.World.Run(40 * time.Second)
	roomtest.Must(t, m.World.Close())
	path := filepath.Join(t.TempDir(), "bots.replay")
	roomtest.Must(t, os.WriteFile(path, recording.Bytes(), 0o600))
	tab.Do(chromedp.SetUploadFiles("#open input", []string{path}))

	const watching = `arenaPage.scene.watching`
	tab.WaitFor(`Math.round(` + watching + `.length) === 40 && arenaPage.scene.players.length === 6`)
	tab.ExpectVisible("#position, #play, #speed, #eyes, #time, #field")
	tab.Tap("#play")
	tab.WaitFor(watching + `.speed === 0 && document.getElementById("play").textContent === "Play"`)
	for _, seek := range []struct{ right, second float64 }{{90, 30}, {-90, 10}} {
		tab.Touch("#position", seek.right, 0)()
		tab.WaitFor(fmt.Sprintf(`Math.abs(%s.position - %v) < 1.5 && Math.abs(arenaPage.figures.drawnTick - 60 * %[1]s.position) < 1`, watching, seek.second))
	}
	choose := func(id, value string) {
		chromium.Eval[bool](tab, fmt.Sprintf(`((list) => (list.value = %q, list.dispatchEvent(new Event("change"))))(document.getElementById(%q))`, value, id))
	}
	choose("eyes", "2")
	tab.WaitFor(watching + `.eyes === 2 && arenaPage.figures.cards.find((c) => c.mine).body === arenaPage.scene.me.id`)
	tab.Shoot("replay-390")

	tab.Do(chromedp.EmulateViewport(1280, 800))
	choose("eyes", "0")
	tab.WaitFor(`!arenaPage.scene.me && arenaPage.scene.players.length === 6 && !arenaPage.figures.cards.some((c) => c.mine)`)
	tab.Shoot("replay")
	choose("speed", "16")
	tab.WaitFor(watching + `.speed === 16 && ` + watching + `.position === ` + watching + `.length && !` + watching + `.problem`)
}
