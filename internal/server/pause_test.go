package server_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

func TestAPausedRoomStepsAnswersAndAdmits(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, roomtest.Reference, tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	g.Pad.Set(p.Client, roomtest.Controls{X: 1})
	m.Run(time.Second)
	roomtest.Equal(t, "a step while running", m.Room.StepOnce(), false)
	m.Room.SetTimeScale(0)
	g.Notes.Handle(m.Room, func(*tickwire.Peer, roomtest.Note) { roomtest.Equal(t, "a step while paused", m.Room.StepOnce(), true) })
	late := m.Play(sim.ClientConfig{})
	tick, corrections := m.Room.Tick(), p.Stats().Corrections
	for range 30 {
		roomtest.Must(t, g.Notes.Send(p.Client, roomtest.Note{}))
		m.Run(150 * time.Millisecond)
	}
	m.Run(2 * time.Second)
	id, truth := g.Players.Of(p.Peer())
	drawn, _ := g.Players.Drawn(late.Client, id)
	roomtest.Equal(t, "ticks stepped", m.Room.Tick()-tick, 30)
	roomtest.AtMost(t, "error of the late joiner's view", math.Abs(float64(drawn.X-truth.X)), 0.001)
	roomtest.Equal(t, "corrections", p.Stats().Corrections, corrections)
}

func TestARoomThatStartsPausedCanBeJoined(t *testing.T) {
	g := roomtest.NewWalkers()
	room := roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{})
	room.SetTimeScale(0)
	g.Players.Spawn(room, roomtest.Walker{})
	m := roomtest.Serve(t, g.Game, room, sim.Config{})
	p := m.Play(sim.ClientConfig{})
	roomtest.Equal(t, "ticks", room.Tick(), 1)
	roomtest.Equal(t, "drawn", roomtest.Count(g.Players.Render(p.Client)), 1)
}

func TestARoomPausedBeforeItsFirstTickCanBeJoined(t *testing.T) {
	m := roomtest.NewWalkers().Start(t, "rtt=40ms", tickwire.RoomConfig{})
	m.Run(5 * time.Millisecond)
	roomtest.Equal(t, "ticks before the pause", m.Room.Tick(), 0)
	m.Room.SetTimeScale(0)
	m.Play(sim.ClientConfig{})
	roomtest.Equal(t, "ticks", m.Room.Tick(), 1)
}

func TestPausingAgainKeepsAWaitingStep(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	m.Room.OnJoin(func(*tickwire.Peer) { m.Room.StepOnce() })
	m.Room.OnJoin(func(*tickwire.Peer) { m.Room.SetTimeScale(0) })
	m.Run(time.Second)
	m.Room.SetTimeScale(0)
	p := m.Play(sim.ClientConfig{})
	m.Run(10 * time.Second)
	_, _, ok := g.Players.Mine(p.Client)
	roomtest.Equal(t, "the newcomer has a walker", ok, true)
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
				m := roomtest.NewMatch(t, game, roomtest.Reference, tickwire.RoomConfig{Budget: c.budget})
				noise := rand.NewChaCha8([32]byte{})
				for range c.many {
					text := make([]byte, c.size)
					_, _ = noise.Read(text)
					signs.Spawn(m.Room, sign{text})
				}
				m.Room.SetTimeScale(scale)
				p := m.Add(sim.ClientConfig{})
				return m.Within(time.Minute, "every sign", func() bool { return roomtest.Count(signs.Render(p.Client)) == c.many })
			}
			roomtest.AtMost(t, "time in a pause", fill(0), fill(1)*3/2)
		})
	}
}
