package invite

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"log/slog"
	"strings"
)

// ErrBadIdentity is the error of an Identity's UnmarshalText.
var ErrBadIdentity = errors.New("not a player's identity")

// Identity is a private key that gives a player their seat in a rollback match, and the same
// name in every player-hosted room. [LoadIdentity] keeps one in a file. The zero value is no identity.
type Identity [32]byte

// NewIdentity returns a random identity.
func NewIdentity() (id Identity) {
	_, _ = rand.Read(id[:]) // it cannot fail
	return id
}

// IsZero reports whether id is no identity.
func (id Identity) IsZero() bool { return id == Identity{} }

// String keeps the key out of what is printed.
func (Identity) String() string { return "(identity)" }

// LogValue keeps the key out of logs.
func (id Identity) LogValue() slog.Value { return slog.StringValue(id.String()) }

// MarshalText returns the key in URL-safe base64, or nothing for the zero Identity.
func (id Identity) MarshalText() ([]byte, error) {
	if id.IsZero() {
		return nil, nil
	}
	return base64.RawURLEncoding.AppendEncode(nil, id[:]), nil
}

// UnmarshalText reads what MarshalText wrote, ignoring white space around it.
func (id *Identity) UnmarshalText(text []byte) error {
	key, err := base64.RawURLEncoding.DecodeString(strings.TrimSpace(string(text)))
	if err != nil || len(key) != 0 && len(key) != len(id) {
		return ErrBadIdentity
	}
	*id = Identity{}
	copy(id[:], key)
	return nil
}
