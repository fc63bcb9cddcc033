package server_test

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/sim"
)

// chargeOn makes a hook of each process's room start a job, which is tried again if its outcome is unknown.
func chargeOn(b *roomtest.Business, hook func(*tickwire.Room, func())) (keys map[string]bool) {
	keys = map[string]bool{}
	b.SetUp = func(room *tickwire.Room) {
		b.Charge.Handle(room, func(_ context.Context, task tickwire.Task[roomtest.Order]) (uint32, error) {
			keys[task.Key] = true
			return 0, nil
		}, func(task tickwire.Task[roomtest.Order], _ uint32, err error) {
			if errors.Is(err, tickwire.ErrOutcomeUnknown) {
				b.Charge.Retry(room, task)
			}
		})
		hook(room, func() { b.Charge.Start(room, roomtest.Order{}) })
	}
	return keys
}

var endings = map[string]func(*roomtest.Business){
	"Close":     func(b *roomtest.Business) { b.Room.Close("over") },
	"CloseRoom": func(b *roomtest.Business) { b.CloseRoom("", "over") },
}

func TestACrashAsARoomClosesRunsItsLastJobUnderOneKey(t *testing.T) {
	for name, end := range endings {
		for after := time.Duration(0); after < 500*time.Millisecond; after += 30 * time.Millisecond {
			b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1, StoreDelay: 100 * time.Millisecond, WorkDelay: 40 * time.Millisecond})
			keys := chargeOn(b, (*tickwire.Room).OnClose)
			p := b.Play(sim.ClientConfig{})
			end(b)
			b.Run(after)
			b.Restart()
			b.Run(3 * time.Second)
			if len(b.Rooms()) > 0 {
				if p.Status() != tickwire.Playing || len(keys) > 0 {
					t.Errorf("%s, after %v: the close was undone, yet the client is %v and %d jobs ran", name, after, p.Status(), len(keys))
				}
				end(b)
				b.Run(3 * time.Second)
			}
			if _, err := b.Store.Read(t.Context(), ""); len(keys) != 1 || !errors.Is(err, fs.ErrNotExist) || !errors.Is(p.Err(), tickwire.ErrShutdown) {
				t.Errorf("%s, after %v: the job ran under %d keys, reading gives %v, and the client has %v", name, after, len(keys), err, p.Err())
			}
		}
	}
}

func TestAClosedRoomIsDeletedOnlyOnceItsLastJobHasRun(t *testing.T) {
	for name, end := range endings {
		b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1, WorkDelay: 4 * time.Second})
		keys := chargeOn(b, (*tickwire.Room).OnClose)
		b.Play(sim.ClientConfig{})
		end(b)
		b.Run(3 * time.Second)
		b.Restart()
		b.Run(5 * time.Second)
		if _, err := b.Store.Read(t.Context(), ""); len(keys) != 1 || !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %d jobs ran, and reading gives %v", name, len(keys), err)
		}
	}
}

func TestARoomThatClosesWhileItsStoreIsDownIsDeletedOnlyWithItsLastJobRun(t *testing.T) {
	store := &flakyStore{Store: save.Memory()}
	b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1, Store: store})
	keys := chargeOn(b, (*tickwire.Room).OnClose)
	b.Play(sim.ClientConfig{})
	store.full = true
	b.CloseRoom("", "over")
	b.Run(12 * time.Second)
	store.full = false
	b.Run(time.Second)
	if _, err := store.Read(t.Context(), ""); len(keys) != 1 || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%d jobs ran, and reading gives %v", len(keys), err)
	}
}

func TestASuspendHandlerCanStartAJobAndSave(t *testing.T) {
	b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1})
	slots := save.Memory()
	keys := chargeOn(b, func(room *tickwire.Room, charge func()) {
		room.OnSuspend(charge)
		room.OnSuspend(func() { room.Save(slots, "last") })
	})
	b.Play(sim.ClientConfig{})
	b.Shutdown("")
	b.Run(time.Second)
	if _, err := slots.Read(t.Context(), "last"); err != nil || len(keys) != 1 {
		t.Errorf("reading the save gives %v, and %d jobs ran", err, len(keys))
	}
}

func TestRoomsWithOneSeedGiveTheirJobsDifferentKeys(t *testing.T) {
	g, bank := roomtest.NewShop(), &roomtest.Bank{Tries: map[string]int{}}
	w := sim.Test(t, sim.Config{Seed: 1})
	for _, name := range []string{"one", "two"} {
		room, err := g.NewRoom(tickwire.RoomConfig{Seed: 7}, bank)
		roomtest.Must(t, err)
		g.Charge.Handle(room, func(_ context.Context, task tickwire.Task[roomtest.Order]) (uint32, error) {
			bank.Tries[task.Key]++
			return 0, nil
		}, func(tickwire.Task[roomtest.Order], uint32, error) {})
		g.Charge.Start(room, roomtest.Order{})
		room.After(0, func() { g.Charge.Start(room, roomtest.Order{}) })
		roomtest.Must(t, w.AddRoom(name, room))
	}
	if w.Run(time.Second); len(bank.Tries) != 4 || bank.Tries[""] > 0 {
		t.Errorf("four jobs had the keys %v", bank.Tries)
	}
}

func TestAPlayerWhoIsSentAwayJustBeforeARestartStillGoes(t *testing.T) {
	for i := range 48 {
		after, stops, kicked := time.Duration(i/4)*40*time.Millisecond, i%2 == 0, i%4 < 2
		g, rooms := roomtest.NewShop(), map[string]*tickwire.Room{}
		w := sim.Test(t, sim.Config{
			Seed: 1, Net: netsim.MustParse("rtt=120ms"), Store: save.Memory(), StoreDelay: 20 * time.Millisecond, Log: roomtest.Quiet,
			Open: func(name string) (room *tickwire.Room, err error) {
				rooms[name], err = g.NewRoom(tickwire.RoomConfig{}, nil)
				return rooms[name], err
			},
		})
		p := (&roomtest.Match{World: w, T: t, Game: g.Game}).Play(sim.ClientConfig{})
		if peer := rooms[""].Peer(p.ID()); kicked {
			peer.Kick("")
		} else {
			roomtest.Must(t, peer.Transfer("other"))
		}
		w.Run(after)
		if stops {
			w.Shutdown("")
			w.Run(100 * time.Millisecond)
		}
		w.Restart()
		w.Run(4 * time.Second)
		count := func(name string) int {
			if rooms[name] == nil {
				return 0
			}
			return len(slices.Collect(rooms[name].Peers()))
		}
		switch playing := p.Status() == tickwire.Playing; {
		case playing && count("") == 1 && count("other") == 0 && !stops && after < 80*time.Millisecond: // it was undone
		case kicked && errors.Is(p.Err(), tickwire.ErrKicked):
		case !kicked && playing && count("") == 0 && count("other") == 1:
		default:
			t.Errorf("kicked %v, stops %v, after %v: the client is %v (%v), and the rooms have %d and %d", kicked, stops, after, p.Status(), p.Err(), count(""), count("other"))
		}
	}
}

func TestUpdatesThatDoNotPlayAgainAreUndone(t *testing.T) {
	for _, panics := range []bool{false, true} {
		b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1})
		processes, checked := 0, false
		b.SetUp = func(room *tickwire.Room) {
			processes++
			live, writtenBy := processes == 1, 0
			room.Keep("written by", &writtenBy)
			b.Restock.Handle(room, func(uint32) {
				if writtenBy = processes; panics && !live {
					panic("the game is not deterministic")
				}
			})
			room.OnTick(func(*tickwire.Step) {
				b.Restock.Emit(room, 0)
				b.Restock.Emit(room, 0)
			})
			room.OnRestore(func(tickwire.Restore) {
				if live, checked = true, true; writtenBy != 1 {
					t.Error("the registered state is one that never was")
				}
			})
		}
		b.Play(sim.ClientConfig{})
		b.Run(600 * time.Millisecond)
		b.Restart()
		if b.Run(time.Second); !checked {
			t.Error("the room did not come back")
		}
	}
}

func TestALoadEndsSetUpEvenWithNoSave(t *testing.T) {
	room, err := roomtest.NewShop().NewRoom(tickwire.RoomConfig{}, nil)
	roomtest.Must(t, err)
	if err := room.Load(save.Memory(), "none"); !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	defer func() {
		if recover() == nil {
			t.Error("it took a timer that the next run, with a save, would refuse")
		}
	}()
	room.Every(time.Second, func() {})
}

func TestAPlayerWhoWasLatelyTransferredCarriesOnThroughAnUpgrade(t *testing.T) {
	g, rooms := roomtest.NewShop(), map[string]*tickwire.Room{}
	w := sim.Test(t, sim.Config{
		Seed: 1, Net: netsim.MustParse("rtt=40ms"), Store: save.Memory(), Log: roomtest.Quiet,
		Open: func(name string) (room *tickwire.Room, err error) {
			rooms[name], err = g.NewRoom(tickwire.RoomConfig{}, nil)
			return rooms[name], err
		},
	})
	p := (&roomtest.Match{World: w, T: t, Game: g.Game}).Play(sim.ClientConfig{})
	roomtest.Must(t, rooms[""].Peer(p.ID()).Transfer("other"))
	w.Run(2 * time.Second)
	restores := 0
	p.OnRestore(func(tickwire.Restore) { restores++ })
	u := w.Upgrade(sim.UpgradeConfig{})
	if w.Run(3 * time.Second); u.Err() != nil || restores != 1 || p.Status() != tickwire.Playing {
		t.Errorf("the upgrade has %v, and the client is %v after %d restores", u.Err(), p.Status(), restores)
	}
}

func TestANewcomerWhomACrashHasForgottenIsSoonTold(t *testing.T) {
	b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1, StoreDelay: 400 * time.Millisecond})
	b.Play(sim.ClientConfig{})
	p := b.Add(sim.ClientConfig{})
	b.Run(200 * time.Millisecond)
	b.Restart()
	if b.Run(7 * time.Second); !errors.Is(p.Net.Err(), tickwire.ErrTimeout) {
		t.Errorf("the client is %v, with %v", p.Status(), p.Net.Err())
	}
}

func TestAnotherBuildGoesOnFromUnderASecondBeforeACrash(t *testing.T) {
	type boulder struct{ Moss [32]uint64 }
	for i := range 12 {
		after, retyped := 1500*time.Millisecond+time.Duration(i)*170*time.Millisecond, i%2 == 0
		storeDelay := time.Duration(i/2%3) * 350 * time.Millisecond
		var reached, restored uint64
		w, build := sim.Test(t, sim.Config{Seed: 1, Store: save.Memory(), StoreDelay: storeDelay, Log: roomtest.Quiet}), uint64(0)
		start := func() {
			build++
			game, growth := tickwire.NewGame("quarry"), build
			boulders := tickwire.Entity[boulder](game, "boulder")
			if retyped && build > 1 {
				tickwire.Entity[uint8](game, "pebble")
			}
			room := roomtest.NewRoom(t, game, tickwire.RoomConfig{Saving: true, TickRate: 20, Log: roomtest.Quiet})
			for range 1000 { // each checkpoint is 250 KB
				boulders.Spawn(room, boulder{})
			}
			room.OnTick(func(s *tickwire.Step) {
				for _, b := range boulders.All(room) {
					b.Moss[s.Tick%32] = growth<<60 + s.Tick
				}
				if growth == 1 {
					reached = s.Tick
				}
			})
			room.OnLoad(func() {
				restored = room.Tick()
				for _, b := range boulders.All(room) {
					roomtest.Equal(t, "the moss", b.Moss[restored%32], 1<<60+restored)
				}
			})
			roomtest.Must(t, w.AddRoom("", room))
		}
		start()
		w.Run(after)
		w.Restart()
		start()
		if reached-restored > 20 || storeDelay == 0 && reached-restored > 11 {
			t.Errorf("with a store that takes %v, the room reached tick %d, and went on from %d", storeDelay, reached, restored)
		}
	}
}

// counted counts the times that it is saved or hashed.
type counted struct{ times *int }

func (c counted) MarshalBinary() ([]byte, error) {
	*c.times++
	return nil, nil
}

func (*counted) UnmarshalBinary([]byte) error { return nil }

func TestReadingAStoredRoomBetweenTicksCostsNoCheckpointOfItsOwn(t *testing.T) {
	b, saves := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1}), 0
	b.SetUp = func(room *tickwire.Room) { room.Keep("counted", &counted{&saves}) }
	b.Play(sim.ClientConfig{})
	saves = 0
	b.Every(5*time.Millisecond, func() { b.Till() })
	b.Run(2 * time.Second)
	roomtest.Equal(t, "checkpoints in 2 s", saves, 8)
}

func TestATransferWaitsUntilItIsDurable(t *testing.T) {
	for _, away := range []bool{false, true} {
		store := &flakyStore{Store: save.Memory()}
		g, rooms := roomtest.NewShop(), map[string]*tickwire.Room{}
		w := sim.Test(t, sim.Config{Seed: 1, Store: store, Log: roomtest.Quiet, Open: func(name string) (room *tickwire.Room, err error) {
			if name == "" {
				room, err = g.NewRoom(tickwire.RoomConfig{}, nil)
			} else { // which a full store does not hold up
				room, err = tickwire.NewRoom(g.Game, tickwire.RoomConfig{})
			}
			rooms[name] = room
			return room, err
		}})
		p := (&roomtest.Match{World: w, T: t, Game: g.Game}).Play(sim.ClientConfig{})
		if away {
			p.Net.Block(sim.UDP)
			w.Run(6 * time.Second)
		}
		store.full = true
		roomtest.Must(t, rooms[""].Peer(p.ID()).Transfer("other"))
		p.Net.Block(0)
		w.Run(3 * time.Second)
		roomtest.Equal(t, "arrivals that a crash would leave in both rooms", rooms["other"].Stats().Peers, 0)
		store.full = false
		w.Run(3 * time.Second)
		roomtest.Equal(t, "arrivals", rooms["other"].Stats().Peers, 1)
	}
}
