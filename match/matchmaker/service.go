// Package matchmaker is the service behind package match: queues, lobbies,
// results and ratings, as an http.Handler. It links no database or metrics
// code; packages sqlstore and matchmetrics add those.
//
// Each change is one serializable transaction, and the service keeps nothing
// else that matters. So replicas can share a database, and any can be killed
// at any moment.
//
// To run it under a path of your own server:
//
//	service, err := matchmaker.New(ctx, matchmaker.Config{Store: db, Modes: modes, Auth: auth}) // db from sqlstore.Open
//	mux.Handle("/match/", http.StripPrefix("/match", service))
//	err = service.Serve(ctx, listener, matchmaker.ServeConfig{Handler: mux})
package matchmaker

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/tickwire/tickwire/match"
)

// Service is a matchmaker. Call Serve, or mount it in an HTTP server and call Run.
type Service struct {
	cfg      Config
	auth     *authenticator
	mux      *http.ServeMux
	limiters limiters
	stats    stats
	regions  regionRests
	health   health
	errorLog rate.Sometimes

	// life ends the event streams and the refreshing of keys.
	life context.Context
	stop context.CancelFunc

	mu sync.Mutex
	// reachableSince is when the service last began to be able to hear clients.
	// Nobody is blamed for a silence that may have been its own.
	reachableSince time.Time
}

// New checks the configuration and makes a Service. The context covers only the
// work of starting.
func New(ctx context.Context, cfg Config) (*Service, error) {
	cfg = cfg.withDefaults()
	if err := cfg.Check(); err != nil {
		return nil, fmt.Errorf("matchmaker: %w", err)
	}
	s := &Service{cfg: cfg, reachableSince: cfg.Now(), errorLog: rate.Sometimes{Interval: time.Second}}
	s.life, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	var err error
	if s.auth, err = s.newAuthenticator(ctx); err != nil {
		s.stop()
		return nil, fmt.Errorf("matchmaker: %w", err)
	}
	s.limiters.init(cfg.Limits)
	s.mux = s.newMux()
	return s, nil
}

// Run makes passes until ctx ends, and then closes the service. Replicas take
// turns at each mode. A pass that fails is logged and tried again.
func (s *Service) Run(ctx context.Context) {
	defer s.Close()
	ticker := time.NewTicker(s.cfg.Interval)
	defer ticker.Stop()
	for failing := false; ; {
		err := s.pass(ctx, true)
		if ctx.Err() != nil {
			return
		}
		if err != nil && !failing {
			s.cfg.Log.Error("matchmaking has stopped, and will be retried", "error", err)
		} else if err == nil && failing {
			s.cfg.Log.Info("matchmaking has resumed")
		}
		failing = err != nil
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// Close ends the event streams, so that an http.Server can shut down.
func (s *Service) Close() { s.stop() }

func (s *Service) lastUnreachable() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reachableSince
}

// mode returns the mode with a name, or the first for "".
func (s *Service) mode(name string) (*Mode, error) {
	i := slices.IndexFunc(s.cfg.Modes, func(m Mode) bool { return name == "" || m.Name == name })
	if i >= 0 {
		return &s.cfg.Modes[i], nil
	}
	var names []string
	for _, m := range s.cfg.Modes {
		names = append(names, m.Name)
	}
	return nil, refuse(match.ErrInvalid, "there is no mode %.64q; the modes are %s", name, strings.Join(names, ", "))
}

func refuse(code match.Code, format string, args ...any) error {
	return &match.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}
