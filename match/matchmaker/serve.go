//go:build !js

package matchmaker

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/tickwire/tickwire/internal/listen"
)

// partingTime is how long requests under way get to finish.
const partingTime = 10 * time.Second

// ServeConfig sets up Serve. The zero value serves the service alone, on plain HTTP.
type ServeConfig struct {
	// Handler replaces the service, for a mux that holds it beside other routes.
	Handler http.Handler
	// TLS turns HTTP into HTTPS. See package certificate.
	TLS *tls.Config
}

// Serve calls Run and serves HTTP, until ctx ends or the listener fails. It then closes
// the listener and the service. Unlike a bare http.Server, it bounds the connections and
// the time that strangers can hold.
func (s *Service) Serve(ctx context.Context, listener net.Listener, cfg ServeConfig) error {
	defer listener.Close()
	if cfg.Handler == nil {
		cfg.Handler = s
	}
	server := listen.HTTP(listen.HTTPConfig{
		Handler: cfg.Handler, TLS: cfg.TLS, Log: s.cfg.Log, Connections: s.cfg.Limits.Connections, Counters: &s.stats.cut,
	})
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() {
		s.Run(ctx)
		parting, stop := context.WithTimeout(context.WithoutCancel(ctx), partingTime)
		defer stop()
		if server.Shutdown(parting) != nil {
			_ = server.Close()
		}
	})
	var err error
	if cfg.TLS != nil {
		err = server.ServeTLS(listener, "", "")
	} else {
		err = server.Serve(listener)
	}
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}
