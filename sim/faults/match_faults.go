package faults

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire/internal/route/frame"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// This file is what befalls a match.

// brief is the longest outage that must cost nobody their seat.
const brief = 1500 * time.Millisecond

// givenUp is the outage after which both ends of a link have stopped listening.
const givenUp = timeout + 20*time.Second

// station is one player's or spectator's machine, through all of its processes.
type station struct {
	router *sim.Router
	// disturbedUntil is the end of its last fault, and cutUntil that of the last that may cost its seat.
	disturbedUntil, cutUntil time.Duration
}

func (p *station) mayLoseSeat(now time.Duration) bool {
	return p.cutUntil > 0 && now < p.cutUntil+recovery
}

// disturb notes a fault at a place. Brief ones add up to a long one if they follow each other closely.
func (m *matchRun[S, I]) disturb(at int, d time.Duration) {
	p, now := &m.places[at], m.run.Now()
	if d > brief || p.disturbedUntil > 0 && now < p.disturbedUntil+timeout {
		m.cut(at, d)
	}
	p.disturbedUntil = max(p.disturbedUntil, now+d)
	m.faultsUntil = max(m.faultsUntil, now+d)
}

// cut notes a fault that may cost a place its seat.
func (m *matchRun[S, I]) cut(at int, d time.Duration) {
	p, until := &m.places[at], m.run.Now()+d
	p.cutUntil = max(p.cutUntil, p.disturbedUntil, until)
	p.disturbedUntil = p.cutUntil
	m.faultsUntil = max(m.faultsUntil, until)
}

// everywhere applies disturb or cut to each place.
func (m *matchRun[S, I]) everywhere(note func(int, time.Duration), d time.Duration) {
	for at := range m.places {
		note(at, d)
	}
}

// offline is for a fault in a place's network.
func (m *matchRun[S, I]) offline(note func(int, time.Duration), at int, d time.Duration) {
	note(at, d)
	if n := m.nodes[at]; d > givenUp && n.playing() && m.company(n) == 0 {
		m.everywhere(m.cut, d) // those who are idle have no other member to hear
	}
	if m.noRelay && at == 0 {
		m.listenerOutUntil = max(m.listenerOutUntil, m.run.Now()+d)
		m.missListener()
	}
}

// missListener counts the listener's outage as everyone's, unless the rest can do without it.
func (m *matchRun[S, I]) missListener() {
	if left := m.listenerOutUntil - m.run.Now(); left > 0 && !m.outlivesListener() {
		m.everywhere(m.cut, left)
	}
}

// outlivesListener reports whether the other nodes outvote the listener, and reach each other directly.
func (m *matchRun[S, I]) outlivesListener() bool {
	votes := 0
	for _, n := range m.nodes[1:] {
		if n == nil || n.history == nil {
			return false
		}
		if n.playing() {
			votes++
		}
		// The listener founds each match, and so is its first player.
		for _, seat := range n.seats[min(len(n.seats), 1):] {
			if !seat.Local && seat.Path != "direct" {
				return false
			}
		}
	}
	return votes >= 2
}

func (m *matchRun[S, I]) strike() {
	run, dice, now := m.run, m.run.dice, m.run.Now()
	at := dice.IntN(len(m.nodes))
	n := m.nodes[at]
	if n == nil || now < n.stoppedUntil {
		return
	}
	m.stopTiming()
	d := dice.outage()
	if dice.oneIn(2) {
		d = min(d, brief)
	}
	inject := func(fault string, details ...any) { run.inject(fault, append([]any{"node", n.name}, details...)...) }
	stop := func(fault string, how func(time.Duration)) {
		inject(fault, "for", d)
		m.fallSilent(n, d)
		how(d)
		n.stoppedUntil = now + d
	}
	switch choice := dice.IntN(25); {
	case choice < 4:
		stop("freeze", n.machine.Freeze)
		m.disturb(at, d)
	case choice < 6:
		stop("hidden tab", n.machine.Hide)
		m.disturb(at, d)
	case choice < 8:
		stop("suspend", n.machine.Suspend)
		m.offline(m.outage, at, d)
	case choice < 10:
		m.setLink(peerLink(dice))
		run.inject("new link", "net", m.link)
		if now < m.retriesUntil {
			m.everywhere(m.outage, 0)
		}
	case choice < 12:
		d = min(d, brief)
		run.inject("blackout", "for", d)
		m.everywhere(m.outage, d)
		m.match.SetNet(netsim.MustParse("loss=100%"))
		run.after(d, func() { m.setLink(m.link) })
	case choice == 12 && !m.noRelay:
		run.inject("relay restart")
		m.everywhere(m.outage, brief)
		m.arbiterLost = true
		m.match.RestartRelays()
	case choice == 13:
		if other := m.nodes[dice.IntN(len(m.nodes))]; other != nil && other != n && (!m.noRelay || at != 0 && other.place != 0) {
			inject("direct path cut", "to", other.name)
			m.disturb(at, 0)
			m.disturb(other.place, 0)
			m.match.SetLink(n.machine, other.machine, netsim.MustParse("loss=100%"))
		}
	case choice == 14 && m.places[at].router != nil:
		inject("router reboot")
		m.cut(at, 0)
		m.places[at].router.Reboot()
	case choice < 16:
		// Nobody could dial the listener again.
		if !m.noRelay || at != 0 {
			inject("address change")
			m.cut(at, 0)
			n.machine.ChangeAddress()
		}
	case choice == 16:
		inject("UDP blocked", "for", d)
		m.offline(m.cut, at, d)
		n.machine.BlockUDP(true)
		run.after(d, func() { n.machine.BlockUDP(false) })
	case choice == 17:
		inject("leave", "for", d)
		m.restart(at, d)
	case choice < 20:
		inject("kill", "for", d)
		m.fallSilent(n, d)
		n.machine.Kill()
		m.restart(at, d)
	case m.drops == nil:
		m.split(n, d)
	}
}

// outage is disturb for a loss of packets. A WebSocket waits twice as long after each, so one
// more by chance can stretch a brief outage past the timeout.
func (m *matchRun[S, I]) outage(at int, d time.Duration) {
	m.disturb(at, d)
	m.retriesUntil = max(m.retriesUntil, m.run.Now()+d+timeout)
	if n := m.nodes[at]; n != nil && n.streaming && m.lossy {
		m.cut(at, d)
	}
}

// The ends of a datagram are places, or this.
const theRelay = -1

// split loses the packets between some nodes for a time.
func (m *matchRun[S, I]) split(n *node[S, I], d time.Duration) {
	run, dice := m.run, m.run.dice
	side := uint(1)<<n.place | dice.UintN(1<<len(m.nodes))
	inside := func(at int) bool { return at != theRelay && side>>at&1 == 1 }
	switch dice.IntN(5) {
	case 0:
		run.inject("lost uplink", "node", n.name, "for", d)
		m.fallSilent(n, d)
		m.drops = func(from, _ int, _ []byte) bool { return from == n.place }
		m.offline(m.outage, n.place, d)
	case 1:
		run.inject("lost downlink", "node", n.name, "for", d)
		m.drops = func(_, to int, _ []byte) bool { return to == n.place }
		m.offline(m.outage, n.place, d)
	case 2:
		// Each side still has the relay's answers, so each could take itself for the one to go on.
		run.inject("relay stops forwarding", "side", fmt.Sprintf("%b", side), "for", d)
		m.drops = func(from, to int, datagram []byte) bool {
			return datagram[0] == frame.KindForward || from != theRelay && to != theRelay && inside(from) != inside(to) && !frame.ForRelay(datagram) && !frame.FromRelay(datagram)
		}
		m.everywhere(m.outage, d)
	default:
		run.inject("partition", "side", fmt.Sprintf("%b", side), "for", d)
		if side == 1<<n.place {
			m.fallSilent(n, d)
		}
		m.drops = func(from, to int, _ []byte) bool { return inside(from) != inside(to) }
		m.partition(side, d)
	}
	run.after(d, func() { m.drops = nil })
}

// partition notes that a side has lost the relay and the rest. The rest may lose their seats only
// if they are too few to outvote it.
func (m *matchRun[S, I]) partition(side uint, d time.Duration) {
	if m.noRelay && side&1 == 1 {
		side = ^side
	}
	var outside, voters int
	for at := range m.players {
		if side>>at&1 == 1 {
			continue
		}
		outside++
		// A vote to idle one that has just been silent may be decided, and not yet known.
		if until := m.places[at].disturbedUntil; until == 0 || m.run.Now() >= until+longestFreeze {
			voters++
		}
	}
	outvoted := voters < m.players-outside || m.whole() != nil
	for at := range m.places {
		if side>>at&1 == 1 || outvoted {
			m.outage(at, d)
		}
	}
	// A relay forgets a room that has been silent for long.
	m.arbiterLost = m.arbiterLost || outside == 0
}

// passes is the match's filter.
func (m *matchRun[S, I]) passes(from, to *sim.Peer, datagram []byte) bool {
	return m.drops == nil || !m.drops(m.placeOf(from), m.placeOf(to), datagram)
}

func (m *matchRun[S, I]) placeOf(p *sim.Peer) int {
	if p == nil {
		return theRelay
	}
	return m.machines[p]
}

func (m *matchRun[S, I]) setLink(link string) {
	spec := netsim.MustParse(link)
	m.link = link
	m.linkAt = m.run.Now()
	m.lossy = spec.At(0).Loss > 0
	m.match.SetNet(spec)
}

// watchStream counts it as an outage when loss alone has stalled a node's WebSocket for seconds.
func (m *matchRun[S, I]) watchStream(n *node[S, I]) {
	if m.lossy {
		m.lossyAt = m.run.Now()
	}
	dials := n.machine.Dials()
	if n.streaming && dials > n.dials && m.lossy {
		m.run.inject("stalled stream", "node", n.name)
		m.cut(n.place, timeout)
	}
	_, transport := n.machine.Relay()
	n.dials = dials
	n.streaming = transport == "websocket"
}

func (m *matchRun[S, I]) heal() {
	m.drops = nil
	m.lossy = true
	m.match.SetNet(goodLink)
	for _, n := range m.nodes {
		if n != nil {
			n.machine.BlockUDP(false)
		}
	}
}
