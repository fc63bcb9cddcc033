//go:build linux || darwin

package workload_test

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tickwire/tickwire/examples/arena/workload"
)

// threadTime is the processor time of this thread, which other programs do not add to.
func threadTime(b *testing.B) time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now); err != nil {
		b.Fatal(err)
	}
	return time.Duration(now.Nano())
}

// BenchmarkTick times the server's tick: its inputs, the game, and coding and sealing
// every snapshot. The clients run between ticks and are left out, but they do leave
// the server with cold caches.
func BenchmarkTick(b *testing.B) {
	const players, tickRate = 64, 128
	config := workload.Config{Players: players, Seed: 1, Net: reference}
	config.Server.Room.TickRate = tickRate
	m := start(b, config)
	m.World.Run(workload.WarmUp)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var times []time.Duration
	for b.Loop() {
		tick, before := m.Room.Tick(), threadTime(b)
		m.World.RunUntil(time.Second, func() bool {
			now := threadTime(b)
			if m.Room.Tick() == tick {
				before = now
				return false
			}
			times = append(times, now-before)
			return true
		})
	}
	if r := m.Report(); r.Connected != players {
		b.Fatalf("%+v", r)
	}
	slices.Sort(times)
	p99 := times[len(times)*99/100]
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(times[len(times)/2].Microseconds()), "median-µs")
	b.ReportMetric(float64(p99.Microseconds()), "p99-µs")
	b.ReportMetric(100*p99.Seconds()*tickRate, "p99-%-of-tick")
}
