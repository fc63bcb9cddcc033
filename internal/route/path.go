package route

import (
	"crypto/subtle"
	"encoding/binary"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/route/frame"
)

const (
	maxLocal  = 8
	maxDirect = maxLocal + 4 // with the observed address, and some that packets came from
	probeSize = 1 + 4
	dareSize  = 8
	// A peer's address lists are taken this far apart at least, as each sets off probes.
	addressesPeriod = 250 * time.Millisecond

	// Probes keep NAT mappings alive too. Those of a path that has never worked slow
	// down with its age, between the two punch periods.
	activeProbe, spareProbe = 250 * time.Millisecond, time.Second
	punchQuick, punchSlow   = 100 * time.Millisecond, 10 * time.Second

	// The active path is in doubt after a silence of four of its usual gaps, or after
	// two probes in a row have gone unanswered.
	leastDoubt = 80 * time.Millisecond
	echoDoubt  = 2*activeProbe + 100*time.Millisecond
	// A path is dead when it is this much later with an echo than its probes are.
	deadAfter = 1250 * time.Millisecond
	// The active path is left for a quicker one only when that has been so this long,
	// which gives the other's rarer probes time to show a delay that both share.
	slowerFor = 4 * spareProbe
)

// path is one way to a peer. It carries the game only once a probe sent along it has
// been echoed, so neither a forged source address nor the peer itself can aim a session
// at a bystander.
type path struct {
	addr   netip.AddrPort
	index  uint8 // names it in probes; zero is the relay
	proven bool
	// dare is a secret that goes to this address alone, in each probe until an echo has it.
	dare    []byte
	rtt     time.Duration
	samples [3]time.Duration
	floor   time.Duration // the least rtt since it was proven
	since   time.Duration // when punching began
	probeAt time.Duration
	probed  time.Duration
	echoed  time.Duration
	heard   time.Duration
	gap     time.Duration // the usual time between packets from it
}

func (d *path) doubtful(now time.Duration) bool {
	return now-d.heard > max(4*d.gap, leastDoubt) || now-d.echoed > echoDoubt
}

func (n *Node) mayGoDirect(p *peer) bool { return !n.cfg.RelayOnly && p.flags&flagRelayOnly == 0 }

func (n *Node) advancePaths(p *peer) {
	period := spareProbe
	if p.active == nil && (!p.relayed.proven || n.now-p.heard > spareProbe || n.now-p.reached > 3*spareProbe/2) {
		period = activeProbe
	}
	if n.every(&p.relayed.probeAt, period) {
		n.probe(p, &p.relayed, via{slot: p.slot})
	}
	for _, d := range p.direct {
		period := n.probePeriod(p, d)
		if d.proven && n.due(d.echoed+period+deadAfter) {
			d.proven, d.since, d.probeAt = false, n.now, n.now
			period = punchQuick
		}
		if n.every(&d.probeAt, period) {
			n.probe(p, d, via{ip: d.addr})
		}
	}
	n.choosePath(p)
}

func (n *Node) probePeriod(p *peer, d *path) time.Duration {
	switch {
	case d == p.active:
		return activeProbe
	case d.proven:
		return spareProbe
	case p.active != nil:
		return min(max(n.now-d.since, punchQuick), punchSlow)
	}
	return min(max((n.now-d.since)/8, punchQuick), punchSlow)
}

func (n *Node) stamp() uint32 { return uint32(n.now / time.Microsecond) }

func (n *Node) probe(p *peer, d *path, to via) {
	d.probed = n.now
	probe := binary.BigEndian.AppendUint32(append(n.message, controlProbe, d.index), n.stamp())
	n.sendControl(p, to, append(probe, d.dare...))
}

func (n *Node) receiveEcho(p *peer, body []byte) {
	last := len(body) - 1
	d := &p.relayed
	if body[0] != 0 {
		i := slices.IndexFunc(p.direct, func(d *path) bool { return d.index == body[0] })
		if i < 0 {
			return
		}
		d = p.direct[i]
	}
	if d.dare != nil && subtle.ConstantTimeCompare(d.dare, body[probeSize:last]) != 1 {
		return
	}
	if d.dare = nil; body[last] != n.version && n.mayGoDirect(p) {
		// Not to where the echo came from, which proves nothing.
		n.sendControl(p, via{ip: d.addr, slot: p.slot}, n.appendAddresses(append(n.message, controlAddresses), p))
	}
	rtt := time.Duration(n.stamp()-binary.BigEndian.Uint32(body[1:])) * time.Microsecond
	if rtt > n.cfg.Timeout {
		return
	}
	p.reached = max(p.reached, n.now-rtt)
	if !d.proven {
		d.samples, d.floor, d.gap = [...]time.Duration{rtt, rtt, rtt}, rtt, activeProbe/2
	}
	// The least of a few, so that one stall of either process is not a slow path.
	d.samples = [...]time.Duration{d.samples[1], d.samples[2], rtt}
	d.rtt, d.floor = slices.Min(d.samples[:]), min(d.floor, rtt)
	d.proven, d.echoed, d.heard, n.wake = true, n.now, n.now, n.now
}

// bestPath prefers a direct path, which costs the relay nothing, unless the relay is
// clearly quicker. The margins keep jitter from swapping paths back and forth.
func (n *Node) bestPath(p *peer) (best *path) {
	if p.active != nil && p.active.proven {
		best = p.active
	}
	for _, d := range p.direct {
		if d.proven && (best == nil || d.rtt+d.rtt/4+2*time.Millisecond < best.rtt) {
			best = d
		}
	}
	if relayed := &p.relayed; best != nil && relayed.proven && n.now-relayed.echoed < 3*spareProbe {
		margin := relayed.rtt/8 + 10*time.Millisecond
		if p.active != nil {
			margin *= 2
		}
		if best.rtt > relayed.rtt+margin {
			return nil
		}
	}
	return best
}

func (n *Node) choosePath(p *peer) {
	best := n.bestPath(p)
	if best == p.active {
		p.bestAt = n.now
		return
	}
	// A path that is much quicker than ever the active one was, as a LAN is, need not wait.
	if a := p.active; a != nil && a.proven && n.now < p.bestAt+slowerFor && (best == nil || best.rtt > a.floor/2) {
		return
	}
	p.bestAt = n.now
	p.active, n.wake = best, n.now
	n.stats.PathChanges++
	if best != nil {
		// Its echoes were due at a spare's pace until now.
		best.echoed, best.heard, best.probeAt = n.now, n.now, min(best.probeAt, n.now+activeProbe)
	}
}

// noteArrival records that an authentic packet came from an address. A new address
// may be the peer's NAT choosing another port, so it becomes a path to probe.
func (n *Node) noteArrival(p *peer, from via, learn bool) *path {
	if !from.direct() || !n.mayGoDirect(p) {
		return nil
	}
	d := p.pathTo(from.ip)
	if d == nil && learn {
		d = n.addPath(p, from.ip)
	}
	if d == nil {
		return nil
	}
	if !d.proven && d.probeAt > n.now+punchQuick {
		d.probeAt, n.wake = max(n.now, d.probed+punchQuick), n.now
	}
	d.gap += (min(n.now-d.heard, activeProbe) - d.gap) / 8
	d.heard = n.now
	return d
}

func (p *peer) pathTo(addr netip.AddrPort) *path {
	for _, d := range p.direct {
		if d.addr == addr {
			return d
		}
	}
	return nil
}

// addPath starts to punch towards an address, in place of the oldest path that does
// not work if there are too many.
func (n *Node) addPath(p *peer, addr netip.AddrPort) *path {
	if !n.mayGoDirect(p) {
		return nil
	}
	if d := p.pathTo(addr); d != nil {
		d.since, d.probeAt, n.wake = n.now, n.now, n.now
		return d
	}
	if len(p.direct) == maxDirect {
		i := slices.IndexFunc(p.direct, func(d *path) bool { return !d.proven })
		if i < 0 {
			return nil
		}
		p.direct = slices.Delete(p.direct, i, i+1)
	}
	for taken := true; taken; {
		p.lastPathIndex = p.lastPathIndex%255 + 1
		taken = slices.ContainsFunc(p.direct, func(d *path) bool { return d.index == p.lastPathIndex })
	}
	d := &path{addr: addr, index: p.lastPathIndex, since: n.now, probeAt: n.now, heard: n.now, gap: activeProbe / 2}
	d.dare = binary.BigEndian.AppendUint64(nil, n.random.Uint64())
	p.direct, n.wake = append(p.direct, d), n.now
	return d
}

// SetLocal replaces Config.Local, as when the machine has joined another network.
func (n *Node) SetLocal(now time.Duration, local []netip.AddrPort) {
	if !slices.Equal(local, n.cfg.Local) {
		n.now, n.cfg.Local = now, local
		n.addressesChanged()
	}
}

// addressesChanged punches afresh. Peers learn the news when their next echo shows
// that they lack it.
func (n *Node) addressesChanged() {
	n.version++
	n.wake = n.now
	for _, p := range n.peers {
		p.relayed.probeAt = n.now
		for _, d := range p.direct {
			d.since, d.probeAt = n.now, n.now
		}
	}
}

// appendAddresses appends a version, a count, the observed address and the local
// ones. There are none when either end plays by relay only.
func (n *Node) appendAddresses(b []byte, p *peer) []byte {
	if !n.mayGoDirect(p) {
		return append(b, n.version, 0)
	}
	local := n.cfg.Local[:min(len(n.cfg.Local), maxLocal)]
	b = frame.AppendAddr(append(b, n.version, byte(1+len(local))), n.up.observed)
	for _, addr := range local {
		b = frame.AppendAddr(b, addr)
	}
	return b
}

func addressesSize(b []byte) (size int, ok bool) {
	if len(b) < 2 {
		return 0, false
	}
	size = 2 + int(b[1])*frame.AddrSize
	return size, b[1] <= 1+maxLocal && size <= len(b)
}

func (n *Node) readAddresses(p *peer, b []byte) {
	p.addresses = b[0]
	for i := range int(b[1]) {
		addr := frame.ReadAddr(b[2+i*frame.AddrSize:])
		if !n.worthTrying(addr.Addr()) {
			continue
		}
		if n.addPath(p, addr) != nil && i == 0 {
			p.behindOurNAT = addr.Addr() == n.up.observed.Addr()
		}
	}
}

// worthTrying keeps a peer from aiming this node's probes at a group or at the
// link's own services, or at this machine unless the match is on loopback anyway.
func (n *Node) worthTrying(ip netip.Addr) bool {
	if ip.IsLoopback() {
		return n.up.observed.Addr().IsLoopback() ||
			slices.ContainsFunc(n.cfg.Local, func(a netip.AddrPort) bool { return a.Addr().IsLoopback() })
	}
	return ip.IsGlobalUnicast()
}
