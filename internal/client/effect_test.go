package client_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/sim"
)

type sound struct {
	Kind uint8
	X    float32
}

const (
	soundBang = iota
	soundMarker
)

func TestEachEffectOfARuleIsHeardOnce(t *testing.T) {
	type emit func(sound)
	for name, c := range map[string]struct {
		client, server func(emit)
		want           string
	}{
		"a marker and then a bang": {
			func(emit emit) { emit(sound{soundBang, 1}) },
			func(emit emit) { emit(sound{soundMarker, 1}); emit(sound{soundBang, 1}) },
			"map[{0 1}:40 {1 1}:40]",
		},
		"a bang that was predicted a little off": {
			func(emit emit) { emit(sound{soundBang, 1}) },
			func(emit emit) { emit(sound{soundMarker, 1}); emit(sound{soundBang, 1.5}) },
			"map[{0 1}:40 {1 1}:40]",
		},
		"a marker that differs only in its place": {
			func(emit emit) { emit(sound{soundBang, 1}) },
			func(emit emit) { emit(sound{soundBang, 30}); emit(sound{soundBang, 1.5}) },
			"map[{0 1}:40 {0 30}:40]",
		},
		"a marker in place of a bang": {
			func(emit emit) { emit(sound{soundBang, 1}) },
			func(emit emit) { emit(sound{soundMarker, 1}) },
			"map[{0 1}:40 {1 1}:40]",
		},
		"300 pellets": {
			func(emit emit) { repeat(300, func() { emit(sound{}) }) },
			func(emit emit) { repeat(300, func() { emit(sound{}) }) },
			"map[{0 0}:12000]",
		},
	} {
		g := roomtest.NewWalkers()
		sounds := tickwire.Effect[sound](g.Game, "sound")
		tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, _ *roomtest.Walker, in roomtest.Controls) {
			side := c.client
			if s.Room() != nil {
				side = c.server
			}
			if in.Fire {
				side(func(made sound) { sounds.Emit(s, made) })
			}
		})
		m := g.Start(t, "rtt=100ms,jitter=10ms,loss=2%", tickwire.RoomConfig{})
		p := m.Play(sim.ClientConfig{})
		heard := map[sound]int{}
		sounds.Receive(p.Client, func(s sound) { heard[s]++ })
		for range 40 {
			g.Pad.Set(p.Client, roomtest.Controls{Fire: true})
			m.Run(20 * time.Millisecond)
			g.Pad.Set(p.Client, roomtest.Controls{})
			m.Run(150 * time.Millisecond)
		}
		m.Run(3 * time.Second)
		roomtest.Equal(t, name, fmt.Sprint(heard), c.want)
	}
}

func repeat(n int, f func()) {
	for range n {
		f()
	}
}

func TestAnEffectThatTheServerEmitsLateIsHeardOnce(t *testing.T) {
	g := roomtest.NewWalkers()
	bangs := tickwire.Effect[uint16](g.Game, "bang")
	var due uint64
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, _ *roomtest.Walker, in roomtest.Controls) {
		if in.Fire && s.Room() != nil {
			due = s.Tick + 40
		} else if in.Fire || s.Room() != nil && s.Tick == due {
			bangs.Emit(s, uint16(s.Tick))
		}
	})
	m := g.Start(t, "rtt=100ms", tickwire.RoomConfig{})
	p, heard := m.Play(sim.ClientConfig{}), 0
	bangs.Receive(p.Client, func(uint16) { heard++ })
	g.Pad.Set(p.Client, roomtest.Controls{Fire: true})
	m.Run(2 * time.Second)
	roomtest.Equal(t, "heard", heard, 1)
}

func TestTheGiverOfAnEntityHearsItsEffectsOnce(t *testing.T) {
	g := roomtest.NewWalkers()
	cars, puffs := tickwire.Entity[ball](g.Game, "car"), tickwire.Effect[uint64](g.Game, "puff")
	tickwire.Move(cars, func(s *tickwire.Step, _ *ball) { puffs.Emit(s, s.Tick) })
	m := roomtest.NewMatch(t, g.Game, "rtt=100ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	heard := map[uint64]int{}
	puffs.Receive(p.Client, func(tick uint64) { heard[tick]++ })
	id := cars.SpawnFor(p.Peer(), ball{})
	m.Run(time.Second)
	given := m.Room.Tick()
	m.Room.SetControl(id, nil, 0)
	m.Run(time.Second)
	for tick := given - 30; tick < given+30; tick++ {
		roomtest.Equal(t, "times heard", heard[tick], 1)
	}
}

func TestNoEffectIsLostToAClientThatIsWatching(t *testing.T) {
	for name, c := range map[string]struct{ effects, bytes, budget int }{
		"a crowd":           {5000, 0, 0},
		"a large one":       {1, 100_000, 0},
		"on a small budget": {4, 1000, tickwire.BudgetTurnBased},
	} {
		g := roomtest.NewWalkers()
		debris := tickwire.Effect[roomtest.Note](g.Game, "debris")
		m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{Budget: c.budget, InterpolationDelay: 400 * time.Millisecond})
		p, shown := m.Play(sim.ClientConfig{}), 0
		debris.Receive(p.Client, func(n roomtest.Note) {
			shown++
			roomtest.Equal(t, "bytes", len(n.Data), c.bytes)
		})
		m.OnNextTick(func() { repeat(c.effects, func() { debris.Emit(m.Room, roomtest.Note{Data: make([]byte, c.bytes)}) }) })
		m.Run(15 * time.Second)
		roomtest.Equal(t, name, shown, c.effects)
	}
}

func TestAClientThatWakesIsSparedOldEffects(t *testing.T) {
	g := roomtest.NewWalkers()
	ticks := tickwire.Effect[uint64](g.Game, "tick")
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	m.Room.OnTick(func(s *tickwire.Step) { ticks.Emit(s, s.Tick) })
	p := m.Play(sim.ClientConfig{})
	var oldest uint64
	ticks.Receive(p.Client, func(tick uint64) { oldest = max(oldest, m.Room.Tick()-tick) })
	told := map[string]int{}
	p.OnLost(func(name string, count int) { told[name] += count })
	p.Net.Hide(4 * time.Second)
	m.Run(6 * time.Second)
	roomtest.Equal(t, "reported to the game", uint64(told["tick"]), p.Stats().EffectsDropped)
	roomtest.Equal(t, "reported to the server", p.Peer().Stats().EffectsSkipped, p.Stats().EffectsDropped)
	roomtest.AtMost(t, "ticks since the oldest that was shown", oldest, 140)
	roomtest.AtLeast(t, "dropped", p.Stats().EffectsDropped, 100)
	roomtest.AtMost(t, "dropped", p.Stats().EffectsDropped, 125)
}

// tickEffects has a room emit each tick's number, and follows what one client makes of that.
type tickEffects struct {
	shown           map[uint64]int
	lost            int
	oldest, current uint64
}

func (e *tickEffects) follow(c *tickwire.Client, effect *tickwire.EffectType[uint64]) {
	e.shown = map[uint64]int{}
	effect.Receive(c, func(tick uint64) {
		e.shown[tick]++
		e.oldest = max(e.oldest, e.current-tick)
	})
	c.OnLost(func(_ string, count int) { e.lost += count })
}

// check wants each of the ticks after first to be shown once or counted, and those after fresh to be shown.
func (e *tickEffects) check(t *testing.T, first, fresh, last uint64) {
	t.Helper()
	skipped := 0
	for tick := first + 1; tick <= last; tick++ {
		if n := e.shown[tick]; n > 1 || n == 0 && tick > fresh {
			t.Fatalf("tick %d, of %d to %d, was shown %d times", tick, first, last, n)
		} else if n == 0 {
			skipped++
		}
	}
	roomtest.Equal(t, "reported to the game", e.lost, skipped)
	roomtest.AtMost(t, "ticks since the oldest that was shown", e.oldest, 140)
}

func TestAClientThatComesBackIsShownFreshEffectsAndToldOfTheRest(t *testing.T) {
	g, cut := roomtest.NewWalkers(), new(roomtest.Outage)
	ticks := tickwire.Effect[uint64](g.Game, "tick")
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	var effects tickEffects
	var back uint64
	m.Room.OnBack(func(*tickwire.Peer, tickwire.Return) { back = m.Room.Tick() })
	m.Room.OnTick(func(s *tickwire.Step) {
		effects.current = s.Tick
		ticks.Emit(s, s.Tick)
	})
	p := m.Play(sim.ClientConfig{Filter: cut.Passes})
	effects.follow(p.Client, ticks)
	first := m.Room.Tick()
	*cut = roomtest.Outage{Up: true, Down: true}
	m.Run(12 * time.Second)
	*cut = roomtest.Outage{}
	m.Run(5 * time.Second)
	roomtest.AtLeast(t, "the tick of its return", back, first+12*60)
	effects.check(t, first, back-100, m.Room.Tick()-30)
	roomtest.Equal(t, "reported to the server", p.Peer().Stats().EffectsSkipped, uint64(effects.lost))
}

func TestEffectsWaitForAClientToFollowItsRoom(t *testing.T) {
	for _, outage := range []time.Duration{0, time.Second, 8 * time.Second} {
		g, cut := roomtest.NewWalkers(), new(roomtest.Outage)
		ticks := tickwire.Effect[uint64](g.Game, "tick")
		var effects tickEffects
		tickwire.Move(g.Players, func(s *tickwire.Step, _ *roomtest.Walker) {
			if room := s.Room(); room != nil && room.Owner(s.Entity()) == nil {
				effects.current = s.Tick
				ticks.Emit(s, s.Tick)
			}
		})
		m := &roomtest.Match{T: t, Game: g.Game}
		m.World = sim.Test(t, sim.Config{Net: netsim.MustParse("rtt=40ms"), Store: save.Memory(), Log: roomtest.Quiet, Open: func(string) (*tickwire.Room, error) {
			m.Room = roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{Saving: true, FirstTick: 100_000})
			g.Players.Spawn(m.Room, roomtest.Walker{})
			return m.Room, nil
		}})
		p := m.Play(sim.ClientConfig{Filter: cut.Passes})
		effects.follow(p.Client, ticks)
		first := m.Room.Tick()
		m.Shutdown("")
		m.Run(100 * time.Millisecond)
		*cut = roomtest.Outage{Up: true, Down: true}
		m.Restart()
		m.Run(outage)
		*cut = roomtest.Outage{}
		snapshots := p.Stats().Snapshots
		m.Within(5*time.Second, "the client to be back", func() bool { return p.Stats().Snapshots > snapshots })
		back := m.Room.Tick()
		m.Run(3 * time.Second)
		effects.check(t, first, back-100, m.Room.Tick()-30)
	}
}

func TestAPressOfAClientThatRanAheadIsHeardOnce(t *testing.T) {
	g, cut := roomtest.NewWalkers(), new(roomtest.Outage)
	bangs := tickwire.Effect[bool](g.Game, "bang")
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, _ *roomtest.Walker, in roomtest.Controls) {
		if in.Fire {
			bangs.Emit(s, true)
		}
	})
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	p, heard := m.Play(sim.ClientConfig{Filter: cut.Passes}), 0
	bangs.Receive(p.Client, func(bool) { heard++ })
	cut.Down = true // so that it does not hear of the pause
	m.Room.SetTimeScale(0)
	m.Run(1500 * time.Millisecond)
	g.Pad.Set(p.Client, roomtest.Controls{Fire: true})
	m.Run(50 * time.Millisecond)
	cut.Down = false
	m.Room.SetTimeScale(1)
	m.Run(4 * time.Second)
	_, body := g.Players.Of(p.Peer())
	roomtest.Equal(t, "shots", body.Shots, 1)
	roomtest.Equal(t, "heard", heard, 1)
}

func TestAnEffectAtTheEndOfATeleportIsShown(t *testing.T) {
	g := roomtest.NewWalkers()
	type flash struct {
		X, Y float32 `wire:"range=0..1024,step=1,pos"`
	}
	flashes := tickwire.Effect[flash](g.Game, "arrival")
	m := g.Start(t, "rtt=100ms", tickwire.RoomConfig{ViewRadius: 20})
	p := m.Play(sim.ClientConfig{})
	shown := 0
	flashes.Receive(p.Client, func(flash) { shown++ })
	m.OnNextTick(func() {
		id, w := g.Players.Of(p.Peer())
		w.X = 200
		m.Room.Teleport(id)
		flashes.Emit(m.Room, flash{w.X, w.Y})
	})
	m.Run(time.Second)
	roomtest.Equal(t, "shown", shown, 1)
}

func TestShotsThatAreEachPredictedLikeTheNextAreHeardOnce(t *testing.T) {
	g := roomtest.NewWalkers()
	bangs := tickwire.Effect[float32](g.Game, "bang")
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, p *roomtest.Walker, in roomtest.Controls) {
		if in.Fire && s.Room() != nil {
			bangs.Emit(s, float32(p.Shots))
		} else if in.Fire {
			bangs.Emit(s, float32(p.Shots+1))
		}
	})
	m := g.Start(t, "rtt=100ms", tickwire.RoomConfig{})
	p, heard := m.Play(sim.ClientConfig{}), 0
	bangs.Receive(p.Client, func(float32) { heard++ })
	for range 10 {
		g.Pad.Set(p.Client, roomtest.Controls{Fire: true})
		m.Run(300 * time.Millisecond)
	}
	m.Run(time.Second)
	roomtest.Equal(t, "heard", heard, 10)
}

// bangs counts what a player hears of a rule that bangs at each press that fires lets through.
func bangs(t *testing.T, fires func(*tickwire.Step) bool) (g roomtest.Walkers, p *roomtest.Player, heard *int) {
	g, heard = roomtest.NewWalkers(), new(int)
	effect := tickwire.Effect[float32](g.Game, "bang")
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, w *roomtest.Walker, in roomtest.Controls) {
		if in.Fire && fires(s) {
			effect.Emit(s, w.X)
		}
	})
	p = g.Start(t, "rtt=40ms", tickwire.RoomConfig{}).Play(sim.ClientConfig{})
	effect.Receive(p.Client, func(float32) { *heard++ })
	return g, p, heard
}

func TestTheEffectOfOnePressIsNoCopyOfAnothers(t *testing.T) {
	serverFires := false
	g, p, heard := bangs(t, func(s *tickwire.Step) bool { return (s.Room() != nil) == serverFires })
	for range 2 {
		g.Pad.Set(p.Client, roomtest.Controls{Fire: true})
		p.M.Run(500 * time.Millisecond)
		serverFires = true
	}
	roomtest.Equal(t, "heard", *heard, 2)
}

func TestAClientThatHasNotHeardOfAPausesEndFollowsTheSnapshots(t *testing.T) {
	g, p, heard := bangs(t, func(*tickwire.Step) bool { return true })
	p.M.Room.SetTimeScale(0)
	p.M.Run(time.Second)
	p.M.Room.SetTimeScale(1)
	roomtest.WithholdTimeline(p.M.Room)
	p.M.Run(5 * time.Second)
	g.Pad.Set(p.Client, roomtest.Controls{Fire: true})
	p.M.Run(time.Second)
	roomtest.Equal(t, "heard", *heard, 1)
	roomtest.AtMost(t, "ticks that it draws behind", float64(p.M.Room.Tick())-p.DrawnTick(), 10)
	roomtest.AtMost(t, "resyncs", p.Stats().Resyncs, 1)
}
