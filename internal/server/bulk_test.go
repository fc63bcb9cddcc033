package server_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

type hoarder struct {
	X, Y   float32 `wire:"range=-2048..<2048,step=1/1024,pos"`
	Health uint16
	Items  []uint32 `wire:"max=5000"`
}

func TestAGrowingEntityKeepsMovingAndArrivesWhole(t *testing.T) {
	game := tickwire.NewGame("hoard")
	pad, hoarders := tickwire.Input[roomtest.Controls](game, "pad"), tickwire.Entity[hoarder](game, "hoarder")
	tickwire.Control(hoarders, pad, func(s *tickwire.Step, h *hoarder, in roomtest.Controls) { h.X += in.X * roomtest.RunSpeed * s.Dt })
	m := roomtest.NewMatch(t, game, roomtest.Reference, tickwire.RoomConfig{})
	owner, other := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
	id := hoarders.SpawnFor(owner.Peer(), hoarder{})
	pad.Set(owner.Client, roomtest.Controls{X: 1})
	m.Run(time.Second)
	growing := m.Room.Every(time.Second/60, func() {
		h := hoarders.Get(m.Room, id)
		h.Items = append(h.Items, uint32(len(h.Items))*2654435761, 7)
		h.Health = uint16(len(h.Items))
	})
	behind := 0.0
	for _, p := range []*roomtest.Player{owner, other} {
		p.Draw = func() {
			if h := hoarders.Get(p.Client, id); int(h.Health) != len(h.Items) {
				t.Fatalf("%d items, in a state that had %d", len(h.Items), h.Health)
			}
			drawn, _ := hoarders.Drawn(p.Client, id)
			behind = max(behind, float64(hoarders.Get(m.Room, id).X-drawn.X))
		}
	}
	before, corrections := other.Stats().BytesReceived, owner.Stats().Corrections
	m.Run(10 * time.Second)
	growing.Stop()
	roomtest.AtMost(t, "metres behind the server", behind, 0.35*roomtest.RunSpeed)
	roomtest.AtMost(t, "bytes a second", (other.Stats().BytesReceived-before)/10, 7000)
	roomtest.Equal(t, "corrections", owner.Stats().Corrections, corrections)
	late := m.Play(sim.ClientConfig{})
	for _, p := range []*roomtest.Player{owner, other, late} {
		drawn, _ := hoarders.Drawn(p.Client, id)
		roomtest.Equal(t, "the items are the server's", slices.Equal(drawn.Items, hoarders.Get(m.Room, id).Items), true)
		roomtest.AtLeast(t, "items", len(drawn.Items), 1190)
	}
}

func TestWideValuesArrive(t *testing.T) {
	type row struct {
		Name  string `wire:"max=32"`
		Score uint32
	}
	type board struct{ Rows [64]row }
	type field struct{ Heights [3000]float32 }
	game := tickwire.NewGame("wide")
	boards, fields := tickwire.Single[board](game, "board"), tickwire.Single[field](game, "field")
	m := roomtest.NewMatch(t, game, roomtest.Reference, tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	for round := range 3 {
		m.OnNextTick(func() {
			for i := range 64 {
				boards.Get(m.Room).Rows[i] = row{fmt.Sprint("a player with a long name ", i), uint32(i * round)}
			}
			for i := round; i < 3000; i += 1 + 500*round {
				fields.Get(m.Room).Heights[i] = float32(i + round)
			}
		})
		m.Run(time.Second)
		roomtest.Equal(t, "the board is drawn", boards.Render(p.Client) == *boards.Get(m.Room), true)
		roomtest.Equal(t, "the field is drawn", fields.Render(p.Client) == *fields.Get(m.Room), true)
	}
}

func TestTheLargestEntityArrivesAndALargerOneIsNamed(t *testing.T) {
	var log bytes.Buffer
	g := roomtest.NewWalkers()
	parcels := tickwire.Entity[roomtest.Parcel](g.Game, "parcel")
	m := g.Start(t, "rtt=60ms,loss=1%", tickwire.RoomConfig{Log: slog.New(slog.NewTextHandler(&log, nil))})
	p := m.Play(sim.ClientConfig{})
	data := roomtest.Noise(1, 1<<20-8)
	id := parcels.Spawn(m.Room, roomtest.Parcel{Data: data})
	m.Within(10*time.Second, "a mebibyte", func() bool { return parcels.Get(p.Client, id) != nil })
	roomtest.Equal(t, "it is whole", bytes.Equal(parcels.Get(p.Client, id).Data, data), true)
	roomtest.Equal(t, "errors", strings.Count(log.String(), "ERROR"), 0)

	*parcels.Get(m.Room, id) = roomtest.Parcel{X: 5, Data: roomtest.Noise(2, 1<<20+1)}
	m.Run(200 * time.Millisecond)
	roomtest.Equal(t, "errors that name it", strings.Count(log.String(), "type=parcel field=Data"), 1)
	roomtest.Equal(t, "its place", parcels.Get(p.Client, id).X, 5)
}

func TestBulkIsSentOnce(t *testing.T) {
	for _, c := range []struct {
		many, size int
		moving     bool
	}{{1, 5400, false}, {1, 5400, true}, {6, 900, false}, {27, 200, false}, {100, 54, false}} {
		for _, net := range []string{"rtt=120ms", "rtt=300ms"} {
			t.Run(fmt.Sprint(c, net), func(t *testing.T) {
				game := tickwire.NewGame("parcels")
				parcels := tickwire.Entity[roomtest.Parcel](game, "parcel")
				m := roomtest.NewMatch(t, game, net, tickwire.RoomConfig{})
				var ids []tickwire.ID
				for range c.many {
					ids = append(ids, parcels.Spawn(m.Room, roomtest.Parcel{}))
				}
				if c.moving {
					m.Room.OnTick(func(s *tickwire.Step) { parcels.Get(s, ids[0]).X += 0.25 })
				}
				p := m.Play(sim.ClientConfig{})
				m.Run(3 * time.Second)
				cost := func(change func(i int)) uint64 {
					before := p.Stats().BytesReceived
					for i := range c.many {
						change(i)
					}
					m.Run(2 * time.Second)
					return p.Stats().BytesReceived - before
				}
				idle := cost(func(int) {})
				changed := cost(func(i int) { parcels.Get(m.Room, ids[i]).Data = roomtest.Noise(byte(i), c.size) })
				spawned := cost(func(i int) {
					ids = append(ids, parcels.Spawn(m.Room, roomtest.Parcel{Data: roomtest.Noise(byte(100+i), c.size)}))
				})
				t.Logf("%d bytes for the change, and %d for the spawn", changed-idle, spawned-idle)
				roomtest.AtMost(t, "bytes for a change of 5,400", changed-idle, 8100)
				roomtest.AtMost(t, "bytes for a spawn of 5,400", spawned-idle, 8100)
				for _, id := range ids {
					roomtest.Equal(t, "it arrived", bytes.Equal(parcels.Get(p.Client, id).Data, parcels.Get(m.Room, id).Data), true)
				}
			})
		}
	}
}

func TestMovementNeverWaitsBehindBulk(t *testing.T) {
	for _, c := range []struct {
		net            string
		size           int
		longest, stale time.Duration
		// The runner's own bulk changes this often, and must not queue behind the other's.
		changeEvery uint64
	}{
		{"rtt=100ms", 500_000, 2 * time.Second, 0, 30},
		{"rtt=100ms,rate=1mbit", 200_000, 3 * time.Second, 120 * time.Millisecond, 30},
		// Snapshots alone nearly fill this one, and the transfer starts before that is known.
		{"rtt=100ms,rate=16kbit", 10_000, 12 * time.Second, 1100 * time.Millisecond, math.MaxUint64},
	} {
		t.Run(c.net, func(t *testing.T) {
			game := tickwire.NewGame("parcels")
			parcels := tickwire.Entity[roomtest.Parcel](game, "parcel")
			m := roomtest.NewMatch(t, game, c.net, tickwire.RoomConfig{})
			runner := parcels.Spawn(m.Room, roomtest.Parcel{Data: roomtest.Noise(1, 100)})
			m.Room.OnTick(func(s *tickwire.Step) {
				r := parcels.Get(s, runner)
				if r.X += 0.25; s.Tick%c.changeEvery == 0 {
					r.Data[0]++
				}
			})
			p := m.Play(sim.ClientConfig{})
			m.Run(10 * time.Second)
			var stale time.Duration
			p.Draw = func() {
				tick, _ := parcels.LatestTick(p.Client, runner)
				stale = max(stale, time.Duration(m.Room.Tick()-tick)*time.Second/60)
			}
			m.Run(20 * time.Second)
			usual := stale
			heavy := parcels.Spawn(m.Room, roomtest.Parcel{Data: roomtest.Noise(2, c.size)})
			took := m.Within(time.Minute, "the bulk", func() bool { return parcels.Get(p.Client, heavy) != nil })
			roomtest.Equal(t, "its size", len(parcels.Get(p.Client, heavy).Data), c.size)
			t.Logf("the bulk took %v, and the runner was up to %v old, from %v", took, stale, usual)
			roomtest.AtMost(t, "time for the bulk", took, c.longest)
			roomtest.AtMost(t, "growth in the runner's greatest age", stale-usual, c.stale)
		})
	}
}

func TestPredictedEntitiesStarveNothing(t *testing.T) {
	type body struct {
		X, Y, Z float32 `wire:"range=-512..<512,step=1/64,pos"`
		Phase   float64
		Spin    float64
	}
	g := roomtest.NewWalkers()
	crates := tickwire.Entity[body](g.Game, "crate", tickwire.Predicted())
	creatures := tickwire.Entity[body](g.Game, "creature")
	wander := func(_ *tickwire.Step, b *body) {
		b.Phase += 0.05
		b.Spin = math.Sin(3 * b.Phase)
		b.X, b.Y, b.Z = float32(90*math.Sin(b.Phase)), float32(70*math.Cos(1.3*b.Phase)), float32(9*b.Spin)
	}
	tickwire.Move(crates, wander)
	m := g.Start(t, "rtt=100ms", tickwire.RoomConfig{Budget: tickwire.BudgetLargeWorld})
	var herd []tickwire.ID
	for i := range 100 {
		herd = append(herd, creatures.Spawn(m.Room, body{Phase: float64(i)}))
	}
	for i := range 40 {
		crates.Spawn(m.Room, body{Phase: float64(i)})
	}
	m.Room.OnTick(func(s *tickwire.Step) {
		for _, c := range creatures.All(s) {
			wander(s, c)
		}
	})
	p := m.Play(sim.ClientConfig{})
	g.Pad.Set(p.Client, roomtest.Controls{X: 1})
	m.Run(time.Second)
	var oldest, oldestOwn uint64
	own, _ := g.Players.Of(p.Peer())
	p.Draw = func() {
		for _, id := range herd {
			tick, _ := creatures.LatestTick(p.Client, id)
			oldest = max(oldest, m.Room.Tick()-tick)
		}
		tick, _ := g.Players.LatestTick(p.Client, own)
		oldestOwn = max(oldestOwn, m.Room.Tick()-tick)
	}
	before := p.Stats()
	m.Run(10 * time.Second)
	t.Logf("a creature was up to %d ticks old", oldest)
	roomtest.AtMost(t, "ticks by which a creature is stale", oldest, 59)
	roomtest.AtMost(t, "ticks by which the player is", oldestOwn, 5)
	roomtest.AtMost(t, "bytes a second", (p.Stats().BytesReceived-before.BytesReceived)/10, tickwire.BudgetLargeWorld)
	roomtest.Equal(t, "corrections of crates that the budget delayed", p.Stats().Corrections, before.Corrections)
}

func TestACrowdedViewLeavesOutTheLeastImportantAndGoesOn(t *testing.T) {
	var log bytes.Buffer
	game := tickwire.NewGame("crowd")
	grass := tickwire.Entity[uint8](game, "grass")
	trees := tickwire.Entity[uint8](game, "tree", tickwire.Priority(2))
	score := tickwire.Single[uint32](game, "score")
	m := roomtest.NewMatch(t, game, "rtt=20ms", tickwire.RoomConfig{TickRate: 10, Log: slog.New(slog.NewTextHandler(&log, nil))})
	for range 139_000 {
		grass.Spawn(m.Room, 1)
	}
	for range 1000 {
		trees.Spawn(m.Room, 1)
	}
	p := m.Add(sim.ClientConfig{FrameRate: 10})
	p.AwaitPlaying()
	m.Within(20*time.Second, "the view to fill", func() bool {
		return p.Peer().Stats().Visible == 1<<17 && roomtest.Count(grass.Latest(p.Client)) == 1<<17-1001
	})
	m.Run(time.Second)
	before := p.Stats().BytesReceived
	*score.Get(m.Room) = 7
	m.Run(2 * time.Second)
	roomtest.Equal(t, "the score", score.Render(p.Client), 7)
	roomtest.Equal(t, "trees", roomtest.Count(trees.Latest(p.Client)), 1000)
	roomtest.AtMost(t, "bytes a second at rest", (p.Stats().BytesReceived-before)/2, 1000)
	roomtest.Equal(t, "warnings", strings.Count(log.String(), "too many entities in view"), 1)
}

func TestMessagesNeverStarveSnapshots(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{Budget: tickwire.BudgetTurnBased})
	p := m.Play(sim.ClientConfig{})
	heard, oldest := 0, uint64(0)
	g.Notes.Receive(p.Client, func(roomtest.Note) { heard++ })
	m.Room.Every(20*time.Millisecond, func() { roomtest.Must(t, g.Notes.Broadcast(m.Room, roomtest.Note{Data: roomtest.Noise(1, 20)})) })
	p.Draw = func() { oldest = max(oldest, m.Room.Tick()-p.SnapshotTick()) }
	m.Run(20 * time.Second)
	roomtest.AtMost(t, "ticks without a snapshot", oldest, 45)
	roomtest.AtLeast(t, "messages", heard, 150)
}
