package world_test

import (
	"io"
	"runtime"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

func threadTime() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &used) // every Linux has this clock
	return time.Duration(used.Nano())
}

// BenchmarkRecordingAMovingWorld records 20,000 entities that all move, with checkpoints and without. It
// reports what one adds to the worst of the ticks that write it, as a share of the interval.
func BenchmarkRecordingAMovingWorld(b *testing.B) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	type mote struct{ X, Y, Z, Speed float32 }
	game := tickwire.NewGame("moving")
	motes := tickwire.Entity[mote](game, "mote")
	const ticks, interval = 6, time.Second / 60
	// Each tick keeps its shortest time, which leaves out the machine's noise.
	run := func(saving bool, shortest []time.Duration) {
		room := roomtest.NewRoom(b, game, tickwire.RoomConfig{Saving: saving, Record: io.Discard, Seed: 1})
		for range 20000 {
			random := room.Rand()
			motes.Spawn(room, mote{float32(random.IntN(1000)), float32(random.IntN(1000)), 0, random.Float32()})
		}
		ran := 0 // using the room between ticks would take a checkpoint
		room.OnTick(func(*tickwire.Step) {
			ran++
			for _, m := range motes.All(room) {
				m.X += m.Speed
			}
		})
		m := roomtest.Serve(b, game, room, sim.Config{})
		for i := range shortest {
			start := threadTime()
			m.RunUntil(time.Second, func() bool { return ran > i })
			shortest[i] = min(shortest[i], threadTime()-start)
		}
	}
	with := slices.Repeat([]time.Duration{time.Hour}, ticks)
	without := slices.Clone(with)
	for b.Loop() {
		run(true, with)
		run(false, without)
	}
	for i := range with {
		with[i] -= without[i]
	}
	b.ReportMetric(100*float64(without[ticks-1])/float64(interval), "%-usual")
	b.ReportMetric(100*float64(slices.Max(with[1:]))/float64(interval), "%-more-to-write")
}
