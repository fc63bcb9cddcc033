package tickwire_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim"
)

type ball struct {
	X float32 `wire:"range=-2048..2048,step=1/64,lerp"`
	V float32
}

func TestACorrectionIsEasedAndNamesTheField(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=100ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{FrameRate: 200})
	var corrections []tickwire.Correction
	p.OnCorrection(func(c tickwire.Correction) { corrections = append(corrections, c) })
	m.Run(second)
	var pushed uint64
	m.onNextTick(func() {
		_, w := g.players.Of(p.peer())
		w.Y, pushed = 10, m.room.Tick()
	})
	m.within(second, "the correction", func() bool { return len(corrections) > 0 })
	for _, want := range []float64{0, 5, 10} {
		_, drawn, _ := g.players.Mine(p.Client)
		atMost(t, fmt.Sprint("distance from ", want), math.Abs(float64(drawn.Y)-want), 0.01)
		m.Run(50 * ms)
	}
	equal(t, "corrections", fmt.Sprint(corrections), fmt.Sprintf("[{%d %d player [Y: 0 != 10] false}]", pushed, mine(g, p)))
}

func TestARespawnOnTheRunIsNoCorrection(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=120ms,jitter=10ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	id := mine(g, p)
	g.pad.Set(p.Client, controls{X: 1})
	p.draw = func() {
		if w, _ := g.players.Drawn(p.Client, id); w.Y != 0 && w.Y != 5 {
			t.Fatalf("drawn sliding, at %v", w.Y)
		}
	}
	m.Run(second)
	m.room.SetFrozen(id, true)
	m.Run(second)
	frozen, _ := g.players.Drawn(p.Client, id)
	equal(t, "a frozen player follows the server", frozen.X, g.players.Get(m.room, id).X)
	m.onNextTick(func() {
		*g.players.Get(m.room, id) = walker{Y: 5}
		m.room.Teleport(id)
		m.room.SetFrozen(id, false)
	})
	m.Run(second)
	running, _ := g.players.Drawn(p.Client, id)
	atLeast(t, "lead over the server", running.X-g.players.Get(m.room, id).X, 0.2)
	equal(t, "corrections", p.Stats().Corrections, 0)
}

func TestALonePlayerPushesABallWithNoCorrection(t *testing.T) {
	g := newWalkers()
	balls := tickwire.Entity[ball](g.Game, "ball", tickwire.Predicted())
	kicks := tickwire.Effect[uint64](g.Game, "kick")
	tickwire.Control(g.players, g.pad, func(s *tickwire.Step, p *walker, _ controls) {
		for _, b := range balls.All(s) {
			if b.X-p.X < 0.5 {
				b.V = 11
				kicks.Emit(s, s.Tick)
			}
		}
	})
	tickwire.Move(balls, func(s *tickwire.Step, b *ball) { b.X, b.V = b.X+b.V*s.Dt, b.V*0.97 })
	m := g.start(t, "rtt=150ms,jitter=10ms", tickwire.RoomConfig{})
	id := balls.Spawn(m.room, ball{X: 2})
	p := m.play(sim.ClientConfig{})
	heard := map[uint64]int{}
	kicks.Receive(p.Client, func(tick uint64) {
		heard[tick]++
		atMost(t, "ticks since a predicted effect", p.Tick()-tick, 1)
	})
	g.pad.Set(p.Client, controls{X: 1})
	m.Run(10 * second)
	drawn, _ := balls.Drawn(p.Client, id)
	atLeast(t, "the ball's lead over the server's", drawn.X-balls.Get(m.room, id).X, 0.1)
	atLeast(t, "kicks", len(heard), 8)
	for _, times := range heard {
		equal(t, "times that a kick was shown", times, 1)
	}
	equal(t, "corrections", p.Stats().Corrections, 0)
}

func TestTakingAndGivingUpAVehicleShowsNoJump(t *testing.T) {
	g := newWalkers()
	cars := tickwire.Entity[ball](g.Game, "car")
	tickwire.Control(cars, g.pad, func(s *tickwire.Step, c *ball, in controls) { c.V += in.X * 2 * s.Dt })
	tickwire.Move(cars, func(s *tickwire.Step, c *ball) { c.X += c.V * s.Dt })
	m := newMatch(t, g.Game, "rtt=120ms,jitter=5ms", tickwire.RoomConfig{})
	id := cars.Spawn(m.room, ball{V: 10})
	p := m.play(sim.ClientConfig{})
	g.pad.Set(p.Client, controls{X: 1})
	last, _ := cars.Drawn(p.Client, id)
	p.draw = func() {
		now, _ := cars.Drawn(p.Client, id)
		atMost(t, "error of a frame's movement", math.Abs(float64((now.X-last.X)*60/now.V-1)), 0.5)
		last = now
	}
	take := m.room.Tick() + 30
	m.room.SetControl(id, p.peer().Seat(0), take)
	m.Run(2 * second)
	atLeast(t, "lead while driving", last.X-cars.Get(m.room, id).X, 0.5)
	driven, _, _ := cars.Mine(p.Client)
	equal(t, "mine", driven, id)
	m.room.SetControl(id, nil, take+150)
	m.Run(3 * second)
	atLeast(t, "lag once given up", cars.Get(m.room, id).X-last.X, 0.5)
	atMost(t, "error of the speed gained in 150 ticks", math.Abs(float64(cars.Get(m.room, id).V-15)), 0.001)
	equal(t, "corrections", p.Stats().Corrections, 0)
}

func TestTwoSeatsShareAConnectionWithABot(t *testing.T) {
	g := newWalkers()
	m := newMatch(t, g.Game, "rtt=80ms", tickwire.RoomConfig{MaxSeats: 2})
	var ids []tickwire.ID
	m.room.OnJoin(func(p *tickwire.Peer) {
		for seat := range p.Seats() {
			ids = append(ids, g.players.SpawnFor(p, walker{}))
			m.room.SetControl(ids[len(ids)-1], seat, 0)
		}
	})
	bot := m.room.AddBot("bot")
	g.pad.Supply(bot.Seat(0), func(*tickwire.Step) controls { return controls{X: -1} })
	m.joinWith(g.Game, tickwire.ClientConfig{Seats: 3}, sim.ClientConfig{}).expectRefusal(tickwire.ErrRefused, "MaxSeats")
	p := m.joinWith(g.Game, tickwire.ClientConfig{Seats: 2}, sim.ClientConfig{})
	g.pad.SetSeat(p.Client, 0, controls{X: 1})
	g.pad.SetSeat(p.Client, 1, controls{Y: 1})
	m.Run(3 * second)
	var moved []string
	for _, id := range ids {
		w, _ := g.players.Drawn(p.Client, id)
		moved = append(moved, fmt.Sprint(w.X < -10, w.X > 10, w.Y > 10))
	}
	equal(t, "left, right, up", fmt.Sprintf("%q", moved), `["true false false" "false true false" "false false true"]`)
	equal(t, "corrections", p.Stats().Corrections, 0)
	bot.Kick("")
	m.Run(second)
	equal(t, "drawn without the bot", count(g.players.Render(p.Client)), 2)
}
