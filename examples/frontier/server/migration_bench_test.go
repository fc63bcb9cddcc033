package server_test

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/examples/frontier/bot"
	"github.com/tickwire/tickwire/examples/frontier/server"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// hostedGame is eight bots in a room that the first hosts, in virtual time.
type hostedGame struct {
	world *sim.World
	host  *sim.Peer
	// outage is the longest that a guest has gone without a snapshot.
	outage time.Duration
}

func newHostedGame(b *testing.B, seed uint64, migrates bool) *hostedGame {
	quiet := slog.New(slog.DiscardHandler)
	g := &hostedGame{world: sim.Test(b, sim.Config{Seed: seed, Net: netsim.MustParse(netsim.Reference)})}
	match := g.world.NewMatch(sim.MatchConfig{})
	open := func() (*tickwire.Room, error) { return server.NewRoom(tickwire.RoomConfig{Seed: seed, Log: quiet}) }
	for n := range 8 {
		config := bot.Config(n)
		config.Log = quiet
		client, err := tickwire.NewClient(frontier.Game, config)
		if err != nil {
			b.Fatal(err)
		}
		player := bot.New(client, seed<<16+uint64(n))
		machine := sim.PeerConfig{Frame: func() { player.Frame(time.Second / 60) }}
		if migrates {
			machine.Migration.Open = open
		}
		if n > 0 {
			machine.Draw = g.timeSnapshots(client)
			match.JoinRoom(client, machine)
			continue
		}
		room, err := open()
		if err != nil {
			b.Fatal(err)
		}
		g.host = match.CreateRoom(room, machine)
		g.host.Play(client)
	}
	g.world.Run(3 * time.Second)
	g.outage = 0
	g.world.Run(4*time.Second + time.Duration(seed*37%1000)*time.Millisecond)
	return g
}

func (g *hostedGame) timeSnapshots(client *tickwire.Client) (draw func()) {
	var count uint64
	var at time.Duration
	return func() {
		if client.Status() == tickwire.Playing && client.Stats().Snapshots != count {
			count, at = client.Stats().Snapshots, g.world.Now()
		}
		if count > 0 {
			g.outage = max(g.outage, g.world.Now()-at)
		}
	}
}

// BenchmarkMigration reports the worst guest's outage, over as many seeds as it has iterations.
func BenchmarkMigration(b *testing.B) {
	for name, end := range map[string]func(*sim.Peer){"leaves": (*sim.Peer).Close, "crashes": func(p *sim.Peer) { p.Kill() }} {
		b.Run(name, func(b *testing.B) {
			var outages []float64
			var before time.Duration
			for b.Loop() {
				g := newHostedGame(b, uint64(1+len(outages)), true)
				before, g.outage = max(before, g.outage), 0
				end(g.host)
				g.world.Run(2500 * time.Millisecond)
				outages = append(outages, float64(g.outage.Milliseconds()))
			}
			b.Log(outages)
			b.ReportMetric(float64(before.Milliseconds()), "worst-ms-before")
			slices.Sort(outages)
			b.ReportMetric(outages[len(outages)/2], "median-ms")
			b.ReportMetric(outages[len(outages)-1], "worst-ms")
		})
	}
}

// BenchmarkHostUpload reports what the host sends, with two standbys and with none.
func BenchmarkHostUpload(b *testing.B) {
	const seconds = 20
	rate := func(migrates bool) float64 {
		g := newHostedGame(b, 1, migrates)
		g.host.ResetTraffic()
		g.world.Run(seconds * time.Second)
		return float64(g.host.Traffic().Up.Bytes) / seconds
	}
	for b.Loop() {
		b.ReportMetric(rate(false), "B/s-without")
		b.ReportMetric(rate(true), "B/s-with")
	}
}
