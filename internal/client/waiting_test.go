package client_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

func TestEveryMessageOfAPauseIsHandledInThePause(t *testing.T) {
	for wait := range time.Duration(12) {
		t.Run(fmt.Sprint(wait*17*time.Millisecond), func(t *testing.T) {
			g := roomtest.NewWalkers()
			m := g.Start(t, "rtt=100ms", tickwire.RoomConfig{SnapshotRate: 10})
			p := m.Play(sim.ClientConfig{})
			m.Room.SetTimeScale(0)
			m.Run(time.Second)
			handled := 0
			g.Notes.Receive(p.Client, func(roomtest.Note) { handled++ })
			_, w := g.Players.Of(p.Peer())
			w.Ammo++
			m.Run(wait * 17 * time.Millisecond)
			roomtest.Must(t, g.Notes.SendTo(p.Peer(), roomtest.Note{}))
			m.Run(2 * time.Second)
			roomtest.Equal(t, "messages", handled, 1)
		})
	}
}

func TestALeaverIsNotShownTheNextLevel(t *testing.T) {
	g := roomtest.NewWalkers()
	levels := tickwire.Static[uint8](g.Game, "level")
	m := g.Start(t, "rtt=100ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	m.OnNextTick(func() {
		p.Peer().Kick("out")
		m.Room.After(30*time.Millisecond, func() { roomtest.Must(t, levels.Set(m.Room, 2)) })
	})
	m.Within(2*time.Second, "the end", func() bool { return p.Err() != nil })
	roomtest.Equal(t, "the level", *levels.Get(p.Client), 0)
}

func TestSmallChangesStarveNoLargeOne(t *testing.T) {
	game := tickwire.NewGame("parcels")
	parcels := tickwire.Entity[roomtest.Parcel](game, "parcel")
	m := roomtest.NewMatch(t, game, "rtt=100ms,rate=128kbit", tickwire.RoomConfig{})
	var ids []tickwire.ID
	for i := range 20 {
		ids = append(ids, parcels.Spawn(m.Room, roomtest.Parcel{Data: roomtest.Noise(byte(i), 200)}))
	}
	m.Room.OnTick(func(s *tickwire.Step) {
		for _, id := range ids {
			copy(parcels.Get(s, id).Data, roomtest.Noise(byte(s.Tick), 40))
		}
	})
	p := m.Play(sim.ClientConfig{})
	m.Run(5 * time.Second)
	heavy := parcels.Spawn(m.Room, roomtest.Parcel{Data: roomtest.Noise(2, 20_000)})
	m.Within(6*time.Second, "the large one", func() bool { return parcels.Get(p.Client, heavy) != nil })
}

func TestWhatATeleportBringsIntoViewIsWaitedFor(t *testing.T) {
	g := roomtest.NewWalkers()
	things, levels := tickwire.Entity[prop](g.Game, "thing"), tickwire.Static[uint16](g.Game, "level")
	found := tickwire.Command[tickwire.ID](g.Game, "found")
	m := g.Start(t, "rtt=100ms", tickwire.RoomConfig{ViewRadius: 20})
	p := m.Play(sim.ClientConfig{})
	spawnFarAway := func(x float32) tickwire.ID {
		own, w := g.Players.Of(p.Peer())
		w.X = x
		m.Room.Teleport(own)
		return things.Spawn(m.Room, prop{X: x, Data: roomtest.Noise(1, 20_000)})
	}
	var chest tickwire.ID
	var byMessage, byStatic bool
	found.Receive(p.Client, func(id tickwire.ID) { byMessage = things.Get(p.Client, id) != nil })
	m.OnNextTick(func() { roomtest.Must(t, found.Broadcast(m.Room, spawnFarAway(200))) })
	m.Run(3 * time.Second)
	roomtest.Equal(t, "the message found the chest", byMessage, true)

	levels.OnChange(p.Client, func(*uint16) { byStatic = things.Get(p.Client, chest) != nil })
	m.OnNextTick(func() {
		roomtest.Must(t, levels.Set(m.Room, 2))
		chest = spawnFarAway(400)
	})
	m.Run(3 * time.Second)
	roomtest.Equal(t, "the level came with its chest", byStatic, true)
}

func TestAMessageWaitsForAnOwnEntityThatHasJustGrown(t *testing.T) {
	g := roomtest.NewWalkers()
	things := tickwire.Entity[prop](g.Game, "thing")
	m := g.Start(t, "rtt=100ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	bag := things.SpawnOwned(p.Peer(), prop{})
	var seen prop
	g.Notes.Receive(p.Client, func(roomtest.Note) { seen = *things.Get(p.Client, bag) })
	change := func(edit func(*prop)) {
		m.Run(3 * time.Second)
		m.OnNextTick(func() {
			edit(things.Get(m.Room, bag))
			roomtest.Must(t, g.Notes.SendTo(p.Peer(), roomtest.Note{}))
		})
		m.Run(3 * time.Second)
	}
	change(func(b *prop) { b.Next = things.Spawn(m.Room, prop{Data: roomtest.Noise(1, 20_000)}) })
	roomtest.Equal(t, "the id of a large thing", seen.Next, things.Get(m.Room, bag).Next)
	change(func(b *prop) { b.Data = roomtest.Noise(1, 20_000) })
	roomtest.Equal(t, "bytes in the bag", len(seen.Data), 20_000)
}

func TestAnOwnerKeepsItsWritesWhileTheirBulkComesBack(t *testing.T) {
	type diary struct{ Text string }
	game := tickwire.NewGame("diary")
	diaries := tickwire.Entity[diary](game, "diary", tickwire.OwnerWritten())
	m := roomtest.NewMatch(t, game, roomtest.Reference, tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	id := diaries.SpawnOwned(p.Peer(), diary{})
	m.Run(time.Second)
	wrote := ""
	p.Draw = func() {
		if drawn, _ := diaries.Drawn(p.Client, id); drawn.Text != wrote {
			t.Fatalf("the owner wrote %d bytes, and draws %d", len(wrote), len(drawn.Text))
		}
	}
	for i := range 100 {
		wrote += fmt.Sprintf("line %03d\n", i)
		roomtest.Must(t, diaries.Write(p.Client, id, diary{wrote}))
		m.Run(400 * time.Millisecond)
	}
	m.Run(time.Second)
	roomtest.Equal(t, "the server's text", diaries.Get(m.Room, id).Text, wrote)
}

func TestAMessageFindsAPredictedEntityWhoseBulkTookSeconds(t *testing.T) {
	game := tickwire.NewGame("carriers")
	pad, carriers := tickwire.Input[roomtest.Controls](game, "pad"), tickwire.Entity[prop](game, "carrier")
	done := tickwire.Command[bool](game, "done")
	tickwire.Control(carriers, pad, func(s *tickwire.Step, p *prop, _ roomtest.Controls) { p.X += s.Dt })
	m := roomtest.NewMatch(t, game, "rtt=40ms", tickwire.RoomConfig{Budget: 4000})
	p := m.Play(sim.ClientConfig{})
	id := carriers.SpawnFor(p.Peer(), prop{})
	m.Run(time.Second)
	var found uint16
	done.Receive(p.Client, func(bool) { found = carriers.Get(p.Client, id).Level })
	m.OnNextTick(func() {
		*carriers.Get(m.Room, id) = prop{Level: 1, Data: roomtest.Noise(1, 8000)}
		roomtest.Must(t, done.SendTo(p.Peer(), true))
	})
	m.Run(300 * time.Millisecond)
	carriers.Get(m.Room, id).Data = roomtest.Noise(2, 8000)
	m.Run(20 * time.Second)
	roomtest.Equal(t, "the level that the message found", found, 1)
}

// levelled is a room in which each level has one thing. Its player must never draw another's.
type levelled struct {
	*roomtest.Player
	things *tickwire.EntityType[prop]
	levels *tickwire.StaticType[roomtest.Note]
	found  *tickwire.CommandType[tickwire.ID]
	thing  tickwire.ID
}

func newLevelled(t *testing.T, net string, config tickwire.RoomConfig) *levelled {
	g := roomtest.NewWalkers()
	l := &levelled{things: tickwire.Entity[prop](g.Game, "thing"), levels: tickwire.Static[roomtest.Note](g.Game, "level")}
	l.found = tickwire.Command[tickwire.ID](g.Game, "found", tickwire.ReliableUnordered)
	l.Player = g.Start(t, net, config).Play(sim.ClientConfig{})
	l.Draw = func() {
		for _, thing := range l.things.Render(l.Client) {
			if level := l.levels.Get(l.Client).N; uint32(thing.Level) != level && thing.Level != 0 {
				t.Fatalf("a thing of level %d is drawn on level %d", thing.Level, level)
			}
		}
	}
	return l
}

func (l *levelled) next(level uint16, size int) {
	l.M.Room.Despawn(l.thing)
	roomtest.Must(l.M.T, l.levels.Set(l.M.Room, roomtest.Note{N: uint32(level), Data: roomtest.Noise(1, size)}))
	l.thing = l.things.Spawn(l.M.Room, prop{Level: level})
}

func TestALevelThatChangesOnALeaversLastTickComesWithItsEntities(t *testing.T) {
	for name, leave := range map[string]func(*levelled){
		"kick":  func(l *levelled) { l.Peer().Kick("") },
		"close": func(l *levelled) { l.M.Room.Close("") },
	} {
		l, found := newLevelled(t, "rtt=100ms,rate=256kbit", tickwire.RoomConfig{}), false
		l.found.Receive(l.Client, func(id tickwire.ID) { found = l.things.Get(l.Client, id) != nil })
		l.M.OnNextTick(func() {
			l.next(1, 30_000)
			roomtest.Must(t, l.found.SendTo(l.Peer(), l.thing))
			leave(l)
		})
		l.M.Within(10*time.Second, "the end", func() bool { return l.Err() != nil })
		roomtest.Equal(t, name+": the last message found its entity", found, true)
	}
}

func TestALevelWaitsForNoOtherEntitysBulk(t *testing.T) {
	l := newLevelled(t, "rtt=100ms,rate=128kbit", tickwire.RoomConfig{SnapshotRate: 5})
	heavy := l.things.Spawn(l.M.Room, prop{Data: roomtest.Noise(1, 200_000)})
	l.M.OnNextTick(func() { roomtest.Must(t, l.found.SendTo(l.Peer(), heavy)) })
	for level := range uint16(4) {
		l.M.Run(210 * time.Millisecond)
		l.M.OnNextTick(func() {
			l.next(level+1, 10)
			spark := l.things.Spawn(l.M.Room, prop{})
			l.M.Room.After(20*time.Millisecond, func() { l.M.Room.Despawn(spark) })
		})
	}
	l.M.Within(4*time.Second, "the last level", func() bool { return l.levels.Get(l.Client).N == 4 })
}
