// Command minimal is a whole game. Run it with the argument "serve", then with none.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"runtime"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
)

type controls struct {
	X, Y float32 `wire:"range=-1..1,step=1/32"`
}

type player struct {
	X, Y float32 `wire:"range=0..1024,step=1/64,lerp"`
}

var (
	game    = tickwire.NewGame("minimal")
	pad     = tickwire.Input[controls](game, "pad")
	players = tickwire.Entity[player](game, "player")
	addr    = "localhost:7777"
)

func main() {
	// The one rule: the server runs it, and each client predicts with it.
	tickwire.Control(players, pad, func(s *tickwire.Step, p *player, in controls) {
		p.X = min(max(p.X+in.X*20*s.Dt, 0), 1024)
		p.Y = min(max(p.Y+in.Y*20*s.Dt, 0), 1024)
	})
	if len(os.Args) > 1 && runtime.GOOS != "js" { // a browser build leaves the server out
		room, err := tickwire.NewRoom(game, tickwire.RoomConfig{TickRate: 60})
		if err != nil {
			log.Fatal(err)
		}
		room.OnJoin(func(p *tickwire.Peer) { players.SpawnFor(p, player{}) })
		log.Fatal(host.ListenAndServe(context.Background(), addr, room))
	}
	client, err := host.Dial(context.Background(), game, host.DevServer(addr))
	if err != nil {
		log.Fatal(err)
	}
	for ; client.Err() == nil; time.Sleep(time.Second / 60) { // your engine's frame
		pad.Set(client, controls{X: 1, Y: 0.5})
		client.Update()
		for id, p := range players.Render(client) { // yours predicted, the others interpolated
			fmt.Printf("player %d at %.1f, %.1f   ", id, p.X, p.Y)
		}
		fmt.Print("\r")
	}
	log.Fatal(client.Err())
}
