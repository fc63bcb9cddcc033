// Package token mints the connect tokens that let a client join a server. A back
// end that has authenticated a player calls Mint, and sends the Grant to that
// player over HTTPS. The tokens are those of netcode 1.02.
package token

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/secure"
)

// Defaults for a Minter.
const (
	// DefaultProtocolID spells "tickwire". It says nothing of a game's version,
	// so that an old client can be told why it is refused.
	DefaultProtocolID uint64 = 0x6572_6977_6b63_6974
	DefaultLifetime          = 30 * time.Second
)

// timeoutSeconds is what tokens tell other netcode implementations.
const timeoutSeconds = 5

// Mint makes a grant with the default settings, for endpoints in the forms that
// ParseEndpoint reads, best first.
func Mint(key Key, claims Claims, endpoints ...string) (Grant, error) {
	m := Minter{Key: key}
	for _, text := range endpoints {
		e, err := ParseEndpoint(text)
		if err != nil {
			return Grant{}, err
		}
		m.Endpoints = append(m.Endpoints, e)
	}
	return m.Mint(claims)
}

// Minter makes grants for one server. Key and Endpoints are required.
type Minter struct {
	Key Key
	// Endpoints are the ways to reach the server, best first, without tokens.
	Endpoints []Endpoint
	// Lifetime is how long a client has to connect, rounded up to seconds. It
	// does not limit how long the client may stay.
	Lifetime time.Duration
	// ProtocolID must equal the server's.
	ProtocolID uint64
	// Now and Rand replace time.Now and crypto/rand in tests.
	Now  func() time.Time
	Rand io.Reader
}

// Mint makes a grant. Each endpoint gets its own token, keys and client id,
// because a server spends a token on the first address that presents it.
func (m Minter) Mint(claims Claims) (Grant, error) {
	if err := m.check(); err != nil {
		return Grant{}, err
	}
	if m.Now == nil {
		m.Now = time.Now
	}
	if m.Rand == nil {
		m.Rand = rand.Reader
	}
	holder := sha256.Sum256([]byte(claims.Player))
	if claims.Player == "" {
		var id [8]byte
		secure.Fill(m.Rand, id[:])
		claims.Player = "guest-" + hex.EncodeToString(id[:])
	}
	claims.Roles = cmp.Or(claims.Roles, Player)
	user, err := claims.Encode()
	if err != nil {
		return Grant{}, err
	}
	created := uint64(m.Now().Unix())
	lifetime := uint64((cmp.Or(m.Lifetime, DefaultLifetime)-1)/time.Second) + 1
	grant := Grant{Endpoints: slices.Clone(m.Endpoints), Holder: hex.EncodeToString(holder[:16])}
	for i, e := range grant.Endpoints {
		audience, err := e.Audience()
		if err != nil {
			return Grant{}, err
		}
		private := secure.Private{User: user}
		private.TimeoutSeconds, private.Servers = timeoutSeconds, []netip.AddrPort{audience}
		private.Randomize(m.Rand)
		t := secure.Token{Protocol: cmp.Or(m.ProtocolID, DefaultProtocolID), Created: created, Expires: created + lifetime}
		secure.Fill(m.Rand, t.Nonce[:])
		t.Seal(m.Key, &private)
		grant.Endpoints[i].Token = t.Bytes()
	}
	return grant, nil
}

func (m Minter) check() error {
	switch {
	case m.Key == Key{}:
		return errors.New("token: the minter has no key; make one with \"tickwire keygen\" and read it with LoadKeys")
	case len(m.Endpoints) == 0 || len(m.Endpoints) > MaxEndpoints:
		return fmt.Errorf("token: a grant needs from 1 to %d endpoints, not %d", MaxEndpoints, len(m.Endpoints))
	case m.Lifetime < 0:
		return fmt.Errorf("token: the lifetime %v is negative", m.Lifetime)
	}
	return nil
}
