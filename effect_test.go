package tickwire_test

import (
	"fmt"
	"testing"

	"github.com/tickwire/tickwire"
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
		g := newWalkers()
		sounds := tickwire.Effect[sound](g.Game, "sound")
		tickwire.Control(g.players, g.pad, func(s *tickwire.Step, _ *walker, in controls) {
			side := c.client
			if s.Room() != nil {
				side = c.server
			}
			if in.Fire {
				side(func(made sound) { sounds.Emit(s, made) })
			}
		})
		m := g.start(t, "rtt=100ms,jitter=10ms,loss=2%", tickwire.RoomConfig{})
		p := m.play(sim.ClientConfig{})
		heard := map[sound]int{}
		sounds.Receive(p.Client, func(s sound) { heard[s]++ })
		for range 40 {
			g.pad.Set(p.Client, controls{Fire: true})
			m.Run(20 * ms)
			g.pad.Set(p.Client, controls{})
			m.Run(150 * ms)
		}
		m.Run(3 * second)
		equal(t, name, fmt.Sprint(heard), c.want)
	}
}

func repeat(n int, f func()) {
	for range n {
		f()
	}
}

func TestAnEffectThatTheServerEmitsLateIsHeardOnce(t *testing.T) {
	g := newWalkers()
	bangs := tickwire.Effect[uint16](g.Game, "bang")
	var due uint64
	tickwire.Control(g.players, g.pad, func(s *tickwire.Step, _ *walker, in controls) {
		if in.Fire && s.Room() != nil {
			due = s.Tick + 40
		} else if in.Fire || s.Room() != nil && s.Tick == due {
			bangs.Emit(s, uint16(s.Tick))
		}
	})
	m := g.start(t, "rtt=100ms", tickwire.RoomConfig{})
	p, heard := m.play(sim.ClientConfig{}), 0
	bangs.Receive(p.Client, func(uint16) { heard++ })
	g.pad.Set(p.Client, controls{Fire: true})
	m.Run(2 * second)
	equal(t, "heard", heard, 1)
}

func TestTheGiverOfAnEntityHearsItsEffectsOnce(t *testing.T) {
	g := newWalkers()
	cars, puffs := tickwire.Entity[ball](g.Game, "car"), tickwire.Effect[uint64](g.Game, "puff")
	tickwire.Move(cars, func(s *tickwire.Step, _ *ball) { puffs.Emit(s, s.Tick) })
	m := newMatch(t, g.Game, "rtt=100ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	heard := map[uint64]int{}
	puffs.Receive(p.Client, func(tick uint64) { heard[tick]++ })
	id := cars.SpawnFor(p.peer(), ball{})
	m.Run(second)
	given := m.room.Tick()
	m.room.SetControl(id, nil, 0)
	m.Run(second)
	for tick := given - 30; tick < given+30; tick++ {
		equal(t, "times heard", heard[tick], 1)
	}
}

func TestNoEffectIsLostToAClientThatIsWatching(t *testing.T) {
	for name, c := range map[string]struct{ effects, bytes, budget int }{
		"a crowd":           {5000, 0, 0},
		"a large one":       {1, 100_000, 0},
		"on a small budget": {4, 1000, tickwire.BudgetTurnBased},
	} {
		g := newWalkers()
		debris := tickwire.Effect[note](g.Game, "debris")
		m := g.start(t, "rtt=40ms", tickwire.RoomConfig{Budget: c.budget, InterpolationDelay: 400 * ms})
		p, shown := m.play(sim.ClientConfig{}), 0
		debris.Receive(p.Client, func(n note) {
			shown++
			equal(t, "bytes", len(n.Data), c.bytes)
		})
		m.onNextTick(func() { repeat(c.effects, func() { debris.Emit(m.room, note{Data: make([]byte, c.bytes)}) }) })
		m.Run(15 * second)
		equal(t, name, shown, c.effects)
	}
}

func TestAClientThatWakesIsSparedOldEffects(t *testing.T) {
	g := newWalkers()
	ticks := tickwire.Effect[uint64](g.Game, "tick")
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	m.room.OnTick(func(s *tickwire.Step) { ticks.Emit(s, s.Tick) })
	p := m.play(sim.ClientConfig{})
	var oldest uint64
	ticks.Receive(p.Client, func(tick uint64) { oldest = max(oldest, m.room.Tick()-tick) })
	p.net.Hide(4 * second)
	m.Run(6 * second)
	atMost(t, "ticks since the oldest that was shown", oldest, 140)
	atLeast(t, "dropped", p.Stats().EffectsDropped, 100)
	atMost(t, "dropped", p.Stats().EffectsDropped, 125)
}

func TestAPressOfAClientThatRanAheadIsHeardOnce(t *testing.T) {
	g, cut := newWalkers(), new(outage)
	bangs := tickwire.Effect[bool](g.Game, "bang")
	tickwire.Control(g.players, g.pad, func(s *tickwire.Step, _ *walker, in controls) {
		if in.Fire {
			bangs.Emit(s, true)
		}
	})
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	p, heard := m.play(sim.ClientConfig{Filter: cut.passes}), 0
	bangs.Receive(p.Client, func(bool) { heard++ })
	cut.down = true // so that it does not hear of the pause
	m.room.SetTimeScale(0)
	m.Run(1500 * ms)
	g.pad.Set(p.Client, controls{Fire: true})
	m.Run(50 * ms)
	cut.down = false
	m.room.SetTimeScale(1)
	m.Run(4 * second)
	_, body := g.players.Of(p.peer())
	equal(t, "shots", body.Shots, 1)
	equal(t, "heard", heard, 1)
}

func TestAnEffectAtTheEndOfATeleportIsShown(t *testing.T) {
	g := newWalkers()
	type flash struct {
		X, Y float32 `wire:"range=0..1024,step=1,pos"`
	}
	flashes := tickwire.Effect[flash](g.Game, "arrival")
	m := g.start(t, "rtt=100ms", tickwire.RoomConfig{ViewRadius: 20})
	p := m.play(sim.ClientConfig{})
	shown := 0
	flashes.Receive(p.Client, func(flash) { shown++ })
	m.onNextTick(func() {
		id, w := g.players.Of(p.peer())
		w.X = 200
		m.room.Teleport(id)
		flashes.Emit(m.room, flash{w.X, w.Y})
	})
	m.Run(second)
	equal(t, "shown", shown, 1)
}

func TestShotsThatAreEachPredictedLikeTheNextAreHeardOnce(t *testing.T) {
	g := newWalkers()
	bangs := tickwire.Effect[float32](g.Game, "bang")
	tickwire.Control(g.players, g.pad, func(s *tickwire.Step, p *walker, in controls) {
		if in.Fire && s.Room() != nil {
			bangs.Emit(s, float32(p.Shots))
		} else if in.Fire {
			bangs.Emit(s, float32(p.Shots+1))
		}
	})
	m := g.start(t, "rtt=100ms", tickwire.RoomConfig{})
	p, heard := m.play(sim.ClientConfig{}), 0
	bangs.Receive(p.Client, func(float32) { heard++ })
	for range 10 {
		g.pad.Set(p.Client, controls{Fire: true})
		m.Run(300 * ms)
	}
	m.Run(second)
	equal(t, "heard", heard, 10)
}
