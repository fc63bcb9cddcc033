package main

import (
	"context"
	"crypto/rand"
	"net/netip"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/token"
)

// advertised is the server's name in tokens. Nothing dials it.
const advertised = "bench.invalid:1"

// listen starts a server on loopback, which runs until the process ends.
func listen(config host.Config) (server *host.Server, port int, err error) {
	config.Keys, config.HandshakeRate, config.Log = token.Keys{secret}, 1000, quiet
	config.Advertise = []string{advertised}
	server, err = host.Listen(context.Background(), loopback+":0", config)
	if err != nil {
		return nil, 0, err
	}
	go func() { _ = server.Serve(context.Background()) }()
	addr, err := netip.ParseAddrPort(server.Addr())
	return server, int(addr.Port()), err
}

// backEnd mints grants that lead to one endpoint, which may be that of a simulated link.
type backEnd struct {
	via  token.Endpoint
	room string
}

func (b backEnd) Grant(context.Context) (token.Grant, error) {
	grant, err := token.Mint(secret, token.Claims{Player: rand.Text(), Room: b.room, Roles: token.Player}, advertised)
	if err != nil {
		return grant, err
	}
	grant.Endpoints[0].Transport, grant.Endpoints[0].Address = b.via.Transport, b.via.Address
	return grant, nil
}

func dial(game *tickwire.Game, addr, room string) (*tickwire.Client, error) {
	endpoint, err := token.ParseEndpoint(addr)
	if err != nil {
		return nil, err
	}
	return host.Dial(context.Background(), game, backEnd{endpoint, room})
}
