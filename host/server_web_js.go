package host

import (
	"context"
	"errors"
	"sync"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/token"
)

// web is always nil in a browser.
type web struct{}

// Listen fails in a browser. It exists so that one package can hold server and client.
func Listen(context.Context, string, Config) (*Server, error) {
	return nil, errors.New("host: a browser cannot listen; use NewServer or Local for a game on this page")
}

// TakeRoom fails in a browser.
func (*Server) TakeRoom(context.Context, string, string, *tickwire.Room) error {
	return errors.New("host: TakeRoom needs a server from Listen")
}

func (*web) endpoints(s *Server) []token.Endpoint { return s.ownEndpoints("localhost") }
func (*web) aliases(*Server) []token.Endpoint     { return nil }
func (*web) replace(*Server, *sync.WaitGroup)     {}
func (*web) serve(*Server)                        {}
func (*web) close()                               {}
func (*web) addTo(*Stats)                         {}
