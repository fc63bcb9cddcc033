package main

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

const crowdRate = 60

var nearNet = netsim.MustParse("rtt=10ms")

type dot struct {
	X, Y float32 `wire:"range=0..<1024,step=1/64,pos"`
}

var (
	crowdGame = tickwire.NewGame("crowd")
	dots      = tickwire.Entity[dot](crowdGame, "dot")
)

// crowd is a room in which everything moves and everyone sees it all. Each dot walks at 5 units
// a second, and turns at random about once a second.
type crowd struct {
	*tickwire.Room
	stopped bool
}

func newCrowd(size, clients int) (*crowd, error) {
	room, err := tickwire.NewRoom(crowdGame, tickwire.RoomConfig{TickRate: crowdRate, MaxPlayers: clients, Seed: 1})
	if err != nil {
		return nil, err
	}
	c, dice, steps := &crowd{Room: room}, rand.New(rand.NewPCG(1, 0)), make([]dot, size)
	turn := func(step *dot) {
		sin, cos := math.Sincos(between(dice, 0, 2*math.Pi))
		*step = dot{float32(5 * cos / crowdRate), float32(5 * sin / crowdRate)}
	}
	for i := range steps {
		turn(&steps[i])
		dots.Spawn(room, dot{float32(between(dice, 200, 800)), float32(between(dice, 200, 800))})
	}
	room.OnTick(func(s *tickwire.Step) {
		if c.stopped {
			return
		}
		i := 0
		for _, d := range dots.All(s) {
			if dice.IntN(crowdRate) == 0 {
				turn(&steps[i])
			}
			d.X, d.Y = d.X+steps[i].X, d.Y+steps[i].Y
			i++
		}
	})
	return c, nil
}

func joinCrowd(world *sim.World, count int) (clients []*tickwire.Client, err error) {
	for range count {
		client, err := tickwire.NewClient(crowdGame, tickwire.ClientConfig{})
		if err != nil {
			return nil, err
		}
		world.Join(client, sim.ClientConfig{})
		clients = append(clients, client)
	}
	return clients, nil
}

// stop brings the crowd to rest, once it is sure that the clients were keeping up.
func (c *crowd) stop(world *sim.World, clients []*tickwire.Client, size int, rest time.Duration) error {
	if err := checkFresh(dots, clients[0], size, func() { world.Run(time.Second / crowdRate) }); err != nil {
		return err
	}
	c.stopped = true
	world.Run(rest)
	for _, client := range clients {
		if err := checkEqual(dots, c.Room, client); err != nil {
			return err
		}
	}
	return world.Err()
}

func crowdCPU(ctx context.Context, s settings) ([]*figure, error) {
	cpu := &figure{Name: "250 moving entities, all seen by 250 clients at 60 Hz, rtt=60ms: server CPU a tick, µs"}
	sent := &figure{Name: "bytes a tick to each client"}
	size, world := 250/s.shrink, sim.New(sim.Config{Seed: 1, Net: swarmNet})
	var latest *crowd
	t, _, err := record(world, func() (room *tickwire.Room, err error) {
		if latest, err = newCrowd(size, size); err != nil {
			return nil, err
		}
		return latest.Room, nil
	})
	if err != nil {
		return nil, err
	}
	clients, err := joinCrowd(world, size)
	if err != nil {
		return nil, err
	}
	const warmUp = 2 * time.Second
	measured, first := s.window/2, world.Clients()[0]
	world.At(warmUp, first.ResetTraffic)
	t.mark(world, warmUp, measured)
	sent.add(ours, float64(first.Traffic().Down.Plaintext)/measured.Seconds()/crowdRate)
	if err := latest.stop(world, clients, size, time.Second/4); err != nil {
		return nil, err
	}
	for range s.turns {
		c, err := t.play(1)
		if err != nil {
			return nil, err
		}
		cpu.add(ours, c.mean)
	}
	return []*figure{cpu, sent}, ctx.Err()
}

// heapHeld runs once, since what is live does not vary.
func heapHeld(ctx context.Context, s settings) ([]*figure, error) {
	moving := &figure{Name: "10,000 moving entities at 60 Hz, rtt=60ms: heap of the server and one client, MiB"}
	rested := &figure{Name: "the same after 15 s at rest"}
	size, empty := 10_000/s.shrink, heldBytes()
	c, err := newCrowd(size, 1)
	if err != nil {
		return nil, err
	}
	world := sim.New(sim.Config{Seed: 1, Net: swarmNet})
	if err := world.AddRoom("", c.Room); err != nil {
		return nil, err
	}
	clients, err := joinCrowd(world, 1)
	if err != nil {
		return nil, err
	}
	world.Run(5 * s.window)
	moving.add(ours, float64(heldBytes()-empty)/(1<<20))
	if err := c.stop(world, clients, size, 15*time.Second); err != nil {
		return nil, err
	}
	rested.add(ours, float64(heldBytes()-empty)/(1<<20))
	runtime.KeepAlive(world)
	return []*figure{moving, rested}, ctx.Err()
}
