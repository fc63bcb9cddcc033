package tickwire_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

func TestGuessTicksIsHowLongAMissingInputRepeats(t *testing.T) {
	for ticks, want := range map[int]int{-1: 0, 0: 6, 20: 20} {
		g, repeated := newWalkers(), 0
		tickwire.Control(g.players, g.pad, func(s *tickwire.Step, _ *walker, in controls) {
			if s.Guessed() && in.X != 0 {
				repeated++
			}
		})
		m := g.start(t, "rtt=40ms", tickwire.RoomConfig{GuessTicks: ticks})
		p := m.play(sim.ClientConfig{})
		p.frame = func() { g.pad.Set(p.Client, controls{X: 1}) }
		m.Run(second)
		p.net.SetNet(netsim.MustParse("loss=100%"))
		m.Run(second)
		equal(t, fmt.Sprint("repeats with GuessTicks ", ticks), repeated, want)
	}
}

func TestCommandsOverTheCommandRateWaitTheirTurn(t *testing.T) {
	g, handled := newWalkers(), uint32(0)
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{CommandRate: 10})
	g.notes.Handle(m.room, func(_ *tickwire.Peer, n note) {
		equal(t, "the next command", n.N, handled)
		handled++
	})
	p := m.play(sim.ClientConfig{})
	for n := range uint32(50) {
		must(t, g.notes.Send(p.Client, note{N: n}))
	}
	m.Run(2 * second)
	atLeast(t, "a burst, and two seconds' worth", handled, 29)
	atMost(t, "a burst, and two seconds' worth", handled, 31)
	m.Run(3 * second)
	equal(t, "handled in the end", handled, 50)
	atLeast(t, "throttled ticks", p.peer().Stats().Throttled, 200)
	equal(t, "violations", p.peer().Stats().Violations, 0)
}

func TestWithoutInterpolationTheNewestSnapshotIsDrawn(t *testing.T) {
	m := newWalkers().start(t, "rtt=40ms", tickwire.RoomConfig{SnapshotRate: 10})
	p := m.play(sim.ClientConfig{})
	for _, on := range []bool{false, true} {
		p.SetInterpolation(on)
		m.Run(second)
		frames, newest := 0, 0
		p.draw = func() {
			if frames++; math.Abs(p.DrawnTick()-float64(p.SnapshotTick())) < 0.01 {
				newest++
			}
		}
		m.Run(second)
		if on {
			atMost(t, "frames on the newest snapshot", newest, frames/6)
		} else {
			equal(t, "frames on the newest snapshot", newest, frames)
		}
	}
}

func TestEmitToReachesOnePeerWhereverItIs(t *testing.T) {
	type flash struct {
		X, Y float32 `wire:"range=0..2000,step=1,pos"`
	}
	g := newWalkers()
	flashes := tickwire.Effect[flash](g.Game, "flash")
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{ViewRadius: 10})
	var players [2]*player
	var shown [2][]flash
	for i := range players {
		players[i] = m.play(sim.ClientConfig{})
		flashes.Receive(players[i].Client, func(f flash) { shown[i] = append(shown[i], f) })
	}
	m.onNextTick(func() {
		flashes.Emit(m.room, flash{X: 900})
		flashes.EmitTo(players[1].peer(), flash{X: 1000})
		flashes.EmitTo(m.room.AddBot("nobody"), flash{})
	})
	m.Run(second)
	if len(shown[0]) > 0 || !slices.Equal(shown[1], []flash{{X: 1000}}) {
		t.Errorf("the players were shown %v", shown)
	}
}
