package rollback

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickwire/tickwire/bridge"
)

func TestScenarioChangingTheInputDelay(t *testing.T) {
	n := newNetwork(t, "rtt=100ms,loss=5%")
	nodes := startRace(n, 2, Config{Delay: new(2)})
	a := nodes[0]
	a.input = func() pad { return pad{X: int8(a.Frame() % 80)} }
	var delay, polled uint64
	a.OnInput(func(_ int, frame uint64, waited int) {
		if frame <= polled {
			t.Errorf("frame %d was given a second input", frame)
		}
		delay, polled = frame-a.Frame()+uint64(waited), frame
	})
	for _, c := range []struct{ at, delay uint64 }{{300, 6}, {600, 0}} {
		n.until(time.Minute, "the change", func() bool { return a.Frame() >= c.at })
		if err := a.SetDelay(0, int(c.delay)); err != nil {
			t.Fatal(err)
		}
		n.until(time.Second, "10 frames", func() bool { return a.Frame() >= c.at+10 })
		if delay != c.delay {
			t.Errorf("10 frames after asking for a delay of %d, it is %d", c.delay, delay)
		}
	}
	n.run(6 * time.Second)
	agree(t, 900, nodes...)
}

func TestScenarioOneSidedRollback(t *testing.T) {
	for _, c := range []struct {
		name        string
		drift       float64
		period      time.Duration
		delayA, net int
	}{
		{"a clock 1% slow", -0.01, tick, 2, 0},
		{"57 draws a second", 0, time.Second / 57, 2, 0},
		{"57 frames a second", -0.05, time.Second / 57, 2, 0},
		{"jitter and loss", -0.01, tick, 2, 1},
		{"unequal delays", 0, tick, 0, 0},
	} {
		n := newNetwork(t, []string{"rtt=100ms", reference}[c.net])
		a, b := joinRace(n, Config{Delay: &c.delayA}), joinRace(n, Config{Delay: new(2)})
		b.drift, b.period = c.drift, c.period
		n.until(time.Second, "the start", func() bool { return b.Status() == Playing })
		b.Freeze(6)
		update, idle, offset, samples := a.update, 0, 0.0, 0
		a.update = func() {
			before := a.Frame()
			if update(); a.Frame() > before || a.Status() != Playing || a.pacer.blocked {
				idle = 0
			} else if idle++; idle > 1 {
				t.Errorf("%s: time sync skipped %d frames in a row", c.name, idle)
			}
			offset += a.position() - b.position() - float64(b.Now()-b.now)/float64(tick)
			samples++
		}
		n.run(5 * time.Second)
		offset, samples, a.stats, b.stats = 0, 0, Stats{}, Stats{}
		n.run(10 * time.Second)
		depth := func(p *racer) float64 { return float64(p.stats.Replayed) / float64(max(p.stats.Rollbacks, 1)) }
		offset /= float64(samples)
		t.Logf("%s: offset %.2f, mean depths %.2f and %.2f, %d frames", c.name, offset, depth(a), depth(b), a.Frame())
		if math.Abs(offset) > 1 || math.Abs(depth(a)-depth(b)) > 1 || float64(a.Frame()) < 880*(1+c.drift) {
			t.Errorf("%s: the peers are not level, or are slow", c.name)
		}
		agree(t, 800, a, b)
	}
}

func TestScenarioAnyFrameRate(t *testing.T) {
	for _, rate := range []float64{59.94, 75, 144, 240} {
		n := newNetwork(t, reference)
		steady := func() pad { return pad{X: 1} }
		a, b := join(n, race, Config{}, steady), join(n, race, Config{}, steady)
		a.period, b.drift = time.Duration(float64(time.Second)/rate), -0.005
		update, drawn, worst := a.update, [2]float64{}, 0.0
		a.update = func() {
			update()
			previous, current, fraction := a.View()
			for player, before := range drawn {
				from, to := float64(previous.Runners[player].X), float64(current.Runners[player].X)
				if drawn[player] = from + (to-from)*fraction; n.now > 4*time.Second {
					worst = max(worst, math.Abs((drawn[player]-before)*rate/60-1))
				}
			}
		}
		n.run(14 * time.Second)
		if t.Logf("%v Hz: the worst step is %.1f%% off", rate, 100*worst); worst > 0.05 || drawn[1] < 700 {
			t.Fail()
		}
	}
}

// countTaps makes 100 taps of one drawn frame each, and returns how many the peer saw.
func countTaps[I comparable](t *testing.T, rate time.Duration, tap I) int {
	var rest I
	game := Game[int, I]{TickRate: 30, Step: func(count *int, f *Frame[I]) {
		if f.Inputs[0] == tap {
			*count++
		}
	}}
	n, r := newNetwork(t, reference), rand.New(rand.NewPCG(1, 1))
	taps, next := 0, 2*time.Second
	a := join(n, game, Config{}, func() I {
		if n.now < next || taps == 100 {
			return rest
		}
		taps, next = taps+1, n.now+101*time.Millisecond+time.Duration(r.Int64N(int64(50*time.Millisecond)))
		return tap
	})
	b := join(n, game, Config{}, func() I { return rest })
	a.period = time.Second / rate
	n.run(25 * time.Second)
	return *b.State()
}

func TestScenarioShortTaps(t *testing.T) {
	type trigger struct {
		Fire bool `wire:"pulse"`
	}
	type spell struct {
		Number uint8 `wire:"pulse"`
	}
	for name, got := range map[string]int{
		"a pulse at 240 Hz":               countTaps(t, 240, trigger{true}),
		"a pulse at 10 Hz":                countTaps(t, 10, trigger{true}),
		"an order at 240 Hz":              countTaps(t, 240, spell{3}),
		"an order at 10 Hz":               countTaps(t, 10, spell{3}),
		"a pulse among buttons at 240 Hz": countTaps(t, 240, pad{Tap: true}),
		"a pulse among buttons at 10 Hz":  countTaps(t, 10, pad{Tap: true}),
		"a button at 240 Hz":              countTaps(t, 240, pad{Hold: true}),
	} {
		if got != 100 {
			t.Errorf("%s: counted %d", name, got)
		}
	}
}

func TestTheBridgeKeepsPressesThroughAStall(t *testing.T) {
	for config, want := range map[*bridge.Config]int32{nil: 1, {Mode: bridge.Off}: 0} {
		n := newNetwork(t, "rtt=20ms")
		var a *racer
		a = join(n, race, Config{Bridge: config}, func() pad { return pad{Hold: a.Stats().Stalled == 3} })
		b := joinRace(n, Config{})
		n.run(time.Second)
		b.pause(16 * tick)
		n.run(5 * time.Second)
		if got := b.State().Runners[0].Presses; got != want || a.Stats().Stalled < 5 || a.Stats().Bridge.Delay > 0 {
			t.Errorf("bridge %v: %d presses arrived, want %d; %+v", config, got, want, a.Stats())
		}
	}
}

func TestAutomaticDelayFollowsTheTrip(t *testing.T) {
	for _, c := range []struct{ rtt, window, least, most int }{{2, 8, 0, 1}, {100, 8, 2, 2}, {400, 8, 7, 9}, {100, 0, 6, 8}} {
		n := newNetwork(t, fmt.Sprintf("rtt=%dms", c.rtt))
		a := startRace(n, 2, Config{Window: &c.window})[0]
		n.run(6 * time.Second)
		before := a.Stats().Stalled
		n.run(4 * time.Second)
		if s := a.Stats(); s.Delay < c.least || s.Delay > c.most || s.Stalled > before {
			t.Errorf("%+v: the delay is %d, with %d frames stalled", c, s.Delay, s.Stalled-before)
		}
	}
}

// Each peer slows for the slowest, so noise could have them all slow for each other.
func TestTimeSyncDoesNotDragAMatchDown(t *testing.T) {
	if testing.Short() {
		t.Skip("slow, and starts no goroutine")
	}
	for _, players := range []int{2, 3, 8} {
		n := newNetwork(t, "rtt=100ms,jitter=20ms,loss=5%")
		a := startRace(n, players, Config{})[0]
		n.run(5 * time.Second)
		before := a.Frame()
		n.run(30 * time.Second)
		speed := float64(a.Frame()-before) / 1800
		if t.Logf("%d players run at %.1f%%", players, 100*speed); speed < 0.99 {
			t.Fail()
		}
	}
}
