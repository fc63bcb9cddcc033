package world_test

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

func TestPeekingReadsWhatGetDoesAndMarksNothing(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	gone := g.Players.Spawn(m.Room, roomtest.Walker{})
	for i := range 10 {
		g.Players.Spawn(m.Room, roomtest.Walker{X: float32(i)})
	}
	p := m.Play(sim.ClientConfig{})
	m.Room.Despawn(gone)
	m.Run(time.Second)
	for _, w := range []tickwire.World{m.Room, p.Client} {
		peeked := map[tickwire.ID]roomtest.Walker{}
		for id, state := range g.Players.PeekAll(w) {
			one, ok := g.Players.Peek(w, id)
			roomtest.Equal(t, "Peek agrees with PeekAll", ok && one == state, true)
			peeked[id] = state
		}
		_, ok := g.Players.Peek(w, gone)
		roomtest.Equal(t, "one that has gone", ok, false)
		roomtest.Equal(t, "entities", len(peeked), 11)
		if w == m.Room {
			roomtest.Equal(t, "entities to examine", roomtest.Touched(m.Room), 0)
		}
		for id, state := range g.Players.All(w) {
			roomtest.Equal(t, "the state", peeked[id], *state)
		}
		if w == m.Room {
			roomtest.Equal(t, "entities to examine after All", roomtest.Touched(m.Room), 11)
		}
	}
}
