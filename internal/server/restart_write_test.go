package server_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/sim"
)

// flagBearer is a player who writes a flag and sends commands, in a shop whose link and disk can fail.
type flagBearer struct {
	*roomtest.Business
	p      *roomtest.Player
	flag   tickwire.ID
	look   *tickwire.CommandType[bool]
	ask    *tickwire.RequestType[bool, bool]
	store  flakyStore
	outage roomtest.Outage
	// found is where each command or request found the flag, and undone names those that were reported.
	found  []int32
	undone []string
}

// onEachChannel runs a test with a command on each kind of reliable channel.
func onEachChannel(t *testing.T, test func(*testing.T, *flagBearer)) {
	for i, channel := range []tickwire.Option{tickwire.ReliableOrdered, tickwire.ReliableUnordered, tickwire.Lane(3)} {
		t.Run(fmt.Sprint(i), func(t *testing.T) { test(t, newFlagBearer(t, channel)) })
	}
}

func newFlagBearer(t *testing.T, channel tickwire.Option) *flagBearer {
	g := roomtest.NewShop()
	f := &flagBearer{store: flakyStore{Store: save.Memory()}}
	f.look, f.ask = tickwire.Command[bool](g.Game, "look", channel), tickwire.Request[bool, bool](g.Game, "ask")
	f.Business = g.Open(t, "rtt=20ms", sim.Config{Seed: 1, Store: &f.store})
	f.SetUp = func(room *tickwire.Room) {
		find := func() { f.found = append(f.found, g.Flags.Get(room, f.flag).At) }
		f.look.Handle(room, func(*tickwire.Peer, bool) { find() })
		f.ask.Handle(room, func(*tickwire.Peer, bool) (bool, error) { find(); return true, nil })
		room.OnViolation(func(_ *tickwire.Peer, v guard.Violation, _ guard.Action) { t.Errorf("reported: %v", v) })
	}
	f.p = f.Play(sim.ClientConfig{Filter: f.outage.Passes})
	f.flag, _ = g.Flags.Of(f.p.Peer())
	f.p.OnRestore(func(r tickwire.Restore) {
		for _, u := range r.Undone {
			f.undone = append(f.undone, u.Name)
		}
	})
	return f
}

func (f *flagBearer) write(at int32) {
	f.T.Helper()
	roomtest.Must(f.T, f.Flags.Write(f.p.Client, f.flag, roomtest.Flag{At: at}))
}

func (f *flagBearer) send() {
	f.T.Helper()
	roomtest.Must(f.T, f.look.Send(f.p.Client, true))
}

// restart mends the link and the disk.
func (f *flagBearer) restart() {
	f.Restart()
	f.store.full, f.outage = false, roomtest.Outage{}
}

func (f *flagBearer) expect(found []int32, undone ...string) {
	f.T.Helper()
	f.Run(3 * time.Second)
	if !slices.Equal(f.found, found) || !slices.Equal(f.undone, undone) {
		f.T.Errorf("the commands found %v, and %v were undone; want %v and %v", f.found, f.undone, found, undone)
	}
}

func TestACommandFindsItsWriteWhenACrashGivesTheEntityBack(t *testing.T) {
	onEachChannel(t, func(_ *testing.T, f *flagBearer) {
		f.store.full, f.outage.Up = true, true
		f.write(7)
		f.send()
		f.Room.SetOwner(f.flag, nil)
		f.Run(300 * time.Millisecond)
		f.restart()
		f.expect([]int32{7})
	})
}

func TestACommandFindsAWriteThatWasTakenAndUndone(t *testing.T) {
	onEachChannel(t, func(_ *testing.T, f *flagBearer) {
		f.store.full = true
		f.write(7)
		f.Run(300 * time.Millisecond)
		f.outage.Up = true
		f.send()
		f.Run(50 * time.Millisecond)
		f.restart()
		f.expect([]int32{7})
	})
}

func TestAWriteThatWasTakenAndUndoneIsMadeAgain(t *testing.T) {
	f := newFlagBearer(t, tickwire.ReliableOrdered)
	f.store.full = true
	f.write(7)
	f.Run(300 * time.Millisecond)
	f.restart()
	f.Run(time.Second)
	roomtest.Equal(t, "the flag", f.Flags.Get(f.Room, f.flag).At, 7)
}

func TestWritesOutlastASceneThatIsGivenUpBeforeTheirEntityComes(t *testing.T) {
	type banner struct {
		At    int32
		Cloth []byte
	}
	g := roomtest.NewShop()
	banners := tickwire.Entity[banner](g.Game, "banner", tickwire.OwnerWritten())
	b := g.Open(t, "rtt=20ms,rate=1mbit", sim.Config{Seed: 1})
	var id tickwire.ID
	var found []int32
	b.SetUp = func(room *tickwire.Room) {
		room.OnJoin(func(p *tickwire.Peer) { id = banners.SpawnOwned(p, banner{Cloth: roomtest.Noise(1, 200_000)}) })
		room.OnRestore(func(tickwire.Restore) { roomtest.Must(t, g.Signs.Set(room, "closed")) })
		g.Notes.Handle(room, func(*tickwire.Peer, roomtest.Note) { found = append(found, banners.Get(room, id).At) })
	}
	p := b.Play(sim.ClientConfig{})
	b.Run(3 * time.Second)
	b.Shutdown("")
	b.Run(50 * time.Millisecond)
	for at := range int32(3) {
		_, mine, _ := banners.Mine(p.Client)
		mine.At = 1 + at
		roomtest.Must(t, banners.Write(p.Client, id, mine))
		if at < 2 {
			roomtest.Must(t, g.Notes.Send(p.Client, roomtest.Note{}))
		}
	}
	b.Restart()
	b.Run(3 * time.Second)
	if last := banners.Get(b.Room, id).At; !slices.Equal(found, []int32{1, 2}) || last != 3 {
		t.Errorf("the commands found %v, and the banner is at %d", found, last)
	}
}

func TestEachCommandThatWaitedForARestoreFindsItsOwnWrite(t *testing.T) {
	onEachChannel(t, func(_ *testing.T, f *flagBearer) {
		f.Shutdown("")
		f.Run(50 * time.Millisecond)
		for at := range int32(3) {
			f.write(1 + at)
			f.send()
		}
		f.restart()
		f.expect([]int32{1, 2, 3})
	})
}

func TestACommandGoesOnWithoutAWriteWhoseEntityWasTakenAway(t *testing.T) {
	f := newFlagBearer(t, tickwire.ReliableOrdered)
	f.outage = roomtest.Outage{Up: true, Down: true}
	f.write(7)
	f.send()
	f.Room.SetOwner(f.flag, nil)
	f.Run(time.Second)
	f.restart()
	f.expect([]int32{0})
}

func TestMessagesAreUndoneWithTheOwnershipThatTheirWriteRestedOn(t *testing.T) {
	onEachChannel(t, func(t *testing.T, f *flagBearer) {
		f.Room.SetOwner(f.flag, nil)
		f.Run(2 * time.Second)
		f.store.full = true
		f.Room.SetOwner(f.flag, f.p.Peer())
		f.Run(300 * time.Millisecond)
		f.outage.Up = true
		f.send()
		f.write(7)
		f.send()
		var failure error
		f.ask.Call(f.p.Client, true, func(_ bool, err error) { failure = err })
		f.p.OnRestore(func(tickwire.Restore) {
			if f.Flags.Write(f.p.Client, f.flag, roomtest.Flag{At: 8}) == nil {
				t.Error("the client can still write the flag")
			}
		})
		f.Run(50 * time.Millisecond)
		f.restart()
		f.expect([]int32{0}, "look", "ask")
		if failure == nil {
			t.Error("the call did not fail")
		}
	})
}
