package faults

import (
	"time"

	"github.com/tickwire/tickwire/rollback"
)

// This file holds a match to its promise that a silent player freezes the others for a second at most.

const (
	longestFreeze = time.Second
	// slowestVote is the round trip, with a node's frame at each end, up to which that is promised.
	slowestVote = 300 * time.Millisecond
)

// silence is a lone player's, from its start until the others must have gone on.
type silence struct {
	place       int
	from, until time.Duration
}

// fallSilent starts to time the others, if a node's fault is the only one and they can outvote it.
func (m *matchRun[S, I]) fallSilent(silent *node[S, I]) {
	now, game := m.run.Now(), m.game.Game
	// The nodes take a while to measure a new link.
	calm := now >= max(m.faultsUntil, m.linkAt)+timeout
	if silent.spectator || m.players < 3 || !calm || m.whole() != nil || m.noRelay && silent.place == 0 && !m.outlivesListener() {
		return
	}
	if game.MaxStall > longestFreeze || game.MaxStall == 0 && game.Lockstep {
		return
	}
	for _, n := range m.nodes[:m.players] {
		frame := max(n.framePeriod, time.Second/time.Duration(m.tickRate))
		if n.session.Stats().RTT+2*frame > slowestVote || m.lossy && n.streaming {
			return
		}
	}
	m.silence = silence{silent.place, now, now + 3*longestFreeze}
	m.run.Count(m.ofLink("silences timed"))
}

func (m *matchRun[S, I]) checkFreeze(n *node[S, I]) {
	now := m.run.Now()
	if frame := n.session.Frame(); frame != n.frame || n.session.Status() != rollback.Playing {
		n.frame, n.frameAt = frame, now
	}
	frozen := now - max(n.frameAt, m.silence.from)
	if now >= m.silence.until || n.place == m.silence.place || frozen <= longestFreeze {
		return
	}
	// Enough loss can hold up any vote, so there the misses are only counted.
	m.run.Count(m.ofLink("freezes over the limit"))
	if !m.lossy {
		m.run.fail(Fairness, "%s has been frozen for %v by the silence of node%d", n.name, frozen, m.silence.place)
	}
	m.silence = silence{}
}

func (m *matchRun[S, I]) ofLink(event string) string {
	if m.lossy {
		return event + " with loss"
	}
	return event
}
