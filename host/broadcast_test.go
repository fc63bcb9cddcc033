//go:build !js

package host_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/token"
)

func TestABroadcastOverSockets(t *testing.T) {
	t.Parallel()
	watchBroadcast(t, onLocalhost, func(*host.Server, watchFunc) {})
}

func TestABroadcastOutlastsItsFeed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hasty := func(cfg host.Config) (*host.Server, error) {
			cfg.Timeout = time.Second
			return host.NewServer(cfg)
		}
		watchBroadcast(t, hasty, func(live *host.Server, watchUntil watchFunc) {
			roomtest.Must(t, live.SetNet("loss=100%"))
			watchUntil("the server to drop the feed", func() bool { return live.Stats().Sessions == 0 })
			roomtest.Must(t, live.SetNet(""))
		})
	})
}

type watchFunc func(what string, done func() bool)

// watchBroadcast watches a match to its end through a second server, and calls meanwhile in the middle.
func watchBroadcast(t *testing.T, start func(host.Config) (*host.Server, error), meanwhile func(live *host.Server, watchUntil watchFunc)) {
	const delay, rate = time.Second, 20
	game := tickwire.NewGame("clock")
	clock := tickwire.Single[uint64](game, "clock")
	var liveTick atomic.Uint64
	newRoom := func(config tickwire.RoomConfig) (*tickwire.Room, error) {
		config.Log = roomtest.Quiet
		room, err := tickwire.NewRoom(game, config)
		if err != nil {
			return nil, err
		}
		room.OnTick(func(s *tickwire.Step) {
			if *clock.Get(s) = s.Tick; !config.InPlayback() {
				liveTick.Store(s.Tick)
			}
		})
		return room, nil
	}
	serve := func(room *tickwire.Room, err error) *host.Server {
		roomtest.Must(t, err)
		s, err := start(host.Config{Log: roomtest.Quiet, Timeout: testenv.Patience})
		roomtest.Must(t, err)
		roomtest.Must(t, s.AddRoom("", room))
		var serving sync.WaitGroup
		serving.Go(func() { _ = s.Serve(t.Context()) })
		t.Cleanup(serving.Wait)
		return s
	}
	live := serve(newRoom(tickwire.RoomConfig{TickRate: rate, Saving: true, BroadcastDelay: delay, ResumeWindow: -1}))
	sourceOf := func(s *host.Server, roles token.Role) host.Source {
		if s.Addr() == "" {
			return s.Local(token.Claims{Roles: roles})
		}
		return grantsOf(s, token.Claims{Roles: roles})
	}
	feed := host.Feed(sourceOf(live, token.Broadcaster))
	second := serve(tickwire.NewBroadcastRoom(game, tickwire.BroadcastConfig{Connect: feed, NewRoom: newRoom, Log: roomtest.Quiet}))

	spectator, err := patient().Dial(t.Context(), game, sourceOf(second, token.Spectator))
	roomtest.Must(t, err)
	defer spectator.Close()
	var drawn uint64
	watchUntil := func(what string, done func() bool) {
		testenv.Eventually(t, what, func() bool {
			spectator.Update()
			drawn = max(drawn, clock.Render(spectator))
			return done()
		})
	}
	watchUntil("the spectator to see the match", func() bool { return drawn > rate })

	meanwhile(live, watchUntil)
	middle := liveTick.Load()
	watchUntil("the broadcast to go on", func() bool { return drawn > middle })

	live.CloseRoom("", "")
	watchUntil("the broadcast to end", func() bool { return spectator.Err() != nil })
	if !errors.Is(spectator.Err(), tickwire.ErrShutdown) || spectator.SnapshotTick() != liveTick.Load() {
		t.Errorf("the spectator has tick %d of %d: %v", spectator.SnapshotTick(), liveTick.Load(), spectator.Err())
	}
}
