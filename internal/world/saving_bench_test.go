package world_test

import (
	"io"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

// BenchmarkRecordingAnIdleWorld runs 4,096 chunks that never change, with and without a recording
// that has checkpoints. Each round is 10 s of play, and so has one.
func BenchmarkRecordingAnIdleWorld(b *testing.B) {
	type chunk struct {
		X, Y  int16
		Tiles []uint8 `wire:"max=256"`
	}
	game := tickwire.NewGame("idle")
	chunks := tickwire.Entity[chunk](game, "chunk")
	var matches [2]*roomtest.Match
	for i, record := range []io.Writer{nil, io.Discard} {
		room := roomtest.NewRoom(b, game, tickwire.RoomConfig{Saving: true, Record: record})
		for n := range int16(4096) {
			chunks.Spawn(room, chunk{n % 64, n / 64, make([]uint8, 256)})
		}
		matches[i] = roomtest.Serve(b, game, room, sim.Config{})
		matches[i].Run(10 * time.Second)
	}
	var spent [2]time.Duration
	for b.Loop() {
		for range 100 {
			for i, m := range matches {
				start := time.Now()
				m.Run(100 * time.Millisecond)
				spent[i] += time.Since(start)
			}
		}
	}
	b.ReportMetric(float64(spent[0].Microseconds())/float64(600*b.N), "µs/tick-unrecorded")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "times-unrecorded")
}
