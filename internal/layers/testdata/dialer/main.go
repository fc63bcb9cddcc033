// Dialer uses all that a game's shared code and its client may, and serves nothing.
package main

import (
	"context"
	"fmt"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
)

type body struct{ X float32 }

var (
	game   = tickwire.NewGame("dialer")
	pad    = tickwire.Input[bool](game, "pad")
	bodies = tickwire.Entity[body](game, "body")
	score  = tickwire.Single[int](game, "score")
	ground = tickwire.Static[float32](game, "ground")
	spark  = tickwire.Effect[body](game, "spark")
	hit    = tickwire.Event[tickwire.ID](game, "hit")
	chat   = tickwire.Command[string](game, "chat")
	buy    = tickwire.Request[string, int](game, "buy")
)

func main() {
	tickwire.Control(bodies, pad, func(s *tickwire.Step, b *body, fire bool) {
		b.X += *ground.Get(s) + float32(*score.Get(s)) + float32(s.SeenTick())
		for id, other := range bodies.Seen(s) {
			if fire {
				bodies.Despawn(s, bodies.Spawn(s, *bodies.Get(s, id)))
				spark.Emit(s, other)
				hit.Emit(s, id)
			}
		}
	})
	client, err := host.Dial(context.Background(), game, host.Backend{URL: "http://localhost"})
	if err != nil {
		panic(err)
	}
	defer client.Close()
	pad.Set(client, true)
	buy.Call(client, "sword", func(int, error) { fmt.Println(chat.Send(client, "hello")) })
	client.Update()
	for id, b := range bodies.Render(client) {
		fmt.Println(id, b)
	}
}
