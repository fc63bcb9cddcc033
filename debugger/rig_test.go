//go:build !js

package debugger_test

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/debugger"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
	"github.com/tickwire/tickwire/token"
)

type stick struct {
	X float32 `wire:"range=-1..1,step=1/8"`
}

type kite struct {
	X, Y   float32 `wire:"range=-4096..4096,step=1/64,pos"`
	Height float32
}

type say struct {
	Text string `wire:"max=100"`
}

// loudSay is say in another build.
type loudSay struct {
	Text string `wire:"max=100"`
	Loud bool
}

type tail struct {
	On   tickwire.ID `wire:"parent"`
	X, Y float32     `wire:"range=-16..16,step=1/64,pos"`
}

type logbook struct {
	Turns  []uint8           `wire:"max=8"`
	Pilots map[uint16]string `wire:"max=100"`
}

type cloud struct{ Rain uint8 }

// build is the game, with S as its command.
type build[S any] struct {
	*tickwire.Game
	sticks  *tickwire.InputType[stick]
	kites   *tickwire.EntityType[kite]
	tails   *tickwire.EntityType[tail]
	logbook *tickwire.SingleType[logbook]
	sky     *tickwire.GridType[cloud]
	chat    *tickwire.CommandType[S]
}

func newBuild[S any]() build[S] {
	g := build[S]{Game: tickwire.NewGame("kites")}
	g.sticks = tickwire.Input[stick](g.Game, "stick")
	g.kites = tickwire.Entity[kite](g.Game, "kite")
	g.tails = tickwire.Entity[tail](g.Game, "tail")
	g.logbook = tickwire.Single[logbook](g.Game, "logbook")
	g.sky = tickwire.Grid[cloud](g.Game, "sky", 64, 64)
	g.chat = tickwire.Command[S](g.Game, "chat")
	tickwire.Control(g.kites, g.sticks, func(s *tickwire.Step, k *kite, in stick) {
		k.X += in.X * 10 * s.Dt
		k.Height -= s.Dt / 2
		if s.Room() != nil {
			k.Height += s.Dt // the force that clients leave out
		}
	})
	return g
}

// otherPilot plays with the other build.
const otherPilot = "bob"

var (
	game, otherGame = newBuild[say](), newBuild[loudSay]()
	quiet           = slog.New(slog.DiscardHandler)
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, server *host.Server) *host.Server {
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { _ = server.Serve(t.Context()) })
	return server
}

func serveKites(t *testing.T, config tickwire.RoomConfig, players ...string) *host.Server {
	server, err := host.NewServer(host.Config{Log: quiet, DrainTime: -1, Timeout: time.Minute}) // so that no stall makes a player away
	must(t, err)
	openKites(t, serve(t, server), "", config, players...)
	return server
}

// openKites adds a room, which the players join in order. Each flies about and says its name,
// which changes the logbook, the sky and whose tail is whose.
func openKites(t *testing.T, server *host.Server, name string, config tickwire.RoomConfig, players ...string) {
	config.Log, config.TickRate = quiet, 20
	room, err := tickwire.NewRoom(game.Game, config)
	must(t, err)
	var tails []tickwire.ID
	room.OnJoin(func(p *tickwire.Peer) {
		own := game.kites.SpawnFor(p, kite{Y: float32(p.ID()) * 10})
		tails = append(tails, game.tails.Spawn(room, tail{On: own, Y: -2}))
		game.logbook.Get(room).Pilots[uint16(p.ID())] = p.Player()
	})
	game.chat.Handle(room, func(p *tickwire.Peer, _ say) {
		if p.ID() == 1 {
			first, last := game.tails.Get(room, tails[0]), game.tails.Get(room, tails[len(tails)-1])
			first.On, last.On = last.On, first.On
		}
		book, turn := game.logbook.Get(room), uint8(room.Tick())
		book.Turns = append(book.Turns[max(len(book.Turns)-7, 0):], turn)
		game.sky.Set(room, 3, 5, cloud{Rain: turn | 1})
	})
	must(t, server.AddRoom(name, room))
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	for _, player := range players {
		source := server.Local(token.Claims{Player: player, Room: name})
		joined := make(chan error, 1)
		if player == otherPilot {
			running.Go(func() { fly(t.Context(), otherGame, source, loudSay{Text: player}, joined) })
		} else {
			running.Go(func() { fly(t.Context(), game, source, say{Text: player}, joined) })
		}
		must(t, <-joined)
	}
}

func fly[S any](ctx context.Context, g build[S], source host.Source, greeting S, joined chan<- error) {
	c, err := (&host.Dialer{Client: tickwire.ClientConfig{Log: quiet}}).Connect(g.Game, source)
	if err != nil {
		joined <- err
		return
	}
	defer c.Close()
	report := sync.OnceFunc(func() { joined <- c.Err() })
	defer report()
	for frame := 0; ctx.Err() == nil && c.Err() == nil; frame++ {
		g.sticks.Set(c, stick{X: float32(frame/20%3 - 1)})
		if frame%10 == 0 {
			_ = g.chat.Send(c, greeting) // it fails until the client is admitted
		}
		if c.Update(); c.Status() == tickwire.Playing {
			report()
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func listen(t *testing.T, handler http.Handler) *debugger.Server {
	page, err := debugger.Listen("", handler)
	must(t, err)
	t.Cleanup(func() { page.Close() })
	return page
}

func debug(t *testing.T, server *host.Server, roles token.Role) *debugger.Server {
	d := debugger.New(func(room string) host.Source {
		return server.Local(token.Claims{Player: "dev", Room: room, Roles: roles})
	})
	t.Cleanup(d.Close)
	return listen(t, d)
}

// launch starts a browser, and logs the page's text if the test fails.
func launch(t *testing.T) *chromium.Tab {
	tab := chromium.Launch(t, chromium.Options{})
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the page:\n%s", chromium.Eval[string](tab, "document.body.innerText"))
		}
	})
	return tab
}

// use runs a script on an element, e, once that is enabled. A slow machine can disable
// the controls for a moment, so both happen at once.
func use(tab *chromium.Tab, selector, script string) {
	tab.WaitFor(fmt.Sprintf("(e => { if (e.disabled) return false; %s; return true })(document.querySelector(%q))", script, selector))
}

func click(tab *chromium.Tab, selector string) { use(tab, selector, "e.click()") }

func selectOption(tab *chromium.Tab, selector, value string) {
	use(tab, selector, fmt.Sprintf(`e.focus(); e.value = %q; e.dispatchEvent(new Event("change"))`, value))
}

func enterRoom(tab *chromium.Tab, name string) {
	tab.WaitFor(fmt.Sprintf(`document.querySelector("#rooms [value=%s]")`, name))
	// Not by use, which could run it again in the next page.
	chromium.Eval[bool](tab, fmt.Sprintf(`setTimeout(e => { e.value = %q; e.dispatchEvent(new Event("change")) }, 0, document.getElementById("rooms")) > 0`, name))
}

func simulate(tab *chromium.Tab, spec string) {
	use(tab, "#apply", fmt.Sprintf(`document.getElementById("spec").value = %q; e.click()`, spec))
}

// pick chooses a row of the list of players.
func pick(tab *chromium.Tab, name string) {
	use(tab, "#members", fmt.Sprintf(`[...e.querySelectorAll("bdi, b")].find(n => n.textContent === %q).dispatchEvent(new Event("pointerdown", {bubbles: true}))`, name))
	shows(tab, "#subject h2", name)
}

func pickType(tab *chromium.Tab, name string) {
	use(tab, "#view", fmt.Sprintf(`[...e.querySelectorAll("button")].find(b => b.textContent.startsWith(%q)).click()`, name+" ·"))
	shows(tab, "#view [aria-pressed=true]", name)
}

func openView(tab *chromium.Tab, name string) {
	click(tab, "#tab-"+name)
	shows(tab, "#tabs [aria-selected=true]", name)
}

// shows waits until an element's visible text has all the parts, with any white space as one space.
func shows(tab *chromium.Tab, selector string, parts ...string) {
	list, _ := json.Marshal(append(parts, ""))
	tab.WaitFor(fmt.Sprintf(`(e => e.checkVisibility() && %s.every(part => e.innerText.replace(/\s+/g, " ").includes(part)))(document.querySelector(%q))`, list, selector))
}

// exposeStore makes the page's memory the global "store".
func exposeStore(tab *chromium.Tab) {
	chromium.Eval[bool](tab, `import("./store.js").then(module => window.store = module.store); true`)
	tab.WaitFor("store.live.latest")
}

func export(t *testing.T, tab *chromium.Tab) [][]string {
	chromium.Eval[bool](tab, `window.saved = ""; URL.createObjectURL = blob => (blob.text().then(text => saved = text), "#"); HTMLAnchorElement.prototype.click = () => {}; true`)
	click(tab, "#export")
	tab.WaitFor("saved")
	rows, err := csv.NewReader(strings.NewReader(chromium.Eval[string](tab, "saved"))).ReadAll()
	must(t, err)
	return rows
}

var screenshots = flag.String("screenshots", "", "save pictures of the page in this `folder`")

func photograph(tab *chromium.Tab, name string) {
	if *screenshots != "" {
		tab.Screenshot(filepath.Join(*screenshots, name+".png"))
	}
}
