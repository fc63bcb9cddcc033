package snapshot

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/testenv/allocs"
	"github.com/tickwire/tickwire/wire"
)

// crowd is a world of units, of which a random half walk and now and then turn.
type crowd struct {
	rng     *rand.Rand
	units   []unit
	walking []bool
	pace    [][2]float32
	row     wire.Row
	scratch unit
}

func newCrowd(n int) *crowd {
	c := &crowd{rng: rand.New(rand.NewPCG(1, 2)), units: make([]unit, n), walking: make([]bool, n), pace: make([][2]float32, n)}
	for i, rank := range c.rng.Perm(n) {
		c.units[i] = unit{X: c.rng.Float32() * 1023, Y: c.rng.Float32() * 1023, Health: 100}
		c.walking[i] = rank < n/2
		c.turn(i)
	}
	return c
}

func (c *crowd) turn(i int) {
	c.units[i].Facing = (c.rng.Float32()*2 - 1) * math.Pi
	sin, cos := math.Sincos(float64(c.units[i].Facing))
	c.pace[i] = [2]float32{float32(cos / 6), float32(sin / 6)}
}

func (c *crowd) step(w *World, everyone bool) {
	for i := range c.units {
		u, hurt := &c.units[i], c.rng.IntN(100) == 0
		if hurt {
			u.Health = uint8(c.rng.IntN(128))
		}
		if c.walking[i] {
			if c.rng.IntN(30) == 0 {
				c.turn(i)
			}
			u.X, u.Y = max(0, min(u.X+c.pace[i][0], 1023)), max(0, min(u.Y+c.pace[i][1], 1023))
		}
		if everyone || hurt || c.walking[i] {
			units.Pack(&c.row, u)
			w.Put(ID(i+1), 0, Meta{}, c.row)
		}
	}
}

// bytesPerTick runs a crowd for a warm-up and then for a measured time.
func bytesPerTick(r *rig, c *crowd) float64 {
	const warmUp, measured = 60, 240
	total := 0
	for tick := range warmUp + measured {
		if tick == warmUp {
			for _, client := range r.clients {
				total -= client.bytes
				client.viewer.Measure(true)
			}
		}
		c.step(r.world, tick == 0)
		r.step()
	}
	for _, client := range r.clients {
		total += client.bytes
	}
	return float64(total) / measured / float64(len(r.clients))
}

func TestBytesForALargeCrowd(t *testing.T) {
	r := newRig(t, WorldConfig{TickRate: 30})
	c := r.join("rtt=60ms", ViewerConfig{}, 0)
	bytes := bytesPerTick(r, newCrowd(1000))
	byType := c.viewer.Stats().Types[0]
	t.Logf("%.1f bytes a tick; in all, framing %.0f and cells %.0f", bytes, byType.Framing, byType.Cells)
	if bytes > 370 {
		t.Errorf("%.1f bytes a tick", bytes)
	}
	if share := byType.Bytes() / 240 / bytes; share < 0.98 || share > 1 {
		t.Errorf("the breakdown explains %.3f of the bytes", share)
	}
	if byType.Cells[0] == 0 || byType.Cells[4] != 0 || byType.Cells[5] != 0 {
		t.Errorf("by cell: %v", byType.Cells)
	}
}

func TestBytesForASmallGame(t *testing.T) {
	r := newRig(t, WorldConfig{})
	r.join("rtt=100ms,jitter=10ms,loss=5%", ViewerConfig{}, 0)
	c := newCrowd(8)
	for i := range c.walking {
		c.walking[i] = true
	}
	bytes := bytesPerTick(r, c)
	if t.Logf("%.1f bytes a tick", bytes); bytes > 15 {
		t.Error("too many")
	}
}

func TestABusyWorldSharesAndStaysSmall(t *testing.T) {
	w, c := NewWorld(WorldConfig{Types: []Type{{Schema: units.Schema()}}, TickRate: 30}), newCrowd(1000)
	viewers := make([]*Viewer, 100)
	for i := range viewers {
		viewers[i] = w.NewViewer(ViewerConfig{})
	}
	var buffer []byte
	tick, bytes := uint64(0), 0
	serve := func() {
		tick++
		c.step(w, tick == 1)
		w.Commit(tick)
		for i, v := range viewers {
			v.SetSight([][3]float64{{float64(c.units[i].X), float64(c.units[i].Y)}}, 180)
			buffer = ideal(v, buffer, tick, 3)
			bytes += len(buffer)
		}
	}
	for range 100 {
		serve()
	}
	bytes = 0
	for range 30 {
		serve()
	}
	if plain, each := viewers[0].Stats().Plain, bytes/30/len(viewers); plain < 100 || each > 105 {
		t.Errorf("%d parts of %d were plain, at %d bytes each", plain, tick, each)
	}
}

// Lists and pools grow at each new peak, so this world repeats itself.
func TestABusyWorldThatRepeatsAllocatesNothing(t *testing.T) {
	const period = 60
	w, c := NewWorld(WorldConfig{Types: []Type{{Schema: units.Schema()}}, TickRate: 30}), newCrowd(600)
	w.busy = 0
	viewers := make([]*Viewer, 20)
	for i := range viewers {
		viewers[i] = w.NewViewer(ViewerConfig{})
	}
	var buffer []byte
	tick := uint64(0)
	circle := func() {
		for range 4 * period {
			tick++
			sin, cos := math.Sincos(2 * math.Pi * float64(tick%period) / period)
			for i, u := range c.units {
				if c.walking[i] {
					u.X, u.Y = u.X+float32(sin)*100*c.pace[i][0], u.Y+float32(cos)*100*c.pace[i][1]
				}
				c.scratch = u
				units.Pack(&c.row, &c.scratch)
				w.Put(ID(i+1), 0, Meta{}, c.row)
			}
			w.Commit(tick)
			for i, v := range viewers {
				v.SetSight([][3]float64{{float64(c.units[i].X), float64(c.units[i].Y)}}, 180)
				buffer = ideal(v, buffer, tick, 3)
			}
		}
	}
	circle()
	if allocations := allocs.Count(t, circle); allocations != 0 || viewers[0].sent.implicitAt < tick-3 {
		t.Errorf("%v allocations in %d ticks; the last implicit record was at tick %d of %d", allocations, 4*period, viewers[0].sent.implicitAt, tick)
	}
}

func TestASteadyTickAllocatesNothing(t *testing.T) {
	r, c := newRig(t, WorldConfig{TickRate: 30}), newCrowd(300)
	r.join("rtt=60ms", ViewerConfig{}, 0)
	r.join("rtt=100ms,jitter=10ms,loss=5%", ViewerConfig{}, 3000).viewer.SetSight([][3]float64{{500, 500}}, 400)
	c.step(r.world, true)
	drawn := 0
	tick := func() {
		c.step(r.world, false)
		r.step()
		for _, client := range r.clients {
			for range client.Drawn(0) {
				drawn++
			}
			for range client.viewer.Rewound(client.View(), 0) {
				drawn--
			}
		}
	}
	for range 900 {
		tick()
	}
	if allocations := testing.AllocsPerRun(100, tick); allocations != 0 || drawn != 0 {
		t.Errorf("%v allocations a tick; %d more drawn than rewound", allocations, drawn)
	}
}

func heapBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// ideal serves a viewer that acknowledges everything a fixed number of ticks later.
func ideal(v *Viewer, buffer []byte, sequence, lag uint64) []byte {
	v.Fate(sequence-lag, true)
	v.Plan(1100, 1100)
	buffer, _ = v.NextPart(buffer[:0], sequence)
	return buffer
}

func TestAnIdleViewerIsSmallInAnyWorld(t *testing.T) {
	w := NewWorld(WorldConfig{Types: []Type{{Schema: units.Schema()}}, CellSize: 4})
	newCrowd(20_000).step(w, true)
	w.Commit(1)
	viewers, before := make([]*Viewer, 100), heapBytes()
	var buffer []byte
	for tick := uint64(2); tick < 300; tick++ {
		w.Commit(tick)
		for i := range viewers {
			if viewers[i] == nil {
				viewers[i] = w.NewViewer(ViewerConfig{})
				viewers[i].SetSight([][3]float64{{10 * float64(i), 500}}, 10)
			}
			buffer = ideal(viewers[i], buffer, tick, 6)
		}
	}
	each := (heapBytes() - before) / len(viewers)
	if t.Logf("%d bytes a viewer, with %d in view", each, viewers[50].Stats().Visible); each > 20<<10 || len(buffer) > 3 {
		t.Errorf("an empty part takes %d bytes", len(buffer))
	}
	runtime.KeepAlive(viewers)
}

func medianMicroseconds(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2]) / 1000
}

// BenchmarkServe times a tick. The medians part Commit from the viewers' work:
// acknowledgements, interest and coding.
func BenchmarkServe(b *testing.B) {
	for _, size := range []struct {
		entities, clients int
		radius            float64
	}{{1000, 1, 0}, {1000, 100, 180}, {1000, 1000, 180}, {10_000, 100, 57}} {
		b.Run(fmt.Sprintf("%dx%d", size.entities, size.clients), func(b *testing.B) {
			w, c := NewWorld(WorldConfig{Types: []Type{{Schema: units.Schema()}}, TickRate: 30}), newCrowd(size.entities)
			viewers := make([]*Viewer, size.clients)
			for i := range viewers {
				viewers[i] = w.NewViewer(ViewerConfig{})
			}
			var buffer []byte
			tick, bytes := uint64(0), 0
			var commits, snapshots []time.Duration
			serve := func() {
				start := time.Now()
				w.Commit(tick)
				committed := time.Now()
				defer func() {
					commits, snapshots = append(commits, committed.Sub(start)), append(snapshots, time.Since(committed))
				}()
				for i, v := range viewers {
					v.SetSight([][3]float64{{float64(c.units[i].X), float64(c.units[i].Y)}}, size.radius)
					buffer = ideal(v, buffer, tick, 3)
					bytes += len(buffer)
				}
			}
			for tick = 1; tick < 300; tick++ {
				c.step(w, tick == 1)
				serve()
			}
			commits, snapshots, bytes = commits[:0], snapshots[:0], 0
			b.ReportAllocs()
			for ; b.Loop(); tick++ {
				c.step(w, false)
				serve()
			}
			b.ReportMetric(float64(bytes)/float64(size.clients*b.N), "B/client")
			b.ReportMetric(medianMicroseconds(commits), "commit-µs")
			b.ReportMetric(medianMicroseconds(snapshots), "snapshots-µs")
			b.ReportMetric(float64(slices.Min(snapshots))/1000, "best-snapshots-µs")
		})
	}
}
