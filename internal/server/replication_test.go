package server_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

func TestScenarioThinLink(t *testing.T) {
	for _, path := range []sim.Path{sim.UDP4, sim.WebSocket} {
		g := roomtest.NewWalkers()
		crates := tickwire.Entity[roomtest.Crate](g.Game, "crate")
		m := g.Start(t, "rtt=60ms,rate=128kbit,queue=200ms", tickwire.RoomConfig{})
		for range 31 {
			crates.Spawn(m.Room, roomtest.Crate{})
		}
		m.Room.OnTick(func(s *tickwire.Step) {
			for _, c := range crates.All(s) {
				*c = roomtest.RandomCrate(m.Room.Rand(), 0, 0)
				c.Load[0] = c.Load[0]<<32 | s.Tick
			}
		})
		p := m.Add(sim.ClientConfig{Paths: path})
		var worst time.Duration
		p.Draw = func() {
			newest := uint32(0)
			for _, c := range crates.Latest(p.Client) {
				newest = max(newest, uint32(c.Load[0]))
			}
			worst = max(worst, m.Now()-time.Duration(newest)*time.Second/60)
		}
		m.Run(3 * time.Second)
		worst = 0
		m.Run(27 * time.Second)
		roomtest.AtMost(t, p.Net.Transport()+": age on the thin link", worst, 500*time.Millisecond)
		p.Net.SetNet(netsim.MustParse("rtt=60ms"))
		m.Run(time.Second)
		worst = 0
		m.Run(2 * time.Second)
		roomtest.AtMost(t, p.Net.Transport()+": age once it is lifted", worst, 100*time.Millisecond)
	}
}

func TestScenarioComingToRest(t *testing.T) {
	type spinner struct {
		X     float32 `wire:"range=0..100,step=1/64,lerp"`
		Angle float32 `wire:"angle"`
	}
	g := roomtest.NewWalkers()
	spinners := tickwire.Entity[spinner](g.Game, "spinner")
	m := roomtest.NewMatch(t, g.Game, "rtt=100ms", tickwire.RoomConfig{})
	drop := 0
	p := m.Play(sim.ClientConfig{Filter: func(d sim.Datagram) bool {
		if d.Direction == netsim.Down && drop > 0 {
			drop--
			return false
		}
		return true
	}})
	bytesIn := func(d time.Duration) uint64 {
		p.Net.ResetTraffic()
		m.Run(d)
		return p.Net.Traffic().Down.Plaintext
	}
	empty := bytesIn(5 * time.Second)
	id, stopped := spinners.Spawn(m.Room, spinner{}), false
	m.Room.OnTick(func(s *tickwire.Step) {
		if x := &spinners.Get(s, id).X; !stopped {
			if *x += 0.13; *x >= 10 {
				*x, drop, stopped = 10.004, 3, true
			}
		}
	})
	m.Within(2*time.Second, "it to stop", func() bool { return stopped })
	m.Run(500 * time.Millisecond)
	drawn, _ := spinners.Drawn(p.Client, id)
	roomtest.Equal(t, "position", drawn.X, 10)
	m.Run(time.Second)
	roomtest.AtMost(t, "bytes at rest, against an empty world", bytesIn(5*time.Second), empty+empty/50)

	p.Net.Freeze(100 * time.Millisecond)
	m.OnNextTick(func() {
		spinners.Get(m.Room, id).Angle = math.Pi / 2
		m.OnNextTick(func() { spinners.Get(m.Room, id).X = 11 })
	})
	m.Run(time.Second)
	drawn, _ = spinners.Drawn(p.Client, id)
	roomtest.Equal(t, "after two updates together", drawn, spinner{11, math.Pi / 2})
}

func TestScenarioInAndOutOfView(t *testing.T) {
	for _, period := range []uint64{1, 2, 7} {
		for _, endsVisible := range []bool{true, false} {
			g := roomtest.NewWalkers()
			m := roomtest.NewMatch(t, g.Game, "rtt=150ms,jitter=10ms,loss=10%", tickwire.RoomConfig{})
			p, blind, owner := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
			id, until := g.Players.SpawnFor(owner.Peer(), roomtest.Walker{Ammo: 9}), m.Room.Tick()+600
			g.Players.Visible(m.Room, func(viewer *tickwire.Peer, _ tickwire.ID, _ *roomtest.Walker) bool {
				if m.Room.Tick() > until {
					return viewer == p.Peer() && endsVisible
				}
				return viewer == p.Peer() && m.Room.Tick()/period%2 == 0
			})
			m.Room.OnTick(func(s *tickwire.Step) { g.Players.Get(s, id).Shots = uint32(min(s.Tick, until)) })
			shown, spawns := false, 0
			g.Players.OnSpawn(p.Client, func(tickwire.ID, roomtest.Walker) {
				roomtest.Equal(t, "shown before a spawn", shown, false)
				shown, spawns = true, spawns+1
			})
			g.Players.OnDespawn(p.Client, func(tickwire.ID, roomtest.Walker) {
				roomtest.Equal(t, "shown before a despawn", shown, true)
				shown = false
			})
			p.Draw = func() {
				roomtest.Equal(t, "Render agrees with the events", roomtest.Count(g.Players.Render(p.Client)) == 1, shown)
			}
			blind.Draw = func() {
				roomtest.Equal(t, "known to the blind client", roomtest.Count(g.Players.Latest(blind.Client)), 0)
			}
			m.Run(11 * time.Second)
			roomtest.AtLeast(t, "spawns", spawns, 20)
			if roomtest.Equal(t, "shown at the end", shown, endsVisible); endsVisible {
				drawn, _ := g.Players.Drawn(p.Client, id)
				roomtest.Equal(t, "state", drawn, roomtest.Walker{Shots: uint32(until)})
				roomtest.Equal(t, "owner", g.Players.Owner(p.Client, id), owner.ID())
			}
		}
	}
}

func TestScenarioJoiningABigWorld(t *testing.T) {
	g := roomtest.NewWalkers()
	crates := tickwire.Entity[roomtest.Crate](g.Game, "crate")
	join := func(total int) (bytes, took float64) {
		m := g.Start(t, "rtt=60ms", tickwire.RoomConfig{ViewRadius: 50})
		rng := rand.New(rand.NewPCG(1, 1))
		for i := range total {
			if i < 200 {
				crates.Spawn(m.Room, roomtest.RandomCrate(rng, float32(i%20), float32(i/20)))
			} else {
				crates.Spawn(m.Room, roomtest.RandomCrate(rng, float32(100+i%300*5), float32(i/300*5)))
			}
		}
		p := m.Add(sim.ClientConfig{})
		elapsed := m.Within(5*time.Second, "the crates", func() bool { return roomtest.Count(crates.Render(p.Client)) == 200 })
		return float64(p.Net.Traffic().Down.Bytes), elapsed.Seconds()
	}
	smallBytes, smallTime := join(1000)
	largeBytes, largeTime := join(100_000)
	roomtest.AtMost(t, "difference in bytes", math.Abs(largeBytes/smallBytes-1), 0.1)
	roomtest.AtMost(t, "difference in time", math.Abs(largeTime/smallTime-1), 0.1)
}

func TestScenarioJoiningABigWorldOnABudget(t *testing.T) {
	const budget = 64_000
	g := roomtest.NewWalkers()
	crates := tickwire.Entity[roomtest.Crate](g.Game, "crate")
	m := g.Start(t, "rtt=60ms", tickwire.RoomConfig{Budget: budget, TickRate: 30})
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range 5000 {
		crates.Spawn(m.Room, roomtest.RandomCrate(rng, float32(i%70), float32(i/70)))
	}
	joiners := 50
	if testing.Short() {
		joiners = 5
	}
	var meter budgetMeter
	players := []*roomtest.Player{m.Add(sim.ClientConfig{Filter: meter.watch(m)})}
	for range joiners - 1 {
		players = append(players, m.Add(sim.ClientConfig{FrameRate: 30}))
	}
	first := players[0]
	m.Within(time.Second, "a first crate", func() bool { return roomtest.Count(crates.Latest(first.Client)) > 0 })
	roomtest.Equal(t, "own entities by then", roomtest.Count(g.Players.Latest(first.Client)) > 0 && roomtest.Mine(g, first) != 0, true)
	m.Run(5*time.Second - m.Now())
	for _, p := range players {
		roomtest.Equal(t, "crates drawn", roomtest.Count(crates.Render(p.Client)), 5000)
	}
	roomtest.AtMost(t, "the busiest second", meter.busiestSecond(), budget)
}

// budgetMeter notes what a client is sent.
type budgetMeter struct {
	times []time.Duration
	sizes []int
}

func (b *budgetMeter) watch(m *roomtest.Match) func(sim.Datagram) bool {
	return func(d sim.Datagram) bool {
		if d.Direction == netsim.Down {
			b.times, b.sizes = append(b.times, m.Now()), append(b.sizes, len(d.Bytes))
		}
		return true
	}
}

func (b *budgetMeter) busiestSecond() (most int) {
	sum, start := 0, 0
	for i, size := range b.sizes {
		for sum += size; b.times[start] <= b.times[i]-time.Second; start++ {
			sum -= b.sizes[start]
		}
		most = max(most, sum)
	}
	return most
}

func TestATurnBasedGameStaysUnderOneKilobyteASecond(t *testing.T) {
	game := tickwire.NewGame("cards")
	turn := tickwire.Single[uint32](game, "turn")
	play := tickwire.Command[uint8](game, "play")
	m := roomtest.NewMatch(t, game, roomtest.Reference, tickwire.RoomConfig{Budget: tickwire.BudgetTurnBased})
	play.Handle(m.Room, func(*tickwire.Peer, uint8) { *turn.Get(m.Room)++ })
	var meter budgetMeter
	p := m.Play(sim.ClientConfig{Filter: meter.watch(m)})
	meter = budgetMeter{}
	p.Net.ResetTraffic()
	start := m.Now()
	for want := range uint32(30) {
		roomtest.Must(t, play.Send(p.Client, 1))
		m.Within(2*time.Second, "the turn", func() bool { return turn.Render(p.Client) == want+1 })
		m.Run(2 * time.Second)
	}
	roomtest.AtMost(t, "the busiest second down", meter.busiestSecond(), 999)
	roomtest.AtMost(t, "bytes a second up", float64(p.Net.Traffic().Up.Bytes)/(m.Now()-start).Seconds(), 500)
}

func TestOwnerAndServerFieldsFollowOwnership(t *testing.T) {
	g := roomtest.NewWalkers()
	m := roomtest.NewMatch(t, g.Game, roomtest.Reference, tickwire.RoomConfig{})
	a, b := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
	id := g.Players.Spawn(m.Room, roomtest.Walker{Ammo: 5, Secret: 99})
	for _, owner := range []*roomtest.Player{a, b} {
		m.Room.SetOwner(id, owner.Peer())
		m.Run(time.Second)
		for _, p := range []*roomtest.Player{a, b} {
			want := roomtest.Walker{}
			if p == owner {
				want.Ammo = 5
			}
			drawn, _ := g.Players.Drawn(p.Client, id)
			roomtest.Equal(t, "drawn", drawn, want)
			roomtest.Equal(t, "owner", g.Players.Owner(p.Client, id), owner.ID())
		}
	}
}

func TestStringsSlicesReferencesAndEventsInStepWithDrawing(t *testing.T) {
	type chest struct {
		Label string
		Items []uint16
		Key   tickwire.ID
	}
	g := roomtest.NewWalkers()
	chests := tickwire.Entity[chest](g.Game, "chest")
	boom := tickwire.Effect[uint64](g.Game, "boom")
	m := roomtest.NewMatch(t, g.Game, "rtt=100ms,jitter=10ms", tickwire.RoomConfig{SnapshotRate: 20})
	p := m.Play(sim.ClientConfig{})
	var log []string
	ticks := map[string]uint64{}
	logger := func(what string) func(tickwire.ID, chest) {
		return func(_ tickwire.ID, c chest) {
			log = append(log, fmt.Sprint(what, " ", c))
			roomtest.AtLeast(t, what+" waits for its tick", p.DrawnTick(), float64(ticks[what]))
			roomtest.AtMost(t, what+" comes by the next snapshot", p.DrawnTick(), float64(ticks[what]+4))
		}
	}
	chests.OnSpawn(p.Client, logger("spawn"))
	chests.OnChange(p.Client, logger("change"))
	chests.OnDespawn(p.Client, logger("despawn"))
	boom.Receive(p.Client, func(tick uint64) {
		log = append(log, "boom")
		roomtest.AtMost(t, "ticks between the effect and the drawn moment", math.Abs(p.DrawnTick()-float64(tick)-0.55), 0.55)
	})
	var id tickwire.ID
	key := g.Players.Spawn(m.Room, roomtest.Walker{})
	for i, act := range []func(){
		func() { id, ticks["spawn"] = chests.Spawn(m.Room, chest{"old", []uint16{1}, key}), m.Room.Tick() },
		func() { *chests.Get(m.Room, id), ticks["change"] = chest{"new", []uint16{1, 2}, key}, m.Room.Tick() },
		func() { boom.Emit(m.Room, m.Room.Tick()) },
		func() { chests.Despawn(m.Room, id); ticks["despawn"] = m.Room.Tick() },
	} {
		m.Room.After(time.Duration(i)*310*time.Millisecond, act)
	}
	m.Run(2 * time.Second)
	roomtest.Equal(t, "log", fmt.Sprint(log), "[spawn {old [1] 1} change {new [1 2] 1} boom despawn {new [1 2] 1}]")
	roomtest.Equal(t, "a new entity's id differs", chests.Spawn(m.Room, chest{}) != id, true)
	roomtest.Equal(t, "the old id finds nothing", chests.Get(m.Room, id), nil)
}

func TestRadiusGroupsAndAlwaysVisible(t *testing.T) {
	type spot struct {
		At [3]float32 `wire:"pos"`
	}
	g := roomtest.NewWalkers()
	spots := tickwire.Entity[spot](g.Game, "spot")
	bang := tickwire.Effect[spot](g.Game, "bang")
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{ViewRadius: 10})
	p := m.Play(sim.ClientConfig{})
	at := func(x, z float32) tickwire.ID { return spots.Spawn(m.Room, spot{[3]float32{x, 0, z}}) }
	near, above, far, beacon, secret := at(5, 0), at(5, 20), at(24, 0), at(900, 0), at(1, 0)
	m.Room.SetAlwaysVisible(beacon, true)
	m.Room.SetGroup(secret, "red")
	expect := func(want ...tickwire.ID) {
		t.Helper()
		m.Run(time.Second)
		var got []tickwire.ID
		for id := range spots.Render(p.Client) {
			got = append(got, id)
		}
		slices.Sort(got)
		roomtest.Equal(t, "drawn", fmt.Sprint(got), fmt.Sprint(want))
	}
	expect(near, beacon)
	p.Peer().Subscribe("red")
	expect(near, beacon, secret)
	_, w := g.Players.Of(p.Peer())
	w.X = 18
	expect(far, beacon)
	p.Peer().SetView(10, [3]float64{5, 0, 18})
	expect(above, beacon)

	var heard []float32
	bang.Receive(p.Client, func(s spot) { heard = append(heard, s.At[2]) })
	bang.Emit(m.Room, spot{[3]float32{5, 0, 0}})
	bang.Emit(m.Room, spot{[3]float32{5, 0, 15}})
	m.Run(time.Second)
	roomtest.Equal(t, "effects", fmt.Sprint(heard), "[15]")
}

func TestOwnerWrittenStateIsAcceptedClampedOrRejected(t *testing.T) {
	type cursor struct {
		X float32 `wire:"range=-1000..1000,step=1/16,lerp"`
	}
	g := roomtest.NewWalkers()
	cursors := tickwire.Entity[cursor](g.Game, "cursor", tickwire.OwnerWritten())
	m := roomtest.NewMatch(t, g.Game, roomtest.Reference, tickwire.RoomConfig{})
	cursors.Check(m.Room, func(_ *tickwire.Peer, _ tickwire.ID, _ cursor, next *cursor) bool {
		next.X = min(next.X, 100)
		return next.X >= 0
	})
	p, other := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
	id := cursors.SpawnFor(p.Peer(), cursor{})
	m.Run(time.Second)
	for _, c := range []struct{ write, settles float32 }{{7, 7}, {500, 100}, {-5, 100}, {20, 20}} {
		roomtest.Must(t, cursors.Write(p.Client, id, cursor{c.write}))
		drawn, _ := cursors.Drawn(p.Client, id)
		roomtest.Equal(t, "drawn at once", drawn.X, c.write)
		m.Run(time.Second)
		for _, viewer := range []*roomtest.Player{p, other} {
			drawn, _ = cursors.Drawn(viewer.Client, id)
			roomtest.Equal(t, fmt.Sprint("after writing ", c.write), drawn.X, c.settles)
		}
	}
	// The server's own change wins over the writes that are on their way.
	p.Frame = func() {
		_, now, _ := cursors.Mine(p.Client)
		roomtest.Must(t, cursors.Write(p.Client, id, cursor{now.X + 0.02}))
	}
	m.Run(time.Second)
	roomtest.AtLeast(t, "small steps add up", cursors.Get(m.Room, id).X, 21)
	m.OnNextTick(func() { cursors.Get(m.Room, id).X = 60 })
	m.Run(time.Second)
	roomtest.AtLeast(t, "after the server moved it", cursors.Get(m.Room, id).X, 60.5)
	roomtest.Equal(t, "another client may not write", cursors.Write(other.Client, id, cursor{}) != nil, true)
	roomtest.Equal(t, "violations", m.Room.Stats().Violations, 0)
}

func TestOutOfRangeStateIsClampedOnBothSides(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=100ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	_, w := g.Players.Of(p.Peer())
	w.X, w.Y = 2040, float32(math.NaN())
	m.Run(time.Second)
	corrections := p.Stats().Corrections
	g.Pad.Set(p.Client, roomtest.Controls{X: 9})
	m.Run(3 * time.Second)
	_, drawn, _ := g.Players.Mine(p.Client)
	roomtest.AtMost(t, "distance from the end of the range", math.Abs(float64(2048-drawn.X)), 0.001)
	roomtest.Equal(t, "NaN", drawn.Y == drawn.Y && drawn.Y == w.Y, true)
	roomtest.Equal(t, "corrections at the limit", p.Stats().Corrections, corrections)
	roomtest.AtLeast(t, "counted on the server", m.Room.Stats().Clamped, 60)
	roomtest.AtLeast(t, "counted on the client", p.Stats().Clamped, 60)
}
