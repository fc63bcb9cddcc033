package server_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/wire"
)

// rewoundTicks has a modified client shoot at a counter, and returns the age of the
// oldest value that any shot was tested against.
func rewoundTicks(t *testing.T, beforeShot, afterFrame func(*tickwire.Client)) (oldest uint64) {
	g := roomtest.NewWalkers()
	counter := tickwire.Entity[uint64](g.Game, "counter")
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, _ *roomtest.Walker, in roomtest.Controls) {
		for _, then := range counter.Seen(s) {
			if s.Room() != nil && in.Fire {
				oldest = max(oldest, s.Tick-then)
			}
		}
	})
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	id := counter.Spawn(m.Room, 0)
	m.Room.OnTick(func(s *tickwire.Step) { *counter.Get(s, id) = s.Tick })
	p := m.Play(sim.ClientConfig{})
	firesFrom := m.Now() + time.Second
	p.Frame = func() {
		g.Pad.Set(p.Client, roomtest.Controls{Fire: m.Now() > firesFrom})
		beforeShot(p.Client)
	}
	p.Draw = func() {
		g.Pad.Set(p.Client, roomtest.Controls{})
		afterFrame(p.Client)
	}
	m.Run(3 * time.Second)
	roomtest.AtLeast(t, "ticks rewound", oldest, 1)
	return oldest
}

func TestDenyingAcknowledgedPacketsRewindsNoFurther(t *testing.T) {
	oldest := rewoundTicks(t, func(c *tickwire.Client) { roomtest.ForgeParts(c, 25) }, func(*tickwire.Client) {})
	roomtest.AtMost(t, "ticks rewound", oldest, 16)
}

// An early input may have an older view, as it was made earlier.
func TestAnInputSentEarlyAndChangedLaterRewindsNoFurther(t *testing.T) {
	oldest := rewoundTicks(t,
		func(c *tickwire.Client) { roomtest.ForgeView(c, c.Tick()-28) },
		func(c *tickwire.Client) { roomtest.ForgeEarlyInputs(c, 30) })
	roomtest.AtMost(t, "ticks rewound", oldest, 16)
}

func TestAFloodOfOldInputsIsNotDecoded(t *testing.T) {
	m := roomtest.NewWalkers().Start(t, "rtt=20ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	// Each packet is cut short, so that the room counts those that it decodes.
	var w wire.Writer
	w.WriteBool(true)
	w.WriteBool(false)
	w.WriteBool(false)
	w.WriteBool(true)
	w.WriteBits(m.Room.Tick(), 16)
	w.WriteBits(31, 5)
	for range 200 {
		roomtest.ForgeState(p.Client, w.Bytes())
	}
	m.Run(100 * time.Millisecond)
	roomtest.AtMost(t, "packets decoded", m.Room.Stats().Malformed, 8)
}

func TestAnOwnerGetsOneWriteATick(t *testing.T) {
	g := roomtest.NewWalkers()
	hands := tickwire.Entity[uint16](g.Game, "hand", tickwire.OwnerWritten())
	m := roomtest.NewMatch(t, g.Game, "rtt=40ms", tickwire.RoomConfig{})
	hands.Check(m.Room, func(_ *tickwire.Peer, _ tickwire.ID, was uint16, next *uint16) bool { return *next <= was+1 })
	p := m.Play(sim.ClientConfig{})
	id, start := hands.SpawnFor(p.Peer(), 0), m.Room.Tick()
	m.Run(100 * time.Millisecond)
	for step := range uint64(100) {
		roomtest.Must(t, roomtest.ForgeWrite(p.Client, "hand", id, step+1, func(w *wire.Writer) { w.WriteBits(step+1, 16) }))
		roomtest.Must(t, g.Notes.Send(p.Client, roomtest.Note{}))
	}
	m.Run(200 * time.Millisecond)
	roomtest.AtLeast(t, "steps taken", *hands.Get(m.Room, id), 1)
	roomtest.AtMost(t, "steps taken", uint64(*hands.Get(m.Room, id)), m.Room.Tick()-start)
}

func TestPaddingCannotSwellARecording(t *testing.T) {
	g := roomtest.NewWalkers()
	say := tickwire.Command[uint8](g.Game, "say")
	var file bytes.Buffer
	m := g.Start(t, "rtt=20ms", tickwire.RoomConfig{Record: &file})
	say.Handle(m.Room, func(*tickwire.Peer, uint8) { t.Error("a padded command was handled") })
	p := m.Play(sim.ClientConfig{})
	roomtest.Must(t, roomtest.ForgeMessage(p.Client, "say", func(w *wire.Writer) {
		for range 10_000 {
			w.WriteBits(m.Room.Rand().Uint64(), 64)
		}
	}))
	m.Run(5 * time.Second)
	roomtest.Equal(t, "malformed", m.Room.Stats().Malformed, 1)
	roomtest.Must(t, m.Close())
	roomtest.AtMost(t, "bytes recorded", file.Len(), 20_000)
}

func TestPostponingASwitchOfControlKeepsNoList(t *testing.T) {
	g := roomtest.NewWalkers()
	m := roomtest.NewMatch(t, g.Game, "rtt=0ms", tickwire.RoomConfig{})
	id := g.Players.Spawn(m.Room, roomtest.Walker{})
	m.Room.OnTick(func(s *tickwire.Step) { m.Room.SetControl(id, nil, s.Tick+15) })
	m.Run(time.Second)
	roomtest.Equal(t, "pending switches", roomtest.PendingSwitches(m.Room), 1)
}

func TestTheWorldSeedDoesNotTellWhoWinsATie(t *testing.T) {
	winners := func(forged bool) (order string) {
		g := roomtest.NewWalkers()
		m := g.Start(t, "rtt=0ms", tickwire.RoomConfig{Seed: 1})
		if forged {
			roomtest.ForgeWorldSeed(m.Room, 99)
		}
		g.Notes.Handle(m.Room, func(_ *tickwire.Peer, n roomtest.Note) { order += string(rune('a' + n.N)) })
		for i, p := range []*roomtest.Player{m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})} {
			p.Frame = func() { _ = g.Notes.Send(p.Client, roomtest.Note{N: uint32(i)}) }
		}
		m.Run(time.Second)
		return order
	}
	roomtest.Equal(t, "the order under another public seed", winners(true), winners(false))
}
