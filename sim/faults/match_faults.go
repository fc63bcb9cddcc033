package faults

import (
	"time"

	"github.com/tickwire/tickwire/netsim"
)

// This file is what befalls a match.

// brief is the longest outage that must cost nobody their seat.
const brief = 1500 * time.Millisecond

func (m *matchRun[S, I]) strike() {
	run, dice, now := m.run, m.run.dice, m.run.Now()
	place := dice.IntN(len(m.nodes))
	n := m.nodes[place]
	if n == nil || now < n.idleUntil {
		return
	}
	// Someone must stay for the others to come back to, and so must a node that they dial.
	spare := (n.spectator || m.company(n) > 0 && m.steady(n)) && (!m.noRelay || place != 0)
	d := dice.outage()
	if !spare || dice.oneIn(2) {
		d = min(d, brief)
	}
	inject := func(fault string, details ...any) { run.inject(fault, append([]any{"node", n.name}, details...)...) }
	// Brief faults add up to a long one if they follow each other closely.
	disturb := func() {
		if d > brief || now < m.trouble.until+timeout {
			m.trouble.cut(now, d)
		}
		m.trouble.disturb(now, d)
	}
	stop := func(fault string, how func(time.Duration)) {
		inject(fault, "for", d)
		disturb()
		how(d)
		n.idleUntil = now + d
	}
	switch choice := dice.IntN(20); {
	case choice < 4:
		stop("freeze", n.machine.Freeze)
	case choice < 6:
		stop("hidden tab", n.machine.Hide)
	case choice < 8:
		stop("suspend", n.machine.Suspend)
	case choice < 10:
		m.link = peerLink(dice)
		run.inject("new link", "net", m.link)
		if now < m.retriesUntil && m.lossyStreams() {
			m.trouble.cut(now, 0)
		}
		m.match.SetNet(netsim.MustParse(m.link))
	case choice < 12:
		d = min(d, brief)
		run.inject("blackout", "for", d)
		if disturb(); m.lossyStreams() {
			m.trouble.cut(now, d)
		}
		m.retriesUntil = now + timeout
		m.match.SetNet(netsim.MustParse("loss=100%"))
		run.after(d, func() { m.match.SetNet(netsim.MustParse(m.link)) })
	case choice == 12 && !m.noRelay:
		run.inject("relay restart")
		m.trouble.cut(now, 0)
		m.match.RestartRelays()
	case choice == 13:
		if other := m.nodes[dice.IntN(len(m.nodes))]; other != nil && other != n && !m.noRelay {
			inject("direct path cut", "to", other.name)
			disturb()
			m.match.SetLink(n.machine, other.machine, netsim.MustParse("loss=100%"))
		}
	case !spare:
	case choice == 14 && m.routers[place] != nil:
		inject("router reboot")
		m.trouble.cut(now, 0)
		m.routers[place].Reboot()
	case choice < 16:
		inject("address change")
		m.trouble.cut(now, 0)
		n.machine.ChangeAddress()
	case choice == 16:
		inject("UDP blocked", "for", d)
		m.trouble.cut(now, d)
		n.machine.BlockUDP(true)
		run.after(d, func() { n.machine.BlockUDP(false) })
	case choice == 17:
		inject("leave", "for", d)
		m.trouble.cut(now, d)
		m.restart(place, d)
	default:
		inject("kill", "for", d)
		m.trouble.cut(now, d)
		n.machine.Kill()
		m.restart(place, d)
	}
}

// lossyStreams reports whether a node is on a WebSocket over a link with loss. Each retry
// waits twice as long as the last, so one more loss can stretch a brief blackout past the timeout.
func (m *matchRun[S, I]) lossyStreams() bool {
	if netsim.MustParse(m.link).At(0).Loss == 0 {
		return false
	}
	for _, n := range m.nodes {
		if n != nil {
			if _, transport := n.machine.Relay(); transport == "websocket" {
				return true
			}
		}
	}
	return false
}

// watchStream counts it as an outage when loss alone has stalled a node's WebSocket for seconds.
func (m *matchRun[S, I]) watchStream(n *node[S, I]) {
	dials := n.machine.Dials()
	if n.streaming && dials > n.dials && netsim.MustParse(m.link).At(0).Loss > 0 {
		m.run.inject("stalled stream", "node", n.name)
		m.trouble.cut(m.run.Now(), timeout)
	}
	_, transport := n.machine.Relay()
	n.dials, n.streaming = dials, transport == "websocket"
}

// steady reports whether a node plays with one that is itself in no trouble.
func (m *matchRun[S, I]) steady(n *node[S, I]) bool {
	for _, other := range m.nodes {
		if together(n, other) && m.run.Now() >= other.idleUntil && m.run.Now()-other.confirmedAt < timeout {
			return true
		}
	}
	return false
}

func (m *matchRun[S, I]) heal() {
	m.match.SetNet(goodLink)
	for _, n := range m.nodes {
		if n != nil {
			n.machine.BlockUDP(false)
		}
	}
}
