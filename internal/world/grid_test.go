package world_test

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/report"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

const ms = time.Millisecond

type tile struct {
	Kind uint8  `wire:"range=0..7"`
	Loot uint32 // see newMine
}

// rock is never air, and compresses badly.
func rock(seed uint64, x, y int) tile {
	h := (seed + uint64(x)*0x9e3779b97f4a7c15 + uint64(y)*0xc2b2ae3d27d4eb4f) * 0xbf58476d1ce4e5b9
	return tile{Kind: 1 + uint8((h^h>>29)*0x94d049bb133111eb>>40%7), Loot: 9}
}

// mine is a game whose players dig the tile that they stand on, and gain ammunition by it.
type mine struct {
	roomtest.Walkers
	tiles *tickwire.GridType[tile]
	// guarded makes the server refuse digs.
	guarded   bool
	hidesLoot bool
}

// newMine makes a tile's Loot a server field, unless clients are to run the generator.
func newMine(side int, generate func(uint64, int, int) tile) *mine {
	if generate != nil {
		return newMineWith(side, generate, "range=0..9")
	}
	return newMineWith(side, nil, "server")
}

func newMineWith(side int, generate func(uint64, int, int) tile, loot string) *mine {
	g := &mine{Walkers: roomtest.NewWalkers(), hidesLoot: loot == "server"}
	g.tiles = tickwire.Grid[tile](g.Game, "tiles", side, side, tickwire.Tag("Loot", loot))
	if generate != nil {
		g.tiles.Generate(generate)
	}
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, p *roomtest.Walker, in roomtest.Controls) {
		x, y := int(p.X), int(p.Y)
		if in.Fire && g.tiles.Get(s, x, y).Kind != 0 && (!g.guarded || s.Room() == nil) {
			g.tiles.Set(s, x, y, tile{})
			p.Ammo++
		}
	})
	return g
}

func (g *mine) start(t *testing.T, net string, config tickwire.RoomConfig) *roomtest.Match {
	m := roomtest.NewMatch(t, g.Game, net, config)
	m.Room.OnJoin(func(p *tickwire.Peer) {
		if p.Seat(0) != nil {
			g.Players.SpawnFor(p, roomtest.Walker{X: 500, Y: 500})
		}
	})
	return m
}

func (g *mine) fill(m *roomtest.Match, from, to int, seed uint64) {
	for y := from; y < to; y++ {
		for x := from; x < to; x++ {
			g.tiles.Set(m.Room, x, y, rock(seed, x, y))
		}
	}
}

func (g *mine) teleport(p *roomtest.Player, x, y float32) {
	id, w := g.Players.Of(p.Peer())
	w.X, w.Y = x, y
	p.M.Room.Teleport(id)
}

// wrong counts the tiles near a place that a client lacks, or draws otherwise than the room has them.
func (g *mine) wrong(p *roomtest.Player, drawn *tickwire.GridType[tile], cx, cy, radius int) (n int) {
	for y := cy - radius; y <= cy+radius; y++ {
		for x := cx - radius; x <= cx+radius; x++ {
			want := g.tiles.Get(p.M.Room, x, y)
			if g.hidesLoot {
				want.Loot = 0
			}
			if (x-cx)*(x-cx)+(y-cy)*(y-cy) <= radius*radius && (!drawn.Has(p.Client, x, y) || drawn.Render(p.Client, x, y) != want) {
				n++
			}
		}
	}
	return n
}

func TestAJoinerStartsWithTheGroundAroundIt(t *testing.T) {
	for name, c := range map[string]struct {
		generate func(uint64, int, int) tile
		radius   float64
		most     uint64
	}{"generated": {rock, 60, 2500}, "stored": {nil, 60, 16_000}, "stored, with no limit to the view": {nil, 0, 40_000}} {
		t.Run(name, func(t *testing.T) {
			g := newMine(1024, c.generate)
			m := g.start(t, roomtest.Reference, tickwire.RoomConfig{ViewRadius: c.radius})
			if c.generate == nil {
				g.fill(m, 300, 700, 1)
			}
			g.tiles.Set(m.Room, 510, 490, tile{Loot: 5})
			p := m.Add(sim.ClientConfig{})
			p.AwaitPlaying()
			roomtest.Equal(t, "wrong tiles", g.wrong(p, g.tiles, 500, 500, 60), 0)
			roomtest.AtMost(t, "bytes", p.Net.Traffic().Down.Bytes, c.most)
			t.Log(p.Net.Traffic().Down.Bytes, "bytes in", m.Now())
			roomtest.Equal(t, "has the far corner at once", g.tiles.Has(p.Client, 1023, 1023), false)
			m.Run(8 * time.Second)
			roomtest.Equal(t, "has the far corner later", g.tiles.Has(p.Client, 1023, 1023), c.radius == 0)
		})
	}
}

func TestDigsShowAtOnceAndAreNeverCorrected(t *testing.T) {
	for _, net := range []string{"rtt=100ms", "rtt=150ms,jitter=20ms,loss=15%"} {
		g := newMine(1024, rock)
		m := g.start(t, net, tickwire.RoomConfig{ViewRadius: 60, SnapshotRate: 30})
		p := m.Play(sim.ClientConfig{})
		m.Run(3 * time.Second)
		changes, corrections := map[[2]int]int{}, 0
		g.tiles.OnChange(p.Client, func(r tickwire.Region) {
			if r.Width == 1 {
				changes[[2]int{r.X, r.Y}]++
			}
		})
		p.OnCorrection(func(c tickwire.Correction) {
			if !c.InputMissed {
				corrections++
			}
		})
		const digs = 100
		for i := range digs {
			g.Pad.Set(p.Client, roomtest.Controls{X: 1})
			m.Run(250 * ms)
			g.Pad.Set(p.Client, roomtest.Controls{})
			m.Run(50 * ms)
			g.Pad.Set(p.Client, roomtest.Controls{Fire: true})
			m.Run(17 * ms)
			roomtest.Equal(t, "digs shown a frame after the press", len(changes), i+1)
		}
		m.Run(2 * time.Second)
		for at, n := range changes {
			if n != 1 || g.tiles.Get(m.Room, at[0], at[1]).Kind != 0 {
				t.Errorf("%s: tile %v changed %d times on the screen, and is %v", net, at, n, g.tiles.Get(m.Room, at[0], at[1]))
			}
		}
		roomtest.Equal(t, "corrections", corrections, 0)
	}
}

func TestARefusedDigIsUndone(t *testing.T) {
	g := newMine(1024, rock)
	g.guarded = true
	m := g.start(t, "rtt=100ms", tickwire.RoomConfig{ViewRadius: 60})
	p := m.Play(sim.ClientConfig{})
	var shown []uint8
	g.tiles.OnChange(p.Client, func(r tickwire.Region) { shown = append(shown, g.tiles.Render(p.Client, r.X, r.Y).Kind) })
	g.Pad.Set(p.Client, roomtest.Controls{Fire: true})
	m.Run(250 * ms)
	if want := []uint8{0, g.tiles.Get(m.Room, 500, 500).Kind}; !bytes.Equal(shown, want) {
		t.Errorf("the tile was shown as %v, want %v", shown, want)
	}
	roomtest.Equal(t, "an edit outside a rule", g.tiles.Set(p.Client, 500, 500, tile{}), false)
}

func TestAnEditIsDrawnWithTheEntitiesOfItsTick(t *testing.T) {
	g := newMine(1024, rock)
	m := g.start(t, "rtt=100ms", tickwire.RoomConfig{ViewRadius: 60, SnapshotRate: 60, InterpolationDelay: 200 * ms})
	digger, watcher := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
	id, early := roomtest.Mine(g.Walkers, digger), 0
	watcher.Draw = func() {
		for other, w := range g.Players.Render(watcher.Client) {
			if dug := g.tiles.Render(watcher.Client, 500, 500).Kind == 0; other == id && dug != (w.Shots == 1) {
				t.Fatalf("at %v the tile is dug: %v, and the digger has swung %d times", watcher.DrawnTick(), dug, w.Shots)
			}
		}
		if g.tiles.Get(watcher.Client, 500, 500) != g.tiles.Render(watcher.Client, 500, 500) {
			early++
		}
	}
	g.Pad.Set(digger.Client, roomtest.Controls{Fire: true})
	m.Run(time.Second)
	roomtest.AtLeast(t, "frames on which only prediction knew", early, 8)
	roomtest.Equal(t, "wrong tiles", g.wrong(watcher, g.tiles, 500, 500, 5), 0)
}

func TestAViewFollowsATeleportAndLetsGoOfFarChunks(t *testing.T) {
	g := newMine(2000, rock)
	m := g.start(t, roomtest.Reference, tickwire.RoomConfig{ViewRadius: 60})
	p := m.Add(sim.ClientConfig{})
	held := map[tickwire.Region]bool{}
	g.tiles.OnChange(p.Client, func(r tickwire.Region) {
		if held[r] = true; !g.tiles.Has(p.Client, r.X, r.Y) {
			delete(held, r)
		}
	})
	p.AwaitPlaying()
	g.fill(m, 1950, 2000, 3)
	g.teleport(p, 1990, 1990)
	m.Within(600*ms, "the new ground", func() bool { return g.tiles.Has(p.Client, 1990, 1990) })
	roomtest.Equal(t, "has the old ground at first", g.tiles.Has(p.Client, 500, 500), true)
	m.Run(3 * time.Second)
	roomtest.Equal(t, "has the old ground later", g.tiles.Has(p.Client, 500, 500), false)
	roomtest.Equal(t, "wrong tiles", g.wrong(p, g.tiles, 1974, 1974, 25), 0)
	roomtest.AtMost(t, "chunks", len(held), 9)
	roomtest.Equal(t, "the last chunk was announced, cut to the grid", held[tickwire.Region{X: 1984, Y: 1984, Width: 16, Height: 16, Depth: 1}], true)
	g.tiles.Set(m.Room, 500, 500, tile{})
	g.teleport(p, 500, 500)
	m.Run(time.Second)
	roomtest.Equal(t, "wrong tiles on coming back", g.wrong(p, g.tiles, 500, 500, 60), 0)
}

func TestEditsReachAClientThroughEveryInterruption(t *testing.T) {
	for name, interrupt := range map[string]func(*roomtest.Player) *roomtest.Player{
		"sleep":  func(p *roomtest.Player) *roomtest.Player { p.Net.Suspend(8 * time.Second); return p },
		"hidden": func(p *roomtest.Player) *roomtest.Player { p.Net.Hide(8 * time.Second); return p },
		"pause":  func(p *roomtest.Player) *roomtest.Player { p.M.Room.SetTimeScale(0); return p },
		"budget": func(p *roomtest.Player) *roomtest.Player { p.Peer().SetBudget(2000); return p },
		"reload": func(p *roomtest.Player) *roomtest.Player {
			return p.M.Add(sim.ClientConfig{Player: p.Net.Player(), Resume: p.Net.Kill()})
		},
		"spectator": func(p *roomtest.Player) *roomtest.Player {
			p = p.M.Play(sim.ClientConfig{Roles: token.Spectator})
			p.Peer().SetView(60, [3]float64{500, 500})
			return p
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newMine(1024, rock)
			m := g.start(t, roomtest.Reference, tickwire.RoomConfig{ViewRadius: 60, TickRate: 20})
			p, rng := interrupt(m.Play(sim.ClientConfig{})), rand.New(rand.NewPCG(1, 2))
			for i := range 100 {
				for range 100 {
					g.tiles.Set(m.Room, 440+rng.IntN(120), 440+rng.IntN(120), tile{Kind: uint8(rng.IntN(8))})
				}
				if i == 50 {
					g.fill(m, 480, 520, 7)
				}
				m.Run(50 * ms)
			}
			m.Run(15 * time.Second)
			roomtest.Equal(t, "status", p.Status(), tickwire.Playing)
			roomtest.Equal(t, "wrong tiles", g.wrong(p, g.tiles, 500, 500, 60), 0)
		})
	}
}

func TestTheLastTicksEditsAreDrawn(t *testing.T) {
	g := newMine(1024, rock)
	m := g.start(t, roomtest.Reference, tickwire.RoomConfig{ViewRadius: 60})
	p := m.Play(sim.ClientConfig{})
	m.OnNextTick(func() {
		g.tiles.Set(m.Room, 501, 501, tile{})
		m.Room.Close("")
	})
	m.Within(5*time.Second, "the end", func() bool { return p.Err() != nil })
	roomtest.Equal(t, "the tile", g.tiles.Render(p.Client, 501, 501), tile{})
}

func TestAPlayerWhoIsKickedBeforeItHasGroundDrawsTheLastTick(t *testing.T) {
	g := newMine(1024, nil)
	m := g.start(t, "rtt=100ms", tickwire.RoomConfig{ViewRadius: 60, Budget: 2000})
	g.fill(m, 400, 600, 1)
	p, drawn := m.Add(sim.ClientConfig{}), false
	p.Draw = func() {
		drawn = drawn || roomtest.Count(g.Players.Render(p.Client)) > 0
		roomtest.Equal(t, "playing", p.Status() == tickwire.Playing, false)
	}
	m.Run(time.Second)
	roomtest.Equal(t, "drawn before the kick", drawn, false)
	p.Peer().Kick("")
	m.Within(5*time.Second, "the end", func() bool { return p.Err() != nil })
	roomtest.Equal(t, "drawn", drawn, true)
}

func TestADownloadHoldsUpNeitherMovementNorCommands(t *testing.T) {
	worst := func(side int) (command time.Duration, age uint64) {
		g := newMine(1024, nil)
		m := g.start(t, "rtt=100ms,rate=256kbit", tickwire.RoomConfig{})
		g.fill(m, 500-side/2, 500+side/2, 1)
		p := m.Play(sim.ClientConfig{})
		p.Draw = func() { age = max(age, m.Room.Tick()-p.SnapshotTick()) }
		arrived := false
		g.Notes.Receive(p.Client, func(roomtest.Note) { arrived = true })
		for range 20 {
			arrived = false
			roomtest.Must(t, g.Notes.SendTo(p.Peer(), roomtest.Note{}))
			command = max(command, m.Within(time.Second, "a command", func() bool { return arrived }))
			m.Run(100 * ms)
		}
		roomtest.Equal(t, "the download is over", g.tiles.Has(p.Client, 0, 0), side == 0)
		t.Log(p.Net.Traffic().Down.Bytes, "bytes in", m.Now())
		return command, age
	}
	idleCommand, idleAge := worst(0)
	command, age := worst(800)
	t.Log(idleCommand, idleAge, command, age)
	roomtest.AtMost(t, "a command's delay", command, idleCommand+100*ms)
	roomtest.AtMost(t, "the newest snapshot's age in ticks", age, idleAge+6)
}

func TestAClientWithAnotherGeneratorDownloadsTheTiles(t *testing.T) {
	nearlyRock := func(seed uint64, x, y int) tile {
		if x == 540 && y == 500 {
			return tile{}
		}
		return rock(seed, x, y)
	}
	for _, generate := range []func(uint64, int, int) tile{nil, nearlyRock} {
		g, other := newMine(1024, rock), newMineWith(1024, generate, "range=0..9")
		m := g.start(t, roomtest.Reference, tickwire.RoomConfig{ViewRadius: 60})
		p := m.AddWith(other.Game, tickwire.ClientConfig{}, sim.ClientConfig{})
		p.AwaitPlaying()
		roomtest.Equal(t, "wrong tiles", g.wrong(p, other.tiles, 500, 500, 60), 0)
		roomtest.Equal(t, "violations", m.Room.Stats().Violations, 0)
	}
	m := newMine(1024, rock).start(t, "", tickwire.RoomConfig{})
	m.AddWith(newMine(1000, rock).Game, tickwire.ClientConfig{}, sim.ClientConfig{}).ExpectRefusal(tickwire.ErrVersionMismatch, "tiles")
}

func TestServerFieldsChangeNoByteThatIsSent(t *testing.T) {
	sent := func(loot uint32) (payloads []byte) {
		g := newMineWith(1024, rock, "server")
		m := g.start(t, "rtt=50ms", tickwire.RoomConfig{ViewRadius: 60, Seed: 1})
		hide := func(x int) { g.tiles.Set(m.Room, x, 500, tile{g.tiles.Get(m.Room, x, 500).Kind, loot}) }
		hide(501)
		m.Play(sim.ClientConfig{Tap: func(_ netsim.Direction, b []byte) { payloads = append(payloads, b...) }})
		hide(540)
		g.tiles.Set(m.Room, 502, 500, tile{0, loot})
		m.Run(time.Second)
		roomtest.Equal(t, "the server's field", g.tiles.Get(m.Room, 540, 500).Loot, loot)
		return payloads
	}
	if !bytes.Equal(sent(9), sent(1234)) {
		t.Error("the packets differ")
	}
}

func TestAnIdleGridCostsNothingAndDiggingAllocatesNothing(t *testing.T) {
	idleBytes := func(m *roomtest.Match) uint64 {
		p := m.Play(sim.ClientConfig{})
		m.Run(3 * time.Second)
		p.Net.ResetTraffic()
		m.Run(5 * time.Second)
		return p.Net.Traffic().Down.Bytes
	}
	g, config := newMine(8192, rock), tickwire.RoomConfig{ViewRadius: 60}
	m := g.start(t, "rtt=50ms", config)
	roomtest.Equal(t, "bytes", idleBytes(m), idleBytes(roomtest.NewWalkers().Start(t, "rtt=50ms", config)))

	p := m.Play(sim.ClientConfig{})
	dig := func() {
		g.tiles.Set(m.Room, 500, 500, tile{Kind: 1})
		m.Run(200 * ms)
		g.Pad.Set(p.Client, roomtest.Controls{Fire: true})
		m.Run(200 * ms)
	}
	for range 10 {
		dig()
	}
	roomtest.Equal(t, "allocations", testing.AllocsPerRun(10, dig), 0)
}

func TestALargeWorldTakesMemoryForWhatWasTouched(t *testing.T) {
	g := newMine(8192, rock)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	room := roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{})
	for i := range 8192 {
		g.tiles.Get(room, i, 8191-i)
	}
	for i := range 100 {
		g.tiles.Set(room, 80*i, 80*i, tile{})
	}
	runtime.ReadMemStats(&after)
	t.Log(after.TotalAlloc - before.TotalAlloc)
	roomtest.AtMost(t, "bytes, for 100 chunks of 8 KiB", after.TotalAlloc-before.TotalAlloc, 1<<20)
}

func TestARecordingOfEditsVerifies(t *testing.T) {
	var file bytes.Buffer
	g := newMine(1024, rock)
	m := g.start(t, roomtest.Reference, tickwire.RoomConfig{ViewRadius: 60, Record: &file})
	p := m.Play(sim.ClientConfig{})
	for range 5 {
		g.Pad.Set(p.Client, roomtest.Controls{X: 1, Fire: true})
		m.Run(300 * ms)
	}
	m.Room.Close("")
	m.Run(3 * time.Second)
	verify := func(g *mine) error {
		recording, err := replay.NewReader(bytes.NewReader(file.Bytes()))
		roomtest.Must(t, err)
		playback, err := tickwire.NewPlayback(recording)
		roomtest.Must(t, err)
		room := roomtest.NewRoom(t, g.Game, playback.Config())
		room.OnJoin(func(p *tickwire.Peer) { g.Players.SpawnFor(p, roomtest.Walker{X: 500, Y: 500}) })
		return playback.Verify(room)
	}
	roomtest.Must(t, verify(g))
	// Only the tiles that were dug out differ.
	if verify(newMine(1024, func(uint64, int, int) tile { return tile{Kind: 1} })) == nil {
		t.Error("a playback with other tiles verified")
	}
}

func TestAVoxelWorldIsSentAroundThePlayersPlace(t *testing.T) {
	type flier struct {
		At [3]float32 `wire:"pos"`
	}
	game := tickwire.NewGame("voxels")
	fliers := tickwire.Entity[flier](game, "flier")
	voxels := tickwire.Grid3[uint8](game, "voxels", 4096, 250, 4096, tickwire.TileSize(0.5), tickwire.Origin(-1024, 0, -1024), tickwire.Reach(16))
	voxels.Generate(func(_ uint64, x, y, z int) uint8 { return uint8(x + 3*y + 7*z) })
	heights := tickwire.Grid[int16](game, "heights", 1024, 1024, tickwire.AlongXZ())
	paths := tickwire.Grid[bool](game, "paths", 1024, 1024, tickwire.ServerOnly())
	m := roomtest.NewMatch(t, game, roomtest.Reference, tickwire.RoomConfig{ViewRadius: 30})
	m.Room.OnJoin(func(p *tickwire.Peer) { fliers.SpawnFor(p, flier{[3]float32{100, 120, 700}}) })
	voxels.Set(m.Room, 2250, 249, 3450, 1)
	heights.Set(m.Room, 100, 700, -5)
	paths.Set(m.Room, 100, 120, true)
	p := m.Play(sim.ClientConfig{})
	voxels.Set(m.Room, 2249, 241, 3447, 2)
	m.Run(time.Second)
	for _, at := range [][3]int{{2250, 249, 3450}, {2249, 241, 3447}, {2248, 209, 3448}, {2279, 240, 3448}} {
		roomtest.Equal(t, "has a voxel", voxels.Has(p.Client, at[0], at[1], at[2]), true)
		roomtest.Equal(t, "a voxel", voxels.Render(p.Client, at[0], at[1], at[2]), voxels.Get(m.Room, at[0], at[1], at[2]))
	}
	roomtest.Equal(t, "has a voxel out of reach", voxels.Has(p.Client, 2248, 170, 3448), false)
	roomtest.Equal(t, "set outside the grid", voxels.Set(m.Room, 0, 250, 0, 1), false)
	roomtest.Equal(t, "a height", heights.Render(p.Client, 100, 700), -5)
	roomtest.Equal(t, "has a height along Y", heights.Has(p.Client, 100, 120), false)
	roomtest.Equal(t, "has a tile that is the server's only", paths.Has(p.Client, 100, 120), false)
}

func TestTheDebuggerShowsTilesAndTheirBytes(t *testing.T) {
	g := newMine(1024, nil)
	m := g.start(t, "rtt=50ms", tickwire.RoomConfig{ViewRadius: 60})
	p := m.Play(sim.ClientConfig{})
	tool := m.Attach(report.Query{EntityType: "tiles", Peer: p.ID(), Bytes: true})
	m.Run(time.Second)
	g.tiles.Set(m.Room, 501, 502, tile{1, 77})
	g.tiles.Set(m.Room, 900, 900, tile{Kind: 1})
	m.Run(time.Second)
	last, sent := tool.Reports[len(tool.Reports)-1], 0.0
	roomtest.Equal(t, "edited tiles", last.Census["tiles"], 2)
	roomtest.Mentions(t, last.Entities[0].Values, "[501 502] 1 77")
	roomtest.Equal(t, "which are sent", [2]bool{last.Entities[0].InView, last.Entities[1].InView}, [2]bool{true, false})
	for _, r := range tool.Reports {
		for _, b := range r.Bytes {
			if b.Group == "terrain" && b.Name == "tiles" {
				sent += b.Bytes
			}
		}
	}
	t.Log(sent)
	roomtest.AtLeast(t, "an edit's bytes", sent, 4)
	roomtest.AtMost(t, "an edit's bytes", sent, 8)
}

func TestABadGridIsRefusedWithItsCause(t *testing.T) {
	type owned struct {
		N uint8 `wire:"owner"`
	}
	for want, declare := range map[string]func(*tickwire.Game){
		"a side of 0": func(g *tickwire.Game) {
			tickwire.Grid[bool](g, "t", 0, 5).Generate(func(uint64, int, int) bool { return true })
		},
		"a side of 2000000": func(g *tickwire.Game) { tickwire.Grid[bool](g, "t", 5, 2e6) },
		"make it smaller":   func(g *tickwire.Game) { tickwire.Grid3[bool](g, "t", 1e6, 1e6, 1e6) },
		"only numbers":      func(g *tickwire.Game) { tickwire.Grid[string](g, "t", 5, 5) },
		"takes 33 bytes":    func(g *tickwire.Game) { tickwire.Grid[[33]byte](g, "t", 5, 5) },
		"tagged owner":      func(g *tickwire.Game) { tickwire.Grid[owned](g, "t", 5, 5) },
		"over 128":          func(g *tickwire.Game) { tickwire.Grid3[bool](g, "t", 5, 5, 5, tickwire.Reach(129)) },
		"for a 2D grid":     func(g *tickwire.Game) { tickwire.Grid3[bool](g, "t", 5, 5, 5, tickwire.AlongXZ()) },
		"above 0":           func(g *tickwire.Game) { tickwire.Grid[bool](g, "t", 5, 5, tickwire.TileSize(0)) },
		"generator is nil":  func(g *tickwire.Game) { tickwire.Grid[bool](g, "t", 5, 5).Generate(nil) },
	} {
		game := tickwire.NewGame("bad")
		declare(game)
		_, err := tickwire.NewRoom(game, tickwire.RoomConfig{})
		roomtest.Mentions(t, err, `grid "t"`, want)
	}
}

func TestNoClientCanWorkOutAGeneratedServerField(t *testing.T) {
	treasure := func(seed uint64, x, y int) tile {
		made := rock(seed, x, y)
		made.Loot = uint32(seed>>8) + uint32(made.Kind)
		return made
	}
	g := newMineWith(1024, treasure, "server")
	m := g.start(t, "rtt=60ms", tickwire.RoomConfig{ViewRadius: 40})
	p := m.Play(sim.ClientConfig{})
	got := g.tiles.Get(m.Room, 500, 500)
	if got.Loot == 0 || got.Loot == treasure(p.WorldSeed(), 500, 500).Loot {
		t.Errorf("the loot is %d, and the client works out %d", got.Loot, treasure(p.WorldSeed(), 500, 500).Loot)
	}
	other := g.tiles.Get(m.Room, 9, 9)
	roomtest.Equal(t, "the seed behind both parts of two tiles", other.Loot-uint32(other.Kind), got.Loot-uint32(got.Kind))
	roomtest.Equal(t, "wrong tiles", g.wrong(p, g.tiles, 500, 500, 40), 0)
	roomtest.Equal(t, "a tile that has not arrived", g.tiles.Render(p.Client, 9, 9), tile{})
}

// Each chunk takes over half a second of this budget, and the edits a tenth of it.
func TestEditsKeepUpBehindChunksOnASmallBudget(t *testing.T) {
	g := newMine(1024, nil)
	m := g.start(t, "rtt=60ms", tickwire.RoomConfig{ViewRadius: 20, TickRate: 10, Budget: tickwire.BudgetTurnBased})
	for y := 448; y < 544; y++ {
		for x := 448; x < 544; x++ {
			g.tiles.Set(m.Room, x, y, tile{Kind: roomtest.Noise(byte(x*7+y*y), 1)[0] % 8})
		}
	}
	rng := rand.New(rand.NewPCG(1, 1))
	stop := m.Every(200*ms, func() {
		x, y := 490+rng.IntN(30), 490+rng.IntN(30)
		g.tiles.Set(m.Room, x, y, tile{Kind: (g.tiles.Get(m.Room, x, y).Kind + 1) % 8})
	})
	p := m.Add(sim.ClientConfig{})
	m.Within(20*time.Second, "the ground", func() bool { return p.Status() == tickwire.Playing && g.wrong(p, g.tiles, 500, 500, 19) == 0 })
	worst := 0
	for range 100 {
		m.Run(100 * ms)
		worst = max(worst, g.wrong(p, g.tiles, 500, 500, 19))
	}
	roomtest.AtMost(t, "tiles that are behind at once", worst, 3)
	stop()
	m.Run(time.Second)
	roomtest.Equal(t, "wrong tiles", g.wrong(p, g.tiles, 500, 500, 19), 0)
}

func TestAJoinerOnASmallBudgetStartsWithTheNearestGround(t *testing.T) {
	g := newMine(1024, nil)
	m := g.start(t, "rtt=60ms", tickwire.RoomConfig{TickRate: 10, Budget: tickwire.BudgetTurnBased})
	g.fill(m, 400, 600, 1)
	p := m.Add(sim.ClientConfig{})
	m.Within(8*time.Second, "the ground", func() bool { return p.Status() == tickwire.Playing })
	roomtest.Equal(t, "wrong tiles at the start", g.wrong(p, g.tiles, 500, 500, 16), 0)
	m.Within(40*time.Second, "the rest", func() bool { return g.wrong(p, g.tiles, 500, 500, 64) == 0 })
}
