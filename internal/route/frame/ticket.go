package frame

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"hash"
)

// TicketSize is the size of a Ticket.
const TicketSize = ticketBody + 16

const (
	ticketVersion = 1
	ticketBody    = 1 + 16 + 8
)

// Ticket admits its holder to one room of a relay until a time.
type Ticket [TicketSize]byte

// Known reports whether the ticket has the layout that this release reads.
func (t Ticket) Known() bool { return t[0] == ticketVersion }

// Room returns the room that the ticket is for.
func (t Ticket) Room() Room { return Room(t[1:]) }

// Expires returns the Unix second from which the ticket is refused.
func (t Ticket) Expires() int64 { return int64(binary.BigEndian.Uint64(t[17:])) }

// Signer makes and checks tickets and cookies under one key, without allocating.
// It is not safe for concurrent use.
type Signer struct {
	mac     hash.Hash
	scratch []byte
}

// NewSigner returns a Signer for key.
func NewSigner(key [32]byte) *Signer {
	return &Signer{mac: hmac.New(sha256.New, key[:]), scratch: make([]byte, 0, 128)}
}

// Sign returns the first half of the HMAC-SHA-256 of label followed by message.
func (s *Signer) Sign(label string, message []byte) [16]byte {
	s.mac.Reset()
	s.scratch = append(append(s.scratch[:0], label...), message...)
	s.mac.Write(s.scratch)
	return [16]byte(s.mac.Sum(s.scratch[:0]))
}

// Verify reports, in constant time, whether sum is what Sign returns.
func (s *Signer) Verify(label string, message, sum []byte) bool {
	want := s.Sign(label, message)
	return hmac.Equal(want[:], sum)
}

const ticketLabel = "tickwire ticket"

// Ticket mints a ticket that expires at a Unix second.
func (s *Signer) Ticket(room Room, expires int64) Ticket {
	t := Ticket{ticketVersion}
	copy(t[1:], room[:])
	binary.BigEndian.PutUint64(t[17:], uint64(expires))
	sum := s.Sign(ticketLabel, t[:ticketBody])
	copy(t[ticketBody:], sum[:])
	return t
}

// Minted reports whether this key made the ticket.
func (s *Signer) Minted(t Ticket) bool {
	return t.Known() && s.Verify(ticketLabel, t[:ticketBody], t[ticketBody:])
}
