package metrics_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/metrics"
	"github.com/tickwire/tickwire/token"
)

func scrape(server *host.Server) string {
	response := httptest.NewRecorder()
	metrics.Handler(metrics.Server(server)).ServeHTTP(response, httptest.NewRequest("GET", "/metrics", nil))
	return response.Body.String()
}

func Example() {
	server, err := host.NewServer(host.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	handler := metrics.Handler(metrics.Server(server)) // for server.Handle("/metrics", handler)

	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequest("GET", "/metrics", nil))
	fmt.Println(strings.Contains(response.Body.String(), "\ntickwire_sessions 0\n"))
	// Output: true
}

func TestServerFiguresFollowPlayAndNameNobody(t *testing.T) {
	game := tickwire.NewGame("empty")
	server, err := host.NewServer(host.Config{Open: func(string) (*tickwire.Room, error) {
		return tickwire.NewRoom(game, tickwire.RoomConfig{})
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	go func() { _ = server.Serve(context.Background()) }()
	series := testutil.CollectAndCount(metrics.Server(server))
	for i := range 3 {
		client, err := (&host.Dialer{Timeout: testenv.Patience}).Dial(t.Context(), game, server.Local(token.Claims{Room: fmt.Sprint("private", i/2), Player: fmt.Sprint("private", i)}))
		if err != nil {
			t.Fatal(err)
		}
		defer client.Close()
	}

	text := scrape(server)
	for _, want := range []string{"tickwire_rooms 2", "tickwire_sessions 3", "tickwire_sessions_opened_total 3", `tickwire_dropped_packets_total{cause="forged"} 0`} {
		if !strings.Contains(text, "\n"+want+"\n") {
			t.Errorf("%s is missing from:\n%s", want, text)
		}
	}
	for line := range strings.Lines(text) {
		if line[0] != '#' && !strings.HasPrefix(line, "tickwire_") || strings.Contains(line, "private") {
			t.Errorf("unwanted: %s", line)
		}
	}
	if now := testutil.CollectAndCount(metrics.Server(server)); now != series {
		t.Errorf("%d series became %d", series, now)
	}
	if problems, err := testutil.CollectAndLint(metrics.Server(server)); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v, %v", problems, err)
	}
}
