//go:build !js

package main

import (
	"bytes"
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
)

func TestTheRollbackStarterOutlivesReloads(t *testing.T) {
	host := chromium.Launch(t, chromium.Options{Flags: map[string]any{"window-size": "400,400"}})
	testenv.DependOnSource(t)
	dir := filepath.Join(t.TempDir(), "race")
	var out bytes.Buffer
	if status := run(t.Context(), []string{"new", dir, "--kind", "rollback"}, &out, &out); status != 0 {
		t.Fatalf("status %d: %s", status, &out)
	}
	build := exec.Command("go", "build", "-o", "server.exe", "./server")
	build.Dir = dir
	if text, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	serve := exec.Command(filepath.Join(dir, "server.exe"), "--listen", "127.0.0.1:0")
	serve.Dir = dir
	address := testenv.StartCommand(t, serve).Match(`play at (\S+)\n`)
	built, err := http.Get(address + "wasm_exec.js") // waits for the build
	if err != nil {
		t.Fatal(err)
	}
	built.Body.Close()

	const status = `document.getElementById("status").textContent`
	reload := func(tab *chromium.Tab) {
		chromium.Eval[bool](tab, `window.old = true`)
		tab.Do(chromedp.Reload())
		tab.WaitFor(`!window.old`)
	}
	// The page paints only while it is in a match.
	playing := func(tabs ...*chromium.Tab) {
		t.Helper()
		for _, tab := range tabs {
			tab.WaitFor(status + ` == "" && game.getContext("2d").getImageData(0, 0, game.width, game.height).data.some(Boolean)`)
		}
	}
	host.Do(chromedp.Navigate(address))
	host.WaitFor(status + `.startsWith("Waiting")`)
	link := chromium.Eval[string](host, "location.href")
	reload(host)
	host.WaitFor(status + `.startsWith("Waiting")`)

	friend := host.NewWindow()
	friend.Do(chromedp.Navigate(link))
	playing(host, friend)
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
