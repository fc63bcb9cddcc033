//go:build !js

package relay_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"

	"github.com/tickwire/tickwire/relay"
)

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	cfg := relay.Config{Limits: relay.Limits{PeersPerRoom: 4}, Log: slog.New(slog.DiscardHandler)}
	server, err := relay.Listen(ctx, "127.0.0.1:0", relay.ServerConfig{Config: cfg})
	if err != nil {
		panic(err)
	}
	go func() { _ = server.Serve(ctx) }()

	// Players pass server.Addr() as peer.Config.Relay. This is what it tells them.
	answer, err := http.Get("http://" + server.Addr() + relay.Path)
	if err != nil {
		panic(err)
	}
	defer answer.Body.Close()
	endpoints, _ := io.ReadAll(answer.Body)
	fmt.Println(strings.ReplaceAll(string(endpoints), server.Addr(), "ADDR"))
	// Output: {"endpoints":[{"transport":"udp","address":"ADDR"}]}
}
