package client_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

type ball struct {
	X float32 `wire:"range=-2048..2048,step=1/64,lerp"`
	V float32
}

func TestACorrectionIsEasedAndNamesTheField(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=100ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{FrameRate: 200})
	var corrections []tickwire.Correction
	p.OnCorrection(func(c tickwire.Correction) { corrections = append(corrections, c) })
	m.Run(time.Second)
	var pushed uint64
	m.OnNextTick(func() {
		_, w := g.Players.Of(p.Peer())
		w.Y, pushed = 10, m.Room.Tick()
	})
	m.Within(time.Second, "the correction", func() bool { return len(corrections) > 0 })
	for _, want := range []float64{0, 5, 10} {
		_, drawn, _ := g.Players.Mine(p.Client)
		roomtest.AtMost(t, fmt.Sprint("distance from ", want), math.Abs(float64(drawn.Y)-want), 0.01)
		m.Run(50 * time.Millisecond)
	}
	roomtest.Equal(t, "corrections", fmt.Sprint(corrections), fmt.Sprintf("[{%d %d player [Y: 0 != 10] 10 false}]", pushed, roomtest.Mine(g, p)))
}

func TestARespawnOnTheRunIsNoCorrection(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=120ms,jitter=10ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	id := roomtest.Mine(g, p)
	g.Pad.Set(p.Client, roomtest.Controls{X: 1})
	p.Draw = func() {
		if w, _ := g.Players.Drawn(p.Client, id); w.Y != 0 && w.Y != 5 {
			t.Fatalf("drawn sliding, at %v", w.Y)
		}
	}
	m.Run(time.Second)
	m.Room.SetFrozen(id, true)
	m.Run(time.Second)
	frozen, _ := g.Players.Drawn(p.Client, id)
	roomtest.Equal(t, "a frozen player follows the server", frozen.X, g.Players.Get(m.Room, id).X)
	m.OnNextTick(func() {
		*g.Players.Get(m.Room, id) = roomtest.Walker{Y: 5}
		m.Room.Teleport(id)
		m.Room.SetFrozen(id, false)
	})
	m.Run(time.Second)
	running, _ := g.Players.Drawn(p.Client, id)
	roomtest.AtLeast(t, "lead over the server", running.X-g.Players.Get(m.Room, id).X, 0.2)
	roomtest.Equal(t, "corrections", p.Stats().Corrections, 0)
}

func TestALonePlayerPushesABallWithNoCorrection(t *testing.T) {
	g := roomtest.NewWalkers()
	balls := tickwire.Entity[ball](g.Game, "ball", tickwire.Predicted())
	kicks := tickwire.Effect[uint64](g.Game, "kick")
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, p *roomtest.Walker, _ roomtest.Controls) {
		for _, b := range balls.All(s) {
			if b.X-p.X < 0.5 {
				b.V = 11
				kicks.Emit(s, s.Tick)
			}
		}
	})
	tickwire.Move(balls, func(s *tickwire.Step, b *ball) { b.X, b.V = b.X+b.V*s.Dt, b.V*0.97 })
	m := g.Start(t, "rtt=150ms,jitter=10ms", tickwire.RoomConfig{})
	id := balls.Spawn(m.Room, ball{X: 2})
	p := m.Play(sim.ClientConfig{})
	heard := map[uint64]int{}
	kicks.Receive(p.Client, func(tick uint64) {
		heard[tick]++
		roomtest.AtMost(t, "ticks since a predicted effect", p.Tick()-tick, 1)
	})
	g.Pad.Set(p.Client, roomtest.Controls{X: 1})
	m.Run(10 * time.Second)
	drawn, _ := balls.Drawn(p.Client, id)
	roomtest.AtLeast(t, "the ball's lead over the server's", drawn.X-balls.Get(m.Room, id).X, 0.1)
	roomtest.AtLeast(t, "kicks", len(heard), 8)
	for _, times := range heard {
		roomtest.Equal(t, "times that a kick was shown", times, 1)
	}
	roomtest.Equal(t, "corrections", p.Stats().Corrections, 0)
}

func TestTakingAndGivingUpAVehicleShowsNoJump(t *testing.T) {
	g := roomtest.NewWalkers()
	cars := tickwire.Entity[ball](g.Game, "car")
	tickwire.Control(cars, g.Pad, func(s *tickwire.Step, c *ball, in roomtest.Controls) { c.V += in.X * 2 * s.Dt })
	tickwire.Move(cars, func(s *tickwire.Step, c *ball) { c.X += c.V * s.Dt })
	m := roomtest.NewMatch(t, g.Game, "rtt=120ms,jitter=5ms", tickwire.RoomConfig{})
	id := cars.Spawn(m.Room, ball{V: 10})
	p := m.Play(sim.ClientConfig{})
	g.Pad.Set(p.Client, roomtest.Controls{X: 1})
	last, _ := cars.Drawn(p.Client, id)
	p.Draw = func() {
		now, _ := cars.Drawn(p.Client, id)
		roomtest.AtMost(t, "error of a frame's movement", math.Abs(float64((now.X-last.X)*60/now.V-1)), 0.5)
		last = now
	}
	take := m.Room.Tick() + 30
	m.Room.SetControl(id, p.Peer().Seat(0), take)
	m.Run(2 * time.Second)
	roomtest.AtLeast(t, "lead while driving", last.X-cars.Get(m.Room, id).X, 0.5)
	driven, _, _ := cars.Mine(p.Client)
	roomtest.Equal(t, "mine", driven, id)
	m.Room.SetControl(id, nil, take+150)
	m.Run(3 * time.Second)
	roomtest.AtLeast(t, "lag once given up", cars.Get(m.Room, id).X-last.X, 0.5)
	roomtest.AtMost(t, "error of the speed gained in 150 ticks", math.Abs(float64(cars.Get(m.Room, id).V-15)), 0.001)
	roomtest.Equal(t, "corrections", p.Stats().Corrections, 0)
}

func TestTwoSeatsShareAConnectionWithABot(t *testing.T) {
	g := roomtest.NewWalkers()
	m := roomtest.NewMatch(t, g.Game, "rtt=80ms", tickwire.RoomConfig{MaxSeats: 2})
	var ids []tickwire.ID
	m.Room.OnJoin(func(p *tickwire.Peer) {
		for seat := range p.Seats() {
			ids = append(ids, g.Players.SpawnFor(p, roomtest.Walker{}))
			m.Room.SetControl(ids[len(ids)-1], seat, 0)
		}
	})
	bot := m.Room.AddBot("bot")
	g.Pad.Supply(bot.Seat(0), func(*tickwire.Step) roomtest.Controls { return roomtest.Controls{X: -1} })
	m.AddWith(g.Game, tickwire.ClientConfig{Seats: 3}, sim.ClientConfig{}).ExpectRefusal(tickwire.ErrRefused, "MaxSeats")
	p := m.AddWith(g.Game, tickwire.ClientConfig{Seats: 2}, sim.ClientConfig{})
	g.Pad.SetSeat(p.Client, 0, roomtest.Controls{X: 1})
	g.Pad.SetSeat(p.Client, 1, roomtest.Controls{Y: 1})
	m.Run(3 * time.Second)
	var moved []string
	for _, id := range ids {
		w, _ := g.Players.Drawn(p.Client, id)
		moved = append(moved, fmt.Sprint(w.X < -10, w.X > 10, w.Y > 10))
	}
	roomtest.Equal(t, "left, right, up", fmt.Sprintf("%q", moved), `["true false false" "false true false" "false false true"]`)
	roomtest.Equal(t, "corrections", p.Stats().Corrections, 0)
	bot.Kick("")
	m.Run(time.Second)
	roomtest.Equal(t, "drawn without the bot", roomtest.Count(g.Players.Render(p.Client)), 2)
}
