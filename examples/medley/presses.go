package medley

import (
	"math"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim/faults"
)

// This file checks that a press counts once, and that its effects are shown once.

type controls struct {
	X, Y float32 `wire:"range=-1..1,step=1/16"`
	// A game presses with one of these two. Each holds the number of the press.
	Pulse uint32 `wire:"pulse"`
	Tap   uint32 `wire:"button"`
	// Gain is now and then set to an infinity, which must not reach the server.
	Gain float32
}

// sound is the bang that a press is predicted to make, or a marker that only the server emits.
type sound struct {
	Marker bool
	// X is a little off wherever the prediction is.
	X     float32
	Press uint32
}

// takePresses tells the run of the presses in this tick's inputs.
func (r *roomServer) takePresses() {
	for _, p := range r.Peers {
		in := r.pad.Get(p.Seat(0))
		if !(math.Abs(float64(in.Gain)) <= math.MaxFloat32) {
			r.run.Breakf(faults.Wholeness, "an input reached the room with %v in it", in.Gain)
		}
		if r.live() {
			r.run.PressRan(in.Pulse)
		}
		// A guess repeats a button.
		if in.Tap != r.Tapped[p] && r.live() {
			r.run.PressRan(in.Tap)
		}
		r.Tapped[p] = in.Tap
	}
}

func (g *roomGame) makeSounds(s *tickwire.Step, p *pawn, in controls) {
	if s.Room() != nil {
		g.sounds.Emit(s, sound{Marker: true, X: p.X, Press: in.Pulse})
		g.marked[in.Pulse] = true
		g.undone.watch(g.run, s.Room(), sound{Press: in.Pulse})
	}
	g.sounds.Emit(s, sound{X: p.X, Press: in.Pulse})
}

// presser is a client's part.
type presser struct {
	pressedAt time.Duration
	heard     map[sound]bool // without X
	// unchecked has the presses that were made in steady play, oldest first.
	unchecked []madePress
}

type madePress struct {
	number uint32
	at     time.Duration
}

func (p *player) watchPresses() {
	p.heard = map[sound]bool{}
	p.pad.OnStale(p.client, func(_ int, in controls) { p.run.PressStale(max(in.Pulse, in.Tap)) })
	p.sounds.Receive(p.client, func(s sound) {
		s.X = 0
		if p.heard[s] && !p.undone[sound{Press: s.Press}] {
			p.run.Breakf(faults.Order, "peer %d heard %+v twice", p.client.ID(), s)
		}
		p.heard[s] = true
	})
}

// setInput gives this frame's input, now and then with a press.
func (p *player) setInput(rate float64) {
	in := p.input
	if often(p.rng, 0.1, rate) {
		in.Gain = float32(pick(p.rng, math.Inf(1), math.Inf(-1), math.NaN()))
	}
	// A tap takes two ticks, and presses that outrun the ticks go stale.
	rested := p.run.Now()-p.pressedAt > 3*time.Second/time.Duration(p.config.TickRate)
	if often(p.rng, p.pressRate, rate) && rested && !p.run.Calm() {
		p.pressedAt = p.run.Now()
		pressed, number := in, p.run.Press(p.client)
		if p.tapping {
			pressed.Tap = number
		} else {
			pressed.Pulse = number
		}
		p.pad.Set(p.client, pressed)
		p.unchecked = append(p.unchecked, madePress{number, p.run.Now()})
	}
	p.pad.Set(p.client, in)
}

// checkSounds verifies that in steady play a press makes both its sounds.
func (p *player) checkSounds(steady bool) {
	// A small budget may hold an effect up behind other messages.
	const wait = 15 * time.Second
	if !steady {
		p.unchecked = p.unchecked[:0]
	}
	for ; len(p.unchecked) > 0 && p.run.Now() > p.unchecked[0].at+wait; p.unchecked = p.unchecked[1:] {
		number := p.unchecked[0].number
		if !p.marked[number] {
			continue
		}
		p.run.Count("sounds checked")
		if bang, marker := p.heard[sound{Press: number}], p.heard[sound{Marker: true, Press: number}]; !bang || !marker {
			p.run.Breakf(faults.Order, "of press %d, peer %d heard the bang: %t, and the marker: %t", number, p.client.ID(), bang, marker)
		}
	}
}
