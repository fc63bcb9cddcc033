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

const grantMagic = "TWG\x01"

// Grant is what a client needs to join: endpoints, best first, each with a token
// of its own. It is a secret of that client's, and travels as JSON or in binary.
type Grant struct {
	Endpoints []Endpoint `json:"endpoints"`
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
	b := binary.AppendUvarint([]byte(grantMagic), uint64(len(g.Endpoints)))
	for _, e := range g.Endpoints {
		fields := append([][]byte{[]byte(e.Transport), []byte(e.Address), e.Token}, e.CertHashes...)
		b = binary.AppendUvarint(b, uint64(len(fields)))
		for _, field := range fields {
			b = append(binary.AppendUvarint(b, uint64(len(field))), field...)
		}
	}
	return b, nil
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (g *Grant) UnmarshalBinary(b []byte) error {
	const fixedFields, maxFields = 3, 32
	errBad := errors.New("token: not a binary grant of version 1, or cut short")
	if len(b) < len(grantMagic) || string(b[:len(grantMagic)]) != grantMagic {
		return errBad
	}
	b = b[len(grantMagic):]
	ok := true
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
	if !ok || len(b) > 0 {
		return errBad
	}
	g.Endpoints = endpoints
	return nil
}
