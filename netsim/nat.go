package netsim

import (
	"cmp"
	"math/rand/v2"
	"net/netip"
	"time"
)

// NATKind says how a NAT picks public ports and whom it lets in.
type NATKind uint8

// The kinds of NAT, from the most open to the least.
const (
	// FullCone gives a private socket one public port, open to anyone.
	FullCone NATKind = iota
	// Restricted opens that port only to hosts that the socket has sent to.
	Restricted
	// PortRestricted opens it only to the host and port that it has sent to.
	PortRestricted
	// Symmetric gives the socket a new, random port for each destination.
	Symmetric
)

// String names the kind.
func (k NATKind) String() string {
	return [...]string{"full-cone", "restricted", "port-restricted", "symmetric", "unknown"}[min(k, Symmetric+1)]
}

const (
	defaultExpiry = 30 * time.Second
	maxFlows      = 16384
	firstPort     = 1024
)

// NATConfig describes a home router.
type NATConfig struct {
	Kind   NATKind
	Public netip.Addr
	// Hairpin lets hosts inside reach each other through the public address.
	Hairpin bool
	// Expiry is how long a mapping lasts with nothing sent out on it, 30 s by default.
	Expiry time.Duration
	// Seed picks the public ports.
	Seed uint64
}

// NAT translates addresses as a router does. It carries no packets: ask it where
// each one goes. It tracks up to 16,384 flows, and refuses more until some expire.
type NAT struct {
	cfg      NATConfig
	random   *rand.Rand
	byInside map[flow]*mapping // far is zero unless the NAT is symmetric
	byPort   map[uint16]*mapping
	permits  map[permit]time.Duration // until when
	sweepAt  time.Duration
	dropped  uint64
}

type flow struct{ inside, far netip.AddrPort }

type mapping struct {
	flow
	port  uint16
	until time.Duration
}

type permit struct {
	mapping *mapping
	far     netip.AddrPort
}

// NewNAT returns a NAT with no mappings.
func NewNAT(cfg NATConfig) *NAT {
	cfg.Expiry = cmp.Or(cfg.Expiry, defaultExpiry)
	return &NAT{
		cfg:      cfg,
		random:   rand.New(rand.NewPCG(cfg.Seed, 0)),
		byInside: map[flow]*mapping{},
		byPort:   map[uint16]*mapping{},
		permits:  map[permit]time.Duration{},
	}
}

// Public is the NAT's address on the outside.
func (n *NAT) Public() netip.Addr { return n.cfg.Public }

// Dropped counts the packets that the NAT has refused.
func (n *NAT) Dropped() uint64 { return n.dropped }

// Reboot forgets every mapping.
func (n *NAT) Reboot() {
	clear(n.byInside)
	clear(n.byPort)
	clear(n.permits)
}

// Outbound passes a packet from a private socket, and returns the source address
// that the far end sees. A packet for the NAT's own public address is refused
// unless it hairpins; if it does, pass it on to Inbound as any other.
func (n *NAT) Outbound(now time.Duration, from, to netip.AddrPort) (source netip.AddrPort, ok bool) {
	if to.Addr() == n.cfg.Public && !n.cfg.Hairpin {
		return n.refuse()
	}
	n.sweep(now)
	key := flow{inside: from}
	if n.cfg.Kind == Symmetric {
		key.far = to
	}
	m := n.byInside[key]
	if m != nil && m.until <= now {
		n.unmap(m)
		m = nil
	}
	if _, known := n.permits[n.permit(m, to)]; !known && len(n.permits) >= maxFlows {
		return n.refuse()
	}
	if m == nil {
		m = &mapping{flow: key}
		for m.port == 0 || n.byPort[m.port] != nil {
			m.port = uint16(firstPort + n.random.IntN(1<<16-firstPort))
		}
		n.byInside[key], n.byPort[m.port] = m, m
	}
	m.until = now + n.cfg.Expiry
	n.permits[n.permit(m, to)] = m.until
	return netip.AddrPortFrom(n.cfg.Public, m.port), true
}

// Inbound passes a packet sent to the public address, and returns the private
// socket that gets it. It does not keep a mapping alive.
func (n *NAT) Inbound(now time.Duration, from, to netip.AddrPort) (inside netip.AddrPort, ok bool) {
	m := n.byPort[to.Port()]
	if until, open := n.permits[n.permit(m, from)]; !open || until <= now || to.Addr() != n.cfg.Public {
		return n.refuse()
	}
	return m.inside, true
}

func (n *NAT) refuse() (netip.AddrPort, bool) {
	n.dropped++
	return netip.AddrPort{}, false
}

// permit keeps as much of the far address as this kind of NAT filters on.
func (n *NAT) permit(m *mapping, far netip.AddrPort) permit {
	switch n.cfg.Kind {
	case FullCone:
		far = netip.AddrPort{}
	case Restricted:
		far = netip.AddrPortFrom(far.Addr(), 0)
	}
	return permit{m, far}
}

func (n *NAT) unmap(m *mapping) {
	delete(n.byInside, m.flow)
	delete(n.byPort, m.port)
}

// sweep frees what has expired. Lookups check the time themselves.
func (n *NAT) sweep(now time.Duration) {
	if now < n.sweepAt {
		return
	}
	n.sweepAt = now + time.Second
	for p, until := range n.permits {
		if until <= now {
			delete(n.permits, p)
		}
	}
	for _, m := range n.byPort {
		if m.until <= now {
			n.unmap(m)
		}
	}
}
