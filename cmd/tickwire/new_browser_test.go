//go:build !js

package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
)

const starterStatus = `document.getElementById("status").textContent`

// checkServerStarter plays on a phone, and then stops the server.
func checkServerStarter(tab *chromium.Tab, server *testenv.Process, address string) {
	tab.BecomePhone()
	tab.Do(chromedp.Navigate(address))
	playStarterByTouch(tab)
	tab.Shoot("starter")
	server.Stop(os.Interrupt)
	tab.WaitFor(starterStatus + `.includes("start it again")`)
}

// playStarterByTouch drags the player's own disc, the blue one, toward the middle.
func playStarterByTouch(tab *chromium.Tab) {
	const ownX = `new Uint32Array(document.querySelector("canvas").getContext("2d").getImageData(0, 0, 800, 600).data.buffer).indexOf(0xffffc24c) % 800`
	tab.WaitFor(ownX + ` >= 0 && hint.textContent.includes("WASD")`)
	tab.ExpectVisible("#hint")
	from, way := chromium.Eval[float64](tab, ownX), 1.0
	if from > 400 {
		way = -1
	}
	release := tab.Drag("canvas", way*60, 0)
	tab.WaitFor(fmt.Sprintf(`((x) => x >= 0 && (x - %v) * %v > 40)(%s)`, from, way, ownX))
	release()
}

// checkRollbackStarter plays through reloads and a closed window.
func checkRollbackStarter(t *testing.T, host *chromium.Tab, address string) {
	reload := func(tab *chromium.Tab) {
		chromium.Eval[bool](tab, `window.old = true`)
		tab.Do(chromedp.Reload())
		tab.WaitFor(`!window.old`)
	}
	// The page paints only while it is in a match.
	playing := func(tabs ...*chromium.Tab) {
		t.Helper()
		for _, tab := range tabs {
			tab.WaitFor(starterStatus + ` == "" && game.getContext("2d").getImageData(0, 0, game.width, game.height).data.some(Boolean)`)
		}
	}
	host.Do(chromedp.Navigate(address))
	host.WaitFor(starterStatus + `.startsWith("Waiting")`)
	link := chromium.Eval[string](host, "location.href")
	reload(host)
	host.WaitFor(starterStatus + `.startsWith("Waiting")`)

	friend := host.NewWindow()
	friend.Do(chromedp.Navigate(link))
	playing(host, friend)
	playStarterByTouch(host)
	if err := chromedp.Cancel(friend.Context); err != nil {
		t.Fatal(err)
	}
	friend = host.NewWindow()
	friend.Do(chromedp.Navigate(link))
	playing(host, friend)

	reload(host)
	reload(friend)
	playing(host, friend)
}
