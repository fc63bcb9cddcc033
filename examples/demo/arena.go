//go:build !js

package demo

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/bot"
	"github.com/tickwire/tickwire/examples/arena/server"
	"github.com/tickwire/tickwire/examples/arena/site"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/page"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/token"
)

// The arena's usual settings.
const (
	ArenaBots       = 7
	ArenaRound      = 3 * time.Minute
	ArenaMatchRound = time.Minute
)

// ArenaConfig sets up the arena's demo.
type ArenaConfig struct {
	// Game is the open game, which anyone may drop into.
	Game server.Config
	// Bots play in the open game.
	Bots int
	// MatchRound is the length of a match from the front page.
	MatchRound time.Duration
	// Guests opens the front page to other machines.
	Guests bool
	Log    *slog.Logger
}

// Arena is the open game at /play/ with its bots, killcams and replay, and a front page with matchmade games.
type Arena struct {
	Matchmaker *matchmaker.Service

	config  ArenaConfig
	stop    context.CancelFunc
	running sync.WaitGroup
}

// AddArena puts the arena on a server that is about to be served.
func AddArena(ctx context.Context, s *host.Server, config ArenaConfig) (*Arena, error) {
	open, replays := config.Game, &Replays{Server: s, Log: config.Log}
	open.Killcam, open.Room.Record = true, replays
	room, err := server.NewRoom(open)
	if err != nil {
		return nil, err
	}
	if err := s.AddRoom("", room); err != nil {
		return nil, err
	}
	a := &Arena{config: config}
	ctx, a.stop = context.WithCancel(ctx)
	game := page.New(ctx, page.Config{Package: site.Package, Files: site.Files(), Log: config.Log})
	s.Handle("/play/", http.StripPrefix("/play", game))
	s.Handle("POST /replay", a.forVisitors(replays))
	if err := a.addFrontPage(ctx, s, game); err != nil {
		a.Close()
		return nil, err
	}
	for n := range config.Bots {
		a.running.Go(func() { a.playBot(ctx, n, s.Local(token.Claims{Player: fmt.Sprint("bot-", n+1)})) })
	}
	return a, nil
}

// Close stops the bots and the matchmaker, and waits for them.
func (a *Arena) Close() {
	a.stop()
	a.running.Wait()
}

// playBot runs one bot in this process, until the context ends.
func (a *Arena) playBot(ctx context.Context, n int, source host.Source) {
	client, err := (&host.Dialer{Client: bot.Config(n)}).Dial(ctx, arena.Game, source)
	if err == nil {
		defer client.Close()
		err = bot.New(client, rand.Uint64()).Run(ctx, 60)
	}
	if err != nil && ctx.Err() == nil {
		a.config.Log.Warn("a bot has left", "name", bot.Name(n), "err", err)
	}
}
