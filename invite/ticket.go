package invite

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tickwire/tickwire/internal/route/frame"
)

// ErrBadTicket is wrapped by every error of ParseTicket.
var ErrBadTicket = errors.New("not a relay ticket")

// Ticket admits its holders to one room of a relay that has a key. It tells
// nothing about the join code. The zero value is no ticket, which is all that an
// open relay needs.
type Ticket struct{ sealed frame.Ticket }

// NewTicket mints a ticket to the room of code, with the key that the relay was
// given. Players who joined before it expires stay, but nobody can join or rejoin
// afterwards, so let it outlast the match.
func NewTicket(key [32]byte, code Code, expires time.Time) Ticket {
	return Ticket{frame.NewSigner(key).Ticket(frame.Derive(code.String()).Room, expires.Unix())}
}

// ParseTicket reads what String wrote, ignoring white space.
func ParseTicket(text string) (Ticket, error) {
	b, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(text), ""), "="))
	if err != nil || len(b) != frame.TicketSize {
		return Ticket{}, fmt.Errorf("%w: want %d characters of URL-safe base64",
			ErrBadTicket, base64.RawURLEncoding.EncodedLen(frame.TicketSize))
	}
	if !frame.Ticket(b).Known() {
		return Ticket{}, fmt.Errorf("%w: this release cannot read version %d", ErrBadTicket, b[0])
	}
	return Ticket{frame.Ticket(b)}, nil
}

// IsZero reports whether t is no ticket.
func (t Ticket) IsZero() bool { return t == Ticket{} }

// Expires returns when the relay starts to refuse the ticket.
func (t Ticket) Expires() time.Time { return time.Unix(t.sealed.Expires(), 0) }

// For reports whether the ticket names the room of code. Only the relay can tell
// whether it is genuine.
func (t Ticket) For(code Code) bool {
	return t.sealed.Room() == frame.Derive(code.String()).Room
}

// Bytes returns the ticket as it goes to the relay.
func (t Ticket) Bytes() []byte { return t.sealed[:] }

// String returns the ticket in URL-safe base64.
func (t Ticket) String() string {
	if t.IsZero() {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(t.Bytes())
}

// MarshalText returns what String does.
func (t Ticket) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a ticket as ParseTicket does. Empty text is the zero Ticket.
func (t *Ticket) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*t = Ticket{}
		return nil
	}
	*t, err = ParseTicket(string(text))
	return err
}

// Invitation is what a back end sends to each player of a peer match, as JSON.
type Invitation struct {
	Code   Code   `json:"code"`
	Ticket Ticket `json:"ticket,omitzero"`
	// Relay is the relay's address, as "host:port" or as an http or https URL.
	Relay string `json:"relay"`
	// Founder is set for exactly one player, whose machine starts the match.
	Founder bool `json:"founder,omitempty"`
}
