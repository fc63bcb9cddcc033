//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/examples/frontier/bot"
	"github.com/tickwire/tickwire/examples/frontier/server"
	"github.com/tickwire/tickwire/examples/frontier/site"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/page"
	"github.com/tickwire/tickwire/metrics"
	"github.com/tickwire/tickwire/token"
)

// frontierBots is few enough to leave a player something to do.
const frontierBots = 3

// frontierBotPrefix starts the name in the token of each of those bots.
const frontierBotPrefix = "bot-"

func serveFrontier(ctx context.Context, d *demo) error {
	count := frontierBots
	if d.given("bots") {
		count = d.bots
	}
	for _, name := range []string{"round", "map", "match-round"} {
		if d.given(name) {
			return usagef("--%s is for the arena, not the frontier", name)
		}
	}
	config := d.arena.Room
	config.Log, config.DebugControls = d.log, true
	room, err := server.NewRoom(config)
	if err != nil {
		return err
	}
	holdFirstDay(room)
	rooms := metrics.NewRooms()
	rooms.Add(room)
	s, err := d.listenForRooms(ctx, nil)
	if err != nil {
		return err
	}
	if err := s.AddRoom("", room); err != nil {
		return errors.Join(err, s.Close())
	}
	var bots sync.WaitGroup
	defer bots.Wait()
	botCtx, stop := context.WithCancel(d.botContext(ctx))
	defer stop()

	s.Handle("/play/", http.StripPrefix("/play", page.New(ctx, page.Config{Package: site.Package, Files: site.Files(), Log: d.log})))
	s.Handle("/{$}", http.RedirectHandler("play/", http.StatusFound))
	s.Handle("/metrics", metrics.Handler(metrics.Server(s), rooms))
	for n := range count {
		bots.Go(func() {
			d.playFrontierBot(botCtx, n, s.Local(token.Claims{Player: fmt.Sprint(frontierBotPrefix, n+1)}))
		})
	}
	return d.serveWithDebugger(ctx, s)
}

// holdFirstDay stops the first day's clock while the demo's bots are alone. The page's first build
// can take longer than that day, and a newcomer should not arrive at night.
func holdFirstDay(room *tickwire.Room) {
	room.OnTick(func(s *tickwire.Step) {
		for p := range room.Peers() {
			if !strings.HasPrefix(p.Player(), frontierBotPrefix) {
				return
			}
		}
		if camp := frontier.Camp.Get(s); camp.Day == 1 && !camp.Night && !camp.Ended {
			camp.Until++
		}
	})
}

// playFrontierBot runs one bot in this process, until the context ends.
func (d *demo) playFrontierBot(ctx context.Context, n int, source host.Source) {
	client, err := (&host.Dialer{Client: bot.Config(n)}).Dial(ctx, frontier.Game, source)
	if err == nil {
		defer client.Close()
		b := bot.New(client, rand.Uint64())
		b.DigEvery = 6 * time.Second
		err = b.Run(ctx, 60)
	}
	if err != nil && ctx.Err() == nil {
		d.log.Warn("a bot has left", "number", n+1, "err", err)
	}
}
