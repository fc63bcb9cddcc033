package frame

import (
	"encoding/binary"
	"net/netip"
)

// The sizes of the frames of joining. Each request is at least as large as any
// answer to it, so a forged source address gains its sender nothing.
const (
	KnockSize      = challengeSize
	firstKnockSize = KnockSize - 1 // in version 1, whose senders are told to upgrade
	JoinSize       = 1 + 8 + 16 + 16 + 4 + 1 + TicketSize
	challengeSize  = 1 + 8 + 16 + TicketSize + 1
	welcomeSize    = 1 + 8 + 4 + 8 + 8 + AddrSize
	refusalSize    = 1 + 8 + 1
)

// Knock asks a relay for a Challenge. It also serves as a ping.
type Knock struct {
	Version uint8
	Nonce   uint64
	Room    Room
}

// Append appends the frame.
func (k Knock) Append(dst []byte) []byte {
	end := len(dst) + KnockSize
	dst = binary.BigEndian.AppendUint64(append(dst, KindKnock), k.Nonce)
	dst = append(append(dst, k.Version), k.Room[:]...)
	return append(dst, make([]byte, end-len(dst))...)
}

// ReadKnock decodes a Knock. Another version's may have another size.
func ReadKnock(b []byte) (Knock, bool) {
	if len(b) < KnockSize && (len(b) < firstKnockSize || b[9] == Version) {
		return Knock{}, false
	}
	return Knock{Nonce: nonceOf(b), Version: b[9], Room: Room(b[10:])}, true
}

// Cookie proves that its holder receives datagrams at an address.
type Cookie [16]byte

// Challenge answers a Knock.
type Challenge struct {
	Nonce  uint64
	Cookie Cookie
	// Ticket is zero unless the relay is open.
	Ticket Ticket
	// Occupied says that the room exists.
	Occupied bool
}

// Append appends the frame.
func (c Challenge) Append(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint64(append(dst, KindChallenge), c.Nonce)
	dst = append(append(dst, c.Cookie[:]...), c.Ticket[:]...)
	if c.Occupied {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// ReadChallenge decodes a Challenge.
func ReadChallenge(b []byte) (Challenge, bool) {
	if len(b) != challengeSize {
		return Challenge{}, false
	}
	return Challenge{Nonce: nonceOf(b), Cookie: Cookie(b[9:]), Ticket: Ticket(b[25:]), Occupied: b[challengeSize-1] == 1}, true
}

// Claim is a member's secret name, which lets it keep its slot at a new address.
type Claim [16]byte

// Join asks for a slot in the ticket's room.
type Join struct {
	Nonce  uint64
	Cookie Cookie
	Claim  Claim
	// Serial grows with each Join of a Claim, so a late one cannot undo a move.
	Serial uint32
	// Create makes the room if it does not exist.
	Create bool
	// Spectator offers the slot to any player who finds the room full.
	Spectator bool
	Ticket    Ticket
}

// Append appends the frame.
func (j Join) Append(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint64(append(dst, KindJoin), j.Nonce)
	dst = append(append(dst, j.Cookie[:]...), j.Claim[:]...)
	dst = binary.BigEndian.AppendUint32(dst, j.Serial)
	var flags byte
	if j.Create {
		flags = 1
	}
	if j.Spectator {
		flags |= 2
	}
	return append(append(dst, flags), j.Ticket[:]...)
}

// ReadJoin decodes a Join.
func ReadJoin(b []byte) (Join, bool) {
	if len(b) != JoinSize {
		return Join{}, false
	}
	return Join{
		Nonce: nonceOf(b), Cookie: Cookie(b[9:]), Claim: Claim(b[25:]),
		Serial: binary.BigEndian.Uint32(b[41:]), Create: b[45]&1 != 0, Spectator: b[45]&2 != 0, Ticket: Ticket(b[46:]),
	}, true
}

// Welcome grants a Join.
type Welcome struct {
	Nonce uint64
	Tag   Tag
	// Host is the node on whose socket the relay runs, or zero.
	Host uint64
	// Arbiter is new each time that the room is made.
	Arbiter uint64
	// Observed is the member's UDP address as the relay sees it, if it has one.
	Observed netip.AddrPort
}

// Append appends the frame.
func (w Welcome) Append(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint64(append(dst, KindWelcome), w.Nonce)
	dst = binary.BigEndian.AppendUint32(dst, uint32(w.Tag))
	dst = binary.BigEndian.AppendUint64(dst, w.Host)
	return AppendAddr(binary.BigEndian.AppendUint64(dst, w.Arbiter), w.Observed)
}

// ReadWelcome decodes a Welcome.
func ReadWelcome(b []byte) (Welcome, bool) {
	if len(b) != welcomeSize {
		return Welcome{}, false
	}
	return Welcome{
		Nonce: nonceOf(b), Tag: Tag(binary.BigEndian.Uint32(b[9:])),
		Host: binary.BigEndian.Uint64(b[13:]), Arbiter: binary.BigEndian.Uint64(b[21:]), Observed: ReadAddr(b[29:]),
	}, true
}

// Cause says why a relay refused. The values cross the network: only append.
type Cause uint8

// The causes.
const (
	NoRoom Cause = iota + 1
	BadTicket
	ExpiredTicket
	RoomFull
	RelayFull
	WrongVersion
)

// Refusal denies a Knock or a Join.
type Refusal struct {
	Nonce uint64
	Cause Cause
}

// Append appends the frame.
func (r Refusal) Append(dst []byte) []byte {
	return append(binary.BigEndian.AppendUint64(append(dst, KindRefusal), r.Nonce), byte(r.Cause))
}

// ReadRefusal decodes a Refusal.
func ReadRefusal(b []byte) (Refusal, bool) {
	if len(b) != refusalSize {
		return Refusal{}, false
	}
	return Refusal{Nonce: nonceOf(b), Cause: Cause(b[9])}, true
}

func nonceOf(b []byte) uint64 { return binary.BigEndian.Uint64(b[1:]) }
