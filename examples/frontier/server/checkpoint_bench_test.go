package server_test

import (
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/examples/frontier/bot"
	"github.com/tickwire/tickwire/examples/frontier/server"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

// BenchmarkCheckpoint times all that a tick waits for as a journal starts afresh: a checkpoint, and the
// whole record. Eight bots play for a second between two. The first has no block that it can reuse.
func BenchmarkCheckpoint(b *testing.B) {
	const interval = time.Second / 60
	room, err := server.NewRoom(tickwire.RoomConfig{Seed: 1, TickRate: 60, Log: roomtest.Quiet})
	roomtest.Must(b, err)
	m := roomtest.Serve(b, frontier.Game, room, sim.Config{})
	for errand := range 8 {
		p := m.AddWith(frontier.Game, bot.Config(errand), sim.ClientConfig{})
		player := bot.New(p.Client, uint64(errand))
		p.Frame = func() { player.Frame(interval) }
	}
	m.Run(20 * time.Second)
	savable := drive.Core[drive.Room](room).Settings().Savable
	var shares []float64
	size := 0
	for b.Loop() {
		m.Run(time.Second)
		start := time.Now()
		size = len(savable.Suspend())
		shares = append(shares, 100*float64(time.Since(start))/float64(interval))
		savable.Resume()
	}
	b.ReportMetric(shares[0], "%-of-interval-first")
	slices.Sort(shares)
	b.ReportMetric(shares[len(shares)/2], "%-of-interval-median")
	b.ReportMetric(shares[len(shares)-1], "%-of-interval-worst")
	b.ReportMetric(float64(size), "bytes")
}
