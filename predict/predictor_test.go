package predict_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/predict"
)

const ms = time.Millisecond

type body struct {
	X      float64 `wire:"lerp"`
	Facing float64 `wire:"angle,bits=16"`
	Shots  int
}

type pad struct {
	Move float64
	Fire bool
}

type config = predict.Config[body, pad, float64]

func move(b *body, in pad, wind float64) {
	b.X += in.Move + wind
	if in.Fire {
		b.Shots++
	}
}

func newPredictor(t *testing.T, cfg config) *predict.Predictor[body, pad, float64] {
	t.Helper()
	if cfg.Step == nil {
		cfg.Step = move
	}
	p, err := predict.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func want[T comparable](t *testing.T, what string, got, expected T) {
	t.Helper()
	if got != expected {
		t.Errorf("%s = %v, want %v", what, got, expected)
	}
}

func near(t *testing.T, what string, got, expected float64) {
	t.Helper()
	if !(math.Abs(got-expected) < 1e-9) {
		t.Errorf("%s = %v, want %v", what, got, expected)
	}
}

func TestInputAppliesAtOnceAndReconcileReplaysTheRest(t *testing.T) {
	p := newPredictor(t, config{Start: body{X: 100}})
	for i, step := range []float64{1, 2, 4} {
		want(t, "sequence", p.Apply(pad{Move: step}), uint64(i+1))
	}
	want(t, "drawn", p.Drawn(0).X, 107)
	r := p.Reconcile(0, body{X: 50}, 1)
	want(t, "result", r, predict.Reconciliation[body]{Outcome: predict.Eased, Drawn: body{X: 107}, Settled: body{X: 56}, Replayed: 2})

	want(t, "exact", p.State().X, 56)
	want(t, "drawn", p.Drawn(0).X, 107)
	want(t, "server", p.Server().X, 50)
	want(t, "latest", p.Latest(), 3)
	want(t, "acked", p.Acked(), 1)
	want(t, "in flight", p.InFlight(), 2)
	var pending []uint64
	for seq := range p.Pending() {
		pending = append(pending, seq)
	}
	want(t, "pending is 2 and 3", slices.Equal(pending, []uint64{2, 3}), true)
	near(t, "drawn reported in mid ease", p.Reconcile(50*ms, body{X: 52}, 2).Drawn.X, 81.5)
}

func TestReplayUsesTheNewestContext(t *testing.T) {
	p := newPredictor(t, config{Context: 1})
	p.Apply(pad{})
	p.Apply(pad{})
	want(t, "in the first wind", p.State().X, 2)
	p.SetContext(10)
	want(t, "replayed", p.Reconcile(0, body{}, 0).Settled.X, 20)
}

func TestFrozenNumbersInputsAndFollowsTheServer(t *testing.T) {
	effects := 0
	p := newPredictor(t, config{Effect: func(uint64, pad, body) { effects++ }})
	p.Apply(pad{Move: 1})
	p.Apply(pad{Move: 1})
	p.SetFrozen(true)
	want(t, "sequence", p.Apply(pad{Move: 100}), 3)
	want(t, "not predicted", p.State().X, 2)
	want(t, "follows", p.Reconcile(0, body{X: 7}, 1).Settled.X, 7)
	p.Apply(pad{Move: 100})
	p.SetFrozen(false)
	r := p.Reconcile(0, body{X: 8}, 1)
	want(t, "after thawing", r.Settled.X, 8)
	want(t, "partial", r.Partial, false)
	want(t, "sequence", p.Apply(pad{Move: 1}), 5)
	want(t, "only the new input replays", p.Reconcile(0, body{X: 8}, 2).Settled.X, 9)
	want(t, "effects", effects, 3)
}

func TestTeleportShowsAtOnce(t *testing.T) {
	p := newPredictor(t, config{})
	p.Apply(pad{Move: 1})
	p.Apply(pad{Move: 1})
	p.Reconcile(0, body{X: 30}, 1)
	p.Teleport(body{X: 500})
	want(t, "drawn", p.Drawn(ms).X, 500)
	want(t, "in flight", p.InFlight(), 0)
	want(t, "outcome", p.Reconcile(ms, body{X: 500}, 1).Outcome, predict.Confirmed)
	want(t, "sequence", p.Apply(pad{}), 3)
}

func TestEffectRunsOncePerInput(t *testing.T) {
	steps, effects := 0, 0
	p := newPredictor(t, config{
		Step: func(b *body, in pad, wind float64) { steps++; move(b, in, wind) },
		Effect: func(seq uint64, in pad, b body) {
			effects++
			want(t, "effect sees the shot", seq == 1 && in.Fire && b.Shots == 1, true)
		},
	})
	p.Apply(pad{Fire: true})
	for range 10 {
		p.Reconcile(0, body{}, 0)
	}
	want(t, "steps", steps, 11)
	want(t, "effects", effects, 1)
	want(t, "stats", p.Stats(), predict.Stats{Confirmed: 10, Replayed: 10})
}

func TestCurves(t *testing.T) {
	for name, test := range map[string]struct {
		ease  *predict.Ease
		drawn [5]float64 // every 25 ms
	}{
		"default":    {nil, [5]float64{10, 7.5, 5, 2.5, 0}},
		"smoothstep": {&predict.Ease{Time: 100 * ms, Curve: predict.Smoothstep}, [5]float64{10, 8.4375, 5, 1.5625, 0}},
		"custom":     {&predict.Ease{Time: 50 * ms, Curve: func(t float64) float64 { return t * t }}, [5]float64{10, 7.5}},
		"zero time":  {&predict.Ease{}, [5]float64{}},
		"too far":    {&predict.Ease{Time: 100 * ms, SnapOver: 9.9}, [5]float64{}},
		"just near":  {&predict.Ease{Time: 100 * ms, Curve: predict.Linear, SnapOver: 10}, [5]float64{10, 7.5, 5, 2.5, 0}},
	} {
		p := newPredictor(t, config{Start: body{X: 10}, Ease: test.ease})
		want(t, name+" snapped", p.Reconcile(time.Hour, body{}, 0).Outcome == predict.Snapped, test.drawn[0] == 0)
		for i, x := range test.drawn {
			near(t, name, p.Drawn(time.Hour+time.Duration(i)*25*ms).X, x)
		}
	}
}

func TestSetEaseAlsoChangesErrorsThatAreFading(t *testing.T) {
	p := newPredictor(t, config{Start: body{X: 10}})
	p.Reconcile(0, body{}, 0)
	p.SetEase(predict.Ease{Time: 200 * ms})
	near(t, "half of the longer ease", p.Drawn(100*ms).X, 5)
	p.SetEase(predict.Ease{})
	near(t, "with no ease", p.Drawn(100*ms).X, 0)
	want(t, "the next correction", p.Reconcile(100*ms, body{X: 1}, 0).Outcome, predict.Snapped)
}

func TestCorrectPacketsNeitherRestartTheEaseNorTrail(t *testing.T) {
	p := newPredictor(t, config{Start: body{X: 10}})
	p.Reconcile(0, body{}, 0)
	for i := 1; i <= 150; i++ {
		now := time.Duration(i) * ms
		seq := p.Apply(pad{Move: 3})
		want(t, "outcome", p.Reconcile(now, body{X: 3 * float64(seq-1)}, seq-1).Outcome, predict.Confirmed)
		near(t, "error", p.Drawn(now).X-p.State().X, max(10-float64(i)/10, 0))
	}
}

func TestOverflow(t *testing.T) {
	p := newPredictor(t, config{})
	for i := 1; i <= 300; i++ {
		p.Apply(pad{Move: float64(i)})
	}
	sum := func(n int) float64 { return float64(n * (n + 1) / 2) }
	want(t, "in flight", p.InFlight(), 256)
	r := p.Reconcile(0, body{X: sum(43)}, 43)
	want(t, "outside the window is partial", r.Partial, true)
	want(t, "and lacks one input", r.Settled.X, sum(300)-44)
	r = p.Reconcile(0, body{X: sum(44)}, 44)
	want(t, "at the window's edge is partial", r.Partial, false)
	want(t, "exact", r.Settled.X, sum(300))
}

func TestAckFromTheFuture(t *testing.T) {
	p := newPredictor(t, config{})
	p.Apply(pad{Move: 1})
	p.Reconcile(0, body{X: 5}, 0)
	want(t, "outcome", p.Reconcile(0, body{X: 70}, 99).Outcome, predict.Snapped)
	want(t, "drawn", p.Drawn(0).X, 70)
	want(t, "in flight", p.InFlight(), 0)
	want(t, "latest", p.Latest(), 99)
	want(t, "next", p.Apply(pad{}), 100)
	want(t, "counted", p.Stats().FutureAcks, 1)
}

func TestOnlyAStrictlyLowerAckIsIgnored(t *testing.T) {
	p := newPredictor(t, config{})
	p.Apply(pad{Move: 1})
	p.Apply(pad{Move: 1})
	p.Reconcile(0, body{X: 2}, 2)
	want(t, "lower", p.Reconcile(0, body{X: 99}, 1).Outcome, predict.Stale)
	want(t, "server", p.Server().X, 2)
	want(t, "acked", p.Acked(), 2)
	want(t, "equal", p.Reconcile(0, body{X: 5}, 2).Settled.X, 5)
}

func TestLossAndReorderingCauseNoCorrection(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	p := newPredictor(t, config{})
	states := []body{{}}
	for range 5000 {
		in := pad{Move: random.NormFloat64(), Fire: random.IntN(9) == 0}
		next := states[len(states)-1]
		move(&next, in, 0)
		states = append(states, next)
		p.Apply(in)
		ack := max(len(states)-1-random.IntN(30), 0)
		want(t, "settled", p.Reconcile(0, states[ack], uint64(ack)).Settled, next)
	}
	stats := p.Stats()
	want(t, "corrections", stats.Eased+stats.Snapped, 0)
	want(t, "both outcomes were seen", stats.Stale > 100 && stats.Confirmed > 100, true)
}

func TestSlicesAreNotShared(t *testing.T) {
	type snake struct{ Tail []int }
	p, err := predict.New(predict.Config[snake, []int, struct{}]{
		Start:     snake{Tail: []int{0}},
		Step:      func(s *snake, in []int, _ struct{}) { s.Tail[0] += in[0] },
		CopyInput: func(dst, src *[]int) { *dst = append((*dst)[:0], *src...) },
	})
	if err != nil {
		t.Fatal(err)
	}
	input, server := []int{1}, snake{Tail: []int{10}}
	p.Apply(input)
	input[0] = 1000
	want(t, "settled", p.Reconcile(0, server, 0).Settled.Tail[0], 11)
	want(t, "caller's state", server.Tail[0], 10)
	want(t, "from its own Server", p.Reconcile(0, p.Server(), 0).Settled.Tail[0], 11)
	want(t, "server", p.Server().Tail[0], 10)
}

func TestBadConfig(t *testing.T) {
	_, noStep := predict.New(config{})
	_, noOps := predict.New(predict.Config[chan int, int, int]{Step: func(*chan int, int, int) {}})
	_, noDistance := predict.NewHeld(config{Step: move, Ease: &predict.Ease{SnapOver: 1}, Ops: predict.Ops[body]{Copy: func(_, _ *body) {}}})
	for hint, err := range map[string]error{"Config.Step": noStep, "Config.Ops": noOps, "Ops.Distance": noDistance} {
		if err == nil || !strings.Contains(err.Error(), hint) {
			t.Errorf("error %v does not mention %s", err, hint)
		}
	}
}

func TestSteadyTickAllocatesNothing(t *testing.T) {
	p, held := newPredictor(t, config{}), newHeld(t, config{})
	var now time.Duration
	want(t, "allocations", testing.AllocsPerRun(500, func() {
		now += 5 * ms
		p.Reconcile(now, body{X: float64(now % 7)}, max(p.Apply(pad{Move: 1}), 5)-5)
		p.Drawn(now)
		held.Tick()
		held.Reconcile(now, body{}, max(held.Set(pad{Move: 1}), 5)-5, 1)
	}), 0)
}
