//go:build !js

package demo_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"

	"github.com/tickwire/tickwire/examples/demo"
	"github.com/tickwire/tickwire/host"
)

func ExampleServe() {
	ctx, stop := context.WithCancel(context.Background())
	log := slog.New(slog.DiscardHandler)
	s, err := host.Listen(ctx, "localhost:0", host.Config{Log: log})
	if err != nil {
		panic(err)
	}
	// A demo adds its game here, as with AddArena, and stops on a signal.
	stop()
	fmt.Println(demo.Serve(ctx, s, demo.Greeting{Page: "/play/", Out: io.Discard, Log: log}))
	// Output: <nil>
}
