//go:build !js

package peer_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/relay"
)

func TestAPlayerHostsARoomThroughTheRelay(t *testing.T) {
	t.Parallel()
	type marker struct{ N uint8 }
	game := tickwire.NewGame("co-op")
	markers := tickwire.Entity[marker](game, "marker")
	room, err := tickwire.NewRoom(game, tickwire.RoomConfig{})
	if err != nil {
		t.Fatal(err)
	}
	room.OnJoin(func(p *tickwire.Peer) { markers.SpawnFor(p, marker{}) })

	cfg := patientPeer(peer.Config{Relay: startRelay(t, relay.ServerConfig{}).Addr(), RelayOnly: true})
	if _, err := peer.CreateRoom(room, peer.Config{}); err == nil {
		t.Fatal("a room was hosted nowhere")
	}
	hosted, err := peer.CreateRoom(room, cfg)
	if err != nil {
		t.Fatal(err)
	}
	defer hosted.Close()
	refused := func() {
		t.Helper()
		if _, err := peer.CreateRoom(room, cfg); err == nil || !strings.Contains(err.Error(), "NewRoom") {
			t.Errorf("hosting it again gave %v", err)
		}
	}
	refused()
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
	refused()
	testenv.Eventually(t, "both to hear of the shutdown", func() bool {
		own.Update()
		guest.Update()
		return errors.Is(own.Err(), tickwire.ErrShutdown) && errors.Is(guest.Err(), tickwire.ErrShutdown)
	})
	if err := hosted.Do(t.Context(), func(*tickwire.Room) {}); !errors.Is(err, tickwire.ErrNoSuchRoom) {
		t.Fatal(err)
	}
}

func TestAHostWithARelayAlsoAnswersAtItsAddress(t *testing.T) {
	t.Parallel()
	game := tickwire.NewGame("co-op")
	room, err := tickwire.NewRoom(game, tickwire.RoomConfig{})
	if err != nil {
		t.Fatal(err)
	}
	relayAddr := startRelay(t, relay.ServerConfig{}).Addr()
	hosted, err := peer.CreateRoom(room, patientPeer(peer.Config{Relay: relayAddr, Listen: anyLoopbackPort}))
	if err != nil {
		t.Fatal(err)
	}
	defer hosted.Close()
	code, addr := hosted.Code().String(), hosted.Addr().String()
	for _, cfg := range []peer.Config{{Peer: addr}, {Relay: relayAddr}, {Peer: addr, Relay: relayAddr}} {
		guest, match, err := peer.JoinRoom(game, code, tickwire.ClientConfig{}, patientPeer(cfg))
		if err != nil {
			t.Fatal(err)
		}
		defer match.Close()
		testenv.Eventually(t, "a guest to play", func() bool { guest.Update(); return guest.Status() == tickwire.Playing })
	}
	_, _, err = peer.JoinRoom(game, code, tickwire.ClientConfig{}, peer.Config{Listen: anyLoopbackPort})
	if err == nil || !strings.Contains(err.Error(), "nowhere to dial") {
		t.Errorf("a guest with no address got %v", err)
	}
}

func TestTheGamesLoopCannotTouchAHostedRoom(t *testing.T) {
	t.Parallel()
	room, err := tickwire.NewRoom(tickwire.NewGame("co-op"), tickwire.RoomConfig{})
	if err != nil {
		t.Fatal(err)
	}
	hosted, err := peer.CreateRoom(room, peer.Config{Listen: anyLoopbackPort})
	if err != nil {
		t.Fatal(err)
	}
	defer hosted.Close()
	testenv.Eventually(t, "a touch between steps to panic with the fix", func() (panicked bool) {
		defer func() { panicked = strings.Contains(fmt.Sprint(recover()), "hosted.Do") }()
		room.Peer(1) // which reads only what a join would change, so one within a step is no race
		return false
	})
}

func TestClosingAHostedRoomWaitsForSlowWork(t *testing.T) {
	t.Parallel()
	room, err := tickwire.NewRoom(tickwire.NewGame("co-op"), tickwire.RoomConfig{})
	if err != nil {
		t.Fatal(err)
	}
	var delivered, saved bool
	slowly := func(ctx context.Context) bool {
		time.Sleep(100 * time.Millisecond)
		return ctx.Err() == nil
	}
	room.OnClose(func() {
		tickwire.Go(room, func(ctx context.Context) (bool, error) { saved = slowly(ctx); return true, nil }, nil)
	})
	hosted, err := peer.CreateRoom(room, peer.Config{Listen: anyLoopbackPort})
	if err != nil {
		t.Fatal(err)
	}
	err = hosted.Do(t.Context(), func(room *tickwire.Room) {
		tickwire.Go(room, func(ctx context.Context) (bool, error) { return slowly(ctx), nil }, func(paid bool, _ error) { delivered = paid })
		room.After(50*time.Millisecond, func() { time.Sleep(600 * time.Millisecond) }) // the result comes in a long tick
	})
	if err := errors.Join(err, hosted.Close()); err != nil || !delivered || !saved {
		t.Errorf("delivered %v, saved %v: %v", delivered, saved, err)
	}
}
