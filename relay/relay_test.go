//go:build !js

package relay_test

import (
	"crypto/tls"
	"net"
	"net/http/httptest"
	"testing"

	"github.com/tickwire/tickwire/internal/route/frame"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/relay"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/websocket"
)

func TestKnockingDoesNotEarnMoreConnections(t *testing.T) {
	r, _ := relay.New(relay.Config{Limits: relay.Limits{PeersPerAddress: 1}})
	web := httptest.NewServer(r.Handler(relay.HandlerConfig{}))
	defer web.Close()
	defer r.Close()
	for i := range 3 {
		conn, err := websocket.Dial(t.Context(), "ws://"+web.Listener.Addr().String())
		if (err != nil) != (i == 2) {
			t.Fatalf("connection %d: %v", i, err)
		} else if err != nil {
			break
		}
		defer conn.Close()
		_, _ = conn.Write([]transport.Datagram{{Data: frame.Knock{Version: frame.Version}.Append(nil)}})
		if answer := transport.NewBatch(1); !read(conn, answer) || answer[0].Data[0] != frame.KindChallenge {
			t.Fatal("no challenge")
		}
	}
	if got, want := r.Stats().Transports, (transport.Counters{Connections: 2, Refused: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func read(conn transport.Transport, batch []transport.Datagram) bool {
	_, err := conn.Read(batch)
	return err == nil
}

func TestURLFollowsTLS(t *testing.T) {
	for want, cfg := range map[string]relay.ServerConfig{"http://": {}, "https://": {TLS: new(tls.Config)}} {
		server, err := relay.Listen(t.Context(), "127.0.0.1:0", cfg)
		if err != nil {
			t.Fatal(err)
		}
		if want += server.Addr(); server.URL() != want {
			t.Errorf("got %s, want %s", server.URL(), want)
		}
		_ = server.Close()
	}
}

func TestEvictedHTTPConnectionsAreCounted(t *testing.T) {
	var cfg relay.ServerConfig
	cfg.WebSocket.Limits.Connections = 1
	server, err := relay.Listen(t.Context(), "127.0.0.1:0", cfg)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	go func() { _ = server.Serve(t.Context()) }()
	for range 3 {
		conn, err := net.Dial("tcp", server.Addr())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
	}
	testenv.Eventually(t, "two evictions", func() bool { return server.Stats().Evicted == 2 })
}
