package metrics_test

import (
	"log/slog"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/metrics"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/rollback"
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

func TestAWatchedRoomAddsClaimsAndBytes(t *testing.T) {
	game, rooms := tickwire.NewGame("clock"), metrics.NewRooms()
	hands := tickwire.Entity[struct{ Turn uint16 }](game, "hand")
	room, _ := tickwire.NewRoom(game, tickwire.RoomConfig{})
	id := hands.Spawn(room, struct{ Turn uint16 }{})
	room.OnTick(func(s *tickwire.Step) { hands.Get(s, id).Turn = uint16(room.Rand().Uint32()) })
	rooms.Watch(room, true)
	session := new(metrics.Rollback)
	session.Observe(rollback.Stats{Rollbacks: 7})
	world := sim.Test(t, sim.Config{Net: netsim.MustParse("rtt=120ms")})
	if err := world.AddRoom("", room); err != nil {
		t.Fatal(err)
	}
	client, _ := tickwire.NewClient(game, tickwire.ClientConfig{})
	world.Join(client, sim.ClientConfig{})
	world.Run(6 * time.Second)
	response := httptest.NewRecorder()
	metrics.Handler(rooms, session).ServeHTTP(response, httptest.NewRequest("GET", "/metrics", nil))
	for _, want := range []string{
		`client_claimed_frames_total [23]\d\d`,
		`client_claimed_interpolation_delay_seconds_bucket{le="0.05"} 0`,
		`client_claimed_interpolation_delay_seconds_bucket{le="0.1"} [1-9]\d*`,
		`room_traffic_bytes_total{direction="down",field="Turn",group="entities",name="hand"} [5-9]\d\d[.\d]*`,
		`rollback_rollbacks_total 7`,
	} {
		if text := response.Body.String(); !regexp.MustCompile(`\ntickwire_` + want + `\n`).MatchString(text) {
			t.Fatalf("want %s in:\n%s", want, text)
		}
	}
	for _, collector := range []prometheus.Collector{rooms, session} {
		if problems, err := testutil.CollectAndLint(collector); err != nil || len(problems) > 0 {
			t.Errorf("lint: %v, %v", problems, err)
		}
	}
}

func TestAPanickedRoomLeavesTheGauges(t *testing.T) {
	game, rooms := tickwire.NewGame("empty"), metrics.NewRooms()
	things := tickwire.Entity[uint8](game, "thing")
	room, _ := tickwire.NewRoom(game, tickwire.RoomConfig{TickRate: 10})
	things.Spawn(room, 0)
	room.After(3*time.Second, func() { panic("a bug") })
	rooms.Add(room)
	world := sim.New(sim.Config{Log: slog.New(slog.DiscardHandler)})
	if err := world.AddRoom("", room); err != nil {
		t.Fatal(err)
	}
	client, _ := tickwire.NewClient(game, tickwire.ClientConfig{})
	world.Join(client, sim.ClientConfig{})
	for _, want := range []string{"1", "0"} {
		world.Run(2 * time.Second)
		response := httptest.NewRecorder()
		metrics.Handler(rooms).ServeHTTP(response, httptest.NewRequest("GET", "/metrics", nil))
		for _, gauge := range []string{"peers", "entities"} {
			if !strings.Contains(response.Body.String(), "\ntickwire_room_"+gauge+" "+want+"\n") {
				t.Errorf("at %v, %s is not %s", world.Now(), gauge, want)
			}
		}
	}
}
