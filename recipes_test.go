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

// These hold the recipes of docs/rooms.md, docs/attachments.md and docs/turns.md.

func TestACountdownFollowsItsTimerThroughAPause(t *testing.T) {
	m := roomtest.NewWalkers().Start(t, roomtest.Reference, tickwire.RoomConfig{TickRate: 10})
	p := m.Play(sim.ClientConfig{})
	var ranAt uint64
	timer := m.Room.After(10*time.Second, func() { ranAt = m.Room.Tick() })
	m.Run(4 * time.Second)
	roomtest.AtMost(t, "the error after 4 s", (p.Until(timer.Due()) - 6*time.Second).Abs(), 120*time.Millisecond)
	m.OnNextTick(func() { m.Room.SetTimeScale(0) })
	m.Run(5 * time.Second)
	roomtest.AtMost(t, "the error in a pause", (p.Until(timer.Due()) - 6*time.Second).Abs(), 220*time.Millisecond)
	m.Room.SetTimeScale(1)
	m.Run(7 * time.Second)
	roomtest.Equal(t, "the tick on which it ran", ranAt, timer.Due())
	roomtest.Equal(t, "time left", p.Until(timer.Due()), 0)
}

func TestAdmittedIncludesThoseWhoAreLoading(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	m.Play(sim.ClientConfig{})
	m.AddWith(g.Game, tickwire.ClientConfig{ManualLoad: true}, sim.ClientConfig{})
	m.Run(time.Second)
	var joined, admitted int
	for range m.Room.Peers() {
		joined++
	}
	for range m.Room.Admitted() {
		admitted++
	}
	roomtest.Equal(t, "joined and admitted", [2]int{joined, admitted}, [2]int{1, 2})
}

func TestOneStepShowsAJoinInAPause(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, roomtest.Reference, tickwire.RoomConfig{})
	m.Room.OnJoin(func(*tickwire.Peer) { m.Room.StepOnce() })
	first := m.Play(sim.ClientConfig{})
	m.OnNextTick(func() { m.Room.SetTimeScale(0) })
	m.Run(time.Second)
	paused := m.Room.Tick()
	late := m.Play(sim.ClientConfig{})
	_, _, ok := g.Players.Mine(late.Client)
	roomtest.Equal(t, "the newcomer has a walker", ok, true)
	roomtest.Equal(t, "walkers drawn", [2]int{roomtest.Count(g.Players.Render(first.Client)), roomtest.Count(g.Players.Render(late.Client))}, [2]int{2, 2})
	roomtest.Equal(t, "ticks played", m.Room.Tick()-paused, 1)
}

func TestAStepIsRefusedOnlyWhileAnotherWillCarryTheChange(t *testing.T) {
	g := roomtest.NewWalkers()
	score := tickwire.Single[uint16](g.Game, "score")
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	m.OnNextTick(func() { m.Room.SetTimeScale(0) })
	m.Run(3 * time.Second)
	for m.Room.StepOnce() {
		continue
	}
	m.Run(1400 * time.Millisecond)
	*score.Get(m.Room) = 7
	roomtest.Equal(t, "a step after those have run", m.Room.StepOnce(), true)
	m.Run(time.Second)
	roomtest.Equal(t, "the score", score.Get(p.Client) != nil && *score.Get(p.Client) == 7, true)
}

func TestAStaticShowsWhoIsReadyInAPause(t *testing.T) {
	type lobby struct {
		Ready []tickwire.PeerID `wire:"max=8"`
	}
	g := roomtest.NewWalkers()
	lobbies := tickwire.Static[lobby](g.Game, "lobby")
	ready := tickwire.Command[bool](g.Game, "ready", tickwire.ToServer())
	m := g.Start(t, roomtest.Reference, tickwire.RoomConfig{})
	ready.Handle(m.Room, func(from *tickwire.Peer, _ bool) {
		roomtest.Must(t, lobbies.Set(m.Room, lobby{append(slices.Clone(lobbies.Get(m.Room).Ready), from.ID())}))
	})
	first, other := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
	m.OnNextTick(func() { m.Room.SetTimeScale(0) })
	m.Run(time.Second)
	paused := m.Room.Tick()
	roomtest.Must(t, ready.Send(first.Client, true))
	m.Run(time.Second)
	for _, p := range []*roomtest.Player{first, other, m.Play(sim.ClientConfig{})} {
		roomtest.Equal(t, "who is ready", fmt.Sprint(lobbies.Get(p.Client).Ready), fmt.Sprint([]tickwire.PeerID{first.ID()}))
	}
	roomtest.Equal(t, "ticks played", m.Room.Tick()-paused, 0)
}

func TestALevelsEntitiesWaitForItsMap(t *testing.T) {
	type level struct {
		Number uint8
		Tiles  []byte `wire:"max=65536"`
	}
	type figure struct{ Level uint8 }
	game := tickwire.NewGame("levels")
	levels := tickwire.Static[level](game, "level")
	figures := tickwire.Entity[figure](game, "figure")
	hasLevel := tickwire.Command[uint8](game, "has level", tickwire.ToServer())
	m := roomtest.NewMatch(t, game, "awful", tickwire.RoomConfig{})
	roomtest.Must(t, levels.Set(m.Room, level{Number: 1}))
	m.Room.OnJoin(func(p *tickwire.Peer) { figures.SpawnFor(p, figure{}) })
	hasLevel.Handle(m.Room, func(from *tickwire.Peer, number uint8) {
		if id, p := figures.Of(from); p != nil && number == levels.Get(m.Room).Number && p.Level != number {
			group := fmt.Sprint("level ", number)
			from.Subscribe(group)
			m.Room.SetGroup(id, group)
			p.Level = number
		}
	})
	arrived := map[*roomtest.Player]int{} // how many figures each draws on the second level
	join := func(config tickwire.ClientConfig) *roomtest.Player {
		p := m.AddWith(game, config, sim.ClientConfig{})
		levels.OnChange(p.Client, func(l *level) { roomtest.Must(t, hasLevel.Send(p.Client, l.Number)) })
		p.Draw = func() {
			arrived[p] = 0
			for _, f := range figures.Render(p.Client) {
				roomtest.AtMost(t, "the level of a drawn figure", f.Level, levels.Get(p.Client).Number)
				arrived[p] += int(f.Level / 2)
			}
		}
		return p
	}
	quick, slow, loading := join(tickwire.ClientConfig{}), join(tickwire.ClientConfig{}), join(tickwire.ClientConfig{ManualLoad: true})
	quick.Net.SetNet(netsim.MustParse("lan"))
	m.Run(10 * time.Second)
	roomtest.Equal(t, "the third player's status", loading.Status(), tickwire.Loading)
	m.OnNextTick(func() {
		roomtest.Must(t, levels.Set(m.Room, level{2, make([]byte, 16<<10)}))
		m.Room.SetGroup(figures.Spawn(m.Room, figure{2}), "level 2")
	})
	loading.Loaded()
	m.Run(time.Second)
	late := join(tickwire.ClientConfig{})
	m.Within(60*time.Second, "all four to draw each other and the enemy", func() bool {
		return arrived[quick]+arrived[slow]+arrived[loading]+arrived[late] == 4*5
	})
}

// A rider's place is derived from its vehicle's wherever it is needed, so the two cannot part.
func TestAGunnerShootsFromWhereTheCarWasDrawn(t *testing.T) {
	type car struct {
		X float32 `wire:"range=0..4096,step=1/256,lerp"`
	}
	g := roomtest.NewWalkers()
	cars := tickwire.Entity[car](g.Game, "car")
	tickwire.Control(cars, g.Pad, func(s *tickwire.Step, c *car, in roomtest.Controls) { c.X += in.X * 20 * s.Dt })
	var ride tickwire.ID
	muzzles := map[bool][]float32{}
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, _ *roomtest.Walker, in roomtest.Controls) {
		if c, ok := cars.SeenOne(s, ride); ok && in.Fire && !s.Replaying() {
			muzzles[s.Room() != nil] = append(muzzles[s.Room() != nil], c.X)
		}
	})
	m := g.Start(t, "rtt=100ms,jitter=10ms", tickwire.RoomConfig{})
	ride = cars.Spawn(m.Room, car{})
	driver, gunner := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
	m.OnNextTick(func() {
		at, body := m.Room.Tick()+15, roomtest.Mine(g, driver)
		m.Room.SetControl(body, nil, at)
		m.Room.Lend(ride, driver.Peer().Seat(0), at)
		m.Room.At(at, func() {
			roomtest.Equal(t, "the tick", m.Room.Tick(), at)
			roomtest.Equal(t, "control has changed", m.Room.Controller(ride) != nil && m.Room.Controller(body) == nil, true)
			g.Pad.Set(driver.Client, roomtest.Controls{X: 1})
		})
	})
	m.Run(time.Second)
	for shot := range 10 {
		drawn, _ := cars.Drawn(gunner.Client, ride)
		g.Pad.Set(gunner.Client, roomtest.Controls{Fire: true})
		m.Run(300 * time.Millisecond)
		roomtest.AtLeast(t, "the car's place", drawn.X, 1)
		for _, side := range []bool{false, true} {
			roomtest.AtMost(t, "the muzzle's distance from the drawn car", math.Abs(float64(muzzles[side][shot]-drawn.X)), 0)
		}
	}
}

func TestATransferToAnotherGameIsAMismatch(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	roomtest.Must(t, m.AddRoom("chess", roomtest.NewRoom(t, tickwire.NewGame("chess"), tickwire.RoomConfig{})))
	p := m.Play(sim.ClientConfig{})
	m.OnNextTick(func() { roomtest.Must(t, p.Peer().Transfer("chess")) })
	m.Run(2 * time.Second)
	roomtest.Mentions(t, p.Err(), `the client plays "walkers" and the room "chess"`)
}

func TestACoastingCarKeepsGoingAsItsDriverGetsOut(t *testing.T) {
	type car struct {
		X float32 `wire:"range=0..4096,step=1/256,lerp"`
	}
	g := roomtest.NewWalkers()
	cars := tickwire.Entity[car](g.Game, "car")
	tickwire.Move(cars, func(s *tickwire.Step, c *car) { c.X += 20 * s.Dt })
	m := g.Start(t, "rtt=700ms", tickwire.RoomConfig{})
	ride, p := cars.Spawn(m.Room, car{}), m.Play(sim.ClientConfig{})
	m.OnNextTick(func() { m.Room.Lend(ride, p.Peer().Seat(0), 0) })
	m.Run(4 * time.Second)
	m.OnNextTick(func() { m.Room.Lend(ride, nil, 0) })
	last, _ := cars.Drawn(p.Client, ride)
	slowest := float32(20)
	p.Draw = func() {
		now, _ := cars.Drawn(p.Client, ride)
		slowest, last = min(slowest, (now.X-last.X)*60), now
	}
	m.Run(4 * time.Second)
	roomtest.AtLeast(t, "the slowest that it was drawn", slowest, 9)
	roomtest.AtMost(t, "the slowest that it was drawn", slowest, 15)
}

func TestASingleReportsItsArrivalAndEachChange(t *testing.T) {
	g := roomtest.NewWalkers()
	score := tickwire.Single[uint16](g.Game, "score")
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	*score.Get(m.Room) = 1
	p := m.Add(sim.ClientConfig{})
	var told []uint16
	score.OnChange(p.Client, func(n uint16) { told = append(told, n) })
	m.Run(2 * time.Second)
	m.OnNextTick(func() { *score.Get(m.Room) = 2 })
	m.Run(time.Second)
	roomtest.Equal(t, "what the client was told", fmt.Sprint(told), "[1 2]")
}
