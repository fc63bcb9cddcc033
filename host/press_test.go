//go:build !js

package host_test

import (
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
)

func TestAPressAfterALongFrameCountsOnRealUDP(t *testing.T) {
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
	client, err := patient().Dial(t.Context(), game, host.DevServer(r.Addr()))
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
	for n := range int64(presses) {
		time.Sleep(100 * time.Millisecond)
		pad.Set(client, controls{Fire: true})
		playUntil("the press to run", func() bool { return shots.Load() > n })
	}
	end := client.Tick() + 10
	playUntil("any repeat", func() bool { return client.Tick() > end })
	if shots.Load() != presses || client.Stats().Transport != "udp" {
		t.Errorf("%d of %d presses ran, over %s", shots.Load(), presses, client.Stats().Transport)
	}
}
