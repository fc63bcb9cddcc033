package host

import (
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/platform"
	"github.com/tickwire/tickwire/token"
)

// audience lists the addresses that a token under a shared key may be sealed for.
func (s *Server) audience() (all []netip.AddrPort) {
	endpoints := append(s.Endpoints(), localEndpoint)
	if len(s.advertised) == 0 {
		endpoints = slices.Concat(endpoints, s.web.aliases(s))
	}
	for _, e := range endpoints {
		if audience, err := e.Audience(); err == nil {
			all = append(all, audience)
		}
	}
	return all
}

// mintingKey is the first key, unless the server has not been told its address. Its own
// grants then name it as each client reached it, so no other server may accept them.
func (s *Server) mintingKey() token.Key {
	first := s.keys.current()[0]
	if len(s.advertised) > 0 {
		return first
	}
	return s.keys.own(first)
}

// ownKeys lists the keys whose tokens are for this server, whatever address they name.
func (s *Server) ownKeys(keys token.Keys) (own token.Keys) {
	if len(s.advertised) > 0 {
		return nil
	}
	for _, key := range keys {
		own = append(own, s.keys.own(key))
	}
	return own
}

// strayTokens is what was last logged of tokens for other addresses.
type strayTokens struct {
	count      uint64
	quietUntil time.Duration
}

// reportStrayTokens explains what its players see only as silence, if the server is
// behind NAT or a proxy and nobody has said so.
func (s *Server) reportStrayTokens() {
	if len(s.advertised) > 0 || !s.keys.given() || platform.Now() < s.strays.quietUntil {
		return
	}
	if count := s.gate.Stats().Dropped.Elsewhere; count > s.strays.count {
		s.strays = strayTokens{count: count, quietUntil: platform.Now() + time.Minute}
		s.log.Error("refusing tokens for another address or protocol id; if players reach this server by a name, "+
			"NAT or a proxy, list those endpoints in Config.Advertise", "requests", count)
	}
}
