package tickwire_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim"
)

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

type hoarder struct {
	X, Y   float32 `wire:"range=-2048..<2048,step=1/1024,pos"`
	Health uint16
	Items  []uint32 `wire:"max=5000"`
}

func TestAGrowingEntityKeepsMovingAndArrivesWhole(t *testing.T) {
	game := tickwire.NewGame("hoard")
	pad, hoarders := tickwire.Input[controls](game, "pad"), tickwire.Entity[hoarder](game, "hoarder")
	tickwire.Control(hoarders, pad, func(s *tickwire.Step, h *hoarder, in controls) { h.X += in.X * runSpeed * s.Dt })
	m := newMatch(t, game, reference, tickwire.RoomConfig{})
	owner, other := m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{})
	id := hoarders.SpawnFor(owner.peer(), hoarder{})
	pad.Set(owner.Client, controls{X: 1})
	m.Run(second)
	growing := m.room.Every(time.Second/60, func() {
		h := hoarders.Get(m.room, id)
		h.Items = append(h.Items, uint32(len(h.Items))*2654435761, 7)
		h.Health = uint16(len(h.Items))
	})
	behind := 0.0
	for _, p := range []*player{owner, other} {
		p.draw = func() {
			if h := hoarders.Get(p.Client, id); int(h.Health) != len(h.Items) {
				t.Fatalf("%d items, in a state that had %d", len(h.Items), h.Health)
			}
			drawn, _ := hoarders.Drawn(p.Client, id)
			behind = max(behind, float64(hoarders.Get(m.room, id).X-drawn.X))
		}
	}
	before, corrections := other.Stats().BytesReceived, owner.Stats().Corrections
	m.Run(10 * second)
	growing.Stop()
	atMost(t, "metres behind the server", behind, 0.35*runSpeed)
	atMost(t, "bytes a second", (other.Stats().BytesReceived-before)/10, 7000)
	equal(t, "corrections", owner.Stats().Corrections, corrections)
	late := m.play(sim.ClientConfig{})
	for _, p := range []*player{owner, other, late} {
		drawn, _ := hoarders.Drawn(p.Client, id)
		equal(t, "the items are the server's", slices.Equal(drawn.Items, hoarders.Get(m.room, id).Items), true)
		atLeast(t, "items", len(drawn.Items), 1190)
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
	m := newMatch(t, game, reference, tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	for round := range 3 {
		m.onNextTick(func() {
			for i := range 64 {
				boards.Get(m.room).Rows[i] = row{fmt.Sprint("a player with a long name ", i), uint32(i * round)}
			}
			for i := round; i < 3000; i += 1 + 500*round {
				fields.Get(m.room).Heights[i] = float32(i + round)
			}
		})
		m.Run(second)
		equal(t, "the board is drawn", boards.Render(p.Client) == *boards.Get(m.room), true)
		equal(t, "the field is drawn", fields.Render(p.Client) == *fields.Get(m.room), true)
	}
}

type parcel struct {
	X, Y float32 `wire:"range=-2048..<2048,step=1/64,pos"`
	Data []byte
}

func TestTheLargestEntityArrivesAndALargerOneIsNamed(t *testing.T) {
	var log bytes.Buffer
	g := newWalkers()
	parcels := tickwire.Entity[parcel](g.Game, "parcel")
	m := g.start(t, "rtt=60ms,loss=1%", tickwire.RoomConfig{Log: slog.New(slog.NewTextHandler(&log, nil))})
	p := m.play(sim.ClientConfig{})
	data := noise(1, 1<<20-8)
	id := parcels.Spawn(m.room, parcel{Data: data})
	m.within(10*second, "a mebibyte", func() bool { return parcels.Get(p.Client, id) != nil })
	equal(t, "it is whole", bytes.Equal(parcels.Get(p.Client, id).Data, data), true)
	equal(t, "errors", strings.Count(log.String(), "ERROR"), 0)

	*parcels.Get(m.room, id) = parcel{X: 5, Data: noise(2, 1<<20+1)}
	m.Run(200 * ms)
	equal(t, "errors that name it", strings.Count(log.String(), "type=parcel field=Data"), 1)
	equal(t, "its place", parcels.Get(p.Client, id).X, 5)
}

func TestBulkIsSentOnce(t *testing.T) {
	for _, c := range []struct {
		many, size int
		moving     bool
	}{{1, 5400, false}, {1, 5400, true}, {6, 900, false}, {27, 200, false}, {100, 54, false}} {
		for _, net := range []string{"rtt=120ms", "rtt=300ms"} {
			t.Run(fmt.Sprint(c, net), func(t *testing.T) {
				game := tickwire.NewGame("parcels")
				parcels := tickwire.Entity[parcel](game, "parcel")
				m := newMatch(t, game, net, tickwire.RoomConfig{})
				var ids []tickwire.ID
				for range c.many {
					ids = append(ids, parcels.Spawn(m.room, parcel{}))
				}
				if c.moving {
					m.room.OnTick(func(s *tickwire.Step) { parcels.Get(s, ids[0]).X += 0.25 })
				}
				p := m.play(sim.ClientConfig{})
				m.Run(3 * second)
				cost := func(change func(i int)) uint64 {
					before := p.Stats().BytesReceived
					for i := range c.many {
						change(i)
					}
					m.Run(2 * second)
					return p.Stats().BytesReceived - before
				}
				idle := cost(func(int) {})
				changed := cost(func(i int) { parcels.Get(m.room, ids[i]).Data = noise(byte(i), c.size) })
				spawned := cost(func(i int) { ids = append(ids, parcels.Spawn(m.room, parcel{Data: noise(byte(100+i), c.size)})) })
				t.Logf("%d bytes for the change, and %d for the spawn", changed-idle, spawned-idle)
				atMost(t, "bytes for a change of 5,400", changed-idle, 8100)
				atMost(t, "bytes for a spawn of 5,400", spawned-idle, 8100)
				for _, id := range ids {
					equal(t, "it arrived", bytes.Equal(parcels.Get(p.Client, id).Data, parcels.Get(m.room, id).Data), true)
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
		{"rtt=100ms", 500_000, 2 * second, 0, 30},
		{"rtt=100ms,rate=1mbit", 200_000, 3 * second, 120 * ms, 30},
		// Snapshots alone nearly fill this one, and the transfer starts before that is known.
		{"rtt=100ms,rate=16kbit", 10_000, 12 * second, 1100 * ms, math.MaxUint64},
	} {
		t.Run(c.net, func(t *testing.T) {
			game := tickwire.NewGame("parcels")
			parcels := tickwire.Entity[parcel](game, "parcel")
			m := newMatch(t, game, c.net, tickwire.RoomConfig{})
			runner := parcels.Spawn(m.room, parcel{Data: noise(1, 100)})
			m.room.OnTick(func(s *tickwire.Step) {
				r := parcels.Get(s, runner)
				if r.X += 0.25; s.Tick%c.changeEvery == 0 {
					r.Data[0]++
				}
			})
			p := m.play(sim.ClientConfig{})
			m.Run(10 * second)
			var stale time.Duration
			p.draw = func() {
				tick, _ := parcels.LatestTick(p.Client, runner)
				stale = max(stale, time.Duration(m.room.Tick()-tick)*second/60)
			}
			m.Run(20 * second)
			usual := stale
			heavy := parcels.Spawn(m.room, parcel{Data: noise(2, c.size)})
			took := m.within(time.Minute, "the bulk", func() bool { return parcels.Get(p.Client, heavy) != nil })
			equal(t, "its size", len(parcels.Get(p.Client, heavy).Data), c.size)
			t.Logf("the bulk took %v, and the runner was up to %v old, from %v", took, stale, usual)
			atMost(t, "time for the bulk", took, c.longest)
			atMost(t, "growth in the runner's greatest age", stale-usual, c.stale)
		})
	}
}

func TestPredictedEntitiesStarveNothing(t *testing.T) {
	type body struct {
		X, Y, Z float32 `wire:"range=-512..<512,step=1/64,pos"`
		Phase   float64
		Spin    float64
	}
	g := newWalkers()
	crates := tickwire.Entity[body](g.Game, "crate", tickwire.Predicted())
	creatures := tickwire.Entity[body](g.Game, "creature")
	wander := func(_ *tickwire.Step, b *body) {
		b.Phase += 0.05
		b.Spin = math.Sin(3 * b.Phase)
		b.X, b.Y, b.Z = float32(90*math.Sin(b.Phase)), float32(70*math.Cos(1.3*b.Phase)), float32(9*b.Spin)
	}
	tickwire.Move(crates, wander)
	m := g.start(t, "rtt=100ms", tickwire.RoomConfig{Budget: tickwire.BudgetLargeWorld})
	var herd []tickwire.ID
	for i := range 100 {
		herd = append(herd, creatures.Spawn(m.room, body{Phase: float64(i)}))
	}
	for i := range 40 {
		crates.Spawn(m.room, body{Phase: float64(i)})
	}
	m.room.OnTick(func(s *tickwire.Step) {
		for _, c := range creatures.All(s) {
			wander(s, c)
		}
	})
	p := m.play(sim.ClientConfig{})
	g.pad.Set(p.Client, controls{X: 1})
	m.Run(second)
	var oldest, oldestOwn uint64
	own, _ := g.players.Of(p.peer())
	p.draw = func() {
		for _, id := range herd {
			tick, _ := creatures.LatestTick(p.Client, id)
			oldest = max(oldest, m.room.Tick()-tick)
		}
		tick, _ := g.players.LatestTick(p.Client, own)
		oldestOwn = max(oldestOwn, m.room.Tick()-tick)
	}
	before := p.Stats()
	m.Run(10 * second)
	t.Logf("a creature was up to %d ticks old", oldest)
	atMost(t, "ticks by which a creature is stale", oldest, 59)
	atMost(t, "ticks by which the player is", oldestOwn, 5)
	atMost(t, "bytes a second", (p.Stats().BytesReceived-before.BytesReceived)/10, tickwire.BudgetLargeWorld)
	equal(t, "corrections of crates that the budget delayed", p.Stats().Corrections, before.Corrections)
}

func TestACrowdedViewLeavesOutTheLeastImportantAndGoesOn(t *testing.T) {
	var log bytes.Buffer
	game := tickwire.NewGame("crowd")
	grass := tickwire.Entity[uint8](game, "grass")
	trees := tickwire.Entity[uint8](game, "tree", tickwire.Priority(2))
	score := tickwire.Single[uint32](game, "score")
	m := newMatch(t, game, "rtt=20ms", tickwire.RoomConfig{TickRate: 10, Log: slog.New(slog.NewTextHandler(&log, nil))})
	for range 139_000 {
		grass.Spawn(m.room, 1)
	}
	for range 1000 {
		trees.Spawn(m.room, 1)
	}
	p := m.join(sim.ClientConfig{FrameRate: 10})
	p.awaitPlaying()
	m.within(20*second, "the view to fill", func() bool { return p.peer().Stats().Visible == 1<<17 && count(grass.Latest(p.Client)) == 1<<17-1001 })
	m.Run(second)
	before := p.Stats().BytesReceived
	*score.Get(m.room) = 7
	m.Run(2 * second)
	equal(t, "the score", score.Render(p.Client), 7)
	equal(t, "trees", count(trees.Latest(p.Client)), 1000)
	atMost(t, "bytes a second at rest", (p.Stats().BytesReceived-before)/2, 1000)
	equal(t, "warnings", strings.Count(log.String(), "too many entities in view"), 1)
}

func TestMessagesNeverStarveSnapshots(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{Budget: tickwire.BudgetTurnBased})
	p := m.play(sim.ClientConfig{})
	heard, oldest := 0, uint64(0)
	g.notes.Receive(p.Client, func(note) { heard++ })
	m.room.Every(20*ms, func() { must(t, g.notes.Broadcast(m.room, note{Data: noise(1, 20)})) })
	p.draw = func() { oldest = max(oldest, m.room.Tick()-p.SnapshotTick()) }
	m.Run(20 * second)
	atMost(t, "ticks without a snapshot", oldest, 45)
	atLeast(t, "messages", heard, 150)
}
