package matchmaker_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/match/queue"
)

// A game mounts the matchmaker in its own web server.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	service, err := matchmaker.New(ctx, matchmaker.Config{
		Modes: []matchmaker.Mode{{Name: "squads", Rules: queue.Rules{TeamSize: 4}}},
		Auth:  matchmaker.Auth{Guests: true},
	})
	if err != nil {
		panic(err)
	}
	go service.Run(ctx)
	site := httptest.NewServer(http.StripPrefix("/match", service))
	defer site.Close()

	client := match.Client{URL: site.URL + "/match"}
	if _, err := client.Guest(ctx, "red"); err != nil {
		panic(err)
	}
	ticket, err := client.Queue(ctx, match.Request{})
	fmt.Println(ticket.Mode, err)
	// Output: squads <nil>
}
