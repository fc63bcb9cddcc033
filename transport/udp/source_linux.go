package udp

import (
	"net/netip"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tickwire/tickwire/transport"
)

const (
	// maxSources is how many far ends are remembered at least. Each datagram renews its own.
	maxSources = 1 << 16
	// sourceHold is how long a far end keeps its source against datagrams to another address,
	// which anybody could forge.
	sourceHold = 2 * time.Second
)

// sources remembers which of the machine's addresses each far end wrote to. Left to itself, a
// socket on all of them replies from the one that routing picks, and a NAT drops that.
type sources struct {
	mu            sync.RWMutex
	recent, older map[transport.Addr]source
}

type source struct {
	local netip.Addr
	heard time.Time
}

func (m *mmsgConn) keepSources() {
	level, option := unix.IPPROTO_IP, unix.IP_PKTINFO
	if m.ipv6 {
		level, option = unix.IPPROTO_IPV6, unix.IPV6_RECVPKTINFO // which covers IPv4 too
	}
	// Nothing here fails on a socket that is open.
	_ = m.raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), level, option, 1) })
	m.sources = &sources{recent: map[transport.Addr]source{}}
}

func (s *sources) of(far transport.Addr) source {
	if known, ok := s.recent[far]; ok {
		return known
	}
	return s.older[far]
}

// learn notes where the datagrams that a call has read were sent to.
func (s *sources) learn(c *call, batch []transport.Datagram) {
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, d := range batch {
		s.note(d.Addr, c.destination(i), now)
	}
}

func (s *sources) note(far transport.Addr, local netip.Addr, now time.Time) {
	if known := s.of(far); known.local != local && now.Sub(known.heard) < sourceHold {
		return
	}
	if len(s.recent) >= maxSources {
		s.recent, s.older = map[transport.Addr]source{}, s.recent
	}
	s.recent[far] = source{local, now}
}

// apply gives a source to each datagram that a call is about to send.
func (s *sources) apply(c *call, batch []transport.Datagram) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for i, d := range batch {
		if local := s.of(d.Addr).local; local.IsValid() {
			c.sendFrom(i, local)
		}
	}
}

// destination is in the socket's own family.
func (c *call) destination(i int) netip.Addr {
	if info := controlOf[unix.Inet6Pktinfo](c, i, unix.IPPROTO_IPV6, unix.IPV6_PKTINFO); info != nil {
		return netip.AddrFrom16(info.Addr)
	}
	if info := controlOf[unix.Inet4Pktinfo](c, i, unix.IPPROTO_IP, unix.IP_PKTINFO); info != nil {
		return netip.AddrFrom4(info.Spec_dst)
	}
	return netip.Addr{}
}

// sendFrom names no interface, so routing still picks the way out.
func (c *call) sendFrom(i int, local netip.Addr) {
	if local.Is4() {
		setControl(c, i, unix.IPPROTO_IP, unix.IP_PKTINFO, unix.Inet4Pktinfo{Spec_dst: local.As4()})
	} else {
		setControl(c, i, unix.IPPROTO_IPV6, unix.IPV6_PKTINFO, unix.Inet6Pktinfo{Addr: local.As16()})
	}
}
