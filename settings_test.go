package tickwire_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

func TestGuessTicksIsHowLongAMissingInputRepeats(t *testing.T) {
	for ticks, want := range map[int]int{-1: 0, 0: 6, 20: 20} {
		g, repeated := roomtest.NewWalkers(), 0
		tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, _ *roomtest.Walker, in roomtest.Controls) {
			if s.Guessed() && in.X != 0 {
				repeated++
			}
		})
		m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{GuessTicks: ticks})
		p := m.Play(sim.ClientConfig{})
		p.Frame = func() { g.Pad.Set(p.Client, roomtest.Controls{X: 1}) }
		m.Run(time.Second)
		p.Net.SetNet(netsim.MustParse("loss=100%"))
		m.Run(time.Second)
		roomtest.Equal(t, fmt.Sprint("repeats with GuessTicks ", ticks), repeated, want)
	}
}

func TestCommandsOverTheCommandRateWaitTheirTurn(t *testing.T) {
	g, handled := roomtest.NewWalkers(), uint32(0)
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{CommandRate: 10})
	g.Notes.Handle(m.Room, func(_ *tickwire.Peer, n roomtest.Note) {
		roomtest.Equal(t, "the next command", n.N, handled)
		handled++
	})
	p := m.Play(sim.ClientConfig{})
	for n := range uint32(50) {
		roomtest.Must(t, g.Notes.Send(p.Client, roomtest.Note{N: n}))
	}
	m.Run(2 * time.Second)
	roomtest.AtLeast(t, "a burst, and two seconds' worth", handled, 29)
	roomtest.AtMost(t, "a burst, and two seconds' worth", handled, 31)
	m.Run(3 * time.Second)
	roomtest.Equal(t, "handled in the end", handled, 50)
	roomtest.AtLeast(t, "throttled ticks", p.Peer().Stats().Throttled, 200)
	roomtest.Equal(t, "violations", p.Peer().Stats().Violations, 0)
}

func TestWithoutInterpolationTheNewestSnapshotIsDrawn(t *testing.T) {
	m := roomtest.NewWalkers().Start(t, "rtt=40ms", tickwire.RoomConfig{SnapshotRate: 10})
	p := m.Play(sim.ClientConfig{})
	for _, on := range []bool{false, true} {
		p.SetInterpolation(on)
		m.Run(time.Second)
		frames, newest := 0, 0
		p.Draw = func() {
			if frames++; math.Abs(p.DrawnTick()-float64(p.SnapshotTick())) < 0.01 {
				newest++
			}
		}
		m.Run(time.Second)
		if on {
			roomtest.AtMost(t, "frames on the newest snapshot", newest, frames/6)
		} else {
			roomtest.Equal(t, "frames on the newest snapshot", newest, frames)
		}
	}
}

func TestEmitToReachesOnePeerWhereverItIs(t *testing.T) {
	type flash struct {
		X, Y float32 `wire:"range=0..2000,step=1,pos"`
	}
	g := roomtest.NewWalkers()
	flashes := tickwire.Effect[flash](g.Game, "flash")
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{ViewRadius: 10})
	var players [2]*roomtest.Player
	var shown [2][]flash
	for i := range players {
		players[i] = m.Play(sim.ClientConfig{})
		flashes.Receive(players[i].Client, func(f flash) { shown[i] = append(shown[i], f) })
	}
	m.OnNextTick(func() {
		flashes.Emit(m.Room, flash{X: 900})
		flashes.EmitTo(players[1].Peer(), flash{X: 1000})
		flashes.EmitTo(m.Room.AddBot("nobody"), flash{})
	})
	m.Run(time.Second)
	if len(shown[0]) > 0 || !slices.Equal(shown[1], []flash{{X: 1000}}) {
		t.Errorf("the players were shown %v", shown)
	}
}

func TestPriorityDividesABudgetBetweenTypes(t *testing.T) {
	game := tickwire.NewGame("crates")
	types := [...]*tickwire.EntityType[roomtest.Crate]{
		tickwire.Entity[roomtest.Crate](game, "plain"), tickwire.Entity[roomtest.Crate](game, "pressing", tickwire.Priority(4)),
	}
	m := roomtest.NewMatch(t, game, "rtt=40ms", tickwire.RoomConfig{Budget: 16_000})
	p := m.Play(sim.ClientConfig{})
	for _, crates := range types {
		for range 30 {
			crates.Spawn(m.Room, roomtest.Crate{})
		}
		m.Room.OnTick(func(s *tickwire.Step) {
			for _, c := range crates.All(s) {
				*c = roomtest.RandomCrate(m.Room.Rand(), 0, 0)
			}
		})
	}
	var updates [len(types)]int
	last := map[tickwire.ID]roomtest.Crate{}
	p.Draw = func() {
		for i, crates := range types {
			for id, c := range crates.Latest(p.Client) {
				if last[id] != c {
					last[id] = c
					updates[i]++
				}
			}
		}
	}
	m.Run(10 * time.Second)
	roomtest.AtLeast(t, "updates of the pressing type", updates[1], 3*updates[0])
	roomtest.AtMost(t, "updates of the pressing type", updates[1], 5*updates[0])
}

func TestUnsubscribeHidesOneGroupFromOnePeer(t *testing.T) {
	g := roomtest.NewWalkers()
	flags := tickwire.Entity[uint8](g.Game, "flag")
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	leaver, other := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
	for _, group := range []string{"red", "blue"} {
		m.Room.SetGroup(flags.Spawn(m.Room, 0), group)
		leaver.Peer().Subscribe(group)
		other.Peer().Subscribe(group)
	}
	expect := func(when string, want [2]int) {
		t.Helper()
		m.Run(time.Second)
		roomtest.Equal(t, "flags drawn "+when, [2]int{roomtest.Count(flags.Render(leaver.Client)), roomtest.Count(flags.Render(other.Client))}, want)
	}
	expect("at first", [2]int{2, 2})
	leaver.Peer().Unsubscribe("red")
	expect("afterwards", [2]int{1, 2})
	leaver = m.Play(sim.ClientConfig{Player: leaver.Peer().Player(), Resume: leaver.Net.Kill()})
	expect("after a reload", [2]int{1, 2})
}
