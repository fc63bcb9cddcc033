package route

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/route/frame"
)

// The first bytes of the sealed messages that nodes keep to themselves.
const (
	controlProbe = drive.ControlByte + iota
	controlEcho
	controlAddresses
	controlGoodbye
	controlFarewell
	controlAside
	controlTagged
)

const (
	maxPeers = frame.Everyone
	maxGone  = 1024

	goodbyeHeader = 1 + 2 // the reason, and the size of the will

	goodbyePeriod, goodbyeLife = 100 * time.Millisecond, time.Second
	// Two nodes behind one router wait this long for the LAN before they use the relay.
	sameRouterWait = 500 * time.Millisecond
)

type stage uint8

const (
	offering stage = iota // waiting for an answer
	answered              // waiting for a sealed packet, since an offer can be a replay
	holding               // waiting for a direct path
	open
	away
	leaving // waiting for a farewell
)

// peer is the session with one other node.
type peer struct {
	id            drive.ID
	conn, farConn uint32 // the ids on the packets that come and go
	slot          place
	flags         byte
	who           drive.Who
	linger        time.Duration

	stage         stage
	since, heard  time.Duration
	reached       time.Duration // when the newest probe that it has echoed was sent
	resendAt      time.Duration
	ephemeral     [32]byte // with intro, what the offer was made from
	intro         []byte
	offer, sent   []byte // sent is repeated until answered: a handshake message or a goodbye
	keys          *keys
	traffic       drive.Traffic
	addresses     uint8 // the version of the peer's that this node has
	addressesAt   time.Duration
	behindOurNAT  bool
	relayed       path
	direct        []*path
	active        *path         // nil for the relay
	bestAt        time.Duration // when active was last the best path
	lastPathIndex uint8
}

func (p *peer) confirmed() bool { return p.stage >= holding && p.stage != leaving }
func (p *peer) opened() bool    { return p.stage == open || p.stage == away }

// via is how one packet travels: to or from an address, or else a relay's slot.
type via struct {
	ip   netip.AddrPort
	slot place
}

func (v via) direct() bool { return v.ip.IsValid() }

func (n *Node) addPeer(id drive.ID, slot place, stage stage) *peer {
	p := &peer{id: id, slot: slot, stage: stage, since: n.now, resendAt: n.now}
	for p.conn == 0 || n.byConn[p.conn] != nil {
		p.conn = uint32(n.random.Uint64())
	}
	n.peers, n.byID[id], n.byConn[p.conn], n.wake = append(n.peers, p), p, p, n.now
	return p
}

func (n *Node) removePeer(p *peer) {
	n.peers = slices.DeleteFunc(n.peers, func(other *peer) bool { return other == p })
	delete(n.byID, p.id)
	delete(n.byConn, p.conn)
	if p.stage >= open {
		n.gone = append(n.gone[max(len(n.gone)-maxGone+1, 0):], p.id)
	}
	n.wake = n.now
}

// confirm follows the proof that the peer holds the session's keys.
func (n *Node) confirm(p *peer) {
	p.stage, p.since, p.heard, p.reached, n.wake = holding, n.now, n.now, n.now, n.now
	p.ephemeral, p.intro, p.offer, p.sent = [32]byte{}, nil, nil, nil
	if p.id == n.up.host && n.up.current.addr.Conn == 0 {
		n.addPath(p, n.up.current.addr.IP)
	}
	if !p.behindOurNAT {
		n.open(p)
	}
}

func (n *Node) open(p *peer) {
	if p.stage == holding {
		p.stage, n.met = open, true
		n.driver.Deliver(drive.Event{Kind: drive.Opened, From: p.id, At: n.now, Who: p.who})
	}
}

func (n *Node) end(p *peer, why drive.Goodbye, will []byte) {
	if p.opened() {
		n.driver.Deliver(drive.Event{Kind: drive.Closed, From: p.id, At: n.now, Goodbye: why, Payload: will})
	}
	n.removePeer(p)
}

func (n *Node) advancePeer(p *peer) {
	switch p.stage {
	case offering, answered:
		if n.due(p.since + n.handshakeLife(p)) {
			n.removePeer(p)
		} else if p.stage == offering && n.every(&p.resendAt, offerPeriod) {
			n.forward(p.slot, p.sent)
		}
		return
	case leaving:
		if n.due(p.since + n.leavingLife(p)) {
			n.removePeer(p)
		} else if !n.due(p.since+goodbyeLife) && n.every(&p.resendAt, goodbyePeriod) {
			n.sendGoodbye(p)
		}
		return
	case holding:
		if p.active != nil || n.due(p.since+sameRouterWait) {
			n.open(p)
		}
	}
	if n.due(p.heard + n.cfg.Timeout) {
		if n.due(p.heard + n.cfg.Timeout + p.linger) {
			n.end(p, drive.Goodbye{Reason: drive.TimedOut}, nil)
			// Two nodes of a mesh may lose each other for long, while both stay in touch with the rest.
			// So may a guest and a standby.
			if !n.cfg.Star || n.centre.host != 0 && n.centre.host != n.self && n.centre.host != p.id {
				n.gone = slices.DeleteFunc(n.gone, func(id drive.ID) bool { return id == p.id })
			}
			return
		}
		if p.stage == open {
			p.stage = away
			n.driver.Deliver(drive.Event{Kind: drive.Away, From: p.id, At: n.now})
		}
	}
	n.advancePaths(p)
}

// handshakeLife is how long a handshake may stay unfinished. A node that has had the answer
// makes no new offer until its session times out.
func (n *Node) handshakeLife(p *peer) time.Duration {
	if p.stage == answered {
		return max(offerLife, n.cfg.Timeout)
	}
	return offerLife
}

// leavingLife is how long a goodbye is kept for a peer. A guest that was out of reach can learn
// from nobody but its host, which answers it for as long as it may try, if there is room.
func (n *Node) leavingLife(p *peer) time.Duration {
	if n.hosts() && !n.closing && len(n.peers) <= maxPeers/2 {
		return n.cfg.Timeout + p.linger
	}
	return goodbyeLife
}

// Send seals a payload for one peer, and does not keep it.
func (n *Node) Send(now time.Duration, to drive.ID, payload []byte) {
	n.now = now
	p := n.byID[to]
	if p == nil || !p.opened() || len(payload) == 0 || len(payload) > drive.MaxPayload || payload[0] >= drive.ControlByte {
		n.stats.Unsent++
		return
	}
	n.send(p, payload)
}

func (n *Node) send(p *peer, payload []byte) {
	packet := p.keys.seal(n.sealed, p.farConn, payload)
	if p.active != nil {
		n.stats.DirectBytes += uint64(len(payload))
		n.sendPacket(p, via{ip: p.active.addr}, packet)
	}
	// While a direct path is in doubt both carry each packet, and the far end drops
	// the second copy.
	if p.active == nil || p.active.doubtful(n.now) {
		n.stats.RelayedBytes += uint64(len(payload))
		n.sendPacket(p, via{slot: p.slot}, packet)
	}
	n.drainHub()
}

func (n *Node) sendControl(p *peer, to via, message []byte) {
	n.sendPacket(p, to, p.keys.seal(n.sealed, p.farConn, message))
}

func (n *Node) sendPacket(p *peer, to via, packet []byte) {
	size := len(packet)
	if to.direct() {
		n.transmit(Addr{IP: to.ip}, packet)
	} else {
		size = n.forward(to.slot, packet)
	}
	p.traffic.PacketsSent++
	p.traffic.BytesSent += uint64(size)
}

func (n *Node) receiveSealed(from via, packet []byte) {
	var p *peer
	if len(packet) > Overhead && len(packet) <= Overhead+maxAside {
		p = n.byConn[binary.BigEndian.Uint32(packet[1:])]
	}
	if p == nil || p.keys == nil {
		n.stats.Rejected++
		return
	}
	payload, verdict := p.keys.open(n.plain, packet)
	switch verdict {
	case forged:
		n.stats.Rejected++
		return
	case duplicate:
		n.stats.Duplicates++
		return
	}
	p.heard = n.now
	p.traffic.PacketsReceived++
	p.traffic.BytesReceived += uint64(len(packet))
	if !from.direct() {
		p.traffic.BytesReceived += frame.ForwardedHeader
		if verdict == newest {
			p.slot = from.slot
		}
	}
	switch p.stage {
	case leaving:
		if payload[0] == controlFarewell || payload[0] == controlGoodbye {
			n.receiveControl(p, from, payload)
		} else if n.now >= max(p.resendAt, p.since+goodbyeLife) {
			p.resendAt = n.now + goodbyePeriod
			n.sendGoodbye(p)
		}
		return
	case answered:
		n.confirm(p)
	case away:
		p.stage, n.wake = open, n.now
		n.driver.Deliver(drive.Event{Kind: drive.Back, From: p.id, At: n.now, Who: p.who})
	}
	arrival := n.noteArrival(p, from, verdict == newest || payload[0] == controlProbe)
	switch {
	case n.cfg.Star && (payload[0] == Aside || payload[0] == Tagged):
	case payload[0] >= drive.ControlByte:
		n.receiveControl(p, from, payload)
		return
	case len(payload) > drive.MaxPayload:
		n.stats.Rejected++
		return
	}
	if p.stage == holding && arrival != nil {
		// The peer plays only on a path that it has proven in both directions.
		arrival.proven, arrival.echoed, p.active = true, n.now, arrival
	}
	n.open(p)
	n.driver.Deliver(drive.Event{Kind: drive.Packet, From: p.id, At: n.now, Payload: payload})
}

func (n *Node) receiveControl(p *peer, from via, message []byte) {
	switch kind, body := message[0], message[1:]; {
	case kind == controlProbe && (len(body) == probeSize || len(body) == probeSize+dareSize):
		n.sendControl(p, from, append(append(append(n.message, controlEcho), body...), p.addresses))
	case kind == controlEcho && (len(body) == probeSize+1 || len(body) == probeSize+dareSize+1):
		n.receiveEcho(p, body)
	case kind == controlAddresses:
		if size, ok := addressesSize(body); ok && size == len(body) && int8(body[0]-p.addresses) > 0 && n.now >= p.addressesAt {
			p.addressesAt = n.now + addressesPeriod
			n.readAddresses(p, body)
		}
	case kind == controlGoodbye && len(body) >= goodbyeHeader:
		n.sendControl(p, from, append(n.message, controlFarewell))
		n.open(p)
		rest := body[goodbyeHeader:]
		size := min(int(binary.BigEndian.Uint16(body[1:])), len(rest))
		n.end(p, drive.Goodbye{Reason: drive.Reason(body[0]), Text: goodbyeText(string(rest[size:]))}, slices.Clone(rest[:size]))
	case kind == controlFarewell && p.stage == leaving:
		n.removePeer(p)
	default:
		n.stats.Rejected++
	}
}

// SetWill sets what the node's goodbyes carry, at most 700 bytes. It reports false if the
// node has closed.
func (n *Node) SetWill(will []byte) bool {
	if !n.closing {
		n.will = append(n.will[:0], will...)
	}
	return !n.closing
}

// Dismiss ends one session and tells its peer why. No event follows for it.
func (n *Node) Dismiss(now time.Duration, id drive.ID, why drive.Goodbye) {
	n.now = now
	if p := n.byID[id]; p != nil {
		n.dismiss(p, why)
	}
}

func (n *Node) dismiss(p *peer, why drive.Goodbye) {
	switch p.stage {
	case leaving:
	case offering:
		n.removePeer(p)
	default:
		if p.stage == answered {
			p.direct = nil
		}
		p.stage, p.since, p.resendAt = leaving, n.now, n.now+goodbyePeriod
		header := binary.BigEndian.AppendUint16([]byte{controlGoodbye, byte(why.Reason)}, uint16(len(n.will)))
		p.sent = slices.Concat(header, n.will, []byte(goodbyeText(why.Text)))
		n.wakeAt(p.resendAt)
		// Twice, as the process may be about to exit.
		n.sendGoodbye(p)
		n.sendGoodbye(p)
	}
}

func (n *Node) sendGoodbye(p *peer) {
	if p.active != nil {
		n.sendControl(p, via{ip: p.active.addr}, p.sent)
	}
	n.sendControl(p, via{slot: p.slot}, p.sent)
}

func goodbyeText(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), drive.MaxGoodbyeText)], "")
}

// PeerStatus describes one open session.
type PeerStatus struct {
	ID drive.ID
	// Path is "direct" or "relayed", and RTT is the round trip along it.
	Path    string
	RTT     time.Duration
	Traffic drive.Traffic
}

// Peer describes an open session, or returns the zero value.
func (n *Node) Peer(id drive.ID) PeerStatus {
	p := n.byID[id]
	if p == nil || !p.opened() {
		return PeerStatus{}
	}
	status := PeerStatus{ID: id, Path: "direct", RTT: p.relayed.rtt, Traffic: p.traffic}
	if p.active != nil {
		status.RTT = p.active.rtt
	} else if n.up.host != id && n.up.host != n.self && p.slot&atDoor == 0 {
		status.Path = "relayed"
	}
	return status
}

// Unanswered returns the age of the newest probe that an open session has echoed, or else zero.
func (n *Node) Unanswered(now time.Duration, id drive.ID) time.Duration {
	if p := n.byID[id]; p != nil && p.opened() {
		return now - p.reached
	}
	return 0
}

// Peers describes every open session, oldest first.
func (n *Node) Peers() (all []PeerStatus) {
	for _, p := range n.peers {
		if p.opened() {
			all = append(all, n.Peer(p.id))
		}
	}
	return all
}
