//go:build !js

package peer_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/relay"
)

func TestARoomRunsWhileItsRelayIsDownAndIsFoundOnceItIsBack(t *testing.T) {
	t.Parallel()
	r, _ := relay.New(relay.Config{})
	var up atomic.Bool
	handler := r.Handler(relay.HandlerConfig{})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		handler.ServeHTTP(w, req)
	}))
	defer web.Close()
	defer r.Close()

	game := tickwire.NewGame("co-op")
	room, err := tickwire.NewRoom(game, tickwire.RoomConfig{})
	if err != nil {
		t.Fatal(err)
	}
	address := "ws://" + web.Listener.Addr().String()
	hosted, err := peer.CreateRoom(room, patientPeer(peer.Config{Relay: address, ConnectTimeout: 100 * time.Millisecond}))
	if err != nil {
		t.Fatal(err)
	}
	defer hosted.Close()
	testenv.Eventually(t, "the relay to be missed", func() bool { return hosted.RelayErr() != nil })
	if err := hosted.Do(t.Context(), func(*tickwire.Room) {}); err != nil || hosted.Err() != nil || hosted.Ready() {
		t.Fatalf("with no relay, Do gave %v and Err %v, and Ready is %v", err, hosted.Err(), hosted.Ready())
	}

	up.Store(true)
	testenv.Eventually(t, "the relay to be found", func() bool { return hosted.RelayErr() == nil && hosted.Ready() })
	guest, match, err := peer.JoinRoom(game, hosted.Code().String(), tickwire.ClientConfig{}, patientPeer(peer.Config{Relay: address}))
	if err != nil {
		t.Fatal(err)
	}
	defer match.Close()
	testenv.Eventually(t, "a guest to play", func() bool { guest.Update(); return guest.Status() == tickwire.Playing })
}
