//go:build !js

package host_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/internal/trial"
)

// One port serves a room for each name that a token asks for.
func Example() {
	ctx := context.Background()
	server, err := host.Listen(ctx, "localhost:0", host.Config{
		Open: func(string) (*tickwire.Room, error) { return trial.NewRoom(tickwire.RoomConfig{}) },
	})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	go func() { _ = server.Serve(ctx) }()

	dialer := host.Dialer{Timeout: time.Minute}
	client, err := dialer.Dial(ctx, trial.Game, host.Dev{Addr: server.Addr(), Room: "lobby"})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	fmt.Println(server.Rooms())
	// Output: [lobby]
}

// Single player runs the same room and client, with no socket.
func ExampleLocal() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	room, err := trial.NewRoom(tickwire.RoomConfig{})
	if err != nil {
		log.Fatal(err)
	}
	dialer := host.Dialer{Timeout: time.Minute}
	client, err := dialer.Dial(ctx, trial.Game, host.Local(ctx, room))
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	fmt.Println(client.Stats().Transport)
	// Output: memory
}
