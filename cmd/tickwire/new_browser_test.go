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

const (
	starterStatus = `document.getElementById("status").textContent`
	// ownX is where the player's own disc, the blue one, is drawn, or else -1.
	ownX = `new Uint32Array(document.querySelector("canvas").getContext("2d").getImageData(0, 0, 800, 600).data.buffer).indexOf(0xffffc24c) % 800`
)

// launchForStarter leaves out WebGL, so that Phaser draws on a canvas that can be read back.
func launchForStarter(t *testing.T) *chromium.Tab {
	return chromium.Launch(t, chromium.Options{Throttle: true, Flags: map[string]any{"window-size": "400,400", "disable-3d-apis": true}})
}

// checkServerStarter plays on a phone, and then stops the server.
func checkServerStarter(tab *chromium.Tab, server *testenv.Process, address string) {
	tab.BecomePhone()
	tab.Do(chromedp.Navigate(address))
	playStarterByTouch(tab)
	tab.Shoot("starter")
	server.Stop(os.Interrupt)
	tab.WaitFor(starterStatus + `.includes("start it again")`)
}

// playStarterByTouch drags the player's own disc toward the middle.
func playStarterByTouch(tab *chromium.Tab) {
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

// checkRollbackStarter plays through a hidden tab, a closed one and reloads.
func checkRollbackStarter(t *testing.T, host *chromium.Tab, address string) {
	// The page paints only while it is in a match.
	playing := func(tabs ...*chromium.Tab) {
		t.Helper()
		for _, tab := range tabs {
			tab.WaitFor(starterStatus + ` == "" && ` + ownX + ` >= 0`)
		}
	}
	host.Do(chromedp.Navigate(address))
	host.WaitFor(starterStatus + `.startsWith("Waiting")`)
	link := chromium.Eval[string](host, "location.href")
	host.Reload()
	host.WaitFor(starterStatus + `.startsWith("Waiting")`)

	friend := host.NewTab()
	host.WaitFor(`document.hidden`)
	friend.BecomePhone()
	friend.Do(chromedp.Navigate(link))
	playing(friend)
	playStarterByTouch(friend)
	if err := chromedp.Cancel(friend.Context); err != nil {
		t.Fatal(err)
	}
	friend = host.NewWindow()
	friend.Do(chromedp.Navigate(link))
	playing(host, friend)

	host.Reload()
	friend.Reload()
	playing(host, friend)
}
