package faults

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/sim"
)

// This file holds a match to its promise that a silent player freezes the others for a second at most.

const (
	longestFreeze = time.Second
	// A step is a packet's trip, and the wait for the frame that reads it. It takes three to vote, one
	// to flush and one for an input. Two more stand for telling a silence from a gap between packets.
	stepsToIdle = 7
	// slowestStep is the longest with which those fit in longestFreeze.
	slowestStep = 150 * time.Millisecond
)

// silence is a lone player's, from its start until the others must have gone on.
type silence struct {
	place       int
	from, until time.Duration
	ends        time.Duration // the fault
	worst       time.Duration // the longest that another has been frozen

	// These are the worst among the others. A path has two legs through a relay.
	leg, frame time.Duration
	legs       int
	// streams are the players on WebSockets if the link loses packets, with how often each had dialled.
	streams map[*sim.Peer]int
	silent  *sim.Peer
}

// fallSilent starts to time the others, if a node's fault is the only one and they can outvote it.
func (m *matchRun[S, I]) fallSilent(silent *node[S, I], d time.Duration) {
	now, game := m.run.Now(), m.game.Game
	// The nodes take a while to measure a new link.
	calm := now >= max(m.faultsUntil, m.linkAt)+timeout
	if silent.spectator || m.players < 3 || !calm || m.whole() != nil || m.noRelay && silent.place == 0 && !m.outlivesListener() {
		return
	}
	if game.MaxStall > longestFreeze || game.MaxStall == 0 && game.Lockstep {
		return
	}
	m.judgeSilence()
	s := &silence{
		place: silent.place, from: now, until: now + timeout, ends: now + d, silent: silent.machine, streams: map[*sim.Peer]int{},
		leg: netsim.MustParse(m.link).At(0).RTT / 2, legs: 1, frame: time.Second / time.Duration(m.tickRate),
	}
	others := slices.Delete(slices.Clone(m.nodes[:m.players]), silent.place, silent.place+1)
	for _, n := range others {
		s.frame = max(s.frame, n.framePeriod)
		if slices.ContainsFunc(others, func(other *node[S, I]) bool { return n.machine.Path(other.machine) == "relayed" }) {
			s.legs = 2
		}
	}
	for _, n := range m.nodes[:m.players] {
		if m.lossy && n.streaming {
			n.machine.ResetTraffic()
			s.streams[n.machine] = n.machine.Dials()
		}
	}
	m.silence = s
	// By then a stream that stalled meanwhile has delivered, or been dialled again.
	m.run.world.At(now+recovery, func() {
		if m.silence == s {
			m.judgeSilence()
		}
	})
}

// stopTiming is for a second fault, or the end of them all.
func (m *matchRun[S, I]) stopTiming() {
	if m.silence != nil {
		m.silence.until = min(m.silence.until, m.run.Now())
	}
}

func (m *matchRun[S, I]) timeFreeze(n *node[S, I]) {
	now := m.run.Now()
	if frame := n.session.Frame(); frame != n.frame || n.session.Status() != rollback.Playing {
		n.frame, n.frameAt = frame, now
	}
	switch s := m.silence; {
	case s == nil || now >= s.until:
	case n.place != s.place:
		s.worst = max(s.worst, now-max(n.frameAt, s.from))
	case now >= s.ends && m.lossy && n.streaming:
		m.stopTiming() // it is heard again, and its stream's stalls are no silence
	}
}

func (m *matchRun[S, I]) judgeSilence() {
	s := m.silence
	if s == nil {
		return
	}
	m.silence = nil
	for machine, dials := range s.streams {
		if machine != s.silent && machine.Dials() > dials {
			return // a second player lost their connection
		}
		// TCP holds up all that follows a lost segment, which no sender can get around.
		s.leg = max(s.leg, machine.StreamDelay())
	}
	step := time.Duration(s.legs)*s.leg + s.frame
	limit := longestFreeze + stepsToIdle*max(step-slowestStep, 0)
	m.run.Count("silences timed")
	if limit == longestFreeze {
		m.run.Count("silences held to a second")
	}
	if s.worst > longestFreeze {
		m.run.Count("freezes over a second")
	}
	if s.worst > limit {
		m.run.fail(Fairness, "the silence of node%d at %v froze another for %v, and the limit is %v", s.place, s.from, s.worst, limit)
	}
}
