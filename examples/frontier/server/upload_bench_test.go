package server_test

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/examples/frontier/bot"
	"github.com/tickwire/tickwire/examples/frontier/server"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// BenchmarkHostUpload reports what the first of eight bots sends as the host, with two standbys and with none.
func BenchmarkHostUpload(b *testing.B) {
	for b.Loop() {
		b.ReportMetric(hostUpload(b, sim.Migration{}), "B/s-without")
		b.ReportMetric(hostUpload(b, sim.Migration{Open: openHosted}), "B/s-with")
	}
}

func openHosted() (*tickwire.Room, error) {
	return server.NewRoom(tickwire.RoomConfig{Seed: 1, Log: roomtest.Quiet})
}

func hostUpload(b *testing.B, migration sim.Migration) (bytesPerSecond float64) {
	const seconds = 20
	world := sim.Test(b, sim.Config{Seed: 1, Net: netsim.MustParse(netsim.Reference)})
	match := world.NewMatch(sim.MatchConfig{})
	for n := range 8 {
		config := bot.Config(n)
		config.Log = roomtest.Quiet
		client, err := tickwire.NewClient(frontier.Game, config)
		roomtest.Must(b, err)
		player := bot.New(client, 1<<16+uint64(n))
		machine := sim.PeerConfig{Frame: func() { player.Frame(time.Second / 60) }, Migration: migration}
		if n > 0 {
			match.JoinRoom(client, machine)
			continue
		}
		room, err := openHosted()
		roomtest.Must(b, err)
		match.CreateRoom(room, machine).Play(client)
	}
	world.Run(7 * time.Second)
	match.Host().ResetTraffic()
	world.Run(seconds * time.Second)
	return float64(match.Host().Traffic().Up.Bytes) / seconds
}
