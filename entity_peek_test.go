package tickwire_test

import (
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim"
)

func TestPeekingReadsWhatGetDoesAndMarksNothing(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	gone := g.players.Spawn(m.room, walker{})
	for i := range 10 {
		g.players.Spawn(m.room, walker{X: float32(i)})
	}
	p := m.play(sim.ClientConfig{})
	m.room.Despawn(gone)
	m.Run(second)
	for _, w := range []tickwire.World{m.room, p.Client} {
		peeked := map[tickwire.ID]walker{}
		for id, state := range g.players.PeekAll(w) {
			one, ok := g.players.Peek(w, id)
			equal(t, "Peek agrees with PeekAll", ok && one == state, true)
			peeked[id] = state
		}
		_, ok := g.players.Peek(w, gone)
		equal(t, "one that has gone", ok, false)
		equal(t, "entities", len(peeked), 11)
		if w == m.room {
			equal(t, "entities to examine", tickwire.Touched(m.room), 0)
		}
		for id, state := range g.players.All(w) {
			equal(t, "the state", peeked[id], *state)
		}
		if w == m.room {
			equal(t, "entities to examine after All", tickwire.Touched(m.room), 11)
		}
	}
}
