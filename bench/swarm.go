package main

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/swarm"
	swarmload "github.com/tickwire/tickwire/examples/swarm/workload"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/wire"
)

const (
	swarmRate    = 30
	swarmWalkers = 1000
	swarmRadius  = 180
	swarmWarmUp  = 2 * time.Second // as the swarm's own workload has it
)

var swarmNet = netsim.MustParse("rtt=60ms")

// scene is a swarm and who watches it. Client n follows walker n.
type scene struct {
	walkers, clients int
	radius           float64
	seed             uint64
	warmUp, measured time.Duration
}

func swarmBytes(ctx context.Context, s settings) ([]*figure, error) {
	f := &figure{Name: "1,000 walkers, one client, rtt=60ms: bytes a tick"}
	for round := range s.turns {
		sc := scene{walkers: swarmWalkers, clients: 1, seed: uint64(round + 1), warmUp: swarmWarmUp, measured: 6 * s.window}
		r, err := swarmload.Run(ctx, swarmload.Config{
			Players: 1, Entities: sc.walkers, TickRate: swarmRate, Duration: sc.warmUp + sc.measured, Net: swarmNet, Seed: sc.seed,
		})
		if err != nil {
			return nil, err
		}
		if r.Wrong > 0 || r.Stale > 0 || !r.Converged {
			return nil, fmt.Errorf("the client did not follow the server: %+v", *r)
		}
		f.add(ours, r.SnapshotBytes)
		if peer, err := runColyseus(ctx, s, sc); err == nil {
			f.add(colyseus, peer.Bytes)
		} else if err := excuse(colyseus, err, f); err != nil {
			return nil, err
		}
	}
	return []*figure{f}, nil
}

func swarmCPU(ctx context.Context, s settings) ([]*figure, error) {
	cpu := &figure{Name: "1,000 walkers, 100 clients, radius 180: server CPU a tick, µs"}
	sent := &figure{Name: "bytes a tick to each client"}
	allocs := &figure{Name: "server allocations a tick"}
	sc := scene{walkers: swarmWalkers, clients: 100 / s.shrink, radius: swarmRadius, seed: 1, warmUp: 2 * s.window, measured: 3 * s.window}
	t, bytes, err := sc.record()
	if err != nil {
		return nil, err
	}
	for range s.turns {
		c, err := t.play(1)
		if err != nil {
			return nil, err
		}
		cpu.add(ours, c.mean)
		sent.add(ours, bytes)
		allocs.add(ours, c.allocations)
		if peer, err := runColyseus(ctx, s, sc); err == nil {
			cpu.add(colyseus, peer.Micros)
			cpu.add(colyseus+", less its driver's interest scan", peer.Micros-peer.Interest)
			sent.add(colyseus, peer.Bytes)
		} else if err := excuse(colyseus, err, cpu, sent); err != nil {
			return nil, err
		}
	}
	return []*figure{cpu, sent, allocs}, nil
}

func (sc scene) newRoom() (*tickwire.Room, *swarm.Swarm, error) {
	room, err := tickwire.NewRoom(swarm.Game, tickwire.RoomConfig{TickRate: swarmRate, MaxPlayers: sc.clients, Seed: sc.seed})
	if err != nil {
		return nil, nil, err
	}
	walkers := swarm.Populate(room, sc.walkers)
	room.OnTick(func(step *tickwire.Step) {
		for p := range room.Peers() {
			n, _ := strconv.Atoi(p.Player())
			w := swarm.Walkers.Get(step, walkers.IDs[n])
			p.SetView(sc.radius, [3]float64{float64(w.X), float64(w.Y)})
		}
	})
	return room, walkers, nil
}

// record plays the scene with real clients, checks what they end up with, and also
// returns the bytes a tick that each was sent.
func (sc scene) record() (t *tape, bytes float64, err error) {
	world := sim.New(sim.Config{Seed: sc.seed, Net: swarmNet})
	var walkers *swarm.Swarm
	t, room, err := record(world, func() (room *tickwire.Room, err error) {
		room, walkers, err = sc.newRoom()
		return room, err
	})
	if err != nil {
		return nil, 0, err
	}
	clients := make([]*tickwire.Client, sc.clients)
	for n := range clients {
		if clients[n], err = tickwire.NewClient(swarm.Game, tickwire.ClientConfig{}); err != nil {
			return nil, 0, err
		}
		machine := world.Join(clients[n], sim.ClientConfig{Player: strconv.Itoa(n)})
		world.At(sc.warmUp, machine.ResetTraffic)
	}
	t.mark(world, sc.warmUp, sc.measured)
	for _, machine := range world.Clients() {
		bytes += float64(machine.Traffic().Down.Plaintext)
	}
	walkers.Stopped = true
	world.Run(time.Second / 2)
	for n, client := range clients {
		if err := sc.check(room, client, walkers.IDs[n]); err != nil {
			return nil, 0, fmt.Errorf("client %d: %w", n, err)
		}
	}
	t.newRoom = func() (*tickwire.Room, error) {
		room, _, err := sc.newRoom()
		return room, err
	}
	return t, bytes / float64(sc.clients) / (sc.measured.Seconds() * swarmRate), world.Err()
}

// check compares a client with a world that has stopped.
func (sc scene) check(room *tickwire.Room, client *tickwire.Client, followed tickwire.ID) error {
	codec, err := wire.Compile[swarm.Walker]()
	if err != nil {
		return err
	}
	held, centre := map[tickwire.ID]swarm.Walker{}, swarm.Walkers.Get(room, followed)
	for id, w := range swarm.Walkers.Latest(client) {
		held[id] = w
	}
	for id, w := range swarm.Walkers.All(room) {
		want, distance := *w, math.Hypot(float64(w.X-centre.X), float64(w.Y-centre.Y))
		codec.Quantize(&want)
		if got, ok := held[id]; ok && got != want || !ok && distance < sc.radius-0.01 {
			return fmt.Errorf("walker %d is %+v, and should be %+v", id, got, want)
		}
	}
	return nil
}
