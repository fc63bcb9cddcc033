package server_test

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/sim"
)

// heist is Walkers with something hidden in each way. Its first player starts at 0, its second
// at 100, and so on, and each sees 30 around them.
type heist struct {
	roomtest.Walkers
	Props  *tickwire.EntityType[prop]
	Clock  *tickwire.SingleType[uint64]
	Bangs  *tickwire.EffectType[bang]
	Floor  *tickwire.GridType[uint8]
	Caught *tickwire.EventType[caught]
	// ticks counts those of every playback.
	ticks int
	// killcam is the delay, or zero for none.
	killcam time.Duration
}

type prop struct {
	X, Y float32 `wire:"pos"`
	Name string
}

type bang struct {
	X, Y float32 `wire:"pos"`
	By   tickwire.ID
}

type caught struct {
	Viewer *tickwire.Peer
	Cam    tickwire.Killcam
}

func newHeist() *heist {
	g := &heist{Walkers: roomtest.NewWalkers()}
	g.Props = tickwire.Entity[prop](g.Game, "prop")
	g.Clock = tickwire.Single[uint64](g.Game, "clock")
	g.Bangs = tickwire.Effect[bang](g.Game, "bang")
	g.Floor = tickwire.Grid[uint8](g.Game, "floor", 256, 64)
	g.Caught = tickwire.Event[caught](g.Game, "caught")
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, p *roomtest.Walker, _ roomtest.Controls) {
		if s.Tick%30 == 0 {
			g.Bangs.Emit(s, bang{p.X, p.Y, s.Entity()})
		}
	})
	return g
}

func (g *heist) newRoom(config tickwire.RoomConfig) (*tickwire.Room, error) {
	config.Log = cmp.Or(config.Log, roomtest.Quiet)
	room, err := tickwire.NewRoom(g.Game, config)
	if err != nil {
		return nil, err
	}
	for _, p := range []prop{{5, 0, "near"}, {6, 0, "ruled"}, {7, 0, "grouped"}, {105, 0, "beside the second"}} {
		if id := g.Props.Spawn(room, p); p.Name == "grouped" {
			room.SetGroup(id, "vault")
		}
	}
	g.Props.Visible(room, func(viewer *tickwire.Peer, _ tickwire.ID, p *prop) bool { return p.Name != "ruled" || viewer.ID() == 3 })
	room.OnJoin(func(p *tickwire.Peer) {
		g.Players.SpawnFor(p, roomtest.Walker{X: 100 * float32(p.ID()-1), Ammo: 10 * uint8(p.ID()), Secret: 7})
	})
	room.OnTick(func(s *tickwire.Step) {
		*g.Clock.Get(s) = s.Tick
		if config.InPlayback() {
			g.ticks++
		}
	})
	room.Every(time.Second, func() { g.Floor.Set(room, 1, 1, uint8(room.Tick()/60)) })
	g.Notes.Handle(room, func(from *tickwire.Peer, n roomtest.Note) {
		_ = g.Notes.SendTo(from, n) // the tests count those that arrive
		_ = g.Notes.Broadcast(room, roomtest.Note{N: n.N + 1e6})
	})
	g.Caught.Handle(room, func(c caught) { c.Viewer.ShowKillcam(c.Cam) })
	if g.killcam > 0 {
		err = room.EnableKillcams(g.killcam, g.newRoom)
	}
	return room, err
}

// start has three players, of whom the second walks north.
func (g *heist) start(t testing.TB, net string, config tickwire.RoomConfig) (*roomtest.Match, [3]*roomtest.Player) {
	config.ViewRadius = 30
	room, err := g.newRoom(config)
	roomtest.Must(t, err)
	m := roomtest.Serve(t, g.Game, room, sim.Config{Seed: 1, Net: netsim.MustParse(net), Log: roomtest.Quiet})
	var players [3]*roomtest.Player
	for i := range players {
		players[i] = m.Add(sim.ClientConfig{})
		players[i].AwaitPlaying()
	}
	g.Pad.Set(players[1].Client, roomtest.Controls{Y: 0.125})
	return m, players
}

// sight is all that a client has been given.
type sight struct {
	props, walkers []string
	notes          []uint32
	bangs          map[tickwire.ID]int
}

func (g *heist) note(c *tickwire.Client) *sight {
	s := &sight{bangs: map[tickwire.ID]int{}}
	g.Notes.Receive(c, func(n roomtest.Note) { s.notes = append(s.notes, n.N) })
	g.Bangs.Receive(c, func(b bang) { s.bangs[b.By]++ })
	return s
}

// look adds what has arrived, whether or not it is drawn.
func (g *heist) look(c *tickwire.Client, s *sight) *sight {
	add := func(list *[]string, name string) {
		if at, found := slices.BinarySearch(*list, name); !found {
			*list = slices.Insert(*list, at, name)
		}
	}
	for _, p := range g.Props.Latest(c) {
		add(&s.props, p.Name)
	}
	for _, w := range g.Players.Latest(c) {
		name := []string{"first", "second", "third"}[int(w.X+50)/100]
		if w.Ammo != 0 {
			name += " with ammo"
		}
		if w.Secret != 0 {
			name += " with a secret"
		}
		add(&s.walkers, name)
	}
	return s
}

func (s *sight) expect(t *testing.T, when string, walkers, props []string) {
	t.Helper()
	if !slices.Equal(s.walkers, walkers) || !slices.Equal(s.props, props) {
		t.Errorf("%s the client had %q and %q, not %q and %q", when, s.walkers, s.props, walkers, props)
	}
}

var (
	everyWalker = []string{"first", "second", "third"}
	everyProp   = []string{"beside the second", "grouped", "near", "ruled"}
)

// record plays for a time, in which the first player sends a note each second. It returns each tick's hash too.
func (g *heist) record(t testing.TB, length time.Duration, saving bool) ([]byte, map[uint64]uint64) {
	var file bytes.Buffer
	m, players := g.start(t, "rtt=40ms", tickwire.RoomConfig{Record: &file, Saving: saving})
	m.Every(time.Second, func() { _ = g.Notes.Send(players[0].Client, roomtest.Note{N: uint32(m.Now() / time.Second)}) })
	hashes := map[uint64]uint64{}
	for m.Now() < length {
		m.Run(time.Second / 120)
		hashes[m.Room.Tick()] = m.Room.Hash()
	}
	roomtest.Must(t, m.Close())
	return file.Bytes(), hashes
}

func read(t testing.TB, file []byte) *replay.Reader {
	reader, err := replay.NewReader(bytes.NewReader(file))
	roomtest.Must(t, err)
	return reader
}

func playBack(t testing.TB, file []byte, newRoom func(tickwire.RoomConfig) (*tickwire.Room, error)) (*tickwire.Playback, *tickwire.Room) {
	playback, err := tickwire.NewPlayback(read(t, file))
	roomtest.Must(t, err)
	room, err := newRoom(playback.Config())
	roomtest.Must(t, err)
	return playback, room
}

func TestASeekFindsTheRoomAsItWas(t *testing.T) {
	t.Parallel()
	for _, saving := range []bool{true, false} {
		g := newHeist()
		file, hashes := g.record(t, 45*time.Second, saving)
		playback, room := playBack(t, file, g.newRoom)
		var tick uint64
		for _, to := range []uint64{2500, 1201, 1202, 1801, 2, 601, 602, 2000, 1999, 1, 2690} {
			var err error
			g.ticks = 0
			room, err = playback.Seek(room, time.Duration(to)*time.Second/60, g.newRoom)
			roomtest.Must(t, err)
			if room.Tick() != to || to > 2 && room.Hash() != hashes[to] { // the first ticks ran before the players came
				t.Fatalf("with saving %v, a seek to tick %d found tick %d, with another hash", saving, to, room.Tick())
			}
			most := to
			if to > tick {
				most -= tick
			}
			if saving {
				most = min(most, 600)
			}
			roomtest.AtMost(t, "ticks simulated", uint64(g.ticks), most)
			tick = to
		}
		if _, err := playback.Seek(room, time.Hour, g.newRoom); !errors.Is(err, io.EOF) {
			t.Errorf("a seek past the end gave %v", err)
		}
	}
}

func TestAStateOfOver16MiBRecordsAndSeeks(t *testing.T) {
	t.Parallel()
	game := tickwire.NewGame("hoard")
	type hoard struct {
		Gold []byte `wire:"max=500000,server"`
	}
	hoards, mined := tickwire.Entity[hoard](game, "hoard"), tickwire.Event[struct{}](game, "mined")
	newRoom := func(config tickwire.RoomConfig) (*tickwire.Room, error) {
		room := roomtest.NewRoom(t, game, config)
		mined.Handle(room, func(struct{}) {
			for i := range 34 {
				hoards.Spawn(room, hoard{bytes.Repeat([]byte{byte(i + 1)}, 500_000)})
			}
		})
		mined.After(room, 9*time.Second, struct{}{})
		return room, nil
	}
	var file bytes.Buffer
	room, _ := newRoom(tickwire.RoomConfig{Record: &file, Saving: true, TickRate: 1})
	m := roomtest.Serve(t, game, room, sim.Config{})
	m.Run(13500 * time.Millisecond)
	roomtest.Must(t, m.Close())

	largest := 0
	for frame, err := range read(t, file.Bytes()).Frames() {
		roomtest.Must(t, err)
		largest = max(largest, len(frame.State))
	}
	roomtest.AtLeast(t, "the largest state", largest, replay.MaxRecord+1)
	playback, again := playBack(t, file.Bytes(), newRoom)
	again, err := playback.Seek(again, 13*time.Second, newRoom)
	roomtest.Must(t, err)
	if again.Hash() != room.Hash() || again.Stats().Ticks != 2 {
		t.Errorf("the seek ran %d ticks, to tick %d", again.Stats().Ticks, again.Tick())
	}
}

func TestARecordingPlaysFromALoadOrARestoreOrNeither(t *testing.T) {
	t.Parallel()
	g, saves := newHeist(), save.Memory()
	newRoom := func(config tickwire.RoomConfig) (*tickwire.Room, error) {
		room, _ := g.newRoom(config)
		err := room.Load(saves, "world")
		if errors.Is(err, fs.ErrNotExist) {
			g.Props.Spawn(room, prop{Name: "new"})
			return room, nil
		}
		return room, err
	}
	var files []*bytes.Buffer
	var live *tickwire.Room
	open := func(string) (room *tickwire.Room, err error) {
		files = append(files, new(bytes.Buffer))
		live, err = newRoom(tickwire.RoomConfig{Saving: true, Record: files[len(files)-1]})
		return live, err
	}
	m := &roomtest.Match{World: sim.Test(t, sim.Config{Open: open, Store: save.Memory(), Log: roomtest.Quiet}), T: t, Game: g.Game}
	g.Wander(m.Play(sim.ClientConfig{}), 1)
	m.Restart()
	m.Run(3 * time.Second)
	live.Save(saves, "world")
	m.Run(time.Second)
	m.CloseRoom("", "")
	m.Run(time.Second)
	g.Wander(m.Play(sim.ClientConfig{}), 2)
	roomtest.Must(t, m.Close())

	roomtest.Equal(t, "recordings", len(files), 3)
	for i, file := range files {
		playback, room := playBack(t, file.Bytes(), newRoom)
		if err := playback.Verify(room); err != nil && (i > 0 || !errors.Is(err, replay.ErrDamaged)) { // the crash cut the first short
			t.Errorf("recording %d: %v", i, err)
		}
		room, err := playback.Seek(room, time.Second/2, newRoom)
		if err != nil || room.Tick() < 30+100*uint64(i) {
			t.Errorf("recording %d: a seek found tick %d: %v", i, room.Tick(), err)
		}
	}
}

func (g *heist) watch(t *testing.T, file []byte, net string) *roomtest.Player {
	room, err := tickwire.NewReplayRoom(read(t, file), g.newRoom)
	roomtest.Must(t, err)
	watcher := roomtest.Serve(t, g.Game, room, sim.Config{Seed: 1, Net: netsim.MustParse(net)}).Add(sim.ClientConfig{})
	watcher.AwaitPlaying()
	return watcher
}

func TestAClientSeeksAndPlaysAtAnySpeed(t *testing.T) {
	t.Parallel()
	for _, saving := range []bool{true, false} {
		g := newHeist()
		file, _ := g.record(t, 40*time.Second, saving)
		c := g.watch(t, file, roomtest.Reference)
		c.OnResync(func() { t.Error("a watcher's clock jumped") })
		c.SetSpeed(0)
		c.M.Run(time.Second)
		c.Draw = func() {
			if roomtest.Count(g.Props.Render(c.Client)) != len(everyProp) || c.Status() != tickwire.Playing {
				t.Fatalf("the screen blinked in a seek, and the client is %v", c.Status())
			}
		}
		for _, second := range []uint64{33, 4, 21} {
			c.Seek(time.Hour) // as a finger that drags does
			c.M.Run(50 * time.Millisecond)
			c.Seek(time.Duration(second) * time.Second)
			c.M.Run(2 * time.Second)
			watching, _ := c.Watching()
			tile, drawn := g.Floor.Get(c.Client, 1, 1), g.Clock.Render(c.Client)
			if drawn != 60*second || uint64(tile) != second || watching.Position.Seconds() != float64(second) || watching.Length.Round(time.Second) != 40*time.Second {
				t.Fatalf("a seek to second %d draws tick %d and tile %d, with %+v", second, drawn, tile, watching)
			}
		}
		for _, speed := range []float64{1, 0.125, 8} {
			c.Seek(2 * time.Second)
			c.SetSpeed(speed)
			c.M.Run(2500 * time.Millisecond)
			from, last, still := g.Clock.Render(c.Client), float32(0), 0
			c.Draw = func() {
				for _, w := range g.Players.Render(c.Client) {
					if w.X == 100 && w.Y <= last {
						still++
					}
					last = max(last, w.Y)
				}
			}
			c.M.Run(2 * time.Second)
			if got := float64(g.Clock.Render(c.Client)-from) / 120; math.Abs(got/speed-1) > 0.1 || still > 3 {
				t.Errorf("at speed %v it played at %v, and the walker stood still for %d frames", speed, got, still)
			}
		}
		c.SetSpeed(1000)
		c.M.Run(2 * time.Second)
		if w, _ := c.Watching(); w.Position != w.Length || w.Speed != 64 || w.Problem != "" || g.Clock.Render(c.Client) < 2399 {
			t.Errorf("at the end: %+v", w)
		}
	}
}

func TestAClientWatchesFreelyOrThroughAPlayersEyes(t *testing.T) {
	t.Parallel()
	g := newHeist()
	file, _ := g.record(t, 20*time.Second, true)
	c := g.watch(t, file, "rtt=40ms")
	heard := g.note(c.Client)
	settle := func() *sight {
		c.M.Run(time.Second)
		heard.notes = nil
		clear(heard.bangs)
		c.M.Run(2 * time.Second)
		return g.look(c.Client, new(sight))
	}
	private := func(n uint32) bool { return n < 1e6 }

	settle().expect(t, "freely", everyWalker, everyProp)
	if len(heard.notes) != 2 || slices.ContainsFunc(heard.notes, private) || len(heard.bangs) != 3 {
		t.Errorf("freely it heard %+v", heard)
	}
	if err := g.Notes.Send(c.Client, roomtest.Note{}); !errors.Is(err, tickwire.ErrForbidden) {
		t.Errorf("a watcher's command gave %v", err)
	}
	c.SetEyes(1)
	settle().expect(t, "as the first player", []string{"first with ammo"}, []string{"near"})
	id, _, _ := g.Players.Mine(c.Client)
	if len(heard.notes) != 4 || len(heard.bangs) != 1 || heard.bangs[id] != 4 || c.ID() != 1 {
		t.Errorf("as peer %d it heard %+v", c.ID(), heard)
	}
	c.SetEyes(2)
	settle().expect(t, "as the second", []string{"second with ammo"}, []string{"beside the second"})
	c.SetEyes(0)
	c.SetCameras([3]float64{})
	settle().expect(t, "with a camera", []string{"first"}, []string{"grouped", "near", "ruled"})
}

func TestAReplayWhoseRulesHaveChangedSaysSo(t *testing.T) {
	t.Parallel()
	file, _ := newHeist().record(t, 15*time.Second, true)
	g := newHeist()
	tickwire.Move(g.Props, func(s *tickwire.Step, p *prop) {
		if s.Tick == 120 {
			p.Y++
		}
	})
	c := g.watch(t, file, "")
	c.M.Run(4 * time.Second)
	if w, _ := c.Watching(); w.Position != 2*time.Second || w.Problem == "" {
		t.Errorf("%+v", w)
	}
	c.Seek(12 * time.Second)
	c.M.Run(2 * time.Second)
	if w, _ := c.Watching(); w.Position < 13*time.Second || w.Problem != "" {
		t.Errorf("after a seek: %+v", w)
	}
}

func TestARecordingWithNoTickRateIsRefused(t *testing.T) {
	t.Parallel()
	g := newHeist()
	file, _ := g.record(t, time.Second, true)
	header := read(t, file).Header()
	header.TickRate = 0
	var forged bytes.Buffer
	w, err := replay.NewWriter(&forged, header)
	roomtest.Must(t, err)
	roomtest.Must(t, errors.Join(w.Frame([]byte{0}), w.Close()))
	if _, err := tickwire.NewReplayRoom(read(t, forged.Bytes()), g.newRoom); !errors.Is(err, replay.ErrDamaged) {
		t.Errorf("got %v, and its first seek would never end", err)
	}
}
