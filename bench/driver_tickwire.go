package main

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/netip"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/token"
)

var (
	game   = tickwire.NewGame("bench")
	echoes = tickwire.Command[[echoSize]byte](game, "echo", tickwire.Unreliable)
	feeds  = tickwire.Command[[feedSize]byte](game, "feed", tickwire.ReliableOrdered)
)

var quiet = slog.New(slog.DiscardHandler)

func newMessageRoom(m mode) (*tickwire.Room, error) {
	room, err := tickwire.NewRoom(game, tickwire.RoomConfig{TickRate: 60, Log: quiet})
	if err != nil {
		return nil, err
	}
	// A message that cannot be sent shows at the client, as one that never came.
	echoes.Handle(room, func(from *tickwire.Peer, message [echoSize]byte) { _ = echoes.SendTo(from, message) })
	if m == feedMode {
		next := map[*tickwire.Peer]uint32{}
		room.OnTick(func(*tickwire.Step) {
			for p := range room.Peers() {
				var message [feedSize]byte
				stamp(message[:], next[p])
				_ = feeds.SendTo(p, message)
				next[p]++
			}
		})
	}
	return room, nil
}

func serveTickwire(m mode) (int, error) {
	room, err := newMessageRoom(m)
	if err != nil {
		return 0, err
	}
	server, err := host.Listen(context.Background(), loopback+":0", host.Config{
		Keys: token.Keys{secret}, Advertise: []string{advertised}, HandshakeRate: 1000, Log: quiet,
	})
	if err != nil {
		return 0, err
	}
	if err := server.AddRoom("", room); err != nil {
		return 0, err
	}
	go func() { _ = server.Serve(context.Background()) }()
	addr, err := netip.ParseAddrPort(server.Addr())
	return int(addr.Port()), err
}

// advertised is the server's name in tokens. Nothing dials it.
const advertised = "bench.invalid:1"

// backEnd mints grants that lead to one endpoint, which may be that of a simulated link.
type backEnd struct{ via token.Endpoint }

func (b backEnd) Grant(context.Context) (token.Grant, error) {
	grant, err := token.Mint(secret, token.Claims{Player: rand.Text(), Roles: token.Player}, advertised)
	if err != nil {
		return grant, err
	}
	grant.Endpoints[0].Transport, grant.Endpoints[0].Address = b.via.Transport, b.via.Address
	return grant, nil
}

func dialTickwire(_ mode, addr string, receive func([]byte)) (client, error) {
	endpoint, err := token.ParseEndpoint(addr)
	if err != nil {
		return client{}, err
	}
	c, err := host.Dial(context.Background(), game, backEnd{endpoint})
	if err != nil {
		return client{}, err
	}
	echoes.Receive(c, func(message [echoSize]byte) { receive(message[:]) })
	feeds.Receive(c, func(message [feedSize]byte) { receive(message[:]) })
	return client{send: func(message []byte) error { return echoes.Send(c, [echoSize]byte(message)) }, poll: c.Update}, nil
}
