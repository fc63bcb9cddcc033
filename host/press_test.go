//go:build !js

package host_test

import (
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/token"
)

func TestAPressAfterALongFrameCountsOnRealUDP(t *testing.T) {
	t.Parallel()
	type controls struct {
		Fire bool `wire:"pulse"`
	}
	game := tickwire.NewGame("presses")
	pad := tickwire.Input[controls](game, "pad")
	var shots atomic.Int64
	r := newRig(t, onLocalhost, host.Config{Open: func(string) (*tickwire.Room, error) {
		room, err := tickwire.NewRoom(game, tickwire.RoomConfig{Log: slog.New(slog.DiscardHandler)})
		if err != nil {
			return nil, err
		}
		room.OnTick(func(*tickwire.Step) {
			for p := range room.Peers() {
				if pad.Get(p.Seat(0)).Fire {
					shots.Add(1)
				}
			}
		})
		return room, nil
	}})
	d := patient()
	d.Only = []string{token.UDP}
	client, err := d.Dial(t.Context(), game, host.DevServer(r.Addr()))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	playUntil := func(what string, done func() bool) {
		r.until(what, func() bool {
			client.Update()
			return done()
		})
	}
	playUntil("the first ticks", func() bool { return client.Stats().Ticks > 30 })
	const presses = 8
	var made int64
	settled := func() int64 { return shots.Load() + int64(client.Stats().StalePresses) }
	for shots.Load() < presses {
		time.Sleep(100 * time.Millisecond)
		ran, pressed := shots.Load(), time.Now()
		pad.Set(client, controls{Fire: true})
		made++
		playUntil("the press to run", func() bool { return settled() >= made })
		// Only a stall of the machine can make one stale.
		if waited := time.Since(pressed); shots.Load() == ran && waited < proto.StalePress {
			t.Fatalf("a press was dropped after only %v", waited)
		}
	}
	end := client.Tick() + 10
	playUntil("any repeat", func() bool { return client.Tick() > end })
	if settled() != made {
		t.Errorf("of %d presses, %d ran and %d were stale", made, shots.Load(), client.Stats().StalePresses)
	}
}
