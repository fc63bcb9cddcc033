package faults

import (
	"errors"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// home is a player's machine, which guests find through a relay. With Saving, any of them may take its place.
type home struct {
	room       *roomRun
	match      *sim.Match
	host       *sim.Peer
	identities map[string]invite.Identity
	migration  sim.Migration
	// links has each running guest's network.
	links map[*sim.Peer]netsim.Spec
	// sparedUntil is when the others have got over the last fault of the host or of a standby.
	sparedUntil time.Duration
}

// hostLink is the network of a guest that has become the host.
const hostLink = "rtt=4ms"

func newHome(r *roomRun, room sim.Room) *home {
	h := &home{
		room: r, match: r.run.world.NewMatch(sim.MatchConfig{Net: netsim.MustParse("rtt=10ms")}),
		identities: map[string]invite.Identity{}, links: map[*sim.Peer]netsim.Spec{},
	}
	if r.game.Saving {
		h.migration = sim.Migration{Open: h.open, Standbys: pick(r.run.dice, 0, 0, 1, 3)}
	}
	h.host = h.match.CreateRoom(room, sim.PeerConfig{Router: h.drawRouter(), Migration: h.migration})
	return h
}

func (h *home) open() (*tickwire.Room, error) {
	if w := h.room.newRoom(h.room.rooms[0].past, 0); w != nil {
		return w.room, nil
	}
	return nil, errors.New("the game made no room")
}

func (h *home) drawRouter() *sim.Router {
	if dice := h.room.run.dice; dice.oneIn(2) {
		return h.match.NewRouter(sim.RouterConfig{Kind: netsim.NATKind(dice.IntN(4))})
	}
	return nil
}

func (h *home) join(client sim.GameClient, config sim.ClientConfig) (machine, string) {
	identity := h.identities[config.Player]
	for i := 0; i < len(identity) && h.identities[config.Player].IsZero(); i++ {
		identity[i] = byte(h.room.run.dice.Uint32())
	}
	h.identities[config.Player] = identity
	g := guest{home: h, router: h.drawRouter()}
	g.Peer = h.match.JoinRoom(client, sim.PeerConfig{
		Frame: config.Frame, Draw: config.Draw, FrameRate: config.FrameRate, Drift: config.Drift,
		Router: g.router, Browser: config.Paths == sim.WebSocket, Identity: identity, Resume: config.Resume, Migration: h.migration,
	})
	g.SetNet(config.Net)
	return g, g.Player()
}

func (h *home) held() int {
	held := 0
	for _, p := range h.match.Peers() {
		if p != h.host && h.host.Path(p) != "" {
			held++
		}
	}
	return held
}

func (h *home) strike() {
	run := h.room.run
	// The relay breaks ties, so in a room that migrates it counts among the members.
	if run.dice.oneIn(2) && run.Now() >= h.sparedUntil {
		run.inject("relay restart")
		if h.room.game.Saving {
			h.sparedUntil = run.Now() + recovery
		}
		h.match.RestartRelays()
	} else {
		run.inject("host's address change")
		h.host.ChangeAddress()
	}
	for p := range h.room.running {
		p.trouble.cut(run.Now(), 0)
	}
}

type guest struct {
	*sim.Peer
	home   *home
	router *sim.Router
}

// Err leaves out a host's, which says only that its relay is out of reach just now.
func (g guest) Err() error {
	if g.Hosted() != nil {
		return nil
	}
	return g.Peer.Err()
}

func (g guest) route() string {
	_, transport := g.Relay()
	return g.Path(g.home.host) + ", " + transport
}

func (g guest) Block(paths sim.Path) { g.BlockUDP(paths != 0) }

func (g guest) Rebind() {
	if g.router == nil {
		g.ChangeAddress()
	} else {
		g.router.Reboot()
	}
}

// SetNet sets the links to the relay, the host and the other guests, but for one that has a fault of its own.
func (g guest) SetNet(spec netsim.Spec) {
	h := g.home
	h.links[g.Peer] = spec
	h.match.SetRelayLink(g.Peer, 0, spec)
	if g.Peer != h.host {
		h.match.SetLink(g.Peer, h.host, spec)
	}
	for p := range h.room.running {
		switch other := p.machine.(guest).Peer; {
		case other == g.Peer || other == h.host || !h.room.game.Saving:
		case p.spoiltUntil > h.room.run.Now() || g.Peer == h.host:
			h.match.SetLink(g.Peer, other, h.links[other])
		default:
			h.match.SetLink(g.Peer, other, spec)
		}
	}
}

func (h *home) hosts(p *process) bool { return p.machine.(guest).Peer == h.host }

// mayFail keeps to what a room is promised to outlive, which is the loss of one member at a time.
func (h *home) mayFail(p *process) bool {
	g, now := p.machine.(guest), h.room.run.Now()
	if h.hosts(p) || g.Hosted() != nil || g.Standby() && now < h.sparedUntil {
		return false
	}
	if g.Standby() {
		h.sparedUntil = now + timeout
	}
	return true
}

// hasHeir reports whether the room has standbys, of which none has a fault.
func (h *home) hasHeir() (has bool) {
	for _, peer := range h.match.Peers() {
		if !peer.Standby() || peer == h.host {
			continue
		}
		p := h.process(peer)
		if p == nil || h.room.run.Now() < p.trouble.until || p.stay == nil || p.stay.parting != nil {
			return false
		}
		has = true
	}
	return has
}

// process returns a peer's, or nil for the first host, which has no client.
func (h *home) process(peer *sim.Peer) *process {
	for p := range h.room.running {
		if p.machine.(guest).Peer == peer {
			return p
		}
	}
	return nil
}

// migrationTime is ample for a standby to take over.
const migrationTime = 3 * time.Second

func (h *home) interrupt() {
	r, run, host := h.room, h.room.run, h.host
	if !h.hasHeir() || run.Now() < h.sparedUntil || run.Now() < r.stalledUntil {
		return
	}
	p := h.process(host)
	d := run.dice.between(100*time.Millisecond, pick[time.Duration](run.dice, 1, 4, 12)*time.Second)
	switch run.dice.IntN(3) {
	case 0:
		run.inject("host leaves")
		r.begin(lossless)
		host.Close()
	case 1:
		run.inject("host crash")
		r.begin(lossy)
		host.Kill()
	default:
		h.partition(p, d)
		return
	}
	r.outage(migrationTime)
	r.lose()
	r.endWhenRunning(0, nil)
	h.sparedUntil = run.Now() + patience
	if p != nil {
		p.endAfter(patience)
		p.place.refill()
	}
}

// partition cuts the host off from everyone for a while, in which a standby may or may not take over.
func (h *home) partition(p *process, d time.Duration) {
	r, run, host := h.room, h.room.run, h.host
	run.inject("host partition", "for", d)
	r.begin(lossy)
	r.outage(min(d, migrationTime))
	h.sparedUntil = run.Now() + d + recovery
	set := func(spec netsim.Spec, toGuests func(*sim.Peer) netsim.Spec) {
		h.match.SetRelayLink(host, 0, spec)
		for other := range r.running {
			if peer := other.machine.(guest).Peer; peer != host {
				h.match.SetLink(host, peer, toGuests(peer))
			}
		}
	}
	dark := netsim.MustParse("loss=100%")
	set(dark, func(*sim.Peer) netsim.Spec { return dark })
	if p != nil {
		h.links[host], p.spoiltUntil = dark, run.Now()+d
		p.trouble.cut(run.Now(), d)
		p.idleUntil = max(p.idleUntil, run.Now()+d)
	}
	run.world.At(run.Now()+d, func() {
		h.links[host] = netsim.MustParse(hostLink)
		set(h.links[host], func(peer *sim.Peer) netsim.Spec { return h.links[peer] })
	})
	r.endWhenRunning(d+migrationTime, nil)
}

func (h *home) moved() {
	r, run := h.room, h.room.run
	run.Count("migrations")
	h.host = h.match.Host()
	h.sparedUntil = min(h.sparedUntil, run.Now()+migrationTime)
	if p := h.process(h.host); p != nil {
		run.trace("new host", "player", p.name)
		p.link, r.drift = hostLink, p.drift
		p.setLink(hostLink)
	}
}
