package server_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

type pelletLog struct{ spawns, despawns, rejects map[tickwire.ID]int }

func watch(g *roomtest.Gunners, t *testing.T, p *roomtest.Player) pelletLog {
	log := pelletLog{map[tickwire.ID]int{}, map[tickwire.ID]int{}, map[tickwire.ID]int{}}
	g.Pellets.OnSpawn(p.Client, func(id tickwire.ID, _ roomtest.Pellet) { log.spawns[id]++ })
	g.Pellets.OnDespawn(p.Client, func(id tickwire.ID, _ roomtest.Pellet) { log.despawns[id]++ })
	g.Pellets.OnReject(p.Client, func(id tickwire.ID) { log.rejects[id]++ })
	p.Draw = func() {
		shots := map[uint64]bool{}
		for _, drawn := range g.Pellets.Render(p.Client) {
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
		g := roomtest.NewGunners()
		g.PerShot = perShot
		m := g.Start(t, "rtt=150ms,jitter=30ms,loss=5%,reorder=5%", tickwire.RoomConfig{})
		p, other := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
		logs := []pelletLog{watch(g, t, p), watch(g, t, other)}
		for shot := range 200 {
			// Without prediction the server's entity comes first, and prediction takes it
			// over in flight.
			p.SetPrediction(shot%20 != 0)
			if shot%20 == 0 {
				m.Run(time.Second)
			}
			g.Pad.Set(p.Client, roomtest.Controls{Fire: true})
			m.Run(400 * time.Millisecond)
			if shot%20 == 19 {
				m.Run(time.Second)
			}
		}
		m.Run(2 * time.Second)
		for _, log := range logs {
			roomtest.Equal(t, "projectiles", len(log.spawns), 200*int(perShot))
			for id := range logs[0].spawns {
				roomtest.Equal(t, "spawns and despawns", [2]int{log.spawns[id], log.despawns[id]}, [2]int{1, 1})
			}
			roomtest.Equal(t, "rejections", len(log.rejects), 0)
		}
	}
}

func TestScenarioPredictedShotLost(t *testing.T) {
	g := roomtest.NewGunners()
	m := g.Start(t, "rtt=100ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	log := watch(g, t, p)
	g.Pad.Set(p.Client, roomtest.Controls{Fire: true})
	m.Run(17 * time.Millisecond)
	roomtest.Equal(t, "drawn on the frame of the press", len(log.spawns), 1)
	var id tickwire.ID
	for id = range log.spawns {
		break
	}
	// A push from before the shot makes the client roll back across it.
	m.OnNextTick(func() { g.Players.Get(m.Room, roomtest.Mine(g.Walkers, p)).Y++ })
	last, _ := g.Pellets.Drawn(p.Client, id)
	for range 30 {
		m.Run(time.Second / 60)
		now, ok := g.Pellets.Drawn(p.Client, id)
		roomtest.Equal(t, "visible", ok, true)
		roomtest.AtMost(t, "distance off its path", math.Abs(float64(now.X-last.X-0.5)), 0.5*0.05+0.5*float64(max(0, 1-last.X*2)))
		last = now
	}
	roomtest.Equal(t, "corrections", p.Stats().Corrections, 1)
	roomtest.Equal(t, "the server uses the same id", g.Pellets.Get(m.Room, id) != nil, true)
	roomtest.Equal(t, "spawns", fmt.Sprint(log.spawns), fmt.Sprintf("map[%d:1]", id))
}

func TestScenarioPredictedShotLostBetweenSnapshots(t *testing.T) {
	g := roomtest.NewGunners()
	g.Life = 1
	m := g.Start(t, roomtest.Reference, tickwire.RoomConfig{SnapshotRate: 10})
	p := m.Play(sim.ClientConfig{FrameRate: 120})
	log := watch(g, t, p)
	for range 30 {
		g.Pad.Set(p.Client, roomtest.Controls{Fire: true})
		m.Run(350 * time.Millisecond)
	}
	roomtest.Equal(t, "spawns, despawns, rejections", [3]int{len(log.spawns), len(log.despawns), len(log.rejects)}, [3]int{30, 30, 0})
	roomtest.Equal(t, "ghosts", roomtest.Count(g.Pellets.Render(p.Client)), 0)
}

func TestScenarioPredictedShotLostToARefusal(t *testing.T) {
	g := roomtest.NewGunners()
	g.Refuse = true
	m := g.Start(t, "rtt=100ms", tickwire.RoomConfig{SnapshotRate: 30})
	p := m.Play(sim.ClientConfig{FrameRate: 240})
	log := watch(g, t, p)
	g.Pad.Set(p.Client, roomtest.Controls{Fire: true})
	m.Within(20*time.Millisecond, "the shot", func() bool { return len(log.spawns) == 1 })
	m.Within(100*time.Millisecond+2*time.Second/30, "it to go", func() bool { return len(log.despawns) == 1 })
	m.Run(time.Second)
	roomtest.Equal(t, "rejections", fmt.Sprint(log.rejects), fmt.Sprint(log.spawns))
}

// rangeGame has a target that strafes along x, and a shot that names an x.
type rangeGame struct {
	roomtest.Walkers
	aim    *tickwire.InputType[aim]
	target tickwire.ID
	// tested is where the server, and then the shooter's prediction, saw the target.
	tested, predicted map[float32]roomtest.Walker
}

type aim struct {
	X    float32
	Fire bool `wire:"pulse"`
}

func newRange(t *testing.T, net string, config tickwire.RoomConfig) (*rangeGame, *roomtest.Match) {
	g := &rangeGame{Walkers: roomtest.NewWalkers(), tested: map[float32]roomtest.Walker{}, predicted: map[float32]roomtest.Walker{}}
	g.aim = tickwire.Input[aim](g.Game, "aim")
	tickwire.Control(g.Players, g.aim, func(s *tickwire.Step, _ *roomtest.Walker, in aim) {
		for id, seen := range g.Players.Seen(s) {
			if id == g.target && in.Fire && s.Room() != nil {
				g.tested[in.X] = seen
			} else if id == g.target && in.Fire {
				g.predicted[in.X] = seen
			}
		}
	})
	m := g.Start(t, net, config)
	g.target = g.Players.Spawn(m.Room, roomtest.Walker{Secret: 1})
	m.Room.OnTick(func(s *tickwire.Step) {
		target := g.Players.Get(s, g.target)
		target.Secret = uint32(s.Tick)
		target.X += 10 * s.Dt * float32(1-2*int(s.Tick/41%2))
		if s.Tick%97 == 0 {
			target.Y = 5 - target.Y
			m.Room.Teleport(g.target)
		}
	})
	return g, m
}

func TestScenarioHitWhatYouSee(t *testing.T) {
	for _, c := range []struct {
		net    string
		budget int
	}{{"rtt=20ms", 0}, {"rtt=100ms", 0}, {"rtt=200ms", 0}, {"rtt=100ms,loss=5%", 0}, {"rtt=60ms", 4000}} {
		g, m := newRange(t, c.net+",jitter=20ms", tickwire.RoomConfig{SnapshotRate: 20, InterpolationDelay: 100 * time.Millisecond, Budget: c.budget})
		if c.budget > 0 {
			for range 100 {
				g.Players.Spawn(m.Room, roomtest.Walker{})
			}
			m.Room.OnTick(func(s *tickwire.Step) {
				for _, w := range g.Players.All(s) {
					w.Shots = m.Room.Rand().Uint32N(256)
				}
			})
		}
		p := m.Play(sim.ClientConfig{FrameRate: 144})
		rng, next := rand.New(rand.NewPCG(2, 2)), m.Now()
		drawn, drawnAt := map[float32]roomtest.Walker{}, map[float32]float64{}
		p.Frame = func() {
			in := aim{X: float32(len(drawn)), Fire: len(drawn) < 1000 && m.Now() >= next}
			if in.Fire {
				drawn[in.X], _ = g.Players.Drawn(p.Client, g.target)
				drawnAt[in.X], next = p.DrawnTick(), m.Now()+25*time.Millisecond+time.Duration(rng.IntN(20))*time.Millisecond
			}
			g.aim.Set(p.Client, in)
		}
		m.Run(45 * time.Second)
		roomtest.Equal(t, c.net+": shots", len(drawn), 1000)
		roomtest.AtLeast(t, c.net+": shots that the server ran", len(g.tested), 999)
		for shot, tested := range g.tested {
			want := drawn[shot]
			if off := math.Hypot(float64(tested.X-want.X), float64(tested.Y-want.Y)); off > 0.01 || (tested.Y != 0 && tested.Y != 5) {
				t.Fatalf("%s: shot %v was tested against %+v and drawn at %+v", c.net, shot, tested, want)
			}
			roomtest.Equal(t, "the shooter's prediction", g.predicted[shot], want)
			roomtest.AtMost(t, "ticks between the server-only field and the view", math.Abs(float64(tested.Secret)-drawnAt[shot]), 1)
		}
	}
}
