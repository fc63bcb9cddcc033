package host

import "github.com/tickwire/tickwire/token"

// Minter returns what mints tokens for this server now, its secret key included.
// Without Config.Advertise, that key is good for this server alone, and with no Config.Store
// for this process.
func (s *Server) Minter() token.Minter {
	return token.Minter{Key: s.mintingKey(), Endpoints: s.Endpoints(), ProtocolID: s.cfg.ProtocolID}
}
