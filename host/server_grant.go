package host

import (
	"context"
	"slices"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
)

// localEndpoint is how a client in the server's own process reaches it.
var localEndpoint = token.Endpoint{Transport: "memory", Address: "local"}

func (s *Server) parseAdvertised() error {
	for _, text := range s.cfg.Advertise {
		e, err := token.ParseEndpoint(text)
		if err != nil {
			return err
		}
		s.advertised = append(s.advertised, e)
	}
	return nil
}

// Endpoints lists the ways to reach the server, best first, for a token.Minter. They
// are those of Config.Advertise, or else the addresses that it listens on.
func (s *Server) Endpoints() []token.Endpoint {
	if len(s.advertised) == 0 {
		return s.web.endpoints(s)
	}
	all := slices.Clone(s.advertised)
	for _, own := range s.ownEndpoints("localhost") {
		if own.Transport != token.WebTransport {
			all = append(all, own)
		}
		for i := range all {
			if all[i].Transport == own.Transport {
				all[i].CertHashes = own.CertHashes
			}
		}
	}
	return all
}

func (s *Server) ownEndpoints(hostname string) (all []token.Endpoint) {
	for _, t := range s.cfg.Transports {
		if advertiser, ok := t.(Advertiser); ok {
			all = append(all, advertiser.Endpoint(hostname))
		}
	}
	return all
}

// Grant mints a grant for this server, for a login handler in the same process.
func (s *Server) Grant(claims token.Claims) (token.Grant, error) {
	return s.mint(claims, s.Endpoints())
}

func (s *Server) mint(claims token.Claims, endpoints []token.Endpoint) (token.Grant, error) {
	return token.Minter{Key: s.mintingKey(), Endpoints: endpoints, ProtocolID: s.cfg.ProtocolID}.Mint(claims)
}

// Local returns a Source whose client joins this server through memory, with no
// socket: for single player, and for a host who plays.
func (s *Server) Local(claims token.Claims) Source { return localSource{server: s, claims: claims} }

// Local serves one room in this process until ctx ends, with no socket, and returns
// the Source that joins it. It also works in a browser.
func Local(ctx context.Context, room *tickwire.Room) Source {
	s, err := NewServer(Config{})
	if err == nil {
		if err = s.AddRoom("", room); err != nil {
			_ = s.Close() // it has nothing to flush
		}
	}
	if err != nil {
		return SourceFunc(func(context.Context) (token.Grant, error) { return token.Grant{}, err })
	}
	go func() {
		if err := s.Serve(ctx); err != nil {
			s.log.Error("local server failed", "error", err)
		}
	}()
	return s.Local(token.Claims{})
}

type localSource struct {
	server *Server
	claims token.Claims
}

func (l localSource) Grant(context.Context) (token.Grant, error) {
	if l.server.life.Err() != nil {
		return token.Grant{}, drive.Shutdown
	}
	return l.server.mint(l.claims, []token.Endpoint{localEndpoint})
}

func (l localSource) dialMemory() transport.Transport {
	return l.server.memory.Dial(l.server.local.Addr())
}
