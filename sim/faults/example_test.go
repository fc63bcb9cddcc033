package faults_test

import (
	"context"
	"fmt"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/sim/faults"
)

type Purse struct {
	Coins uint8 `wire:"owner"`
}

var (
	Game   = tickwire.NewGame("shop")
	Purses = tickwire.Entity[Purse](Game, "purse")
	Spend  = tickwire.Command[uint8](Game, "spend")
)

func newShop(config tickwire.RoomConfig) (*tickwire.Room, error) {
	config.TickRate = 10
	room, err := tickwire.NewRoom(Game, config)
	if err != nil {
		return nil, err
	}
	room.OnJoin(func(p *tickwire.Peer) { room.SetOwner(Purses.Spawn(room, Purse{100}), p) })
	Spend.Handle(room, func(from *tickwire.Peer, coins uint8) {
		_, purse := Purses.Of(from)
		purse.Coins -= min(coins, purse.Coins)
	})
	return room, nil
}

// Players spend coins through a storm of faults. The run checks that each command
// arrives once and that nobody sees another's purse, and the game adds a check of its
// own. In a test, call faults.Test.
func Example() {
	shop := faults.Room{
		Game:    Game,
		NewRoom: func(_ *faults.Run, config tickwire.RoomConfig) (*tickwire.Room, error) { return newShop(config) },
		Play: func(run *faults.Run, client *tickwire.Client) func() {
			return func() {
				if _, purse, ok := Purses.Mine(client); purse.Coins > 100 {
					run.Failf("a purse has grown to %d", purse.Coins)
				} else if ok && run.Rand().IntN(10) == 0 {
					_ = Spend.Send(client, 3)
				}
			}
		},
	}
	report := faults.Hunt(context.Background(), shop, faults.Config{Connected: 10 * time.Minute})
	fmt.Println(report.Connected >= 10*time.Minute, report.Failures)
	// Output: true []
}

type Rope struct{ Knot int32 }

func tug(rope *Rope, frame *rollback.Frame[bool]) {
	for player, pull := range frame.Inputs {
		if pull {
			rope.Knot += int32(2*player - 1)
		}
	}
}

func ExampleMatch() {
	match := faults.Match[Rope, bool]{
		Game: rollback.Game[Rope, bool]{Name: "tug", TickRate: 20, Step: tug},
		Play: func(run *faults.Run, _ *rollback.Session[Rope, bool]) func() bool {
			return func() bool { return run.Rand().IntN(4) == 0 }
		},
	}
	report := faults.Hunt(context.Background(), match, faults.Config{Length: time.Minute})
	fmt.Println(report.Events["rollbacks"] > 0, report.Failures)
	// Output: true []
}
