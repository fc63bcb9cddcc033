package token

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/tickwire/tickwire/internal/secure"
)

// Key is the secret that a back end shares with its servers. Whoever holds it
// can mint any token. Printing a Key shows its fingerprint only.
type Key [32]byte

// NewKey draws a key from crypto/rand.
func NewKey() Key {
	var k Key
	secure.Fill(rand.Reader, k[:])
	return k
}

// ParseKey reads one key, as 64 hex digits or in base64.
func ParseKey(text string) (Key, error) {
	text = strings.TrimSpace(text)
	raw, err := hex.DecodeString(text)
	if err != nil {
		raw, err = base64.StdEncoding.DecodeString(text)
	}
	if err != nil || len(raw) != len(Key{}) {
		return Key{}, errors.New("a key is 32 bytes, written as 64 hex digits or in base64")
	}
	if Key(raw) == (Key{}) {
		return Key{}, errors.New("a key of all zeros is no secret; make one with \"tickwire keygen\"")
	}
	return Key(raw), nil
}

// Hex returns the secret itself, in the form that ParseKey reads.
func (k Key) Hex() string { return hex.EncodeToString(k[:]) }

// String returns a fingerprint that is safe to log.
func (k Key) String() string {
	sum := sha256.Sum256(k[:])
	return "key-" + hex.EncodeToString(sum[:4])
}

// Format prints the fingerprint for every verb, so %x and %#v leak nothing.
func (k Key) Format(f fmt.State, _ rune) { fmt.Fprint(f, k.String()) }

// MarshalText gives the fingerprint, which keeps the key out of structured logs.
func (k Key) MarshalText() ([]byte, error) { return []byte(k.String()), nil }
