// Package frame lays out the datagrams that peers and relays exchange, as
// docs/protocol/peers.md describes them.
package frame

import (
	"encoding/binary"
	"net/netip"
)

// Version is the version of the relay protocol.
const Version = 2

// MaxDatagram is the size of the largest frame.
const MaxDatagram = 1200

// The first byte of a frame. The three directions share no value, so that one
// socket can serve a peer and a relay.
const (
	// To a relay.
	KindKnock   = 0x80
	KindJoin    = 0x81
	KindForward = 0x82
	KindKeep    = 0x83
	KindLeave   = 0x84
	KindAsk     = 0x85
	// From a relay.
	KindChallenge = 0x90
	KindWelcome   = 0x91
	KindForwarded = 0x92
	KindKept      = 0x93
	KindUnknown   = 0x94
	KindRefusal   = 0x95
	KindNotice    = 0x96
	// Between peers, bare or inside a forward.
	KindHello  = 0xA0
	KindOffer  = 0xA1
	KindAnswer = 0xA2
	KindSealed = 0xA3
)

// ForRelay reports whether a datagram is one that peers send to a relay.
func ForRelay(b []byte) bool { return len(b) > 0 && b[0]&0xF0 == 0x80 }

// FromRelay reports whether a datagram is one that a relay sends.
func FromRelay(b []byte) bool { return len(b) > 0 && b[0]&0xF0 == 0x90 }

// Addr is the far end of a datagram.
type Addr struct {
	// Conn is zero for the UDP socket. Otherwise it is the driver's number for a
	// connection, such as a WebSocket, and IP may be missing.
	Conn uint64
	IP   netip.AddrPort
	// Socket tells apart the sockets and listeners of a relay that has several.
	Socket uint16
}

// Room names a room on a relay. It is a one-way function of the join code.
type Room [16]byte

// Tag is the random number by which a relay knows a member.
type Tag uint32

// Everyone is the slot that stands for all other members of the room.
const Everyone = 0xFF

// ForwardHeader and ForwardedHeader are the bytes that a relayed packet gains on
// its way to the relay and from it.
const (
	ForwardHeader   = 6
	ForwardedHeader = 2
)

// TaggedSize is the size of a kind and a tag.
const TaggedSize = 5

// AppendTagged appends a kind and a tag: a whole Keep, Kept, Leave or Unknown, or the
// start of an Ask or a Notice.
func AppendTagged(dst []byte, kind byte, tag Tag) []byte {
	return binary.BigEndian.AppendUint32(append(dst, kind), uint32(tag))
}

// ReadTag returns the tag of a Forward, or of a frame from AppendTagged.
func ReadTag(b []byte) (Tag, bool) {
	if len(b) < TaggedSize {
		return 0, false
	}
	return Tag(binary.BigEndian.Uint32(b[1:])), true
}

// AppendForward appends a request to pass packet to the member in slot.
func AppendForward(dst []byte, tag Tag, slot uint8, packet []byte) []byte {
	return append(append(AppendTagged(dst, KindForward, tag), slot), packet...)
}

// AddrSize is the size of an address on the wire.
const AddrSize = 18

// AppendAddr appends an address as 16 bytes of IPv6 and a port. An invalid one is
// all zeros.
func AppendAddr(dst []byte, a netip.AddrPort) []byte {
	ip := a.Addr().As16()
	return binary.BigEndian.AppendUint16(append(dst, ip[:]...), a.Port())
}

// ReadAddr decodes the first AddrSize bytes of b.
func ReadAddr(b []byte) netip.AddrPort {
	port := binary.BigEndian.Uint16(b[16:])
	if port == 0 {
		return netip.AddrPort{}
	}
	return netip.AddrPortFrom(netip.AddrFrom16([16]byte(b)).Unmap(), port)
}
