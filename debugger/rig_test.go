//go:build !js

package debugger_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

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

var (
	kitesGame = tickwire.NewGame("kites")
	sticks    = tickwire.Input[stick](kitesGame, "stick")
	kites     = tickwire.Entity[kite](kitesGame, "kite")
	chat      = tickwire.Command[say](kitesGame, "chat")
	quiet     = slog.New(slog.DiscardHandler)
)

func init() {
	tickwire.Control(kites, sticks, func(s *tickwire.Step, k *kite, in stick) {
		k.X += in.X * 10 * s.Dt
		k.Height -= s.Dt / 2
		if s.Room() != nil {
			k.Height += s.Dt // the force that clients leave out
		}
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serveKites runs a room in which each of the players flies about and says its name.
func serveKites(t *testing.T, config tickwire.RoomConfig, players ...string) *host.Server {
	config.Log = quiet
	room, err := tickwire.NewRoom(kitesGame, config)
	must(t, err)
	room.OnJoin(func(p *tickwire.Peer) { kites.SpawnFor(p, kite{Y: float32(p.ID()) * 10}) })
	server, err := host.NewServer(host.Config{Log: quiet})
	must(t, err)
	must(t, server.AddRoom("", room))
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { _ = server.Serve(t.Context()) })
	var clients []*tickwire.Client
	for _, name := range players {
		client, err := new(host.Dialer).Connect(kitesGame, server.Local(token.Claims{Player: name}))
		must(t, err)
		clients = append(clients, client)
	}
	running.Go(func() { fly(t.Context(), clients, players, room.TickRate()) })
	return server
}

func fly(ctx context.Context, clients []*tickwire.Client, names []string, rate int) {
	for frame := 0; ctx.Err() == nil; frame++ {
		for i, c := range clients {
			sticks.Set(c, stick{X: float32((frame/rate+i)%3 - 1)})
			if (frame+i)%(2*rate) == 0 {
				_ = chat.Send(c, say{names[i]}) // it fails until the client is admitted
			}
			c.Update()
		}
		time.Sleep(time.Second / time.Duration(rate))
	}
	for _, c := range clients {
		c.Close()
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

func click(tab *chromium.Tab, selector string) {
	tab.WaitFor(fmt.Sprintf("document.querySelector(%q)", selector))
	tab.Do(chromedp.Click(selector))
}

// pick chooses a player from the list, as by keyboard.
func pick(tab *chromium.Tab, name string) {
	tab.WaitFor(fmt.Sprintf(`(() => {
		if (document.querySelector("#subject h2").textContent === %q) return true
		const list = document.getElementById("members"), last = list.lastChild.ariaSelected === "true"
		list.dispatchEvent(new KeyboardEvent("keydown", {key: last ? "Home" : "ArrowDown"}))
	})()`, name))
}

func waitForText(tab *chromium.Tab, text string) {
	tab.WaitFor(fmt.Sprintf(`document.getElementById("view").textContent.includes(%q)`, text))
}
