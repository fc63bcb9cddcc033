package session

import (
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/token"
)

// maxDestination leaves room for the rest of a welcome.
const maxDestination = drive.MaxPayload - 64

// destination is the server that a room moves to.
type destination struct {
	endpoints []token.Endpoint
	// samePort says that it takes the present one's port, so endpoints has only the other transports.
	samePort bool
}

func (d destination) append(b []byte) []byte {
	endpoints, _ := token.Grant{Endpoints: d.endpoints}.MarshalBinary()
	return append(append(b, flag(d.samePort)), endpoints...)
}

func parseDestination(b []byte) (destination, bool) {
	var grant token.Grant
	if len(b) == 0 || grant.UnmarshalBinary(b[1:]) != nil {
		return destination{}, false
	}
	d := destination{grant.Endpoints, b[0]&1 != 0}
	return d, d.samePort || len(d.endpoints) > 0
}

func (d destination) check() error {
	b := d.append(nil)
	if _, ok := parseDestination(b); !ok || len(b) > maxDestination {
		return fmt.Errorf("it needs from 1 to %d endpoints, of %d bytes in all", token.MaxEndpoints, maxDestination)
	}
	return nil
}

// keeps reports whether an endpoint of the old server leads to the new one.
func (d destination) keeps(old token.Endpoint) bool {
	return d.samePort && (old.Transport == token.UDP || old.Transport == token.WebSocket)
}

// merge adds its endpoints to the routes that it keeps. As in a grant, WebSocket comes last.
func (d destination) merge(kept []*route) []*route {
	at := slices.IndexFunc(kept, func(r *route) bool { return r.endpoint.Transport == token.WebSocket })
	if at < 0 {
		at = len(kept)
	}
	for i, e := range d.endpoints {
		kept = slices.Insert(kept, at+i, &route{endpoint: e})
	}
	return kept
}
