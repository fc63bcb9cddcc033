package main

import (
	"context"
	"fmt"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/bot"
	"github.com/tickwire/tickwire/examples/arena/server"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

const arenaRate = 128

func arenaTick(ctx context.Context, s settings) ([]*figure, error) {
	p99 := &figure{Name: "64 players at 128 Hz on the reference link: p99 tick, % of its interval"}
	median := &figure{Name: "median tick, µs"}
	allocs := &figure{Name: "server allocations a tick, with kills and rockets"}
	for _, rate := range []int{arenaRate, arenaRate / 4} {
		t, err := recordArena(64/s.shrink, rate, s.window)
		if err != nil {
			return nil, err
		}
		name := fmt.Sprintf("%s, %d snapshots a second", ours, rate)
		for range s.turns {
			c, err := t.play(1)
			if err != nil {
				return nil, err
			}
			p99.add(name, 100*quantile(c.ticks, 0.99)/micros(time.Second/arenaRate))
			median.add(name, quantile(c.ticks, 0.5))
			allocs.add(name, c.allocations)
		}
	}
	return []*figure{p99, median, allocs}, ctx.Err()
}

func recordArena(players, snapshotRate int, window time.Duration) (*tape, error) {
	world := sim.New(sim.Config{Seed: 1, Net: netsim.MustParse(netsim.Reference)})
	t, room, err := record(world, func() (*tickwire.Room, error) {
		return server.NewRoom(server.Config{Room: tickwire.RoomConfig{TickRate: arenaRate, SnapshotRate: snapshotRate, MaxPlayers: players, Seed: 1}})
	})
	if err != nil {
		return nil, err
	}
	clients := make([]*tickwire.Client, players)
	for n := range clients {
		if clients[n], err = tickwire.NewClient(arena.Game, bot.Config(n)); err != nil {
			return nil, err
		}
		b := bot.New(clients[n], uint64(n))
		world.Join(clients[n], sim.ClientConfig{Frame: func() { b.Frame(time.Second / 60) }})
	}
	t.mark(world, max(window, 2*time.Second), window)
	for n, client := range clients {
		if _, _, ok := arena.Players.Mine(client); !ok || client.Status() != tickwire.Playing {
			return nil, fmt.Errorf("bot %d is not playing: %v", n, client.Status())
		}
	}
	if stats := room.Stats(); stats.InputsMissed > stats.Inputs/20 {
		return nil, fmt.Errorf("the room missed %d inputs, and had %d", stats.InputsMissed, stats.Inputs)
	}
	return t, world.Err()
}
