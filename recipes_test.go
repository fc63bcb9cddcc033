package tickwire_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// These hold the recipes of docs/rooms.md, docs/vehicles.md and docs/turns.md.

func TestACountdownFollowsItsTimerThroughAPause(t *testing.T) {
	m := newWalkers().start(t, reference, tickwire.RoomConfig{TickRate: 10})
	p := m.play(sim.ClientConfig{})
	var ranAt uint64
	timer := m.room.After(10*second, func() { ranAt = m.room.Tick() })
	m.Run(4 * second)
	atMost(t, "the error after 4 s", (p.Until(timer.Due()) - 6*second).Abs(), 120*ms)
	m.onNextTick(func() { m.room.SetTimeScale(0) })
	m.Run(5 * second)
	atMost(t, "the error in a pause", (p.Until(timer.Due()) - 6*second).Abs(), 220*ms)
	m.room.SetTimeScale(1)
	m.Run(7 * second)
	equal(t, "the tick on which it ran", ranAt, timer.Due())
	equal(t, "time left", p.Until(timer.Due()), 0)
}

func TestAdmittedIncludesThoseWhoAreLoading(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	m.play(sim.ClientConfig{})
	m.joinWith(g.Game, tickwire.ClientConfig{ManualLoad: true}, sim.ClientConfig{})
	m.Run(second)
	var joined, admitted int
	for range m.room.Peers() {
		joined++
	}
	for range m.room.Admitted() {
		admitted++
	}
	equal(t, "joined and admitted", [2]int{joined, admitted}, [2]int{1, 2})
}

func TestOneStepShowsAJoinInAPause(t *testing.T) {
	g := newWalkers()
	m := g.start(t, reference, tickwire.RoomConfig{})
	m.room.OnJoin(func(*tickwire.Peer) { m.room.StepOnce() })
	first := m.play(sim.ClientConfig{})
	m.onNextTick(func() { m.room.SetTimeScale(0) })
	m.Run(second)
	paused := m.room.Tick()
	late := m.play(sim.ClientConfig{})
	_, _, ok := g.players.Mine(late.Client)
	equal(t, "the newcomer has a walker", ok, true)
	equal(t, "walkers drawn", [2]int{count(g.players.Render(first.Client)), count(g.players.Render(late.Client))}, [2]int{2, 2})
	equal(t, "ticks played", m.room.Tick()-paused, 1)
}

func TestAStepIsRefusedOnlyWhileAnotherWillCarryTheChange(t *testing.T) {
	g := newWalkers()
	score := tickwire.Single[uint16](g.Game, "score")
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	m.onNextTick(func() { m.room.SetTimeScale(0) })
	m.Run(3 * second)
	for m.room.StepOnce() {
		continue
	}
	m.Run(1400 * ms)
	*score.Get(m.room) = 7
	equal(t, "a step after those have run", m.room.StepOnce(), true)
	m.Run(second)
	equal(t, "the score", score.Get(p.Client) != nil && *score.Get(p.Client) == 7, true)
}

func TestAStaticShowsWhoIsReadyInAPause(t *testing.T) {
	type lobby struct {
		Ready []tickwire.PeerID `wire:"max=8"`
	}
	g := newWalkers()
	lobbies := tickwire.Static[lobby](g.Game, "lobby")
	ready := tickwire.Command[bool](g.Game, "ready", tickwire.ToServer())
	m := g.start(t, reference, tickwire.RoomConfig{})
	ready.Handle(m.room, func(from *tickwire.Peer, _ bool) {
		must(t, lobbies.Set(m.room, lobby{append(slices.Clone(lobbies.Get(m.room).Ready), from.ID())}))
	})
	first, other := m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{})
	m.onNextTick(func() { m.room.SetTimeScale(0) })
	m.Run(second)
	paused := m.room.Tick()
	must(t, ready.Send(first.Client, true))
	m.Run(second)
	for _, p := range []*player{first, other, m.play(sim.ClientConfig{})} {
		equal(t, "who is ready", fmt.Sprint(lobbies.Get(p.Client).Ready), fmt.Sprint([]tickwire.PeerID{first.ID()}))
	}
	equal(t, "ticks played", m.room.Tick()-paused, 0)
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
	m := newMatch(t, game, "awful", tickwire.RoomConfig{})
	must(t, levels.Set(m.room, level{Number: 1}))
	m.room.OnJoin(func(p *tickwire.Peer) { figures.SpawnFor(p, figure{}) })
	hasLevel.Handle(m.room, func(from *tickwire.Peer, number uint8) {
		if id, p := figures.Of(from); p != nil && number == levels.Get(m.room).Number && p.Level != number {
			group := fmt.Sprint("level ", number)
			from.Subscribe(group)
			m.room.SetGroup(id, group)
			p.Level = number
		}
	})
	arrived := map[*player]int{} // how many figures each draws on the second level
	join := func(config tickwire.ClientConfig) *player {
		p := m.joinWith(game, config, sim.ClientConfig{})
		levels.OnChange(p.Client, func(l *level) { must(t, hasLevel.Send(p.Client, l.Number)) })
		p.draw = func() {
			arrived[p] = 0
			for _, f := range figures.Render(p.Client) {
				atMost(t, "the level of a drawn figure", f.Level, levels.Get(p.Client).Number)
				arrived[p] += int(f.Level / 2)
			}
		}
		return p
	}
	quick, slow, loading := join(tickwire.ClientConfig{}), join(tickwire.ClientConfig{}), join(tickwire.ClientConfig{ManualLoad: true})
	quick.net.SetNet(netsim.MustParse("lan"))
	m.Run(10 * second)
	equal(t, "the third player's status", loading.Status(), tickwire.Loading)
	m.onNextTick(func() {
		must(t, levels.Set(m.room, level{2, make([]byte, 16<<10)}))
		m.room.SetGroup(figures.Spawn(m.room, figure{2}), "level 2")
	})
	loading.Loaded()
	m.Run(second)
	late := join(tickwire.ClientConfig{})
	m.within(60*second, "all four to draw each other and the enemy", func() bool {
		return arrived[quick]+arrived[slow]+arrived[loading]+arrived[late] == 4*5
	})
}

// A rider's place is derived from its vehicle's wherever it is needed, so the two cannot part.
func TestAGunnerShootsFromWhereTheCarWasDrawn(t *testing.T) {
	type car struct {
		X float32 `wire:"range=0..4096,step=1/256,lerp"`
	}
	g := newWalkers()
	cars := tickwire.Entity[car](g.Game, "car")
	tickwire.Control(cars, g.pad, func(s *tickwire.Step, c *car, in controls) { c.X += in.X * 20 * s.Dt })
	var ride tickwire.ID
	muzzles := map[bool][]float32{}
	tickwire.Control(g.players, g.pad, func(s *tickwire.Step, _ *walker, in controls) {
		if c, ok := cars.SeenOne(s, ride); ok && in.Fire && !s.Replaying() {
			muzzles[s.Room() != nil] = append(muzzles[s.Room() != nil], c.X)
		}
	})
	m := g.start(t, "rtt=100ms,jitter=10ms", tickwire.RoomConfig{})
	ride = cars.Spawn(m.room, car{})
	driver, gunner := m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{})
	m.onNextTick(func() {
		at, body := m.room.Tick()+15, mine(g, driver)
		m.room.SetControl(body, nil, at)
		m.room.Lend(ride, driver.peer().Seat(0), at)
		m.room.At(at, func() {
			equal(t, "the tick", m.room.Tick(), at)
			equal(t, "control has changed", m.room.Controller(ride) != nil && m.room.Controller(body) == nil, true)
			g.pad.Set(driver.Client, controls{X: 1})
		})
	})
	m.Run(time.Second)
	for shot := range 10 {
		drawn, _ := cars.Drawn(gunner.Client, ride)
		g.pad.Set(gunner.Client, controls{Fire: true})
		m.Run(300 * ms)
		atLeast(t, "the car's place", drawn.X, 1)
		for _, side := range []bool{false, true} {
			atMost(t, "the muzzle's distance from the drawn car", math.Abs(float64(muzzles[side][shot]-drawn.X)), 0)
		}
	}
}

func TestATransferToAnotherGameIsAMismatch(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	must(t, m.AddRoom("chess", newRoom(t, tickwire.NewGame("chess"), tickwire.RoomConfig{})))
	p := m.play(sim.ClientConfig{})
	m.onNextTick(func() { must(t, p.peer().Transfer("chess")) })
	m.Run(2 * second)
	mentions(t, p.Err(), `the client plays "walkers" and the room "chess"`)
}

func TestACoastingCarKeepsGoingAsItsDriverGetsOut(t *testing.T) {
	type car struct {
		X float32 `wire:"range=0..4096,step=1/256,lerp"`
	}
	g := newWalkers()
	cars := tickwire.Entity[car](g.Game, "car")
	tickwire.Move(cars, func(s *tickwire.Step, c *car) { c.X += 20 * s.Dt })
	m := g.start(t, "rtt=700ms", tickwire.RoomConfig{})
	ride, p := cars.Spawn(m.room, car{}), m.play(sim.ClientConfig{})
	m.onNextTick(func() { m.room.Lend(ride, p.peer().Seat(0), 0) })
	m.Run(4 * second)
	m.onNextTick(func() { m.room.Lend(ride, nil, 0) })
	last, _ := cars.Drawn(p.Client, ride)
	slowest := float32(20)
	p.draw = func() {
		now, _ := cars.Drawn(p.Client, ride)
		slowest, last = min(slowest, (now.X-last.X)*60), now
	}
	m.Run(4 * second)
	atLeast(t, "the slowest that it was drawn", slowest, 9)
	atMost(t, "the slowest that it was drawn", slowest, 15)
}

func TestASingleReportsItsArrivalAndEachChange(t *testing.T) {
	g := newWalkers()
	score := tickwire.Single[uint16](g.Game, "score")
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	*score.Get(m.room) = 1
	p := m.join(sim.ClientConfig{})
	var told []uint16
	score.OnChange(p.Client, func(n uint16) { told = append(told, n) })
	m.Run(2 * second)
	m.onNextTick(func() { *score.Get(m.room) = 2 })
	m.Run(second)
	equal(t, "what the client was told", fmt.Sprint(told), "[1 2]")
}
