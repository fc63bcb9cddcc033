//go:build !js

package peer_test

import (
	"errors"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/relay"
)

func TestAPlayerHostsARoomThroughTheRelay(t *testing.T) {
	type marker struct{ N uint8 }
	game := tickwire.NewGame("co-op")
	markers := tickwire.Entity[marker](game, "marker")
	room, err := tickwire.NewRoom(game, tickwire.RoomConfig{})
	if err != nil {
		t.Fatal(err)
	}
	room.OnJoin(func(p *tickwire.Peer) { markers.SpawnFor(p, marker{}) })

	cfg := patientPeer(peer.Config{Relay: startRelay(t, relay.ServerConfig{}).Addr(), RelayOnly: true})
	hosted, err := peer.CreateRoom(room, cfg)
	if err != nil {
		t.Fatal(err)
	}
	defer hosted.Close()
	own, err := hosted.Play(game, tickwire.ClientConfig{})
	if err != nil {
		t.Fatal(err)
	}
	guest, match, err := peer.JoinRoom(game, hosted.Code().String(), tickwire.ClientConfig{}, cfg)
	if err != nil {
		t.Fatal(err)
	}
	defer match.Close()

	if err := hosted.Do(t.Context(), func(r *tickwire.Room) { markers.Spawn(r, marker{}) }); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "both to draw three markers", func() bool {
		drawn := 0
		for _, client := range []*tickwire.Client{own, guest} {
			client.Update()
			for range markers.Render(client) {
				drawn++
			}
		}
		return drawn == 6
	})

	if err := hosted.Close(); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "both to hear of the shutdown", func() bool {
		own.Update()
		guest.Update()
		return errors.Is(own.Err(), tickwire.ErrShutdown) && errors.Is(guest.Err(), tickwire.ErrShutdown)
	})
	if err := hosted.Do(t.Context(), func(*tickwire.Room) {}); !errors.Is(err, tickwire.ErrNoSuchRoom) {
		t.Fatal(err)
	}
}
