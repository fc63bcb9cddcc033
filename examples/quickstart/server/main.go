//go:build !js

// Command server is what the quick start builds and runs: the arena of "tickwire demo",
// without WebTransport and metrics.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena/server"
	"github.com/tickwire/tickwire/examples/demo"
	"github.com/tickwire/tickwire/host"
)

var (
	listen = flag.String("listen", "localhost:7777", "the `address` for UDP and HTTP")
	guests = flag.Bool("guests", false, "let in players from other machines too, with no login")
	open   = flag.Bool("open", true, "open the page in a browser")
)

func main() {
	flag.Parse()
	if err := serve(); err != nil {
		log.Fatal(err)
	}
}

func serve() error {
	if flag.NArg() > 0 {
		return fmt.Errorf("the quick start is the arena only; try: go run ./cmd/tickwire demo %s", flag.Arg(0))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var config host.Config
	if *guests {
		config.DevTokens = host.DevTokensAnyone
	}
	s, err := host.Listen(ctx, *listen, config)
	if err != nil {
		return err
	}
	arena, err := demo.AddArena(ctx, s, demo.ArenaConfig{
		Game: server.Config{Room: tickwire.RoomConfig{TickRate: 60, DebugControls: true}, Round: demo.ArenaRound},
		Bots: demo.ArenaBots, MatchRound: demo.ArenaMatchRound, Guests: *guests, Log: slog.Default(),
	})
	if err != nil {
		return errors.Join(err, s.Close())
	}
	defer arena.Close()
	return demo.Serve(ctx, s, demo.Greeting{Page: "/play/", Open: *open, Out: os.Stderr, Log: slog.Default()})
}
