package physics_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/physics"
	"github.com/tickwire/tickwire/sim"
)

type (
	space = physics.Space[float32]
	body  = physics.Body[float32]
)

type stick struct {
	X, Y float32 `wire:"range=-1..1,step=1/16"`
}

type pusher struct {
	X, Y   float32 `wire:"range=-256..256,step=1/256,pos"`
	VX, VY float32 `wire:"range=-16..16,step=1/256"`
	Wish   stick
}

type crate struct {
	X, Y         float32 `wire:"range=-256..256,step=1/256,pos"`
	Angle        float32 `wire:"angle,bits=12"`
	VX, VY, Spin float32 `wire:"range=-16..16,step=1/256"`
}

// tuning is what a game may choose.
type tuning struct {
	predictPlayers bool
	// forget drops other players' wishes on a client, and fresh makes a space for each step.
	forget, fresh         bool
	speed, response, mass float32
}

var (
	brisk = tuning{speed: 5, response: 8, mass: 1}
	heavy = tuning{speed: 5, response: 4, mass: 3}
)

// yard is a walled square of 24 units, with 36 crates.
type yard struct {
	*tickwire.Game
	pad     *tickwire.InputType[stick]
	pushers *tickwire.EntityType[pusher]
	crates  *tickwire.EntityType[crate]
	sim     *tickwire.Simulation[*space]
}

func outside(x, y int) bool { return x < -12 || x >= 12 || y < -12 || y >= 12 }

func newYard(tune tuning) *yard {
	y := &yard{Game: tickwire.NewGame("yard")}
	var options []tickwire.Option
	if tune.predictPlayers {
		options = append(options, tickwire.Predicted())
	}
	y.pad = tickwire.Input[stick](y.Game, "pad")
	y.pushers = tickwire.Entity[pusher](y.Game, "pusher", options...)
	y.crates = tickwire.Entity[crate](y.Game, "crate", tickwire.Predicted())
	tickwire.Control(y.pushers, y.pad, func(_ *tickwire.Step, p *pusher, in stick) { p.Wish = in })
	y.sim = tickwire.Simulate(y.Game, func() *space { return new(space) }, func(s *tickwire.Step, world *space) {
		if tune.fresh {
			*world = space{}
		}
		for id, p := range y.pushers.All(s) {
			p.VX += (p.Wish.X*tune.speed - p.VX) * tune.response * s.Dt
			p.VY += (p.Wish.Y*tune.speed - p.VY) * tune.response * s.Dt
			if tune.forget && s.Room() == nil {
				p.Wish = stick{}
			}
			world.Add(body{ID: id, Shape: physics.Shape{Radius: 0.4, Mass: 1}, X: &p.X, Y: &p.Y, VX: &p.VX, VY: &p.VY})
		}
		shape := physics.Shape{Width: 1, Height: 1, Mass: float64(tune.mass), Friction: 0.5, Drag: 6}
		for id, c := range y.crates.All(s) {
			world.Add(body{ID: id, Shape: shape, X: &c.X, Y: &c.Y, VX: &c.VX, VY: &c.VY, Angle: &c.Angle, Spin: &c.Spin})
		}
		world.AddTiles(1, outside)
		world.Step(s.Dt)
	})
	return y
}

func (y *yard) start(t testing.TB, net string, config tickwire.RoomConfig) *roomtest.Match {
	m := roomtest.NewMatch(t, y.Game, net, config)
	for i := range 36 {
		y.crates.Spawn(m.Room, crate{X: float32(i%6)*2 - 5, Y: float32(i/6)*2 - 5})
	}
	m.Room.OnJoin(func(p *tickwire.Peer) { y.pushers.SpawnFor(p, pusher{X: float32(p.ID())*2 - 9, Y: -8}) })
	return m
}

// push has a player run at a crate, and choose another about once a second.
func (y *yard) push(p *roomtest.Player, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 2))
	p.Frame = func() {
		_, me, ok := y.pushers.Mine(p.Client)
		if !ok || rng.IntN(60) != 0 {
			return
		}
		var all []crate
		for _, c := range y.crates.Render(p.Client) {
			all = append(all, c)
		}
		target := crate{}
		if len(all) > 0 {
			target = all[rng.IntN(len(all))]
		}
		sin, cos := math.Sincos(math.Atan2(float64(target.Y-me.Y), float64(target.X-me.X)))
		y.pad.Set(p.Client, stick{float32(cos), float32(sin)})
	}
}

func TestALonePlayerOnACleanLinkIsNeverCorrected(t *testing.T) {
	for _, radius := range []float64{0, 9} { // in the second, the client has only some of the crates
		y := newYard(brisk)
		m := y.start(t, "rtt=100ms", tickwire.RoomConfig{ViewRadius: radius})
		p := m.Play(sim.ClientConfig{})
		y.push(p, 1)
		contacts := 0
		m.Room.OnTick(func(s *tickwire.Step) { contacts += len(y.sim.Space(s).Contacts()) })
		m.Run(15 * time.Second)
		roomtest.AtLeast(t, "contacts", contacts, 1000)
		roomtest.AtLeast(t, "ticks replayed", p.Stats().Replayed, 3000)
		roomtest.Equal(t, "corrections", p.Stats().Corrections, 0)
	}
}

// The second game's solver has no past on any tick, as after a load.
func TestLoadingInMidCollisionGivesTheSameHashes(t *testing.T) {
	var hashes [2][]uint64
	for i, fresh := range []bool{false, true} {
		tune := brisk
		tune.fresh = fresh
		y := newYard(tune)
		m := y.start(t, "lan", tickwire.RoomConfig{Seed: 1})
		for n := range 8 {
			sin, cos := math.Sincos(float64(n) * math.Pi / 4)
			y.pushers.Spawn(m.Room, pusher{X: float32(8 * cos), Y: float32(8 * sin), Wish: stick{float32(-cos), float32(-sin)}})
		}
		most := 0
		m.Room.OnTick(func(s *tickwire.Step) {
			hashes[i] = append(hashes[i], m.Room.Hash())
			most = max(most, len(y.sim.Space(s).Contacts()))
		})
		m.Run(4 * time.Second)
		roomtest.AtLeast(t, "the most contacts at once", most, 20)
	}
	roomtest.Equal(t, "the hashes agree", slices.Equal(hashes[0], hashes[1]), true)
}

// crateErrors plays 8 players on a mobile link. It returns the sizes of the crates' corrections in
// order, and how many times a client took a snapshot of a crate.
func crateErrors(t testing.TB, tune tuning, length time.Duration) (sizes []float64, chances int) {
	y := newYard(tune)
	m := y.start(t, "mobile", tickwire.RoomConfig{})
	var players []*roomtest.Player
	for n := range 8 {
		p := m.Add(sim.ClientConfig{})
		y.push(p, uint64(n))
		p.OnCorrection(func(c tickwire.Correction) {
			if c.Type == "crate" {
				sizes = append(sizes, c.Distance)
			}
		})
		players = append(players, p)
	}
	m.Run(length)
	for _, p := range players {
		chances += 36 * int(p.Stats().Snapshots)
	}
	slices.Sort(sizes)
	return sizes, chances
}

func p99(sorted []float64) float64 { return sorted[len(sorted)*99/100] }

func TestEightPlayersOnAMobileLinkSeeSmallCorrections(t *testing.T) {
	sizes, _ := crateErrors(t, heavy, 8*time.Second)
	roomtest.AtLeast(t, "corrections", len(sizes), 500)
	roomtest.AtMost(t, "their 99th percentile", p99(sizes), 0.1)
}

// BenchmarkCrateErrors has the figures of docs/figures.md.
func BenchmarkCrateErrors(b *testing.B) {
	forgetful, predicted := heavy, heavy
	forgetful.forget, predicted.predictPlayers = true, true
	for _, c := range []struct {
		name string
		tuning
	}{{"heavy", heavy}, {"forgetful", forgetful}, {"predicted", predicted}, {"brisk", brisk}} {
		b.Run(c.name, func(b *testing.B) {
			sizes, chances := crateErrors(b, c.tuning, 30*time.Second)
			tiny, _ := slices.BinarySearch(sizes, 0.01)
			b.ReportMetric(p99(sizes), "p99")
			b.ReportMetric(p99(sizes[tiny:]), "p99-over-0.01")
			b.ReportMetric(100*float64(len(sizes)-tiny)/float64(chances), "%over-0.01")
		})
	}
}
