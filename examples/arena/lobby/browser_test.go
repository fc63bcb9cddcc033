//go:build !js

package lobby_test

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
)

// guest is what a tab has stored of its login.
const guest = `JSON.parse(localStorage[sessionStorage["arena guest"]])`

// visitor is one window on the front page.
type visitor struct {
	*chromium.Tab
	t *testing.T
}

func visit(t *testing.T, tab *chromium.Tab, url string) visitor {
	v := visitor{tab, t}
	v.Do(chromedp.Navigate(url))
	v.sees("home")
	return v
}

func (v visitor) rename(name string) {
	v.enter("name", name)
	v.WaitFor(fmt.Sprintf(`%s.name === %q`, guest, name))
}

func (v visitor) sees(view string) {
	v.WaitFor(fmt.Sprintf(`document.body.dataset.view === %q`, view))
}

func (v visitor) reads(selector, text string) {
	v.WaitFor(fmt.Sprintf(`document.querySelector(%q).innerText.includes(%q)`, selector, text))
}

func (v visitor) text(selector string) string {
	return chromium.Eval[string](v.Tab, fmt.Sprintf(`document.querySelector(%q).innerText`, selector))
}

// clicked is an expression that clicks, and is true, if a person could click.
func clicked(selector string) string {
	return fmt.Sprintf(`(e => e.checkVisibility() && !e.disabled && (e.click(), true))(document.querySelector(%q))`, selector)
}

func (v visitor) click(selector string) { v.WaitFor(clicked(selector)) }

// holdBots stops the page's clock, by which it would call bots to a queue after a few seconds.
func (v visitor) holdBots() (release func()) {
	v.WaitFor(`(now => (window.clock = Date.now, Date.now = () => now))(Date.now())`)
	return func() { v.WaitFor(`Date.now = clock`) }
}

func (v visitor) enter(id, text string) {
	v.WaitFor(fmt.Sprintf(`Object.assign(document.getElementById(%q), {value: %q}).dispatchEvent(new Event("change"))`, id, text))
}

func (v visitor) shoot(name string) { v.Shoot("lobby-" + name) }

// playing is true while the arena in the frame is live, with these two players. A round is short,
// so whatever must happen during it goes in the same expression.
func playing(one, other string) string {
	return fmt.Sprintf(`(f => f.phase !== "waiting" && [%q, %q].every(name => f.cards.some(c => c.name.startsWith(name))))(frames[0].arenaPage.figures)`, one, other)
}

// ratedAsRecorded checks the result on the page against the matchmaker's own record.
func (v visitor) ratedAsRecorded(games int) {
	v.WaitFor(`document.getElementById("result").checkVisibility()`)
	v.WaitFor(`void fetch("match/v1/standing", {headers: {Authorization: "Bearer " + ` + guest + `.token}})
		.then(r => r.json()).then(s => (window.standings ??= {})[s.games] = s) || standings[` + fmt.Sprint(games) + `]`)
	want := chromium.Eval[string](v.Tab, fmt.Sprintf(`String(Math.round(standings[%d].rating))`, games))
	v.reads("#after", want)
	v.reads("#rating", want)
}

func (v visitor) meetsAPlayerWhoClosedTheTab() {
	chromium.Eval[bool](v.Tab, `Boolean(fetch("match/v1/guests", {method: "POST", body: '{"name":"Ghost"}'}).then(r => r.json())
		.then(guest => fetch("match/v1/me/ticket", {method: "PUT", headers: {Authorization: "Bearer " + guest.token}}))
		.then(r => window.haunted = r.ok))`)
	v.WaitFor(`window.haunted`)
	v.click("#quick")
	v.reads("#arrival", "for everyone to arrive")
	v.WaitFor(`frames[0].arenaPage.figures.phase === "waiting"`)
	v.shoot("arrival")
	v.reads("#searching", "front of the queue")
	v.reads("#problem", "never arrived")
	v.shoot("requeued")
	v.reads("#history", "Called off")
}

// seesTheLeadThatItGaveUp draws a result that no test could count on playing. It is read at
// once, as the next status draws over it.
func (v visitor) seesTheLeadThatItGaveUp() {
	chromium.Eval[bool](v.Tab, `Boolean(import("./view.js").then((view) => {
		view.showResult({
			teams: [[{ id: "them" }], [{ id: "me", rating: 1500, change: -9 }]],
			result: { scores: [1, 0], details: { forfeit: "1", points: "0,1" } },
		}, "me");
		window.staged = document.getElementById("result").innerText;
	}))`)
	v.WaitFor(`staged.includes("Defeat You gave up at 1–0")`)
}

func TestFrontPageInChromium(t *testing.T) {
	first := chromium.Launch(t, chromium.Options{})
	serve := func(addr string) *testenv.Process {
		return testenv.Start(t, "demo", "--listen", addr, "--bots", "0", "--open=false", "--match-round", "6s", "--tick-rate", "30")
	}
	demo := serve("localhost:" + testenv.FreePort(t))
	url := "http://" + demo.Addr() + "/?net=lan"
	built, err := http.Get("http://" + demo.Addr() + "/wasm_exec.js") // waits for both pages' builds
	if err != nil {
		t.Fatal(err)
	}
	built.Body.Close()
	const markup = "<img src=x>Blue"
	owner, friend := visit(t, first.NewWindow(), url), visit(t, first, url)
	owner.BecomePhone()
	owner.rename("Red")
	friend.rename(markup)

	owner.click("#create")
	owner.sees("lobby")
	friend.reads("#lobbies", "Red's lobby")
	friend.shoot("home")
	friend.click("#lobbies button")
	owner.reads("#members", markup)
	owner.click("#members button")
	friend.reads("#problem", "removed")
	owner.click("#leave")

	owner.click("#private")
	owner.click("#create")
	owner.reads("#lobby-kind", "PRIVATE")
	friend.enter("code", strings.ToLower(owner.text("#lobby-code")))
	friend.click("#join button")
	owner.reads("#members", "Not ready")
	if !chromium.Eval[bool](owner.Tab, `document.getElementById("start").disabled && !document.querySelector("img")`) {
		t.Error("the match can start before the friend is ready, or a name became markup")
	}
	friend.click("#ready")
	owner.WaitFor(`!document.getElementById("start").disabled`)
	owner.shoot("lobby")
	owner.click("#start")
	owner.WaitFor(playing("Red", "<img") + ` && frames[0].arenaPage.settings().net === "lan"`)
	owner.shoot("match")
	for _, v := range []visitor{owner, friend} {
		v.ratedAsRecorded(1)
		v.sees("lobby")
	}
	owner.click("#leave")
	friend.reads("#members", "Owner")
	friend.click("#bot")
	friend.reads("#members", "Ready")

	// A name is typed, and Quick match tapped with the name's box still in focus.
	owner.sees("home")
	releaseBots := owner.holdBots()
	chromium.Eval[bool](owner.Tab, `Boolean(document.getElementById("name").value = "Rose", quick.click())`)
	owner.reads("#searching", "1v1")
	owner.WaitFor(guest + `.name === "Rose"`)
	owner.shoot("queue")
	owner.click("#cancel")
	owner.sees("home")
	owner.meetsAPlayerWhoClosedTheTab()
	releaseBots()
	owner.WaitFor(playing("Rose", "Bot") + " && " + clicked("#quit") + " && " + clicked("#concede"))
	owner.ratedAsRecorded(2)
	owner.reads("#outcome", "Defeat")
	owner.reads("#final", "You gave up at")
	owner.reads("#change", "−")
	owner.reads("#history", "v Bot")
	owner.shoot("result")
	owner.seesTheLeadThatItGaveUp()
	for _, v := range []visitor{owner, friend} {
		if console := v.Console(); strings.Contains(console, "error:") {
			t.Error(console)
		}
	}

	rating := owner.text("#rating")
	if err := chromedp.Cancel(owner.Context); err != nil {
		t.Fatal(err)
	}
	friend.WaitFor(`void navigator.locks.query().then((locks) => window.held = locks.held.length) || window.held === 1`)
	owner = visit(t, first.NewWindow(), url)
	owner.reads("#rating", rating)
	owner.reads("#leaders", "Rose")
	owner.reads("#history", "v Bot")

	demo.Stop(syscall.SIGINT)
	owner.WaitFor(`offline.checkVisibility() && front.inert`)
	owner.shoot("offline")
	token := chromium.Eval[string](owner.Tab, guest+".token")
	serve(demo.Addr())
	owner.WaitFor(fmt.Sprintf(`offline.hidden && !front.inert && %s.token !== %q && %[1]s.name === "Rose"`, guest, token))
	owner.click("#create")
	owner.reads("#lobby-name", "Rose's lobby")
}
