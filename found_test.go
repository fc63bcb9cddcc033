package tickwire_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// These hold faults that seeded runs of package faults brought to light.

func TestADespawnIsDrawnWithTheChangesOfItsTick(t *testing.T) {
	for _, tick := range []uint64{50, 51} { // with a snapshot, and between two
		game := tickwire.NewGame("table")
		hands, turn := tickwire.Entity[uint8](game, "hand"), tickwire.Single[uint8](game, "turn")
		room := newRoom(t, game, tickwire.RoomConfig{TickRate: 10, Budget: tickwire.BudgetTurnBased})
		hand := hands.Spawn(room, 1)
		room.OnTick(func(s *tickwire.Step) {
			if s.Tick == tick {
				room.Despawn(hand)
				*turn.Get(s) = 1
			}
		})
		m := serve(t, game, room, sim.Config{Seed: 1})
		p, gone := m.play(sim.ClientConfig{}), false
		p.draw = func() {
			_, drawn := hands.Drawn(p.Client, hand)
			if gone = !drawn; p.DrawnTick() > 40 {
				equal(t, fmt.Sprint("the turn has changed, at tick ", p.DrawnTick()), turn.Render(p.Client) == 1, gone)
			}
		}
		m.Run(8 * second)
		equal(t, "the hand has gone", gone, true)
	}
}

func TestAViewThatCongestionKeptOldIsNoViolation(t *testing.T) {
	for seed := range uint64(6) {
		r := newRefereedOn(t, sim.Config{Seed: seed}, sim.WebSocket, 60)
		r.crowd(30)
		r.net.SetNet(netsim.MustParse(fmt.Sprintf("rtt=200ms,jitter=30ms,loss=1%%;@1s rtt=80ms,rate=16kbit,queue=2s;@%v rtt=200ms,rate=off", 5*second+time.Duration(seed)*300*ms)))
		r.m.Run(20 * second)
		must(t, r.Err())
		equal(t, "violations", r.kinds[guard.ViewTime], 0)
	}
}

func TestAnOldViewThatWaitsOutAPauseIsNoViolation(t *testing.T) {
	for wait := 50 * ms; wait < 600*ms; wait += 50 * ms {
		r := newRefereed(t, "rtt=200ms,blackout=5s+4700ms", 20)
		r.m.Run(9700*ms + wait - r.m.Now())
		r.m.room.SetTimeScale(0)
		r.m.Run(4 * second)
		r.m.room.SetTimeScale(1)
		r.m.Run(2 * second)
		equal(t, fmt.Sprint("violations, pausing after ", wait), r.kinds[guard.ViewTime], 0)
	}
}

func TestAPressAfterAFreezeThatWaitsOutAPauseIsNoViolation(t *testing.T) {
	r := newRefereed(t, "rtt=40ms", 60)
	r.net.Freeze(10 * second)
	r.m.Run(9 * second)
	r.m.room.SetTimeScale(0)
	r.m.Run(second + 20*ms) // it has woken, and has yet to be sent a fresh world
	r.game.pad.Set(r.Client, controls{Fire: true})
	r.m.Run(7 * second)
	r.m.room.SetTimeScale(1)
	r.m.Run(2 * second)
	equal(t, "violations", r.kinds[guard.ViewTime], 0)
}

func TestAPressThatWaitsForASlowedRoomToCatchUpIsNoViolation(t *testing.T) {
	for _, scale := range []float64{0.1, 0.2} {
		r := newRefereed(t, "rtt=40ms", 20)
		r.m.Run(2 * second)
		r.net.Suspend(6 * second)
		r.m.Run(5400 * ms)
		r.m.room.SetTimeScale(scale) // it wakes at the old speed, and so gets many ticks ahead
		r.frame = func() { r.game.pad.Set(r.Client, controls{Fire: true}) }
		r.m.Run(12 * second)
		equal(t, fmt.Sprint("violations at scale ", scale), r.kinds[guard.ViewTime], 0)
	}
}

func TestAViewOfAFastRoomIsJudgedInRealSeconds(t *testing.T) {
	r := newRefereed(t, "rtt=700ms", 20)
	for _, scale := range []float64{8, 1} {
		r.m.room.SetTimeScale(scale)
		r.m.Run(8 * second)
	}
	equal(t, "violations", r.kinds[guard.ViewTime], 0)
}

func TestAFastRoomKeepsInputsThatComeEarly(t *testing.T) {
	for _, scale := range []float64{3, 8} {
		r := newRefereed(t, "rtt=300ms,jitter=120ms;@12s rtt=20ms,jitter=0", 60)
		r.m.Run(2 * second)
		r.m.room.SetTimeScale(scale)
		r.m.Run(20 * second)
		equal(t, "violations", r.kinds[guard.FutureInput], 0)
		equal(t, "inputs too early", r.peer().Stats().InputsTooEarly, 0)
	}
}

func TestControlReturnsSoonAfterLateNewsOfAPause(t *testing.T) {
	for _, rate := range []int{10, 60} {
		// Some of these let snapshots through, and not the timeline.
		for mtu := 60; mtu <= 120; mtu += 5 {
			r := newRefereed(t, fmt.Sprintf("rtt=60ms;@5s mtu=%d;@15s mtu=1500", mtu), rate)
			r.m.Run(5500*ms - r.m.Now())
			r.m.room.SetTimeScale(0)
			r.m.Run(second)
			r.m.room.SetTimeScale(1)
			r.m.Run(18*second - r.m.Now())
			missed := r.peer().Stats().InputsMissed
			r.m.Run(5 * second)
			equal(t, fmt.Sprintf("inputs missed at %d Hz after mtu=%d", rate, mtu), r.peer().Stats().InputsMissed-missed, 0)
		}
	}
}

func TestInputsThatAClientTookBackNeverRun(t *testing.T) {
	g := newWalkers()
	room := newRoom(t, g.Game, tickwire.RoomConfig{})
	room.OnJoin(func(p *tickwire.Peer) { g.players.SpawnFor(p, walker{}) })
	m := serve(t, g.Game, room, sim.Config{Seed: 1, Net: netsim.MustParse("rtt=40ms")})
	p := m.play(sim.ClientConfig{})
	m.Run(second)
	g.pad.Set(p.Client, controls{X: 1})
	tickwire.ForgeEarlyInputs(p.Client, 30)
	g.pad.Set(p.Client, controls{})
	m.Run(200 * ms)
	_, body := g.players.Of(p.peer())
	before := body.X
	p.net.Freeze(second) // so that nothing replaces the rest
	m.Run(second)
	_, body = g.players.Of(p.peer())
	equal(t, "where the player is", body.X, before)
}

func TestAPressOnTheLoadingScreenFiresNothing(t *testing.T) {
	g := newWalkers()
	room := newRoom(t, g.Game, tickwire.RoomConfig{})
	room.OnJoin(func(p *tickwire.Peer) { g.players.SpawnFor(p, walker{}) })
	m := serve(t, g.Game, room, sim.Config{Seed: 1, Net: netsim.MustParse("rtt=40ms")})
	p := m.joinWith(g.Game, tickwire.ClientConfig{ManualLoad: true}, sim.ClientConfig{})
	m.Run(second)
	g.pad.Set(p.Client, controls{Fire: true})
	p.Loaded()
	p.awaitPlaying()
	m.Run(second)
	g.pad.Set(p.Client, controls{Fire: true})
	m.Run(second)
	_, body := g.players.Of(p.peer())
	equal(t, "shots", body.Shots, 1)
}

func TestAPressThatNoTickTookStaysBehindInATransfer(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	arena := newRoom(t, g.Game, tickwire.RoomConfig{})
	arena.OnJoin(func(p *tickwire.Peer) { g.players.SpawnFor(p, walker{}) })
	must(t, m.AddRoom("arena", arena))
	p := m.play(sim.ClientConfig{})
	m.room.SetTimeScale(0)
	m.Run(second)
	g.pad.Set(p.Client, controls{Fire: true})
	must(t, p.peer().Transfer("arena"))
	shots := uint32(0)
	p.draw = func() {
		for _, body := range g.players.Render(p.Client) {
			shots = max(shots, body.Shots)
		}
	}
	m.Run(3 * second)
	_, body := g.players.Of(arena.Peer(p.ID()))
	equal(t, "shots", max(shots, body.Shots), 0)
}

// crowd fills the room with walkers that jump about.
func (r refereed) crowd(n int) {
	room := r.m.room
	for range n {
		r.game.players.Spawn(room, walker{})
	}
	room.OnTick(func(s *tickwire.Step) {
		for _, w := range r.game.players.All(s) {
			w.Y = room.Rand().Float32() * 50
		}
	})
}
