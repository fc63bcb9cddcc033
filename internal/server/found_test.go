package server_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// These hold faults that seeded runs of package faults brought to light.

func TestADespawnIsDrawnWithTheChangesOfItsTick(t *testing.T) {
	for _, tick := range []uint64{50, 51} { // with a snapshot, and between two
		game := tickwire.NewGame("table")
		hands, turn := tickwire.Entity[uint8](game, "hand"), tickwire.Single[uint8](game, "turn")
		room := roomtest.NewRoom(t, game, tickwire.RoomConfig{TickRate: 10, Budget: tickwire.BudgetTurnBased})
		hand := hands.Spawn(room, 1)
		room.OnTick(func(s *tickwire.Step) {
			if s.Tick == tick {
				room.Despawn(hand)
				*turn.Get(s) = 1
			}
		})
		m := roomtest.Serve(t, game, room, sim.Config{Seed: 1})
		p, gone := m.Play(sim.ClientConfig{}), false
		p.Draw = func() {
			_, drawn := hands.Drawn(p.Client, hand)
			if gone = !drawn; p.DrawnTick() > 40 {
				roomtest.Equal(t, fmt.Sprint("the turn has changed, at tick ", p.DrawnTick()), turn.Render(p.Client) == 1, gone)
			}
		}
		m.Run(8 * time.Second)
		roomtest.Equal(t, "the hand has gone", gone, true)
	}
}

func TestAViewThatCongestionKeptOldIsNoViolation(t *testing.T) {
	for seed := range uint64(6) {
		r := newRefereedOn(t, sim.Config{Seed: seed}, sim.WebSocket, 60)
		r.crowd(30)
		r.Net.SetNet(netsim.MustParse(fmt.Sprintf("rtt=200ms,jitter=30ms,loss=1%%;@1s rtt=80ms,rate=16kbit,queue=2s;@%v rtt=200ms,rate=off", 5*time.Second+time.Duration(seed)*300*time.Millisecond)))
		r.M.Run(20 * time.Second)
		roomtest.Must(t, r.Err())
		roomtest.Equal(t, "violations", r.kinds[guard.ViewTime], 0)
	}
}

func TestAnOldViewThatWaitsOutAPauseIsNoViolation(t *testing.T) {
	for wait := 50 * time.Millisecond; wait < 600*time.Millisecond; wait += 50 * time.Millisecond {
		r := newRefereed(t, "rtt=200ms,blackout=5s+4700ms", 20)
		r.M.Run(9700*time.Millisecond + wait - r.M.Now())
		r.M.Room.SetTimeScale(0)
		r.M.Run(4 * time.Second)
		r.M.Room.SetTimeScale(1)
		r.M.Run(2 * time.Second)
		roomtest.Equal(t, fmt.Sprint("violations, pausing after ", wait), r.kinds[guard.ViewTime], 0)
	}
}

func TestAPressAfterAFreezeThatWaitsOutAPauseIsNoViolation(t *testing.T) {
	r := newRefereed(t, "rtt=40ms", 60)
	r.Net.Freeze(10 * time.Second)
	r.M.Run(9 * time.Second)
	r.M.Room.SetTimeScale(0)
	r.M.Run(time.Second + 20*time.Millisecond) // it has woken, and has yet to be sent a fresh world
	r.game.Pad.Set(r.Client, roomtest.Controls{Fire: true})
	r.M.Run(7 * time.Second)
	r.M.Room.SetTimeScale(1)
	r.M.Run(2 * time.Second)
	roomtest.Equal(t, "violations", r.kinds[guard.ViewTime], 0)
}

func TestAPressThatWaitsForASlowedRoomToCatchUpIsNoViolation(t *testing.T) {
	for _, scale := range []float64{0.1, 0.2} {
		r := newRefereed(t, "rtt=40ms", 20)
		r.M.Run(2 * time.Second)
		r.Net.Suspend(6 * time.Second)
		r.M.Run(5400 * time.Millisecond)
		r.M.Room.SetTimeScale(scale) // it wakes at the old speed, and so gets many ticks ahead
		r.Frame = func() { r.game.Pad.Set(r.Client, roomtest.Controls{Fire: true}) }
		r.M.Run(12 * time.Second)
		roomtest.Equal(t, fmt.Sprint("violations at scale ", scale), r.kinds[guard.ViewTime], 0)
	}
}

func TestAViewOfAFastRoomIsJudgedInRealSeconds(t *testing.T) {
	r := newRefereed(t, "rtt=700ms", 20)
	for _, scale := range []float64{8, 1} {
		r.M.Room.SetTimeScale(scale)
		r.M.Run(8 * time.Second)
	}
	roomtest.Equal(t, "violations", r.kinds[guard.ViewTime], 0)
}

func TestAFastRoomKeepsInputsThatComeEarly(t *testing.T) {
	for _, scale := range []float64{3, 8} {
		r := newRefereed(t, "rtt=300ms,jitter=120ms;@12s rtt=20ms,jitter=0", 60)
		r.M.Run(2 * time.Second)
		r.M.Room.SetTimeScale(scale)
		r.M.Run(20 * time.Second)
		roomtest.Equal(t, "violations", r.kinds[guard.FutureInput], 0)
		roomtest.Equal(t, "inputs too early", r.Peer().Stats().InputsTooEarly, 0)
	}
}

func TestControlReturnsSoonAfterLateNewsOfAPause(t *testing.T) {
	for _, rate := range []int{10, 60} {
		// Some of these let snapshots through, and not the timeline.
		for mtu := 60; mtu <= 120; mtu += 5 {
			r := newRefereed(t, fmt.Sprintf("rtt=60ms;@5s mtu=%d;@15s mtu=1500", mtu), rate)
			r.M.Run(5500*time.Millisecond - r.M.Now())
			r.M.Room.SetTimeScale(0)
			r.M.Run(time.Second)
			r.M.Room.SetTimeScale(1)
			r.M.Run(18*time.Second - r.M.Now())
			missed := r.Peer().Stats().InputsMissed
			r.M.Run(5 * time.Second)
			roomtest.Equal(t, fmt.Sprintf("inputs missed at %d Hz after mtu=%d", rate, mtu), r.Peer().Stats().InputsMissed-missed, 0)
		}
	}
}

func TestInputsThatAClientTookBackNeverRun(t *testing.T) {
	g := roomtest.NewWalkers()
	room := roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{})
	room.OnJoin(func(p *tickwire.Peer) { g.Players.SpawnFor(p, roomtest.Walker{}) })
	m := roomtest.Serve(t, g.Game, room, sim.Config{Seed: 1, Net: netsim.MustParse("rtt=40ms")})
	p := m.Play(sim.ClientConfig{})
	m.Run(time.Second)
	g.Pad.Set(p.Client, roomtest.Controls{X: 1})
	roomtest.ForgeEarlyInputs(p.Client, 30)
	g.Pad.Set(p.Client, roomtest.Controls{})
	m.Run(200 * time.Millisecond)
	_, body := g.Players.Of(p.Peer())
	before := body.X
	p.Net.Freeze(time.Second) // so that nothing replaces the rest
	m.Run(time.Second)
	_, body = g.Players.Of(p.Peer())
	roomtest.Equal(t, "where the player is", body.X, before)
}

func TestAPressOnTheLoadingScreenFiresNothing(t *testing.T) {
	g := roomtest.NewWalkers()
	room := roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{})
	room.OnJoin(func(p *tickwire.Peer) { g.Players.SpawnFor(p, roomtest.Walker{}) })
	m := roomtest.Serve(t, g.Game, room, sim.Config{Seed: 1, Net: netsim.MustParse("rtt=40ms")})
	p := m.AddWith(g.Game, tickwire.ClientConfig{ManualLoad: true}, sim.ClientConfig{})
	m.Run(time.Second)
	g.Pad.Set(p.Client, roomtest.Controls{Fire: true})
	p.Loaded()
	p.AwaitPlaying()
	m.Run(time.Second)
	g.Pad.Set(p.Client, roomtest.Controls{Fire: true})
	m.Run(time.Second)
	_, body := g.Players.Of(p.Peer())
	roomtest.Equal(t, "shots", body.Shots, 1)
}

func TestAPressThatNoTickTookStaysBehindInATransfer(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	arena := roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{})
	arena.OnJoin(func(p *tickwire.Peer) { g.Players.SpawnFor(p, roomtest.Walker{}) })
	roomtest.Must(t, m.AddRoom("arena", arena))
	p := m.Play(sim.ClientConfig{})
	m.Room.SetTimeScale(0)
	m.Run(time.Second)
	g.Pad.Set(p.Client, roomtest.Controls{Fire: true})
	roomtest.Must(t, p.Peer().Transfer("arena"))
	shots := uint32(0)
	p.Draw = func() {
		for _, body := range g.Players.Render(p.Client) {
			shots = max(shots, body.Shots)
		}
	}
	m.Run(3 * time.Second)
	_, body := g.Players.Of(arena.Peer(p.ID()))
	roomtest.Equal(t, "shots", max(shots, body.Shots), 0)
}

// crowd fills the room with walkers that jump about.
func (r refereed) crowd(n int) {
	room := r.M.Room
	for range n {
		r.game.Players.Spawn(room, roomtest.Walker{})
	}
	room.OnTick(func(s *tickwire.Step) {
		for _, w := range r.game.Players.All(s) {
			w.Y = room.Rand().Float32() * 50
		}
	})
}
