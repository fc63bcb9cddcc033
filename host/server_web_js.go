package host

import (
	"context"
	"errors"

	"github.com/tickwire/tickwire/token"
)

// web is always nil in a browser.
type web struct{}

// Listen fails in a browser. It exists so that one package can hold server and client.
func Listen(context.Context, string, Config) (*Server, error) {
	return nil, errors.New("host: a browser cannot listen; use NewServer or Local for a game on this page")
}

func (*web) endpoints(s *Server) []token.Endpoint { return s.ownEndpoints("localhost") }
func (*web) aliases(*Server) []token.Endpoint     { return nil }
func (*web) start(*Server)                        {}
func (*web) close()                               {}
func (*web) addTo(*Stats)                         {}
