package sim

import (
	"cmp"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/internal/route"
	"github.com/tickwire/tickwire/internal/route/frame"
	"github.com/tickwire/tickwire/internal/route/hub"
	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/netsim"
)

// MatchConfig describes the network of a match between peers.
type MatchConfig struct {
	// Net is the link between each pair of peers, the world's by default. Peers
	// behind one router have a perfect one.
	Net netsim.Spec
	// RelayNet is the link between each peer and each relay, Net by default. A
	// relayed packet crosses two of them.
	RelayNet netsim.Spec
	// Relays is how many relays there are, one by default.
	Relays int
	// NoRelay has the others dial the first peer instead.
	NoRelay bool
	// Timeout is the silence after which a peer is gone, 5 s by default.
	Timeout time.Duration
	// Filter sees each encrypted datagram as it is sent, and drops it by returning
	// false. A nil peer is a relay. It may not keep the bytes, or call any method
	// but World.Now.
	Filter func(from, to *Peer, datagram []byte) bool
}

// Match is the machines that share one join code, their routers and their relays.
type Match struct {
	world      *World
	cfg        MatchConfig
	code       invite.Code
	peers      []*Peer
	listener   *Peer // the one that others dial, if any do
	relays     []*relay
	routers    []*Router
	links      map[linkKey]*peerLink
	streams    map[uint64]*stream // by their number at the relays
	lastStream uint64
	// specStart is when cfg.Net was last set.
	specStart time.Duration
	lastHost  uint32
}

// NewMatch returns a match with no peers yet.
func (w *World) NewMatch(cfg MatchConfig) *Match {
	if cfg.Net.IsZero() {
		cfg.Net = w.cfg.Net
	}
	m := &Match{world: w, cfg: cfg, links: map[linkKey]*peerLink{}, streams: map[uint64]*stream{}}
	m.code, _ = invite.NewCodeFrom(w.entropy) // which never fails
	for i := 0; i < cmp.Or(cfg.Relays, 1) && !cfg.NoRelay; i++ {
		m.relays = append(m.relays, &relay{match: m, index: i, addr: m.newAddr(publicNet)})
	}
	m.RestartRelays()
	return m
}

// Peers lists every peer that has joined, in order, including the dead.
func (m *Match) Peers() []*Peer { return m.peers[:len(m.peers):len(m.peers)] }

// StopRelays ends the relays' processes.
func (m *Match) StopRelays() {
	for _, r := range m.relays {
		r.hub = nil
	}
}

// RestartRelays starts the relays afresh, with no memory of any room.
func (m *Match) RestartRelays() {
	for _, r := range m.relays {
		var cfg hub.Config
		_, _ = m.world.entropy.Read(cfg.Seed[:])
		r.hub = hub.New(cfg, r.transmit)
	}
}

const (
	peerPort              = 7777
	publicNet, privateNet = 198, 10
)

func (m *Match) newAddr(network byte) netip.AddrPort {
	m.lastHost++
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{network, 18, byte(m.lastHost >> 8), byte(m.lastHost)}), peerPort)
}

// RouterConfig describes a home router.
type RouterConfig struct {
	Kind netsim.NATKind
	// Hairpin lets peers inside reach each other through the public address.
	Hairpin bool
	// Isolate keeps peers inside from reaching each other, as guest Wi-Fi does.
	Isolate bool
	// Expiry is how long an unused mapping lasts, 30 s by default.
	Expiry time.Duration
}

// Router is a NAT that peers can sit behind.
type Router struct {
	nat     *netsim.NAT
	isolate bool
	owners  map[uint16]*Peer // by public port
}

// NewRouter returns a router for PeerConfig.
func (m *Match) NewRouter(cfg RouterConfig) *Router {
	r := &Router{isolate: cfg.Isolate, owners: map[uint16]*Peer{}, nat: netsim.NewNAT(netsim.NATConfig{
		Kind: cfg.Kind, Public: m.newAddr(publicNet).Addr(), Hairpin: cfg.Hairpin, Expiry: cfg.Expiry,
		Seed: m.world.chance.Uint64(),
	})}
	m.routers = append(m.routers, r)
	return r
}

// Reboot forgets every mapping, so that the peers inside get new public ports.
func (r *Router) Reboot() { r.nat.Reboot() }

func (m *Match) dials(p *Peer) bool { return p != m.listener && (m.cfg.NoRelay || p.cfg.ByAddress) }

// endpoints lists where a peer looks for the match.
func (m *Match) endpoints(p *Peer) (all [][]route.Addr) {
	if m.dials(p) {
		listener := m.listener
		addr := listener.addr
		if router := listener.cfg.Router; router != nil && router != p.cfg.Router {
			addr = netip.AddrPortFrom(router.nat.Public(), peerPort)
		}
		return [][]route.Addr{{{IP: addr}}}
	}
	for _, r := range m.relays {
		ways := []route.Addr{{IP: r.addr}, {Conn: uint64(2*r.index + 1)}}
		if p.cfg.Browser {
			ways = ways[1:]
		}
		all = append(all, ways)
	}
	return all
}

type relay struct {
	match *Match
	index int
	addr  netip.AddrPort
	hub   *hub.Hub // nil while stopped
}

func (r *relay) receive(h hop, datagram []byte) {
	if r.hub == nil {
		return
	}
	from := frame.Addr{IP: h.source}
	if h.stream != nil {
		from.Conn = h.stream.conn
	}
	r.hub.Advance(r.match.world.Now())
	r.hub.Receive(r.match.world.Now(), from, datagram)
}

func (r *relay) transmit(to frame.Addr, datagram []byte) {
	h := hop{relay: r, source: r.addr, target: to.IP}
	if to.Conn == 0 {
		h.to = r.match.owner(to.IP)
	} else if h.stream = r.match.streams[to.Conn]; h.stream != nil {
		h.to = h.stream.peer
	}
	if h.to != nil {
		r.match.carry(h, datagram)
	}
}
