package metrics_test

import (
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/metrics"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

func TestRoomFiguresSumOverRoomsAndOutliveThem(t *testing.T) {
	game, rooms := tickwire.NewGame("empty"), metrics.NewRooms()
	world := sim.Test(t, sim.Config{Seed: 1, Net: netsim.MustParse("rtt=120ms")})
	var last *tickwire.Room
	for _, name := range []string{"private1", "private2"} {
		last, _ = tickwire.NewRoom(game, tickwire.RoomConfig{TickRate: 10})
		rooms.Add(last)
		if err := world.AddRoom(name, last); err != nil {
			t.Fatal(err)
		}
		client, _ := tickwire.NewClient(game, tickwire.ClientConfig{})
		world.Join(client, sim.ClientConfig{Room: name, Player: name})
	}
	expect := func(lines ...string) {
		t.Helper()
		response := httptest.NewRecorder()
		metrics.Handler(rooms).ServeHTTP(response, httptest.NewRequest("GET", "/metrics", nil))
		for _, want := range lines {
			if text := response.Body.String(); !strings.Contains(text, "\ntickwire_"+want+"\n") || strings.Contains(text, "private") {
				t.Fatalf("want %s, and no name, in:\n%s", want, text)
			}
		}
	}
	world.Run(5050 * time.Millisecond)
	expect("room_peers 2", "room_ticks_total 100", `client_round_trip_seconds_bucket{le="0.1"} 0`, `client_round_trip_seconds_bucket{le="0.15"} 10`)
	last.Close("")
	world.Run(time.Second)
	expect("room_peers 1", "room_ticks_total 110")
	if problems, err := testutil.CollectAndLint(rooms); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v, %v", problems, err)
	}
}
