//go:build js

// Command web is the arena's client in a browser. It plays the game, and gives the page
// of package site a plain description of each frame to paint.
package main

import (
	"syscall/js"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/token"
)

type object = map[string]any

func main() {
	page := js.Global().Get("arenaPage")
	settings := page.Call("settings")
	dialer := &host.Dialer{Net: settings.Get("net").String()}
	dialer.Client.Join = arena.Entry.Ask(hello(settings.Get("name")))
	if only := settings.Get("transport"); only.Truthy() {
		dialer.Only = []string{only.String()}
	}
	var source host.Source = host.DevServer("")
	if room := settings.Get("replay"); room.Truthy() {
		source = host.Dev{Room: room.String(), Roles: token.Spectator}
	}
	if grant := settings.Get("grant"); grant.Truthy() {
		source = host.Backend{URL: grant.String(), Header: map[string]string{"Authorization": settings.Get("authorization").String()}}
	}
	client, err := dialer.Connect(arena.Game, source)
	if err != nil {
		page.Call("fail", err.Error())
		return
	}
	scene, killcam := newScene(client), newScene(client.Killcam())
	page.Call("start", object{
		"frame": export(func(keys js.Value) any {
			arena.Pad.Set(client, controls(keys))
			client.Update()
			frame := scene.describe()
			if client.Killcam().Status() == tickwire.Playing {
				frame["killcam"] = killcam.describe()
			}
			return frame
		}),
		"seek": export(func(seconds js.Value) any {
			client.Seek(time.Duration(seconds.Float() * float64(time.Second)))
			return nil
		}),
		"setSpeed": export(func(speed js.Value) any { client.SetSpeed(speed.Float()); return nil }),
		"setEyes":  export(func(peer js.Value) any { client.SetEyes(tickwire.PeerID(peer.Int())); return nil }),
		"figures":  export(func(js.Value) any { return figures(client) }),
		"say": export(func(text js.Value) any {
			return problem(arena.Say.Send(client, arena.Words{Text: arena.Clean(text.String(), arena.MaxLine)}))
		}),
		"rename":           export(func(name js.Value) any { return problem(arena.Rename.Send(client, hello(name))) }),
		"setNet":           export(func(spec js.Value) any { return problem(dialer.SetNet(spec.String())) }),
		"setPrediction":    export(func(on js.Value) any { client.SetPrediction(on.Truthy()); return nil }),
		"setInterpolation": export(func(on js.Value) any { client.SetInterpolation(on.Truthy()); return nil }),
		"rules": object{
			"width": arena.Width, "height": arena.Height, "cell": arena.Cell, "maxAmmo": arena.MaxAmmo,
			"playerRadius": arena.PlayerRadius, "ballRadius": arena.BallRadius, "blastRadius": arena.BlastRadius,
		},
	})
	select {}
}

func hello(name js.Value) arena.Hello {
	return arena.Hello{Name: arena.Clean(name.String(), arena.MaxName)}
}

func controls(keys js.Value) arena.Controls {
	return arena.Controls{
		X: int8(keys.Get("x").Int()), Y: int8(keys.Get("y").Int()), Aim: float32(keys.Get("aim").Float()),
		Fire: keys.Get("fire").Truthy(), Launch: keys.Get("launch").Truthy(), Dash: keys.Get("dash").Truthy(),
		NoRewind: keys.Get("noRewind").Truthy(),
	}
}

func export(f func(js.Value) any) js.Func {
	return js.FuncOf(func(_ js.Value, args []js.Value) any { return f(append(args, js.Undefined())[0]) })
}

func problem(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// figures describes what changes slowly: the connection and the scoreboard.
func figures(c *tickwire.Client) object {
	s, round := c.Stats(), arena.Match.Render(c)
	var cards []any
	for id, card := range arena.Cards.Render(c) {
		cards = append(cards, object{
			"id": uint64(id), "body": uint64(card.Body), "name": card.Name, "team": int(card.Team), "away": card.Away,
			"kills": card.Kills, "deaths": card.Deaths, "goals": card.Goals, "points": card.Points(),
			"peer": uint32(arena.Cards.Owner(c, id)), "mine": arena.Cards.Owner(c, id) == c.ID(),
		})
	}
	secondsLeft := -1.0
	if round.Ends != 0 {
		secondsLeft = max(float64(round.Ends)-c.DrawnTick(), 0) / float64(c.TickRate())
	}
	return object{
		"state": c.Status().String(), "error": problem(c.Err()), "peer": uint32(c.ID()), "transport": s.Transport,
		"rtt": s.RTT.Seconds(), "loss": s.LossIn, "lead": s.InputLead.Seconds(), "behind": s.InterpolationDelay.Seconds(),
		"bytesIn": s.BytesReceived, "bytesOut": s.BytesSent, "frames": s.Frames, "extrapolated": s.Extrapolated,
		"corrections": s.Corrections, "ticks": s.Ticks, "resyncs": s.Resyncs, "resumes": s.Resumes, "queued": s.QueuedBytes,
		"drawnTick": c.DrawnTick(), "cards": cards, "secondsLeft": secondsLeft,
		"phase":  [...]string{arena.Waiting: "waiting", arena.Live: "live", arena.Over: "over"}[round.Phase],
		"points": []any{round.Points[0], round.Points[1]},
	}
}
