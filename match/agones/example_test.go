//go:build !js

package agones_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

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

func ExampleSidecar_GameServer() {
	sdk := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"status": {"state": "Ready", "address": "192.0.2.1", "ports": [{"port": 7042}]}}`)
	}))
	defer sdk.Close()
	server, err := agones.Sidecar{URL: sdk.URL}.GameServer(context.Background()) // in a pod, leave URL out
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(server.Status.State, server.Status.Address, server.Status.Ports[0].Port)
	// Output: Ready 192.0.2.1 7042
}
