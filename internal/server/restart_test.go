package server_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/sim"
)

// customer sends a numbered note on each few frames, and keeps what comes back.
type customer struct {
	*roomtest.Player
	sent, echoed []uint32
	restores     []tickwire.Restore
	quiet        bool
}

func addCustomer(b *roomtest.Business, first uint32) *customer {
	c := &customer{Player: b.Play(sim.ClientConfig{})}
	frames := 0
	c.Frame = func() {
		frames++
		b.Pad.Set(c.Client, roomtest.Controls{X: 1, Fire: frames%10 == 0})
		if frames%4 == 0 && !c.quiet {
			n := first + uint32(frames)
			roomtest.Must(b.T, b.Notes.Send(c.Client, roomtest.Note{N: n}))
			c.sent = append(c.sent, n)
		}
	}
	b.Echoes.Receive(c.Client, func(n roomtest.Note) { c.echoed = append(c.echoed, n.N) })
	c.OnRestore(func(r tickwire.Restore) {
		c.restores = append(c.restores, r)
		for _, u := range r.Undone {
			list := &c.echoed
			if u.FromClient {
				list = &c.sent
			}
			at := slices.Index(*list, u.Value.(roomtest.Note).N)
			*list = slices.Delete(*list, at, at+1)
		}
	})
	return c
}

// settle checks that each note that was not undone was handled once and echoed once, in order.
func settle(t *testing.T, b *roomtest.Business, customers ...*customer) {
	t.Helper()
	for _, c := range customers {
		c.quiet = true
	}
	b.Run(5 * time.Second)
	for i, c := range customers {
		handled := slices.DeleteFunc(slices.Clone(b.Till().Notes), func(n uint32) bool { return n/1e6 != c.sent[0]/1e6 })
		if c.Status() != tickwire.Playing || !slices.Equal(handled, c.sent) || !slices.Equal(c.echoed, c.sent) {
			t.Errorf("customer %d is %v (%v)\n   sent %v\nhandled %v\n echoed %v", i, c.Status(), c.Err(), c.sent, handled, c.echoed)
		}
		if seen := b.Tills.Render(c.Client); !slices.Equal(seen.Notes, b.Till().Notes) {
			t.Errorf("customer %d sees %d notes of %d", i, len(seen.Notes), len(b.Till().Notes))
		}
	}
}

func TestACrashUndoesUnderASecondAndSaysWhat(t *testing.T) {
	undone := 0
	for seed := range uint64(6) {
		b := roomtest.NewShop().Open(t, roomtest.Reference, sim.Config{Seed: seed, StoreDelay: 40 * time.Millisecond})
		var restores []tickwire.Restore
		counted := map[tickwire.PeerID]int{}
		b.SetUp = func(room *tickwire.Room) {
			room.OnRestore(func(r tickwire.Restore) { restores = append(restores, r) })
			room.OnUndone(func(p *tickwire.Peer, _ string, _ bool, count int) { counted[p.ID()] += count })
			room.OnAway(func(*tickwire.Peer) { t.Error("a player was away") })
			room.OnBack(func(*tickwire.Peer, tickwire.Return) { t.Error("a player came back") })
		}
		customers := []*customer{addCustomer(b, 1e6), addCustomer(b, 2e6)}
		id, _ := b.Players.Of(customers[0].Peer())
		b.Run(time.Duration(seed) * 70 * time.Millisecond)
		reached := b.Room.Tick()
		b.Crash()
		b.Run(500 * time.Millisecond)
		b.Restart()
		b.Run(3 * time.Second)
		settle(t, b, customers...)

		if len(restores) != 1 || !restores[0].WentBack || restores[0].Tick > reached || reached-restores[0].Tick > 20 {
			t.Fatalf("seed %d: the room had reached tick %d, and heard %v", seed, reached, restores)
		}
		for _, c := range customers {
			if len(c.restores) != 1 || c.restores[0].Tick != restores[0].Tick || !c.restores[0].WentBack || counted[c.ID()] != len(c.restores[0].Undone) {
				t.Fatalf("seed %d: a client heard %v, and the room %v with %d messages", seed, c.restores, restores, counted[c.ID()])
			}
			undone += counted[c.ID()]
		}
		if now, _ := b.Players.Of(customers[0].Peer()); now != id {
			t.Errorf("seed %d: the player had entity %d, and has %d", seed, id, now)
		}
	}
	if undone == 0 {
		t.Error("no crash undid a message")
	}
}

func TestCrashesInQuickSuccessionLoseNoMessageSilently(t *testing.T) {
	for seed := range uint64(4) {
		b := roomtest.NewShop().Open(t, roomtest.Reference, sim.Config{Seed: seed, StoreDelay: 30 * time.Millisecond})
		customers := []*customer{addCustomer(b, 1e6), addCustomer(b, 2e6)}
		for i := range 12 {
			if i%3 == 2 {
				b.Shutdown("")
				b.Run(100 * time.Millisecond)
			}
			b.Restart()
			b.Run(time.Duration(10+(int(seed)*377+i*613)%2200) * time.Millisecond)
		}
		b.Run(5 * time.Second)
		settle(t, b, customers...)
	}
}

func TestAServerThatStopsInGoodOrderLosesNothing(t *testing.T) {
	b := roomtest.NewShop().Open(t, roomtest.Reference, sim.Config{Seed: 1, StoreDelay: 20 * time.Millisecond, WorkDelay: 300 * time.Millisecond})
	var suspended, closed int
	var hash, reached uint64
	b.SetUp = func(room *tickwire.Room) {
		room.OnClose(func() { closed++ })
		room.OnSuspend(func() { suspended, hash, reached = suspended+1, room.Hash(), room.Tick() })
		room.OnLoad(func() {
			if room.Hash() != hash {
				t.Error("the room came back different")
			}
		})
	}
	c := addCustomer(b, 1e6)
	var receipts []error
	b.Buy.Call(c.Client, 7, func(_ uint32, err error) { receipts = append(receipts, err) })
	b.Run(250 * time.Millisecond)
	b.Shutdown("")
	b.Run(2 * time.Second)
	b.Restart()
	b.Run(3 * time.Second)
	settle(t, b, c)
	if want := []tickwire.Restore{{Tick: reached}}; fmt.Sprint(c.restores) != fmt.Sprint(want) || suspended != 1 || closed != 0 {
		t.Errorf("the client heard %v, want %v; %d suspends and %d closes", c.restores, want, suspended, closed)
	}
	if len(receipts) != 1 || receipts[0] != nil || fmt.Sprint(b.Till().Sold) != "map[7:1]" || len(b.Bank.Tries) != 1 {
		t.Errorf("receipts %v, sold %v, charges %v", receipts, b.Till().Sold, b.Bank.Tries)
	}
	for _, tries := range b.Bank.Tries {
		if tries != 1 {
			t.Errorf("the stop did not wait for the work, which ran %d times", tries)
		}
	}
}

func TestAPurchaseIsChargedUnderOneKeyAndConfirmedOnlyWhenDurable(t *testing.T) {
	retried := false
	for after := time.Duration(0); after < 700*time.Millisecond; after += 25 * time.Millisecond {
		b := roomtest.NewShop().Open(t, "rtt=40ms", sim.Config{Seed: 1, StoreDelay: 60 * time.Millisecond, WorkDelay: 80 * time.Millisecond})
		p := b.Play(sim.ClientConfig{})
		confirmed := 0
		b.Buy.Call(p.Client, 7, func(_ uint32, err error) {
			roomtest.Must(t, err)
			confirmed++
		})
		p.OnRestore(func(r tickwire.Restore) {
			if slices.ContainsFunc(r.Undone, func(u tickwire.UndoneMessage) bool { return u.FromClient }) {
				t.Errorf("after %v: the purchase was undone", after)
			}
		})
		b.Run(after)
		b.Restart()
		b.Run(4 * time.Second)
		if confirmed != 1 || b.Till().Sold[7] != 1 || len(b.Bank.Tries) != 1 {
			t.Fatalf("after %v: confirmed %d times, sold %v, charges %v", after, confirmed, b.Till().Sold, b.Bank.Tries)
		}
		for _, tries := range b.Bank.Tries {
			retried = retried || tries > 1
		}
	}
	if !retried {
		t.Error("no crash fell between the charge and its result being durable")
	}
}

func TestIDsThatWereUndoneAreNeverUsedAgain(t *testing.T) {
	b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1, StoreDelay: 400 * time.Millisecond})
	live, used, shotsOn := true, map[tickwire.ID]bool{}, map[uint64]int{}
	b.SetUp = func(room *tickwire.Room) {
		room.OnRestore(func(tickwire.Restore) {
			live = true
			room.SetTimeScale(0) // until the player is back to fire on the ticks that were undone
		})
		room.OnTick(func(s *tickwire.Step) {
			// With two, a reused number cannot always fall to a pellet, whose ID hides it.
			born := []tickwire.ID{b.Flags.Spawn(room, roomtest.Flag{}), b.Flags.Spawn(room, roomtest.Flag{})}
			for id, pellet := range b.Pellets.All(room) {
				if live && pellet.Shot>>2 == s.Tick {
					born = append(born, id)
					shotsOn[s.Tick]++
				}
			}
			for _, id := range born {
				if live && used[id] {
					t.Fatalf("id %d is used again", id)
				}
				used[id] = true
			}
		})
	}
	p, rejected := b.Play(sim.ClientConfig{}), 0
	p.Frame = func() { b.Pad.Set(p.Client, roomtest.Controls{Fire: true}) }
	b.Run(time.Second)
	bot := b.Room.AddBot("undone").ID()
	b.Run(20 * time.Millisecond)
	live = false
	b.Restart()
	b.Run(3 * time.Second)
	b.Pellets.OnReject(p.Client, func(tickwire.ID) { rejected++ })
	b.Room.SetTimeScale(1)
	b.Run(time.Second)
	if b.Room.Peer(bot) != nil || b.Room.AddBot("new").ID() <= bot {
		t.Errorf("peer %d was not undone, or is used again", bot)
	}
	if !slices.Contains(slices.Collect(maps.Values(shotsOn)), 2) || rejected > 0 {
		t.Errorf("no tick had a shot both times, or %d predicted shots were rejected", rejected)
	}
}

func TestAGameThatIsNotDeterministicComesBackAsItReallyWas(t *testing.T) {
	b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1})
	var global uint32
	was := map[uint64]uint32{}
	checked := false
	b.SetUp = func(room *tickwire.Room) {
		first := len(was) == 0
		room.OnTick(func(s *tickwire.Step) {
			global++
			b.Tills.Get(room).Restocks = global
			if first {
				was[s.Tick] = global
			}
		})
		room.OnLoad(func() {
			if got := b.Tills.Get(room).Restocks; got != was[room.Tick()] {
				t.Errorf("tick %d has %d, and had %d", room.Tick(), got, was[room.Tick()])
			}
		})
		room.OnRestore(func(r tickwire.Restore) {
			checked = true
			if got := b.Tills.Get(room).Restocks; got != was[r.Tick] || uint64(len(was))-r.Tick > 60 {
				t.Errorf("tick %d of %d has %d, and had %d", r.Tick, len(was), got, was[r.Tick])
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

func TestAChangeFromOutsideAnUpdateSurvivesACrash(t *testing.T) {
	b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1})
	b.Play(sim.ClientConfig{})
	id := b.Flags.Spawn(b.Room, roomtest.Flag{At: 9})
	b.Run(400 * time.Millisecond)
	reached := b.Room.Tick()
	b.Restart()
	b.Run(time.Millisecond)
	if flag := b.Flags.Get(b.Room, id); flag == nil || flag.At != 9 || reached-b.Room.Tick() > 16 {
		t.Errorf("got %v on tick %d of %d", flag, b.Room.Tick(), reached)
	}
}

// flakyStore fails each write while it is full, or only those of one room.
type flakyStore struct {
	save.Store
	full bool
	only string
}

type flakyClaim struct {
	save.Claim
	store *flakyStore
}

var errDiskFull = errors.New("no space left on device")

func (s *flakyStore) Claim(ctx context.Context, room string) (save.Claim, error) {
	claim, err := s.Store.Claim(ctx, room)
	if s.only != "" && room != s.only {
		return claim, err
	}
	return flakyClaim{claim, s}, err
}

func (c flakyClaim) Replace(ctx context.Context, record []byte) error {
	if c.store.full {
		return errDiskFull
	}
	return c.Claim.Replace(ctx, record)
}

func (c flakyClaim) Append(ctx context.Context, record []byte) error {
	if c.store.full {
		return errDiskFull
	}
	return c.Claim.Append(ctx, record)
}

func TestARoomWaitsForAFullDiskAndNeverRunsASecondAhead(t *testing.T) {
	store := &flakyStore{Store: save.Memory()}
	b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1, Store: store})
	c := addCustomer(b, 1e6)
	filledAt := b.Room.Tick()
	store.full = true
	b.Run(4 * time.Second)
	if ran := b.Room.Tick() - filledAt; ran > 60 || ran < 40 {
		t.Errorf("%d ticks ran with nothing saved", ran)
	}
	store.full = false
	b.Run(2 * time.Second)
	b.Restart()
	b.Run(3 * time.Second)
	settle(t, b, c)
}

func TestNothingIsChargedOrConfirmedWhileItCouldBeUndone(t *testing.T) {
	store := &flakyStore{Store: save.Memory()}
	b := roomtest.NewShop().Open(t, "rtt=0ms", sim.Config{Seed: 1, Store: store, WorkDelay: 100 * time.Millisecond})
	p := b.Play(sim.ClientConfig{})
	confirmed := false
	store.full = true
	b.Buy.Call(p.Client, 7, func(uint32, error) { confirmed = true })
	b.Run(500 * time.Millisecond)
	if len(b.Bank.Tries) > 0 {
		t.Fatal("the card was charged for an order that was not stored")
	}
	store.full = false
	b.Within(time.Second, "the order to be stored", func() bool { return len(b.Bank.Tries) > 0 })
	store.full = true
	b.Run(500 * time.Millisecond)
	if b.Till().Sold[7] != 1 || confirmed {
		t.Fatalf("with the sale not stored, the till has %v and confirmed is %v", b.Till().Sold, confirmed)
	}
	store.full = false
	b.Within(time.Second, "the confirmation", func() bool { return confirmed })
}

func newFailingWorld(t *testing.T, store save.Store) (*sim.World, *roomtest.Shop, *tickwire.Room) {
	g, w := roomtest.NewShop(), sim.New(sim.Config{Seed: 1, Store: store, Log: roomtest.Quiet})
	room, err := g.NewRoom(tickwire.RoomConfig{}, nil)
	roomtest.Must(t, err)
	return w, g, room
}

func TestARoomFailsIfItsStoreStaysFullAndKeepsItsLastSave(t *testing.T) {
	store := &flakyStore{Store: save.Memory()}
	w, _, room := newFailingWorld(t, store)
	roomtest.Must(t, w.AddRoom("", room))
	w.Run(2 * time.Second)
	store.full = true
	w.Run(25 * time.Second)
	if _, err := store.Read(t.Context(), ""); err != nil || !errors.Is(w.Err(), errDiskFull) || len(w.Rooms()) > 0 {
		t.Errorf("reading gives %v, and the server has %v with the rooms %q", err, w.Err(), w.Rooms())
	}
}

func TestOnlyTheLastServerToClaimARoomGoesOn(t *testing.T) {
	store := save.Memory()
	first, _, room := newFailingWorld(t, store)
	roomtest.Must(t, first.AddRoom("", room))
	first.Run(2 * time.Second)
	second, _, rival := newFailingWorld(t, store)
	roomtest.Must(t, second.AddRoom("", rival))
	first.Run(400 * time.Millisecond)
	second.Run(2 * time.Second)
	if !errors.Is(first.Err(), save.ErrClaimed) || len(first.Rooms()) > 0 || second.Err() != nil || rival.Tick() < 200 {
		t.Errorf("the first has %v, and the second %v on tick %d", first.Err(), second.Err(), rival.Tick())
	}
}

func TestADamagedRoomIsRefusedAndLeftAsItIs(t *testing.T) {
	store := save.Memory()
	roomtest.Must(t, store.Write(t.Context(), "", []byte("not a record")))
	w, _, room := newFailingWorld(t, store)
	err := w.AddRoom("", room)
	w.Run(2 * time.Second)
	records, _ := store.Read(t.Context(), "")
	if !errors.Is(err, save.ErrDamaged) || len(records) != 1 || string(records[0]) != "not a record" {
		t.Errorf("got %v, and the store has %q", err, records)
	}
}

func TestAnEmptyRoomIsKeptAndAClosedOneDeleted(t *testing.T) {
	b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1, StoreDelay: 10 * time.Millisecond})
	b.Play(sim.ClientConfig{Player: "ann"}).Close()
	b.Run(10 * time.Second)
	claimed, _ := b.Store.Claimed(t.Context())
	if len(b.Rooms()) > 0 || len(claimed) > 0 {
		t.Fatalf("the rooms %q are open, and %q claimed", b.Rooms(), claimed)
	}
	p := b.Play(sim.ClientConfig{Player: "ann"})
	if _, me := b.Players.Of(p.Peer()); me.Ammo != 2 {
		t.Errorf("it is the player's visit %d", me.Ammo)
	}
	b.Room.Close("over")
	b.Run(3 * time.Second)
	if _, err := b.Store.Read(t.Context(), ""); !errors.Is(err, fs.ErrNotExist) || !errors.Is(p.Err(), tickwire.ErrShutdown) {
		t.Errorf("reading gives %v, and the client has %v", err, p.Err())
	}
}

func TestAPlayerWhoJoinsJustBeforeACrashIsNotLeftOut(t *testing.T) {
	b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1, StoreDelay: 200 * time.Millisecond})
	b.Play(sim.ClientConfig{})
	p := b.Add(sim.ClientConfig{})
	b.Within(3*time.Second, "admission", p.Net.Admitted)
	b.Restart()
	b.Run(4 * time.Second)
	if p.Status() != tickwire.Playing {
		t.Errorf("the player is %v: %v", p.Status(), p.Err())
	}
}

func TestTheCheckFindsStateThatTheGameDidNotRegister(t *testing.T) {
	for _, registered := range []bool{true, false} {
		g := roomtest.NewShop()
		newRoom := func() (*tickwire.Room, error) {
			room, err := g.NewRoom(tickwire.RoomConfig{}, &roomtest.Bank{Tries: map[string]int{}})
			var waves uint32
			if registered {
				room.Keep("waves", &waves)
			}
			room.Every(700*time.Millisecond, func() {
				waves++
				g.Tills.Get(room).Restocks = waves
			})
			return room, err
		}
		room, _ := newRoom()
		m := &roomtest.Match{World: sim.New(sim.Config{Seed: 1}), T: t, Game: g.Game, Room: room}
		roomtest.Must(t, m.AddRoom("", room))
		m.CheckSaves(room, newRoom)
		b := &roomtest.Business{Match: m, Shop: g}
		c := addCustomer(b, 1e6)
		g.Buy.Call(c.Client, 1, func(uint32, error) {})
		flag, _ := g.Flags.Of(c.Peer())
		for i := range int32(20) {
			roomtest.Must(t, g.Flags.Write(c.Client, flag, roomtest.Flag{At: i}))
			m.Run(150 * time.Millisecond)
		}
		if err := m.Close(); registered != (err == nil) || err != nil && !strings.Contains(err.Error(), `single "till" 1 has Restocks: 2 != 1`) {
			t.Errorf("registered %v: %v", registered, err)
		}
	}
}
