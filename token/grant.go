package token

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"

	"github.com/tickwire/tickwire/internal/secure"
)

// MaxEndpoints is the most endpoints in a grant.
const MaxEndpoints = 32

const (
	grantMagic = "TWG"
	// A binary grant's version says whether a holder follows its endpoints.
	withoutHolder, withHolder = 1, 2
)

// Grant is what a client needs to join: endpoints, best first, each with a token
// of its own. It is a secret of that client's, and travels as JSON or in binary.
type Grant struct {
	Endpoints []Endpoint `json:"endpoints"`
	// Holder is any text that is the same in all of one player's grants, and in nobody
	// else's. A reloaded page takes its session back only if this has not changed. Mint
	// sets it to a hash of Claims.Player, so its guests all have the same.
	Holder string `json:"holder,omitempty"`
}

// FromNetcode wraps a connect token from any netcode 1.02 back end as a grant
// for the UDP addresses that it lists.
func FromNetcode(connectToken []byte) (Grant, error) {
	t, err := secure.ParseToken(connectToken)
	if err != nil {
		return Grant{}, fmt.Errorf("token: %w", err)
	}
	var g Grant
	seen := map[netip.AddrPort]bool{}
	for _, server := range t.Servers {
		if !seen[server] {
			g.Endpoints = append(g.Endpoints, Endpoint{Transport: UDP, Address: server.String(), Token: connectToken})
		}
		seen[server] = true
	}
	return g, nil
}

// MarshalBinary gives a form that needs no JSON decoder, which is a large part
// of a wasm client.
func (g Grant) MarshalBinary() ([]byte, error) {
	b := binary.AppendUvarint(append([]byte(grantMagic), withoutHolder), uint64(len(g.Endpoints)))
	for _, e := range g.Endpoints {
		fields := append([][]byte{[]byte(e.Transport), []byte(e.Address), e.Token}, e.CertHashes...)
		b = binary.AppendUvarint(b, uint64(len(fields)))
		for _, field := range fields {
			b = append(binary.AppendUvarint(b, uint64(len(field))), field...)
		}
	}
	if g.Holder != "" {
		b[len(grantMagic)] = withHolder
		b = append(binary.AppendUvarint(b, uint64(len(g.Holder))), g.Holder...)
	}
	return b, nil
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (g *Grant) UnmarshalBinary(b []byte) error {
	const fixedFields, maxFields = 3, 32
	errBad := errors.New("token: not a binary grant of version 1 or 2, or cut short")
	if len(b) <= len(grantMagic) || string(b[:len(grantMagic)]) != grantMagic {
		return errBad
	}
	version := b[len(grantMagic)]
	b = b[len(grantMagic)+1:]
	ok := version == withoutHolder || version == withHolder
	count := func(most int) int {
		v, n := binary.Uvarint(b)
		if ok = ok && n > 0 && v <= uint64(min(most, len(b)-n)); !ok {
			return 0
		}
		b = b[n:]
		return int(v)
	}
	endpoints := make([]Endpoint, count(MaxEndpoints))
	for i := range endpoints {
		fields := make([][]byte, count(maxFields))
		for j := range fields {
			n := count(len(b))
			fields[j], b = append([]byte(nil), b[:n]...), b[n:]
		}
		if len(fields) < fixedFields {
			return errBad
		}
		endpoints[i] = Endpoint{
			Transport: string(fields[0]), Address: string(fields[1]), Token: fields[2],
			CertHashes: append([][]byte(nil), fields[fixedFields:]...),
		}
	}
	holderBytes := 0
	if version == withHolder {
		holderBytes = count(len(b))
	}
	if !ok || len(b) != holderBytes {
		return errBad
	}
	*g = Grant{Endpoints: endpoints, Holder: string(b)}
	return nil
}
