//go:build !js

package fleet_test

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/fleet"
)

func Example() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	server, err := host.Listen(ctx, "localhost:7777", host.Config{DevTokens: host.DevTokensOff})
	if err != nil {
		log.Fatal(err)
	}
	err = fleet.Serve(ctx, server, fleet.Config{
		Matchmaker: match.ServerClient{URL: "http://localhost:7780", Credential: os.Getenv("TICKWIRE_SERVER_CREDENTIAL")},
		Open: func(m *fleet.Match) (*tickwire.Room, error) {
			room, err := tickwire.NewRoom(game, tickwire.RoomConfig{})
			if err == nil {
				room.After(3*time.Minute, func() { m.Report(match.Result{Scores: []float64{2, 1}}) })
			}
			return room, err
		},
	})
	if err != nil {
		log.Print(err)
	}
}
