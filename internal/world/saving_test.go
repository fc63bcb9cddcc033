package world_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

func newShopRoom(t testing.TB, g *roomtest.Shop, config tickwire.RoomConfig) *tickwire.Room {
	t.Helper()
	room, err := g.NewRoom(config, &roomtest.Bank{Tries: map[string]int{}})
	roomtest.Must(t, err)
	return room
}

func serveShop(t testing.TB, g *roomtest.Shop, room *tickwire.Room) *roomtest.Match {
	return roomtest.Serve(t, g.Game, room, sim.Config{Seed: 1, Log: roomtest.Quiet})
}

// saveNow saves from inside a tick, as a game's handler would.
func saveNow(m *roomtest.Match, store save.Store) {
	done := m.Room.Save(store, "game")
	m.Within(time.Second, "the save", func() bool { return len(done) > 0 })
	roomtest.Must(m.T, <-done)
}

func TestALoadedRoomGoesOnAsIfItHadNotStopped(t *testing.T) {
	g, store := roomtest.NewShop(), save.Memory()
	hashes := func(room *tickwire.Room) map[uint64]uint64 {
		byTick := map[uint64]uint64{}
		room.OnTick(func(s *tickwire.Step) { byTick[s.Tick] = room.Hash() })
		return byTick
	}
	room := newShopRoom(t, g, tickwire.RoomConfig{})
	want := hashes(room)
	m := serveShop(t, g, room)
	ann := m.Play(sim.ClientConfig{Player: "ann"})
	g.Pad.Set(ann.Client, roomtest.Controls{Fire: true})
	m.Run(300 * time.Millisecond)
	saveNow(m, store)
	m.Run(10 * time.Second)

	loaded := newShopRoom(t, g, tickwire.RoomConfig{})
	got := hashes(loaded)
	roomtest.Must(t, loaded.Load(store, "game"))
	serveShop(t, g, loaded).Run(9 * time.Second)
	for tick, hash := range got {
		if hash != want[tick] {
			t.Fatalf("tick %d differs", tick)
		}
	}
	if till := g.Tills.Get(loaded); len(got) < 500 || till.Restocks != 1 || loaded.WorldSeed() != room.WorldSeed() {
		t.Errorf("%d ticks ran, to %+v", len(got), till)
	}
}

func TestAReturningPlayerGetsTheirOwnEntitiesHoweverLate(t *testing.T) {
	g, store := roomtest.NewShop(), save.Folder(t.TempDir())
	m := serveShop(t, g, newShopRoom(t, g, tickwire.RoomConfig{}))
	ann, bob := m.Play(sim.ClientConfig{Player: "ann"}), m.Play(sim.ClientConfig{Player: "bob"})
	id, _ := g.Players.Of(bob.Peer())
	secret := g.Flags.Spawn(m.Room, roomtest.Flag{At: 5})
	m.Room.SetGroup(secret, "bob's")
	bob.Peer().Subscribe("bob's")
	saveNow(m, store)

	room := newShopRoom(t, g, tickwire.RoomConfig{MaxPlayers: 1})
	var events []string
	room.OnAway(func(p *tickwire.Peer) { events = append(events, "away "+p.Player()) })
	room.OnBack(func(p *tickwire.Peer, r tickwire.Return) {
		events = append(events, fmt.Sprint("back ", p.Player(), " ", r.Reloaded))
	})
	room.OnLeave(func(p *tickwire.Peer, _ error) { events = append(events, "leave "+p.Player()) })
	roomtest.Must(t, room.Load(store, "game"))
	m = serveShop(t, g, room)
	m.Run(2 * time.Minute)
	stranger := m.Play(sim.ClientConfig{Player: "cy"})
	back := m.Play(sim.ClientConfig{Player: "bob"})
	room.Peer(ann.ID()).Kick("")
	m.Run(time.Second)
	if now, _ := g.Players.Of(back.Peer()); now != id || back.ID() != bob.ID() || stranger.ID() <= bob.ID() {
		t.Errorf("bob was peer %d with entity %d, and is peer %d with %d; the stranger is %d", bob.ID(), id, back.ID(), now, stranger.ID())
	}
	if g.Flags.Get(back.Client, secret) == nil || g.Flags.Get(stranger.Client, secret) != nil {
		t.Error("the group's entity is not seen by its subscriber alone")
	}
	if got := strings.Join(events[2:], ", "); got != "back bob true, leave ann" || !strings.HasPrefix(events[1], "away") {
		t.Errorf("the game heard %q", events)
	}
}

func TestAReturningPlayerHasTheRolesOfTheirPresentToken(t *testing.T) {
	const admin = token.Player | token.Admin
	g, store := roomtest.NewShop(), save.Memory()
	m := serveShop(t, g, newShopRoom(t, g, tickwire.RoomConfig{}))
	was := map[string]tickwire.PeerID{}
	for _, cfg := range []sim.ClientConfig{{Player: "ann", Roles: admin}, {Player: "bob"}, {Player: "cy"}} {
		was[cfg.Player] = m.Play(cfg).ID()
	}
	saveNow(m, store)

	room := newShopRoom(t, g, tickwire.RoomConfig{MaxSpectators: 1})
	back := map[string]token.Role{}
	room.OnBack(func(p *tickwire.Peer, _ tickwire.Return) { back[p.Player()] = p.Roles() })
	roomtest.Must(t, room.Load(store, "game"))
	m = serveShop(t, g, room)
	for name, roles := range map[string]token.Role{"ann": token.Player, "bob": admin} {
		if p := m.Play(sim.ClientConfig{Player: name, Roles: roles}); p.ID() != was[name] || back[name] != roles || p.Roles() != roles {
			t.Errorf("%s was peer %d, and is %d; OnBack saw %v, and the client %v", name, was[name], p.ID(), back[name], p.Roles())
		}
	}
	if p := m.Play(sim.ClientConfig{Player: "cy", Roles: token.Spectator}); p.ID() == was["cy"] || !room.Peer(was["cy"]).Away() {
		t.Error("a spectator took a player's peer")
	}
}

func TestAPausedRoomComesBackPausedAndIsDrawn(t *testing.T) {
	g, store := roomtest.NewShop(), save.Memory()
	m := serveShop(t, g, newShopRoom(t, g, tickwire.RoomConfig{}))
	m.Run(3 * time.Second)
	m.Room.SetTimeScale(0)
	m.Run(time.Second)
	saveNow(m, store)
	room := newShopRoom(t, g, tickwire.RoomConfig{})
	roomtest.Must(t, room.Load(store, "game"))
	p := serveShop(t, g, room).Play(sim.ClientConfig{})
	if room.Tick() != m.Room.Tick() || g.Tills.Render(p.Client).Seconds != 3 || *g.Signs.Get(p.Client) != "open" {
		t.Errorf("tick %d of %d, with %+v", room.Tick(), m.Room.Tick(), g.Tills.Render(p.Client))
	}
}

func TestARecordingOfALoadedRoomVerifiesWithChangesFromOutside(t *testing.T) {
	g, store := roomtest.NewShop(), save.Memory()
	m := serveShop(t, g, newShopRoom(t, g, tickwire.RoomConfig{}))
	m.Play(sim.ClientConfig{Player: "ann"})
	saveNow(m, store)
	var file bytes.Buffer
	room := newShopRoom(t, g, tickwire.RoomConfig{Record: &file})
	roomtest.Must(t, room.Load(store, "game"))
	m = serveShop(t, g, room)
	p := m.Play(sim.ClientConfig{Player: "ann"})
	g.Buy.Call(p.Client, 3, func(uint32, error) {})
	m.Run(11 * time.Second)
	g.Flags.Spawn(room, roomtest.Flag{At: 1})
	m.Run(time.Second)
	roomtest.Must(t, m.Close())

	reader, err := replay.NewReader(&file)
	roomtest.Must(t, err)
	playback, err := tickwire.NewPlayback(reader)
	roomtest.Must(t, err)
	again := newShopRoom(t, g, playback.Config())
	roomtest.Must(t, playback.Verify(again))
	if again.Hash() != room.Hash() || g.Tills.Get(again).Sold[3] != 1 {
		t.Error("the playback ended elsewhere")
	}
}

func TestAClosureIsAnErrorOnlyInARoomThatAskedForSaving(t *testing.T) {
	for name, use := range map[string]func(*roomtest.Shop, *tickwire.Room){
		"After, Every or At": func(_ *roomtest.Shop, r *tickwire.Room) { r.After(time.Second, func() {}) },
		"declare a Job": func(_ *roomtest.Shop, r *tickwire.Room) {
			tickwire.Go(r, func(context.Context) (int, error) { return 0, nil }, func(int, error) {})
		},
		"Autopilot": func(g *roomtest.Shop, r *tickwire.Room) {
			g.Pad.Supply(r.AddBot("").Seat(0), func(*tickwire.Step) roomtest.Controls { return roomtest.Controls{} })
		},
		"HandleDeferred": func(g *roomtest.Shop, r *tickwire.Room) {
			g.Buy.HandleLater(r, func(*tickwire.Peer, uint32, func(uint32, error)) {})
		},
	} {
		for _, saving := range []bool{false, true} {
			g := roomtest.NewShop()
			m := roomtest.NewMatch(t, g.Game, "", tickwire.RoomConfig{Saving: saving})
			m.Run(time.Second)
			func() {
				defer func() {
					if cause := recover(); strings.Contains(fmt.Sprint(cause), name) != saving {
						t.Errorf("%s, saving %v: %v", name, saving, cause)
					}
				}()
				use(g, m.Room)
			}()
		}
	}
}

func TestAutopilotIsSaved(t *testing.T) {
	g, store := roomtest.NewShop(), save.Memory()
	newRoom := func() *tickwire.Room {
		room := newShopRoom(t, g, tickwire.RoomConfig{})
		g.Pad.Autopilot(room, func(*tickwire.Step, *tickwire.Seat) roomtest.Controls { return roomtest.Controls{X: 1} })
		return room
	}
	m := serveShop(t, g, newRoom())
	m.Run(time.Second)
	bot := m.Room.AddBot("bot")
	g.Pad.SetAutopilot(bot.Seat(0), true)
	saveNow(m, store)
	room := newRoom()
	roomtest.Must(t, room.Load(store, "game"))
	serveShop(t, g, room).Run(time.Second)
	if _, me := g.Players.Of(room.Peer(bot.ID())); me.X < roomtest.RunSpeed-0.1 {
		t.Errorf("the bot is at %v", me.X)
	}
}

func TestSetUpTimersKeepTheirTicksInABuildThatAddsOne(t *testing.T) {
	game, store := tickwire.NewGame("timers"), save.Memory()
	var ran []string
	newRoom := func(timers ...time.Duration) *tickwire.Room {
		room := roomtest.NewRoom(t, game, tickwire.RoomConfig{Saving: true, TickRate: 10})
		for _, d := range timers {
			room.After(d*time.Second, func() { ran = append(ran, fmt.Sprint(int(d), "@", room.Tick())) })
		}
		return room
	}
	m := roomtest.Serve(t, game, newRoom(1, 5), sim.Config{})
	m.Run(1950 * time.Millisecond)
	saveNow(m, store)
	room := newRoom(2, 1, 5)
	roomtest.Must(t, room.Load(store, "game"))
	roomtest.Serve(t, game, room, sim.Config{}).Run(10 * time.Second)
	if got := strings.Join(ran, " "); got != "1@10 2@40 5@50" {
		t.Errorf("the timers ran as %s", got)
	}
}

func TestAGeneratedWorldKeepsTheTimersThatItsSetUpDrew(t *testing.T) {
	game, store := tickwire.NewGame("dungeon"), save.Memory()
	hatch, rain := tickwire.Event[uint32](game, "hatch"), tickwire.Event[uint32](game, "rain")
	// Each run loads the save of the one before, and saves it again.
	run := func(seed uint64, rainEvery time.Duration) (hatched string, rains int) {
		room := roomtest.NewRoom(t, game, tickwire.RoomConfig{Saving: true, Seed: seed})
		hatch.Handle(room, func(egg uint32) { hatched += fmt.Sprint(egg, "@", room.Tick(), " ") })
		rain.Handle(room, func(uint32) { rains++ })
		var eggs []*tickwire.Timer
		for range 2 + room.Rand().IntN(4) {
			eggs = append(eggs, hatch.After(room, time.Duration(1+room.Rand().IntN(3))*time.Second, room.Rand().Uint32N(100)))
		}
		room.After(0, eggs[0].Stop)
		rain.Every(room, rainEvery, 0)
		for i := 0; i < 2 && seed > 1; i++ {
			roomtest.Must(t, room.Load(store, "game"))
		}
		roomtest.Must(t, <-room.Save(store, "game"))
		roomtest.Serve(t, game, room, sim.Config{}).Run(4500 * time.Millisecond)
		return hatched, rains
	}
	want, _ := run(1, 2*time.Second)
	for seed := range uint64(4) {
		hatched, rains := run(2+seed, time.Second)
		roomtest.Equal(t, "the eggs", hatched, want)
		roomtest.Equal(t, "the rains, at 2 s and then each second", rains, 3)
	}
}

type heroV1 struct {
	Name   string
	Gold   int32 `wire:"range=0..1000"`
	Secret uint8 `wire:"server"`
	Bag    map[uint8]struct{ Count uint8 }
}

// loadAs saves a hero of the first build, and loads it in one where the type is T.
func loadAs[T any](t *testing.T, adjust func(*tickwire.Game), opts ...tickwire.Option) (string, error) {
	store, old := save.Memory(), tickwire.NewGame("quest")
	heroes := tickwire.Entity[heroV1](old, "hero")
	room := roomtest.NewRoom(t, old, tickwire.RoomConfig{Saving: true})
	id := heroes.Spawn(room, heroV1{"ann", 700, 9, map[uint8]struct{ Count uint8 }{3: {4}}})
	roomtest.Must(t, <-room.Save(store, "game"))

	game := tickwire.NewGame("quest")
	tickwire.Single[int32](game, "added")
	next := tickwire.Entity[T](game, "hero", opts...)
	if adjust != nil {
		adjust(game)
	}
	room = roomtest.NewRoom(t, game, tickwire.RoomConfig{Saving: true})
	if err := room.Load(store, "game"); err != nil {
		if again := <-room.Save(store, "game"); again == nil {
			t.Error("a room that failed to load was saved over its save")
		}
		return "", err
	}
	roomtest.Serve(t, game, room, sim.Config{}).Run(time.Second)
	return fmt.Sprint(*next.Get(room, id)), nil
}

func TestALaterBuildLoadsByNameAndLosesNothingUnasked(t *testing.T) {
	type bag = map[uint8]struct{ Count uint8 }
	type grown struct {
		Mana   int32 `wire:"default=5"`
		Bag    map[uint8]struct{ Wear, Count uint8 }
		Secret uint8 `wire:"server"`
		Gold   int32 `wire:"range=0..100000"`
		Name   string
	}
	type shrunk struct {
		Name string
		Gold int32 `wire:"range=0..1000"`
		Bag  bag
	}
	type narrowed struct {
		Name   string
		Gold   int32 `wire:"range=0..100"`
		Secret uint8 `wire:"server"`
		Bag    bag
	}
	check := func(want string) func(string, error) {
		return func(got string, err error) {
			t.Helper()
			if err != nil && !errors.Is(err, tickwire.ErrNeedsMigration) || !strings.Contains(fmt.Sprint(got, err), want) {
				t.Errorf("got %s %v, want %s", got, err, want)
			}
		}
	}
	check("{5 map[3:{0 4}] 9 700 ann}")(loadAs[grown](t, nil))
	check(`Retire("hero.Secret")`)(loadAs[shrunk](t, nil))
	check("{ann 700 map[3:{4}]}")(loadAs[shrunk](t, func(g *tickwire.Game) { g.Retire("hero.Secret") }))
	check("Gold")(loadAs[narrowed](t, nil))
	check("{ann 70 9 map[3:{4}]}")(loadAs[narrowed](t, nil, tickwire.MigrateFrom(func(h heroV1) narrowed { return narrowed{h.Name, h.Gold / 10, h.Secret, h.Bag} })))
}

func TestRegisteredStateAndWholeTypesAreNotDroppedUnasked(t *testing.T) {
	store, old := save.Memory(), tickwire.NewGame("quest")
	pets := tickwire.Entity[int32](old, "pet")
	room := roomtest.NewRoom(t, old, tickwire.RoomConfig{Saving: true})
	pets.Spawn(room, 1)
	room.Keep("score", &struct{ Wins, Losses int }{3, 4})
	roomtest.Must(t, <-room.Save(store, "game"))

	game := tickwire.NewGame("quest")
	for _, name := range []string{"pet", "score.Losses", ""} {
		room = roomtest.NewRoom(t, game, tickwire.RoomConfig{Saving: true})
		score := struct{ Wins, Draws int }{Draws: 7}
		room.Keep("score", &score)
		err := room.Load(store, "game")
		if name != "" && !strings.Contains(fmt.Sprint(err), fmt.Sprintf("Retire(%q)", name)) || name == "" && (err != nil || score.Wins != 3 || score.Draws != 7) {
			t.Errorf("with %q to retire: %v, and %+v", name, err, score)
		}
		game.Retire(name)
	}
}

func TestASaveNeverOverwritesWhatItCannotRead(t *testing.T) {
	g, store := roomtest.NewShop(), save.Memory()
	room := newShopRoom(t, g, tickwire.RoomConfig{})
	if err := room.Load(store, "game"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("loading nothing gave %v", err)
	}
	var heard error
	room.OnSaved(func(_ string, err error) { heard = err })
	roomtest.Must(t, store.Write(t.Context(), "game", []byte("damaged")))
	m := serveShop(t, g, room)
	m.Run(time.Second)
	done := room.Save(store, "game")
	m.Run(time.Second)
	records, _ := store.Read(t.Context(), "game")
	if err := <-done; !errors.Is(err, save.ErrDamaged) || heard == nil || string(records[0]) != "damaged" {
		t.Errorf("got %v, the game heard %v, and the store has %q", err, heard, records)
	}
}

func TestASaveInOnCloseHasTheLastTick(t *testing.T) {
	g, store := roomtest.NewShop(), save.Memory()
	room := newShopRoom(t, g, tickwire.RoomConfig{})
	room.OnClose(func() { room.Save(store, "game") })
	m := serveShop(t, g, room)
	m.Run(time.Second)
	room.Close("good night")
	m.Run(time.Second)
	loaded := newShopRoom(t, g, tickwire.RoomConfig{})
	roomtest.Must(t, loaded.Load(store, "game"))
	if loaded.Hash() != room.Hash() {
		t.Error("the save is not of the last tick")
	}
	if serveShop(t, g, loaded).Run(time.Second); loaded.Tick() < room.Tick()+59 {
		t.Error("the loaded game closed again")
	}
}

func TestASlowSaveDoesNotOverwriteOneMadeAfterTheRoomStopped(t *testing.T) {
	g, store := roomtest.NewShop(), save.Memory()
	room := newShopRoom(t, g, tickwire.RoomConfig{})
	m := roomtest.Serve(t, g.Game, room, sim.Config{Seed: 1, WorkDelay: 6 * time.Second, Log: roomtest.Quiet})
	m.Run(time.Second)
	slow := room.Save(store, "game")
	m.Run(time.Second)
	room.Close("good night")
	m.Within(3*time.Second, "the room to stop", func() bool { return len(m.Rooms()) == 0 })
	roomtest.Must(t, <-room.Save(store, "game"))
	m.Run(6 * time.Second)
	loaded := newShopRoom(t, g, tickwire.RoomConfig{})
	roomtest.Must(t, errors.Join(<-slow, loaded.Load(store, "game")))
	roomtest.Equal(t, "the saved tick", loaded.Tick(), room.Tick())
}

func TestHalfATickIsNeverSaved(t *testing.T) {
	g, store := roomtest.NewShop(), save.Memory()
	room := newShopRoom(t, g, tickwire.RoomConfig{})
	room.After(time.Second, func() { panic("a bug in the game") })
	roomtest.Must(t, <-room.Save(store, "game"))
	w := sim.New(sim.Config{Seed: 1, Log: roomtest.Quiet})
	roomtest.Must(t, w.AddRoom("", room))
	w.Run(2 * time.Second)
	err := <-room.Save(store, "game")
	loaded := newShopRoom(t, g, tickwire.RoomConfig{})
	roomtest.Must(t, loaded.Load(store, "game"))
	if !errors.Is(err, tickwire.ErrRoomFailed) || loaded.Tick() != 0 {
		t.Errorf("saving gave %v, and the store has tick %d", err, loaded.Tick())
	}
}

func TestRegisteredStateThatWouldNotComeBackIsRefused(t *testing.T) {
	for field, state := range map[string]any{"Kills": new(struct{ Kills atomic.Int64 }), "Scores": new(struct{ Scores sync.Map })} {
		func() {
			defer func() {
				if cause := recover(); !strings.Contains(fmt.Sprint(cause), field+" is not plain data") {
					t.Errorf("%s gave %v", field, cause)
				}
			}()
			newShopRoom(t, roomtest.NewShop(), tickwire.RoomConfig{}).Keep("stats", state)
		}()
	}
}
