//go:build !js

package host_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/transport"
)

func TestABackEndsGiantAnswerCostsLittle(t *testing.T) {
	giant := make([]byte, 32<<20)
	backEnd := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(giant) }))
	defer backEnd.Close()
	testenv.AllocatesAtMost(t, "the answer", 4<<20, func() {
		if _, err := (host.Backend{URL: backEnd.URL}).Grant(t.Context()); err == nil || !strings.Contains(err.Error(), "more than") {
			t.Errorf("got %v", err)
		}
	})
}

func TestEvictedHTTPConnectionsAreCounted(t *testing.T) {
	r := newRig(t, listenOn("127.0.0.1:0"), host.Config{WebSocket: transport.Limits{Connections: 1}})
	for range 3 {
		conn, err := net.Dial("tcp", r.Addr())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
	}
	testenv.Eventually(t, "two evictions", func() bool { return r.Stats().Evicted == 2 })
}
