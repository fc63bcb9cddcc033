//go:build js

// The trial game's browser client. It shows the test what it sees in window.game.
package main

import (
	"context"
	"maps"
	"syscall/js"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/internal/trial"
)

func source() host.Source {
	switch js.Global().Get("location").Get("search").String() {
	case "":
		return host.DevServer("")
	case "?account":
		return host.Backend{URL: "/login"}
	}
	room, err := trial.NewRoom(tickwire.RoomConfig{})
	if err != nil {
		panic(err)
	}
	return host.Local(context.Background(), room)
}

func main() {
	client, err := new(host.Dialer).Connect(trial.Game, source())
	if err != nil {
		panic(err)
	}
	var (
		frame                                 js.Func
		frames, echoes, misnumbered, restores int
		sent                                  uint32
	)
	trial.Echo.Receive(client, func(n trial.Number) {
		if int(n.N) != echoes {
			misnumbered++
		}
		echoes++
	})
	client.OnRestore(func(tickwire.Restore) { restores++ })
	frame = js.FuncOf(func(js.Value, []js.Value) any {
		frames++
		trial.Pad.Set(client, trial.Controls{X: 1})
		client.Update()
		if trial.Echo.Send(client, trial.Number{N: sent}) == nil {
			sent++
		}
		players := 0
		for range trial.Players.Render(client) {
			players++
		}
		id, _, _ := trial.Players.Mine(client)
		own := maps.Collect(trial.Players.Latest(client))[id] // a prediction could yet be taken back
		failure := ""
		if err := client.Err(); err != nil {
			failure = err.Error()
		}
		js.Global().Set("game", map[string]any{
			"frames": frames, "echoes": echoes, "players": players, "id": uint64(id), "x": own.X,
			"transport": client.Stats().Transport, "error": failure, "restores": restores, "misnumbered": misnumbered,
		})
		return js.Global().Call("requestAnimationFrame", frame)
	})
	js.Global().Call("requestAnimationFrame", frame)
	select {}
}
