package sim

import (
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/internal/route"
	"github.com/tickwire/tickwire/netsim"
)

// stream is a peer's WebSocket to a relay. It is dialled when the peer first writes to it.
type stream struct {
	peer  *Peer
	relay *relay
	to    route.Addr     // as the peer knows it
	conn  uint64         // as the relay does
	addr  netip.AddrPort // the peer's as it dialled; from any other, the stream is dead
	pipes [2]*pipe[hop]

	opening int           // the round trips still to make
	since   time.Duration // when it was dialled, and then when it opened
	used    time.Duration
	waiting []byte // the newest datagram, while it opens
}

// These are package host/peer's.
const streamDialTimeout, streamIdle = 10 * time.Second, 5 * time.Second

// place returns where the stream for an address is kept, and the link that it runs on.
func (p *Peer) place(to route.Addr) (**stream, linkKey) {
	key := linkKey{a: p, relay: p.match.relays[(to.Conn-1)/2]}
	return &p.match.link(key).streams[(to.Conn-1)%2], key
}

func (p *Peer) streamTo(to route.Addr) *stream {
	m, now := p.match, p.match.world.Now()
	place, key := p.place(to)
	s := *place
	if s != nil && now-s.used >= streamIdle {
		s.close()
	}
	if s == nil || m.streams[s.conn] == nil {
		m.lastStream++
		s = &stream{peer: p, relay: key.relay, to: to, conn: m.lastStream, addr: p.addr, opening: streamRoundTrips, since: now}
		s.pipes = m.newPipes(m.link(key), netsim.Config{Seed: key.seed() + s.conn<<8, Stream: true})
		*place, m.streams[s.conn] = s, s
		p.dials++
		s.shake(netsim.Up)
	}
	s.used = now
	return s
}

func (p wiring) Redial(to route.Addr) {
	if place, _ := p.place(to); *place != nil {
		s := *place
		if age := p.match.world.Now() - s.since; age >= streamDialTimeout || s.opening == 0 && age >= route.StreamPatience {
			s.close()
		}
	}
}

// Dials counts the WebSockets that the peer has opened to relays, or tried to. It dials
// another when its relay has not answered for 2 s.
func (p *Peer) Dials() int { return p.dials }

// StreamDelay is the longest that a message has taken on the peer's WebSockets, either way, since
// it joined or since ResetTraffic. A lost segment holds up all that follow it.
func (p *Peer) StreamDelay() time.Duration { return p.streamDelay }

func (s *stream) close() { delete(s.peer.match.streams, s.conn) }

func (s *stream) write(datagram []byte) {
	if s.opening > 0 {
		s.waiting = append(s.waiting[:0], datagram...)
	} else if s.addr == s.peer.addr {
		s.peer.match.carry(hop{from: s.peer, relay: s.relay, source: s.addr, stream: s}, datagram)
	}
}

func (s *stream) shake(direction netsim.Direction) {
	h := hop{stream: s, opening: true}
	if direction == netsim.Down {
		h.to = s.peer
	}
	s.pipes[direction].send(h, nil)
}

// carries reports whether what has arrived is a datagram on an open stream. It answers a
// handshake itself.
func (s *stream) carries(h hop) bool {
	m := s.peer.match
	switch {
	case m.streams[s.conn] == nil:
	case !h.opening:
		s.peer.streamDelay = max(s.peer.streamDelay, m.world.Now()-h.sent)
		return true
	case h.to == nil:
		s.shake(netsim.Down)
	case s.opening > 1:
		s.opening--
		s.shake(netsim.Up)
	default:
		s.opening, s.since = 0, m.world.Now()
		s.write(s.waiting)
	}
	return false
}
