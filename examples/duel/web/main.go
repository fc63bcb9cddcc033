//go:build js

// Command web is the duel in a browser. It runs the player's session and those of any
// bots, and describes each frame to the page of package site, which paints it.
package main

import (
	"syscall/js"
	"time"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/examples/duel"
	"github.com/tickwire/tickwire/examples/duel/play"
	"github.com/tickwire/tickwire/invite"
)

type object = map[string]any

func main() {
	var m *match
	leave := func() {
		if m != nil {
			m.close()
			m = nil
		}
	}
	// A call returns a description, an Error, or nothing while there is no match.
	calls := object{"rules": rules()}
	always := func(name string, call func(js.Value) (any, error)) {
		calls[name] = js.FuncOf(func(_ js.Value, args []js.Value) any {
			result, err := call(append(args, js.Null())[0])
			if err != nil {
				return js.Global().Get("Error").New(err.Error())
			}
			return result
		})
	}
	inMatch := func(name string, call func(js.Value) (any, error)) {
		always(name, func(arg js.Value) (any, error) {
			if m == nil {
				return nil, nil
			}
			return call(arg)
		})
	}
	always("drills", func(js.Value) (any, error) { return drills() })
	always("checkCode", func(code js.Value) (any, error) {
		_, err := invite.ParseCode(code.String())
		return nil, err
	})
	always("leave", func(js.Value) (any, error) { leave(); return nil, nil })
	always("connect", func(options js.Value) (_ any, err error) {
		leave()
		m, err = connect(readOptions(options))
		return nil, err
	})
	inMatch("frame", func(pad js.Value) (any, error) {
		m.update(readInput(pad))
		return m.describe(), nil
	})
	inMatch("figures", func(js.Value) (any, error) { return m.figures(), nil })
	inMatch("freeze", func(ticks js.Value) (any, error) { m.freeze(ticks.Int()); return nil, nil })
	inMatch("tune", func(v js.Value) (any, error) {
		var mode bridge.Mode
		if err := mode.UnmarshalText([]byte(v.Get("bridge").String())); err != nil {
			return nil, err
		}
		return nil, m.tune(tuning{
			net: v.Get("net").String(), delay: v.Get("delay").Int(), bridge: mode,
			reaction: v.Get("reaction").Int(), autopilot: v.Get("autopilot").Truthy(),
		})
	})
	js.Global().Get("duelPage").Call("start", calls)
	select {}
}

func readOptions(v js.Value) (config play.Config, bots int) {
	patience := time.Duration(v.Get("timeout").Int()) * time.Second
	bots = min(max(v.Get("bots").Int(), 0), duel.MaxPlayers-1)
	config.Code, config.SuddenDeath = v.Get("code").String(), v.Get("sudden").Truthy()
	config.Reopen = v.Get("reopen").Truthy()
	config.Session.Players = max(1+bots, 2)
	// Where storage is blocked the game still works, but a reload loses the seat.
	config.Network.Identity, _ = invite.LoadIdentity("duel identity")
	config.Session.InputTimeout, config.Network.Timeout, config.Network.ConnectTimeout = patience, patience, patience
	return config, bots
}

func readInput(pad js.Value) duel.Input {
	axis := func(name string) int8 { return int8(min(max(pad.Get(name).Float(), -1), 1) * duel.StickMax) }
	return duel.Input{
		Buttons: uint16(pad.Get("buttons").Int()),
		StickX:  axis("x"), StickY: axis("y"), CStickX: axis("smashX"), CStickY: axis("smashY"),
	}
}
