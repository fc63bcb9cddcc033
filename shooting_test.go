package tickwire_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim"
)

type pellet struct {
	X    float32 `wire:"range=-2048..2048,step=1/64,lerp"`
	Shot uint64
	Life uint8
}

// gunners is walkers whose shots are predicted pellets.
type gunners struct {
	walkers
	pellets *tickwire.EntityType[pellet]
	// perShot and life apply to both sides, and refuse to the server alone.
	perShot, life uint8
	refuse        bool
}

func newGunners() *gunners {
	g := &gunners{walkers: newWalkers(), perShot: 1, life: 40}
	g.pellets = tickwire.Entity[pellet](g.Game, "pellet")
	tickwire.Control(g.players, g.pad, func(s *tickwire.Step, p *walker, in controls) {
		for i := uint8(0); in.Fire && i < g.perShot && (s.Room() == nil || !g.refuse); i++ {
			g.pellets.Spawn(s, pellet{X: p.X, Shot: s.Tick<<2 | uint64(i), Life: g.life})
		}
	})
	tickwire.Move(g.pellets, func(s *tickwire.Step, p *pellet) {
		if p.X += 30 * s.Dt; p.Life == 0 {
			g.pellets.Despawn(s, s.Entity())
		}
		p.Life--
	})
	return g
}

type pelletLog struct{ spawns, despawns, rejects map[tickwire.ID]int }

func (g *gunners) watch(t *testing.T, p *player) pelletLog {
	log := pelletLog{map[tickwire.ID]int{}, map[tickwire.ID]int{}, map[tickwire.ID]int{}}
	g.pellets.OnSpawn(p.Client, func(id tickwire.ID, _ pellet) { log.spawns[id]++ })
	g.pellets.OnDespawn(p.Client, func(id tickwire.ID, _ pellet) { log.despawns[id]++ })
	g.pellets.OnReject(p.Client, func(id tickwire.ID) { log.rejects[id]++ })
	p.draw = func() {
		shots := map[uint64]bool{}
		for _, drawn := range g.pellets.Render(p.Client) {
			if shots[drawn.Shot] {
				t.Fatalf("shot %d is drawn twice", drawn.Shot)
			}
			shots[drawn.Shot] = true
		}
	}
	return log
}

func TestScenarioPredictedShotDrawnTwice(t *testing.T) {
	for _, perShot := range []uint8{1, 3} {
		g := newGunners()
		g.perShot = perShot
		m := g.start(t, "rtt=150ms,jitter=30ms,loss=5%,reorder=5%", tickwire.RoomConfig{})
		p, other := m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{})
		logs := []pelletLog{g.watch(t, p), g.watch(t, other)}
		for shot := range 200 {
			// Without prediction the server's entity comes first, and prediction takes it
			// over in flight.
			p.SetPrediction(shot%20 != 0)
			if shot%20 == 0 {
				m.Run(second)
			}
			g.pad.Set(p.Client, controls{Fire: true})
			m.Run(400 * ms)
			if shot%20 == 19 {
				m.Run(second)
			}
		}
		m.Run(2 * second)
		for _, log := range logs {
			equal(t, "projectiles", len(log.spawns), 200*int(perShot))
			for id := range logs[0].spawns {
				equal(t, "spawns and despawns", [2]int{log.spawns[id], log.despawns[id]}, [2]int{1, 1})
			}
			equal(t, "rejections", len(log.rejects), 0)
		}
	}
}

func TestScenarioPredictedShotLost(t *testing.T) {
	g := newGunners()
	m := g.start(t, "rtt=100ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	log := g.watch(t, p)
	g.pad.Set(p.Client, controls{Fire: true})
	m.Run(17 * ms)
	equal(t, "drawn on the frame of the press", len(log.spawns), 1)
	var id tickwire.ID
	for id = range log.spawns {
		break
	}
	// A push from before the shot makes the client roll back across it.
	m.onNextTick(func() { g.players.Get(m.room, mine(g.walkers, p)).Y++ })
	last, _ := g.pellets.Drawn(p.Client, id)
	for range 30 {
		m.Run(second / 60)
		now, ok := g.pellets.Drawn(p.Client, id)
		equal(t, "visible", ok, true)
		atMost(t, "distance off its path", math.Abs(float64(now.X-last.X-0.5)), 0.5*0.05+0.5*float64(max(0, 1-last.X*2)))
		last = now
	}
	equal(t, "corrections", p.Stats().Corrections, 1)
	equal(t, "the server uses the same id", g.pellets.Get(m.room, id) != nil, true)
	equal(t, "spawns", fmt.Sprint(log.spawns), fmt.Sprintf("map[%d:1]", id))
}

func TestScenarioPredictedShotLostBetweenSnapshots(t *testing.T) {
	g := newGunners()
	g.life = 1
	m := g.start(t, reference, tickwire.RoomConfig{SnapshotRate: 10})
	p := m.play(sim.ClientConfig{FrameRate: 120})
	log := g.watch(t, p)
	for range 30 {
		g.pad.Set(p.Client, controls{Fire: true})
		m.Run(350 * ms)
	}
	equal(t, "spawns, despawns, rejections", [3]int{len(log.spawns), len(log.despawns), len(log.rejects)}, [3]int{30, 30, 0})
	equal(t, "ghosts", count(g.pellets.Render(p.Client)), 0)
}

func TestScenarioPredictedShotLostToARefusal(t *testing.T) {
	g := newGunners()
	g.refuse = true
	m := g.start(t, "rtt=100ms", tickwire.RoomConfig{SnapshotRate: 30})
	p := m.play(sim.ClientConfig{FrameRate: 240})
	log := g.watch(t, p)
	g.pad.Set(p.Client, controls{Fire: true})
	m.within(20*ms, "the shot", func() bool { return len(log.spawns) == 1 })
	m.within(100*ms+2*second/30, "it to go", func() bool { return len(log.despawns) == 1 })
	m.Run(second)
	equal(t, "rejections", fmt.Sprint(log.rejects), fmt.Sprint(log.spawns))
}

// rangeGame has a target that strafes along x, and a shot that names an x.
type rangeGame struct {
	walkers
	aim    *tickwire.InputType[aim]
	target tickwire.ID
	// tested is where the server, and then the shooter's prediction, saw the target.
	tested, predicted map[float32]walker
}

type aim struct {
	X    float32
	Fire bool `wire:"pulse"`
}

func newRange(t *testing.T, net string, config tickwire.RoomConfig) (*rangeGame, *match) {
	g := &rangeGame{walkers: newWalkers(), tested: map[float32]walker{}, predicted: map[float32]walker{}}
	g.aim = tickwire.Input[aim](g.Game, "aim")
	tickwire.Control(g.players, g.aim, func(s *tickwire.Step, _ *walker, in aim) {
		for id, seen := range g.players.Seen(s) {
			if id == g.target && in.Fire && s.Room() != nil {
				g.tested[in.X] = seen
			} else if id == g.target && in.Fire {
				g.predicted[in.X] = seen
			}
		}
	})
	m := g.start(t, net, config)
	g.target = g.players.Spawn(m.room, walker{Secret: 1})
	m.room.OnTick(func(s *tickwire.Step) {
		target := g.players.Get(s, g.target)
		target.Secret = uint32(s.Tick)
		target.X += 10 * s.Dt * float32(1-2*int(s.Tick/41%2))
		if s.Tick%97 == 0 {
			target.Y = 5 - target.Y
			m.room.Teleport(g.target)
		}
	})
	return g, m
}

func TestScenarioHitWhatYouSee(t *testing.T) {
	for _, c := range []struct {
		net    string
		budget int
	}{{"rtt=20ms", 0}, {"rtt=100ms", 0}, {"rtt=200ms", 0}, {"rtt=100ms,loss=5%", 0}, {"rtt=60ms", 4000}} {
		g, m := newRange(t, c.net+",jitter=20ms", tickwire.RoomConfig{SnapshotRate: 20, InterpolationDelay: 100 * ms, Budget: c.budget})
		if c.budget > 0 {
			for range 100 {
				g.players.Spawn(m.room, walker{})
			}
			m.room.OnTick(func(s *tickwire.Step) {
				for _, w := range g.players.All(s) {
					w.Shots = m.room.Rand().Uint32N(256)
				}
			})
		}
		p := m.play(sim.ClientConfig{FrameRate: 144})
		rng, next := rand.New(rand.NewPCG(2, 2)), m.Now()
		drawn, drawnAt := map[float32]walker{}, map[float32]float64{}
		p.frame = func() {
			in := aim{X: float32(len(drawn)), Fire: len(drawn) < 1000 && m.Now() >= next}
			if in.Fire {
				drawn[in.X], _ = g.players.Drawn(p.Client, g.target)
				drawnAt[in.X], next = p.DrawnTick(), m.Now()+25*ms+time.Duration(rng.IntN(20))*ms
			}
			g.aim.Set(p.Client, in)
		}
		m.Run(45 * second)
		equal(t, c.net+": shots", len(drawn), 1000)
		atLeast(t, c.net+": shots that the server ran", len(g.tested), 999)
		for shot, tested := range g.tested {
			want := drawn[shot]
			if off := math.Hypot(float64(tested.X-want.X), float64(tested.Y-want.Y)); off > 0.01 || (tested.Y != 0 && tested.Y != 5) {
				t.Fatalf("%s: shot %v was tested against %+v and drawn at %+v", c.net, shot, tested, want)
			}
			equal(t, "the shooter's prediction", g.predicted[shot], want)
			atMost(t, "ticks between the server-only field and the view", math.Abs(float64(tested.Secret)-drawnAt[shot]), 1)
		}
	}
}
