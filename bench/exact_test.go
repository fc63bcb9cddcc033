package main

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/testenv/allocs"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// These are the workloads of the real sockets in virtual time, where their bytes,
// delays and allocations are exact.

func messageWorld(t *testing.T, m mode, net string) (*sim.World, *tickwire.Room) {
	room, err := newMessageRoom(m)
	if err != nil {
		t.Fatal(err)
	}
	world := sim.Test(t, sim.Config{Seed: 1, Net: netsim.MustParse(net)})
	if err := world.AddRoom("", room); err != nil {
		t.Fatal(err)
	}
	return world, room
}

func newClient(t *testing.T) *tickwire.Client {
	client, err := tickwire.NewClient(game, tickwire.ClientConfig{})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestReliableMessagesKeepTheirDelayAndBytes(t *testing.T) {
	world, room := messageWorld(t, feedMode, netsim.Reference)
	sentAt := map[string][]time.Duration{}
	room.OnTick(func(*tickwire.Step) {
		for p := range room.Peers() {
			sentAt[p.Player()] = append(sentAt[p.Player()], world.Now())
		}
	})
	var delays []float64
	for range 8 {
		client := newClient(t)
		machine := world.Join(client, sim.ClientConfig{FrameRate: 60 * phases})
		feeds.Receive(client, func(message [feedSize]byte) {
			sent := sentAt[machine.Player()][binary.LittleEndian.Uint32(message[:])]
			delays = append(delays, micros(world.Now()-sent)/1000)
		})
		world.At(3*time.Second, func() { delays = nil; machine.ResetTraffic() })
	}
	world.Run(40 * time.Second)
	var up, down, packets float64
	for _, machine := range world.Clients() {
		traffic, n := machine.Traffic(), float64(len(delays))
		up, down = up+float64(traffic.Up.Bytes)/n, down+float64(traffic.Down.Bytes)/n
		packets += float64(traffic.Up.Packets+traffic.Down.Packets) / n
	}
	p99 := quantile(delays, 0.99)
	t.Logf("p99 %.0f ms; a message takes %.1f bytes down, %.1f up and %.2f packets", p99, down, up, packets)
	if p99 > 150 || up+down > 150 {
		t.Error("too slow, or too many bytes")
	}
}

func TestEchoingAllocatesNothing(t *testing.T) {
	world, _ := messageWorld(t, echoMode, "rtt=20ms")
	client, received := newClient(t), 0
	echoes.Receive(client, func([echoSize]byte) { received++ })
	machine := world.Join(client, sim.ClientConfig{Frame: func() { _ = echoes.Send(client, [echoSize]byte{1}) }})
	world.Run(12 * time.Second)
	machine.ResetTraffic()
	received = 0
	allocated := allocs.Count(t, func() { world.Run(time.Second) })
	traffic := machine.Traffic()
	t.Logf("%d echoes: %+v", received, traffic)
	if allocated > 0 || received < 119 || traffic.Down.Packets > 121 || traffic.Down.Bytes > 121*(echoSize+36) {
		t.Errorf("%v allocations, or too many bytes", allocated)
	}
}

func TestThePublicScenesKeepTheirBytes(t *testing.T) {
	for i, most := range []float64{4.8, 13, 24} {
		scene := publicScenes[i]
		if rate, err := playPublic(scene.start, 1, 10*time.Second); err != nil || rate > most {
			t.Errorf("%s: %.2f kB/s, %v", scene.name, rate, err)
		}
	}
}
