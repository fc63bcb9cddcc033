//go:build !js

package debugger

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/rollback"
)

const sampleInterval = 250 * time.Millisecond

// Rollback is a [rollback.Session] of any game.
type Rollback interface {
	Stats() rollback.Stats
	Players(to []rollback.PlayerInfo) []rollback.PlayerInfo
}

// Session is the page for one node of a rollback match. The zero value is ready to use.
type Session struct {
	// Game is shown as the page's title.
	Game string

	mu    sync.Mutex
	pages []*page
	run   string
	// began and sampled are zero until a page has been fed.
	began, sampled time.Time
	last           rollback.Stats
	// desynced is the desync that every open page has been sent.
	desynced *rollback.Desync
}

type sessionSample struct {
	now, was rollback.Stats
	span     time.Duration
	// outage is the longest of any player.
	outage time.Duration
}

func (s sessionSample) deepest() float64 {
	for depth, count := range slices.Backward(s.now.Depths[:]) {
		if count > s.was.Depths[depth] {
			return float64(depth)
		}
	}
	return 0
}

var sessionFigures = []figure[sessionSample]{
	{chart{Title: "Rollback depth", Unit: "frames", Floor: 4, Lines: []line{{"depth_mean_frames", "mean"}, {"depth_deepest_frames", "deepest"}}, Help: "How far back wrong guesses sent the game."},
		func(s sessionSample) []float64 {
			return list(float64(s.now.Replayed-s.was.Replayed)/float64(max(s.now.Rollbacks-s.was.Rollbacks, 1)), s.deepest())
		}},
	{chart{Title: "Rollbacks", Unit: "/s", Floor: 5, Lines: one("rollbacks_per_second"), Help: "Wrong guesses of another player's input."},
		func(s sessionSample) []float64 { return list(rate(s.now.Rollbacks, s.was.Rollbacks, s.span)) }},
	{chart{Title: "Frame advantage", Unit: "frames", Floor: 2, Lines: one("advantage_frames"), Help: "How far this node is ahead of the slowest player. Whoever is ahead sees more rollbacks."},
		func(s sessionSample) []float64 { return list(s.now.Advantage) }},
	{chart{Title: "Stalls", Unit: "/s", Floor: 5, Lines: one("stalls_per_second"), Help: "Ticks on which the game waited for a peer, or was frozen."},
		func(s sessionSample) []float64 { return list(rate(s.now.Stalled, s.was.Stalled, s.span)) }},
	{chart{Title: "Input delay", Unit: "frames", Floor: 4, Lines: []line{{"delay_frames", "set"}, {"bridge_delay_frames", "bridge"}}, Help: "The local player's delay, and the polls that the bridge still holds after a freeze."},
		func(s sessionSample) []float64 { return list(float64(s.now.Delay), float64(s.now.Bridge.Delay)) }},
	{chart{Title: "Slowdown", Unit: "%", Floor: 2, Lines: one("slowdown_percent"), Help: "The share of this node's speed that time sync takes off."},
		func(s sessionSample) []float64 { return list(100 * s.now.Slowdown) }},
	{chart{Title: "Unconfirmed", Unit: "frames", Floor: 4, Lines: one("unconfirmed_frames"), Help: "Frames that rest on a guess."},
		func(s sessionSample) []float64 { return list(float64(s.now.Frame - min(s.now.Confirmed, s.now.Frame))) }},
	{chart{Title: "Round trip", Unit: "ms", Floor: 20, Lines: one("rtt_ms"), Help: "The longest to any player."},
		func(s sessionSample) []float64 { return list(measured(ms(s.now.RTT), s.outage)) }},
	{chart{Title: "Inputs sent", Unit: "B/s", Floor: 100, Lines: one("input_bytes_per_second"), Help: "The bodies of the packets of inputs."},
		func(s sessionSample) []float64 { return list(rate(s.now.InputBytes, s.was.InputBytes, s.span)) }},
}

var playerFigures = []figure[rollback.PlayerInfo]{
	{chart{Title: "Round trip", Unit: "ms", Floor: 20, Lines: one("rtt_ms"), Help: "To this player and back."},
		func(p rollback.PlayerInfo) []float64 { return list(measured(ms(p.RTT), p.Outage)) }},
	{chart{Title: "Jitter", Unit: "ms", Floor: 10, Lines: one("jitter_ms"), Help: "The mean change from one round trip to the next."},
		func(p rollback.PlayerInfo) []float64 { return list(measured(ms(p.Jitter), p.Outage)) }},
	{chart{Title: "Frame advantage", Unit: "frames", Floor: 2, Lines: one("advantage_frames"), Help: "How far this node is ahead of this player."},
		func(p rollback.PlayerInfo) []float64 { return list(measured(p.Advantage, p.Outage)) }},
}

// Observe samples a session when that is due. Call it after each Update, on the same
// goroutine. It never waits for a page, and with none open it does nothing.
func (s *Session) Observe(session Rollback) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.pages) == 0 {
		s.sampled = time.Time{}
		return
	}
	// A desync goes at once, as it may end the game's loop.
	now, stats := time.Now(), session.Stats()
	if now.Sub(s.sampled) < sampleInterval && stats.Desyncs == s.last.Desyncs && stats.Status == s.last.Status {
		return
	}
	sample := sessionSample{now: stats, was: s.last, span: now.Sub(s.sampled)}
	players := session.Players(nil)
	for _, p := range players {
		sample.outage = max(sample.outage, p.Outage)
	}
	if s.sampled.IsZero() || stats.Rollbacks < s.last.Rollbacks {
		sample.was, sample.span = stats, 0
	}
	if sample.span < sampleInterval/2 {
		sample.span = 0 // a rate over so short a time would be a false spike
	}
	if s.began.IsZero() {
		s.began = now
	}
	s.sampled, s.last = now, stats
	out := &frame{At: now.Sub(s.began).Seconds(), Tick: stats.Frame, Status: stats.Status.String(), Values: valuesOf(sessionFigures, sample), Depths: stats.Depths[:]}
	for i, p := range players {
		m := member{ID: i + 1, Name: p.Name, Note: p.Path, Outage: number(p.Outage.Seconds())}
		switch {
		case p.Local:
			m.Note = "this node"
		case !p.Connected:
			m.Note, m.Away = "away", true
		case stats.Status == rollback.Closed:
		default:
			m.Values = valuesOf(playerFigures, p)
		}
		out.Members = append(out.Members, m)
	}
	if desync := stats.LastDesync; desync != nil && desync != s.desynced {
		s.desynced, out.Events = desync, []event{desyncEvent(desync, out.At)}
	}
	for _, p := range s.pages {
		p.send(message{Frame: out})
	}
}

func desyncEvent(d *rollback.Desync, at float64) event {
	e := tickwire.DebugEvent{Kind: "desync", Tick: d.Frame, Peer: tickwire.PeerID(d.Player + 1), Detail: "the other state could not be had"}
	if len(d.Fields) > 0 {
		e.Detail, e.Fields = fmt.Sprint("as compared after frame ", d.Compared), d.Fields
	}
	return event{DebugEvent: e, At: at}
}

// ServeHTTP serves the page, to this machine's user only.
func (s *Session) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	servePage(w, r, func(_ context.Context, p *page) error {
		s.mu.Lock()
		s.run = cmp.Or(s.run, rand.Text())
		p.send(message{Hello: &hello{Rollback: true, Game: s.Game, Run: s.run, Whole: chartsOf(sessionFigures), Each: chartsOf(playerFigures)}})
		s.pages, s.desynced = append(s.pages, p), nil
		s.mu.Unlock()
		for range p.requests {
			continue // a session has no controls
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.pages = slices.DeleteFunc(s.pages, func(other *page) bool { return other == p })
		return nil
	})
}
