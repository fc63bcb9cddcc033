//go:build !js

package debugger_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/debugger"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

// hostile would be markup in a page, and a formula in a spreadsheet.
const hostile = `=1+1,"<img src=x>`

var withControls = tickwire.RoomConfig{DebugControls: true}

// The steps share a browser, as starting one costs more than any of them.
func TestThePageInABrowser(t *testing.T) {
	t.Parallel()
	tab := launch(t)
	server := serveKites(t, withControls, "ada", otherPilot)
	page := debug(t, server, token.Admin)

	leaveAnUnknownRoom(tab, page)
	seeEachKindOfState(t, tab)
	holdShowsNothingUnderAnotherName(tab)
	reachAnOldCorrection(tab)
	exportTheRoom(t, tab)
	useTheControls(tab)
	blameABlackoutOnTheInputs(tab)
	reloadKeepsTheChoices(tab)
	seeADeadLink(tab)
	outliveARestart(t, tab, server)
	seeAHostileName(t, tab, server)
	seeARollbackSession(t, tab)
	if text := tab.Console(); text != "" {
		t.Errorf("the console has %s", text)
	}
}

func leaveAnUnknownRoom(tab *chromium.Tab, page *debugger.Server) {
	tab.Do(chromedp.Navigate(page.URL() + "&room=nowhere"))
	shows(tab, "#lost", "cannot be opened", "first room")
	photograph(tab, "lost")
	click(tab, "#lost-home")
	shows(tab, "#subject", "2 clients")
}

func seeEachKindOfState(t *testing.T, tab *chromium.Tab) {
	shows(tab, "#member-2", "build")
	pick(tab, otherPilot)
	shows(tab, "#subject", "another build", "chat", "Loud")

	openView(tab, "Bytes")
	shows(tab, "#view", "Height no range or step", "logbook", "Turns", "tail", " On ", "terrain", "sky")
	photograph(tab, "bytes")

	openView(tab, "Entities")
	pickType(tab, "logbook")
	shows(tab, "#view table", "Turns", "8: [", `2: map[1:"ada" 2:"bob"]`)
	photograph(tab, "collections")
	pickType(tab, "sky")
	shows(tab, "#view", "sky · 1 edited", "Rain", "sent [3 5]")
	photograph(tab, "grid")
	pickType(tab, "tail")
	shows(tab, "#view table", "Parent In the world", "kite ", ", 8.00, 0.00")
	photograph(tab, "parents")
	if rows := export(t, tab); len(rows) != 3 || rows[0][3] != "parent" || !strings.HasPrefix(rows[1][3], "kite ") {
		t.Errorf("the CSV of tails is %q", rows)
	}
}

func holdShowsNothingUnderAnotherName(tab *chromium.Tab) {
	missing := func() {
		shows(tab, "#view", "not being gathered")
		tab.WaitFor(`!document.querySelector("#view table")`)
	}
	click(tab, "#hold")
	pickType(tab, "kite")
	missing()
	pickType(tab, "tail")
	shows(tab, "#view table", "Parent")
	pick(tab, "ada")
	missing()
	openView(tab, "Bytes")
	missing()
	click(tab, "#hold")
	shows(tab, "#view table", "Height")
	click(tab, "#hold")
	pick(tab, "The whole room")
	missing()
	click(tab, "#hold")
}

func reachAnOldCorrection(tab *chromium.Tab) {
	pick(tab, "The whole room")
	openView(tab, "Corrections")
	exposeStore(tab)
	tab.WaitFor("store.live.events.correction.length > 200")
	click(tab, "#hold")
	selectOption(tab, "#span", "300")
	shows(tab, "#view", "kite: Height", "1–150 of ")
	// The click is just left of the oldest mark, of which the lane starts 130 px in.
	at := chromium.Eval[[]float64](tab, `(box => {
		const oldest = store.held.events.correction[0].At
		window.ticks = store.held.events.correction.filter(e => e.At === oldest).map(e => e.Tick)
		return [box.right - (store.end - oldest) / 300 * (box.width - 130) - 3, box.top + 11]
	})(document.querySelector("#view canvas").getBoundingClientRect())`)
	tab.WaitFor(`(requestAnimationFrame(() => window.drawn = true), window.drawn)`)
	tab.Do(chromedp.MouseClickXY(at[0], at[1]))
	tab.WaitFor(`ticks.includes(+document.querySelector("tr.chosen").cells[1].textContent)`)
	photograph(tab, "corrections")
	click(tab, "[aria-label='Newer events']")
	tab.WaitFor(`!document.querySelector("[aria-label='Older events']").disabled`)
	click(tab, "#hold")
}

func exportTheRoom(t *testing.T, tab *chromium.Tab) {
	// A key works while a dropdown has the focus.
	selectOption(tab, "#span", "60")
	tab.Do(chromedp.KeyEvent("1"))
	shows(tab, "#view", "Tick time")
	drawn := chromium.Eval[[]string](tab, `[...document.querySelectorAll("b[data-key]")].map(b => b.dataset.key)`)
	rows := export(t, tab)
	worst := slices.Index(rows[0], "worst_rtt_ms")
	if !slices.Equal(rows[0][2:], drawn) || worst < 0 || !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[worst] != "" }) {
		t.Errorf("the graphs are %q, and the CSV starts %q", drawn, rows[:2])
	}
}

func useTheControls(tab *chromium.Tab) {
	pick(tab, "ada")
	selectOption(tab, "#direction", "net down")
	simulate(tab, "rtt=20ms")
	selectOption(tab, "#direction", "net up")
	simulate(tab, "rtt=40ms")
	shows(tab, "#subject", "rtt=20ms down", "rtt=40ms up")

	selectOption(tab, "#scale", "0.5")
	shows(tab, "#state", "×0.5")
	click(tab, "#pause")
	shows(tab, "#state", "game paused")
	tab.WaitFor(`document.getElementById("scale").value === "0"`)
	click(tab, "#pause")
	shows(tab, "#state", "×0.5")
	selectOption(tab, "#scale", "1")
}

func blameABlackoutOnTheInputs(tab *chromium.Tab) {
	selectOption(tab, "#direction", "net")
	simulate(tab, "blackout=1s+1500ms")
	openView(tab, "Corrections")
	use(tab, "#view tbody .tag", `e.dispatchEvent(new Event("pointerdown", {bubbles: true}))`)
	shows(tab, "#view .detail", "input came too late")
}

func reloadKeepsTheChoices(tab *chromium.Tab) {
	selectOption(tab, "#span", "120")
	openView(tab, "Entities")
	pickType(tab, "sky")
	tab.Reload()
	shows(tab, "#subject h2", "ada")
	shows(tab, "#view table", "Rain")
	tab.WaitFor(`document.getElementById("span").value === "120"`)
}

func seeADeadLink(tab *chromium.Tab) {
	exposeStore(tab)
	openView(tab, "Graphs")
	pick(tab, otherPilot)
	click(tab, "#sort :nth-child(2)")
	selectOption(tab, "#direction", "net")
	simulate(tab, "loss=100%")
	// It comes first by round trip, though it has none and the other's is the longer.
	tab.WaitFor(`(row => row.id === "member-2" && row.querySelector(".tag.bad") && row.children[1].textContent === "–")(document.getElementById("members").children[1])`)
	tab.WaitFor(`store.live.frames.map(f => f.members.get(2)).some(values => values && isNaN(values[0]) && values[3] === 100)`)
	photograph(tab, "dead")
}

func outliveARestart(t *testing.T, tab *chromium.Tab, server *host.Server) {
	const disabled = `[...document.querySelectorAll("[data-control]")].every(control => control.disabled)`
	restart := func(players ...string) {
		done := server.RoomDone("")
		server.CloseRoom("", "for a restart")
		shows(tab, "#state.bad")
		tab.WaitFor(disabled)
		<-done
		openKites(t, server, "", withControls, players...)
	}
	pick(tab, "ada")
	click(tab, "#hold")
	shows(tab, "#state", "display held")
	tick := chromium.Eval[string](tab, `document.getElementById("tick").textContent`)
	restart("cy", "ada")
	shows(tab, "#state", "before the room restarted")
	shows(tab, "#tick", tick)
	shows(tab, "#subject", "ada peer 1")
	tab.WaitFor(disabled)
	click(tab, "#hold")
	shows(tab, "#subject", "ada peer 2")

	restart("cy", "dee")
	shows(tab, "#members", "dee")
	shows(tab, "#subject", "ada not here")
	tab.WaitFor(`document.getElementById("apply").disabled && !document.getElementById("pause").disabled`)
	photograph(tab, "absent")
}

func seeAHostileName(t *testing.T, tab *chromium.Tab, server *host.Server) {
	openKites(t, server, "plain", tickwire.RoomConfig{}, hostile)
	enterRoom(tab, "plain")
	pick(tab, hostile)
	openView(tab, "Log")
	shows(tab, "#view", "Text: "+hostile)
	photograph(tab, "log")
	if chromium.Eval[bool](tab, `document.images.length > 0 || !document.getElementById("apply").disabled`) {
		t.Error("a name became markup, or the controls are offered though they are off")
	}
	openView(tab, "Graphs")
	if rows := export(t, tab); len(rows) < 2 || rows[0][4] != "rtt_ms" || rows[1][3] != "'"+hostile {
		t.Errorf("the CSV is %q", rows)
	}
}

type tally struct{ Sum, Stray int32 }

// playDuel runs two nodes in virtual time at about real speed. One goes astray.
func playDuel(t *testing.T, page *debugger.Session) {
	world := sim.Test(t, sim.Config{Seed: 1, Net: netsim.MustParse("rtt=120ms,jitter=15ms,loss=3%")})
	match := world.NewMatch(sim.MatchConfig{})
	for node := range int32(2) {
		frames := 0
		step := func(s *tally, f *rollback.Frame[int8]) {
			if s.Sum += int32(f.Inputs[0] + f.Inputs[1]); f.Number == 400 {
				s.Stray = node
			}
		}
		session, err := rollback.New(rollback.Game[tally, int8]{Name: "tally", Step: step}, rollback.Config{Players: 2, Name: fmt.Sprint("node ", node)})
		must(t, err)
		match.Join(session, sim.PeerConfig{Frame: func() {
			frames++
			if err != nil {
				return // as a game's loop would
			}
			if err = session.Update(int8(frames / 13 % 5)); node == 0 {
				page.Observe(session)
			}
		}})
	}
	done := make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for ; t.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
			world.Run(50 * time.Millisecond)
		}
	}()
}

func seeARollbackSession(t *testing.T, tab *chromium.Tab) {
	session := &debugger.Session{Game: "tally"}
	tab.Do(chromedp.Navigate(listen(t, session).URL()))
	shows(tab, "#tabs", "Desyncs")
	playDuel(t, session)
	tab.WaitFor(`document.querySelector("#view tbody tr td:nth-child(2)").textContent > 0`)
	tab.WaitFor(`!["pause", "apply", "rooms"].some(id => document.getElementById(id).checkVisibility())`)
	photograph(tab, "rollback")
	openView(tab, "Desyncs")
	shows(tab, "#view .detail", "Desync on frame", "Stray")
	if rows := export(t, tab); len(rows) != 2 || !slices.Equal(rows[1][1:], []string{"node 1", "Stray", "0", "1"}) {
		t.Errorf("the CSV of desyncs is %q", rows)
	}
	openView(tab, "Graphs")
	pick(tab, "node 1")
	rows := export(t, tab)
	if rows[0][4] != "rtt_ms" || len(rows) < 2 {
		t.Errorf("the CSV of a player is %q", rows)
	}
}
