//go:build js

package main

import (
	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
)

// scene turns what a client draws into values for the page.
type scene struct {
	client *tickwire.Client
	// events are what has happened since the last frame.
	events []any
}

func newScene(c *tickwire.Client) *scene {
	s := &scene{client: c}
	arena.Level.OnChange(c, func(m *arena.Map) {
		s.add("map", object{"name": m.Name, "walls": boxes(m.Walls), "goals": boxes(m.Goals[:])})
	})
	arena.Shots.Receive(c, func(shot arena.Shot) {
		victim, length := arena.Level.Get(c).Trace(shot.Beam(), shot.Team, arena.Players.Render(c))
		s.add("shot", object{
			"x": shot.X, "y": shot.Y, "angle": shot.Angle, "length": length, "team": int(shot.Team),
			"by": uint64(shot.By), "hit": victim != 0,
		})
	})
	arena.Marks.Receive(c, func(m arena.Mark) { s.add("mark", object{"x": m.X, "y": m.Y, "hit": m.Hit}) })
	arena.Blasts.Receive(c, func(b arena.Blast) { s.add("blast", object{"x": b.X, "y": b.Y}) })
	arena.Feed.Receive(c, func(n arena.News) {
		s.add("news", object{"by": uint64(n.By), "victim": uint64(n.Victim), "team": int(n.Team)})
	})
	arena.Chat.Receive(c, func(l arena.Line) { s.add("chat", object{"name": l.Name, "team": int(l.Team), "text": l.Text}) })
	return s
}

func (s *scene) add(kind string, event object) {
	event["kind"] = kind
	s.events = append(s.events, event)
}

func boxes(all []arena.Box) (list []any) {
	for _, b := range all {
		list = append(list, object{"x": b.Low.X, "y": b.Low.Y, "w": b.High.X - b.Low.X, "h": b.High.Y - b.Low.Y})
	}
	return list
}

func (s *scene) describe() object {
	c := s.client
	var players, rockets, balls, ghosts []any
	for id, p := range arena.Players.Render(c) {
		players = append(players, body(id, p))
	}
	for _, r := range arena.Rockets.Render(c) {
		rockets = append(rockets, object{"x": r.X, "y": r.Y, "angle": r.Angle, "team": int(r.Team)})
	}
	for _, b := range arena.Balls.Render(c) {
		balls = append(balls, object{"x": b.X, "y": b.Y})
	}
	for id, p := range arena.Players.Latest(c) {
		ghosts = append(ghosts, body(id, p))
	}
	frame := object{"players": players, "rockets": rockets, "balls": balls, "ghosts": ghosts, "events": s.events}
	if id, p, ok := arena.Players.Mine(c); ok {
		ready := func(wait uint16, seconds float64) float64 { return 1 - float64(wait)/(seconds*float64(c.TickRate())) }
		me := body(id, p)
		me["ammo"], me["rocket"], me["dash"] = p.Ammo, ready(p.RocketWait, arena.RocketTime), ready(p.DashWait, arena.DashTime)
		frame["me"] = me
	}
	if watching, ok := c.Watching(); ok {
		frame["watching"] = object{
			"position": watching.Position.Seconds(), "length": watching.Length.Seconds(), "speed": watching.Speed,
			"eyes": uint32(watching.Eyes), "problem": watching.Problem,
		}
		if p, ok := arena.Players.Drawn(c, watching.Killer); ok {
			frame["killer"] = body(watching.Killer, p)
		}
	}
	s.events = nil
	return frame
}

func body(id tickwire.ID, p arena.Player) object {
	return object{"id": uint64(id), "x": p.X, "y": p.Y, "aim": p.Aim, "team": int(p.Team), "health": p.Health}
}
