//go:build !js

package matchmaker_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
)

// startServing returns the listener, and a channel for what Serve returns.
func startServing(ctx context.Context, t *testing.T, cfg matchmaker.ServeConfig) (*matchmaker.Service, net.Listener, <-chan error) {
	t.Helper()
	service, err := matchmaker.New(ctx, matchmaker.Config{})
	if err != nil {
		t.Fatal(err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- service.Serve(ctx, listener, cfg) }()
	return service, listener, ended
}

func TestServeMakesPassesAndAnswersOverTLS(t *testing.T) {
	certified := httptest.NewTLSServer(http.NotFoundHandler())
	defer certified.Close()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	service, listener, ended := startServing(ctx, t, matchmaker.ServeConfig{TLS: certified.TLS})
	response, err := certified.Client().Get("https://" + listener.Addr().String() + "/healthz")
	if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("got %v, %v", response, err)
	}
	if _, err := service.Client(match.Player{ID: "red"}).Queue(ctx, match.Request{}); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "a pass sees the ticket", func() bool { return service.Stats().Tickets["duel"] == 1 })
	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}

func TestServeEndsWithItsListener(t *testing.T) {
	_, listener, ended := startServing(t.Context(), t, matchmaker.ServeConfig{})
	_ = listener.Close()
	if err := <-ended; !errors.Is(err, net.ErrClosed) {
		t.Errorf("got %v", err)
	}
}
