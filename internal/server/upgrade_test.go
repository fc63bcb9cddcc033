package server_test

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/sim"
)

var upgradeSeeds = flag.Uint64("upgrades", 4, "how many seeds measure outages")

// upgraded is a shop whose Room is the one that is running, and not one that is only on trial.
type upgraded struct {
	*roomtest.Business
	customers []*customer
	// ran has the room that ran each tick, and outage is the longest that a client went without a snapshot.
	ran    map[uint64]*tickwire.Room
	twice  int
	outage time.Duration
}

func newUpgraded(t *testing.T, seed uint64, players int) *upgraded {
	b := &upgraded{ran: map[uint64]*tickwire.Room{}}
	b.Business = roomtest.NewShop().Open(t, roomtest.Reference, sim.Config{Seed: seed, StoreDelay: 10 * time.Millisecond, WorkDelay: 300 * time.Millisecond})
	b.SetUp = func(room *tickwire.Room) {
		room.OnTick(func(s *tickwire.Step) {
			if b.ran[s.Tick] != nil {
				b.twice++
			}
			b.ran[s.Tick], b.Room = room, room
		})
	}
	var all []*roomtest.Player
	for range players - 2 {
		all = append(all, b.Play(sim.ClientConfig{}))
	}
	for i := range uint32(min(players, 2)) {
		b.customers = append(b.customers, addCustomer(b.Business, (i+1)*1e6))
		all = append(all, b.customers[i].Player)
	}
	b.Run(100 * time.Millisecond)
	for _, c := range all {
		count, at := c.Stats().Snapshots, b.Now()
		b.Every(5*time.Millisecond, func() {
			if now := c.Stats().Snapshots; now != count {
				count, at = now, b.Now()
			}
			b.outage = max(b.outage, b.Now()-at)
		})
	}
	return b
}

func (b *upgraded) upgrade(cfg sim.UpgradeConfig) error {
	u := b.Upgrade(cfg)
	b.Within(20*time.Second, "the upgrade's end", u.Done)
	return u.Err()
}

// check is for a room that has lost nothing, and has moved so many times.
func (b *upgraded) check(t *testing.T, moves int) {
	t.Helper()
	settle(t, b.Business, b.customers...)
	if b.twice > 0 {
		t.Errorf("%d ticks ran twice", b.twice)
	}
	for _, c := range b.customers {
		if len(c.restores) != moves || slices.ContainsFunc(c.restores, func(r tickwire.Restore) bool { return r.WentBack }) {
			t.Errorf("a client heard %v, want %d moves", c.restores, moves)
		}
	}
}

func TestAnUpgradeLosesNothingAndIsShort(t *testing.T) {
	for seed := range *upgradeSeeds {
		b := newUpgraded(t, seed, 8)
		cfg := sim.UpgradeConfig{SamePort: seed%2 == 1}
		for range 2 {
			roomtest.Must(t, b.upgrade(cfg))
			b.Run(time.Second)
		}
		b.check(t, 2)
		t.Logf("seed %d, same port %v: %v", seed, cfg.SamePort, b.outage)
		if b.outage > 500*time.Millisecond {
			t.Errorf("seed %d: a client had no snapshot for %v", seed, b.outage)
		}
		if claimed, _ := b.Store.Claimed(t.Context()); len(claimed) != 1 {
			t.Errorf("seed %d: the store has %q", seed, claimed)
		}
	}
}

func TestClientsAreBackSoonAfterACrash(t *testing.T) {
	for seed := range *upgradeSeeds / 2 {
		b := newUpgraded(t, seed, 8)
		b.Crash()
		b.Run(500 * time.Millisecond)
		b.Restart()
		b.Run(2 * time.Second)
		settle(t, b.Business, b.customers...)
		t.Logf("seed %d: %v", seed, b.outage)
		if b.outage > 2*time.Second {
			t.Errorf("seed %d: a client had no snapshot for %v", seed, b.outage)
		}
	}
}

func TestARoomPlaysOnIfTheNewBuildCannotLoadIt(t *testing.T) {
	builds := map[string]func(string) (*tickwire.Room, error){
		"till": func(string) (*tickwire.Room, error) {
			return tickwire.NewRoom(roomtest.NewGunners().Game, tickwire.RoomConfig{Saving: true})
		},
		"RoomConfig.Saving": func(string) (*tickwire.Room, error) {
			return tickwire.NewRoom(roomtest.NewShop().Game, tickwire.RoomConfig{})
		},
		"no map": func(string) (*tickwire.Room, error) { return nil, errors.New("no map") },
		"a bug":  func(string) (*tickwire.Room, error) { panic("a bug") },
	}
	b := newUpgraded(t, 1, 2)
	first := b.Room
	for want, open := range builds {
		if err := b.upgrade(sim.UpgradeConfig{Open: open}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want it to name %q", err, want)
		}
		b.Run(10 * time.Millisecond)
	}
	if b.check(t, 0); b.Room != first || b.outage > 250*time.Millisecond {
		t.Errorf("the room was disturbed, for %v", b.outage)
	}
}

func TestOneProcessHasTheRoomWhateverFailsAndWhenever(t *testing.T) {
	faults := map[string]func(*upgraded, *sim.Upgrade){
		"the new dies": func(b *upgraded, u *sim.Upgrade) {
			taken := u.Done()
			if u.Kill(); taken {
				b.Run(200 * time.Millisecond)
				b.Restart()
			}
		},
		"the old dies": func(b *upgraded, u *sim.Upgrade) {
			if !u.Done() {
				b.Crash()
			}
			if b.Run(100 * time.Millisecond); u.Err() != nil {
				b.Restart()
			}
		},
		"both die":        func(b *upgraded, _ *sim.Upgrade) { b.Restart() },
		"the link is cut": func(_ *upgraded, u *sim.Upgrade) { u.CutLink() },
	}
	for name, fault := range faults {
		for _, samePort := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", same port ", samePort), func(t *testing.T) {
				t.Parallel()
				cfg := sim.UpgradeConfig{SamePort: samePort, Delay: 8 * time.Millisecond}
				trial := newUpgraded(t, 1, 1)
				began := trial.Now()
				roomtest.Must(t, trial.upgrade(cfg))
				took, outcomes := trial.Now()-began, map[bool]int{}
				for after := time.Duration(0); after < took+30*time.Millisecond; after += 7 * time.Millisecond {
					if after > 40*time.Millisecond && after < took-70*time.Millisecond {
						after += 70 * time.Millisecond // the client is connecting
					}
					b := newUpgraded(t, 1, 1)
					u := b.Upgrade(cfg)
					b.Run(after)
					fault(b, u)
					b.Run(3 * time.Second)
					outcomes[u.Done() && u.Err() == nil]++
					if name == "the link is cut" || name == "the new dies" && u.Err() != nil {
						b.check(t, len(b.customers[0].restores))
					} else {
						settle(t, b.Business, b.customers...)
					}
					if t.Failed() {
						t.Fatalf("that was %v into an upgrade of %v, which has %v", after, took, u.Err())
					}
				}
				if len(outcomes) < 2 && name != "the old dies" {
					t.Errorf("each upgrade ended alike: %v", outcomes)
				}
			})
		}
	}
}

func TestAnUpgradeWaitsForAJob(t *testing.T) {
	b := newUpgraded(t, 1, 1)
	var receipts []error
	b.Buy.Call(b.customers[0].Client, 7, func(_ uint32, err error) { receipts = append(receipts, err) })
	b.Run(200 * time.Millisecond)
	roomtest.Must(t, b.upgrade(sim.UpgradeConfig{SamePort: true}))
	b.check(t, 1)
	for _, tries := range b.Bank.Tries {
		if tries != 1 {
			t.Errorf("the work ran %d times", tries)
		}
	}
	if len(receipts) != 1 || receipts[0] != nil || b.Till().Sold[7] != 1 {
		t.Errorf("receipts %v, sold %v", receipts, b.Till().Sold)
	}
}

func TestAPlayerWhoIsAwayFollowsTheRoom(t *testing.T) {
	for _, samePort := range []bool{false, true} {
		b := newUpgraded(t, 1, 2)
		absent := b.customers[0]
		absent.Net.Block(sim.UDP)
		b.Run(6 * time.Second)
		for range 2 {
			roomtest.Must(t, b.upgrade(sim.UpgradeConfig{SamePort: samePort}))
			b.Run(3 * time.Second)
		}
		if !absent.Peer().Away() {
			t.Error("the new room does not have the player as away")
		}
		absent.Net.Block(0)
		b.Run(3 * time.Second)
		if settle(t, b.Business, b.customers...); absent.Peer().Away() {
			t.Error("the player is still away")
		}
	}
}

func TestAnUpgradeIsCalledOffIfClientsCannotReachTheNewServer(t *testing.T) {
	b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1})
	var first sim.Datagram
	p := b.Play(sim.ClientConfig{Filter: func(d sim.Datagram) bool {
		if !first.Addr.IsValid() {
			first = d
		}
		return d.Addr == first.Addr || d.Direction == netsim.Down
	}})
	u := b.Upgrade(sim.UpgradeConfig{})
	b.Run(4 * time.Second)
	if !strings.Contains(fmt.Sprint(u.Err()), "only 0 of 1 clients") || p.Status() != tickwire.Playing {
		t.Errorf("the upgrade has %v, and the player is %v", u.Err(), p.Status())
	}
}

func TestClientsOnStreamsAndNewPlayersFollowAnUpgrade(t *testing.T) {
	for seed := range uint64(6) {
		b := newUpgraded(t, seed, 0)
		players := []*roomtest.Player{b.Play(sim.ClientConfig{Paths: sim.WebSocket})}
		u := b.Upgrade(sim.UpgradeConfig{SamePort: seed%2 == 1})
		for range 9 {
			players = append(players, b.Add(sim.ClientConfig{}))
			b.Run(130 * time.Millisecond)
		}
		b.Run(3 * time.Second)
		roomtest.Must(t, u.Err())
		for i, p := range players {
			if p.Status() != tickwire.Playing {
				t.Errorf("seed %d: player %d is %v: %v", seed, i, p.Status(), p.Net.Err())
			}
		}
	}
}

func TestAPlayerWhoIsTransferredDuringAnUpgradeArrives(t *testing.T) {
	for after := time.Duration(0); after < 200*time.Millisecond; after += 12 * time.Millisecond {
		b := roomtest.NewShop().Open(t, "rtt=40ms", sim.Config{Seed: 1, StoreDelay: 10 * time.Millisecond})
		arrived, leaveAt := 0, time.Hour
		b.SetUp = func(room *tickwire.Room) {
			room.OnTick(func(*tickwire.Step) {
				for p := range room.Peers() {
					if room.Name() == "" && b.Now() >= leaveAt {
						_ = p.Transfer("arena") // it is refused once the rooms are stopping
					}
				}
			})
			room.OnJoin(func(*tickwire.Peer) {
				if room.Name() == "arena" {
					arrived++
				}
			})
		}
		p := b.Play(sim.ClientConfig{})
		leaveAt = b.Now() + after
		u := b.Upgrade(sim.UpgradeConfig{})
		b.Run(3 * time.Second)
		if u.Err() != nil || p.Status() != tickwire.Playing || arrived != 1 {
			t.Errorf("after %v: the upgrade has %v, and the player is %v (%v) and arrived %d times", after, u.Err(), p.Status(), p.Err(), arrived)
		}
	}
}

func TestOnlyOneWinsWhenTheNewServerDecidesAsTheOldGivesUp(t *testing.T) {
	outcomes := map[bool]int{}
	for delay := 1980 * time.Millisecond; delay < 2120*time.Millisecond; delay += 10 * time.Millisecond {
		b := newUpgraded(t, 1, 1)
		b.customers[0].quiet = true
		u := b.Upgrade(sim.UpgradeConfig{Delay: delay})
		b.Within(20*time.Second, "the upgrade's end", u.Done)
		b.customers[0].quiet = false
		b.Run(time.Second)
		outcomes[u.Err() == nil]++
		b.check(t, map[bool]int{true: 1}[u.Err() == nil])
	}
	if len(outcomes) < 2 {
		t.Errorf("each upgrade ended alike: %v", outcomes)
	}
}

func TestANewServerGetsTheRoomsOfOneThatIsAlreadyStopping(t *testing.T) {
	b := newUpgraded(t, 1, 2)
	b.Shutdown("")
	roomtest.Must(t, b.upgrade(sim.UpgradeConfig{SamePort: true}))
	b.Run(3 * time.Second)
	b.check(t, 1)
}

type watchedFile struct{ writes, closes int }

func (f *watchedFile) Write(b []byte) (int, error) { f.writes++; return len(b), nil }
func (f *watchedFile) Close() error                { f.closes++; return nil }

func TestARoomThatFailsItsTrialClosesItsRecording(t *testing.T) {
	b := newUpgraded(t, 1, 1)
	for _, saving := range []bool{false, true} {
		var file watchedFile
		err := b.upgrade(sim.UpgradeConfig{Open: func(string) (*tickwire.Room, error) {
			return tickwire.NewRoom(roomtest.NewGunners().Game, tickwire.RoomConfig{Saving: saving, Record: &file})
		}})
		if b.Run(100 * time.Millisecond); err == nil || file != (watchedFile{closes: 1}) {
			t.Errorf("saving %v: the upgrade has %v, and the file %+v", saving, err, file)
		}
	}
}

func TestARoomThatClosesDuringAnUpgradeStaysClosed(t *testing.T) {
	t.Parallel()
	for i := range 2 * 40 {
		store, byGame := &flakyStore{Store: save.Memory(), only: "match"}, i%2 == 0
		b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 1, Store: store, StoreDelay: 20 * time.Millisecond})
		b.Play(sim.ClientConfig{Room: "other"})
		// The close comes at any time from before the upgrade to after it, and is slow to reach the store.
		closeAt := b.Now() + 450*time.Millisecond + time.Duration(i/2)*9*time.Millisecond
		closed, ticksSince := false, 0
		noteClose := func() {
			closed, store.full = true, true
			b.At(b.Now()+500*time.Millisecond, func() { store.full = false })
		}
		newRoom := func() *tickwire.Room {
			room, err := b.NewRoom(tickwire.RoomConfig{}, &b.Bank)
			roomtest.Must(t, err)
			reopened := false
			room.OnRestore(func(tickwire.Restore) { reopened = closed })
			room.OnTick(func(*tickwire.Step) {
				if reopened {
					ticksSince++
				} else if byGame && b.Now() >= closeAt {
					room.Close("over")
					noteClose()
				}
			})
			return room
		}
		roomtest.Must(t, b.AddRoom("match", newRoom()))
		b.At(closeAt, func() {
			if !byGame && b.CloseRoom("match", "over") {
				noteClose()
			}
		})
		b.Run(500 * time.Millisecond)
		u := b.Upgrade(sim.UpgradeConfig{Rooms: map[string]sim.Room{"match": newRoom()}})
		b.Within(5*time.Second, "the upgrade's end", u.Done)
		b.Add(sim.ClientConfig{Room: "match"})
		if b.Run(time.Second); ticksSince > 0 {
			t.Errorf("case %d: the closed room was restored, and ran %d ticks", i, ticksSince)
		}
	}
}

func TestAPlayerWhoIsAwayFindsTheRoomWithoutItsOldServer(t *testing.T) {
	b := newUpgraded(t, 1, 2)
	away := b.customers[0]
	away.Net.Suspend(8 * time.Second)
	b.Run(time.Second)
	u := b.Upgrade(sim.UpgradeConfig{Delay: 80 * time.Millisecond})
	b.Within(5*time.Second, "the old room's last tick", func() bool {
		tick := b.Room.Tick()
		b.Run(40 * time.Millisecond)
		return b.Room.Tick() == tick
	})
	roomtest.Equal(t, "the upgrade is over", u.Done(), false)
	b.Crash()
	b.Within(5*time.Second, "the upgrade's end", u.Done)
	roomtest.Must(t, u.Err())
	b.Within(10*time.Second, "its return", func() bool { return len(away.restores) == 1 })
	b.check(t, 1)
}

func TestAPlayerWhoTimesOutAfterAnUpgradeIsToldAtOnce(t *testing.T) {
	b := newUpgraded(t, 1, 2)
	away := b.Play(sim.ClientConfig{})
	roomtest.Must(t, b.upgrade(sim.UpgradeConfig{SamePort: true}))
	b.Run(time.Second)
	away.Net.Suspend(30 * time.Second)
	b.Within(33*time.Second, "the timeout", func() bool { return errors.Is(away.Err(), tickwire.ErrTimeout) })
}
