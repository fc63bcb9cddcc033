package route

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/route/hub"
)

// This file lets a star change its centre. Each guest keeps a session with the standbys too, so
// that it has a path to the next host before it needs one.

// The first bytes of the payloads that a star's driver adds to its game's. Aside is for the driver
// itself, and Tagged has a header of the driver's before one of the game's.
const (
	Aside  = controlAside
	Tagged = controlTagged
)

// maxAside leaves room for a header before a payload of the largest size.
const maxAside = drive.MaxPayload + 16

// centre is who a star's node should have sessions with.
type centre struct {
	host     drive.ID
	standbys []drive.ID
	// seeking takes any founder, as a new guest does.
	seeking bool
}

func (c *centre) has(id drive.ID) bool { return id == c.host || slices.Contains(c.standbys, id) }

// SendAside is Send for a payload that starts with Aside or Tagged.
func (n *Node) SendAside(now time.Duration, to drive.ID, payload []byte) {
	n.now = now
	if p := n.byID[to]; p != nil && p.opened() && len(payload) <= maxAside {
		n.send(p, payload)
	}
}

// SetCentre names a star's host, which may be this node, and its standbys, which it keeps.
// If seeking, it meets any other host as well.
func (n *Node) SetCentre(now time.Duration, host drive.ID, standbys []drive.ID, seeking bool) {
	if c := &n.centre; c.host == host && c.seeking == seeking && slices.Equal(c.standbys, standbys) {
		return
	}
	n.now, n.wake, n.helloAt = now, now, now
	n.centre = centre{host, standbys, seeking}
	if hosts := host == n.self; hosts != n.cfg.Founder {
		n.cfg.Founder = hosts
		n.withdrawOffers()
	}
}

// withdrawOffers is for a node whose flags have changed. A newcomer takes only an offer that says it is a host's.
func (n *Node) withdrawOffers() {
	for _, p := range slices.Clone(n.peers) {
		if p.stage == offering {
			n.removePeer(p)
		}
	}
}

// Patience returns how long a session may be silent before it is away, and then before it ends.
func (n *Node) Patience() (timeout, linger time.Duration) { return n.cfg.Timeout, n.cfg.Linger }

// wantsInStar reports whether a star's node should have a session with another.
func (n *Node) wantsInStar(id drive.ID, founder bool) bool {
	switch {
	case n.cfg.Founder:
		return !founder
	case n.centre.has(id):
		return true
	case founder:
		return !n.met || n.centre.seeking
	}
	return n.centre.has(n.self)
}

// lacksCentre reports whether a guest has yet to meet a node that it should.
func (n *Node) lacksCentre() bool {
	unmet := func(id drive.ID) bool {
		p := n.byID[id]
		return id != n.self && (p == nil || !p.confirmed())
	}
	return n.centre.seeking || slices.ContainsFunc(n.centre.standbys, unmet)
}

// followHub moves to the new host's socket, if the old host's stood in for a relay.
func (n *Node) followHub() {
	u, host := &n.up, n.centre.host
	if host == 0 || u.host == 0 || u.host == host || u.current == nil {
		return
	}
	if p := n.byID[host]; p != nil && p.active != nil {
		n.hub, u.current.addr = nil, Addr{IP: p.active.addr}
	} else if host == n.self {
		n.openHub()
		u.current.addr = loopback
	} else {
		return
	}
	u.host, n.cfg.Listen = host, host == n.self
	n.search()
}

func (n *Node) openHub() {
	own := hub.Config{Only: n.cfg.Keys.Room, Host: uint64(n.self), MaxPeers: maxPeers, PeerBytesPerSecond: 16 << 20}
	n.fill(own.Seed[:])
	n.hub, n.wake = hub.New(own, n.fromHub), n.now
}
