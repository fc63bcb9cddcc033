//go:build js

// Command web is the frontier's client in a browser. It plays the game, and gives the page of
// package site a plain description of each frame to paint. The page's types.js has the shapes.
package main

import (
	"fmt"
	"strings"
	"syscall/js"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/ray"
)

type object = map[string]any

func main() {
	page := js.Global().Get("frontierPage")
	settings := page.Call("settings")
	name := settings.Get("name").String()
	dialer := &host.Dialer{Net: settings.Get("net").String()}
	dialer.Client.Join = frontier.Entry.Ask(frontier.Hello{Name: strings.ToValidUTF8(name[:min(len(name), frontier.MaxName)], "")})
	client, err := dialer.Connect(frontier.Game, host.DevServer(""))
	if err != nil {
		page.Call("fail", err.Error())
		return
	}
	scene := newScene(client)
	page.Call("start", object{
		"frame": export(func(args []js.Value) any {
			in, target := controls(client, args[0])
			frontier.Pad.Set(client, in)
			client.Update()
			return scene.describe(target)
		}),
		"figures": export(func([]js.Value) any { return figures(client) }),
		"choose":  export(func(args []js.Value) any { return problem(choose(client, args[0].String(), args[1].Int())) }),
		"setNet":  export(func(args []js.Value) any { return problem(dialer.SetNet(args[0].String())) }),
		"buffers": object{"tiles": scene.tileBuffer, "sprites": scene.spriteBuffer},
		"rules": object{
			"span": span, "embers": frontier.EmbersWanted, "slots": frontier.Slots,
			"deck": point(frontier.Deck), "grounds": grounds, "shapes": shapes,
		},
	})
	select {}
}

func export(f func([]js.Value) any) js.Func {
	return js.FuncOf(func(_ js.Value, args []js.Value) any { return f(args) })
}

func problem(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// controls returns the input, and the tile that the player is pointing at.
func controls(c *tickwire.Client, keys js.Value) (frontier.Controls, frontier.Cell) {
	_, me, _ := frontier.Settlers.Mine(c)
	aim := ray.Vec2{X: keys.Get("aimX").Float(), Y: keys.Get("aimY").Float()}
	// Any part of a tile within this distance has its middle within reach.
	target := frontier.CellAt(me.At().Add(aim.Unit().Scale(min(aim.Len(), frontier.Reach-0.85))))
	in := frontier.Controls{
		Walk: frontier.Stick{X: float32(keys.Get("x").Float()), Y: float32(keys.Get("y").Float())}, Aim: frontier.AngleOf(aim),
		Swing: keys.Get("swing").Bool(), Build: keys.Get("build").Bool(), Jump: keys.Get("jump").Bool(), Use: keys.Get("use").Bool(),
	}
	if in.Swing || in.Build {
		in.Target = target
	}
	return in, target
}

func chestOpen(c *tickwire.Client) bool {
	for range frontier.Chests.Render(c) {
		return true
	}
	return false
}

// choose orders what a click on an item means. The key is a serial in the chest, and a slot in the pack.
func choose(c *tickwire.Client, where string, key int) error {
	if where == "chest" {
		return frontier.Orders.Send(c, frontier.Order{Verb: frontier.Take, Serial: uint32(key)})
	}
	_, pack, ok := frontier.Packs.Mine(c)
	if !ok {
		return tickwire.ErrNotConnected
	}
	order := frontier.Order{Verb: frontier.Eat, Serial: pack.Slots[key].Serial}
	if chestOpen(c) {
		order.Verb = frontier.Store
	}
	return frontier.Orders.Send(c, order)
}

// figures describes what changes slowly.
func figures(c *tickwire.Client) object {
	stats, camp := c.Stats(), frontier.Camp.Render(c)
	names := object{}
	for id, me := range frontier.Settlers.Render(c) {
		names[fmt.Sprint(id)] = me.Name
	}
	return object{
		"state": c.Status().String(), "error": problem(c.Err()), "transport": stats.Transport,
		"rtt": stats.RTT.Seconds(), "bytesIn": stats.BytesReceived, "corrections": stats.Corrections, "stale": stats.StalePresses,
		"snapshots": stats.Snapshots,
		"day":       camp.Day, "night": camp.Night, "secondsLeft": secondsLeft(c, camp), "hearth": camp.Hearth, "embers": camp.Embers,
		"chestOpen": chestOpen(c), "names": names,
	}
}

func secondsLeft(c *tickwire.Client, camp frontier.Progress) float64 {
	return max(float64(camp.Until)-c.DrawnTick(), 0) / float64(max(c.TickRate(), 1))
}
