package server_test

import (
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/sim"
)

// restartOften stops and starts a shop's server at ever other moments of its play, by turns in good order and by a crash.
func restartOften(b *roomtest.Business) {
	for i := range 10 {
		if i%2 == 0 {
			b.Shutdown("")
			b.Run(50 * time.Millisecond)
		}
		b.Restart()
		b.Run(time.Duration(1700+i*173) * time.Millisecond)
	}
}

func TestAMessageWaitsForItsStateThroughARestore(t *testing.T) {
	b := roomtest.NewShop().Open(t, "rtt=100ms,jitter=30ms,loss=10%", sim.Config{Seed: 1})
	b.SetUp = func(room *tickwire.Room) {
		b.Notes.Handle(room, func(*tickwire.Peer, roomtest.Note) { b.Tills.Get(room) }) // or the change is sent late
	}
	c := addCustomer(b, 1e6)
	b.Echoes.Receive(c.Client, func(n roomtest.Note) {
		if !slices.Contains(b.Tills.Get(c.Client).Notes, n.N) {
			t.Fatalf("echo %d came before the till of its tick", n.N)
		}
	})
	restartOften(b)
	settle(t, b, c)
}

func TestACommandKeepsItsPlaceAmongWritesThroughARestore(t *testing.T) {
	b := roomtest.NewShop().Open(t, "rtt=100ms", sim.Config{Seed: 1})
	handled := 0
	b.SetUp = func(room *tickwire.Room) {
		b.Notes.Handle(room, func(from *tickwire.Peer, n roomtest.Note) {
			if _, flag := b.Flags.Of(from); flag.At != int32(n.N) {
				t.Fatalf("command %d found write %d", n.N, flag.At)
			}
			handled++
		})
	}
	p, n := b.Play(sim.ClientConfig{FrameRate: 20}), int32(0)
	id, _ := b.Flags.Of(p.Peer())
	p.Frame = func() {
		if n++; b.Flags.Write(p.Client, id, roomtest.Flag{At: n}) == nil {
			roomtest.Must(t, b.Notes.Send(p.Client, roomtest.Note{N: uint32(n)}))
		}
	}
	if restartOften(b); handled < 400 {
		t.Errorf("%d commands were handled", handled)
	}
}

func TestALevelIsDrawnWithItsOwnEntitiesThroughARestore(t *testing.T) {
	b := roomtest.NewShop().Open(t, "rtt=100ms", sim.Config{Seed: 1})
	b.SetUp = func(room *tickwire.Room) {
		room.Every(300*time.Millisecond, func() {
			for id, flag := range b.Flags.All(room) {
				if flag.At > 0 {
					room.Despawn(id)
				}
			}
			level := len(*b.Signs.Get(room)) + 1
			roomtest.Must(t, b.Signs.Set(room, string(make([]byte, level))))
			b.Flags.Spawn(room, roomtest.Flag{At: int32(level)})
		})
	}
	p, drawn := b.Play(sim.ClientConfig{}), 0
	p.Frame = func() {
		for _, flag := range b.Flags.Render(p.Client) {
			if level := len(*b.Signs.Get(p.Client)); flag.At > 0 && int(flag.At) != level {
				t.Fatalf("the flag of level %d is drawn in level %d", flag.At, level)
			}
			drawn = max(drawn, int(flag.At))
		}
	}
	if restartOften(b); drawn < 50 {
		t.Errorf("the last level drawn is %d", drawn)
	}
}

func TestALevelThatIsSetBetweenSlowTicksWaitsForItsEntitiesThroughARestore(t *testing.T) {
	b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1})
	p := b.Play(sim.ClientConfig{})
	old, _ := b.Flags.Of(p.Peer())
	b.SetUp = func(room *tickwire.Room) {
		room.OnRestore(func(tickwire.Restore) {
			room.Despawn(old)
			roomtest.Must(t, b.Signs.Set(room, "closed"))
		})
	}
	p.Frame = func() {
		if *b.Signs.Get(p.Client) == "closed" && roomtest.Count(b.Flags.Render(p.Client)) > 0 {
			t.Fatal("the old level's flag is drawn in the new")
		}
	}
	b.Room.SetTimeScale(1.0 / 64)
	b.Run(100 * time.Millisecond)
	b.Shutdown("")
	b.Run(50 * time.Millisecond)
	b.Restart()
	b.Within(5*time.Second, "the level", func() bool { return *b.Signs.Get(p.Client) == "closed" })
	b.Run(time.Second)
}

func TestAPlayerWhoIsKickedAsItFollowsItsRoomDrawsNoBareLevel(t *testing.T) {
	b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1})
	p := b.Play(sim.ClientConfig{})
	b.SetUp = func(room *tickwire.Room) {
		room.OnRestore(func(tickwire.Restore) {
			b.Flags.Spawn(room, roomtest.Flag{At: 1})
			roomtest.Must(t, b.Signs.Set(room, "closed"))
		})
	}
	p.OnRestore(func(tickwire.Restore) { p.Peer().Kick("") })
	p.Draw = func() {
		if *b.Signs.Get(p.Client) == "closed" && roomtest.Count(b.Flags.Render(p.Client)) != 2 {
			t.Fatal("the new level is drawn without its flags")
		}
	}
	b.Restart()
	b.Within(5*time.Second, "the kick", func() bool { return p.Err() != nil })
	roomtest.Equal(t, "the sign", *b.Signs.Get(p.Client), "closed")
}

func TestCommandsThatWaitedForARestoreAreNoViolation(t *testing.T) {
	g := roomtest.NewShop()
	limited := tickwire.Command[bool](g.Game, "limited", tickwire.RateLimit(2, 2))
	b := g.Open(t, "rtt=20ms", sim.Config{Seed: 1})
	sent, handled := 0, 0
	b.SetUp = func(room *tickwire.Room) {
		limited.Handle(room, func(*tickwire.Peer, bool) { handled++ })
		room.OnViolation(func(_ *tickwire.Peer, v guard.Violation, _ guard.Action) { t.Errorf("reported: %v", v) })
	}
	p := b.Play(sim.ClientConfig{})
	b.Crash()
	for range 8 {
		roomtest.Must(t, limited.Send(p.Client, true))
		sent++
		b.Run(time.Second / 2)
	}
	b.Restart()
	if b.Run(8 * time.Second); handled != sent {
		t.Errorf("%d of %d were handled", handled, sent)
	}
}

func TestANewcomerOutwaitsAFullDisk(t *testing.T) {
	store := &flakyStore{Store: save.Memory()}
	b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1, Store: store})
	b.Play(sim.ClientConfig{})
	store.full = true
	b.Run(2 * time.Second)
	p := b.Add(sim.ClientConfig{})
	b.Run(12 * time.Second)
	store.full = false
	p.AwaitPlaying()
}

func TestASlowClientsFirstInputsAreInTime(t *testing.T) {
	g := roomtest.NewGunners()
	m := roomtest.NewMatch(t, g.Game, "rtt=250ms", tickwire.RoomConfig{TickRate: 10})
	for range 12 {
		p := m.Play(sim.ClientConfig{FrameRate: 10})
		if m.Run(2 * time.Second); p.Peer().Stats().InputsMissed > 0 {
			t.Errorf("peer %d had %d inputs missed", p.ID(), p.Peer().Stats().InputsMissed)
		}
		p.Close()
	}
}

func TestAWelcomeThatIsReadAsTheRoomMovesAgainLosesNoMessage(t *testing.T) {
	for after := 10 * time.Millisecond; after < 200*time.Millisecond; after += 60 * time.Millisecond {
		b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1})
		c := addCustomer(b, 1e6)
		b.Restart()
		b.Within(3*time.Second, "the restore", func() bool { return c.Stats().Resumes > 0 })
		c.Net.Freeze(2*time.Second + after)
		b.Run(after)
		b.Restart()
		b.Run(4 * time.Second)
		settle(t, b, c)
	}
}

func TestADistantPlayerFollowsARestore(t *testing.T) {
	for _, net := range []string{"rtt=400ms", "rtt=900ms"} {
		b := roomtest.NewShop().Open(t, net, sim.Config{Seed: 1})
		c := addCustomer(b, 1e6)
		b.Restart()
		b.Run(6 * time.Second)
		settle(t, b, c)
	}
}

func TestAReloadedClientsPressesRunHoweverOftenTheRoomIsRestoredAsItLoads(t *testing.T) {
	b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1})
	var returns []tickwire.Return
	b.SetUp = func(room *tickwire.Room) {
		room.OnBack(func(_ *tickwire.Peer, r tickwire.Return) { returns = append(returns, r) })
	}
	old := addCustomer(b, 1e6)
	b.Run(time.Second)
	p := b.AddWith(b.Shop.Game, tickwire.ClientConfig{ManualLoad: true}, sim.ClientConfig{Resume: old.Net.Kill()})
	for range 3 {
		b.Run(time.Second)
		b.Restart()
	}
	b.Run(time.Second)
	p.Loaded()
	p.AwaitPlaying()
	b.Pad.Set(p.Client, roomtest.Controls{Fire: true})
	b.Pad.Set(p.Client, roomtest.Controls{})
	b.Run(300 * time.Millisecond)
	roomtest.Equal(t, "shots", roomtest.Count(b.Pellets.All(b.Room)), 1)
	if len(returns) == 0 || !returns[len(returns)-1].Reloaded {
		t.Errorf("the game heard %+v", returns)
	}
}

func TestAnAbsentPlayerIsTransferredJustAfterALevelHasChanged(t *testing.T) {
	store := &flakyStore{Store: save.Memory()}
	b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1, Store: store})
	var leaver *tickwire.Peer
	b.SetUp = func(room *tickwire.Room) {
		room.OnTick(func(*tickwire.Step) {
			if peer := leaver; peer != nil {
				leaver = nil
				roomtest.Must(t, peer.Transfer("other"))
			}
		})
	}
	p := b.Play(sim.ClientConfig{})
	b.Flags.Spawn(b.Room, roomtest.Flag{})
	roomtest.Must(t, b.Signs.Set(b.Room, "closed"))
	b.Run(100 * time.Millisecond)
	p.Net.Suspend(8 * time.Second)
	store.full = true
	b.Run(7 * time.Second)
	store.full, leaver = false, p.Peer()
	b.Run(5 * time.Second)
	roomtest.Equal(t, "the sign", *b.Signs.Get(p.Client), "open")
}
