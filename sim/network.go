package sim

import (
	"errors"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/tickwire/tickwire/internal/session"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/token"
)

// Path is a set of ways to reach the server. A client tries them in this order.
type Path uint8

// The paths.
const (
	// UDP6 and UDP4 are datagrams over IPv6 and IPv4.
	UDP6 Path = 1 << iota
	UDP4
	// WebSocket is a stream: it takes two round trips to open, and a lost packet
	// holds up those behind it.
	WebSocket
	// UDP is both kinds of datagram.
	UDP = UDP6 | UDP4
)

// advertised returns a server's endpoint for each bit of a Path. Each new address has the next port.
func advertised(site int) []token.Endpoint {
	port, host := strconv.Itoa(7777+site), "game.example"
	if site > 0 {
		host += ":" + port
	}
	return []token.Endpoint{
		{Transport: token.UDP, Address: "[2001:db8::1]:" + port},
		{Transport: token.UDP, Address: "192.0.2.1:" + port},
		{Transport: token.WebSocket, Address: "wss://" + host + "/play"},
	}
}

// locate finds an endpoint among those of every address.
func (w *World) locate(e token.Endpoint) (site int, kind Path, ok bool) {
	for site := range slices.Backward(w.sites) {
		for i, own := range advertised(site) {
			if own.Transport == e.Transport && own.Address == e.Address {
				return site, 1 << i, true
			}
		}
	}
	return 0, 0, false
}

const streamRoundTrips = 2

var (
	errUnroutable   = errors.New("network is unreachable")
	errStreamClosed = errors.New("the stream was closed")
)

// network is a client's side of the internet. All its datagram sockets share one
// link, and each stream has its own.
type network struct {
	host      uint32
	spec      netsim.Spec
	specStart time.Duration
	seed      uint64
	blocked   Path
	datagrams duplex
	sockets   []*path
	flows     [2]Flow
}

// duplex holds a pipe for each netsim.Direction.
type duplex [2]*pipe[envelope]

// path is one socket of a client's.
type path struct {
	client *Client
	id     session.PathID
	site   int
	kind   Path
	pipes  duplex
	// remote is how the server sees it now. Packets for former still get through.
	remote         session.Remote
	former         netip.AddrPort
	opening        int // round trips left before a stream is ready
	closed, broken bool
}

// signal tells a stream's own packets from the data that it carries.
type signal uint8

const (
	data signal = iota
	opening
	closing
)

type envelope struct {
	path   *path
	addr   netip.AddrPort // the client's
	signal signal
}

func (c *Client) startNetwork() {
	c.world.lastHost++
	c.host, c.spec, c.seed, c.blocked = c.world.lastHost, c.cfg.Net, c.world.chance.Uint64(), c.cfg.Blocked
	c.datagrams = c.newDuplex(netsim.Config{Seed: c.seed})
}

func (c *Client) newDuplex(cfg netsim.Config) duplex {
	cfg.Start = c.specStart
	up, down := netsim.NewPair(c.spec, cfg)
	return duplex{newPipe(&c.world.clock, up, c.reachServer), newPipe(&c.world.clock, down, c.reachClient)}
}

// newAddr returns the client's current IP address, with a port that it has not
// used lately.
func (c *Client) newAddr(kind Path) netip.AddrPort {
	c.world.lastPath++
	a, b, d := byte(c.host>>16), byte(c.host>>8), byte(c.host)
	ip := netip.AddrFrom4([4]byte{10, a, b, d})
	if kind == UDP6 {
		ip = netip.AddrFrom16([16]byte{0xfd, 0, 0, 0, 0, a, b, d, 15: 1})
	}
	return netip.AddrPortFrom(ip, uint16(1024+c.world.lastPath%64000))
}

// SetNet changes the client's network. The spec's times count from now.
func (c *Client) SetNet(spec netsim.Spec) {
	c.spec, c.specStart = spec, c.world.Now()
	links := []duplex{c.datagrams}
	for _, p := range c.sockets {
		if p.kind == WebSocket {
			links = append(links, p.pipes)
		}
	}
	for _, pipes := range links {
		for _, pipe := range pipes {
			pipe.link.SetSpec(c.specStart, spec)
			pipe.arm()
		}
	}
}

// Block makes packets vanish on these paths and no others. A stream that loses
// one this way never recovers.
func (c *Client) Block(paths Path) { c.blocked = paths }

// ChangeAddress gives the client a new IP address and ports, as when a phone
// leaves Wi-Fi. Nothing tells it so. Packets for the old address are lost, and its
// streams fall silent.
func (c *Client) ChangeAddress() {
	c.world.lastHost++
	c.host = c.world.lastHost
	for _, p := range c.sockets {
		p.remote.Addr, p.former = c.newAddr(p.kind), netip.AddrPort{}
		p.broken = p.kind == WebSocket
	}
}

// Rebind gives the client's UDP sockets new ports, as a NAT may. Packets for the
// old ports still arrive, so only the server notices silence.
func (c *Client) Rebind() {
	for _, p := range c.sockets {
		if p.kind != WebSocket {
			p.remote.Addr, p.former = c.newAddr(p.kind), p.remote.Addr
		}
	}
}

// Inject delivers bytes at once as if they had crossed the client's oldest open
// socket, as a forger on the path could. It reports false if there is none.
func (c *Client) Inject(direction netsim.Direction, datagram []byte) bool {
	if len(c.sockets) == 0 {
		return false
	}
	p := c.sockets[0]
	p.pipes[direction].deliver(envelope{path: p, addr: p.remote.Addr}, slices.Clone(datagram))
	return true
}

func (p *path) send(direction netsim.Direction, addr netip.AddrPort, packet []byte) {
	c := p.client
	c.flows[direction].count(packet)
	if c.cfg.Filter == nil || c.cfg.Filter(Datagram{direction, p.kind, addr, packet}) {
		p.carry(direction, envelope{p, addr, data}, packet)
	}
}

func (p *path) signal(direction netsim.Direction, s signal) {
	p.carry(direction, envelope{p, p.remote.Addr, s}, nil)
}

func (p *path) carry(direction netsim.Direction, e envelope, packet []byte) {
	if p.client.blocked&p.kind != 0 {
		p.broken = p.kind == WebSocket
	} else if !p.broken {
		p.pipes[direction].send(e, packet)
	}
}

func (c *Client) reachServer(e envelope, packet []byte) {
	from := e.path.remote
	from.Addr = e.addr
	gate := c.world.sites[e.path.site].gate
	switch e.signal {
	case data:
		gate.Receive(c.world.Now(), from, packet)
	case opening:
		e.path.signal(netsim.Down, opening)
	case closing:
		gate.Hangup(from)
	}
}

func (c *Client) reachClient(e envelope, packet []byte) {
	p := e.path
	switch {
	case p.closed || e.addr != p.remote.Addr && e.addr != p.former:
	case e.signal == closing:
		c.whenAwake(func() { c.dialer.Failed(p.id, errStreamClosed) })
	case e.signal == opening:
		if p.opening--; p.opening > 0 {
			p.signal(netsim.Up, opening)
		} else {
			c.whenAwake(func() { c.dialer.Ready(p.id) })
		}
	case c.world.Now() >= c.suspendedUntil:
		c.dialer.Receive(c.Now(), p.id, packet)
	}
}

// whenAwake also keeps f from running under the dialer's lock.
func (c *Client) whenAwake(f func()) { c.world.At(c.suspendedUntil, f) }

// socket is a session.Socket of the server's.
type socket struct {
	world     *World
	transport string
}

func (s *socket) Transport() string { return s.transport }

func (s *socket) WriteTo(packet []byte, to session.Remote) {
	if p := s.world.paths[to.Peer]; p != nil {
		p.send(netsim.Down, to.Addr, packet)
	}
}

func (s *socket) Hangup(to session.Remote) {
	if p := s.world.paths[to.Peer]; p != nil && p.kind == WebSocket {
		p.signal(netsim.Down, closing)
	}
}

// dialling is a client's session.Network.
type dialling struct{ *Client }

func (c dialling) Fetch() {
	c.whenAwake(func() {
		if c.cfg.Grant != nil {
			c.dialer.Granted(c.cfg.Grant())
			return
		}
		claims := token.Claims{Player: c.cfg.Player, Room: c.cfg.Room, Roles: c.cfg.Roles, Data: c.cfg.Data}
		c.dialer.Granted(c.world.Grant(claims, c.cfg.Paths))
	})
}

func (c dialling) Dial(id session.PathID, e token.Endpoint) bool {
	w := c.world
	site, kind, ok := w.locate(e)
	// A server that the room has moved to lists every path.
	if !ok || site > 0 && c.cfg.Resume == nil && c.cfg.Paths&kind == 0 {
		return false
	}
	p := &path{client: c.Client, id: id, site: site, kind: kind, pipes: c.datagrams}
	p.remote = session.Remote{Socket: &w.udp, Addr: c.newAddr(p.kind)}
	p.remote.Peer = w.lastPath
	w.paths[p.remote.Peer], c.sockets = p, append(c.sockets, p)
	switch {
	case c.cfg.Unroutable&p.kind != 0:
		p.broken = true
		c.whenAwake(func() { c.dialer.Failed(id, errUnroutable) })
	case p.kind == WebSocket:
		p.remote.Socket, p.opening = &w.stream, streamRoundTrips
		p.pipes = c.newDuplex(netsim.Config{Seed: c.seed + uint64(id), Stream: true})
		p.signal(netsim.Up, opening)
	default:
		c.whenAwake(func() { c.dialer.Ready(id) })
	}
	return true
}

func (c dialling) find(id session.PathID) int {
	return slices.IndexFunc(c.sockets, func(p *path) bool { return p.id == id })
}

func (c dialling) Write(id session.PathID, packet []byte) {
	if p := c.sockets[c.find(id)]; !c.dead {
		p.send(netsim.Up, p.remote.Addr, packet)
	}
}

func (c dialling) Hangup(id session.PathID) {
	i := c.find(id)
	p := c.sockets[i]
	// The system closes the streams of a dead process too.
	if p.kind == WebSocket {
		p.signal(netsim.Up, closing)
	}
	p.closed, c.sockets = true, slices.Delete(c.sockets, i, i+1)
	delete(c.world.paths, p.remote.Peer)
}
