package client_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/inspect"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/sim"
)

type (
	farmPad struct {
		Walk int8
		Dig  bool `wire:"pulse"`
		N    uint16
	}
	farmer struct {
		X float32 `wire:"range=0..256,step=1/64,pos"`
		Y float32 `wire:"range=0..256,step=1/64,pos"`
		// Dug has the N of each press.
		Dug []uint16
	}
	farmHat struct {
		On   tickwire.ID `wire:"parent"`
		X, Y float32     `wire:"range=-256..256,step=1/64,pos"`
	}
	farmCart struct {
		X, Y float32 `wire:"range=-256..256,step=1/64,pos"`
		Load int32
	}
	// laterCart is a farmCart in a later build, which can ride.
	laterCart struct {
		Paint uint8
		Load  int32
		X, Y  float32     `wire:"range=-256..256,step=1/64,pos"`
		On    tickwire.ID `wire:"parent"`
	}
	paintedCart struct {
		Paint uint8
		Load  int32
		X, Y  float32 `wire:"range=-256..256,step=1/64,pos"`
	}
)

// farmGame has one of each thing that a client draws. C is its cart.
type farmGame[C any] struct {
	*tickwire.Game
	pad     *tickwire.InputType[farmPad]
	farmers *tickwire.EntityType[farmer]
	hats    *tickwire.EntityType[farmHat]
	carts   *tickwire.EntityType[C]
	season  *tickwire.SingleType[uint8]
	layout  *tickwire.StaticType[[]uint8]
	soil    *tickwire.GridType[uint8]
	thuds   *tickwire.EffectType[uint16]
}

func newFarmGame[C any]() *farmGame[C] {
	g := &farmGame[C]{Game: tickwire.NewGame("farm")}
	g.pad = tickwire.Input[farmPad](g.Game, "pad")
	g.farmers = tickwire.Entity[farmer](g.Game, "farmer")
	g.hats = tickwire.Entity[farmHat](g.Game, "hat")
	g.carts = tickwire.Entity[C](g.Game, "cart", tickwire.OwnerWritten())
	g.season = tickwire.Single[uint8](g.Game, "season")
	g.layout = tickwire.Static[[]uint8](g.Game, "layout")
	g.soil = tickwire.Grid[uint8](g.Game, "soil", 256, 256)
	g.thuds = tickwire.Effect[uint16](g.Game, "thud")
	tickwire.Control(g.farmers, g.pad, func(s *tickwire.Step, me *farmer, in farmPad) {
		me.X += float32(in.Walk) * s.Dt
		if in.Dig {
			me.Dug = append(slices.Clip(me.Dug), in.N)
			g.soil.Set(s, int(in.N%16), int(in.N/16), 1)
			g.thuds.Emit(s, in.N)
		}
	})
	return g
}

func (g *farmGame[C]) newRoom() (*tickwire.Room, error) {
	room, err := tickwire.NewRoom(g.Game, tickwire.RoomConfig{Saving: true, ViewRadius: 40, Log: roomtest.Quiet})
	if err != nil {
		return nil, err
	}
	*g.season.Get(room) = 3
	for i := range 100 {
		g.hats.Spawn(room, farmHat{X: float32(i % 10), Y: float32(i / 10)})
	}
	for i := range 64 * 64 { // which takes several round trips to send
		g.soil.Set(room, i%64, 8+i/64, uint8(i*i%251))
	}
	room.OnJoin(func(p *tickwire.Peer) {
		g.hats.Spawn(room, farmHat{On: g.farmers.SpawnFor(p, farmer{}), Y: 1})
		g.carts.SpawnOwned(p, *new(C))
	})
	return room, g.layout.Set(room, make([]uint8, 20_000))
}

// farm is a server of that game, and one player.
type farm struct {
	*roomtest.Match
	*farmGame[farmCart]
	p      *roomtest.Player
	outage roomtest.Outage
	// open makes the next process's room.
	open func() (*tickwire.Room, error)
}

func startFarm(t *testing.T, net string, seed uint64, storeDelay time.Duration) *farm {
	f := &farm{farmGame: newFarmGame[farmCart]()}
	f.open = f.newRoom
	config := sim.Config{Seed: seed, Net: netsim.MustParse(net), Store: save.Memory(), StoreDelay: storeDelay, Log: roomtest.Quiet}
	config.Open = func(string) (room *tickwire.Room, err error) {
		f.Room, err = f.open()
		return f.Room, err
	}
	f.Match = &roomtest.Match{World: sim.Test(t, config), T: t, Game: f.farmGame.Game}
	f.p = f.Play(sim.ClientConfig{Filter: f.outage.Passes})
	return f
}

// restart stops the server in good order, and starts it again at once.
func (f *farm) restart() {
	f.Shutdown("")
	f.Run(30 * time.Millisecond)
	f.Restart()
}

// watchEvents logs each spawn and despawn from now on.
func watchEvents[T any](f *farm, entities *tickwire.EntityType[T], log *[]string) {
	entities.OnSpawn(f.p.Client, func(id tickwire.ID, _ T) { *log = append(*log, fmt.Sprint("spawn ", id)) })
	entities.OnDespawn(f.p.Client, func(id tickwire.ID, _ T) { *log = append(*log, fmt.Sprint("despawn ", id)) })
}

var farmBuilds = map[string]func() (*tickwire.Room, error){
	"the same build":  newFarmGame[farmCart]().newRoom,
	"an added field":  newFarmGame[paintedCart]().newRoom,
	"an added parent": newFarmGame[laterCart]().newRoom,
}

func TestAClientDrawsThroughARestoreWithoutABlink(t *testing.T) {
	t.Parallel()
	for build, open := range farmBuilds {
		f := startFarm(t, roomtest.Reference, 1, 0)
		c := f.p.Client
		f.soil.Set(f.Room, 5, 5, 9)
		f.Run(time.Second)
		var events []string
		watchEvents(f, f.farmers, &events)
		watchEvents(f, f.hats, &events)
		watchEvents(f, f.carts, &events)
		f.layout.OnChange(c, func(*[]uint8) { events = append(events, "layout") })
		f.soil.OnChange(c, func(tickwire.Region) { events = append(events, "soil") })
		restores := 0
		c.OnRestore(func(tickwire.Restore) { restores++ })
		f.p.Frame = func() { f.pad.Set(c, farmPad{Walk: 2}) }
		_, last, _ := f.farmers.Mine(c)
		f.p.Draw = func() {
			id, me, _ := f.farmers.Mine(c)
			_, _, hasCart := f.carts.Mine(c)
			seen := fmt.Sprint(c.Status(), c.Tick() > 0, c.DrawnTick() > 0, c.Until(1e6) > 0, hasCart, f.farmers.Get(c, id) != nil, *f.season.Get(c),
				len(maps.Collect(f.hats.Render(c))), len(maps.Collect(f.hats.Latest(c))), f.soil.Render(c, 5, 5), f.soil.Has(c, 5, 5))
			if want := fmt.Sprint(tickwire.Playing, true, true, true, true, true, 3, 101, 101, 9, true); seen != want {
				t.Fatalf("%s: at %v the client has %s, want %s", build, f.Now(), seen, want)
			}
			if step := math.Abs(float64(me.X - last.X)); step > 0.15 {
				t.Fatalf("%s: at %v the farmer jumped by %v", build, f.Now(), step)
			}
			last = me
		}
		f.open = open
		for _, wait := range []time.Duration{time.Second, 450 * time.Millisecond, 3 * time.Second} {
			f.restart()
			f.Run(wait)
		}
		if len(events) > 0 || restores == 0 || last.X < 4 {
			t.Errorf("%s: events %v, with %d restores and the farmer at %v", build, events, restores, last.X)
		}
	}
}

func TestWhatACrashUndidLeavesTheScreenAndWhatItBroughtBackReturns(t *testing.T) {
	for name, setUp := range map[string]func(*tickwire.Room, *tickwire.Peer){
		"running":     func(*tickwire.Room, *tickwire.Peer) {},
		"paused":      func(room *tickwire.Room, _ *tickwire.Peer) { room.SetTimeScale(0) },
		"on a budget": func(_ *tickwire.Room, p *tickwire.Peer) { p.SetBudget(3000) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := startFarm(t, "rtt=20ms", 1, 400*time.Millisecond)
			f.open = func() (*tickwire.Room, error) {
				room, err := f.newRoom()
				room.OnRestore(func(tickwire.Restore) { setUp(room, room.Peer(f.p.ID())) })
				return room, err
			}
			f.undoInACrash(t)
		})
	}
}

func (f *farm) undoInACrash(t *testing.T) {
	c := f.p.Client
	f.Run(2 * time.Second)
	var events []string
	watchEvents(f, f.hats, &events)
	revived := slices.Min(slices.Collect(maps.Keys(maps.Collect(f.hats.Latest(c)))))
	f.hats.Despawn(f.Room, revived)
	undone := f.hats.Spawn(f.Room, farmHat{})
	f.soil.Set(f.Room, 5, 5, 9)
	f.p.Peer().SetView(40, [3]float64{}, [3]float64{200, 200})
	f.Run(300 * time.Millisecond)
	roomtest.Equal(t, "the tile before", f.soil.Render(c, 5, 5), 9)
	roomtest.Equal(t, "the far ground before", f.soil.Has(c, 200, 200), true)
	f.Restart()
	f.Run(10 * time.Second)
	want := []string{fmt.Sprint("despawn ", revived), fmt.Sprint("spawn ", undone), fmt.Sprint("spawn ", revived), fmt.Sprint("despawn ", undone)}
	roomtest.Equal(t, "events", fmt.Sprint(events), fmt.Sprint(want))
	roomtest.Equal(t, "the tile", f.soil.Render(c, 5, 5), 0)
	roomtest.Equal(t, "the near ground", f.soil.Has(c, 5, 5), true)
	roomtest.Equal(t, "the far ground", f.soil.Has(c, 200, 200), false)
}

func TestEachPressRunsOnceThroughARestoreOrIsReported(t *testing.T) {
	t.Parallel()
	undone := 0
	for seed := range uint64(12) {
		crashes := seed%2 == 1
		f := startFarm(t, roomtest.Reference, seed, 10*time.Millisecond)
		c := f.p.Client
		var pressed, frames uint16
		var stale, thuds []uint16
		f.p.Frame = func() {
			frames++
			in := farmPad{Dig: frames%5 == 0 && frames < 300}
			if in.Dig {
				pressed++
				in.N = pressed
			}
			f.pad.Set(c, in)
		}
		f.pad.OnStale(c, func(_ int, in farmPad) { stale = append(stale, in.N) })
		f.thuds.Receive(c, func(n uint16) { thuds = append(thuds, n) })
		f.Run(time.Second + time.Duration(seed)*37*time.Millisecond)
		_, me := f.farmers.Of(f.p.Peer())
		before := slices.Clone(me.Dug)
		if crashes {
			f.Restart()
		} else {
			f.restart()
		}
		f.Run(6 * time.Second)
		_, me = f.farmers.Of(f.p.Peer())
		all := slices.Sorted(slices.Values(slices.Concat(me.Dug, stale)))
		if len(all) != int(pressed) || len(slices.Compact(all)) != int(pressed) || !crashes && len(stale) > 0 {
			t.Errorf("seed %d: of %d presses, %v ran and %v were reported", seed, pressed, me.Dug, stale)
		}
		if slices.Sort(thuds); len(slices.Compact(slices.Clone(thuds))) != len(thuds) {
			t.Errorf("seed %d: an effect was shown twice: %v", seed, thuds)
		}
		for n := uint16(1); n <= pressed; n++ {
			if dug := f.soil.Render(c, int(n%16), int(n/16)) == 1; dug != slices.Contains(me.Dug, n) {
				t.Errorf("seed %d: tile %d is drawn as dug: %v", seed, n, dug)
			}
			if slices.Contains(before, n) && slices.Contains(stale, n) {
				undone++
			}
		}
		roomtest.Equal(t, "violations", f.p.Peer().Stats().Violations, 0)
	}
	roomtest.AtLeast(t, "presses undone", undone, 1)
}

func TestAnOwnersWritesGoOnThroughAnUpgrade(t *testing.T) {
	t.Parallel()
	for build, open := range farmBuilds {
		for seed := range uint64(4) {
			f := startFarm(t, roomtest.Reference, seed, 0)
			c := f.p.Client
			id, _, _ := f.carts.Mine(c)
			steps, moving := 0, true
			f.p.Frame = func() {
				if _, cart, _ := f.carts.Mine(c); moving {
					steps++
					cart.X += 0.25
					roomtest.Must(t, f.carts.Write(c, id, cart))
				}
			}
			f.Run(time.Second)
			// The server changes a field after taking a write of it, and the client hears of neither.
			f.outage.Down = true
			_, cart, _ := f.carts.Mine(c)
			cart.Load = 5
			roomtest.Must(t, f.carts.Write(c, id, cart))
			f.Within(time.Second, "the write", func() bool { return f.carts.Get(f.Room, id).Load == 5 })
			f.carts.Get(f.Room, id).Load--
			f.Run(50 * time.Millisecond)
			f.open = open
			f.Shutdown("")
			f.Run(20 * time.Millisecond)
			f.outage.Down = false
			f.Restart()
			f.Run(3 * time.Second)
			moving = false
			f.Run(time.Second)
			got := maps.Collect(f.carts.Latest(c))[id]
			if want := (farmCart{X: 0.25 * float32(steps), Load: 4}); got != want {
				t.Errorf("%s, seed %d: the server has %v, want %v", build, seed, got, want)
			}
		}
	}
}

func TestARestoredRoomIsOneRoundTripAway(t *testing.T) {
	t.Parallel()
	for build, open := range farmBuilds {
		for seed := range uint64(8) {
			f := startFarm(t, "rtt=100ms,jitter=10ms,loss=10%", seed, 0)
			f.open = open
			f.restart()
			f.Within(5*time.Second, "the session", func() bool { return f.p.Stats().Resumes > 0 })
			before := f.p.Stats()
			first := f.Within(time.Second, "a snapshot", func() bool { return f.p.Stats().Snapshots > before.Snapshots })
			second := f.Within(time.Second, "a tick", func() bool { return f.p.Stats().Ticks > before.Ticks+1 })
			if first+second > 230*time.Millisecond {
				t.Errorf("%s, seed %d: a snapshot came after %v, and a tick %v later", build, seed, first, second)
			}
		}
	}
}

func TestAClientThatIsStillLoadingIsNotStartedByARestore(t *testing.T) {
	t.Parallel()
	f := startFarm(t, "rtt=20ms", 1, 0)
	late := f.AddWith(f.farmGame.Game, tickwire.ClientConfig{ManualLoad: true}, sim.ClientConfig{})
	f.Run(time.Second)
	f.restart()
	f.Run(2 * time.Second)
	roomtest.Equal(t, "status", late.Status(), tickwire.Loading)
	late.Loaded()
	late.AwaitPlaying()
}

func TestAGameWithoutAFieldIsAnEarlierBuild(t *testing.T) {
	t.Parallel()
	g := newFarmGame[farmCart]()
	for _, field := range []string{"cart", "cart.Wheels", "pad.Walk"} {
		if _, err := g.Without(field); err == nil {
			t.Errorf("%q was taken", field)
		}
	}
	earlier, err := g.Without("cart.Load")
	roomtest.Must(t, err)
	room, err := g.newRoom()
	roomtest.Must(t, err)
	id := g.carts.Spawn(room, farmCart{X: 1, Load: 7})
	m := roomtest.Serve(t, g.Game, room, sim.Config{})
	for build, want := range map[*tickwire.Game]farmCart{g.Game: {X: 1, Load: 7}, earlier: {X: 1}} {
		p := m.AddWith(build, tickwire.ClientConfig{}, sim.ClientConfig{})
		m.Run(time.Second)
		got, _ := g.carts.Drawn(p.Client, id)
		roomtest.Equal(t, "the cart", got, want)
	}
}

func TestAYoungConnectionThatDiedWithItsServerIsTriedAgain(t *testing.T) {
	t.Parallel()
	f := startFarm(t, "rtt=20ms", 1, 0)
	young := f.Add(sim.ClientConfig{Paths: sim.UDP | sim.WebSocket})
	young.AwaitPlaying()
	young.Net.Block(sim.UDP) // so that the other way wins the race
	f.Restart()
	f.Within(5*time.Second, "the fallback", func() bool { return young.Net.Transport() == "websocket" })
	young.Net.Block(0)
	f.Within(15*time.Second, "the way back", func() bool { return young.Net.Transport() == "udp" })
}

func TestAPressIsHeardOnceThoughACrashGivesItsEntityAnotherID(t *testing.T) {
	t.Parallel()
	f := startFarm(t, "rtt=20ms", 1, 0)
	c := f.p.Client
	replaceFarmer := func(room *tickwire.Room) {
		p := room.Peer(c.ID())
		id, _ := f.farmers.Of(p)
		room.Despawn(id)
		f.farmers.SpawnFor(p, farmer{})
	}
	f.open = func() (*tickwire.Room, error) {
		room, err := f.newRoom()
		room.OnRestore(func(tickwire.Restore) { replaceFarmer(room) })
		return room, err
	}
	var thuds []uint16
	f.thuds.Receive(c, func(n uint16) { thuds = append(thuds, n) })
	f.outage.Up = true
	f.pad.Set(c, farmPad{Dig: true, N: 1})
	f.pad.Set(c, farmPad{})
	f.Run(40 * time.Millisecond)
	f.Restart()
	f.outage.Up = false
	f.Run(3 * time.Second)
	if _, me := f.farmers.Of(f.p.Peer()); len(me.Dug) != 1 || len(thuds) != 1 {
		t.Errorf("the presses that ran are %v, and those heard %v", me.Dug, thuds)
	}
}

func TestAnEffectThatWaitsForItsMomentOutlastsAnUpgrade(t *testing.T) {
	t.Parallel()
	f := startFarm(t, "rtt=20ms", 1, 0)
	heard := 0
	f.thuds.Receive(f.p.Client, func(uint16) { heard++ })
	f.p.Net.Freeze(500 * time.Millisecond)
	f.thuds.EmitTo(f.p.Peer(), 1)
	f.Run(100 * time.Millisecond)
	f.restart()
	f.Run(2 * time.Second)
	roomtest.Equal(t, "effects", heard, 1)
}

func TestSnapshotsDoNotCrowdAWelcomeOutOfASmallBudget(t *testing.T) {
	t.Parallel()
	f := startFarm(t, "rtt=100ms", 1, 0)
	f.open = func() (*tickwire.Room, error) {
		room, err := f.newRoom()
		room.OnRestore(func(tickwire.Restore) {
			room.Peer(f.p.ID()).SetBudget(1000)
			roomtest.Must(t, f.layout.Set(room, roomtest.Noise(1, 1500)))
		})
		return room, err
	}
	told := false
	f.p.OnRestore(func(tickwire.Restore) { told = true })
	f.restart()
	roomtest.AtMost(t, "the wait", f.Within(time.Minute, "the restore", func() bool { return told }), 4*time.Second)
}

// The 64 chunks in view have 1 KB each, and the restored room has a budget of 2 KB a second.
func TestOnlyTheChunksThatDifferAreSentAfterARestore(t *testing.T) {
	t.Parallel()
	f := startFarm(t, "rtt=100ms", 1, 400*time.Millisecond)
	for i, tile := range roomtest.Noise(1, 256*256) {
		f.soil.Set(f.Room, i%256, i/256, tile)
	}
	f.p.Peer().SetView(400, [3]float64{})
	f.Run(5 * time.Second)
	f.open = func() (*tickwire.Room, error) {
		room, err := f.newRoom()
		room.OnRestore(func(tickwire.Restore) { room.Peer(f.p.ID()).SetBudget(2000) })
		return room, err
	}
	c := f.p.Client
	was := f.soil.Get(f.Room, 250, 250)
	f.soil.Set(f.Room, 250, 250, was+1)
	f.Run(200 * time.Millisecond)
	roomtest.Equal(t, "the farthest tile", f.soil.Render(c, 250, 250), was+1)
	f.Restart()
	took := f.Within(5*time.Minute, "the undoing of its edit", func() bool { return f.soil.Render(c, 250, 250) == was })
	t.Log(took)
	roomtest.AtMost(t, "the wait", took, 8*time.Second)

	// A chunk that was kept gets its edits, and outlasts the word that all has been sent.
	f.soil.Set(f.Room, 200, 200, f.soil.Get(f.Room, 200, 200)+1)
	f.Run(2 * time.Second)
	for i := range 256 * 256 {
		if x, y := i%256, i/256; f.soil.Render(c, x, y) != f.soil.Get(f.Room, x, y) {
			t.Fatalf("tile %d, %d is drawn as %d, want %d", x, y, f.soil.Render(c, x, y), f.soil.Get(f.Room, x, y))
		}
	}
}

func TestAClientThatClosesAsItSendsItsSumsHasLostNothing(t *testing.T) {
	t.Parallel()
	g := tickwire.NewGame("plain")
	soil := tickwire.Grid[uint8](g, "soil", 1024, 1024) // whose sums take several round trips
	config := sim.Config{Net: netsim.MustParse("rtt=100ms"), Store: save.Memory(), Log: roomtest.Quiet}
	config.Open = func(string) (*tickwire.Room, error) {
		room := roomtest.NewRoom(t, g, tickwire.RoomConfig{Saving: true, Budget: 4000})
		for i := range 32 * 32 {
			soil.Set(room, i%32*32, i/32*32, 1)
		}
		return room, nil
	}
	m := &roomtest.Match{World: sim.Test(t, config), T: t, Game: g}
	var outage roomtest.Outage
	p := m.Play(sim.ClientConfig{Filter: outage.Passes})
	m.Within(time.Minute, "the ground", func() bool { return soil.Has(p.Client, 1000, 1000) })
	sums := 0
	drive.Core[drive.Client](p.Client).(inspect.Client).TapMessages(func(m inspect.Message) {
		if m.Sent && m.Name == "soil" {
			sums++
		}
	})
	m.Restart()
	m.Within(time.Minute, "the sums", func() bool { return sums >= 10 })
	outage.Down = true
	p.Close()
	m.Run(2 * time.Second)
	if err := p.Err(); errors.Is(err, tickwire.ErrUndelivered) {
		t.Error(err)
	}
}

func TestAPlayerIsTransferredBeforeARestoredRoomHasWelcomedIt(t *testing.T) {
	t.Parallel()
	f := startFarm(t, "rtt=100ms", 1, 0)
	c := f.p.Client
	f.p.Frame = func() {
		if id, cart, ok := f.carts.Mine(c); ok {
			roomtest.Must(t, f.carts.Write(c, id, cart))
		}
	}
	despawns := 0
	f.hats.OnDespawn(c, func(tickwire.ID, farmHat) { despawns++ })
	f.outage.Down = true
	roomtest.Must(t, f.p.Peer().Transfer("other"))
	f.Run(500 * time.Millisecond)
	f.Restart()
	f.outage.Down = false
	f.Run(4 * time.Second)
	roomtest.Equal(t, "despawns", despawns, 101)
	roomtest.Equal(t, "the status", c.Status(), tickwire.Playing)
}
