//go:build !js

package debugger

import (
	"time"

	"github.com/tickwire/tickwire"
)

type roomSample struct {
	now, was *tickwire.DebugReport
	span     time.Duration
	// down and up are bytes a second, over all clients.
	down, up float64
}

func one(key string) []line { return []line{{Key: key}} }

func both(key string) []line { return []line{{"down_" + key, "down"}, {"up_" + key, "up"}} }

func list(values ...float64) []float64 { return values }

var roomFigures = []figure[roomSample]{
	{chart{Title: "Tick time", Unit: "ms", Floor: 1, Lines: []line{{"tick_mean_ms", "mean"}, {"tick_slowest_ms", "slowest"}},
		Help: "The time that a tick takes, sending included. Over the budget, every player lags."},
		func(s roomSample) []float64 { return list(ms(s.now.MeanTick), ms(s.now.LongestTick)) }},
	{chart{Title: "Bandwidth", Unit: "kB/s", Floor: 1, Lines: both("kilobytes_per_second"), Help: "Whole datagrams, over all clients."},
		func(s roomSample) []float64 { return list(s.down/1000, s.up/1000) }},
	{chart{Title: "Missed inputs", Unit: "/s", Floor: 5, Lines: one("inputs_missed_per_second"), Help: "Ticks on which the server had to guess a player's input."},
		func(s roomSample) []float64 {
			return list(rate(s.now.Stats.InputsMissed, s.was.Stats.InputsMissed, s.span))
		}},
	{chart{Title: "Ticks", Unit: "/s", Floor: 5, Lines: []line{{"ticks_per_second", "run"}, {"overruns_per_second", "over budget"}}, Help: "Ticks run, and those that took longer than their interval."},
		func(s roomSample) []float64 {
			return list(rate(s.now.Stats.Ticks, s.was.Stats.Ticks, s.span), rate(s.now.Stats.Overruns, s.was.Stats.Overruns, s.span))
		}},
	{chart{Title: "Commands", Unit: "/s", Floor: 5, Lines: []line{{"commands_per_second", "handled"}, {"commands_refused_per_second", "refused"}}, Help: "Refused commands were forbidden, or over their rate limit."},
		func(s roomSample) []float64 {
			return list(rate(s.now.Stats.Commands, s.was.Stats.Commands, s.span), rate(s.now.Stats.CommandsDropped, s.was.Stats.CommandsDropped, s.span))
		}},
	{chart{Title: "Population", Floor: 4, Lines: []line{{"peers", "peers"}, {"entities", "entities"}}, Help: "Peers that have joined, and live entities."},
		func(s roomSample) []float64 { return list(float64(s.now.Stats.Peers), float64(s.now.Stats.Entities)) }},
}

// peerSample follows one peer from report to report.
type peerSample struct {
	now, was tickwire.PeerStats
	span     time.Duration
	// claims come at the client's own pace, so their rates use its clock.
	claims, claimed tickwire.ClientClaims
	heard           time.Duration
	fresh           bool
	firstOffset     time.Duration
}

// claimLife is how long a claim is shown with none after it.
const claimLife = 2 * time.Second

func (s *peerSample) advance(p tickwire.PeerReport, at, span time.Duration) {
	s.was, s.now, s.span = s.now, p.Stats, span
	if p.Claims.At != s.claims.At {
		if s.claims.At == 0 || p.Claims.Frames < s.claims.Frames {
			s.firstOffset, s.claims = p.Claims.ClockOffset, p.Claims
		}
		s.claimed, s.claims, s.heard = s.claims, p.Claims, at
	}
	s.fresh = s.claims.At != 0 && at-s.heard < claimLife
}

func (s *peerSample) claim(value float64) float64 {
	if !s.fresh {
		return unknown
	}
	return s.whileHeard(value)
}

// whileHeard is for a figure that only the client's packets can bring.
func (s *peerSample) whileHeard(value float64) float64 {
	if s.now.LossIn == 1 {
		return unknown
	}
	return value
}

func (s *peerSample) claimRate(now, was uint64) float64 {
	return s.claim(rate(now, was, s.claims.At-s.claimed.At))
}

var peerFigures = []figure[*peerSample]{
	{chart{Title: "Round trip", Unit: "ms", Floor: 20, Lines: one("rtt_ms"), Help: "The mean of recent packets, without the time for which the client held its answer."},
		func(s *peerSample) []float64 { return list(measured(ms(s.now.RTT), s.now.Outage)) }},
	{chart{Title: "Jitter", Unit: "ms", Floor: 10, Lines: one("jitter_ms"), Help: "The mean change from one round trip to the next."},
		func(s *peerSample) []float64 { return list(measured(ms(s.now.Jitter), s.now.Outage)) }},
	{chart{Title: "Loss", Unit: "%", Floor: 5, Lines: both("loss_percent"), Help: "The share lost of the last few hundred packets. Down is towards the client."},
		func(s *peerSample) []float64 { return list(s.whileHeard(100*s.now.LossOut), 100*s.now.LossIn) }},
	{chart{Title: "Input margin", Unit: "ms", Floor: 20, Lines: one("input_margin_ms"), Help: "How long before its tick an input arrives. Below zero it is too late."},
		func(s *peerSample) []float64 { return list(s.whileHeard(ms(s.now.InputMargin))) }},
	{chart{Title: "Missed inputs", Unit: "/s", Floor: 5, Lines: one("inputs_missed_per_second"), Help: "Ticks on which the server had to guess this player's input."},
		func(s *peerSample) []float64 { return list(rate(s.now.InputsMissed, s.was.InputsMissed, s.span)) }},
	{chart{Title: "Corrections", Unit: "/s", Floor: 5, Claim: true, Lines: one("claimed_corrections_per_second"), Help: "Snapshots that proved the client's prediction wrong."},
		func(s *peerSample) []float64 { return list(s.claimRate(s.claims.Corrections, s.claimed.Corrections)) }},
	{chart{Title: "Bandwidth", Unit: "kB/s", Floor: 1, Lines: both("kilobytes_per_second"), Help: "Whole datagrams, with every header of Tickwire's."},
		func(s *peerSample) []float64 {
			return list(rate(s.now.BytesSent, s.was.BytesSent, s.span)/1000, rate(s.now.BytesReceived, s.was.BytesReceived, s.span)/1000)
		}},
	{chart{Title: "Packets", Unit: "/s", Floor: 10, Lines: both("packets_per_second"), Help: "Datagrams that the server sent and received."},
		func(s *peerSample) []float64 {
			return list(rate(s.now.PacketsSent, s.was.PacketsSent, s.span), rate(s.now.PacketsReceived, s.was.PacketsReceived, s.span))
		}},
	{chart{Title: "Delay", Unit: "ms", Floor: 50, Claim: true, Lines: []line{{"claimed_interpolation_delay_ms", "interpolation"}, {"claimed_input_lead_ms", "input lead"}},
		Help: "How far in the past others are drawn, and how far ahead of the server the client runs."},
		func(s *peerSample) []float64 {
			return list(s.claim(ms(s.claims.InterpolationDelay)), s.claim(ms(s.claims.InputLead)))
		}},
	{chart{Title: "Resends", Unit: "/s", Floor: 5, Lines: one("resends_per_second"), Help: "Pieces of reliable messages that the server sent again."},
		func(s *peerSample) []float64 { return list(rate(s.now.Resends, s.was.Resends, s.span)) }},
	{chart{Title: "Send queue", Unit: "B", Floor: 500, Lines: one("queued_bytes"), Help: "Messages that wait to be sent or acknowledged."},
		func(s *peerSample) []float64 { return list(float64(s.now.QueuedBytes)) }},
	{chart{Title: "Held back", Unit: "/s", Floor: 5, Lines: []line{{"snapshots_skipped_per_second", "snapshots"}, {"throttled_ticks_per_second", "commands"}},
		Help: "Snapshots that the budget or congestion left no room for, and ticks on which commands waited for CommandRate."},
		func(s *peerSample) []float64 {
			return list(rate(s.now.SnapshotsSkipped, s.was.SnapshotsSkipped, s.span), rate(s.now.Throttled, s.was.Throttled, s.span))
		}},
	{chart{Title: "Clock offset", Unit: "ms", Floor: 10, Claim: true, Lines: one("claimed_clock_offset_ms"), Help: "How the client's estimate of the server's clock has moved since it was first watched."},
		func(s *peerSample) []float64 { return list(s.claim(ms(s.claims.ClockOffset - s.firstOffset))) }},
	{chart{Title: "Frames", Unit: "/s", Floor: 10, Claim: true, Lines: []line{{"claimed_frames_per_second", "drawn"}, {"claimed_extrapolated_per_second", "extrapolated"}},
		Help: "Frames, and those that had to go beyond the newest snapshot."},
		func(s *peerSample) []float64 {
			return list(s.claimRate(s.claims.Frames, s.claimed.Frames), s.claimRate(s.claims.Extrapolated, s.claimed.Extrapolated))
		}},
	{chart{Title: "Entities in view", Floor: 4, Lines: one("entities_in_view"), Help: "What this client is being sent."},
		func(s *peerSample) []float64 { return list(float64(s.now.Visible)) }},
}

// framer turns a watch's reports into what a page draws.
type framer struct {
	last  *tickwire.DebugReport
	peers map[tickwire.PeerID]*peerSample
}

func (f *framer) frame(r *tickwire.DebugReport) *frame {
	room := roomSample{now: r, was: r}
	if f.last != nil {
		room.was, room.span = f.last, r.At-f.last.At
	}
	out := &frame{
		At: r.At.Seconds(), Tick: r.Tick, TimeScale: r.TimeScale, Room: r.Room, Rooms: r.Rooms, Controls: r.Controls, Query: r.Query,
		EventsDropped: r.EventsDropped, Bytes: r.Bytes, BytesSpan: r.BytesSpan.Seconds(), Census: r.Census, Matching: r.Matching, Fields: r.Fields,
	}
	peers := make(map[tickwire.PeerID]*peerSample, len(r.Peers))
	for _, p := range r.Peers {
		s, span := f.peers[p.ID], room.span
		if s == nil {
			s, span = &peerSample{}, 0
		}
		s.advance(p, r.At, span)
		peers[p.ID] = s
		room.down += known(rate(s.now.BytesSent, s.was.BytesSent, span))
		room.up += known(rate(s.now.BytesReceived, s.was.BytesReceived, span))
		m := member{ID: int(p.ID), Name: p.Player, Note: p.Stats.Transport, Up: p.Up, Down: p.Down, Away: p.Away, Differing: p.Differing, Differences: p.Differences}
		switch {
		case p.Bot:
			m.Note = "bot in the room"
		case p.Away:
			m.Note = "away"
		default:
			m.Values = valuesOf(peerFigures, s)
			m.Outage = number(p.Stats.Outage.Seconds())
		}
		out.Members = append(out.Members, m)
	}
	if f.last == nil {
		room.down, room.up = unknown, unknown
	}
	f.last, f.peers, out.Values = r, peers, valuesOf(roomFigures, room)
	for _, e := range r.Entities {
		out.Entities = append(out.Entities, entity{e, idText(e.ID)})
	}
	for _, e := range r.Events {
		shown := event{DebugEvent: e, At: e.At.Seconds(), Entity: idText(e.Entity)}
		for _, t := range e.Targets {
			shown.Targets = append(shown.Targets, target{t, idText(t.ID)})
		}
		out.Events = append(out.Events, shown)
	}
	return out
}

func known(rate float64) float64 {
	if rate > 0 {
		return rate
	}
	return 0
}
