package host

import "github.com/tickwire/tickwire/token"

// Minter returns what mints tokens for this server now, its secret key included.
func (s *Server) Minter() token.Minter {
	return token.Minter{Key: s.keys.current()[0], Endpoints: s.Endpoints(), ProtocolID: s.cfg.ProtocolID}
}
