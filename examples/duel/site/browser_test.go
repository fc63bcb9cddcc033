//go:build !js

package site_test

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire/examples/duel/site"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
	"github.com/tickwire/tickwire/invite"
)

func ExamplePage() {
	fmt.Println(site.Page().Package) // give the whole of it to page.New
	// Output: github.com/tickwire/tickwire/examples/duel/web
}

const figures = "duelPage.showing.figures"

var ending = regexp.MustCompile(`^frame \d{3,}, hash [0-9a-f]{16}, (player [12] wins|a draw)$`)

func sameEnding(t *testing.T, a, b string) {
	t.Helper()
	if a, b = strings.TrimSpace(a), strings.TrimSpace(b); a != b || !ending.MatchString(a) || strings.Contains(a, "0000000000000000") {
		t.Errorf("one peer ended at %q, and the other at %q", a, b)
	}
	t.Log(a)
}

// TestDuel plays whole rounds of sudden death between real programs. They share one
// demo, since building its page is the slow part.
func TestDuel(t *testing.T) {
	if testing.Short() {
		t.Skip("plays in real time")
	}
	demo := testenv.Start(t, "demo", "duel", "--listen", "127.0.0.1:0", "--open=false")
	peer := filepath.Join(t.TempDir(), "peer.exe")
	if out, err := exec.Command("go", "build", "-ldflags=-w", "-o", peer, "../peer").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	r := rig{demo.Addr(), peer}

	t.Run("two processes", func(t *testing.T) {
		t.Run("directly", r.directly)
		t.Run("by relay", r.byRelay)
	})
	t.Run("two tabs", r.twoTabs)
	t.Run("reloads and a closed tab", r.reloads)
	t.Run("a browser and a process", r.browserAndProcess)
	t.Run("a bot and the bridge", r.botAndBridge)
	if status := demo.Stop(syscall.SIGTERM); status != 0 {
		t.Errorf("the demo stopped with status %d", status)
	}
}

type rig struct{ addr, peer string }

func (r rig) native(t *testing.T, args ...string) *testenv.Process {
	return testenv.StartCommand(t, exec.Command(r.peer, append([]string{"--sudden-death", "--identity=", "--timeout", "2m"}, args...)...))
}

func (r rig) directly(t *testing.T) {
	t.Parallel()
	first := r.native(t, "--listen", "127.0.0.1:0", "--net", "rtt=60ms,loss=5%")
	finish(t, "direct", first, r.native(t, "--peer", first.Addr(), first.Match(`code is (\S+)\n`)))
}

func (r rig) byRelay(t *testing.T) {
	t.Parallel()
	first := r.native(t, "--relay", r.addr, "--relay-only", "--net", "rtt=60ms,loss=5%")
	finish(t, "relayed", first, r.native(t, "--relay", r.addr, first.Match(`code is (\S+)\n`)))
	for path, want := range map[string]string{"/healthz": "ok", "/metrics": "tickwire_relay_joins_total 2"} {
		if body := r.get(t, path); !strings.Contains(body, want) {
			t.Errorf("%s lacks %q:\n%s", path, want, body)
		}
	}
}

func finish(t *testing.T, path string, peers ...*testenv.Process) {
	t.Helper()
	for _, p := range peers {
		if p.Wait() != 0 || p.Match(`on a (\w+) path`) != path {
			t.Errorf("a peer did not finish on a %s path", path)
		}
	}
	sameEnding(t, peers[0].Stdout.String(), peers[1].Stdout.String())
}

func (r rig) get(t *testing.T, path string) string {
	t.Helper()
	answer, err := http.Get("http://" + r.addr + path)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	body, _ := io.ReadAll(answer.Body)
	return string(body)
}

// open shows the page in a small window, which is quicker to paint without a GPU.
func (r rig) open(t *testing.T, query string) *chromium.Tab {
	tab := chromium.Launch(t, chromium.Options{Throttle: true, Flags: map[string]any{"window-size": "500,500"}})
	r.get(t, "/play/wasm_exec.js") // waits for the build
	tab.Do(chromedp.Navigate("http://" + r.addr + "/play/?timeout=120&" + query))
	t.Cleanup(func() {
		if log := tab.Console(); strings.Contains(log, "error") || strings.Contains(log, "exception") {
			t.Errorf("the page logged:\n%s", log)
		}
	})
	return tab
}

func hold(tab *chromium.Tab, key string) {
	chromium.Eval[bool](tab, fmt.Sprintf(`dispatchEvent(new KeyboardEvent("keydown", {code: %q}))`, key))
}

// firstEnding has a tab keep the end of its first round, as it goes on to play more.
func firstEnding(tab *chromium.Tab) func() string {
	tab.WaitFor(figures)
	chromium.Eval[bool](tab, `Boolean(new MutationObserver(() => window.ended ||= `+figures+`.ending).observe(ending, {childList: true}))`)
	return func() string {
		tab.WaitFor("window.ended")
		return chromium.Eval[string](tab, "ended")
	}
}

// The first tab is hidden throughout, and the player in the second ends the round.
func (r rig) twoTabs(t *testing.T) {
	first := r.open(t, "bots=0&sudden")
	firstEnded := firstEnding(first)
	first.WaitFor(`!invitation.hidden`)
	second := first.NewTab()
	second.Do(chromedp.Navigate(chromium.Eval[string](first, "link.href")))
	secondEnded := firstEnding(second)
	first.WaitFor(`document.hidden`)
	hold(second, "KeyD")
	hold(second, "KeyS") // so as not to catch the ledge
	sameEnding(t, firstEnded(), secondEnded())
	if want := fmt.Sprintf("player %d wins", 1+chromium.Eval[int](first, "duelPage.showing.scene.me")); !strings.HasSuffix(firstEnded(), want) {
		t.Errorf("the second tab walked off the stage, so %s", want)
	}
}

const scene = "duelPage.showing.scene"

func playTogether(tabs ...*chromium.Tab) {
	for _, tab := range tabs {
		tab.WaitFor(figures + `.status == "playing" && ` + figures + `.confirmed > 10 && ` + scene + `.fighters.every((f) => !f.away)`)
	}
}

func (r rig) reloads(t *testing.T) {
	host := r.open(t, "bots=0&rtt=0&jitter=0")
	host.WaitFor(`!invitation.hidden`)
	link := chromium.Eval[string](host, "link.href")
	inviting := fmt.Sprintf(`!invitation.hidden && link.href == %q`, link)
	host.Reload()
	host.WaitFor(inviting)

	host.BecomePhone()
	// A well-formed code fails only after the page's timeout, which is long here, so that failure is staged.
	chromium.Eval[bool](host, `((game, real) => Boolean(game.figures = () => ({ ...real(), ...duelPage.showing.onRefused && { error: "no such match" } })))
		(duelPage.showing.game, duelPage.showing.game.figures)`)
	for _, wrong := range []string{"ABCD-EF", invite.NewCode().String()} {
		chromium.Eval[bool](host, fmt.Sprintf(`Boolean(refusal.textContent = "", typed.value = %q, join.requestSubmit())`, wrong))
		host.WaitFor(fmt.Sprintf(`%s && refusal.textContent && typed.value == %q`, inviting, wrong))
	}
	host.Shoot("duel-invitation")
	host.ExpectVisible("#invitation")

	// The friend has another browser, and so another identity.
	browser := r.open(t, "drill")
	browser.Do(chromedp.Navigate("about:blank"))
	follow := func() *chromium.Tab {
		tab := browser.NewTab()
		tab.Do(chromedp.Navigate(link))
		return tab
	}
	friend := follow()
	playTogether(host, friend)
	for _, restart := range []string{"#sudden", "#modes [value=drill]"} {
		if !chromium.Eval[bool](host, fmt.Sprintf(`((match) => {
			document.querySelector(%q).click();
			const asked = leaving.open;
			stay.click();
			return asked && duelPage.showing === match && !sudden.checked && modes.querySelector("[aria-pressed=true]").value == "0";
		})(duelPage.showing)`, restart)) {
			t.Errorf("%s left a friend's match without asking", restart)
		}
	}
	seat := chromium.Eval[int](friend, scene+".me")
	fighter := fmt.Sprintf("%s.fighters[%d]", scene, seat)
	backInSeat := func() {
		t.Helper()
		frame := chromium.Eval[int](host, figures+".frame")
		friend.WaitFor(fmt.Sprintf(`%s.me == %d && %s.confirmed > %d`, scene, seat, figures, frame))
		playTogether(host, friend)
	}

	// The friend walks off the stage, and leaves the page in mid-fall.
	stocks := chromium.Eval[int](host, fighter+".stocks")
	hold(friend, "KeyD")
	hold(friend, "KeyS")
	chromium.Eval[bool](friend, `Boolean(setInterval(() => `+fighter+`.y < -30 && (window.fell ||= !onpagehide())))`)
	friend.WaitFor(`window.fell`)
	friend.Reload()
	backInSeat()
	friend.WaitFor(fmt.Sprintf(`%s.stocks < %d`, fighter, stocks))

	if err := chromedp.Cancel(friend.Context); err != nil {
		t.Fatal(err)
	}
	friend = follow()
	backInSeat()

	host.Reload()
	friend.Reload()
	playTogether(host, friend)

	chromium.Eval[bool](host, `Boolean(sudden.click(), leave.click())`)
	host.WaitFor(`!invitation.hidden && duelPage.showing.sudden && !leaving.open`)
}

func (r rig) browserAndProcess(t *testing.T) {
	tab := r.open(t, "bots=0&sudden&autopilot")
	ended := firstEnding(tab)
	tab.WaitFor(`!invitation.hidden`)
	process := r.native(t, "--relay", r.addr, chromium.Eval[string](tab, "code.textContent"))
	if status := process.Wait(); status != 0 {
		t.Fatalf("the native peer ended with status %d, and the page says:\n%s", status, chromium.Eval[string](tab, "document.body.innerText"))
	}
	sameEnding(t, ended(), process.Stdout.String())
}

// A tap inside a freeze is lost with the bridge off, and played with it on.
func (r rig) botAndBridge(t *testing.T) {
	tab := r.open(t, "bridge=off&rtt=0&jitter=0")
	tab.WaitFor(figures + `.confirmed > 30`)
	// All of this runs between two animation frames, so that no load can part the tap from the freeze.
	const switchAndTap = `(() => {
		const game = duelPage.showing.game, idle = {buttons: 0, x: 0, y: 0, smashX: 0, smashY: 0};
		game.frame(idle);
		document.querySelector("#bridge [value=%s]").click();
		game.freeze(30);
		game.frame({...idle, buttons: game.rules.buttons.jump});
		game.frame(idle);
		return true;
	})()`
	chromium.Eval[bool](tab, fmt.Sprintf(switchAndTap, "off"))
	tab.WaitFor(figures + `.lost == 1 && ` + figures + `.stalled >= 29`)
	chromium.Eval[bool](tab, fmt.Sprintf(switchAndTap, "settle"))
	tab.WaitFor(`duelPage.showing.scene.tape.presses.at(-1).fate == "played"`)
	tab.WaitFor(figures + `.lost == 1 && ` + figures + `.presses == 2`)

	// A gamepad's button reaches the game, and the bot comes and fights.
	chromium.Eval[bool](tab, `Boolean(document.hasFocus = () => true, navigator.getGamepads = () => [null, {axes: [0, 0], buttons: [{pressed: true}]}])`)
	tab.WaitFor(`duelPage.showing.scene.tape.presses.some((p) => p.button == duelPage.showing.game.rules.buttons.attack)`)
	tab.WaitFor(`duelPage.showing.scene.fighters.some((f) => f.damage > 0) && ` + figures + `.fired > 0`)

	chromium.Eval[bool](tab, `Boolean(navigator.getGamepads = () => [])`)
	tab.Do(chromedp.EmulateViewport(900, 700))
	tab.Shoot("duel-900")
	playByTouch(tab)

	chromium.Eval[bool](tab, `Boolean(document.querySelector("[value=drill]").click())`)
	tab.WaitFor(`duelPage.showing.tick > 12`)
	tab.Shoot("duel-drill")
	tab.ExpectVisible("#caption")
	tab.WaitFor(`game.clientHeight > 600`) // the three tries are stacked
}

func playByTouch(tab *chromium.Tab) {
	tab.BecomePhone()
	tab.ExpectVisible("#stick, #thumbs button, #modes button")
	tab.Tap(`[data-key="KeyK"]`)
	tab.WaitFor(scene + `.tape.presses.some((p) => p.button == duelPage.showing.game.rules.buttons.special)`)
	// The bot pushes the fighter about, so it is the pad that is watched, on its way to the game.
	chromium.Eval[bool](tab, `((game, frame) => Boolean(game.frame = (pad) => frame(window.pad = pad)))(duelPage.showing.game, duelPage.showing.game.frame)`)
	release := tab.Drag("#stick", 60, -60)
	tab.WaitFor(`pad.x > 0.6 && pad.y > 0.6`)
	tab.Shoot("duel-390")
	release()
	tab.WaitFor(`pad.x == 0 && pad.y == 0`)
}
