//go:build !js

package peer_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/rollback"
)

// Two players meet with no relay. On the internet, both would set Config.Relay instead.
func Example() {
	type hands struct{ Pull bool }
	game := rollback.Game[int32, hands]{Step: func(*int32, *rollback.Frame[hands]) {}}
	first, _ := rollback.New(game, rollback.Config{})
	second, _ := rollback.New(game, rollback.Config{})

	created, err := peer.Create(first, peer.Config{Listen: "127.0.0.1:0"})
	if err != nil {
		log.Fatal(err)
	}
	joined, err := peer.Join(second, created.Code().String(), peer.Config{Peer: created.Addr().String()})
	if err != nil {
		log.Fatal(err)
	}
	defer created.Close()
	defer joined.Close()
	fmt.Println(joined.Wait(context.Background())) // now call each session's Update, each frame
	// Output: <nil>
}
