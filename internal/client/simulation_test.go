package client_test

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

// counter is a space that keeps a copy of the state, and so is right only if it is loaded in time.
type counter struct{ count, loads uint32 }

func TestASpaceIsLoadedAfterEachRollback(t *testing.T) {
	g := roomtest.NewWalkers()
	counts := tickwire.Single[uint32](g.Game, "count", tickwire.Predicted())
	beeps := tickwire.Effect[uint32](g.Game, "beep")
	simulation := tickwire.Simulate(g.Game, func() *counter { return new(counter) }, func(s *tickwire.Step, c *counter) {
		c.count++
		if *counts.Get(s) = c.count; s.Tick%30 == 0 {
			beeps.Emit(s, uint32(s.Tick))
		}
	})
	simulation.OnLoad(func(s *tickwire.Step, c *counter) { *c = counter{*counts.Get(s), c.loads + 1} })
	m := g.Start(t, "rtt=100ms,loss=5%", tickwire.RoomConfig{})
	a, b := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
	heard := map[uint32]int{}
	beeps.Receive(a.Client, func(tick uint32) { heard[tick]++ })
	m.Run(3 * time.Second)

	for _, p := range []*roomtest.Player{a, b} {
		roomtest.Equal(t, "the count", *counts.Get(p.Client), *counts.Get(m.Room)+uint32(p.Tick()-m.Room.Tick()))
		roomtest.AtLeast(t, "a client's loads", simulation.Space(p.Client).loads, 50)
	}
	roomtest.Equal(t, "the room's loads", simulation.Space(m.Room).loads, 1)
	roomtest.Equal(t, "clients share a space", simulation.Space(a.Client) == simulation.Space(b.Client), false)
	roomtest.AtLeast(t, "beeps", len(heard), 5)
	for _, times := range heard {
		roomtest.Equal(t, "the times that a beep was heard", times, 1)
	}
}

func TestASimulationCarriesUnpredictedEntitiesForward(t *testing.T) {
	g := roomtest.NewWalkers()
	drifters := tickwire.Entity[uint32](g.Game, "drifter")
	var id tickwire.ID
	checked := 0
	tickwire.Simulate(g.Game, func() struct{} { return struct{}{} }, func(s *tickwire.Step, _ struct{}) {
		switch at := drifters.Get(s, id); {
		case at == nil:
		case s.Room() != nil:
			*at = uint32(s.Tick)
		default:
			*at++
			checked++
			roomtest.Equal(t, "the tick that a client has it at", *at, uint32(s.Tick))
		}
	})
	m := g.Start(t, "rtt=100ms,jitter=10ms,loss=5%", tickwire.RoomConfig{SnapshotRate: 20})
	m.Play(sim.ClientConfig{})
	id = drifters.Spawn(m.Room, 0)
	m.Run(2 * time.Second)
	roomtest.AtLeast(t, "steps checked", checked, 300)
}
