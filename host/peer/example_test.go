//go:build !js

package peer_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/tickwire/tickwire"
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
	joined, err := peer.Join(second, created.Code().String(), peer.Config{Peer: created.Addr().String(), ConnectTimeout: time.Minute})
	if err != nil {
		log.Fatal(err)
	}
	defer created.Close()
	defer joined.Close()
	fmt.Println(joined.Wait(context.Background())) // now call each session's Update, each frame
	// Output: <nil>
}

// The host leaves, and its guest takes the room over.
func ExampleMigration() {
	game := tickwire.NewGame("co-op")
	migration := peer.Migration{Open: func() (*tickwire.Room, error) {
		return tickwire.NewRoom(game, tickwire.RoomConfig{Saving: true})
	}}
	room, _ := migration.Open()
	hosted, err := peer.CreateRoom(room, peer.Config{Listen: "127.0.0.1:0", Timeout: time.Minute, Migration: migration})
	if err != nil {
		log.Fatal(err)
	}
	guest := peer.Config{Peer: hosted.Addr().String(), ConnectTimeout: time.Minute, Timeout: time.Minute, Migration: migration}
	client, match, err := peer.JoinRoom(game, hosted.Code().String(), tickwire.ClientConfig{}, guest)
	if err != nil {
		log.Fatal(err)
	}
	defer match.Close()
	playUntil := func(done func() bool) {
		for !done() && client.Err() == nil {
			client.Update()
			time.Sleep(time.Second / 60)
		}
	}

	playUntil(func() bool { return hosted.Standbys() == 1 })
	go hosted.Close()
	playUntil(func() bool { return match.Hosted() != nil })
	fmt.Println(match.Hosted() != nil, client.Err())
	// Output: true <nil>
}
