//go:build !js

package site_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/examples/frontier/server"
	"github.com/tickwire/tickwire/examples/frontier/site"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/page"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
)

var quiet = slog.New(slog.DiscardHandler)

// serve runs a game in which it stays day, with no hare to take a swing, and everyone starts
// north of the chest.
func serve(t *testing.T) string {
	testenv.DependOnSource(t)
	room, err := server.NewRoom(tickwire.RoomConfig{Seed: 1, Log: quiet})
	if err != nil {
		t.Fatal(err)
	}
	room.OnJoin(func(p *tickwire.Peer) {
		_, me := frontier.Settlers.Of(p)
		me.X, me.Y = 511+float32(p.ID()), 506.25
	})
	room.OnTick(func(s *tickwire.Step) {
		frontier.Camp.Get(s).Until = 1 << 20
		for id, creature := range frontier.Creatures.PeekAll(s) {
			if frontier.Near(creature.At(), frontier.ChestCell.Middle(), 8) {
				frontier.Creatures.Despawn(s, id)
			}
		}
	})
	s, err := host.Listen(t.Context(), "localhost:0", host.Config{Log: quiet})
	if err != nil {
		t.Fatal(err)
	}
	if err := s.AddRoom("", room); err != nil {
		t.Fatal(err)
	}
	game := page.New(t.Context(), page.Config{Package: site.Package, Files: site.Files(), Log: quiet})
	s.Handle("/play/", http.StripPrefix("/play", game))
	var serving sync.WaitGroup
	serving.Go(func() { _ = s.Serve(t.Context()) })
	t.Cleanup(serving.Wait)
	if err := game.Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	return s.URL() + "/play/"
}

// groundIs is true in a page that draws a cell so.
func groundIs(cell frontier.Cell, ground frontier.Ground) string {
	return fmt.Sprintf(`(({ left, top, bytes }) => bytes[(%d - top) * 64 + %d - left] === %d)(frontierPage.scene.tiles)`, cell.Y, cell.X, ground)
}

// press makes a press, and waits for its result. On a starved machine a press can go stale, and
// the page is told of that, so it is made again. No other press may be on its way.
func press(tab *chromium.Tab, do func(), result string) {
	for done := false; !done; done = chromium.Eval[bool](tab, result) {
		stale := chromium.Eval[int](tab, `frontierPage.figures.stale`)
		do()
		tab.WaitFor(fmt.Sprintf(`%s || frontierPage.figures.stale > %d`, result, stale))
	}
}

func TestADeskAndAPhonePlayTogether(t *testing.T) {
	const playing = `frontierPage.figures.state === "playing" && frontierPage.scene.me`
	desk := chromium.Launch(t, chromium.Options{})
	url := serve(t)
	desk.Do(chromedp.EmulateViewport(800, 500), chromedp.Navigate(url+"?net=rtt=100ms&name=<b>Desk"))
	desk.WaitFor(playing)
	phone := desk.NewWindow()
	phone.Do(chromedp.EmulateViewport(390, 700, chromedp.EmulateMobile, chromedp.EmulateTouch), chromedp.Navigate(url))
	phone.WaitFor(playing + ` && Object.values(frontierPage.figures.names).includes("<b>Desk")`)

	// What the desk takes from the chest leaves the phone's list too.
	const rows = `document.querySelectorAll("#%s li").length === %d && !document.getElementById("items").hidden`
	press(desk, func() { desk.Do(chromedp.KeyEvent("e")) }, fmt.Sprintf(rows, "chest", 300))
	press(phone, func() { phone.Tap(`[data-key="KeyE"]`) }, fmt.Sprintf(rows, "chest", 300))
	t.Log(chromium.Eval[int](desk, `frontierPage.figures.stale`), "presses went stale")
	desk.Do(chromedp.Click("#chest li button"))
	phone.WaitFor(fmt.Sprintf(rows, "chest", 299))
	desk.WaitFor(fmt.Sprintf(rows, "pack", 4))
	phone.Tap("#pack li button")
	desk.WaitFor(fmt.Sprintf(rows, "chest", 300))
	desk.Shoot("frontier-desk")
	phone.Shoot("frontier-phone")

	// The stick walks the phone away, which closes its chest.
	id := chromium.Eval[int](phone, `frontierPage.scene.me.id`)
	release := phone.Touch("#stick", 40, 0)
	desk.WaitFor(fmt.Sprintf(`frontierPage.scene.all.find((s) => s.id === %d).x > 517`, id))
	release()
	phone.WaitFor(`document.getElementById("items").hidden`)
	press(desk, func() { desk.Do(chromedp.KeyEvent("e")) }, `document.getElementById("items").hidden`)

	// The mouse digs the tile above and to the left, and fills it again.
	above := frontier.Cell{X: 511, Y: 505}
	testenv.Eventually(t, "the other player to see a pit", func() bool {
		desk.Do(chromedp.MouseClickXY(400-15, 250-22))
		return chromium.Eval[bool](phone, groundIs(above, frontier.Pit))
	})
	testenv.Eventually(t, "the pit to be filled and fenced", func() bool {
		desk.Do(chromedp.MouseClickXY(400-15, 250-22, chromedp.ButtonRight))
		return chromium.Eval[bool](phone, groundIs(above, frontier.Fence))
	})

	if console := desk.Console() + phone.Console(); strings.Contains(console, "exception") || strings.Contains(console, "panic") {
		t.Errorf("a page threw: %s", console)
	}
}
