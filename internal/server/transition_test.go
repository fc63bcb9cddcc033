package server_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

func TestAClientsLastCommandIsHandledBeforeItLeaves(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	var heard []string
	g.Notes.Handle(m.Room, func(*tickwire.Peer, roomtest.Note) { heard = append(heard, "resign") })
	m.Room.OnLeave(func(*tickwire.Peer, error) { heard = append(heard, "leave") })
	p := m.Play(sim.ClientConfig{})
	roomtest.Must(t, g.Notes.Send(p.Client, roomtest.Note{}))
	p.Close()
	m.Run(time.Second)
	roomtest.Equal(t, "heard", fmt.Sprint(heard), "[resign leave]")
}

func TestATransferIsACleanCutAndIsRecorded(t *testing.T) {
	g := roomtest.NewWalkers()
	total := tickwire.Single[uint32](g.Game, "total")
	setUp := func(config tickwire.RoomConfig) *tickwire.Room {
		room := roomtest.NewRoom(t, g.Game, config)
		g.Notes.Handle(room, func(from *tickwire.Peer, n roomtest.Note) {
			_ = g.Notes.SendTo(from, n)
			if *total.Get(room) += n.N; n.Data != nil && from.Transfer(string(n.Data)) != nil {
				*total.Get(room) += 1000
			}
		})
		return room
	}
	var file bytes.Buffer
	m := roomtest.Serve(t, g.Game, setUp(tickwire.RoomConfig{Record: &file}), sim.Config{Seed: 1, Net: netsim.MustParse("rtt=40ms")})
	roomtest.Must(t, m.AddRoom("next", roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{})))
	p := m.Play(sim.ClientConfig{})
	var echoes []uint32
	g.Notes.Receive(p.Client, func(n roomtest.Note) { echoes = append(echoes, n.N) })
	for _, n := range []roomtest.Note{{N: 1, Data: []byte("nowhere")}, {N: 10, Data: []byte("next")}, {N: 100}} {
		roomtest.Must(t, g.Notes.Send(p.Client, n))
	}
	m.Run(2 * time.Second)
	roomtest.Equal(t, "what was sent before the transfer", fmt.Sprint(echoes), "[1 10]")
	roomtest.Equal(t, "one failed transfer, and no command after the other", *total.Get(m.Room), 1011)
	roomtest.Must(t, m.Close())

	reader, err := replay.NewReader(&file)
	roomtest.Must(t, err)
	playback, err := tickwire.NewPlayback(reader)
	roomtest.Must(t, err)
	roomtest.Must(t, playback.Verify(setUp(playback.Config())))
}

func TestAClosingRoomFinishesItsEventsAndSlowWork(t *testing.T) {
	g := roomtest.NewWalkers()
	ended := tickwire.Event[int](g.Game, "ended")
	m := roomtest.Serve(t, g.Game, roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{}), sim.Config{Seed: 1, WorkDelay: 300 * time.Millisecond})
	saved := 0
	m.Room.OnClose(func() { ended.Emit(m.Room, 7) })
	ended.Handle(m.Room, func(score int) {
		tickwire.Go(m.Room, func(ctx context.Context) (int, error) {
			if ctx.Err() == nil {
				saved = score
			}
			return 0, nil
		}, func(int, error) {})
	})
	m.OnNextTick(func() { m.Room.Close("over") })
	m.Run(3 * time.Second)
	roomtest.Equal(t, "saved", saved, 7)
}

func TestACommandFollowsTheMapThatWasSetBeforeIt(t *testing.T) {
	g := roomtest.NewWalkers()
	level := tickwire.Static[uint32](g.Game, "level")
	m := g.Start(t, roomtest.Reference, tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	var had uint32
	g.Notes.Receive(p.Client, func(roomtest.Note) { had = *level.Get(p.Client) })
	m.OnNextTick(func() {
		roomtest.Must(t, errors.Join(level.Set(m.Room, 2), g.Notes.Broadcast(m.Room, roomtest.Note{})))
	})
	m.Run(time.Second)
	roomtest.Equal(t, "the map as the round started", had, 2)
}

func TestPassingAWrittenEntityIsNoViolation(t *testing.T) {
	g := roomtest.NewWalkers()
	balls := tickwire.Entity[uint32](g.Game, "ball", tickwire.OwnerWritten())
	m := roomtest.NewMatch(t, g.Game, "rtt=20ms", tickwire.RoomConfig{})
	slow := netsim.MustParse("rtt=400ms")
	players := []*roomtest.Player{m.Play(sim.ClientConfig{Net: slow}), m.Play(sim.ClientConfig{Roles: token.Spectator})}
	ball, writes := balls.Spawn(m.Room, 0), map[tickwire.PeerID]int{}
	balls.Check(m.Room, func(from *tickwire.Peer, _ tickwire.ID, _ uint32, _ *uint32) bool {
		writes[from.ID()]++
		return true
	})
	for _, p := range players {
		p.Frame = func() {
			n, _ := balls.Drawn(p.Client, ball)
			_ = balls.Write(p.Client, ball, n+1)
		}
	}
	for pass := range 6 {
		m.Room.SetOwner(ball, players[pass%2].Peer())
		m.Run(time.Second)
	}
	roomtest.Equal(t, "violations", m.Room.Stats().Violations, 0)
	for _, p := range players {
		roomtest.AtLeast(t, "writes", writes[p.ID()], 60)
	}
}

func TestEffectsOfAShortLivedProjectileShowOnce(t *testing.T) {
	for _, life := range []uint8{1, 20} {
		g := roomtest.NewWalkers()
		shells, blasts := tickwire.Entity[uint8](g.Game, "shell"), tickwire.Effect[uint8](g.Game, "blast")
		tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, _ *roomtest.Walker, in roomtest.Controls) {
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
		m := g.Start(t, "rtt=100ms", tickwire.RoomConfig{})
		var shown [2]int
		players := []*roomtest.Player{m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})}
		for i, p := range players {
			blasts.Receive(p.Client, func(uint8) { shown[i]++ })
		}
		g.Pad.Set(players[0].Client, roomtest.Controls{Fire: true})
		m.Run(2 * time.Second)
		roomtest.Equal(t, fmt.Sprint("shown to the shooter and another, after ticks: ", life), shown, [2]int{1, 1})
	}
}

func TestAnEffectDoesNotGiveAwayAnEntityThatHasJustHidden(t *testing.T) {
	g := roomtest.NewWalkers()
	puffs := tickwire.Effect[float32](g.Game, "puff")
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, p *roomtest.Walker, in roomtest.Controls) {
		if in.Fire {
			puffs.Emit(s, p.X)
			p.X = 500
			puffs.Emit(s, p.X)
		}
	})
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	g.Players.Visible(m.Room, func(_ *tickwire.Peer, _ tickwire.ID, w *roomtest.Walker) bool { return w.X < 100 })
	blinker, watcher := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
	var places []float32
	puffs.Receive(watcher.Client, func(x float32) { places = append(places, x) })
	g.Pad.Set(blinker.Client, roomtest.Controls{Fire: true})
	m.Run(time.Second)
	roomtest.Equal(t, "puffs", fmt.Sprint(places), "[0]")
}

func TestLendingAVehicleWithOwnerFields(t *testing.T) {
	type car struct {
		X    float32 `wire:"range=-500..500,step=1/64,lerp"`
		Fuel uint16  `wire:"owner"`
	}
	g := roomtest.NewWalkers()
	cars := tickwire.Entity[car](g.Game, "car")
	tickwire.Control(cars, g.Pad, func(s *tickwire.Step, c *car, in roomtest.Controls) {
		if c.Fuel > 0 {
			c.X, c.Fuel = c.X+in.X*s.Dt, c.Fuel-1
		}
	})
	m := roomtest.NewMatch(t, g.Game, "rtt=100ms", tickwire.RoomConfig{})
	id, p := cars.Spawn(m.Room, car{Fuel: 9999}), m.Play(sim.ClientConfig{})
	g.Pad.Set(p.Client, roomtest.Controls{X: 1})
	for _, seat := range []*tickwire.Seat{p.Peer().Seat(0), nil, p.Peer().Seat(0)} {
		m.OnNextTick(func() { m.Room.Lend(id, seat, m.Room.Tick()+15) })
		m.Run(2 * time.Second)
		drawn, _ := cars.Drawn(p.Client, id)
		roomtest.Equal(t, "the driver alone reads the gauge", drawn.Fuel > 0, seat != nil)
	}
	roomtest.Equal(t, "corrections", p.Stats().Corrections, 0)
	p.Close()
	m.Run(time.Second)
	if cars.Get(m.Room, id) == nil {
		t.Fatal("the car left with its driver")
	}
	roomtest.AtLeast(t, "distance", cars.Get(m.Room, id).X, 3)
}

func TestABotInOneSeatLeavesTheOtherItsLagCompensation(t *testing.T) {
	g := roomtest.NewWalkers()
	clocks := tickwire.Entity[uint64](g.Game, "clock")
	var age [2]uint64
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, _ *roomtest.Walker, _ roomtest.Controls) {
		for _, then := range clocks.Seen(s) {
			if s.Room() != nil {
				age[s.Seat().Index()] = s.Tick - then
			}
		}
	})
	m := g.Start(t, "rtt=100ms", tickwire.RoomConfig{MaxSeats: 2})
	clock := clocks.Spawn(m.Room, 0)
	m.Room.OnTick(func(s *tickwire.Step) { *clocks.Get(s, clock) = s.Tick })
	m.Room.OnJoin(func(p *tickwire.Peer) {
		m.Room.SetControl(g.Players.Spawn(m.Room, roomtest.Walker{}), p.Seat(1), 0)
		g.Pad.Supply(p.Seat(1), func(*tickwire.Step) roomtest.Controls { return roomtest.Controls{} })
	})
	m.AddWith(g.Game, tickwire.ClientConfig{Seats: 2}, sim.ClientConfig{})
	m.Run(3 * time.Second)
	roomtest.AtLeast(t, "ticks rewound for the player", age[0], 6)
	roomtest.Equal(t, "and for the bot", age[1], 1)
}

func TestAReloadToABuildWithoutAnInputLeavesItNeutral(t *testing.T) {
	g, older := roomtest.NewWalkers(), roomtest.NewWalkers()
	boost := tickwire.Input[bool](g.Game, "boost", tickwire.Optional())
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	boost.Set(p.Client, true)
	m.Run(2 * time.Second)
	seat := p.Peer().Seat(0)
	roomtest.Equal(t, "before", boost.Get(seat), true)
	m.AddWith(older.Game, tickwire.ClientConfig{}, sim.ClientConfig{Resume: p.Net.Kill()})
	m.Run(3 * time.Second)
	roomtest.Equal(t, "resumes", m.Room.Stats().Resumes, 1)
	roomtest.Equal(t, "after", boost.Get(seat), false)
}

func TestABotKickedAsItJoinsIsNotJoinedAfterItLeft(t *testing.T) {
	room := roomtest.NewRoom(t, roomtest.NewWalkers().Game, tickwire.RoomConfig{})
	var heard []string
	room.OnJoin(func(p *tickwire.Peer) { p.Kick("no bots") })
	room.OnJoin(func(*tickwire.Peer) { heard = append(heard, "join") })
	room.OnLeave(func(*tickwire.Peer, error) { heard = append(heard, "leave") })
	room.AddBot("robot")
	roomtest.Equal(t, "heard", fmt.Sprint(heard), "[join leave]")
}
