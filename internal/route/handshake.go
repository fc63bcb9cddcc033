package route

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"io"
	"slices"
	"time"

	"github.com/flynn/noise"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/route/frame"
)

// The flags of a Hello and of an introduction.
const (
	flagFounder = 1 << iota
	flagStar
	flagRelayOnly
)

const (
	saltSize    = 8
	helloBody   = 1 + 1 + 8
	offerHeader = 1 + 8 + 8
	answerHead  = 1 + 4
	introFixed  = saltSize + 4 + 1 + 2

	// A node announces itself quickly just after joining, and slowly ever after.
	helloBurst, helloQuick, helloSlow = 1500 * time.Millisecond, 200 * time.Millisecond, 2 * time.Second
	offerPeriod                       = 150 * time.Millisecond
	offerLife                         = 5 * time.Second
)

var suite = noise.NewCipherSuite(noise.DH25519, noise.CipherChaChaPoly, noise.HashSHA256)

// makeIdentity ties the node's ID to its key, so that one holder of the join code
// cannot pass for another. The salt gives each process an ID of its own.
func (n *Node) makeIdentity() {
	if n.cfg.Identity == [32]byte{} {
		n.fill(n.cfg.Identity[:])
	}
	// This fails only for want of 32 bytes.
	n.static, _ = suite.GenerateKeypair(bytes.NewReader(n.cfg.Identity[:]))
	n.fill(n.salt[:])
	n.self = nodeID(n.static.Public, n.salt[:])
}

// Vouch is as for drive.Mesh.
func (n *Node) Vouch(digest [32]byte) [16]byte {
	mac := hmac.New(sha256.New, n.cfg.Identity[:])
	mac.Write(slices.Concat([]byte("tickwire voucher"), n.cfg.Keys.Room[:], digest[:]))
	return [16]byte(mac.Sum(nil))
}

func nodeID(public, salt []byte) drive.ID {
	sum := sha256.Sum256(slices.Concat(public, salt))
	return drive.ID(max(binary.BigEndian.Uint64(sum[:]), 1))
}

func playerName(public []byte) string {
	sum := sha256.Sum256(public)
	return "peer-" + hex.EncodeToString(sum[:10])
}

func (n *Node) flags() (flags byte) {
	if n.cfg.Founder {
		flags |= flagFounder
	}
	if n.cfg.Star {
		flags |= flagStar
	}
	if n.cfg.RelayOnly {
		flags |= flagRelayOnly
	}
	return flags
}

// wants reports whether the node should have a session with one that has flags.
func (n *Node) wants(id drive.ID, flags byte) bool {
	if n.cfg.Star != (flags&flagStar != 0) {
		n.mismatch = true
		return false
	}
	return !n.cfg.Star || n.wantsInStar(id, flags&flagFounder != 0)
}

func (n *Node) announce() {
	period := helloQuick
	if n.now >= n.up.joinedAt+helloBurst {
		switch guest := n.cfg.Star && !n.cfg.Founder; {
		case !guest || !n.met:
			period = helloSlow
		case !n.lacksCentre():
			return
		}
	}
	if n.every(&n.helloAt, period) {
		n.sendHello(frame.Everyone)
	}
}

func (n *Node) sendHello(slot place) {
	b := binary.BigEndian.AppendUint64(append(n.message, frame.KindHello, n.flags()), uint64(n.self))
	sum := n.hellos.Sign("", b)
	n.forward(slot, append(b, sum[:]...))
}

// forward sends a packet through the relay, and returns the datagram's size.
func (n *Node) forward(slot place, packet []byte) int {
	tag, to := n.door.tag, loopback
	if slot&atDoor == 0 {
		tag, to = n.up.tag, n.up.current.addr
	}
	datagram := frame.AppendForward(n.out, tag, uint8(slot), packet)
	n.transmit(to, datagram)
	return len(datagram)
}

// fromMember takes a packet that the relay forwarded from a slot.
func (n *Node) fromMember(slot place, b []byte) {
	ok := true
	switch b[0] {
	case frame.KindSealed:
		n.receiveSealed(via{slot: slot}, b)
	case frame.KindHello:
		ok = n.receiveHello(slot, b)
	case frame.KindOffer:
		ok = n.receiveOffer(slot, b)
	case frame.KindAnswer:
		ok = n.receiveAnswer(slot, b)
	default:
		ok = false
	}
	if !ok {
		n.stats.Rejected++
	}
}

func (n *Node) mayMeet(id drive.ID) bool {
	return !n.closing && id != 0 && id != n.self && len(n.peers) < maxPeers && !slices.Contains(n.gone, id)
}

// Of two nodes, the one with the lower ID makes the offer.
func (n *Node) receiveHello(slot place, b []byte) bool {
	if len(b) != helloBody+16 || !n.hellos.Verify("", b[:helloBody], b[helloBody:]) {
		return false
	}
	flags, id := b[1], drive.ID(binary.BigEndian.Uint64(b[2:]))
	switch p := n.byID[id]; {
	case p != nil && p.stage == offering:
		p.slot = slot
	case p != nil:
		// A Hello can be replayed, so it moves no session. A sealed echo does.
		if p.slot != slot && p.confirmed() {
			n.probe(p, &p.relayed, via{slot: slot})
		}
	case len(n.peers) >= maxPeers:
		return false
	case !n.mayMeet(id) || !n.wants(id, flags):
	case id < n.self:
		n.sendHello(slot)
	default:
		n.offer(id, slot, flags)
	}
	return true
}

func (n *Node) newHandshake(initiator bool, header []byte, random io.Reader) (*noise.HandshakeState, error) {
	return noise.NewHandshakeState(noise.Config{
		CipherSuite: suite, Pattern: noise.HandshakeIX, Initiator: initiator, Random: random,
		StaticKeypair: n.static, PresharedKey: n.cfg.Keys.Handshake[:], PresharedKeyPlacement: 0,
		Prologue: slices.Concat([]byte("tickwire peers 1"), n.cfg.Keys.Room[:], header),
	})
}

func (n *Node) offer(id drive.ID, slot place, flags byte) {
	p := n.addPeer(id, slot, offering)
	p.flags = flags
	p.intro = n.introduction(p)
	n.fill(p.ephemeral[:])
	var err error
	if _, p.sent, err = n.writeOffer(p); err != nil {
		n.removePeer(p)
	}
}

// writeOffer gives the same bytes each time. A handshake that has failed to read one
// answer cannot be trusted to read another, so each answer gets its own.
func (n *Node) writeOffer(p *peer) (handshake *noise.HandshakeState, offer []byte, err error) {
	header := binary.BigEndian.AppendUint64([]byte{frame.KindOffer}, uint64(n.self))
	header = binary.BigEndian.AppendUint64(header, uint64(p.id))
	if handshake, err = n.newHandshake(true, header, bytes.NewReader(p.ephemeral[:])); err == nil {
		offer, _, _, err = handshake.WriteMessage(header, p.intro)
	}
	return handshake, offer, err
}

func (n *Node) receiveOffer(slot place, b []byte) bool {
	if len(b) < offerHeader || drive.ID(binary.BigEndian.Uint64(b[9:])) != n.self {
		return false
	}
	id := drive.ID(binary.BigEndian.Uint64(b[1:]))
	old := n.byID[id]
	switch {
	case old != nil && old.stage != answered:
		return true // late, or replayed
	case old != nil && bytes.Equal(old.offer, b):
		n.forward(slot, old.sent)
		return true
	case !n.mayMeet(id):
		return false
	}
	handshake, err := n.newHandshake(false, b[:offerHeader], n.random)
	if err != nil {
		return false
	}
	intro, _, _, err := handshake.ReadMessage(nil, b[offerHeader:])
	if err != nil || !n.acceptable(id, handshake, intro) {
		return false
	}
	if old != nil {
		n.removePeer(old)
	}
	p := n.addPeer(id, slot, answered)
	n.readIntroduction(p, handshake, intro)
	header := binary.BigEndian.AppendUint32([]byte{frame.KindAnswer}, p.farConn)
	answer, in, out, err := handshake.WriteMessage(header, n.introduction(p))
	if err != nil {
		n.removePeer(p)
		return false
	}
	p.offer, p.sent, p.keys = slices.Clone(b), answer, newKeys(out, in)
	n.forward(slot, answer)
	return true
}

func (n *Node) receiveAnswer(slot place, b []byte) bool {
	if len(b) < answerHead {
		return false
	}
	p := n.byConn[binary.BigEndian.Uint32(b[1:])]
	if p == nil || p.stage != offering {
		return p != nil
	}
	handshake, _, err := n.writeOffer(p)
	if err != nil {
		return false
	}
	intro, out, in, err := handshake.ReadMessage(nil, b[answerHead:])
	if err != nil {
		return false
	}
	if !n.acceptable(p.id, handshake, intro) {
		n.removePeer(p)
		return false
	}
	n.readIntroduction(p, handshake, intro)
	p.slot, p.keys = slot, newKeys(out, in)
	n.confirm(p)
	return true
}

// introduction is the payload of the node's handshake message.
func (n *Node) introduction(p *peer) []byte {
	b := binary.BigEndian.AppendUint32(slices.Clone(n.salt[:]), p.conn)
	b = binary.BigEndian.AppendUint16(append(b, n.flags()), uint16(min((n.cfg.Linger+time.Second-1)/time.Second, 1<<16-1)))
	return append(n.appendAddresses(b, p), n.cfg.Data...)
}

func (n *Node) acceptable(id drive.ID, handshake *noise.HandshakeState, intro []byte) bool {
	if len(intro) < introFixed {
		return false
	}
	size, ok := addressesSize(intro[introFixed:])
	return ok && len(intro)-introFixed-size <= MaxData &&
		nodeID(handshake.PeerStatic(), intro[:saltSize]) == id && n.wants(id, intro[saltSize+4])
}

func (n *Node) readIntroduction(p *peer, handshake *noise.HandshakeState, intro []byte) {
	p.farConn, p.flags = binary.BigEndian.Uint32(intro[saltSize:]), intro[saltSize+4]
	if n.cfg.Star && !n.cfg.Founder && !n.met {
		n.cfg.Linger = time.Duration(binary.BigEndian.Uint16(intro[saltSize+5:])) * time.Second
	}
	p.linger = n.cfg.Linger
	size, _ := addressesSize(intro[introFixed:])
	n.readAddresses(p, intro[introFixed:introFixed+size])
	p.who = drive.Who{Player: playerName(handshake.PeerStatic()), Data: intro[introFixed+size:], Transport: "peer"}
}
