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
	conn  uint64
	addr  netip.AddrPort // the peer's as it dialled; from any other, the stream is dead
	pipes [2]*pipe[hop]

	opening int           // the round trips still to make
	since   time.Duration // when it was dialled, and then when it opened
	waiting []byte        // the newest datagram, while it opens
}

// streamDialTimeout is package host/peer's.
const streamDialTimeout = 10 * time.Second

func (p *Peer) streamTo(r *relay) *stream {
	m, key := p.match, linkKey{a: p, relay: r}
	l := m.link(key)
	if l.stream == nil {
		m.lastStream++
		s := &stream{peer: p, relay: r, conn: m.lastStream, addr: p.addr, opening: streamRoundTrips, since: m.world.Now()}
		s.pipes = m.newPipes(l, netsim.Config{Seed: key.seed() + s.conn<<8, Stream: true})
		l.stream, m.streams[s.conn] = s, s
		s.shake(netsim.Up)
	}
	return l.stream
}

func (p wiring) Redial(to route.Addr) {
	m := p.match
	l := m.link(linkKey{a: p.Peer, relay: m.relays[to.Conn-1]})
	if l.stream == nil {
		return
	}
	if age := m.world.Now() - l.stream.since; age >= streamDialTimeout || l.stream.opening == 0 && age >= route.StreamPatience {
		delete(m.streams, l.stream.conn)
		l.stream = nil
	}
}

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
