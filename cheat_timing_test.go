package tickwire_test

import (
	"bytes"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/wire"
)

// rewoundTicks has a modified client shoot at a counter, and returns the age of the
// oldest value that any shot was tested against.
func rewoundTicks(t *testing.T, beforeShot, afterFrame func(*tickwire.Client)) (oldest uint64) {
	g := newWalkers()
	counter := tickwire.Entity[uint64](g.Game, "counter")
	tickwire.Control(g.players, g.pad, func(s *tickwire.Step, _ *walker, in controls) {
		for _, then := range counter.Seen(s) {
			if s.Room() != nil && in.Fire {
				oldest = max(oldest, s.Tick-then)
			}
		}
	})
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	id := counter.Spawn(m.room, 0)
	m.room.OnTick(func(s *tickwire.Step) { *counter.Get(s, id) = s.Tick })
	p := m.play(sim.ClientConfig{})
	firesFrom := m.Now() + second
	p.frame = func() {
		g.pad.Set(p.Client, controls{Fire: m.Now() > firesFrom})
		beforeShot(p.Client)
	}
	p.draw = func() {
		g.pad.Set(p.Client, controls{})
		afterFrame(p.Client)
	}
	m.Run(3 * second)
	atLeast(t, "ticks rewound", oldest, 1)
	return oldest
}

func TestDenyingAcknowledgedPacketsRewindsNoFurther(t *testing.T) {
	oldest := rewoundTicks(t, func(c *tickwire.Client) { tickwire.ForgeParts(c, 25) }, func(*tickwire.Client) {})
	atMost(t, "ticks rewound", oldest, 16)
}

// An early input may have an older view, as it was made earlier.
func TestAnInputSentEarlyAndChangedLaterRewindsNoFurther(t *testing.T) {
	oldest := rewoundTicks(t,
		func(c *tickwire.Client) { tickwire.ForgeView(c, c.Tick()-28) },
		func(c *tickwire.Client) { tickwire.ForgeEarlyInputs(c, 30) })
	atMost(t, "ticks rewound", oldest, 16)
}

func TestAFloodOfOldInputsIsNotDecoded(t *testing.T) {
	m := newWalkers().start(t, "rtt=20ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	// Each packet is cut short, so that the room counts those that it decodes.
	var w wire.Writer
	w.WriteBool(true)
	w.WriteBool(false)
	w.WriteBool(false)
	w.WriteBool(true)
	w.WriteBits(m.room.Tick(), 16)
	w.WriteBits(31, 5)
	for range 200 {
		tickwire.ForgeState(p.Client, w.Bytes())
	}
	m.Run(100 * ms)
	atMost(t, "packets decoded", m.room.Stats().Malformed, 8)
}

func TestAnOwnerGetsOneWriteATick(t *testing.T) {
	g := newWalkers()
	hands := tickwire.Entity[uint16](g.Game, "hand", tickwire.OwnerWritten())
	m := newMatch(t, g.Game, "rtt=40ms", tickwire.RoomConfig{})
	hands.Check(m.room, func(_ *tickwire.Peer, _ tickwire.ID, was uint16, next *uint16) bool { return *next <= was+1 })
	p := m.play(sim.ClientConfig{})
	id, start := hands.SpawnFor(p.peer(), 0), m.room.Tick()
	m.Run(100 * ms)
	for step := range uint64(100) {
		must(t, tickwire.ForgeWrite(p.Client, "hand", id, step+1, func(w *wire.Writer) { w.WriteBits(step+1, 16) }))
		must(t, g.notes.Send(p.Client, note{}))
	}
	m.Run(200 * ms)
	atLeast(t, "steps taken", *hands.Get(m.room, id), 1)
	atMost(t, "steps taken", uint64(*hands.Get(m.room, id)), m.room.Tick()-start)
}

func TestPaddingCannotSwellARecording(t *testing.T) {
	g := newWalkers()
	say := tickwire.Command[uint8](g.Game, "say")
	var file bytes.Buffer
	m := g.start(t, "rtt=20ms", tickwire.RoomConfig{Record: &file})
	say.Handle(m.room, func(*tickwire.Peer, uint8) { t.Error("a padded command was handled") })
	p := m.play(sim.ClientConfig{})
	must(t, tickwire.ForgeMessage(p.Client, "say", func(w *wire.Writer) {
		for range 10_000 {
			w.WriteBits(m.room.Rand().Uint64(), 64)
		}
	}))
	m.Run(5 * second)
	equal(t, "malformed", m.room.Stats().Malformed, 1)
	must(t, m.Close())
	atMost(t, "bytes recorded", file.Len(), 20_000)
}

func TestPostponingASwitchOfControlKeepsNoList(t *testing.T) {
	g := newWalkers()
	m := newMatch(t, g.Game, "rtt=0ms", tickwire.RoomConfig{})
	id := g.players.Spawn(m.room, walker{})
	m.room.OnTick(func(s *tickwire.Step) { m.room.SetControl(id, nil, s.Tick+15) })
	m.Run(second)
	equal(t, "pending switches", tickwire.PendingSwitches(m.room), 1)
}

func TestTheWorldSeedDoesNotTellWhoWinsATie(t *testing.T) {
	winners := func(forged bool) (order string) {
		g := newWalkers()
		m := g.start(t, "rtt=0ms", tickwire.RoomConfig{Seed: 1})
		if forged {
			tickwire.ForgeWorldSeed(m.room, 99)
		}
		g.notes.Handle(m.room, func(_ *tickwire.Peer, n note) { order += string(rune('a' + n.N)) })
		for i, p := range []*player{m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{})} {
			p.frame = func() { _ = g.notes.Send(p.Client, note{N: uint32(i)}) }
		}
		m.Run(second)
		return order
	}
	equal(t, "the order under another public seed", winners(true), winners(false))
}
