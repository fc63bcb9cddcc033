package metrics_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/match/matchmetrics"
	"github.com/tickwire/tickwire/metrics"
	"github.com/tickwire/tickwire/relay"
	"github.com/tickwire/tickwire/sim"
)

var promise = flag.Bool("promise", false, "rewrite the list of promised metrics")

// everyCollector has done enough for each labelled metric to have a series.
func everyCollector(t *testing.T) []prometheus.Collector {
	game, rooms, world := tickwire.NewGame("empty"), metrics.NewRooms(), sim.Test(t, sim.Config{})
	room, roomErr := tickwire.NewRoom(game, tickwire.RoomConfig{})
	client, clientErr := tickwire.NewClient(game, tickwire.ClientConfig{})
	server, serverErr := host.NewServer(host.Config{})
	forwarder, relayErr := relay.New(relay.Config{})
	service, serviceErr := matchmaker.New(t.Context(), matchmaker.Config{})
	if err := errors.Join(roomErr, clientErr, serverErr, relayErr, serviceErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = server.Close(), forwarder.Close() })
	rooms.Watch(room, true)
	for _, mode := range []string{"duel", "unknown"} {
		_, _ = service.Client(match.Player{ID: "a"}).Queue(t.Context(), match.Request{Mode: mode})
	}
	if err := errors.Join(service.Pass(t.Context()), world.AddRoom("", room)); err != nil {
		t.Fatal(err)
	}
	world.Join(client, sim.ClientConfig{})
	world.Run(time.Second)
	return []prometheus.Collector{rooms, metrics.Server(server), metrics.Relay(forwarder), new(metrics.Rollback), matchmetrics.Collector(service)}
}

func TestPromisedMetricsRemain(t *testing.T) {
	const path = "testdata/promised.txt"
	registry := prometheus.NewRegistry()
	registry.MustRegister(everyCollector(t)...)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var now []string
	for _, family := range families {
		line := fmt.Sprint(family.GetName(), " ", strings.ToLower(family.GetType().String()))
		for _, label := range family.GetMetric()[0].GetLabel() {
			line += " " + label.GetName()
		}
		now = append(now, line)
	}
	if *promise {
		if err := os.WriteFile(path, []byte(strings.Join(now, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	promised, err := os.ReadFile(path)
	if err != nil || len(promised) == 0 {
		t.Fatalf("reading %s: %v", path, err)
	}
	for line := range strings.Lines(string(promised)) {
		if line = strings.TrimSpace(line); !slices.Contains(now, line) {
			t.Errorf("%q is promised, and has gone; see docs/compatibility.md", line)
		}
	}
}
