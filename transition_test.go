package tickwire_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

func TestAClientsLastCommandIsHandledBeforeItLeaves(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	var heard []string
	g.notes.Handle(m.room, func(*tickwire.Peer, note) { heard = append(heard, "resign") })
	m.room.OnLeave(func(*tickwire.Peer, error) { heard = append(heard, "leave") })
	p := m.play(sim.ClientConfig{})
	must(t, g.notes.Send(p.Client, note{}))
	p.Close()
	m.Run(second)
	equal(t, "heard", fmt.Sprint(heard), "[resign leave]")
}

func TestATransferIsACleanCutAndIsRecorded(t *testing.T) {
	g := newWalkers()
	total := tickwire.Single[uint32](g.Game, "total")
	setUp := func(config tickwire.RoomConfig) *tickwire.Room {
		room := newRoom(t, g.Game, config)
		g.notes.Handle(room, func(from *tickwire.Peer, n note) {
			_ = g.notes.SendTo(from, n)
			if *total.Get(room) += n.N; n.Data != nil && from.Transfer(string(n.Data)) != nil {
				*total.Get(room) += 1000
			}
		})
		return room
	}
	var file bytes.Buffer
	m := serve(t, g.Game, setUp(tickwire.RoomConfig{Record: &file}), sim.Config{Seed: 1, Net: netsim.MustParse("rtt=40ms")})
	must(t, m.AddRoom("next", newRoom(t, g.Game, tickwire.RoomConfig{})))
	p := m.play(sim.ClientConfig{})
	var echoes []uint32
	g.notes.Receive(p.Client, func(n note) { echoes = append(echoes, n.N) })
	for _, n := range []note{{1, []byte("nowhere")}, {10, []byte("next")}, {100, nil}} {
		must(t, g.notes.Send(p.Client, n))
	}
	m.Run(2 * second)
	equal(t, "what was sent before the transfer", fmt.Sprint(echoes), "[1 10]")
	equal(t, "one failed transfer, and no command after the other", *total.Get(m.room), 1011)
	must(t, m.Close())

	reader, err := replay.NewReader(&file)
	must(t, err)
	playback, err := tickwire.NewPlayback(reader)
	must(t, err)
	must(t, playback.Verify(setUp(playback.Config())))
}

func TestAClosingRoomFinishesItsEventsAndSlowWork(t *testing.T) {
	g := newWalkers()
	ended := tickwire.Event[int](g.Game, "ended")
	m := serve(t, g.Game, newRoom(t, g.Game, tickwire.RoomConfig{}), sim.Config{Seed: 1, WorkDelay: 300 * ms})
	saved := 0
	m.room.OnClose(func() { ended.Emit(m.room, 7) })
	ended.Handle(m.room, func(score int) {
		tickwire.Go(m.room, func(ctx context.Context) (int, error) {
			if ctx.Err() == nil {
				saved = score
			}
			return 0, nil
		}, func(int, error) {})
	})
	m.onNextTick(func() { m.room.Close("over") })
	m.Run(3 * second)
	equal(t, "saved", saved, 7)
}

func TestACommandFollowsTheMapThatWasSetBeforeIt(t *testing.T) {
	g := newWalkers()
	level := tickwire.Static[uint32](g.Game, "level")
	m := g.start(t, reference, tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	var had uint32
	g.notes.Receive(p.Client, func(note) { had = *level.Get(p.Client) })
	m.onNextTick(func() { must(t, errors.Join(level.Set(m.room, 2), g.notes.Broadcast(m.room, note{}))) })
	m.Run(second)
	equal(t, "the map as the round started", had, 2)
}

func TestPassingAWrittenEntityIsNoViolation(t *testing.T) {
	g := newWalkers()
	balls := tickwire.Entity[uint32](g.Game, "ball", tickwire.OwnerWritten())
	m := newMatch(t, g.Game, "rtt=20ms", tickwire.RoomConfig{})
	slow := netsim.MustParse("rtt=400ms")
	players := []*player{m.play(sim.ClientConfig{Net: slow}), m.play(sim.ClientConfig{Roles: token.Spectator})}
	ball, writes := balls.Spawn(m.room, 0), map[tickwire.PeerID]int{}
	balls.Check(m.room, func(from *tickwire.Peer, _ tickwire.ID, _ uint32, _ *uint32) bool {
		writes[from.ID()]++
		return true
	})
	for _, p := range players {
		p.frame = func() {
			n, _ := balls.Drawn(p.Client, ball)
			_ = balls.Write(p.Client, ball, n+1)
		}
	}
	for pass := range 6 {
		m.room.SetOwner(ball, players[pass%2].peer())
		m.Run(second)
	}
	equal(t, "violations", m.room.Stats().Violations, 0)
	for _, p := range players {
		atLeast(t, "writes", writes[p.ID()], 60)
	}
}

func TestEffectsOfAShortLivedProjectileShowOnce(t *testing.T) {
	for _, life := range []uint8{1, 20} {
		g := newWalkers()
		shells, blasts := tickwire.Entity[uint8](g.Game, "shell"), tickwire.Effect[uint8](g.Game, "blast")
		tickwire.Control(g.players, g.pad, func(s *tickwire.Step, _ *walker, in controls) {
			if in.Fire {
				shells.Spawn(s, life)
			}
		})
		tickwire.Move(shells, func(s *tickwire.Step, left *uint8) {
			if *left--; *left == 0 {
				shells.Despawn(s, s.Entity())
				blasts.Emit(s, 1)
			}
		})
		m := g.start(t, "rtt=100ms", tickwire.RoomConfig{})
		var shown [2]int
		players := []*player{m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{})}
		for i, p := range players {
			blasts.Receive(p.Client, func(uint8) { shown[i]++ })
		}
		g.pad.Set(players[0].Client, controls{Fire: true})
		m.Run(2 * second)
		equal(t, fmt.Sprint("shown to the shooter and another, after ticks: ", life), shown, [2]int{1, 1})
	}
}

func TestAnEffectDoesNotGiveAwayAnEntityThatHasJustHidden(t *testing.T) {
	g := newWalkers()
	puffs := tickwire.Effect[float32](g.Game, "puff")
	tickwire.Control(g.players, g.pad, func(s *tickwire.Step, p *walker, in controls) {
		if in.Fire {
			puffs.Emit(s, p.X)
			p.X = 500
			puffs.Emit(s, p.X)
		}
	})
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	g.players.Visible(m.room, func(_ *tickwire.Peer, _ tickwire.ID, w *walker) bool { return w.X < 100 })
	blinker, watcher := m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{})
	var places []float32
	puffs.Receive(watcher.Client, func(x float32) { places = append(places, x) })
	g.pad.Set(blinker.Client, controls{Fire: true})
	m.Run(second)
	equal(t, "puffs", fmt.Sprint(places), "[0]")
}

func TestLendingAVehicleWithOwnerFields(t *testing.T) {
	type car struct {
		X    float32 `wire:"range=-500..500,step=1/64,lerp"`
		Fuel uint16  `wire:"owner"`
	}
	g := newWalkers()
	cars := tickwire.Entity[car](g.Game, "car")
	tickwire.Control(cars, g.pad, func(s *tickwire.Step, c *car, in controls) {
		if c.Fuel > 0 {
			c.X, c.Fuel = c.X+in.X*s.Dt, c.Fuel-1
		}
	})
	m := newMatch(t, g.Game, "rtt=100ms", tickwire.RoomConfig{})
	id, p := cars.Spawn(m.room, car{Fuel: 9999}), m.play(sim.ClientConfig{})
	g.pad.Set(p.Client, controls{X: 1})
	for _, seat := range []*tickwire.Seat{p.peer().Seat(0), nil, p.peer().Seat(0)} {
		m.onNextTick(func() { m.room.Lend(id, seat, m.room.Tick()+15) })
		m.Run(2 * second)
		drawn, _ := cars.Drawn(p.Client, id)
		equal(t, "the driver alone reads the gauge", drawn.Fuel > 0, seat != nil)
	}
	equal(t, "corrections", p.Stats().Corrections, 0)
	p.Close()
	m.Run(second)
	if cars.Get(m.room, id) == nil {
		t.Fatal("the car left with its driver")
	}
	atLeast(t, "distance", cars.Get(m.room, id).X, 3)
}

func TestABotInOneSeatLeavesTheOtherItsLagCompensation(t *testing.T) {
	g := newWalkers()
	clocks := tickwire.Entity[uint64](g.Game, "clock")
	var age [2]uint64
	tickwire.Control(g.players, g.pad, func(s *tickwire.Step, _ *walker, _ controls) {
		for _, then := range clocks.Seen(s) {
			if s.Room() != nil {
				age[s.Seat().Index()] = s.Tick - then
			}
		}
	})
	m := g.start(t, "rtt=100ms", tickwire.RoomConfig{MaxSeats: 2})
	clock := clocks.Spawn(m.room, 0)
	m.room.OnTick(func(s *tickwire.Step) { *clocks.Get(s, clock) = s.Tick })
	m.room.OnJoin(func(p *tickwire.Peer) {
		m.room.SetControl(g.players.Spawn(m.room, walker{}), p.Seat(1), 0)
		g.pad.Supply(p.Seat(1), func(*tickwire.Step) controls { return controls{} })
	})
	m.joinWith(g.Game, tickwire.ClientConfig{Seats: 2}, sim.ClientConfig{})
	m.Run(3 * second)
	atLeast(t, "ticks rewound for the player", age[0], 6)
	equal(t, "and for the bot", age[1], 1)
}

func TestAReloadToABuildWithoutAnInputLeavesItNeutral(t *testing.T) {
	g, older := newWalkers(), newWalkers()
	boost := tickwire.Input[bool](g.Game, "boost", tickwire.Optional())
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	boost.Set(p.Client, true)
	m.Run(2 * second)
	seat := p.peer().Seat(0)
	equal(t, "before", boost.Get(seat), true)
	m.joinWith(older.Game, tickwire.ClientConfig{}, sim.ClientConfig{Resume: p.net.Kill()})
	m.Run(3 * second)
	equal(t, "resumes", m.room.Stats().Resumes, 1)
	equal(t, "after", boost.Get(seat), false)
}

func TestABotKickedAsItJoinsIsNotJoinedAfterItLeft(t *testing.T) {
	room := newRoom(t, newWalkers().Game, tickwire.RoomConfig{})
	var heard []string
	room.OnJoin(func(p *tickwire.Peer) { p.Kick("no bots") })
	room.OnJoin(func(*tickwire.Peer) { heard = append(heard, "join") })
	room.OnLeave(func(*tickwire.Peer, error) { heard = append(heard, "leave") })
	room.AddBot("robot")
	equal(t, "heard", fmt.Sprint(heard), "[join leave]")
}
