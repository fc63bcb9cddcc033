package tickwire_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim"
)

func TestEveryMessageOfAPauseIsHandledInThePause(t *testing.T) {
	for wait := range time.Duration(12) {
		t.Run(fmt.Sprint(wait*17*ms), func(t *testing.T) {
			g := newWalkers()
			m := g.start(t, "rtt=100ms", tickwire.RoomConfig{SnapshotRate: 10})
			p := m.play(sim.ClientConfig{})
			m.room.SetTimeScale(0)
			m.Run(second)
			handled := 0
			g.notes.Receive(p.Client, func(note) { handled++ })
			_, w := g.players.Of(p.peer())
			w.Ammo++
			m.Run(wait * 17 * ms)
			must(t, g.notes.SendTo(p.peer(), note{}))
			m.Run(2 * second)
			equal(t, "messages", handled, 1)
		})
	}
}

func TestALeaverIsNotShownTheNextLevel(t *testing.T) {
	g := newWalkers()
	levels := tickwire.Static[uint8](g.Game, "level")
	m := g.start(t, "rtt=100ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	m.onNextTick(func() {
		p.peer().Kick("out")
		m.room.After(30*ms, func() { must(t, levels.Set(m.room, 2)) })
	})
	m.within(2*second, "the end", func() bool { return p.Err() != nil })
	equal(t, "the level", *levels.Get(p.Client), 0)
}

func TestSmallChangesStarveNoLargeOne(t *testing.T) {
	game := tickwire.NewGame("parcels")
	parcels := tickwire.Entity[parcel](game, "parcel")
	m := newMatch(t, game, "rtt=100ms,rate=128kbit", tickwire.RoomConfig{})
	var ids []tickwire.ID
	for i := range 20 {
		ids = append(ids, parcels.Spawn(m.room, parcel{Data: noise(byte(i), 200)}))
	}
	m.room.OnTick(func(s *tickwire.Step) {
		for _, id := range ids {
			copy(parcels.Get(s, id).Data, noise(byte(s.Tick), 40))
		}
	})
	p := m.play(sim.ClientConfig{})
	m.Run(5 * second)
	heavy := parcels.Spawn(m.room, parcel{Data: noise(2, 20_000)})
	m.within(6*second, "the large one", func() bool { return parcels.Get(p.Client, heavy) != nil })
}

func TestWhatATeleportBringsIntoViewIsWaitedFor(t *testing.T) {
	g := newWalkers()
	things, levels := tickwire.Entity[prop](g.Game, "thing"), tickwire.Static[uint16](g.Game, "level")
	found := tickwire.Command[tickwire.ID](g.Game, "found")
	m := g.start(t, "rtt=100ms", tickwire.RoomConfig{ViewRadius: 20})
	p := m.play(sim.ClientConfig{})
	spawnFarAway := func(x float32) tickwire.ID {
		own, w := g.players.Of(p.peer())
		w.X = x
		m.room.Teleport(own)
		return things.Spawn(m.room, prop{X: x, Data: noise(1, 20_000)})
	}
	var chest tickwire.ID
	var byMessage, byStatic bool
	found.Receive(p.Client, func(id tickwire.ID) { byMessage = things.Get(p.Client, id) != nil })
	m.onNextTick(func() { must(t, found.Broadcast(m.room, spawnFarAway(200))) })
	m.Run(3 * second)
	equal(t, "the message found the chest", byMessage, true)

	levels.OnChange(p.Client, func(*uint16) { byStatic = things.Get(p.Client, chest) != nil })
	m.onNextTick(func() {
		must(t, levels.Set(m.room, 2))
		chest = spawnFarAway(400)
	})
	m.Run(3 * second)
	equal(t, "the level came with its chest", byStatic, true)
}

func TestAMessageWaitsForAnOwnEntityThatHasJustGrown(t *testing.T) {
	g := newWalkers()
	things := tickwire.Entity[prop](g.Game, "thing")
	m := g.start(t, "rtt=100ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	bag := things.SpawnOwned(p.peer(), prop{})
	var seen prop
	g.notes.Receive(p.Client, func(note) { seen = *things.Get(p.Client, bag) })
	change := func(edit func(*prop)) {
		m.Run(3 * second)
		m.onNextTick(func() {
			edit(things.Get(m.room, bag))
			must(t, g.notes.SendTo(p.peer(), note{}))
		})
		m.Run(3 * second)
	}
	change(func(b *prop) { b.Next = things.Spawn(m.room, prop{Data: noise(1, 20_000)}) })
	equal(t, "the id of a large thing", seen.Next, things.Get(m.room, bag).Next)
	change(func(b *prop) { b.Data = noise(1, 20_000) })
	equal(t, "bytes in the bag", len(seen.Data), 20_000)
}

func TestAnOwnerKeepsItsWritesWhileTheirBulkComesBack(t *testing.T) {
	type diary struct{ Text string }
	game := tickwire.NewGame("diary")
	diaries := tickwire.Entity[diary](game, "diary", tickwire.OwnerWritten())
	m := newMatch(t, game, reference, tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	id := diaries.SpawnOwned(p.peer(), diary{})
	m.Run(second)
	wrote := ""
	p.draw = func() {
		if drawn, _ := diaries.Drawn(p.Client, id); drawn.Text != wrote {
			t.Fatalf("the owner wrote %d bytes, and draws %d", len(wrote), len(drawn.Text))
		}
	}
	for i := range 100 {
		wrote += fmt.Sprintf("line %03d\n", i)
		must(t, diaries.Write(p.Client, id, diary{wrote}))
		m.Run(400 * ms)
	}
	m.Run(second)
	equal(t, "the server's text", diaries.Get(m.room, id).Text, wrote)
}
