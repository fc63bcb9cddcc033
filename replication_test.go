package tickwire_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// crate takes 40 bytes.
type crate struct {
	X, Y float32 `wire:"pos"`
	Load [4]uint64
}

func randomCrate(rng *rand.Rand, x, y float32) crate {
	return crate{x, y, [4]uint64{rng.Uint64(), rng.Uint64(), rng.Uint64(), rng.Uint64()}}
}

func TestScenarioThinLink(t *testing.T) {
	for _, path := range []sim.Path{sim.UDP4, sim.WebSocket} {
		g := newWalkers()
		crates := tickwire.Entity[crate](g.Game, "crate")
		m := g.start(t, "rtt=60ms,rate=128kbit,queue=200ms", tickwire.RoomConfig{})
		for range 31 {
			crates.Spawn(m.room, crate{})
		}
		m.room.OnTick(func(s *tickwire.Step) {
			for _, c := range crates.All(s) {
				*c = randomCrate(m.room.Rand(), 0, 0)
				c.Load[0] = c.Load[0]<<32 | s.Tick
			}
		})
		p := m.join(sim.ClientConfig{Paths: path})
		var worst time.Duration
		p.draw = func() {
			newest := uint32(0)
			for _, c := range crates.Latest(p.Client) {
				newest = max(newest, uint32(c.Load[0]))
			}
			worst = max(worst, m.Now()-time.Duration(newest)*second/60)
		}
		m.Run(3 * second)
		worst = 0
		m.Run(27 * second)
		atMost(t, p.net.Transport()+": age on the thin link", worst, 500*ms)
		p.net.SetNet(netsim.MustParse("rtt=60ms"))
		m.Run(second)
		worst = 0
		m.Run(2 * second)
		atMost(t, p.net.Transport()+": age once it is lifted", worst, 100*ms)
	}
}

func TestScenarioComingToRest(t *testing.T) {
	type spinner struct {
		X     float32 `wire:"range=0..100,step=1/64,lerp"`
		Angle float32 `wire:"angle"`
	}
	g := newWalkers()
	spinners := tickwire.Entity[spinner](g.Game, "spinner")
	m := newMatch(t, g.Game, "rtt=100ms", tickwire.RoomConfig{})
	drop := 0
	p := m.play(sim.ClientConfig{Filter: func(d sim.Datagram) bool {
		if d.Direction == netsim.Down && drop > 0 {
			drop--
			return false
		}
		return true
	}})
	bytesIn := func(d time.Duration) uint64 {
		p.net.ResetTraffic()
		m.Run(d)
		return p.net.Traffic().Down.Plaintext
	}
	empty := bytesIn(5 * second)
	id, stopped := spinners.Spawn(m.room, spinner{}), false
	m.room.OnTick(func(s *tickwire.Step) {
		if x := &spinners.Get(s, id).X; !stopped {
			if *x += 0.13; *x >= 10 {
				*x, drop, stopped = 10.004, 3, true
			}
		}
	})
	m.within(2*second, "it to stop", func() bool { return stopped })
	m.Run(500 * ms)
	drawn, _ := spinners.Drawn(p.Client, id)
	equal(t, "position", drawn.X, 10)
	m.Run(second)
	atMost(t, "bytes at rest, against an empty world", bytesIn(5*second), empty+empty/50)

	p.net.Freeze(100 * ms)
	m.onNextTick(func() {
		spinners.Get(m.room, id).Angle = math.Pi / 2
		m.onNextTick(func() { spinners.Get(m.room, id).X = 11 })
	})
	m.Run(second)
	drawn, _ = spinners.Drawn(p.Client, id)
	equal(t, "after two updates together", drawn, spinner{11, math.Pi / 2})
}

func TestScenarioInAndOutOfView(t *testing.T) {
	for _, period := range []uint64{1, 2, 7} {
		for _, endsVisible := range []bool{true, false} {
			g := newWalkers()
			m := newMatch(t, g.Game, "rtt=150ms,jitter=10ms,loss=10%", tickwire.RoomConfig{})
			p, blind, owner := m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{})
			id, until := g.players.SpawnFor(owner.peer(), walker{Ammo: 9}), m.room.Tick()+600
			g.players.Visible(m.room, func(viewer *tickwire.Peer, _ tickwire.ID, _ *walker) bool {
				if m.room.Tick() > until {
					return viewer == p.peer() && endsVisible
				}
				return viewer == p.peer() && m.room.Tick()/period%2 == 0
			})
			m.room.OnTick(func(s *tickwire.Step) { g.players.Get(s, id).Shots = uint32(min(s.Tick, until)) })
			shown, spawns := false, 0
			g.players.OnSpawn(p.Client, func(tickwire.ID, walker) {
				equal(t, "shown before a spawn", shown, false)
				shown, spawns = true, spawns+1
			})
			g.players.OnDespawn(p.Client, func(tickwire.ID, walker) {
				equal(t, "shown before a despawn", shown, true)
				shown = false
			})
			p.draw = func() { equal(t, "Render agrees with the events", count(g.players.Render(p.Client)) == 1, shown) }
			blind.draw = func() { equal(t, "known to the blind client", count(g.players.Latest(blind.Client)), 0) }
			m.Run(11 * second)
			atLeast(t, "spawns", spawns, 20)
			if equal(t, "shown at the end", shown, endsVisible); endsVisible {
				drawn, _ := g.players.Drawn(p.Client, id)
				equal(t, "state", drawn, walker{Shots: uint32(until)})
				equal(t, "owner", g.players.Owner(p.Client, id), owner.ID())
			}
		}
	}
}

func TestScenarioJoiningABigWorld(t *testing.T) {
	g := newWalkers()
	crates := tickwire.Entity[crate](g.Game, "crate")
	join := func(total int) (bytes, took float64) {
		m := g.start(t, "rtt=60ms", tickwire.RoomConfig{ViewRadius: 50})
		rng := rand.New(rand.NewPCG(1, 1))
		for i := range total {
			if i < 200 {
				crates.Spawn(m.room, randomCrate(rng, float32(i%20), float32(i/20)))
			} else {
				crates.Spawn(m.room, randomCrate(rng, float32(100+i%300*5), float32(i/300*5)))
			}
		}
		p := m.join(sim.ClientConfig{})
		elapsed := m.within(5*second, "the crates", func() bool { return count(crates.Render(p.Client)) == 200 })
		return float64(p.net.Traffic().Down.Bytes), elapsed.Seconds()
	}
	smallBytes, smallTime := join(1000)
	largeBytes, largeTime := join(100_000)
	atMost(t, "difference in bytes", math.Abs(largeBytes/smallBytes-1), 0.1)
	atMost(t, "difference in time", math.Abs(largeTime/smallTime-1), 0.1)
}

func TestScenarioJoiningABigWorldOnABudget(t *testing.T) {
	const budget = 64_000
	g := newWalkers()
	crates := tickwire.Entity[crate](g.Game, "crate")
	m := g.start(t, "rtt=60ms", tickwire.RoomConfig{Budget: budget, TickRate: 30})
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range 5000 {
		crates.Spawn(m.room, randomCrate(rng, float32(i%70), float32(i/70)))
	}
	joiners := 50
	if testing.Short() {
		joiners = 5
	}
	var meter budgetMeter
	players := []*player{m.join(sim.ClientConfig{Filter: meter.watch(m)})}
	for range joiners - 1 {
		players = append(players, m.join(sim.ClientConfig{FrameRate: 30}))
	}
	first := players[0]
	m.within(second, "a first crate", func() bool { return count(crates.Latest(first.Client)) > 0 })
	equal(t, "own entities by then", count(g.players.Latest(first.Client)) > 0 && mine(g, first) != 0, true)
	m.Run(5*second - m.Now())
	for _, p := range players {
		equal(t, "crates drawn", count(crates.Render(p.Client)), 5000)
	}
	atMost(t, "the busiest second", meter.busiestSecond(), budget)
}

// budgetMeter notes what a client is sent.
type budgetMeter struct {
	times []time.Duration
	sizes []int
}

func (b *budgetMeter) watch(m *match) func(sim.Datagram) bool {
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
		for sum += size; b.times[start] <= b.times[i]-second; start++ {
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
	m := newMatch(t, game, reference, tickwire.RoomConfig{Budget: tickwire.BudgetTurnBased})
	play.Handle(m.room, func(*tickwire.Peer, uint8) { *turn.Get(m.room)++ })
	var meter budgetMeter
	p := m.play(sim.ClientConfig{Filter: meter.watch(m)})
	meter = budgetMeter{}
	p.net.ResetTraffic()
	start := m.Now()
	for want := range uint32(30) {
		must(t, play.Send(p.Client, 1))
		m.within(2*second, "the turn", func() bool { return turn.Render(p.Client) == want+1 })
		m.Run(2 * second)
	}
	atMost(t, "the busiest second down", meter.busiestSecond(), 999)
	atMost(t, "bytes a second up", float64(p.net.Traffic().Up.Bytes)/(m.Now()-start).Seconds(), 500)
}

func TestOwnerAndServerFieldsFollowOwnership(t *testing.T) {
	g := newWalkers()
	m := newMatch(t, g.Game, reference, tickwire.RoomConfig{})
	a, b := m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{})
	id := g.players.Spawn(m.room, walker{Ammo: 5, Secret: 99})
	for _, owner := range []*player{a, b} {
		m.room.SetOwner(id, owner.peer())
		m.Run(second)
		for _, p := range []*player{a, b} {
			want := walker{}
			if p == owner {
				want.Ammo = 5
			}
			drawn, _ := g.players.Drawn(p.Client, id)
			equal(t, "drawn", drawn, want)
			equal(t, "owner", g.players.Owner(p.Client, id), owner.ID())
		}
	}
}

func TestStringsSlicesReferencesAndEventsInStepWithDrawing(t *testing.T) {
	type chest struct {
		Label string
		Items []uint16
		Key   tickwire.ID
	}
	g := newWalkers()
	chests := tickwire.Entity[chest](g.Game, "chest")
	boom := tickwire.Effect[uint64](g.Game, "boom")
	m := newMatch(t, g.Game, "rtt=100ms,jitter=10ms", tickwire.RoomConfig{SnapshotRate: 20})
	p := m.play(sim.ClientConfig{})
	var log []string
	ticks := map[string]uint64{}
	logger := func(what string) func(tickwire.ID, chest) {
		return func(_ tickwire.ID, c chest) {
			log = append(log, fmt.Sprint(what, " ", c))
			atLeast(t, what+" waits for its tick", p.DrawnTick(), float64(ticks[what]))
			atMost(t, what+" comes by the next snapshot", p.DrawnTick(), float64(ticks[what]+4))
		}
	}
	chests.OnSpawn(p.Client, logger("spawn"))
	chests.OnChange(p.Client, logger("change"))
	chests.OnDespawn(p.Client, logger("despawn"))
	boom.Receive(p.Client, func(tick uint64) {
		log = append(log, "boom")
		atMost(t, "ticks between the effect and the drawn moment", math.Abs(p.DrawnTick()-float64(tick)-0.55), 0.55)
	})
	var id tickwire.ID
	key := g.players.Spawn(m.room, walker{})
	for i, act := range []func(){
		func() { id, ticks["spawn"] = chests.Spawn(m.room, chest{"old", []uint16{1}, key}), m.room.Tick() },
		func() { *chests.Get(m.room, id), ticks["change"] = chest{"new", []uint16{1, 2}, key}, m.room.Tick() },
		func() { boom.Emit(m.room, m.room.Tick()) },
		func() { chests.Despawn(m.room, id); ticks["despawn"] = m.room.Tick() },
	} {
		m.room.After(time.Duration(i)*310*ms, act)
	}
	m.Run(2 * second)
	equal(t, "log", fmt.Sprint(log), "[spawn {old [1] 1} change {new [1 2] 1} boom despawn {new [1 2] 1}]")
	equal(t, "a new entity's id differs", chests.Spawn(m.room, chest{}) != id, true)
	equal(t, "the old id finds nothing", chests.Get(m.room, id), nil)
}

func TestRadiusGroupsAndAlwaysVisible(t *testing.T) {
	type spot struct {
		At [3]float32 `wire:"pos"`
	}
	g := newWalkers()
	spots := tickwire.Entity[spot](g.Game, "spot")
	bang := tickwire.Effect[spot](g.Game, "bang")
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{ViewRadius: 10})
	p := m.play(sim.ClientConfig{})
	at := func(x, z float32) tickwire.ID { return spots.Spawn(m.room, spot{[3]float32{x, 0, z}}) }
	near, above, far, beacon, secret := at(5, 0), at(5, 20), at(24, 0), at(900, 0), at(1, 0)
	m.room.SetAlwaysVisible(beacon, true)
	m.room.SetGroup(secret, "red")
	expect := func(want ...tickwire.ID) {
		t.Helper()
		m.Run(second)
		var got []tickwire.ID
		for id := range spots.Render(p.Client) {
			got = append(got, id)
		}
		slices.Sort(got)
		equal(t, "drawn", fmt.Sprint(got), fmt.Sprint(want))
	}
	expect(near, beacon)
	p.peer().Subscribe("red")
	expect(near, beacon, secret)
	_, w := g.players.Of(p.peer())
	w.X = 18
	expect(far, beacon)
	p.peer().SetView(10, [3]float64{5, 0, 18})
	expect(above, beacon)

	var heard []float32
	bang.Receive(p.Client, func(s spot) { heard = append(heard, s.At[2]) })
	bang.Emit(m.room, spot{[3]float32{5, 0, 0}})
	bang.Emit(m.room, spot{[3]float32{5, 0, 15}})
	m.Run(second)
	equal(t, "effects", fmt.Sprint(heard), "[15]")
}

func TestOwnerWrittenStateIsAcceptedClampedOrRejected(t *testing.T) {
	type cursor struct {
		X float32 `wire:"range=-1000..1000,step=1/16,lerp"`
	}
	g := newWalkers()
	cursors := tickwire.Entity[cursor](g.Game, "cursor", tickwire.OwnerWritten())
	m := newMatch(t, g.Game, reference, tickwire.RoomConfig{})
	cursors.Check(m.room, func(_ *tickwire.Peer, _ tickwire.ID, _ cursor, next *cursor) bool {
		next.X = min(next.X, 100)
		return next.X >= 0
	})
	p, other := m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{})
	id := cursors.SpawnFor(p.peer(), cursor{})
	m.Run(second)
	for _, c := range []struct{ write, settles float32 }{{7, 7}, {500, 100}, {-5, 100}, {20, 20}} {
		must(t, cursors.Write(p.Client, id, cursor{c.write}))
		drawn, _ := cursors.Drawn(p.Client, id)
		equal(t, "drawn at once", drawn.X, c.write)
		m.Run(second)
		for _, viewer := range []*player{p, other} {
			drawn, _ = cursors.Drawn(viewer.Client, id)
			equal(t, fmt.Sprint("after writing ", c.write), drawn.X, c.settles)
		}
	}
	// The server's own change wins over the writes that are on their way.
	p.frame = func() {
		_, now, _ := cursors.Mine(p.Client)
		must(t, cursors.Write(p.Client, id, cursor{now.X + 0.02}))
	}
	m.Run(second)
	atLeast(t, "small steps add up", cursors.Get(m.room, id).X, 21)
	m.onNextTick(func() { cursors.Get(m.room, id).X = 60 })
	m.Run(second)
	atLeast(t, "after the server moved it", cursors.Get(m.room, id).X, 60.5)
	equal(t, "another client may not write", cursors.Write(other.Client, id, cursor{}) != nil, true)
	equal(t, "violations", m.room.Stats().Violations, 0)
}

func TestOutOfRangeStateIsClampedOnBothSides(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=100ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	_, w := g.players.Of(p.peer())
	w.X, w.Y = 2040, float32(math.NaN())
	m.Run(second)
	corrections := p.Stats().Corrections
	g.pad.Set(p.Client, controls{X: 9})
	m.Run(3 * second)
	_, drawn, _ := g.players.Mine(p.Client)
	atMost(t, "distance from the end of the range", math.Abs(float64(2048-drawn.X)), 0.001)
	equal(t, "NaN", drawn.Y == drawn.Y && drawn.Y == w.Y, true)
	equal(t, "corrections at the limit", p.Stats().Corrections, corrections)
	atLeast(t, "counted on the server", m.room.Stats().Clamped, 60)
	atLeast(t, "counted on the client", p.Stats().Clamped, 60)
}
