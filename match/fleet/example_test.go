//go:build !js

package fleet_test

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/fleet"
	"github.com/tickwire/tickwire/match/matchmaker"
)

// The matchmaker is in this process. For one elsewhere, give a match.ServerClient its URL
// and Credential.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	service := must(matchmaker.New(ctx, matchmaker.Config{}))
	go service.Run(ctx)

	results := must(os.MkdirTemp("", "results"))
	defer os.RemoveAll(results)
	server := must(host.Listen(ctx, "localhost:0", host.Config{}))
	defer server.Close()
	config := fleet.Config{
		Matchmaker: *service.ServerClient("first"),
		Open: func(m *fleet.Match) (*tickwire.Room, error) {
			room, err := tickwire.NewRoom(game, tickwire.RoomConfig{})
			if err == nil {
				room.OnJoin(func(*tickwire.Peer) { m.Report(match.Result{Scores: []float64{2, 1}}) })
			}
			return room, err
		},
		Linger:    time.Second,
		ResultDir: results,
	}
	go func() { _ = fleet.Serve(ctx, server, config) }()

	ada, bo := service.Client(match.Player{ID: "ada"}), service.Client(match.Player{ID: "bo"})
	must(bo.Queue(ctx, match.Request{}))
	found := must(ada.Play(ctx, match.Request{}))
	play := func(player *match.Client) {
		client := must(dialer.Connect(game, host.SourceFunc(player.Grants(found.ID))))
		for ; client.Err() == nil; time.Sleep(time.Second / 60) {
			client.Update()
		}
	}
	go play(bo)
	play(ada)
	ended := must(ada.WaitEnd(ctx, found.ID))
	fmt.Println(ended.State, ended.Result.Scores)
	// Output: finished [2 1]
}
