package server_test

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/bot"
	"github.com/tickwire/tickwire/examples/arena/server"
	"github.com/tickwire/tickwire/sim/faults"
)

func TestTheArenaSurvivesFaults(t *testing.T) {
	faults.Test(t, faults.Room{
		Game: arena.Game,
		NewRoom: func(_ *faults.Run, config tickwire.RoomConfig) (*tickwire.Room, error) {
			return server.NewRoom(server.Config{Room: config, Round: 25 * time.Second})
		},
		Client: func(_ *faults.Run, n int) tickwire.ClientConfig { return bot.Config(n) },
		Play: func(run *faults.Run, client *tickwire.Client) func() {
			player, last := bot.New(client, run.Rand().Uint64()), run.Now()
			return func() {
				player.Frame(run.Now() - last)
				last = run.Now()
			}
		},
	}, faults.Config{Seed: 1, Connected: 3 * time.Minute, Length: time.Minute})
}
