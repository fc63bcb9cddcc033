package predict_test

import (
	"math/rand/v2"
	"testing"

	"github.com/tickwire/tickwire/predict"
)

func newHeld(t *testing.T, cfg config) *predict.Held[body, pad, float64] {
	t.Helper()
	cfg.Step = move
	p, err := predict.NewHeld(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// playHeld runs a client against a server that is 4 ticks away in each
// direction. Inputs take up to jitter ticks longer. It ends at rest.
func playHeld(t *testing.T, jitter int) predict.Stats {
	type report struct {
		state body
		input pad
		ack   uint64
		ticks int
	}
	const delay, length = 4, 2000
	random := rand.New(rand.NewPCG(3, 4))
	p := newHeld(t, config{})
	up, down := map[int]report{}, map[int]report{}
	var server report
	for tick := range length + 50 {
		if tick == length || tick < length && random.IntN(10) == 0 {
			in := pad{Move: float64(random.IntN(5)-2) * float64(min(length-tick, 1))}
			up[tick+delay+random.IntN(jitter+1)] = report{input: in, ack: p.Set(in)}
		}
		p.Tick()
		if arrived := up[tick]; arrived.ack > server.ack {
			server.input, server.ack, server.ticks = arrived.input, arrived.ack, 0
		}
		if tick >= delay {
			move(&server.state, server.input, 0)
			server.ticks++
			down[tick+delay] = server
		}
		if r, ok := down[tick]; ok {
			p.Reconcile(0, r.state, r.ack, r.ticks)
		}
	}
	want(t, "state at rest", p.State(), server.state)
	return p.Stats()
}

func TestHeldIsExactOnASteadyLink(t *testing.T) {
	stats := playHeld(t, 0)
	want(t, "corrections", stats.Eased+stats.Snapped, 0)
	want(t, "each replay is a round trip", stats.Replayed, 8*stats.Confirmed)
}

func TestHeldConvergesUnderJitter(t *testing.T) {
	want(t, "jitter caused corrections", playHeld(t, 3).Eased > 0, true)
}

func TestHeldTransitions(t *testing.T) {
	effects := 0
	p := newHeld(t, config{Capacity: 16, Effect: func(uint64, pad, body) { effects++ }})
	run := func(ticks int) {
		for range ticks {
			p.Tick()
		}
	}
	want(t, "sequence", p.Set(pad{Move: 1}), 1)
	run(10)
	want(t, "in flight", p.InFlight(), 1)
	want(t, "rest of the held input", p.Reconcile(0, body{X: 4}, 1, 4).Replayed, 6)
	want(t, "in flight", p.InFlight(), 0)
	want(t, "earlier tick", p.Reconcile(0, body{X: 3}, 1, 3).Outcome, predict.Stale)

	p.Teleport(body{X: 100})
	run(2)
	want(t, "only ticks after the teleport", p.Reconcile(0, body{X: 100}, 1, 5).Settled.X, 102)

	p.SetFrozen(true)
	p.Set(pad{Move: 2})
	run(5)
	want(t, "frozen", p.Reconcile(0, body{X: 50}, 1, 6).Settled.X, 50)
	p.SetFrozen(false)
	run(1)
	r := p.Reconcile(0, body{X: 50}, 1, 7)
	want(t, "only ticks after the thaw", r.Settled.X, 52)
	want(t, "partial", r.Partial, false)

	run(1000)
	r = p.Reconcile(0, body{}, 2, 0)
	want(t, "replay is capped", r.Replayed, 16)
	want(t, "partial", r.Partial, true)

	want(t, "future ack", p.Reconcile(0, body{X: 9}, 77, 3).Outcome, predict.Snapped)
	run(1)
	want(t, "the input is still held", p.Drawn(0).X, 11)
	want(t, "and replays", p.Reconcile(0, body{X: 9}, 77, 3).Outcome, predict.Confirmed)
	want(t, "sequence", p.Set(pad{}), 78)
	want(t, "effects", effects, 2)
}
