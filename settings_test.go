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

func TestPriorityDividesABudgetBetweenTypes(t *testing.T) {
	game := tickwire.NewGame("crates")
	types := [...]*tickwire.EntityType[crate]{
		tickwire.Entity[crate](game, "plain"), tickwire.Entity[crate](game, "pressing", tickwire.Priority(4)),
	}
	m := newMatch(t, game, "rtt=40ms", tickwire.RoomConfig{Budget: 16_000})
	p := m.play(sim.ClientConfig{})
	for _, crates := range types {
		for range 30 {
			crates.Spawn(m.room, crate{})
		}
		m.room.OnTick(func(s *tickwire.Step) {
			for _, c := range crates.All(s) {
				*c = randomCrate(m.room.Rand(), 0, 0)
			}
		})
	}
	var updates [len(types)]int
	last := map[tickwire.ID]crate{}
	p.draw = func() {
		for i, crates := range types {
			for id, c := range crates.Latest(p.Client) {
				if last[id] != c {
					last[id] = c
					updates[i]++
				}
			}
		}
	}
	m.Run(10 * second)
	atLeast(t, "updates of the pressing type", updates[1], 3*updates[0])
	atMost(t, "updates of the pressing type", updates[1], 5*updates[0])
}

func TestUnsubscribeHidesOneGroupFromOnePeer(t *testing.T) {
	g := newWalkers()
	flags := tickwire.Entity[uint8](g.Game, "flag")
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	leaver, other := m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{})
	for _, group := range []string{"red", "blue"} {
		m.room.SetGroup(flags.Spawn(m.room, 0), group)
		leaver.peer().Subscribe(group)
		other.peer().Subscribe(group)
	}
	expect := func(when string, want [2]int) {
		t.Helper()
		m.Run(second)
		equal(t, "flags drawn "+when, [2]int{count(flags.Render(leaver.Client)), count(flags.Render(other.Client))}, want)
	}
	expect("at first", [2]int{2, 2})
	leaver.peer().Unsubscribe("red")
	expect("afterwards", [2]int{1, 2})
	leaver = m.play(sim.ClientConfig{Player: leaver.peer().Player(), Resume: leaver.net.Kill()})
	expect("after a reload", [2]int{1, 2})
}
