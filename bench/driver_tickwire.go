package main

import (
	"log/slog"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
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
	server, port, err := listen(host.Config{})
	if err != nil {
		return 0, err
	}
	return port, server.AddRoom("", room)
}

func dialTickwire(_ mode, addr string, receive func([]byte)) (client, error) {
	c, err := dial(game, addr, "")
	if err != nil {
		return client{}, err
	}
	echoes.Receive(c, func(message [echoSize]byte) { receive(message[:]) })
	feeds.Receive(c, func(message [feedSize]byte) { receive(message[:]) })
	return client{send: func(message []byte) error { return echoes.Send(c, [echoSize]byte(message)) }, poll: c.Update}, nil
}
