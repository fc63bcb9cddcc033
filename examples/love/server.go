// Command love serves the game that main.lua draws in LÖVE. From the repository's root:
//
//	go run ./cmd/tickwire bind c ./examples/love/game --out examples/love/lib
//	go run ./examples/love
//	love examples/love    # in other terminals
package main

import (
	"context"
	"flag"
	"log"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/love/game"
	"github.com/tickwire/tickwire/host"
)

func main() {
	addr := flag.String("listen", "localhost:7777", "the `address` for UDP and HTTP")
	flag.Parse()
	room, err := tickwire.NewRoom(game.Game, tickwire.RoomConfig{TickRate: 60})
	if err != nil {
		log.Fatal(err)
	}
	room.OnJoin(func(p *tickwire.Peer) {
		game.Players.SpawnFor(p, game.Player{X: float32(100 + room.Rand().IntN(600)), Y: 300})
	})
	log.Fatal(host.ListenAndServe(context.Background(), *addr, room))
}
