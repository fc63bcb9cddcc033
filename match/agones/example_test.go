//go:build !js

package agones_test

import (
	"context"
	"log"

	"github.com/tickwire/tickwire/match/agones"
	"github.com/tickwire/tickwire/match/matchmaker"
)

func Example() {
	allocator, err := agones.NewAllocator(agones.Cluster{
		Region: "eu", URL: "https://allocator.example.com", Fleet: "sprint",
		CertFile: "client.crt", KeyFile: "client.key", CAFile: "ca.crt",
	})
	if err != nil {
		log.Fatal(err)
	}
	service, err := matchmaker.New(context.Background(), matchmaker.Config{Allocator: allocator})
	if err != nil {
		log.Fatal(err)
	}
	service.Run(context.Background())
}
