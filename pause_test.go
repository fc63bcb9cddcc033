package tickwire_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim"
)

func TestAPausedRoomStepsAnswersAndAdmits(t *testing.T) {
	g := newWalkers()
	m := g.start(t, reference, tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	g.pad.Set(p.Client, controls{X: 1})
	m.Run(second)
	equal(t, "a step while running", m.room.StepOnce(), false)
	m.room.SetTimeScale(0)
	g.notes.Handle(m.room, func(*tickwire.Peer, note) { equal(t, "a step while paused", m.room.StepOnce(), true) })
	late := m.play(sim.ClientConfig{})
	tick, corrections := m.room.Tick(), p.Stats().Corrections
	for range 30 {
		must(t, g.notes.Send(p.Client, note{}))
		m.Run(150 * ms)
	}
	m.Run(2 * second)
	id, truth := g.players.Of(p.peer())
	drawn, _ := g.players.Drawn(late.Client, id)
	equal(t, "ticks stepped", m.room.Tick()-tick, 30)
	atMost(t, "error of the late joiner's view", math.Abs(float64(drawn.X-truth.X)), 0.001)
	equal(t, "corrections", p.Stats().Corrections, corrections)
}

func TestARoomThatStartsPausedCanBeJoined(t *testing.T) {
	g := newWalkers()
	room := newRoom(t, g.Game, tickwire.RoomConfig{})
	room.SetTimeScale(0)
	g.players.Spawn(room, walker{})
	m := serve(t, g.Game, room, sim.Config{})
	p := m.play(sim.ClientConfig{})
	equal(t, "ticks", room.Tick(), 1)
	equal(t, "drawn", count(g.players.Render(p.Client)), 1)
}

func TestARoomPausedBeforeItsFirstTickCanBeJoined(t *testing.T) {
	m := newWalkers().start(t, "rtt=40ms", tickwire.RoomConfig{})
	m.Run(5 * ms)
	equal(t, "ticks before the pause", m.room.Tick(), 0)
	m.room.SetTimeScale(0)
	m.play(sim.ClientConfig{})
	equal(t, "ticks", m.room.Tick(), 1)
}

func TestPausingAgainKeepsAWaitingStep(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	m.room.OnJoin(func(*tickwire.Peer) { m.room.StepOnce() })
	m.room.OnJoin(func(*tickwire.Peer) { m.room.SetTimeScale(0) })
	m.Run(second)
	m.room.SetTimeScale(0)
	p := m.play(sim.ClientConfig{})
	m.Run(10 * second)
	_, _, ok := g.players.Mine(p.Client)
	equal(t, "the newcomer has a walker", ok, true)
}

func TestASmallBudgetFillsAViewInAPauseAsInPlay(t *testing.T) {
	type sign struct {
		Text []byte `wire:"max=700"`
	}
	for _, c := range []struct {
		name               string
		budget, many, size int
	}{
		{"small entities", tickwire.BudgetTurnBased, 100, 20},
		{"the least budget", 512, 30, 20},
		{"entities larger than a budget saves up", tickwire.BudgetTurnBased, 4, 700},
	} {
		t.Run(c.name, func(t *testing.T) {
			fill := func(scale float64) time.Duration {
				game := tickwire.NewGame("signs")
				signs := tickwire.Entity[sign](game, "sign")
				m := newMatch(t, game, reference, tickwire.RoomConfig{Budget: c.budget})
				noise := rand.NewChaCha8([32]byte{})
				for range c.many {
					text := make([]byte, c.size)
					_, _ = noise.Read(text)
					signs.Spawn(m.room, sign{text})
				}
				m.room.SetTimeScale(scale)
				p := m.join(sim.ClientConfig{})
				return m.within(time.Minute, "every sign", func() bool { return count(signs.Render(p.Client)) == c.many })
			}
			atMost(t, "time in a pause", fill(0), fill(1)*3/2)
		})
	}
}
