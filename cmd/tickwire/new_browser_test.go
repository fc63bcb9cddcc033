//go:build !js

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
)

const starterStatus = `document.getElementById("status").textContent`

func TestTheStartersInABrowser(t *testing.T) {
	tab := chromium.Launch(t, chromium.Options{Flags: map[string]any{"window-size": "400,400"}})
	testenv.DependOnSource(t)
	tab.BecomePhone()

	server, address := serveStarter(t, "server")
	tab.Do(chromedp.Navigate(address))
	playStarterByTouch(tab)
	server.Stop(os.Interrupt)
	tab.WaitFor(starterStatus + `.includes("start it again")`)
	tab.Shoot("starter-stopped")

	_, address = serveStarter(t, "rollback")
	checkRollbackStarter(t, tab, address)
}

// serveStarter writes a game and serves it, and returns once its page is built.
func serveStarter(t *testing.T, kind string) (server *testenv.Process, address string) {
	dir := filepath.Join(t.TempDir(), "race")
	var out bytes.Buffer
	if status := run(t.Context(), []string{"new", dir, "--kind", kind}, &out, &out); status != 0 {
		t.Fatalf("status %d: %s", status, &out)
	}
	build := exec.Command("go", "build", "-o", "server.exe", "./server")
	build.Dir = dir
	if text, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	serve := exec.Command(filepath.Join(dir, "server.exe"), "--listen", "127.0.0.1:0")
	serve.Dir = dir
	server = testenv.StartCommand(t, serve)
	address = server.Match(`play at (\S+)\n`)
	built, err := http.Get(address + "wasm_exec.js")
	if err != nil {
		t.Fatal(err)
	}
	defer built.Body.Close()
	if text, _ := io.ReadAll(built.Body); built.StatusCode != http.StatusOK {
		t.Fatalf("%s", text)
	}
	return server, address
}

// playStarterByTouch drags the player's own disc, the blue one, toward the middle.
func playStarterByTouch(tab *chromium.Tab) {
	const ownX = `new Uint32Array(game.getContext("2d").getImageData(0, 0, 800, 600).data.buffer).indexOf(0xffffc24c) % 800`
	tab.WaitFor(ownX + ` >= 0 && hint.textContent.includes("WASD")`)
	tab.ExpectVisible("#hint")
	from, way := chromium.Eval[float64](tab, ownX), 1.0
	if from > 400 {
		way = -1
	}
	release := tab.Drag("#game", way*60, 0)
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
