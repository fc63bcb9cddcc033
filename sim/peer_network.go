package sim

import (
	"cmp"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/internal/route"
	"github.com/tickwire/tickwire/netsim"
)

// hop labels a datagram between two peers, or between a peer and a relay.
type hop struct {
	from, to       *Peer // one is nil when relay is set
	relay          *relay
	source, target netip.AddrPort // as seen between the routers
	lan            bool
	stream         *stream       // nil for a datagram
	opening        bool          // a stream's handshake
	sent           time.Duration // into a stream
}

// linkKey names a pair of peers, earlier first, or a peer and a relay.
type linkKey struct {
	a, b  *Peer
	relay *relay
}

// peerLink has a pipe away from its key's first peer, and one towards it.
type peerLink struct {
	pipes   [2]*pipe[hop]
	spec    netsim.Spec
	since   time.Duration // when spec was set
	streams [2]*stream    // a peer's WebSockets to a relay, which have pipes of their own
}

func pairKey(a, b *Peer) linkKey {
	if b.index < a.index {
		a, b = b, a
	}
	return linkKey{a: a, b: b}
}

func (m *Match) specFor(key linkKey) netsim.Spec {
	switch {
	case key.relay != nil && !m.cfg.RelayNet.IsZero():
		return m.cfg.RelayNet
	case key.relay == nil && key.a.cfg.Router != nil && key.a.cfg.Router == key.b.cfg.Router:
		return netsim.Spec{}
	}
	return m.cfg.Net
}

func (m *Match) link(key linkKey) *peerLink {
	l := m.links[key]
	if l == nil {
		l = &peerLink{spec: m.specFor(key), since: m.specStart}
		l.pipes = m.newPipes(l, netsim.Config{Seed: key.seed()})
		m.links[key] = l
	}
	return l
}

// seed depends on who is linked, and not on who sent first.
func (key linkKey) seed() uint64 {
	if key.relay == nil {
		return key.a.seed + key.b.seed
	}
	return key.a.seed + uint64(key.relay.index)
}

func (m *Match) newPipes(l *peerLink, cfg netsim.Config) [2]*pipe[hop] {
	cfg.Start = l.since
	up, down := netsim.NewPair(l.spec, cfg)
	return [2]*pipe[hop]{newPipe(&m.world.clock, up, m.arrive), newPipe(&m.world.clock, down, m.arrive)}
}

func (l *peerLink) set(now time.Duration, spec netsim.Spec) {
	l.spec, l.since = spec, now
	pipes := l.pipes[:]
	for _, s := range l.streams {
		if s != nil {
			pipes = append(pipes, s.pipes[:]...)
		}
	}
	for _, pipe := range pipes {
		pipe.link.SetSpec(now, spec)
		pipe.arm()
	}
}

// SetNet replaces MatchConfig.Net, and resets every link to what the config then
// says. The times of specs count from now.
func (m *Match) SetNet(spec netsim.Spec) {
	m.cfg.Net, m.specStart = spec, m.world.Now()
	for key, l := range m.links {
		l.set(m.specStart, m.specFor(key))
	}
}

// SetLink changes the link between two peers. With "loss=100%" it cuts their direct
// path, and leaves them the relay.
func (m *Match) SetLink(a, b *Peer, spec netsim.Spec) {
	m.link(pairKey(a, b)).set(m.world.Now(), spec)
}

// SetRelayLink changes the link between a peer and a relay, counted from 0.
func (m *Match) SetRelayLink(p *Peer, relay int, spec netsim.Spec) {
	m.link(linkKey{a: p, relay: m.relays[relay]}).set(m.world.Now(), spec)
}

// owner returns the peer at a public address.
func (m *Match) owner(addr netip.AddrPort) *Peer {
	for _, r := range m.routers {
		if r.nat.Public() == addr.Addr() {
			return r.owners[addr.Port()]
		}
	}
	return m.resident(nil, addr)
}

// resident returns the peer behind a router, or behind none, that has an address.
func (m *Match) resident(router *Router, addr netip.AddrPort) *Peer {
	for _, p := range m.peers {
		if p.cfg.Router == router && p.addr == addr {
			return p
		}
	}
	return nil
}

// wiring is a peer's member.Network.
type wiring struct{ *Peer }

func (p wiring) Wake() {
	if !p.dead {
		w := p.match.world
		w.clock.hasten(&p.netTimer, p.throttled(w.Now()))
	}
}

func (p wiring) Transmit(to route.Addr, datagram []byte) {
	if p.dead {
		return
	}
	m, router := p.match, p.cfg.Router
	p.traffic.Up.add(datagram)
	h := hop{from: p.Peer, source: p.addr, target: to.IP}
	switch {
	case to.Conn != 0:
		p.streamTo(to).write(datagram)
		return
	case p.blocked:
		return
	case to.IP.Addr().IsPrivate():
		if h.to, h.lan = m.resident(router, to.IP), true; h.to == nil || router == nil || router.isolate {
			return
		}
	default:
		if router != nil {
			var ok bool
			if h.source, ok = router.nat.Outbound(m.world.Now(), p.addr, to.IP); !ok {
				return
			}
			router.owners[h.source.Port()] = p.Peer
		}
		for _, r := range m.relays {
			if r.addr == to.IP {
				h.relay = r
			}
		}
		if h.to = m.owner(to.IP); h.to == nil && h.relay == nil {
			return
		}
	}
	m.carry(h, datagram)
}

func (f *Flow) add(datagram []byte) {
	f.Packets++
	f.Bytes += uint64(len(datagram))
	f.Largest = max(f.Largest, len(datagram))
}

func (m *Match) carry(h hop, datagram []byte) {
	if m.cfg.Filter != nil && !m.cfg.Filter(h.from, h.to, datagram) {
		return
	}
	key := linkKey{a: cmp.Or(h.from, h.to), relay: h.relay}
	if h.relay == nil {
		key = pairKey(h.from, h.to)
	}
	direction := netsim.Down
	if h.from == key.a {
		direction = netsim.Up
	}
	if h.stream != nil {
		h.sent = m.world.Now()
		h.stream.pipes[direction].send(h, datagram)
	} else {
		m.link(key).pipes[direction].send(h, datagram)
	}
}

func (m *Match) arrive(h hop, datagram []byte) {
	if h.stream != nil && !h.stream.carries(h) {
		return
	}
	p := h.to
	if p == nil {
		h.relay.receive(h, datagram)
		return
	}
	from, open := route.Addr{IP: h.source}, true
	if h.stream != nil {
		from = h.stream.to
	} else if router := p.cfg.Router; router != nil && !h.lan {
		h.target, open = router.nat.Inbound(m.world.Now(), h.source, h.target)
	}
	if open && h.target == p.addr && (h.stream != nil || !p.blocked) && !p.dead && m.world.Now() >= p.suspendedUntil {
		p.traffic.Down.add(datagram)
		p.member.Receive(from, datagram)
	}
}
